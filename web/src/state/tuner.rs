//! What the page knows of a search. The search itself runs in Web Workers.

use quotapace_core::OptionError;
use quotapace_planner::Setup;
use quotapace_planner::tuner::{Goal, Outcome};
use quotapace_sim::Scenario;

/// The goal's fields as typed.
pub struct GoalText {
    pub max_throttled: String,
    pub max_wait: String,
    pub quota_range: String,
    pub dotnet_only: bool,
}

/// What the workers report.
pub enum News {
    Progress(f64),
    Found(Box<Outcome>),
    Failed(String),
}

/// What a search is for.
#[derive(Clone, Default)]
struct Question {
    scenario: Scenario,
    goal: Goal,
}

#[derive(Default)]
pub struct TunerState {
    /// The last valid goal in the fields.
    goal: Goal,
    pub error: Option<String>,
    searching: Option<(Question, f64)>,
    /// It stays until another search has an outcome.
    found: Option<(Question, Box<Outcome>)>,
}

impl TunerState {
    pub fn set_goal(&mut self, text: &GoalText) {
        self.error =
            text.parse().map(|goal| self.goal = goal).err().map(|error| format!("{error}."));
    }

    /// Gives the goal to search for, unless its fields have an error.
    pub fn start(&mut self, setup: &Setup, text: &GoalText) -> Option<Goal> {
        self.set_goal(text);
        let goal = self.error.is_none().then_some(self.goal)?;
        self.searching = Some((Question { scenario: setup.scenario.clone(), goal }, 0.0));
        Some(goal)
    }

    pub fn cancel(&mut self) {
        self.searching = None;
    }

    /// News may still come after a cancellation.
    pub fn hear(&mut self, news: News) {
        let Some((question, _)) = self.searching.take() else { return };
        match news {
            News::Progress(done) => self.searching = Some((question, done)),
            News::Found(outcome) => self.found = Some((question, outcome)),
            News::Failed(cause) => self.error = Some(cause),
        }
    }

    pub fn progress(&self) -> Option<f64> {
        self.searching.as_ref().map(|&(_, done)| done)
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        self.found.as_ref().map(|(_, outcome)| &**outcome)
    }

    /// Why the outcome no longer answers what the page asks, if it does not.
    pub fn why_outdated(&self, now: &Scenario) -> Option<&'static str> {
        let (Question { scenario, goal }, _) = self.found.as_ref()?;
        Some(match () {
            () if !self.fits(now) => {
                "Outdated: this was for another quota. Tune again to apply a pick."
            }
            () if scenario != now => "Outdated: you have changed the world since this search.",
            () if *goal != self.goal || self.error.is_some() => {
                "Outdated: you have changed the goal since this search."
            }
            () => return None,
        })
    }

    /// Whether the pick's rates are for this API.
    pub fn fits(&self, now: &Scenario) -> bool {
        let api = |scenario: &Scenario| (scenario.preset, scenario.quota);
        self.found.as_ref().is_some_and(|(question, _)| api(&question.scenario) == api(now))
    }
}

impl GoalText {
    fn parse(&self) -> Result<Goal, OptionError> {
        let mut goal = Goal { dotnet_only: self.dotnet_only, ..Goal::default() };
        goal.set_max_throttled(&self.max_throttled)?;
        goal.set_max_wait(&self.max_wait)?;
        goal.set_quota_range(&self.quota_range)?;
        Ok(goal)
    }
}
