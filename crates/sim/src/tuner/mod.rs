//! Searches for the options that best meet a [`Goal`].
//!
//! The [`Tuner`] runs nothing itself. It hands out [`Job`]s, which may run anywhere, and its pick
//! does not depend on the order in which their [`Report`]s come back.
//!
//! ```
//! use quotapace_sim::Setup;
//! use quotapace_sim::tuner::{Goal, Tuner};
//!
//! let mut setup = Setup::default();
//! setup.scenario.length = Some(30);
//! let mut tuner = Tuner::new(&setup, Goal::default())?;
//! while let Some(job) = tuner.next_job() {
//!     tuner.accept(job.run(&setup.scenario));
//! }
//! setup.adopt(tuner.outcome().expect("every job has reported").pick.options);
//! # Ok::<(), quotapace_core::OptionError>(())
//! ```

mod goal;
mod job;
mod outcome;
mod plan;
mod round;
mod score;
mod space;

use quotapace_core::{OptionError, Options};

pub use goal::Goal;
pub use job::{Job, Report};
pub use outcome::{Candidate, Contender, Outcome, Verdict};
pub use plan::MAX_REQUESTS;
pub use score::Score;

use crate::Setup;
use plan::{Plan, Stage};
use round::Round;
use space::{Point, Space};

/// How many of the best candidates so far the next generation varies.
const PARENTS: usize = 5;
/// The best of many candidates was partly lucky, so the search keeps this far inside the goal.
const SEARCH_MARGIN: f64 = 0.85;
const FINAL_MARGIN: f64 = 0.9;

/// A search in progress.
pub struct Tuner {
    goal: Goal,
    plan: Plan,
    space: Space,
    /// Every candidate of the search so far, the defaults first.
    tried: Vec<Tried>,
    /// The points of the generation that is running.
    running: Vec<Option<Point>>,
    stage: Stage,
    round: Round,
    outcome: Option<Outcome>,
}

struct Tried {
    /// `None` for the defaults and the user's options.
    point: Option<Point>,
    contender: Contender,
}

impl Tuner {
    /// A search in a valid setup's world. Options that it does not vary keep the setup's values.
    pub fn new(setup: &Setup, goal: Goal) -> Result<Self, OptionError> {
        goal.check(&setup.scenario)?;
        let plan = Plan::new(&setup.scenario, &goal)?;
        let mut space = Space::new(setup, &goal);
        let known = space.known_options().into_iter().map(|options| (None, options));
        let first: Vec<_> = known.chain(space.opening(plan.opening_size())).collect();
        let (running, field): (_, Vec<_>) = first.into_iter().unzip();
        let stage = Stage::Generation(0);
        let round = Round::new(0, field, plan.trials(stage));
        Ok(Self { goal, plan, space, tried: Vec::new(), running, stage, round, outcome: None })
    }

    /// The next piece of work. `None` while the search waits for reports, and at its end.
    pub fn next_job(&mut self) -> Option<Job> {
        self.round.next_job()
    }

    /// Takes a job's report. One that is not awaited is ignored.
    pub fn accept(&mut self, report: Report) {
        if let Some(scored) = self.round.accept(report) {
            self.advance(scored);
        }
    }

    /// The part of the work that is done.
    pub fn progress(&self) -> f64 {
        self.plan.progress(self.stage, self.round.progress())
    }

    /// What the search found, once every job has reported.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    /// The defaults run first in the final and in the confirmation, as the bar to clear.
    fn advance(&mut self, scored: Vec<Contender>) {
        let field = match self.stage {
            Stage::Generation(number) => {
                let tried = self.running.drain(..).zip(scored);
                self.tried.extend(tried.map(|(point, contender)| Tried { point, contender }));
                self.stage = self.plan.after_generation(number);
                self.field_after_generation()
            }
            Stage::Final => {
                self.stage = Stage::Confirmation;
                let order = |a: &&Contender, b: &&Contender| {
                    self.goal.compare(&a.score, &b.score, &scored[0].score, FINAL_MARGIN)
                };
                let best = scored.iter().min_by(order).expect("the defaults are there");
                vec![scored[0].options, best.options]
            }
            Stage::Confirmation => {
                let tried = self.tried.iter().map(|tried| tried.contender).collect();
                let races = self.round.trial_count();
                self.outcome = Some(Outcome::new(&self.goal, tried, scored[0], scored[1], races));
                return;
            }
        };
        self.round = Round::new(self.round.next_id(), field, self.plan.trials(self.stage));
    }

    fn field_after_generation(&mut self) -> Vec<Options> {
        let defaults = self.tried[0].contender;
        let mut ranked: Vec<_> = self.tried.iter().collect();
        ranked.sort_by(|a, b| {
            self.goal.compare(
                &a.contender.score,
                &b.contender.score,
                &defaults.score,
                SEARCH_MARGIN,
            )
        });
        let Stage::Generation(number) = self.stage else {
            let finalists = ranked.iter().take(self.plan.finalists());
            let finalists = finalists.map(|tried| tried.contender.options);
            return [defaults.options].into_iter().chain(finalists).collect();
        };
        let parents: Vec<_> = ranked.iter().filter_map(|tried| tried.point).take(PARENTS).collect();
        let children = self.space.vary(&parents, number, self.plan.generation_size());
        let field;
        (self.running, field) = children.into_iter().unzip();
        field
    }
}
