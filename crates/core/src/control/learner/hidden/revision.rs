//! What a block teaches of the rate, unless something else explains it.

use super::super::lesson::taught;
use super::super::traffic::Traffic;
use super::super::{HANDFUL, LONG_WAIT, MINUTE, REORDER, REQUESTS, SAME, TICK, UNITS};
use super::Hidden;
use super::belief::Belief;
use super::block::Block;
use super::cap::Cap;
use super::evidence::Evidence;
use super::panel::Panel;
use super::spacing::Spacing;
use crate::Counting;

/// What a block found. As the block goes on, the belief is revised afresh from this.
pub(super) struct Revision {
    pub belief: Belief,
    pub panel: Panel,
    pub last_block: Block,
    /// Whether calls were being held back, so that the pace may have brought the block about.
    pub is_provoked: bool,
    /// The block's refusals when it was last weighed.
    pub weighed: f64,
}

taught!(Revision { belief, panel, last_block, is_provoked, weighed });

impl Hidden {
    /// Revises the belief by the block so far, or gives the reason why the block is no measure.
    pub(super) fn revise(
        &mut self,
        now: f64,
        resumes: f64,
        traffic: &Traffic,
    ) -> Option<&'static str> {
        let (block, before, history) = (&self.block, self.revision.as_mut()?, &traffic.history);
        before.weighed = block.refusals;
        self.belief = before.belief;
        self.belief.pacers.iter_mut().for_each(|pacer| pacer.due = f64::NEG_INFINITY);
        self.panel.clone_from(&before.panel);

        if block.lasted() > LONG_WAIT {
            self.forget_rate(traffic);
            return Some("so long a wait says nothing of the rate, so the pace starts afresh");
        }
        let [from, to] =
            [-REORDER, REORDER].map(|side| history.since(block.began + side, REQUESTS));
        let is_lone_pass = from - to == 1.0 && block.refusals > 1.0 && block.lasted() <= TICK;
        if before.last_block.refusals == 0.0 && !is_lone_pass && block.may_be_of_a_bunch(history) {
            self.forget_rate(traffic);
            self.belief.pacers.iter_mut().for_each(|pacer| pacer.saves = 0.0);
            self.cap = Cap::OPEN;
            return Some(
                "the first calls were held up and came in a bunch, so the pace starts afresh",
            );
        }
        // Only as the probe goes is it known what became of the calls that were out.
        let is_alone = resumes <= now && block.refusals == 1.0 && block.told > TICK;
        if is_alone && history.since(block.refused + REORDER / 2.0, REQUESTS) >= 1.0 {
            self.strays.wait = block.told;
            return Some("other calls passed during its wait, so that refusal was a stray");
        }
        let is_repeat = block.began < before.last_block.opened + 2.0 * MINUTE;
        if !is_repeat
            && history.since(block.began - MINUTE, REQUESTS) < HANDFUL / 2.0
            && !(before.belief.model.is_some() && before.is_provoked)
        {
            self.belief.pacers.iter_mut().for_each(|pacer| pacer.saves = 0.0);
            self.spacing = None;
            if is_lone_pass && self.belief.model.is_none() {
                (self.spacing, self.cap) = (Some(Box::new(Spacing::START)), Cap::OPEN);
            }
            return Some(
                "too few calls have passed to measure by, so they only stop going in bursts",
            );
        }
        let seen = [REQUESTS, UNITS].map(|unit| {
            Evidence::new(history, (unit, traffic.usual[unit]), block, before.panel.last, resumes)
        });
        let (panel, verdict) = before.panel.weigh(&seen, block, before.belief.is_settled());
        let is_slow_bucket = verdict.model.counting == Counting::Bucket && verdict.fee == 0.0;
        if block.is_outage() && !is_slow_bucket && !(is_repeat && before.last_block.is_outage()) {
            return Some("the API seems to be down, so single calls probe it and the pace stays");
        }
        let from = block.began - verdict.model.window.max(HANDFUL * TICK);
        let [calls, units] = [REQUESTS, UNITS].map(|unit| history.since(from, unit));
        let call = if calls > HANDFUL { [1.0, units / calls] } else { traffic.usual };
        self.belief = before.belief.revised(block, verdict, call, resumes, traffic);
        // A first block may be a cap's, and a brief one shows little. Only a higher pace can tell.
        if before.belief.model.is_none()
            && (block.lasted() <= TICK || self.cap.is_suspect() && block.is_vague())
        {
            self.belief.test_now();
        }
        (self.panel, self.spacing) = (panel, None);
        self.fastest = self.fastest.max(history.since(block.began - TICK, REQUESTS));
        if is_slow_bucket && traffic.bounds.instances == 1.0 {
            self.suspect_no_burst(verdict.rate / call[verdict.blamed], verdict.model.window);
        }
        None
    }

    /// A bucket of one call is a server that allows no burst, unless it has ever taken one.
    fn suspect_no_burst(&mut self, calls_per_sec: f64, depth: f64) {
        let block = &self.block;
        let is_slight =
            block.told == 0.0 && block.lasted() <= TICK && block.refusals <= HANDFUL / 2.0;
        let holds_one = depth < TICK.min(2.0 / calls_per_sec);
        let is_plain = holds_one && self.fastest < 1.5 * calls_per_sec + 1.0;
        // There, other clients' calls collide with its own at any pace, and so blur the measure.
        let is_collision = self.belief.suspects_rivals() && !self.has_passed_burst;
        if is_slight && (is_plain || is_collision) {
            self.belief = Belief::start(REQUESTS, calls_per_sec * (1.0 - SAME));
            self.spacing = Some(Box::new(Spacing::START));
            self.cap.clear();
        }
    }
}
