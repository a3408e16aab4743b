use std::ops::Range;

const BASELINE_SECS: u32 = 60;
const TRAILING_SECS: usize = 10;
const RECOVERED: f64 = 0.9;

/// Finds when throughput is back after a disturbance, in fixed memory.
pub(super) struct Recovery {
    disturbance: Option<Range<u32>>,
    /// The running total of accepted units, at the start of the baseline and of the disturbance.
    baseline: Range<u64>,
    /// The same total at the last few whole seconds.
    trailing: [u64; TRAILING_SECS],
    pub secs: Option<u32>,
}

impl Recovery {
    pub fn new(disturbance: Option<Range<u32>>) -> Self {
        // One that opens the run has nothing before it to return to.
        let disturbance = disturbance.filter(|span| span.start > 0);
        Self { disturbance, baseline: 0..0, trailing: [0; TRAILING_SECS], secs: None }
    }

    /// Takes the units accepted in the first `elapsed` seconds.
    pub fn record(&mut self, elapsed: u32, accepted: u64) {
        let Some(span) = self.disturbance.as_ref().filter(|_| self.secs.is_none()) else { return };
        let earlier =
            std::mem::replace(&mut self.trailing[elapsed as usize % TRAILING_SECS], accepted);
        if elapsed + BASELINE_SECS == span.start {
            self.baseline.start = accepted;
        } else if elapsed == span.start {
            self.baseline.end = accepted;
        } else if elapsed >= span.end {
            let baseline_secs = f64::from(span.start.min(BASELINE_SECS));
            let before = (self.baseline.end - self.baseline.start) as f64 / baseline_secs;
            let now = (accepted - earlier) as f64 / TRAILING_SECS as f64;
            self.secs = (now >= RECOVERED * before).then_some(elapsed - span.end);
        }
    }
}
