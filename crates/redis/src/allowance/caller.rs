use std::fmt;

use sha2::{Digest, Sha256};

/// Whose allowance something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Caller {
    /// The digest of a key. It has one size whatever the key, and gives away no token.
    Key([u8; 16]),
    /// All keys beyond `max_keys`, together.
    Overflow,
}

impl Caller {
    pub fn of(key: &[u8]) -> Self {
        let digest = Sha256::digest(key);
        Self::Key(std::array::from_fn(|index| digest[index]))
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(digest) => write!(formatter, "{:032x}", u128::from_be_bytes(*digest)),
            Self::Overflow => formatter.write_str("overflow"),
        }
    }
}
