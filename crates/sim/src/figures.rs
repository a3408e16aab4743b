//! Numbers as people read them.

use std::time::Duration;

use quotapace_core::Counts;

/// A whole number with its thousands grouped: `12,345`.
pub fn grouped(value: f64) -> String {
    if value.abs() >= 1e18 {
        return format!("{value:.1e}");
    }
    let digits = format!("{:.0}", value.abs());
    let mut text = String::from(if value <= -0.5 { "-" } else { "" });
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Any amount, with decimals only where it is small: `12,345`, `83.34`.
pub fn number(value: f64) -> String {
    if value.abs() >= 1000.0 {
        grouped(value)
    } else {
        (libm::round(value * 100.0) / 100.0).to_string()
    }
}

/// A fraction as a percentage. Some is never rounded to none, nor nearly all to all.
pub fn percent(fraction: f64, decimals: usize) -> String {
    let step = libm::pow(0.1, decimals as f64);
    match fraction * 100.0 {
        some if some > 0.0 && some < step / 2.0 => format!("<{step:.decimals$}%"),
        most if most < 100.0 && most >= 100.0 - step / 2.0 => {
            format!(">{:.decimals$}%", 100.0 - step)
        }
        percent => format!("{percent:.decimals$}%"),
    }
}

/// A length of time, which cannot be taken for a time of day: `90 s`, `11 h 39 min`, `16.7 days`.
pub fn span(secs: f64) -> String {
    let pair = |large: u64, large_unit: &str, small: u64, small_unit: &str| match small {
        0 => format!("{large} {large_unit}"),
        _ => format!("{large} {large_unit} {small} {small_unit}"),
    };
    match libm::ceil(secs) as u64 {
        secs @ ..120 => format!("{secs} s"),
        secs @ ..7200 => pair(secs / 60, "min", secs % 60, "s"),
        secs @ ..172_800 => pair(secs / 3600, "h", secs % 3600 / 60, "min"),
        _ => format!("{} days", number(libm::round(secs / 8640.0) / 10.0)),
    }
}

/// A wait: `0.4 s`, `12 s`.
pub fn seconds(secs: f64) -> String {
    if secs > 0.0 && secs < 9.95 { format!("{secs:.1} s") } else { format!("{} s", grouped(secs)) }
}

/// A time since the start: `5:07`, `1:05:07`.
pub fn clock(secs: f64) -> String {
    let secs = secs as u64;
    match secs / 3600 {
        0 => format!("{}:{:02}", secs / 60, secs % 60),
        hours => format!("{hours}:{:02}:{:02}", secs % 3600 / 60, secs % 60),
    }
}

/// A number for an axis: `2.5`, `3,000`, `40k`, `1.5M`.
pub fn compact(value: f64) -> String {
    let (scaled, suffix) = match value.abs() {
        1e6.. => (value / 1e6, "M"),
        1e4.. => (value / 1e3, "k"),
        100.0.. => return grouped(value),
        _ => (value, ""),
    };
    format!("{}{suffix}", libm::round(scaled * 10.0) / 10.0)
}

/// A limit: `1,000,000 tokens/min`, `40 requests/20 s`, `20 in flight`. `units` names what is not
/// a request.
pub fn limit(amount: f64, counts: Counts, window: Option<Duration>, units: &str) -> String {
    let amount = if amount < 10.0 { number(amount) } else { grouped(amount) };
    format!("{amount} {}", measure(counts, window, units))
}

/// The same without the amount.
pub fn measure(counts: Counts, window: Option<Duration>, units: &str) -> String {
    let counted = if counts == Counts::Units { units.into() } else { counts.to_string() };
    match window.map(|window| window.as_secs_f64()) {
        None => counted,
        Some(1.0) => counted + "/s",
        Some(60.0) => counted + "/min",
        Some(3600.0) => counted + "/h",
        Some(86_400.0) => counted + "/day",
        Some(secs @ ..120.0) => format!("{counted}/{} s", number(secs)),
        Some(secs) => format!("{counted}/{}", span(secs)),
    }
}
