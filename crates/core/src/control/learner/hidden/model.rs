//! One way in which an API may count: the rates that a block then shows, and how likely it is.
//!
//! A model must foresee two things. The first refusal should come at a record load, since each
//! earlier call that came as close and passed was lucky. And room should return when it did.

use super::super::lesson::taught;
use super::super::{HANDFUL, REORDER, TICK};
use super::evidence::{Closure, Evidence};
use crate::Counting;

/// How far the API's count may be from this one, besides half a call either way.
pub(super) const NOISE: f64 = 0.005;
/// The most, in log odds, that one call counts against a model. The quota may have fallen since.
const WORST_LUCK: f64 = 3.0;

#[derive(Clone, Copy)]
pub(super) struct Model {
    pub counting: Counting,
    /// The window, or the time in which the bucket fills.
    pub window: f64,
    /// It stands for windows that are longer or shorter by this part.
    pub slack: f64,
}

taught!(Model { counting, window, slack });

/// One way for a model to explain a block.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub rate: f64,
    /// The part by which that may be off.
    pub error: f64,
    /// How likely the block is, given a rate near this one.
    pub chance: f64,
    /// How likely it is, given that the quota fell or others took more of it just then.
    pub if_fallen: f64,
    pub fee: f64,
}

impl Reading {
    /// The same, if there is a `chance` that room returns as `closure` has it.
    fn within(self, closure: &Closure, chance: f64) -> Self {
        let odds = closure.odds * chance;
        Self {
            chance: self.chance * odds,
            if_fallen: self.if_fallen * odds,
            fee: closure.fee,
            ..self
        }
    }
}

impl Model {
    /// For how long a pace that is too high may go unanswered, just after a block.
    pub fn lag(self) -> f64 {
        if self.counting == Counting::Bucket { 0.0 } else { self.window }
    }

    pub fn read(self, seen: &Evidence, readings: &mut Vec<Reading>) {
        let (reading, opens, blur) = match self.counting {
            Counting::Sliding => self.read_sliding(seen),
            Counting::Bucket => self.read_bucket(seen),
            Counting::Fixed => {
                return seen.closures.iter().for_each(|it| self.read_fixed(seen, it, readings));
            }
        };
        let share_before = |at: f64| share_under((at - opens) / blur);
        for closure in &seen.closures {
            let is_brief = closure.after < seen.began + TICK / 3.0;
            let within =
                share_before(closure.by) - if is_brief { 0.0 } else { share_before(closure.after) };
            readings.push(reading.within(closure, within));
        }
    }

    /// Also says when there is room again, and how far off that may be.
    fn read_sliding(self, seen: &Evidence) -> (Reading, f64, f64) {
        let size = seen.since(seen.began - self.window);
        let loads = (seen.passes.iter())
            .map(|pass| (seen.since(pass.at - self.window) - pass.after, pass.calls));
        let mut reading = self.window_of(size, loads, seen);
        let longer = self.window * (1.0 + self.slack);
        reading.error +=
            (seen.since(seen.began - longer) / longer / reading.rate - 1.0).abs().min(1.0);
        let opens = seen.oldest(size).min(seen.began) + self.window;
        (reading, opens, TICK / 2.0 + self.slack * self.window)
    }

    /// Tries each time at which the window may have ended, most finely just after the refusals.
    fn read_fixed(self, seen: &Evidence, closure: &Closure, readings: &mut Vec<Reading>) {
        let window = self.window;
        let last = closure.by.min(seen.began + window * (1.0 + self.slack));
        let (mut from, mut step) = (closure.after, window / 64.0);
        let first_pass = seen.passes.last().map_or(seen.began, |pass| pass.at);
        while from < last {
            let to = (from + step).min(last);
            let start = (from.midpoint(to) - window).min(seen.began);
            let size = seen.since(start);
            // Each of the windows before it held no more. The third stands for all the earlier ones.
            let (noise, mut later) = (self.noise(size, seen), size);
            let windows = libm::ceil((start - first_pass) / window);
            let earlier =
                [1.0, 2.0, 3.0].into_iter().take_while(|back| *back <= windows).map(|back| {
                    let since = seen.since(start - back * window);
                    let held = since - std::mem::replace(&mut later, since);
                    let times = if back == 3.0 { windows - 2.0 } else { 1.0 };
                    (held, times * (noise + (held - size).max(0.0)) / seen.call)
                });
            let mut reading =
                self.window_of(size, earlier.chain([(size, noise / seen.call)]), seen);
            let spread = (to - from) / 2.0 + self.slack * window;
            reading.error += ((seen.since(start - spread) - size) / size.max(seen.call) / 2.0)
                .min(1.0)
                + self.slack * f64::from(windows <= 0.0);
            readings.push(reading.within(closure, (to - from) / window));
            (from, step) = (to, (1.6 * step).min(window / 6.0));
        }
    }

    /// A window that held `size` at the refusal, and these loads at so many calls that passed.
    fn window_of(
        self,
        size: f64,
        loads: impl Iterator<Item = (f64, f64)>,
        seen: &Evidence,
    ) -> Reading {
        let (size, noise) = (size.max(seen.call / 2.0), self.noise(size, seen));
        // Nobody sets a window of a call or two.
        let usualness = (size / seen.call / HANDFUL).min(1.0);
        let chance = usualness * noise / (size + seen.call) / luck(loads, size + seen.call, noise);
        Reading { rate: size / self.window, error: noise / size, chance, if_fallen: 1.0, fee: 0.0 }
    }

    fn noise(self, size: f64, seen: &Evidence) -> f64 {
        seen.call / 2.0 + NOISE * size
    }

    /// A bucket has either not been full since it was last spent, or was when some call went.
    fn read_bucket(self, seen: &Evidence) -> (Reading, f64, f64) {
        let spans = seen
            .passes
            .iter()
            .map(|pass| (pass.after + seen.call, seen.began - pass.at + self.window));
        let since_spent =
            (seen.since(seen.spent_at.next_up()), (seen.began - seen.spent_at).max(TICK / 2.0));
        let (amount, span) =
            spans.fold(since_spent, |a, b| if b.0 / b.1 > a.0 / a.1 { b } else { a });
        let rate = amount / span;
        let size = rate * self.window;
        let (mut load, mut then, mut after) = (size, seen.spent_at, since_spent.0);
        let loads = seen.passes.iter().rev().map(|pass| {
            load = (load - rate * (pass.at - then) + after - pass.after).max(seen.call);
            (then, after) = (pass.at, pass.after);
            (load, pass.calls)
        });
        let noise = seen.call / 2.0 + rate * REORDER / 2.0;
        let chance = noise / (amount + seen.call) / luck(loads, size + seen.call, noise);
        let slack = if (amount, span) == since_spent {
            0.0
        } else {
            2.0 * NOISE + self.slack * self.window / span
        };
        let (error, call_secs) = (noise / amount + slack, seen.call / rate);
        let blur = (TICK + call_secs) / 4.0;
        (
            Reading { rate, error, chance, if_fallen: 1.0, fee: 0.0 },
            seen.began + call_secs / 2.0,
            blur,
        )
    }
}

/// How many calls had as good a chance of being the first refused as the one at the load `refused`.
fn luck(loads: impl Iterator<Item = (f64, f64)>, refused: f64, noise: f64) -> f64 {
    let chance = |load: f64| match (load - refused) / noise {
        ..-12.0 => 0.0,
        z => libm::expf(z.min(WORST_LUCK) as f32).into(),
    };
    1.0 + loads.map(|(load, calls)| calls * chance(load)).sum::<f64>()
}

/// Student's distribution of two degrees, whose long tails forgive what no model has thought of.
fn share_under(x: f64) -> f64 {
    let x = x.clamp(-1e6, 1e6);
    0.5 + 0.5 * x / (1.0 + x * x).sqrt()
}

/// Its density at `x`, for a `scale`.
pub(super) fn density(x: f64, scale: f64) -> f64 {
    let square = 1.0 + x * x / (scale * scale);
    0.5 / (scale * square * square.sqrt())
}
