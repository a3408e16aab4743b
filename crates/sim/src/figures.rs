//! Numbers as people read them.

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

/// A fraction as a percentage.
pub fn percent(fraction: f64, decimals: usize) -> String {
    format!("{:.decimals$}%", fraction * 100.0)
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
