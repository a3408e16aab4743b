//! What the page says about the world, and the editor for one's own events.

use quotapace_sim::Scenario;
use quotapace_sim::figures::grouped;
use quotapace_sim::scenario::{PARAMS, Preset, Story};
use web_sys::Event;

use crate::browser::{El, Inbox};
use crate::state::events::{self, Row};
use crate::state::{Model, Msg};

const KEY: &str = "events";

pub struct StoryEditor {
    summary: El,
    preset_notes: El,
    list: El,
    rows: Vec<El>,
    error: El,
    own_story: El,
}

impl StoryEditor {
    pub fn new(inbox: &Inbox) -> Self {
        let (list, edited) = (El::get("#events"), El::get("#events"));
        list.on("input", inbox, move |event: Event| {
            if let Some(slider) = El::around(&event, "[name=move]") {
                field(&El::around(&event, "li")?, "at").input().set_value(&slider.input().value());
            }
            if let Some(kind) = El::around(&event, "[name=what]") {
                let amount = events::usual_amount(&kind.input().value());
                field(&El::around(&event, "li")?, "amount").input().set_value(amount);
            }
            let (key, text) = (KEY.into(), text_of(&edited, None));
            let typed = El::around(&event, "[type=number]").is_some();
            Some(if typed { Msg::Type { key, text } } else { Msg::Edit { key, text } })
        });
        let shortened = list.clone();
        list.on("click", inbox, move |event: Event| {
            let row = El::around(&event, "button").and(El::around(&event, "li"))?;
            _ = El::get("[data-action=add-event]").focus();
            Some(Msg::Edit { key: KEY.into(), text: text_of(&shortened, Some(&row)) })
        });
        Self {
            summary: El::get(".story-summary"),
            preset_notes: El::get("#preset-notes"),
            list,
            rows: Vec::new(),
            error: El::get("#events-error"),
            own_story: El::get("[data-action=own-story]"),
        }
    }

    pub fn render(&mut self, model: &Model) {
        let setup = model.form.setup();
        self.summary.set_text(&summary(&setup.scenario));
        self.own_story.show(setup.scenario.story != Story::Free);
        self.error.set_text_or_hide(model.form.error(KEY).as_deref());
        let preset = setup.scenario.preset;
        self.preset_notes.show(preset.published().is_some());
        self.preset_notes.find(".published").set_text(preset.published().unwrap_or_default());
        self.preset_notes.find(".assumed").set_text(preset.assumed().unwrap_or_default());

        let rows = events::rows(&model.form.text(KEY));
        self.list.fit_rows(&mut self.rows, rows.len(), "event", |row| row);
        for (element, row) in self.rows.iter().zip(&rows) {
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

/// The story, and whatever is set in a panel that may be closed.
fn summary(scenario: &Scenario) -> String {
    const IN_SIGHT: [&str; 5] = ["story", "instances", "quota", "demand", "seed"];
    let mut text = match (scenario.story, scenario.events.len()) {
        (Story::Free, 1..) => String::new(),
        (story, _) => format!("{} ", story.summary()),
    };
    if scenario.story.events().first().is_some_and(|event| event.at >= scenario.length()) {
        text += "This race is over before then. ";
    }
    if let Some((_, _, provider)) =
        Preset::CHOICES[1..].iter().find(|choice| choice.0 == scenario.preset)
    {
        text += &format!("The API is modelled on {provider}. ");
    }
    if let Some(trace) = &scenario.trace {
        text += &format!("Replaying your {} requests. ", grouped(trace.requests() as f64));
    }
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

fn text_of(list: &El, left_out: Option<&El>) -> String {
    let read = |row: &El| {
        let [at, what, amount, lasts] =
            ["at", "what", "amount", "lasts"].map(|name| field(row, name).input().value());
        Row { at, what, amount, lasts }
    };
    let rows = list.find_all("li");
    events::text_of_rows(
        &rows.iter().filter(|&row| Some(row) != left_out).map(read).collect::<Vec<_>>(),
    )
}
