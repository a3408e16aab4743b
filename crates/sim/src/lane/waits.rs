/// Waits below about a millisecond count as none.
const UNIT_SHIFT: u32 = 20;
/// 128 bins to each doubling: a quantile is right to within half a percent.
const FINE_BITS: u32 = 7;
const BINS: usize = ((64 - UNIT_SHIFT - FINE_BITS + 1) << FINE_BITS) as usize;

/// A histogram of waits, in fixed memory.
pub(crate) struct Waits {
    /// The first bin is left empty, since in some modes nearly every wait would land there.
    bins: Box<[u64; BINS]>,
    count: u64,
    longest_nanos: u64,
}

impl Default for Waits {
    fn default() -> Self {
        Self { bins: Box::new([0; BINS]), count: 0, longest_nanos: 0 }
    }
}

impl Waits {
    #[inline(always)]
    pub fn record(&mut self, nanos: u64) {
        self.count += 1;
        let units = nanos >> UNIT_SHIFT;
        if units > 0 {
            let coarse = units.ilog2().saturating_sub(FINE_BITS);
            self.bins[((coarse << FINE_BITS) + (units >> coarse) as u32) as usize] += 1;
            self.longest_nanos = self.longest_nanos.max(nanos);
        }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// The wait, in seconds, that one in twenty exceeds.
    pub fn p95_secs(&self) -> f64 {
        let mut longer = 0;
        let bin = self.bins.iter().rposition(|&count| {
            longer += count;
            longer * 20 > self.count
        });
        bin.map_or(0.0, |bin| {
            let coarse = (bin >> FINE_BITS).saturating_sub(1);
            let units = (bin - (coarse << FINE_BITS)) as f64 + 0.5;
            let nanos = units * (1_u64 << (coarse as u32 + UNIT_SHIFT)) as f64;
            nanos.min(self.longest_nanos as f64) / 1e9
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Waits;

    #[test]
    fn the_95th_percentile_is_right_to_half_a_percent() {
        for step_nanos in [5_000_000, 70_000_000, 9_000_000_000] {
            let mut waits = Waits::default();
            (1..=1000).for_each(|n| waits.record(n * step_nanos));
            let exact = 950.0 * step_nanos as f64 / 1e9;
            assert!((waits.p95_secs() / exact - 1.0).abs() < 0.005, "{}", waits.p95_secs());
        }
    }

    #[test]
    fn it_is_zero_when_hardly_anyone_waits() {
        let mut waits = Waits::default();
        (0..100).for_each(|n| waits.record(if n < 5 { u64::MAX } else { 0 }));
        assert_eq!(waits.p95_secs(), 0.0);
    }
}
