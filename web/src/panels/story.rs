//! What the page says about the world, and the editor for one's own events.

use quotapace_sim::Scenario;
use quotapace_sim::figures::{grouped, number};
use quotapace_sim::scenario::{PARAMS, Story};
use web_sys::Event;

use crate::browser::{COMMIT, El, Inbox};
use crate::state::events::{self, Row};
use crate::state::{Model, Msg};

pub struct StoryEditor {
    summary: El,
    preset_notes: El,
    list: El,
    rows: Vec<El>,
    own_story: El,
}

impl StoryEditor {
    pub fn new(inbox: &Inbox) -> Self {
        let list = El::get("#events");
        list.on(COMMIT, inbox, |event: Event| {
            let (element, control) = (El::around(&event, "li")?, El::around(&event, "[name]")?);
            let [at, moved, what, amount, lasts] = ["at", "move", "what", "amount", "lasts"]
                .map(|name| field(&element, name).input().value());
            let row = Row { at, what, amount, lasts };
            let row = match control.get_attribute("name")?.as_str() {
                "move" => Row { at: moved, ..row },
                "what" => row.with_usual_amount(),
                _ => row,
            };
            Some(Msg::Events(events::Msg::Set(index_of(&element)?, row)))
        });
        list.on("click", inbox, |event: Event| {
            let element = El::around(&event, "button").and(El::around(&event, "li"))?;
            _ = El::get("[data-action=add-event]").focus();
            Some(Msg::Events(events::Msg::Remove(index_of(&element)?)))
        });
        Self {
            summary: El::get(".story-summary span"),
            preset_notes: El::get("#preset-notes"),
            list,
            rows: Vec::new(),
            own_story: El::get("[data-action=own-story]"),
        }
    }

    pub fn render(&mut self, model: &Model) {
        let setup = model.form.setup();
        self.summary.set_text(&summary(&setup.scenario));
        self.own_story.show(setup.scenario.story != Story::Free);
        let preset = setup.scenario.preset;
        self.preset_notes.show(preset.published().is_some());
        self.preset_notes.find(".published").set_text(preset.published().unwrap_or_default());
        self.preset_notes.find(".assumed").set_text(preset.assumed().unwrap_or_default());

        let rows = model.events.rows(setup);
        self.list.fit_rows(&mut self.rows, rows.len(), "event", |row| row);
        for (index, (element, (row, error))) in self.rows.iter().zip(&rows).enumerate() {
            element.set_attr("data-index", &index.to_string());
            element.find(".error").set_text_or_hide(*error);
            field(element, "lasts")
                .set_attr("placeholder", if row.has_amount() { "for good" } else { "" });
            field(element, "move").set_attr("max", &setup.scenario.length().to_string());
            field(element, "amount").set_flag("disabled", !row.has_amount());
            let Row { at, what, amount, lasts } = row;
            for (name, text) in
                [("at", at), ("move", at), ("what", what), ("amount", amount), ("lasts", lasts)]
            {
                field(element, name).set_value(text);
            }
        }
    }
}

/// The story, what a unit is, and whatever is set in a panel that may be closed.
fn summary(scenario: &Scenario) -> String {
    const IN_SIGHT: [&str; 6] = ["preset", "story", "instances", "quota", "demand", "seed"];
    let mut text = match (scenario.story, scenario.events.len()) {
        (Story::Free, 1..) => String::new(),
        (story, _) => format!("{} ", story.summary()),
    };
    if let Some(trace) = &scenario.trace {
        text += &format!("Replaying your {} requests. ", grouped(trace.requests() as f64));
    }
    text += &match (scenario.units(), number(scenario.mean_cost())) {
        ("requests", _) => "A unit is a request. ".into(),
        ("tokens", mean) => format!("A unit is a token, and a call has {mean} on average. "),
        (_, mean) => format!("A call costs {mean} units on average. "),
    };
    let unedited = scenario.unedited();
    let changed = PARAMS.iter().filter(|param| param.get(scenario) != param.get(&unedited));
    let others: Vec<_> =
        changed.filter(|param| !IN_SIGHT.contains(&param.name)).map(|param| param.label).collect();
    if !others.is_empty() {
        text += &format!("Also set below: {}.", others.join(", "));
    }
    text
}

fn field(row: &El, name: &str) -> El {
    row.find(&format!("[name={name}]"))
}

fn index_of(row: &El) -> Option<usize> {
    row.get_attribute("data-index")?.parse().ok()
}
