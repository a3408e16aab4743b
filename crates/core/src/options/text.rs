//! Single values read from text. An error says what the text must be.

use std::time::Duration;

use super::{ControllerKind, timespan};

const QUOTED_CHARS: usize = 60;

/// Someone's text for a message: in quotes, escaped, and cut short if it is long.
pub fn quoted(text: &str) -> String {
    let mut shown = String::from('"');
    for character in text.chars().take(QUOTED_CHARS) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown + if text.chars().nth(QUOTED_CHARS).is_some() { "…\"" } else { "\"" }
}

/// `true` or `false`, in any letter case.
pub fn flag(text: &str) -> Result<bool, String> {
    text.to_ascii_lowercase().parse().map_err(|_| "true or false".into())
}

/// A whole number that .NET's `int` can hold, and not negative.
pub fn count(text: &str) -> Result<u32, String> {
    let count = text.parse::<i32>().ok().and_then(|count| u32::try_from(count).ok());
    count.ok_or_else(|| format!("a whole number from 0 to {}, in digits alone", i32::MAX))
}

/// A number with a decimal point. A comma is refused: .NET would read `0,7` as 7.
pub fn number(text: &str) -> Result<f64, String> {
    if text.contains(',') {
        return Err("a number with no comma, such as 1200 or 0.7".into());
    }
    text.parse().map_err(|_| "a number, such as 1200 or 0.7".into())
}

/// A number of seconds, rounded to what a settings file can hold.
pub fn seconds(text: &str) -> Result<Duration, String> {
    timespan::from_secs(number(text)?)
        .ok_or_else(|| format!("a number of seconds from 0 to {}", timespan::MAX_SECS))
}

pub(super) fn controller(text: &str) -> Result<ControllerKind, String> {
    let kinds = ControllerKind::ALL;
    let by_name = kinds.iter().find(|kind| kind.name().eq_ignore_ascii_case(text));
    by_name.or_else(|| kinds.get(text.parse::<usize>().ok()?)).copied().ok_or_else(|| {
        let names: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
        format!("one of {}", names.join(", "))
    })
}
