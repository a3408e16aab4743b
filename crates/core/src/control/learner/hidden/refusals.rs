//! What a refusal that no stated limit explains is put down to, and for how long calls then wait.

use super::super::traffic::{Answered, Traffic};
use super::super::{HANDFUL, MINUTE, REQUESTS, TICK};
use super::Hidden;
use super::belief::Belief;
use super::guess::Guess;
use super::revision::Revision;
use super::spacing::Spacing;
use crate::Rule;

/// What was made of a refusal.
pub(in super::super) struct Finding {
    pub rule: Rule,
    /// The reason, where the rule's own words will not do.
    pub why: Option<&'static str>,
    /// The seconds for which every call should wait.
    pub pause: f64,
}

impl Hidden {
    pub fn refuse(&mut self, refusal: &Answered, traffic: &Traffic) -> Finding {
        let (now, told) = (refusal.now, refusal.told());
        let plain = |rule, pause| Finding { rule, why: None, pause };
        // A tick is what an API names when it cannot say, so only a rate's block waits for that.
        let long_told = if told > TICK { told } else { 0.0 };
        let is_probe = self.block.is_probe(refusal.call);
        if self.block.owns(refusal) {
            self.block.add(refusal);
            if is_probe && refusal.call.in_flight == 1 {
                self.cap.clear();
            } else if !is_probe {
                self.cap.refuse_too(refusal, latency(traffic));
                let pause = if self.revision.is_some() { told } else { long_told };
                return plain(Rule::SentBeforeCut, pause);
            }
        } else if self.spacing.as_deref().is_some_and(Spacing::is_new)
            && self.cap.explains_gaps(refusal, latency(traffic))
        {
            self.belief = Belief::start(REQUESTS, self.pace(REQUESTS, traffic));
            self.spacing = None;
            return plain(Rule::Capped, long_told);
        } else if let Some(finding) = self.widen_gaps(refusal, traffic) {
            return finding;
        } else {
            // A test looks for a refusal, a fresh measure may be too high, and instances collide.
            // Under a cap, a rate that has been left far behind is on test for good.
            let is_rate_alive = self.belief.guess().stands() || !self.cap.is_confirmed;
            let is_expected = self.belief.is_on_test() && is_rate_alive
                || self.cap.is_tested_by(refusal)
                || traffic.history.since(self.block.opened, REQUESTS) < HANDFUL
                || traffic.bounds.instances > 1.0;
            let Some(refusals) = self.strays.blame(refusal, &self.block, is_expected) else {
                // Its turn goes to the next call. A stray lets that one pass, and a limit does not.
                // The first calls have gone in a burst, so they need no more company.
                if traffic.latency.is_some() {
                    self.amend(refusal.amounts().map(|amount| -amount), traffic);
                }
                return plain(Rule::Excused, 0.0);
            };
            if self.open_block(refusal, refusals, traffic) {
                return plain(Rule::Capped, long_told);
            }
        }
        let call_secs = |hidden: &Self| traffic.usual[traffic.bounds.unit] / hidden.rate(traffic);
        let is_vague = self.block.is_vague();
        let backoff = self.block.backoff(now, HANDFUL * call_secs(self), &traffic.history);
        // Where refusals use up quota, probes that only follow the waits would keep it spent.
        let mut pause = if is_vague || is_probe { told.max(backoff) } else { told };
        let why = self.revise(now, now + pause, traffic);
        if is_vague && why.is_none() {
            pause = pause.max(call_secs(self).min(HANDFUL * TICK));
        }
        Finding { rule: if why.is_some() { Rule::Excused } else { Rule::Measured }, why, pause }
    }

    /// Measures again as the probe goes, if there is news since the last refusal. Says whether it did.
    #[inline]
    pub fn conclude(&mut self, now: f64, traffic: &Traffic) -> bool {
        let is_stale = self.block.awaits_probe()
            && self
                .revision
                .as_ref()
                .is_some_and(|it| it.weighed < self.block.refusals || self.block.told > TICK);
        if is_stale {
            self.revise(now, now, traffic);
        }
        is_stale
    }

    /// `None` unless the API allows no burst, and that explains `refusal`.
    fn widen_gaps(&mut self, refusal: &Answered, traffic: &Traffic) -> Option<Finding> {
        let spacing = self.spacing.as_mut().filter(|_| refusal.told() <= TICK)?;
        let cut = spacing.cut(refusal)?;
        if cut == 0.0 {
            return Some(Finding { rule: Rule::Excused, why: None, pause: 0.0 });
        }
        let pace = self.pace(REQUESTS, traffic) * (1.0 - cut);
        self.belief.pacers[REQUESTS].guess = Guess::new(pace, pace, f64::INFINITY);
        let why = Some("the API allows no burst, so the gaps between calls have widened");
        Some(Finding { rule: Rule::Measured, why, pause: refusal.told() })
    }

    /// Says whether the cap explains the block, which is then over at once.
    fn open_block(&mut self, first: &Answered, refusals: f64, traffic: &Traffic) -> bool {
        let last_block = self.block;
        self.has_begun_test = false;
        (self.block, self.revision) = (last_block.next(first, refusals - 1.0), None);
        // No API knows when a call in flight will end, so a true wait is a rate's.
        if !self.block.is_vague() {
            self.cap.rule_out();
        }
        let may_be_cap = self.block.is_vague() || last_block.refusals == 0.0;
        let is_rate_refuted = self.belief.model.is_some() && !self.belief.guess().stands();
        if may_be_cap && self.cap.explains(first, latency(traffic), is_rate_refuted) {
            self.block.opened = first.now;
            self.belief.test_now();
            return true;
        }
        self.revision = Some(Box::new(Revision {
            belief: self.belief,
            panel: std::mem::take(&mut self.panel),
            last_block,
            is_provoked: self.held_at > first.sent - MINUTE,
            weighed: 0.0,
        }));
        false
    }
}

fn latency(traffic: &Traffic) -> f64 {
    traffic.latency.unwrap_or(MINUTE)
}
