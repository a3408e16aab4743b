//! Single values read from text. An error says what the text must be.

use std::time::Duration;

use super::range::Range;
use super::{ControllerKind, timespan};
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
pub fn number(text: &str) -> Result<f64, String> {
    number_as(text, || "a number, such as 1200 or 0.7".into())
}

pub(super) fn number_as(text: &str, allowed: impl Fn() -> String) -> Result<f64, String> {
    let advice = if text.contains(',') { ", with no comma" } else { "" };
    text.parse().map_err(|_| allowed() + advice)
}

/// A number of seconds, rounded to what a settings file can hold.
pub fn seconds(text: &str) -> Result<Duration, String> {
    seconds_in(text, Range::FromZero)
}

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

/// The marks that people set off thousands with.
pub const GROUP_MARKS: [char; 7] = [',', '.', ' ', '_', '\'', '\u{a0}', '\u{202f}'];

/// The digits of a whole number whose thousands are set off by one of those marks throughout.
pub fn ungrouped(text: &str) -> Option<String> {
    let mark = text.chars().find(|it| GROUP_MARKS.contains(it))?;
    let (first, rest) = text.split_once(mark)?;
    let leads = matches!(first.len(), 1..=3) && !first.starts_with('0');
    let digits = text.replace(mark, "");
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
    (leads && is_whole && rest.split(mark).all(|group| group.len() == 3)).then_some(digits)
}
