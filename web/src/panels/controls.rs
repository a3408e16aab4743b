//! A control for each key in a `data-controls` attribute, built from the tables of parameters and
//! options. One key may have several controls.

use quotapace_core::options::{Field, Value};
use quotapace_core::{ControllerKind, Options};
use quotapace_sim::scenario::{Input, Param, Story};
use quotapace_sim::{Mode, Scenario};
use web_sys::Event;

use super::Drawn;
use crate::browser::{El, Inbox};
use crate::state::{Form, Model, Msg};

/// The least, the most and the step of the slider for `key`, if it has one. More can be typed.
fn slider_range(key: &str, scenario: &Scenario) -> Option<[f64; 3]> {
    // A provider's quota may be of another order of magnitude.
    let ratio = scenario.unedited().quota / Scenario::default().quota;
    let scale = [0.1, 1.0, 1000.0].into_iter().find(|scale| ratio <= 2.5 * scale).unwrap_or(1.0);
    match key {
        "instances" => Some([1.0, 16.0, 1.0]),
        "quota" => Some([600.0, 9000.0, 100.0].map(|rate| rate * scale)),
        "demand" => Some([200.0, 5000.0, 100.0].map(|rate| rate * scale)),
        _ => None,
    }
}

pub struct Controls {
    controls: Vec<Control>,
    reset_all: El,
    drawn: Drawn<(u64, Option<u32>)>,
}

struct Control {
    key: String,
    root: El,
    /// The field, and its slider if it has one.
    inputs: Vec<El>,
    error: El,
    reset: Option<El>,
}

impl Controls {
    pub fn new(inbox: &Inbox) -> Self {
        let mut controls = Vec::new();
        for holder in El::root().find_all("[data-controls]") {
            for key in holder.get_attribute("data-controls").unwrap_or_default().split(' ') {
                let control = Control::new(key, &format!("control-{}", controls.len()), inbox);
                holder.add(control.root.clone());
                controls.push(control);
            }
        }
        for kind in ["input", "change"] {
            El::root().on(kind, inbox, |event| edit_message(&event));
        }
        El::root().on("focusout", inbox, |_: Event| Some(Msg::Refresh));
        Self { controls, reset_all: El::get("#reset-options"), drawn: Drawn::default() }
    }

    pub fn render(&mut self, model: &Model) {
        let story_count = (model.form.setup().scenario.story == Story::Scale)
            .then(|| model.live.run.conditions().instances);
        if !self.drawn.differs((model.revision, story_count)) {
            return;
        }
        for control in &self.controls {
            control.render(&model.form, story_count.filter(|_| control.key == "instances"));
        }
        let changed = self.controls.iter().any(|control| model.form.is_changed(&control.key));
        self.reset_all.show(changed);
    }
}

fn edit_message(event: &Event) -> Option<Msg> {
    let element = El::around(event, "[data-key]")?;
    let (key, input) = (element.get_attribute("data-key")?, element.input());
    Some(match (input.type_().as_str(), event.type_().as_str()) {
        ("checkbox", _) => Msg::Edit { key, text: input.checked().to_string() },
        ("text", "input") => Msg::Type { key, text: input.value() },
        _ => Msg::Edit { key, text: input.value() },
    })
}

/// A control's label, help and kind.
fn describe(key: &str) -> (&'static str, &'static str, Input) {
    if let Some(param) = Param::named(key) {
        return (param.label, param.help, param.input);
    }
    let Some(field) = Field::named(key) else { return ("Limiter name", "", Input::Text("")) };
    let input = match field.get(&Options::default()) {
        Value::Flag(_) => Input::Switch,
        Value::Controller(_) => Input::Choice(|| {
            ControllerKind::ALL
                .iter()
                .map(|&kind| (kind.name(), Mode::Adaptive(kind).title()))
                .collect()
        }),
        _ => Input::Text(field.unit),
    };
    (field.key.rsplit(':').next().unwrap_or(field.key), field.help, input)
}

impl Control {
    fn new(key: &str, id: &str, inbox: &Inbox) -> Self {
        let (label, help, kind) = describe(key);
        let root = El::from_template(match kind {
            Input::Text(_) => "text-control",
            Input::Switch => "switch-control",
            Input::Choice(_) => "choice-control",
        });
        match kind {
            Input::Text(unit) => set_up_text(&root, key, label, unit),
            Input::Switch => {}
            Input::Choice(choices) => {
                for (value, title) in choices() {
                    root.find("select").add_text("option", title).set_attr("value", value);
                }
            }
        }
        let (inputs, error) = (root.find_all("input, select"), root.find(".error"));
        inputs[0].set_id(id);
        root.find("label").set_attr("for", id);
        root.find("label").set_text(label);
        root.find(".help").set_id(&format!("{id}-help"));
        root.find(".help").set_text(help);
        error.set_id(&format!("{id}-error"));
        for input in &inputs {
            input.set_attr("data-key", key);
            input.set_attr("aria-describedby", &format!("{id}-help {id}-error"));
        }
        let reset = root.try_find(".reset");
        if let Some(button) = &reset {
            let (key, root) = (key.to_owned(), root.clone());
            root.set_tab_index(-1);
            button.set_attr("aria-label", &format!("Reset {label}"));
            button.on("click", inbox, move |_: Event| {
                // The button is about to go, and would take the focus with it.
                _ = root.focus();
                Some(Msg::ResetOption(key.clone()))
            });
        }
        Self { key: key.into(), root, inputs, error, reset }
    }

    /// `imposed` is a value that the story sets.
    fn render(&self, form: &Form, imposed: Option<u32>) {
        let text = imposed.map_or_else(|| form.text(&self.key), |value| value.to_string());
        let (error, changed) = (form.error(&self.key), form.is_changed(&self.key));
        let scenario = &form.setup().scenario;
        let replaced = scenario.trace.is_some() || scenario.backlog.is_some();
        if let Some(range) = slider_range(&self.key, scenario) {
            for (attribute, value) in ["min", "max", "step"].into_iter().zip(range) {
                self.inputs[1].set_attr(attribute, &value.to_string());
            }
        }
        for input in &self.inputs {
            match input.input().type_().as_str() {
                "checkbox" => input.input().set_checked(text == "true"),
                "range" if error.is_some() => {}
                _ => input.set_value(&text),
            }
            input.set_flag("disabled", imposed.is_some() || (self.key == "demand" && replaced));
            input.set_attr("aria-invalid", if error.is_some() { "true" } else { "false" });
        }
        self.error.set_text_or_hide(error.as_deref());
        self.root.set_class("changed", changed);
        self.reset.iter().for_each(|button| button.show(changed));
    }
}

fn set_up_text(root: &El, key: &str, label: &str, unit: &str) {
    // A longer one describes a format, and would lie over the text.
    if !unit.contains(':') {
        root.find(".unit").set_text(unit);
    }
    let slider = root.find("[type=range]");
    match slider_range(key, &Scenario::default()) {
        Some(_) => slider.set_attr("aria-label", label),
        None => slider.remove(),
    }
}
