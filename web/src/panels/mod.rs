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

use crate::browser::{El, Inbox, Look, palette};
use crate::state::{Chart, Model};

pub struct Panels {
    address: address::Address,
    choices: choices::Choices,
    controls: controls::Controls,
    export: export::Export,
    response: response::ResponsePanel,
    story: story::StoryEditor,
    race: race::RacePanel,
    live: live::LivePanel,
    trace: trace::TracePanel,
    tuner: tuner::TunerPanel,
    grip: grip::Grip,
    toast: El,
    palette: Drawn<&'static charts::Palette>,
    revision: Drawn<u64>,
}

impl Panels {
    pub fn new(inbox: &Inbox) -> Self {
        Self {
            address: address::Address::new(inbox),
            choices: choices::Choices::new(inbox),
            controls: controls::Controls::new(inbox),
            export: export::Export::new(inbox),
            response: response::ResponsePanel::new(inbox),
            story: story::StoryEditor::new(inbox),
            race: race::RacePanel::new(inbox),
            live: live::LivePanel::new(inbox),
            trace: trace::TracePanel::new(inbox),
            tuner: tuner::TunerPanel::new(inbox),
            grip: grip::Grip::new(),
            toast: El::get("#toast"),
            palette: Drawn::default(),
            revision: Drawn::default(),
        }
    }

    /// The result that a visitor waits for. It draws no chart and measures nothing.
    pub fn render_first_screen(&mut self, model: &Model) {
        if self.palette.differs(palette()) {
            for (name, color) in palette().named() {
                let rgb = format!("rgb({} {} {})", color.0, color.1, color.2);
                El::root().set_style(&format!("--{name}"), &rgb);
            }
        }
        if self.revision.differs(model.revision) {
            self.choices.render(model);
            self.export.render(model);
            self.response.render(model);
            self.story.render(model);
        }
        self.controls.render(model);
        self.race.render_standings(model);
    }

    pub fn render_the_rest(&mut self, model: &Model, now_ms: f64) {
        let look = &Look::current();
        self.race.render_details(model, look);
        self.live.render(model, look, now_ms);
        self.trace.render(model);
        self.tuner.render(model, look);
        self.toast.set_text_or_hide(model.toast());
        self.address.render(model, now_ms);
        self.grip.hold();
    }

    pub fn is_live_in_view(&self) -> bool {
        self.live.is_in_view()
    }

    pub fn save_chart(&self, chart: Chart) {
        match chart {
            Chart::Race => self.race.canvas().save_as("quotapace-race.png", charts::race::CAPTION),
            Chart::Live => self.live.canvas().save_as("quotapace-live.png", charts::live::CAPTION),
            Chart::TradeOff => {
                self.tuner.canvas.save_as("quotapace-trade-offs.png", charts::trade_off::CAPTION)
            }
        }
    }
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
