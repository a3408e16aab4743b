//! How much of a stated quota is this limiter's, judged by how its room really moves.

use super::super::SAME;
use super::super::lesson::taught;

/// The fullest that the quota was in some period.
#[derive(Clone, Copy)]
struct Peak {
    used: f64,
    crowding: f64,
}

taught!(Peak { used, crowding });

/// Its crowding is what the quota counts for each unit that this limiter sent. Other clients raise
/// it, and so does a quota that counts in smaller units than the caller's. Both call for the same.
pub(super) struct Share {
    /// Of this period and the last. Only a quota that is nearly full shows all that it has counted.
    peaks: [Peak; 2],
    period_ends: f64,
    newest: f64,
}

taught!(Share { peaks, newest; times: period_ends });

impl Share {
    pub const WHOLE: Self =
        Self { peaks: [Peak { used: 0.0, crowding: 1.0 }; 2], period_ends: 0.0, newest: 1.0 };

    pub fn read(&mut self, now: f64, window: f64, used: f64, crowding: f64) {
        let is_new_period = now >= self.period_ends;
        if is_new_period {
            (self.peaks[1], self.period_ends) = (self.peaks[0], now + window);
        }
        if is_new_period || used >= self.peaks[0].used {
            self.peaks[0] = Peak { used, crowding };
        }
        self.newest = crowding;
    }

    pub fn crowding(&self) -> f64 {
        self.peak().crowding.max(self.newest)
    }

    pub fn most_used(&self) -> f64 {
        self.peak().used
    }

    pub fn is_shared(&self, instances: f64) -> bool {
        self.peak().crowding.max(instances) > 1.0 + SAME
    }

    /// The part of the stated room that it may take before it hears more. Every client sees the same
    /// room, so the bites must sum to less than all. The largest client takes least for its size.
    pub fn bite(&self, instances: f64) -> f64 {
        let crowding = self.peak().crowding;
        (1.0 - ((instances / crowding).min(1.0) / 2.0).max(SAME)) / crowding.max(instances)
    }

    fn peak(&self) -> Peak {
        let [current, last] = self.peaks;
        if current.used >= last.used { current } else { last }
    }
}
