//! A control for each key in a `data-controls` attribute, built from the tables of parameters and
//! options. A key may have a second control in the live run.

use quotapace_core::options::Value;
use quotapace_core::{ControllerKind, Options};
use quotapace_planner::Key;
use quotapace_sim::scenario::{Conditions, Input};
use quotapace_sim::{Mode, Scenario};
use web_sys::Event;

use super::Drawn;
use crate::browser::{COMMIT, El, Inbox};
use crate::state::{Entry, Model, Msg, level};

/// The least, the most and the step of the slider for `key`, if it has one. More can be typed.
fn slider_range(key: Key, scenario: &Scenario) -> Option<[f64; 3]> {
    // A provider's quota may be of another order of magnitude.
    let ratio = scenario.unedited().quota / Scenario::default().quota;
    let scale = [0.1, 1.0, 1000.0].into_iter().find(|scale| ratio <= 2.5 * scale).unwrap_or(1.0);
    match key.name() {
        "instances" => Some([1.0, 16.0, 1.0]),
        "quota" => Some([600.0, 9000.0, 100.0].map(|rate| rate * scale)),
        "demand" => Some([200.0, 5000.0, 100.0].map(|rate| rate * scale)),
        _ => None,
    }
}

pub struct Controls {
    controls: Vec<Control>,
    drawn: Drawn<(u64, Conditions)>,
}

struct Control {
    key: Key,
    is_live: bool,
    root: El,
    /// The field, and its slider if it has one.
    inputs: Vec<El>,
    inert: El,
    error: El,
    reset: Option<El>,
}

impl Controls {
    /// Fills the elements that `holders` selects.
    pub fn new(holders: &str, inbox: &Inbox) -> Self {
        let mut controls = Vec::new();
        for holder in El::root().find_all(holders) {
            let is_live = holder.matches("#live *").unwrap_or_default();
            for name in holder.get_attribute("data-controls").unwrap_or_default().split(' ') {
                let key = Key::named(name).unwrap_or_else(|| panic!("nothing is called {name}"));
                let control = Control::new(key, is_live, inbox);
                holder.add(control.root.clone());
                controls.push(control);
            }
        }
        Self { controls, drawn: Drawn::default() }
    }

    pub fn render(&mut self, model: &Model) {
        let levels = model.live.run.levels();
        if self.drawn.differs((model.revision, levels)) {
            let controller = model.shown_controller();
            self.controls.iter().for_each(|control| control.render(model, controller, &levels));
        }
    }
}

/// A control's label, help and kind.
fn describe(key: Key) -> (&'static str, &'static str, Input) {
    let field = match key {
        Key::Param(param) => return (param.label, param.help, param.input),
        Key::Option(field) => field,
        Key::Mode | Key::Name => return ("Limiter name", "", Input::Text("")),
    };
    let input = match field.get(&Options::dotnet()) {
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
    fn new(key: Key, is_live: bool, inbox: &Inbox) -> Self {
        let id = &format!("{}-{}", if is_live { "live" } else { "control" }, key.name());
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
        let inert = root.find(".inert");
        inert.set_id(&format!("{id}-inert"));
        for input in &inputs {
            input.set_attr("data-key", key.name());
            input.set_attr("aria-describedby", &format!("{id}-help {id}-inert {id}-error"));
        }
        root.on(COMMIT, inbox, move |event: Event| {
            let element = El::around(&event, "[data-key]")?;
            let (input, kind) = (element.input(), element.input().type_());
            let text = if kind == "checkbox" { input.checked().to_string() } else { input.value() };
            Some(Msg::Enter(Entry { key, text, is_dragged: kind == "range", is_live }))
        });
        let reset = root.try_find(".reset");
        if let Some(button) = &reset {
            let root = root.clone();
            root.set_tab_index(-1);
            button.set_attr("aria-label", &format!("Reset {label}"));
            button.on("click", inbox, move |_: Event| {
                // The button is about to go, and would take the focus with it.
                _ = root.focus();
                Some(Msg::ResetOption(key))
            });
        }
        Self { key, is_live, root, inputs, inert, error, reset }
    }

    fn render(&self, model: &Model, controller: ControllerKind, levels: &Conditions) {
        let (form, setup) = (&model.form, model.form.setup());
        let (refusal, changed) = (form.refusal(self.key), form.is_changed(self.key));
        // What is set stays in view, since it is in the link and the export.
        self.root.show(self.key.matters_to(controller) || changed);
        let inert = setup.why_inert(self.key);
        let range = slider_range(self.key, &setup.scenario);
        for (attribute, value) in
            ["min", "max", "step"].into_iter().zip(range.into_iter().flatten())
        {
            self.inputs[1].set_attr(attribute, &value.to_string());
        }
        let value = match level(levels, self.key).filter(|_| self.is_live) {
            Some(level) if inert.is_none() || self.key.name() != "demand" => level,
            // A slider that something else overrules has no value to show.
            _ if inert.is_some() && range.is_some() => String::new(),
            _ => match self.key {
                Key::Option(field) => field.get(&setup.options_as(controller)).to_string(),
                key => setup.get(key),
            },
        };
        for input in &self.inputs {
            match (input.input().type_().as_str(), &refusal) {
                ("checkbox", _) => input.input().set_checked(value == "true"),
                ("text", Some((typed, _))) => input.set_value(typed),
                ("range", Some(_)) => {}
                _ => input.set_value(&value),
            }
            // A refused text must stay open to correction.
            input.set_flag("disabled", inert.is_some() && refusal.is_none());
            input.set_attr("aria-invalid", if refusal.is_some() { "true" } else { "false" });
        }
        self.inert.set_text_or_hide(inert.as_deref());
        self.error.set_text_or_hide(refusal.as_ref().map(|(_, cause)| cause.as_str()));
        self.root.set_class("changed", changed);
        self.reset.iter().for_each(|button| button.show(changed));
    }
}

fn set_up_text(root: &El, key: Key, label: &str, unit: &str) {
    // A longer one describes a format, and would lie over the text.
    if !unit.contains('…') {
        root.find(".unit").set_text(unit);
    }
    if matches!(key, Key::Option(field) if field.is_optional()) {
        root.find("[type=text]").set_attr("placeholder", "not set");
    }
    let slider = root.find("[type=range]");
    match slider_range(key, &Scenario::default()) {
        Some(_) => slider.set_attr("aria-label", label),
        None => slider.remove(),
    }
}
