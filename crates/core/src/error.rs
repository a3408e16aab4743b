use std::sync::Arc;

const QUOTED_CHARS: usize = 60;

/// A value that a setting does not allow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key} is {value}, but must be {allowed}")]
pub struct OptionError {
    /// The setting's name.
    pub key: String,
    /// The value that it was given.
    pub value: String,
    /// What it allows.
    pub allowed: String,
}

impl OptionError {
    /// An error for text that cannot be read as a value of `key`.
    pub fn unreadable(key: &str, text: &str, allowed: impl Into<String>) -> Self {
        Self { key: key.into(), value: quoted(text), allowed: allowed.into() }
    }
}

/// A limiter's name, unless it is blank.
pub fn checked_name(name: &str) -> Result<Arc<str>, OptionError> {
    if name.trim().is_empty() {
        return Err(OptionError::unreadable("the limiter's name", name, "more than blank space"));
    }
    Ok(name.into())
}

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
