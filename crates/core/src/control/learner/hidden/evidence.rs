//! What a block shows, in one unit: the calls that passed before it, and how long the API was shut.

use super::super::history::History;
use super::super::lesson::taught;
use super::super::{LONG_WAIT, REQUESTS, SAME, TICK};
use super::block::Block;

/// The odds that a wait is a penalty or a stock answer, and just this one, until it has repeated.
const STOCK_ODDS: f64 = 0.005;

pub(super) struct Evidence<'a> {
    history: &'a History,
    unit: usize,
    /// What was sent after the first refusal.
    later: f64,
    /// When the first refused call was sent, and the last one of the block that was measured before.
    pub began: f64,
    pub spent_at: f64,
    /// What a call usually counts for.
    pub call: f64,
    /// The calls that passed before it.
    pub calls: f64,
    /// From the latest back, ever further apart.
    pub passes: Vec<Pass>,
    pub closures: Vec<Closure>,
}

/// When the first and the last refused call of a block were sent.
#[derive(Clone, Copy)]
pub(super) struct Spell {
    pub began: f64,
    pub refused: f64,
}

taught!(Spell { ; times: began, refused });

impl Default for Spell {
    fn default() -> Self {
        Self { began: f64::NEG_INFINITY, refused: f64::NEG_INFINITY }
    }
}

/// A call that passed, which stands for `calls` around it.
pub(super) struct Pass {
    pub at: f64,
    /// What was sent after it, up to the block.
    pub after: f64,
    pub calls: f64,
}

/// One account of when the API had room again.
#[derive(Clone, Copy)]
pub(super) struct Closure {
    pub after: f64,
    pub by: f64,
    pub odds: f64,
    /// The seconds that a breach costs by this account, however slight it is.
    pub fee: f64,
}

impl<'a> Evidence<'a> {
    /// It takes for granted that a call passes at `resumes`. If not, the block goes on.
    pub fn new(
        history: &'a History,
        (unit, call): (usize, f64),
        block: &Block,
        last: Spell,
        resumes: f64,
    ) -> Self {
        let (began, later) = (block.began, history.since(block.began.next_up(), unit));
        let from = last.refused.next_up().max(began - 2.0 * LONG_WAIT);
        let count = |from| history.since(from, REQUESTS);
        let (amount, calls) =
            (history.since(from, unit) - later, count(from) - count(began.next_up()));
        let mut passes = Vec::new();
        let mut add = |back: f64, calls: f64, each: f64| {
            let at = history.reach(later + (back + 0.5) * each, unit).clamp(from.min(began), began);
            passes.push(Pass { at, after: back * each, calls });
        };
        let (mut back, each) = (0.0, amount / calls.max(1.0));
        while back < calls - 0.5 {
            let next = libm::floor(back * 1.5 + 1.0).min(calls);
            add(libm::floor((back + next) / 2.0), next - back, each);
            back = next;
        }
        // A bucket may have been full when the first of them went.
        add((calls - 1.0).max(0.0), 0.0, each);
        let closures = closures(block, last, resumes);
        Self { history, unit, later, began, spent_at: last.refused, call, calls, passes, closures }
    }

    /// What passed from the time `from` up to the block.
    pub fn since(&self, from: f64) -> f64 {
        (self.history.since(from, self.unit) - self.later).max(0.0)
    }

    /// When the oldest call of the last `amount` was sent.
    pub fn oldest(&self, amount: f64) -> f64 {
        self.history.reach(self.later + amount - self.call / 2.0, self.unit)
    }
}

fn closures(block: &Block, last: Spell, resumes: f64) -> Vec<Closure> {
    let by_probes = Closure { after: block.refused, by: resumes, odds: 1.0, fee: 0.0 };
    let mut closures = vec![by_probes];
    if block.told > TICK {
        // Waits are rounded up to whole ticks.
        let (after, by) = (block.told_until - TICK, block.told_until + TICK / 4.0);
        closures.push(Closure { after, by, ..by_probes });
        let odds = match block.sameness {
            _ if block.is_stock => 1.0,
            0.. => STOCK_ODDS,
            _ => STOCK_ODDS * SAME,
        };
        closures[0] = Closure { odds, fee: block.told, ..by_probes };
    }
    // A penalty need not be named.
    let (lasted, before) = (block.refused - block.began, last.refused - last.began);
    if lasted > 2.0 * TICK {
        let is_repeat = (0.5..2.0).contains(&(lasted / before));
        let odds = if is_repeat { SAME } else { STOCK_ODDS };
        closures.push(Closure {
            after: block.began,
            by: f64::MAX,
            odds,
            fee: resumes - block.began,
        });
    }
    closures
}
