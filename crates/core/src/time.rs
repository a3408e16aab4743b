use std::ops::{Add, Sub};
use std::time::Duration;

const NANOS_PER_SEC: u64 = 1_000_000_000;

/// An instant on the driver's monotonic clock, in nanoseconds from an origin of its choice.
///
/// Arithmetic saturates, so no delay that a server names can overflow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(u64);

impl Time {
    /// The clock's origin.
    pub const ZERO: Self = Self(0);
    /// Later than anything that happens.
    pub const NEVER: Self = Self(u64::MAX);

    /// The instant `nanos` after the origin.
    #[inline]
    pub const fn from_nanos(nanos: u64) -> Self {
        Self(nanos)
    }

    /// The instant `secs` after the origin.
    #[inline]
    pub const fn from_secs(secs: u32) -> Self {
        Self(secs as u64 * NANOS_PER_SEC)
    }

    /// Nanoseconds since the origin.
    #[inline]
    pub const fn as_nanos(self) -> u64 {
        self.0
    }

    /// Seconds since the origin.
    #[inline]
    pub fn as_secs_f64(self) -> f64 {
        self.secs_since(Self::ZERO)
    }

    /// Nanoseconds since `earlier`, or zero if that is later.
    #[inline]
    pub const fn nanos_since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }

    /// Seconds since `earlier`, or zero if that is later.
    #[inline]
    pub fn secs_since(self, earlier: Self) -> f64 {
        self.nanos_since(earlier) as f64 / NANOS_PER_SEC as f64
    }

    /// The instant `nanos` later.
    #[inline]
    pub const fn plus_nanos(self, nanos: u64) -> Self {
        Self(self.0.saturating_add(nanos))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    #[inline]
    fn add(self, span: Duration) -> Self {
        // 64-bit arithmetic: wasm has to emulate the 128 bits of `Duration::as_nanos`.
        if span.as_secs() >= u64::MAX / NANOS_PER_SEC {
            return Self::NEVER;
        }
        self.plus_nanos(span.as_secs() * NANOS_PER_SEC + u64::from(span.subsec_nanos()))
    }
}

impl Sub for Time {
    type Output = Duration;

    /// The span since `earlier`, or zero if that is later.
    #[inline]
    fn sub(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.nanos_since(earlier))
    }
}
