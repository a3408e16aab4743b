//! Tells a limit from strays: refusals that come alone, at a steady share of the calls.

use super::super::lesson::taught;
use super::super::traffic::Answered;
use super::super::{DEAR_WAIT, HANDFUL, LONG_WAIT, MINUTE, SAME, TICK};
use super::block::Block;
use crate::QuotaHint;

/// A cluster is believed at these odds against strays, times the strays that are about.
const ODDS: f64 = 50.0;
/// Strays are remembered for this many calls, or for two minutes if that is longer.
const MEMORY_CALLS: f64 = 1000.0;

/// What to make of the wait that a lone refusal names.
#[derive(PartialEq)]
enum Wait {
    /// It says nothing either way.
    Short,
    Heeded,
    /// The next calls go, to show whether the API is shut.
    Doubted,
    /// Strays have named it.
    Idle,
}

#[derive(Default)]
pub(super) struct Strays {
    /// Fading counts, as of the last refusal. The suspects are not among the strays yet.
    strays: f64,
    calls: f64,
    last_id: u64,
    last_at: f64,
    /// The latest calls that were refused since the last block, in order, and how much each
    /// still counts.
    suspects: Vec<(u64, f64)>,
    /// How many more lone refusals it will believe, because the last cluster was a limit's.
    credit: f64,
    /// A long wait during which the API has gone on accepting other calls.
    pub wait: f64,
    /// Whether the last refusal's wait went unheeded, and no call has passed during it.
    is_unheeded: bool,
}

taught!(Strays { strays, calls, credit, wait; times: last_at; fresh: last_id, suspects, is_unheeded });

impl Strays {
    /// How many refusals a limit has caused since the `last_block`, if it caused this one.
    pub fn blame(
        &mut self,
        refusal: &Answered,
        last_block: &Block,
        is_expected: bool,
    ) -> Option<f64> {
        self.add(refusal.call.id, refusal.now);
        let (last, wait) =
            (self.suspects.len() - 1, self.judge_wait(refusal, last_block, is_expected));
        // The longer a needless pause would be, the more evidence it takes.
        let bar = if wait == Wait::Idle { libm::log(refusal.told()) } else { 0.0 };
        let evidence = (0..last).map(|first| (first, self.evidence(first)));
        let cluster = evidence.filter(|it| it.1 > bar).max_by(|a, b| a.1.total_cmp(&b.1));
        let first = cluster.map_or(last, |it| it.0);
        let is_spent = refusal.feedback.tightest().is_some_and(QuotaHint::is_spent);
        self.strays = if cluster.is_some() || is_spent || wait == Wait::Heeded {
            self.credit = HANDFUL;
            self.before(first)
        } else if wait == Wait::Short && is_expected && self.credit > 0.0 && self.before(last) < 1.0
        {
            // Now and then it must wait for company again, or it would never learn of strays.
            self.credit -= 1.0;
            self.before(last)
        } else {
            self.is_unheeded = wait == Wait::Doubted;
            return None;
        };
        self.is_unheeded = false;
        // Were the cluster's calls to count as free of strays, strays would seem ever rarer.
        self.calls = (self.calls - (self.last_id - self.suspects[first].0) as f64).max(0.0);
        self.suspects.clear();
        Some((last + 1 - first) as f64)
    }

    /// Whether `success` is the first to show that a doubted `wait` does not shut the API.
    #[inline]
    pub fn is_witness(&mut self, success: &Answered, wait: f64) -> bool {
        let is_witness =
            self.is_unheeded && (0.0..wait - TICK).contains(&(success.sent - self.last_at));
        if is_witness {
            (self.wait, self.is_unheeded) = (wait, false);
        }
        is_witness
    }

    fn judge_wait(&self, refusal: &Answered, last_block: &Block, is_expected: bool) -> Wait {
        let told = refusal.told();
        // To pause for each stray that names a stock wait would hide for good that they are strays.
        let is_suspect = told == last_block.told && last_block.refusals == 1.0 && !self.is_unheeded;
        if refusal.feedback.is_ban && told > TICK || told > LONG_WAIT {
            Wait::Heeded
        } else if told <= TICK {
            Wait::Short
        } else if told == self.wait {
            Wait::Idle
        } else if is_suspect && (!is_expected || told > DEAR_WAIT) {
            Wait::Doubted
        } else {
            Wait::Heeded
        }
    }

    fn add(&mut self, id: u64, now: f64) {
        let passed = id.saturating_sub(self.last_id) as f64;
        let fade = libm::exp(-(passed / MEMORY_CALLS).min((now - self.last_at) / (2.0 * MINUTE)));
        (self.last_id, self.last_at) = (self.last_id.max(id), now);
        self.strays *= fade;
        self.suspects.iter_mut().for_each(|suspect| suspect.1 *= fade);
        self.calls = self.calls * fade + passed * (1.0 + fade) / 2.0;
        if self.suspects.len() as f64 == 3.0 * HANDFUL {
            self.strays = self.before(1);
            self.suspects.remove(0);
        }
        // Answers overtake each other.
        self.suspects.insert(self.suspects.partition_point(|other| other.0 < id), (id, 1.0));
    }

    /// The strays, with the suspects before `first` that came alone.
    fn before(&self, first: usize) -> f64 {
        let is_alone = |id: u64| self.suspects.iter().all(|other| other.0.abs_diff(id) != 1);
        let alone = self.suspects[..first].iter().filter(|suspect| is_alone(suspect.0));
        self.strays + alone.map(|suspect| suspect.1).sum::<f64>()
    }

    /// The log odds that the suspects from `first` on are a limit's: that one share of refusals for
    /// them, and another for the calls before, fits much better than a stray's share for both.
    fn evidence(&self, first: usize) -> f64 {
        let refused = (self.suspects.len() - 1 - first) as f64;
        let calls = ((self.last_id - self.suspects[first].0) as f64).max(refused);
        let strays = self.before(first) + 0.5;
        let earlier = (self.calls - calls).max(strays / SAME);
        let share = ((refused + strays) / (calls + earlier)).min(SAME);
        let gain = |refused: f64, calls: f64| {
            let part = |count: f64, share: f64| {
                count * libm::log((count / calls / share).max(f64::MIN_POSITIVE))
            };
            part(refused, share) + part(calls - refused, 1.0 - share)
        };
        let gain = if refused / calls > share {
            gain(refused, calls) + gain(strays, earlier)
        } else {
            0.0
        };
        gain - libm::log(ODDS * (0.5 + strays))
    }
}
