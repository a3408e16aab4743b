//! A quota as the server states it.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write;
use std::time::Duration;

use crate::Counts;

/// A server's own account of one quota. It covers the whole fleet, is already old on arrival, and
/// counts in the server's units, which need not be the caller's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct QuotaHint {
    /// Which of the server's quotas this is. It is the same in each answer that states it.
    pub name: QuotaName,
    /// What it counts, if the server says so.
    pub counts: Option<Counts>,
    /// The room left when the server decided.
    pub remaining: f64,
    /// What one window holds.
    pub limit: Option<f64>,
    /// The window's length.
    pub window: Option<Duration>,
    /// When room comes back.
    pub reset: Option<Reset>,
    /// Whether that is an epoch with a margin, and so one to two seconds late.
    pub is_reset_padded: bool,
}

impl QuotaHint {
    /// A quota of which only the room left is known. Set the other fields afterwards.
    pub fn new(name: &str, remaining: f64) -> Self {
        let (counts, limit, window, reset) = (None, None, None, None);
        Self { name: name.into(), counts, remaining, limit, window, reset, is_reset_padded: false }
    }

    /// Whether not even one unit is left.
    pub fn is_spent(&self) -> bool {
        self.remaining < 1.0
    }

    /// How long until a spent quota has room again. `None` while it has some.
    pub fn wait(&self) -> Option<Duration> {
        match self.reset.filter(|_| self.is_spent())? {
            Reset::MoreRoomIn(wait) => Some(wait),
            // A bucket has room long before it is full.
            Reset::FullIn(wait) => Some(wait / (self.limit.unwrap_or(1.0) as u32).max(1)),
        }
    }

    pub(crate) fn is_tighter_than(&self, other: &Self) -> bool {
        // Of two that are spent, the one with the longer wait binds.
        (self.share_left(), other.wait(), self.remaining)
            < (other.share_left(), self.wait(), other.remaining)
    }

    /// Quotas count in different units, so only their shares compare.
    fn share_left(&self) -> f64 {
        match self.limit {
            _ if self.is_spent() => 0.0,
            Some(limit) => (self.remaining / limit).min(1.0),
            None => 1.0,
        }
    }
}

/// A quota's name, held inline. One of more than 22 bytes ends in a hash, and so stays distinct.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct QuotaName {
    bytes: [u8; Self::CAPACITY],
    len: u8,
}

impl QuotaName {
    const CAPACITY: usize = 22;
    /// A tilde and eight hexadecimal digits.
    const HASH_LEN: usize = 9;

    /// Its text.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default()
    }
}

impl From<&str> for QuotaName {
    fn from(name: &str) -> Self {
        let mut bytes = [0; Self::CAPACITY];
        let is_long = name.len() > Self::CAPACITY;
        let room = if is_long { Self::CAPACITY - Self::HASH_LEN } else { Self::CAPACITY };
        let mut len = name.floor_char_boundary(room);
        bytes[..len].copy_from_slice(&name.as_bytes()[..len]);
        if is_long {
            let mut hasher = DefaultHasher::new();
            hasher.write(name.as_bytes());
            write!(&mut bytes[len..], "~{:08x}", hasher.finish() as u32).expect("room was left");
            len += Self::HASH_LEN;
        }
        Self { bytes, len: len as u8 }
    }
}

impl fmt::Display for QuotaName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for QuotaName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

/// The two things that servers call a reset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    /// No room is added before this much time has passed.
    MoreRoomIn(Duration),
    /// Room is added steadily, and all of it is back after this much time.
    FullIn(Duration),
}
