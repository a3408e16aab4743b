//! A limit as text. One spelling is written, and many are read. An error says what the text must be.

use std::fmt;
use std::time::Duration;

use crate::Counts;
use crate::digits::{GROUP_MARKS, ungrouped};

const EXAMPLES: &str = "a limit such as 500 requests/min, 200000 units/min or 20 in flight";

/// Each unit of time in milliseconds, with its names. The first name is the one that is written.
const TIME_UNITS: [(u64, &[&str]); 6] = [
    (7 * 86_400_000, &["week", "w"]),
    (86_400_000, &["day", "d"]),
    (3_600_000, &["h", "hr", "hour"]),
    (60_000, &["min", "m", "minute"]),
    (1000, &["s", "sec", "second"]),
    (1, &["ms", "millisecond"]),
];

/// What providers abbreviate.
const ABBREVIATIONS: [(&str, &str); 6] = [
    ("rps", "requests/s"),
    ("qps", "requests/s"),
    ("rpm", "requests/min"),
    ("rpd", "requests/day"),
    ("tpm", "units/min"),
    ("tpd", "units/day"),
];

pub(crate) fn write_limit(
    f: &mut fmt::Formatter<'_>,
    amount: impl fmt::Display,
    counts: Counts,
    window: Option<Duration>,
) -> fmt::Result {
    write!(f, "{amount} {counts}")?;
    let Some(window) = window else { return Ok(()) };
    let millis = window.as_millis() as u64;
    let whole_unit =
        TIME_UNITS.iter().find(|(length, _)| millis >= *length && millis.is_multiple_of(*length));
    match whole_unit.map(|(length, names)| (millis / length, names[0])) {
        Some((1, name)) => write!(f, "/{name}"),
        Some((count, name @ ("day" | "week"))) => write!(f, "/{count} {name}s"),
        Some((count, name)) => write!(f, "/{count}{name}"),
        None => f.write_str("/0s"),
    }
}

/// The limits in a list. A comma between two digits parts none.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let is_digit_at = |index: usize| text.as_bytes().get(index).is_some_and(u8::is_ascii_digit);
    let in_number =
        move |comma: usize| is_digit_at(comma.wrapping_sub(1)) && is_digit_at(comma + 1);
    let partings = text.match_indices([',', ';', '\n']);
    let ends = partings.filter(move |&(at, mark)| mark != "," || !in_number(at)).map(|(at, _)| at);
    ends.chain([text.len()])
        .scan(0, |start, end| Some(text[std::mem::replace(start, end + 1)..end].trim()))
        .filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("none"))
}

pub(super) fn read(text: &str) -> Result<(u64, Counts, Option<Duration>), String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase();
    let (number, rest) = split_number(&text);
    let (scale, rest) = match rest.split_at_checked(2) {
        Some(("k ", rest)) => (1e3, rest),
        Some(("m ", rest)) => (1e6, rest),
        _ => (1.0, rest),
    };
    let amount = amount(number, scale)?;
    let rest = ABBREVIATIONS.iter().find(|(short, _)| *short == rest).map_or(rest, |long| long.1);
    let rest = format!(" {rest}").replace(['-', '_'], " ");
    let parts = ["/", " per ", " a ", " an ", " every "].iter().find_map(|by| rest.split_once(by));
    let (noun, span) = parts.map_or((&*rest, None), |(noun, span)| (noun, Some(span.trim())));
    match (counts(noun.trim())?, span) {
        (Counts::InFlight, None) => Ok((amount, Counts::InFlight, None)),
        (Counts::InFlight, Some(_)) => Err(format!("{amount} in flight, with no window")),
        (counts, None) => Err(format!("a limit with a window, such as {amount} {counts}/min")),
        (counts, Some(span)) => Ok((amount, counts, Some(window(span)?))),
    }
}

fn split_number(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit() || GROUP_MARKS.contains(&c));
    (text[..text.len() - rest.len()].trim(), rest)
}

fn amount(number: &str, scale: f64) -> Result<u64, String> {
    if number.is_empty() {
        return Err(format!("{EXAMPLES}, which begins with a whole number above 0"));
    }
    let value = match ungrouped(number) {
        Some(_) if number.matches('.').count() == 1 => {
            return Err(format!("a limit in digits alone: {number} may be a decimal or thousands"));
        }
        Some(digits) => digits.parse::<f64>(),
        None => number.parse(),
    };
    let value =
        value.map_err(|_| format!("a limit in digits alone, which {number} is not"))? * scale;
    if (value - libm::round(value)).abs() > 1e-6 {
        return Err(
            "a limit with a whole amount: for half a request a second, write 1 requests/2s".into(),
        );
    }
    Ok(libm::round(value) as u64)
}

fn counts(noun: &str) -> Result<Counts, String> {
    let words: Vec<_> =
        noun.split(' ').map(|word| word.strip_suffix('s').unwrap_or(word)).collect();
    match words[..] {
        ["request" | "req" | "call"] => Ok(Counts::Requests),
        ["unit" | "token" | "point"] => Ok(Counts::Units),
        ["in", "flight"]
        | ["request" | "call", "in", "flight"]
        | ["inflight" | "concurrent"]
        | ["concurrent", "request" | "call"] => Ok(Counts::InFlight),
        _ => Err(format!("{EXAMPLES}: it counts requests, units or calls in flight")),
    }
}

fn window(span: &str) -> Result<Duration, String> {
    let (number, name) = split_number(span);
    let is_named = |known: &&str| name == *known || name.strip_suffix('s') == Some(known);
    // From the shortest on, so that "ms" is not taken for minutes.
    let unit = TIME_UNITS.iter().rev().find(|(_, names)| names.iter().any(is_named));
    let count = if number.is_empty() { Some(1.0) } else { number.parse::<f64>().ok() };
    let millis = unit.zip(count).map(|((length, _), count)| *length as f64 * count);
    millis.map(|millis| Duration::from_millis(libm::round(millis) as u64)).ok_or_else(|| {
        "one limit, with a window such as s, 10s, min, h, day or 30 days; part several by commas".into()
    })
}
