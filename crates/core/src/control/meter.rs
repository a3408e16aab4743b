use crate::Time;

const SLOT_NANOS: u64 = 500_000_000;
const SLOTS_PER_MINUTE: f64 = 120.0;
const NEWEST_WEIGHT: f64 = 0.8;

/// The rate at which answers arrive, smoothed over half-second slots.
#[derive(Debug)]
pub(super) struct Meter {
    pub rate: f64,
    slot_start: Time,
    units: u64,
}

impl Meter {
    pub fn new(now: Time) -> Self {
        Self { rate: 0.0, slot_start: now, units: 0 }
    }

    #[inline]
    pub fn record(&mut self, now: Time, cost: u32) {
        self.units += u64::from(cost);
        let elapsed = now.nanos_since(self.slot_start);
        if elapsed >= SLOT_NANOS {
            let slots = elapsed / SLOT_NANOS;
            let newest = self.units as f64 / slots as f64 * SLOTS_PER_MINUTE;
            self.rate = NEWEST_WEIGHT * newest + (1.0 - NEWEST_WEIGHT) * self.rate;
            self.units = 0;
            self.slot_start = self.slot_start.plus_nanos(slots * SLOT_NANOS);
        }
    }
}
