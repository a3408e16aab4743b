//! Numbers and durations as people type them, turned into the plain text that a link holds.

use jiff::SignedDuration;
use quotapace_core::OptionError;
use quotapace_core::options::text::{GROUP_MARKS, ungrouped};
use quotapace_sim::scenario::Input;

use crate::Key;

/// What was typed for `key`, in plain form. What is no number is left for its reader to refuse.
pub(crate) fn plain_for(key: Key, typed: &str) -> Result<String, OptionError> {
    let unit = match key {
        Key::Param(param) => match param.input {
            Input::Text(unit) => unit,
            _ => return Ok(typed.into()),
        },
        Key::Option(field) => field.unit,
        Key::Mode | Key::Name => return Ok(typed.into()),
    };
    let plain = match key.name() {
        "costs" => costs(typed.trim()),
        "events" => Ok(typed.into()),
        _ => plain(typed, unit),
    };
    plain.map_err(|allowed| OptionError::unreadable(key.name(), typed, allowed))
}

/// The plain form of an amount of `unit`, or what it must be where it can be read in two ways.
pub fn plain(typed: &str, unit: &str) -> Result<String, String> {
    let text = typed.trim();
    let read = match unit {
        "s" => decimal(text).or_else(|| seconds(text)),
        "%" => Some(text.trim_end_matches(['%', ' '])).map(|n| decimal(n).unwrap_or(n.into())),
        "" | "fraction" => text.strip_suffix('%').map_or_else(|| decimal(text), |n| scaled(n, -2)),
        _ => amount(text.strip_suffix(unit).unwrap_or(text).trim_end())?,
    };
    Ok(read.unwrap_or_else(|| text.into()))
}

fn amount(text: &str) -> Result<Option<String>, String> {
    // Nobody ends decimals in a zero, unless their point sets off thousands.
    if text.ends_with('0')
        && text.matches('.').count() == 1
        && let Some(thousands) = ungrouped(text)
    {
        let decimals = text.trim_end_matches('0').trim_end_matches('.');
        return Err(format!("written {thousands} or {decimals}, whichever you mean"));
    }
    Ok(match text.char_indices().next_back() {
        Some((end, 'k' | 'K')) => scaled(&text[..end], 3),
        Some((end, 'm' | 'M')) => scaled(&text[..end], 6),
        _ => decimal(text),
    })
}

/// `1,000.5`, `1.000,5`, `1 000` or `0,7`, with a point and no other mark.
fn decimal(text: &str) -> Option<String> {
    let lone_point = text.matches(GROUP_MARKS).eq(["."]);
    let whole = |text: &str| ungrouped(text).or_else(|| is_digits(text).then(|| text.into()));
    whole(text).filter(|_| !lone_point).or_else(|| {
        let (before, decimals) = text.rsplit_once(['.', ','])?;
        Some(format!("{}.{decimals}", whole(before)?)).filter(|_| is_digits(decimals))
    })
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// By its exponent, so that 1.1k is 1100 exactly.
fn scaled(text: &str, exponent: i32) -> Option<String> {
    let number: f64 = format!("{}e{exponent}", decimal(text.trim_end())?).parse().ok()?;
    Some(number.to_string())
}

/// `10s`, `2 min`, `1h 30m`, `00:00:45`, or `1:30` as the page's clocks show it.
fn seconds(text: &str) -> Option<String> {
    if let Some(days) = ["days", "day", "d"].iter().find_map(|unit| text.strip_suffix(unit)) {
        return Some((decimal(days.trim_end())?.parse::<f64>().ok()? * 86_400.0).to_string());
    }
    let duration: SignedDuration = match text.split_once(':') {
        Some((minutes, secs)) if secs.len() == 2 => format!("{minutes}m {secs}s").parse(),
        _ => text.parse(),
    }
    .ok()?;
    Some((duration.as_nanos() as f64 / 1e9).to_string())
}

/// A comma sets off costs from each other, so `1,500` could be one cost or two.
fn costs(text: &str) -> Result<String, String> {
    let is_grouped = |cost: &str| cost.contains(',') && ungrouped(cost).is_some();
    match text.split(':').next().filter(|first| is_grouped(first)) {
        Some(first) => Err(format!(
            "written {} for one cost, or {}:1 for several",
            first.replace(',', ""),
            first.replace(',', ":1,")
        )),
        None => Ok(text.split(',').map(weighted_cost).collect::<Result<Vec<_>, _>>()?.join(",")),
    }
}

fn weighted_cost(text: &str) -> Result<String, String> {
    let (cost, weight) = text.split_at(text.find(':').unwrap_or(text.len()));
    Ok(amount(cost.trim())?.unwrap_or_else(|| cost.into()) + weight)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(key: &str, typed: &str) -> Result<String, OptionError> {
        plain_for(Key::named(key).unwrap(), typed)
    }

    #[test]
    fn numbers_and_durations_are_read_as_people_mean_them() {
        for (key, typed, meant) in [
            ("QueueLimit", "1,000", "1000"),
            ("backlog", " 2,000,000 ", "2000000"),
            ("backlog", "2.000.000", "2000000"),
            ("backlog", "2\u{202f}000 units", "2000"),
            ("backlog", "1.1M", "1100000"),
            ("quota", "1.1k", "1100"),
            ("quota", "1,200.5", "1200.5"),
            ("quota", "1.200,5", "1200.5"),
            ("quota", "83.333", "83.333"),
            ("quota", "1e6", "1e6"),
            ("seed", "18446744073709551615", "18446744073709551615"),
            ("Aimd:DecreaseFactor", "0,7", "0.7"),
            ("Aimd:DecreaseFactor", "0,700", "0.700"),
            ("hot", "80 %", "0.8"),
            ("hot", "", ""),
            ("MaxUnitsPerMinute", "Infinity", "Infinity"),
            ("MaxPause", "10s", "10"),
            ("MaxPause", "1.500", "1.500"),
            ("MaxPause", "250 ms", "0.25"),
            ("MaxPause", "00:00:45", "45"),
            ("MaxPause", "1:30", "90"),
            ("length", "1h 30 min", "5400"),
            ("window", "1 day", "86400"),
            ("costs", "1:6,200:3", "1:6,200:3"),
            ("costs", "1,2,5", "1,2,5"),
            ("costs", "1k", "1000"),
            ("costs", "500:5, 2.5K:4,1 000", "500:5,2500:4,1000"),
            ("name", "1,000", "1,000"),
        ] {
            assert_eq!(read(key, typed).as_deref(), Ok(meant), "{key}: {typed}");
        }
    }

    #[test]
    fn what_has_two_readings_is_refused_with_both() {
        assert!(read("quota", "1.500").unwrap_err().allowed.contains("1500 or 1.5,"));
        assert!(
            read("costs", "1,500").unwrap_err().allowed.contains("1500 for one cost, or 1:1,500:1")
        );
        assert!(read("costs", "2,000:3").is_err());
    }

    #[test]
    fn what_is_no_number_is_left_as_typed() {
        for typed in ["1,", ",000", "1,0,0", "00:00:", "0:4", "soon", "k", "12,34,56"] {
            assert_eq!(read("MaxPause", typed).as_deref(), Ok(typed));
            assert_eq!(read("quota", typed).as_deref(), Ok(typed));
        }
    }
}
