use quotapace_core::Time;

use super::counter::Counter;
use super::model::FixedKind;

/// Counts units, and starts again from nothing at the end of each window.
#[derive(Clone)]
pub(super) struct FixedWindow {
    kind: FixedKind,
    window_nanos: u64,
    end: Time,
    used: f64,
    /// What the window before this one held, if that is blended in.
    before: f64,
    /// How much of that still counts.
    lingering: f64,
}

impl FixedWindow {
    /// At time zero, `phase_nanos` of the first window have passed.
    pub fn new(kind: FixedKind, window_nanos: u64, phase_nanos: u64) -> Self {
        let end = Time::from_nanos(window_nanos - phase_nanos);
        Self { kind, window_nanos, end, used: 0.0, before: 0.0, lingering: 0.0 }
    }

    /// When a count that falls evenly to nothing at `end` is down to `part` of itself.
    fn faded_to(&self, part: f64, end: Time) -> Time {
        let early = (part * self.window_nanos as f64) as u64;
        Time::from_nanos(end.nanos_since(Time::ZERO) - early)
    }
}

impl Counter for FixedWindow {
    #[inline]
    fn used(&mut self, now: Time, _capacity: f64) -> f64 {
        if now >= self.end {
            let windows = now.nanos_since(self.end) / self.window_nanos + 1;
            self.end = self.end.plus_nanos(windows * self.window_nanos);
            let is_blended = self.kind == FixedKind::Blended && windows == 1;
            (self.before, self.used) = (if is_blended { self.used } else { 0.0 }, 0.0);
        }
        match self.kind {
            FixedKind::FirstCall | FixedKind::Blended if self.used + self.before == 0.0 => {
                self.lingering = 0.0;
                self.end = now.plus_nanos(self.window_nanos)
            }
            FixedKind::Blended => {
                let left = self.end.nanos_since(now) as f64 / self.window_nanos as f64;
                self.lingering = self.before * left;
            }
            _ => {}
        }
        self.used + self.lingering
    }

    #[inline]
    fn add(&mut self, cost: u32, _capacity: f64) -> f64 {
        self.used += f64::from(cost);
        self.used + self.lingering
    }

    #[inline]
    fn frees_at(&self, excess: f64, _capacity: f64) -> Option<Time> {
        let left = self.used + self.lingering - excess;
        (left >= 0.0).then(|| match self.kind {
            FixedKind::Blended if left >= self.used => {
                self.faded_to((left - self.used) / self.before, self.end)
            }
            FixedKind::Blended => {
                self.faded_to(left / self.used, self.end.plus_nanos(self.window_nanos))
            }
            _ => self.end,
        })
    }
}
