//! What is believed of the hidden rate, and how a block revises that.

use super::super::history::GRAIN;
use super::super::lesson::taught;
use super::super::traffic::Traffic;
use super::super::{Amounts, HANDFUL, TICK};
use super::block::Block;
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
    is_doubtful: bool,
    schedule: Schedule,
}

taught!(Belief { pacers, blamed, model, is_doubtful, schedule });

impl Belief {
    /// Knows nothing, and starts at `pace` of `unit` with half a tick of it saved up.
    pub fn start(unit: usize, pace: f64) -> Self {
        let mut pacers = [Pacer::new(Guess::OPEN, TICK / 2.0 - GRAIN); 2];
        pacers[unit].guess = Guess::new(0.0, pace, 0.0);
        Self { pacers, blamed: unit, model: None, is_doubtful: false, schedule: Schedule::START }
    }

    pub fn guess(&self) -> &Guess {
        &self.pacers[self.blamed].guess
    }

    /// Something else may have been the culprit, so the guess is tested at once and briskly.
    pub fn test_now(&mut self) {
        let guess = &mut self.pacers[self.blamed].guess;
        (guess.test_at, guess.ramp) = (f64::NEG_INFINITY, guess.ramp.min(2.0 * TICK));
    }

    pub fn is_on_test(&self) -> bool {
        self.pacers.iter().any(|pacer| pacer.guess.is_on_test())
    }

    /// Whether a refusal now would contradict a measure.
    pub fn is_settled(&self) -> bool {
        self.model.is_some() && !self.is_on_test()
    }

    /// Where either unit may be to blame, it blames the one that lets clearly more calls of the
    /// `usual` cost go. Too high a pace is soon corrected by a block, and too low a one is not.
    pub fn hope(&mut self, usual: Amounts) {
        let (blamed, other) = (self.blamed, 1 - self.blamed);
        let calls = |unit: usize| self.pacers[unit].guess.level / usual[unit];
        if self.is_doubtful && calls(other) > calls(blamed) * (1.0 + SPARE) {
            let mut pacer = self.pacers[blamed];
            pacer.guess.rescale(self.pacers[other].guess.level / pacer.guess.level);
            (self.pacers[other], self.pacers[blamed]) = (pacer, Pacer::new(Guess::OPEN, TICK));
            (self.blamed, self.is_doubtful) = (other, false);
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
        let level = if self.is_on_test() { verdict.rate } else { verdict.rate.min(allowed) };
        let outcome = Outcome {
            verdict,
            is_surprise,
            is_sketchy: is_first && block.lasted() <= TICK,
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
        let mut guess =
            Guess::new(level, level * (1.0 - schedule.margin(&outcome)), resumes + hold);
        guess.plan_test(hold, &verdict);

        let (other, mut pacers) = (1 - blamed, self.pacers);
        let passed = level * call[other] / call[blamed];
        let spared = Guess::new(passed, passed * (1.0 + SPARE), resumes);
        pacers[blamed] = Pacer::new(guess, model.window / 2.0);
        pacers[other] = Pacer::new(spared, (model.window / 2.0).max(HANDFUL * outcome.call_secs));
        Self { pacers, blamed, model: Some(model), is_doubtful, schedule }
    }
}
