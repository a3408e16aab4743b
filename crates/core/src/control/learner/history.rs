//! What was sent and not refused, in a bounded record that blurs with age.

use super::lesson::taught;
use super::{Amounts, REQUESTS, UNITS};

/// The most runs that it holds, which come to 16 kB.
const MOST_RUNS: usize = 512;
/// Calls this close together share a run. No API could be sure of their order.
pub(super) const GRAIN: f64 = 0.002;

/// Calls that count as evenly spread from `first` to `last`.
#[derive(Clone, Copy)]
struct Run {
    first: f64,
    last: f64,
    /// The total before it, so that the sum over any span is a binary search.
    before: Amounts,
}

taught!(Run { before; times: first, last });

#[derive(Default)]
pub(super) struct History {
    runs: Vec<Run>,
    total: Amounts,
    /// How far, as a part of its age, joining two runs may move a call.
    blur: f64,
}

taught!(History { runs, total, blur });

impl History {
    #[inline]
    pub fn add(&mut self, now: f64, amounts: Amounts) {
        match self.runs.last_mut() {
            Some(run) if now < run.first + GRAIN => run.last = now,
            _ => {
                if self.runs.len() == MOST_RUNS {
                    self.thin(now);
                }
                self.runs.push(Run { first: now, last: now, before: self.total });
            }
        }
        self.total = plus(self.total, amounts);
    }

    /// Corrects what the call that was sent at `sent` counts for.
    pub fn amend(&mut self, sent: f64, change: Amounts) {
        let later = self.runs.partition_point(|run| run.first <= sent);
        self.runs[later..].iter_mut().for_each(|run| run.before = plus(run.before, change));
        self.total = plus(self.total, change);
        // What its own run cannot give back comes out of earlier ones.
        for unit in [REQUESTS, UNITS] {
            let most = self.before_run(later)[unit];
            let totals = self.runs[..later].iter_mut().rev().map(|run| &mut run.before[unit]);
            totals.take_while(|total| **total > most).for_each(|total| *total = most);
        }
    }

    /// Makes every call count `factor` times as much.
    pub fn rescale(&mut self, factor: f64) {
        if factor == 1.0 {
            return;
        }
        let origin = self.before_run(0);
        let totals = self.runs.iter_mut().map(|run| &mut run.before).chain([&mut self.total]);
        for total in totals {
            *total = [REQUESTS, UNITS].map(|unit| (total[unit] - origin[unit]) * factor);
        }
    }

    /// A running total, which only [`Self::rescale`] starts afresh.
    #[inline]
    pub fn total(&self, unit: usize) -> f64 {
        self.total[unit]
    }

    /// What was sent at `from` or later.
    pub fn since(&self, from: f64, unit: usize) -> f64 {
        let index = self.runs.partition_point(|run| run.last < from);
        let Some(run) = self.runs.get(index) else { return 0.0 };
        let mut before = run.before[unit];
        if from > run.first {
            let passed = (from - run.first) / (run.last - run.first);
            before += passed * (self.before_run(index + 1)[unit] - before);
        }
        self.total[unit] - before
    }

    /// The time after which no more than `amount` was sent.
    pub fn reach(&self, amount: f64, unit: usize) -> f64 {
        let before = self.total[unit] - amount.max(0.0);
        let later = self.runs.partition_point(|run| run.before[unit] < before);
        let Some(run) = self.runs[..later].last() else { return f64::NEG_INFINITY };
        let passed =
            (before - run.before[unit]) / (self.before_run(later)[unit] - run.before[unit]);
        run.first + passed * (run.last - run.first)
    }

    /// How far off its idea of a call's time may be, once that is `age` ago.
    pub fn error(&self, age: f64) -> f64 {
        self.blur * age
    }

    fn before_run(&self, index: usize) -> Amounts {
        self.runs.get(index).map_or(self.total, |run| run.before)
    }

    /// Frees a quarter of the runs or more, with as little blur as will do it.
    #[cold]
    fn thin(&mut self, now: f64) {
        self.blur = (self.blur / 2.0).max(0.25 / MOST_RUNS as f64);
        self.join_pairs(now);
        while self.runs.len() > MOST_RUNS / 4 * 3 {
            self.blur *= 2.0;
            self.join_pairs(now);
        }
    }

    /// Joins two neighbours wherever that moves the seam between them by little, for its age. It
    /// adds no third, since small moves would add up along a curve.
    fn join_pairs(&mut self, now: f64) {
        let (mut kept, mut index) = (0, 0);
        while let Some(&(mut run)) = self.runs.get(index) {
            let end = self.before_run(index + 2);
            let is_joinable = |next: &&Run| {
                let most = self.blur * (now - next.first).max(GRAIN);
                let is_even = |unit: usize| {
                    // Both sides are multiplied by `whole`, which may be zero.
                    let whole = end[unit] - run.before[unit];
                    let seam = (next.last - run.first) * (next.before[unit] - run.before[unit]);
                    (next.first - most - run.first) * whole <= seam
                        && seam <= (run.last + most - run.first) * whole
                };
                next.last - run.first <= most || is_even(REQUESTS) && is_even(UNITS)
            };
            if let Some(next) = self.runs.get(index + 1).filter(is_joinable) {
                (run.last, index) = (next.last, index + 1);
            }
            self.runs[kept] = run;
            (kept, index) = (kept + 1, index + 1);
        }
        self.runs.truncate(kept);
    }
}

#[inline]
fn plus(a: Amounts, b: Amounts) -> Amounts {
    [a[REQUESTS] + b[REQUESTS], a[UNITS] + b[UNITS]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_small_and_true_however_long_and_uneven_the_traffic() {
        let mut history = History::default();
        let time = |call: u32| f64::from(call / 100 * 10) + f64::from(call % 100) * 0.01;
        (0..1_000_000).for_each(|call| history.add(time(call), [1.0, f64::from(call % 7)]));
        assert!(history.runs.capacity() <= MOST_RUNS);
        assert_eq!(history.since(time(999_400) - 5.0, REQUESTS), 600.0);
        assert!((history.reach(550.0, REQUESTS) - time(999_450)).abs() < 0.1);
    }
}
