//! Single values read from text. An error says what the text must be.

use std::time::Duration;

use super::range::Range;
use super::{ControllerKind, timespan};
pub use crate::digits::{GROUP_MARKS, ungrouped};
pub use crate::error::quoted;

/// `true` or `false`, in any letter case.
pub fn flag(text: &str) -> Result<bool, String> {
    text.to_ascii_lowercase().parse().map_err(|_| "true or false".into())
}

/// A whole number that .NET's `int` can hold, and not negative.
pub fn count(text: &str) -> Result<u32, String> {
    count_in(text, Range::FromZero)
}

pub(super) fn count_in(text: &str, range: Range) -> Result<u32, String> {
    let count = text.parse::<i32>().ok().and_then(|count| u32::try_from(count).ok());
    count.ok_or_else(|| format!("{}, in digits alone", range.of_counts()))
}

/// A number with a decimal point. A comma is refused: .NET would read `0,7` as 7.
pub(super) fn number_as(text: &str, allowed: impl Fn() -> String) -> Result<f64, String> {
    let advice = if text.contains(',') { ", with no comma" } else { "" };
    text.parse().map_err(|_| allowed() + advice)
}

/// A number of seconds, rounded to what a settings file can hold.
pub(super) fn seconds_in(text: &str, range: Range) -> Result<Duration, String> {
    let allowed = || range.of_seconds();
    timespan::from_secs(number_as(text, allowed)?).ok_or_else(allowed)
}

pub(super) fn controller(text: &str) -> Result<ControllerKind, String> {
    let kinds = ControllerKind::ALL;
    let by_name = kinds.iter().find(|kind| kind.name().eq_ignore_ascii_case(text));
    by_name.or_else(|| kinds.get(text.parse::<usize>().ok()?)).copied().ok_or_else(|| {
        let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
        format!("one of {}", names.join(", "))
    })
}
