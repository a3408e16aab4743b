//! The names of the keys in Redis.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quotapace_core::OptionError;

/// Raised with any change to what a key holds, so that two layouts never meet.
const LAYOUT_VERSION: u32 = 1;

const LONGEST_NAME: usize = 200;

/// With `:` and braces escaped, no name can reach into the keys of another.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The keys of one fleet, or of one service's allowances.
pub(crate) struct Keys {
    prefix: String,
}

impl Keys {
    pub fn new(kind: &str, name: &str) -> Result<Self, OptionError> {
        if name.trim().is_empty() || name.len() > LONGEST_NAME {
            let allowed = format!("text of 1 to {LONGEST_NAME} bytes that is not blank");
            return Err(OptionError::unreadable("Name", name, allowed));
        }
        let name = utf8_percent_encode(name, ESCAPED);
        Ok(Self { prefix: format!("quotapace:v{LAYOUT_VERSION}:{kind}:{{{name}}}:") })
    }

    pub fn get(&self, part: &str) -> String {
        format!("{}{part}", self.prefix)
    }
}
