//! The page's state and its updates. Nothing here touches the browser.

mod edit;
pub mod events;
mod form;
mod import;
mod live;
mod message;
mod race;
mod spread;
#[cfg(test)]
mod tests;
pub mod trace;
mod tuner;
mod update;

use quotapace_planner::export::{Export, Format};
use quotapace_planner::{Key, Standings};

pub use form::Form;
pub use import::Report;
pub use live::{LiveState, SPEEDS, level};
pub use message::{Chart, Effect, Entry, Explained, Msg, Text};
pub use race::{Finished, RaceState};
pub use spread::{SPREAD_SEEDS, SpreadState};
pub use tuner::{GoalText, News};

/// How much of a frame, in milliseconds from its start, the live run may use, and then the rest.
const LIVE_BUDGET_MS: f64 = 6.0;
const WORK_BUDGET_MS: f64 = 14.0;
/// Nothing moves yet in the first frame, and its result is what the visitor is waiting for.
const FIRST_BUDGET_MS: f64 = 500.0;

/// A race's number, and how many of its seeds count.
pub type StandingsId = (u64, usize);

pub struct Model {
    pub form: Form,
    pub race: RaceState,
    pub spread: SpreadState,
    pub live: LiveState,
    pub events: events::EventsState,
    pub trace: trace::TraceState,
    pub tuner: tuner::TunerState,
    pub export_format: Format,
    pub import_report: Report,
    pub explained: Explained,
    pub link_problems: Vec<String>,
    /// Counts updates, so that panels can skip frames without one.
    pub revision: u64,
    /// The settings that a slider was the last to set.
    dragged: Vec<Key>,
    toast: Option<Toast>,
    reduced_motion: bool,
    budget_ms: f64,
}

struct Toast {
    text: String,
    age_secs: f64,
}

impl Toast {
    const LEAST_SECS: f64 = 4.0;
    const CHARS_READ_PER_SEC: f64 = 14.0;

    fn new(text: String) -> Self {
        Self { text, age_secs: 0.0 }
    }

    fn is_new(&self) -> bool {
        self.age_secs == 0.0
    }

    /// Whether it has been shown for long enough to be read.
    fn age(&mut self, elapsed_secs: f64) -> bool {
        self.age_secs += elapsed_secs;
        self.age_secs > Self::LEAST_SECS.max(self.text.len() as f64 / Self::CHARS_READ_PER_SEC)
    }
}

impl Model {
    pub fn new(reduced_motion: bool) -> Self {
        let form = Form::default();
        let mut race = RaceState::default();
        race.follow(form.setup());
        Self {
            live: LiveState::new(form.setup(), !reduced_motion),
            form,
            race,
            spread: SpreadState::default(),
            events: events::EventsState::default(),
            trace: trace::TraceState::default(),
            tuner: tuner::TunerState::default(),
            export_format: Format::Python,
            import_report: Report::default(),
            explained: Ok(Vec::new()),
            link_problems: Vec::new(),
            revision: 0,
            dragged: Vec::new(),
            toast: None,
            reduced_motion,
            budget_ms: FIRST_BUDGET_MS,
        }
    }

    pub fn toast(&self) -> Option<&str> {
        self.toast.as_ref().map(|toast| toast.text.as_str())
    }

    /// The results that the table shows, and that every claim comes from.
    pub fn standings(&self) -> Option<&Standings> {
        self.race.finished().map(|finished| self.spread.standings(finished))
    }

    /// What tells those standings from any others.
    pub fn standings_id(&self) -> Option<StandingsId> {
        Some((self.race.finished()?.number, self.standings()?.seeds))
    }

    pub fn export(&self, format: Format) -> Export<'_> {
        let current = self.standings().filter(|_| self.race.progress().is_none());
        self.form.setup().export(format, current)
    }

    /// Moves time on. `frame_ms` says how long this frame has taken so far.
    pub fn tick(&mut self, elapsed_secs: f64, frame_ms: &dyn Fn() -> f64) {
        self.toast.take_if(|toast| toast.age(elapsed_secs));
        self.live.tick(elapsed_secs, &|| frame_ms() < LIVE_BUDGET_MS);

        let budget_ms = std::mem::replace(&mut self.budget_ms, WORK_BUDGET_MS);
        let has_time = || frame_ms() < budget_ms;
        if self.trace.tick(&mut self.form) {
            self.follow_form();
        }
        self.run_races(elapsed_secs, &has_time);
    }

    pub fn run_races(&mut self, elapsed_secs: f64, has_time: &dyn Fn() -> bool) {
        let state = |model: &Self| (model.standings_id(), model.race.progress().is_some());
        let before = state(self);
        self.race.tick(elapsed_secs, has_time);
        if let Some(finished) = self.race.finished() {
            self.spread.tick(finished, has_time);
        }
        self.revision += u64::from(state(self) != before);
    }
}
