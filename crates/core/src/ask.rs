use std::str::FromStr;

use crate::OptionError;

/// How urgent a call is. It can be put in a request's extensions for the middleware and the layer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// Work that can wait, such as a batch. It gets at least one grant in ten.
    #[default]
    Normal,
    /// Someone is waiting for it. It goes before normal calls, and may use the reserve.
    Interactive,
}

/// Reads `normal` or `interactive`, in any letter case.
impl FromStr for Priority {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        let named = [("normal", Self::Normal), ("interactive", Self::Interactive)];
        let found = named.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let unknown = || OptionError::unreadable("the priority", text, "normal or interactive");
        found.map(|(_, priority)| priority).ok_or_else(unknown)
    }
}

/// What a call asks for. A bare cost converts into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ask {
    /// Its cost in units.
    pub cost: u32,
    /// How urgent it is.
    pub priority: Priority,
    /// Whether it has been sent before, and so goes ahead of the first attempts of its priority.
    pub is_retry: bool,
}

impl From<u32> for Ask {
    #[inline]
    fn from(cost: u32) -> Self {
        Self { cost, priority: Priority::Normal, is_retry: false }
    }
}
