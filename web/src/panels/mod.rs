//! Each panel owns its elements, sends messages, and redraws from the model.

mod address;
mod choices;
mod controls;
mod export;
mod grip;
mod lanes;
mod limits;
mod live;
mod live_chart;
mod mechanism;
mod race;
mod response;
mod segments;
mod story;
mod table;
mod trace;
mod tuner;

pub use address::address_with;

use quotapace_charts as charts;

use crate::browser::{Canvas, El, Inbox, Look, palette};
use crate::state::{Chart, Model};

/// The result that a visitor waits for. It draws no chart and measures nothing.
pub struct FirstScreen {
    address: address::Address,
    choices: choices::Choices,
    controls: controls::Controls,
    story: story::StoryEditor,
    race: race::RacePanel,
    palette: Drawn<&'static charts::Palette>,
    revision: Drawn<u64>,
}

impl FirstScreen {
    pub fn new(inbox: &Inbox) -> Self {
        Self {
            address: address::Address::new(inbox),
            choices: choices::Choices::new(inbox),
            controls: controls::Controls::new(".arena [data-controls]", inbox),
            story: story::StoryEditor::new(inbox),
            race: race::RacePanel::new(inbox),
            palette: Drawn::default(),
            revision: Drawn::default(),
        }
    }

    pub fn render(&mut self, model: &Model) {
        if self.palette.differs(palette()) {
            for (name, color) in palette().named() {
                let rgb = format!("rgb({} {} {})", color.0, color.1, color.2);
                El::root().set_style(&format!("--{name}"), &rgb);
            }
        }
        if self.revision.differs(model.revision) {
            self.choices.render(model);
            self.story.render(model);
        }
        self.controls.render(model);
        self.race.render_standings(model);
    }
}

/// Everything else, which is built once the first screen has been painted.
pub struct Rest {
    controls: controls::Controls,
    export: export::Export,
    response: response::ResponsePanel,
    live: live::LivePanel,
    trace: trace::TracePanel,
    tuner: tuner::TunerPanel,
    grip: grip::Grip,
    toast: El,
    revision: Drawn<u64>,
}

impl Rest {
    pub fn new(inbox: &Inbox) -> Self {
        Self {
            controls: controls::Controls::new("[data-controls]:empty", inbox),
            export: export::Export::new(inbox),
            response: response::ResponsePanel::new(inbox),
            live: live::LivePanel::new(inbox),
            trace: trace::TracePanel::new(inbox),
            tuner: tuner::TunerPanel::new(inbox),
            grip: grip::Grip::new(),
            toast: El::get("#toast"),
            revision: Drawn::default(),
        }
    }

    pub fn render(&mut self, first: &mut FirstScreen, model: &Model, now_ms: f64) {
        if self.revision.differs(model.revision) {
            self.export.render(model);
            self.response.render(model);
            El::get("#reset-options").show(model.form.has_options_to_reset());
        }
        self.controls.render(model);
        let look = &Look::current();
        first.race.render_details(model, look);
        self.live.render(model, look, now_ms);
        self.trace.render(model);
        self.tuner.render(model, look);
        self.toast.set_text_or_hide(model.toast());
        first.address.render(model, now_ms);
        self.grip.hold();
    }
}

pub fn is_live_in_view() -> bool {
    El::get("#live").is_on_screen()
}

pub fn save_chart(chart: Chart) {
    let (canvas, file_name, caption) = match chart {
        Chart::Race => ("#race-chart", "quotapace-race.png", charts::race::CAPTION),
        Chart::Live => ("#live-chart", "quotapace-live.png", charts::live::CAPTION),
        Chart::TradeOff => {
            ("#trade-off-chart", "quotapace-trade-offs.png", charts::trade_off::CAPTION)
        }
    };
    Canvas(El::get(canvas)).save_as(file_name, caption);
}

/// What something on the page was last drawn from.
struct Drawn<T>(Option<T>);

impl<T> Default for Drawn<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialEq> Drawn<T> {
    /// Whether it must be drawn again, from `source`.
    fn differs(&mut self, source: T) -> bool {
        let differs = self.0.as_ref() != Some(&source);
        self.0 = Some(source);
        differs
    }
}
