//! What this instance has sent, in a fixed amount of memory.

use super::LONGEST_WINDOW;

/// The finest detail that is kept, in seconds.
const FINEST: f64 = 0.05;
/// Older points are thinned until they lie this part of their age apart.
const COARSENESS: f64 = 0.02;
/// Thinning leaves fewer than 460.
const MAX_POINTS: usize = 512;

/// The running total of the units that were sent and not refused.
///
/// It counts at the grant, because a refusal often overtakes the slower successes before it.
#[derive(Default)]
pub(super) struct History {
    /// Times in order, each with the total just before it.
    points: Vec<(f64, f64)>,
    total: f64,
    /// The time of the last grant.
    latest: f64,
}

impl History {
    #[inline]
    pub fn add(&mut self, now: f64, units: f64) {
        if self.points.last().is_none_or(|&(time, _)| now - time >= FINEST) {
            if self.points.len() == MAX_POINTS {
                self.thin(now);
            }
            self.points.push((now, self.total));
        }
        self.total += units;
        self.latest = now;
    }

    /// Takes back units that were added at `sent_at`.
    pub fn remove(&mut self, sent_at: f64, units: f64) {
        self.total -= units;
        for (_, total) in self.points.iter_mut().rev().take_while(|(time, _)| *time > sent_at) {
            *total -= units;
        }
    }

    pub fn rescale(&mut self, factor: f64) {
        self.total *= factor;
        self.points.iter_mut().for_each(|(_, total)| *total *= factor);
    }

    /// The time of the first grant that is remembered.
    pub fn start(&self) -> f64 {
        self.points.first().map_or(self.latest, |&(time, _)| time)
    }

    /// The units sent between two times.
    pub fn units(&self, from: f64, to: f64) -> f64 {
        (self.total_at(to) - self.total_at(from)).max(0.0)
    }

    /// The mean pace of the `span` that ends at `end`.
    pub fn pace(&self, span: f64, end: f64) -> f64 {
        self.units(end - span, end) / span
    }

    fn total_at(&self, time: f64) -> f64 {
        let next = self.points.partition_point(|&(point, _)| point < time);
        let (end, after) = self.points.get(next).copied().unwrap_or((self.latest, self.total));
        let Some(&(start, before)) = self.points[..next].last() else { return after };
        // What follows the longest span that thinning can have made was silence.
        let span = (end - start).min(FINEST + 2.0 * COARSENESS * (self.latest - start));
        if time - start >= span { after } else { before + (after - before) * (time - start) / span }
    }

    #[cold]
    fn thin(&mut self, now: f64) {
        let mut last_kept = f64::NEG_INFINITY;
        self.points.retain(|&(time, _)| {
            let age = now - time;
            let keep = age < 2.0 * LONGEST_WINDOW && time - last_kept >= COARSENESS * age;
            if keep {
                last_kept = time;
            }
            keep
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_rate_for_any_time_fits_the_same_memory_and_is_counted_well() {
        for (gap, grants) in [(1e-4, 2_000_000), (0.05, 400_000), (7.0, 5000)] {
            let mut history = History::default();
            (0..grants).for_each(|grant| history.add(f64::from(grant) * gap, 1.0));
            assert!(history.points.capacity() <= MAX_POINTS);
            let counted = history.units(history.latest - 150.0, history.latest);
            assert!((counted - 150.0 / gap).abs() <= 1.0 + counted / 200.0, "{gap}: {counted}");
        }
    }
}
