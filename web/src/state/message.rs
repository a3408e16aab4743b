use quotapace_planner::Key;
use quotapace_planner::export::Format;
use quotapace_planner::import::Imported;
use quotapace_planner::tuner::Goal;

use super::{GoalText, News, events, trace};

/// Something that the user or the browser did.
pub enum Msg {
    Enter(Entry),
    ResetOption(Key),
    ResetOptions,
    OpenLink(String),
    /// The page was reloaded while it replayed a request log.
    LogWasLost,
    DismissLinkProblems,
    CopyLink,
    CopyLiveLink,
    RunRace,
    ShowResult,
    WatchWinner,
    Spread(bool),
    SaveResults,
    TogglePlay,
    ResetLive,
    QuotaDrop,
    Speed(u32),
    SelectMark(Option<u64>),
    KeepChanges,
    Events(events::Msg),
    Trace(trace::Msg),
    SetGoal(GoalText),
    Tune(GoalText),
    TunerNews(News),
    CancelTuner,
    ApplyPick,
    ExportFormat(Format),
    ExportWinner,
    CopyExport,
    /// A settings file's text.
    Import(String),
    /// Its limiter, or why there is none.
    Imported(Result<Box<Imported>, String>),
    Explain {
        text: String,
        provider: String,
    },
    Explained(Explained),
    SaveChart(Chart),
    Toast(String),
    /// Nothing changed, but a field that was typed in may need its value back.
    Refresh,
}

/// What a response says, as labels with their texts, or why it is no response.
pub type Explained = Result<Vec<(String, String)>, String>;

/// Something for the text reader.
pub enum Text {
    Response { text: String, provider: String },
    Settings { json: String, name: String },
}

/// A control's new value.
pub struct Entry {
    pub key: Key,
    pub text: String,
    /// Whether it comes from a slider.
    pub is_dragged: bool,
    /// Whether the control is the live run's.
    pub is_live: bool,
}

/// A chart on the page.
#[derive(Clone, Copy)]
pub enum Chart {
    Race,
    Live,
    TradeOff,
}

/// What the browser must do after an update.
pub enum Effect {
    /// Copy the page's address with this fragment.
    CopyLink {
        fragment: String,
        done: &'static str,
    },
    CopyExport,
    /// Scroll to the element that this selector finds, and give it the focus.
    Reveal(&'static str),
    /// Scroll no further than it takes to show it.
    BringIntoView(&'static str),
    Focus(&'static str),
    SaveChart(Chart),
    SaveCsv(String),
    Read(Text),
    Search(Goal),
}

impl Msg {
    /// The message of a button with this `data-action`.
    pub fn of_action(action: &str) -> Option<Self> {
        Some(match action {
            "reset-options" => Self::ResetOptions,
            "dismiss-link-problems" => Self::DismissLinkProblems,
            "copy-link" => Self::CopyLink,
            "copy-live-link" => Self::CopyLiveLink,
            "run-race" => Self::RunRace,
            "show-result" => Self::ShowResult,
            "watch-winner" => Self::WatchWinner,
            "save-results" => Self::SaveResults,
            "play" => Self::TogglePlay,
            "reset-live" => Self::ResetLive,
            "quota-drop" => Self::QuotaDrop,
            "keep-changes" => Self::KeepChanges,
            "add-event" => Self::Events(events::Msg::Add),
            "own-story" => Self::Events(events::Msg::OwnStory),
            "cancel-tuner" => Self::CancelTuner,
            "apply-pick" => Self::ApplyPick,
            "export-winner" => Self::ExportWinner,
            "copy-export" => Self::CopyExport,
            "save-race-chart" => Self::SaveChart(Chart::Race),
            "save-live-chart" => Self::SaveChart(Chart::Live),
            "save-trade-off-chart" => Self::SaveChart(Chart::TradeOff),
            _ => return None,
        })
    }
}
