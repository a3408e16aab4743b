//! What is believed of the hidden rate, and how a block revises that.

use super::super::history::GRAIN;
use super::super::lesson::taught;
use super::super::traffic::Traffic;
use super::super::{Amounts, HANDFUL, TICK};
use super::block::Block;
use super::filling::Filling;
use super::guess::Guess;
use super::model::Model;
use super::pacer::Pacer;
use super::panel::Verdict;
use super::schedule::{Outcome, Schedule};

/// The unit that was not to blame may go this far past what it has been seen to allow.
const SPARE: f64 = 0.4;

#[derive(Clone, Copy)]
pub(super) struct Belief {
    pub pacers: [Pacer; 2],
    /// The unit that the limit is taken to count, and how.
    pub blamed: usize,
    pub model: Option<Model>,
    /// Whether the other unit would explain the blocks too.
    pub is_doubtful: bool,
    /// Whether it has turned to this unit in hope alone.
    is_hoped: bool,
    schedule: Schedule,
    pub filling: Filling,
    /// The total of history up to which its window is known to have room.
    pub fits_up_to: f64,
}

taught!(Belief { pacers, blamed, model, is_doubtful, is_hoped, schedule, filling; fresh: fits_up_to });

impl Belief {
    /// Knows nothing, and starts at `pace` of `unit` with half a tick of it saved up.
    pub fn start(unit: usize, pace: f64) -> Self {
        let mut pacers = [Pacer::new(Guess::OPEN, TICK / 2.0 - GRAIN); 2];
        pacers[unit].guess = Guess::new(0.0, pace, 0.0);
        Self {
            pacers,
            blamed: unit,
            model: None,
            is_doubtful: false,
            is_hoped: false,
            schedule: Schedule::START,
            filling: Filling::START,
            fits_up_to: 0.0,
        }
    }

    pub fn guess(&self) -> &Guess {
        &self.pacers[self.blamed].guess
    }

    /// Something else may have been the culprit, so both guesses are tested.
    pub fn test_now(&mut self) {
        self.pacers.iter_mut().for_each(|pacer| pacer.guess.test_now());
    }

    pub fn is_on_test(&self) -> bool {
        self.pacers.iter().any(|pacer| pacer.guess.is_on_test())
    }

    pub fn suspects_rivals(&self) -> bool {
        self.schedule.suspects_rivals()
    }

    /// Whether a refusal now would contradict a measure.
    pub fn is_settled(&self) -> bool {
        self.model.is_some() && !self.is_on_test() && !self.is_hoped
    }

    /// Where either unit may be to blame, it blames the one that lets clearly more calls of the
    /// `usual` cost go. Too high a pace is soon corrected by a block, and too low a one is not.
    #[inline]
    pub fn hope(&mut self, usual: Amounts) {
        let (blamed, other) = (self.blamed, 1 - self.blamed);
        let calls = |unit: usize| self.pacers[unit].guess.level / usual[unit];
        if self.is_doubtful && calls(other) > calls(blamed) * (1.0 + SPARE) {
            let mut pacer = self.pacers[blamed];
            pacer.guess.rescale(self.pacers[other].guess.level / pacer.guess.level);
            (self.pacers[other], self.pacers[blamed]) = (pacer, Pacer::new(Guess::OPEN, TICK));
            (self.blamed, self.is_doubtful, self.is_hoped) = (other, false, true);
            self.fits_up_to = 0.0;
        }
    }

    /// The belief after `block`, in which a call counted for `call`. Calls go on at `resumes`.
    pub fn revised(
        &self,
        block: &Block,
        verdict: Verdict,
        call: Amounts,
        resumes: f64,
        traffic: &Traffic,
    ) -> Self {
        let Verdict { blamed, is_doubtful, model, .. } = verdict;
        let (old, is_first, is_surprise) = (self.guess(), self.model.is_none(), self.is_settled());
        let [was, allowed] =
            [old.level, old.allowed].map(|rate| rate * call[blamed] / call[self.blamed]);
        let mut filling = self.filling.after(block, &verdict, self.suspects_rivals(), traffic);
        // A pace that was refused is too high, if it was an even one, by much the same account.
        let is_bound =
            !(self.is_on_test() || filling.is_on(traffic) || self.filling.is_on(traffic))
                && (is_first
                    || blamed == self.blamed && !self.is_hoped && verdict.rate < 2.0 * allowed);
        let level = if is_bound { verdict.rate.min(allowed) } else { verdict.rate };
        let outcome = Outcome {
            verdict,
            is_surprise,
            is_sketchy: is_first && block.lasted() <= TICK,
            is_timed_by_probes: is_first && block.told <= TICK,
            is_new_wait: !block.is_vague(),
            change: level / was,
            call_secs: call[blamed] / level,
            refusals: if is_first { 0.0 } else { block.refusals },
            resumes,
            instances: traffic.bounds.instances,
            stall: if traffic.is_interactive && !is_first { resumes - block.began } else { 0.0 },
        };
        let schedule = self.schedule.next(&outcome);
        let hold = schedule.hold(&outcome);
        filling.plan_test(resumes + hold, model.lag(), block);
        // A test of the pace needs a window of even pace before it.
        let test_at = (resumes + hold).max(filling.until + model.lag());
        let mut guess = Guess::new(level, level * (1.0 - schedule.margin(&outcome)), test_at);
        guess.plan_test(hold, &verdict);

        let (other, mut pacers) = (1 - blamed, self.pacers);
        let passed = level * call[other] / call[blamed];
        let spared = Guess::new(passed, passed * (1.0 + SPARE), resumes);
        pacers[blamed] = Pacer::new(guess, model.window / 2.0 / filling.haste);
        pacers[other] = Pacer::new(spared, (model.window / 2.0).max(HANDFUL * outcome.call_secs));
        let model = Some(model);
        Self {
            pacers,
            blamed,
            model,
            is_doubtful,
            is_hoped: false,
            schedule,
            filling,
            fits_up_to: 0.0,
        }
    }
}
