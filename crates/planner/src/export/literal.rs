//! Values as source text, where several languages agree.

use std::fmt::Write;

use quotapace_core::options::{Field, Value};

/// A string of JSON, Python, JavaScript and C# alike. It has nothing that ends a line in any of
/// them, or that a terminal would act on.
pub(super) fn string(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => literal.extend(['\\', character]),
            '\0'..' ' | '\u{7f}'..'\u{a0}' | '\u{2028}' | '\u{2029}' => {
                write!(literal, "\\u{:04x}", u32::from(character)).expect("a string takes any text")
            }
            _ => literal.push(character),
        }
    }
    literal + "\""
}

/// Whole where it can be, and never endless digits.
pub(super) fn finite(number: f64) -> String {
    let text = format!("{number:?}");
    text.strip_suffix(".0").map_or_else(|| text.clone(), Into::into)
}

/// `names` are a language's for infinity, its negative, and what is no number.
pub(super) fn unbounded(number: f64, names: [&str; 3]) -> String {
    names[if number.is_nan() { 2 } else { usize::from(number < 0.0) }].into()
}

/// An option's value as Python and JavaScript take it: durations in seconds, and names as text.
pub(super) fn scripted(value: Value, unbounded_names: [&str; 3]) -> String {
    match value {
        Value::Number(number) if number.is_finite() => finite(number),
        Value::Number(number) => unbounded(number, unbounded_names),
        Value::Controller(kind) => string(&kind.name().to_ascii_lowercase()),
        Value::Limits(limits) => string(&limits.to_string()),
        _ => value.to_string(),
    }
}

/// An option's key without its group's.
pub(super) fn own_name(field: &Field) -> &'static str {
    field.key.split_once(':').map_or(field.key, |(_, name)| name)
}

/// The same as Python and Rust spell it. `heck` would bring Unicode's case tables into the page.
pub(super) fn snake_name(field: &Field) -> String {
    let mut name = String::new();
    for letter in own_name(field).chars() {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

pub(super) fn indented(lines: &str, by: &str) -> String {
    lines.lines().map(|line| format!("{by}{line}\n")).collect()
}
