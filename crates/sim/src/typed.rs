//! Numbers that must lie in a range. An error says which.

use std::ops::RangeInclusive;

use crate::figures::grouped;

/// A whole number within `range`.
pub fn whole_in(text: &str, range: RangeInclusive<u32>) -> Result<u32, String> {
    text.parse()
        .ok()
        .filter(|value| range.contains(value))
        .ok_or_else(|| format!("a whole number from {} to {}", range.start(), range.end()))
}

/// A number within `range`.
pub fn number_in(text: &str, range: RangeInclusive<f64>) -> Result<f64, String> {
    text.parse().ok().filter(|value| range.contains(value)).ok_or_else(|| {
        let commas = if text.contains(',') { ", typed with no comma" } else { "" };
        format!("a number from {} to {}{commas}", range.start(), grouped(*range.end()))
    })
}
