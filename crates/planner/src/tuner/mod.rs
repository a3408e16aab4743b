//! Searches for the options that best meet a [`Goal`].
//!
//! The [`Tuner`] runs nothing itself. It hands out [`Job`]s, which may run anywhere, and its pick
//! does not depend on the order in which their [`Report`]s come back.
//!
//! ```
//! use quotapace_planner::Setup;
//! use quotapace_planner::tuner::{Goal, Tuner};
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

use quotapace_core::{ControllerKind, OptionError, Options};

pub use goal::Goal;
pub use job::{Job, Report};
pub use outcome::{Candidate, Contender, Outcome, Verdict};
pub use score::Score;
pub use space::UNTUNED;

use crate::Setup;
use plan::{Plan, Stage};
use round::Round;
use space::{Point, Space};

/// How many of a controller's best candidates the next generation varies.
const PARENTS: usize = 3;
/// A few trials tell only roughly whether a candidate keeps the goal's bounds, so the search
/// follows the best under each of these multiples of them, and leaves the verdict to the final.
const SEARCH_MARGINS: [f64; 4] = [0.9, 1.1, 0.75, 0.55];
/// The winner was partly lucky. In case it breaks the bounds on fresh seeds, two more cautious
/// finalists are confirmed along with it.
const FINAL_MARGINS: [f64; 3] = [1.0, 0.88, 0.7];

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
        let space = Space::new(setup, &goal);
        let mut field = space.known_options(&goal);
        let mut tuner = Self {
            goal,
            plan,
            space,
            tried: Vec::new(),
            running: vec![None; field.len()],
            stage: Stage::Generation(0),
            round: Round::default(),
            outcome: None,
        };
        field.extend(tuner.next_generation(0));
        tuner.begin_round(field);
        Ok(tuner)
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
                match self.stage {
                    Stage::Generation(next) => self.next_generation(next),
                    _ => self.finalists(),
                }
            }
            Stage::Final => {
                self.stage = Stage::Confirmation;
                let best = FINAL_MARGINS.iter().filter_map(|&margin| {
                    let defaults = &scored[0].score;
                    scored
                        .iter()
                        .min_by(|a, b| self.goal.compare(&a.score, &b.score, defaults, margin))
                });
                let mut best: Vec<_> = best.map(|contender| contender.options).collect();
                best.dedup();
                [scored[0].options].into_iter().chain(best).collect()
            }
            Stage::Confirmation => {
                let tried = self.tried.iter().map(|tried| tried.contender).collect();
                let races = self.round.trial_count();
                self.outcome =
                    Some(Outcome::new(&self.goal, tried, scored[0], &scored[1..], races));
                return;
            }
        };
        self.begin_round(field);
    }

    fn begin_round(&mut self, field: Vec<Options>) {
        self.round = Round::new(self.round.next_id(), field, self.plan.trials(self.stage));
    }

    /// Each controller is searched on its own, so that none is crowded out by another's head start.
    fn next_generation(&mut self, number: u32) -> Vec<Options> {
        let mut drafts = Vec::new();
        for controller in self.goal.controllers() {
            let points = self.best(controller).filter_map(|tried| tried.point);
            let parents: Vec<_> = points.take(PARENTS).collect();
            let count = self.plan.candidates(Stage::Generation(number), controller);
            drafts.extend(self.space.drafts(controller, &parents, number, count));
        }
        self.running.extend(drafts.iter().map(|(point, _)| point));
        drafts.into_iter().map(|(_, options)| options).collect()
    }

    fn finalists(&self) -> Vec<Options> {
        let best = self.goal.controllers().flat_map(|controller| {
            self.best(controller).take(self.plan.candidates(Stage::Final, controller))
        });
        [&self.tried[0]].into_iter().chain(best).map(|tried| tried.contender.options).collect()
    }

    /// A controller's best candidates so far, for each of the [`SEARCH_MARGINS`] in turn.
    fn best(&self, controller: ControllerKind) -> impl Iterator<Item = &Tried> {
        let is_its = |tried: &&Tried| tried.contender.options.controller == controller;
        let mut left: Vec<_> = self.tried.iter().filter(is_its).collect();
        SEARCH_MARGINS.iter().cycle().map_while(move |&margin| {
            let best = (0..left.len()).min_by(|&a, &b| {
                let [a, b, defaults] =
                    [left[a], left[b], &self.tried[0]].map(|tried| &tried.contender.score);
                self.goal.compare(a, b, defaults, margin)
            })?;
            Some(left.remove(best))
        })
    }
}
