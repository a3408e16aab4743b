//! A pasted response, and how the limiter reads it.

use web_sys::Event;

use crate::browser::{El, Inbox};
use crate::state::{Model, Msg};

pub struct ResponsePanel {
    facts: El,
    error: El,
    hint: El,
}

impl ResponsePanel {
    pub fn new(inbox: &Inbox) -> Self {
        let root = El::get("#response");
        root.on("input", inbox, |_: Event| Some(explain()));
        root.on("click", inbox, |event: Event| {
            let sample = El::around(&event, "[data-sample]")?;
            let attribute = |name| sample.get_attribute(name).unwrap_or_default();
            El::get("#response-text").set_value(&attribute("data-sample"));
            El::get("#response-provider").set_value(&attribute("data-provider"));
            Some(explain())
        });
        Self { facts: root.find("dl"), error: root.find(".problem"), hint: root.find(".hint") }
    }

    pub fn render(&self, model: &Model) {
        let facts = model.explained.as_deref().unwrap_or_default();
        let cause = model.explained.as_ref().err().map(|cause| format!("Not read: {cause}."));
        self.error.set_text_or_hide(cause.as_deref());
        self.hint.show(facts.is_empty() && cause.is_none());
        self.facts.show(!facts.is_empty());
        self.facts.set_facts(facts);
    }
}

fn explain() -> Msg {
    let [text, provider] =
        ["#response-text", "#response-provider"].map(|id| El::get(id).input().value());
    Msg::Explain { text, provider }
}
