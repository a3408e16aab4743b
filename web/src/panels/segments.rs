use web_sys::Event;

use crate::browser::{El, Inbox};
use crate::state::Msg;

/// A row of radio buttons, one for each of a few values.
pub struct Segments<T>(Vec<(T, El)>);

impl<T: Copy + PartialEq + 'static> Segments<T> {
    pub fn new(
        selector: &str,
        values: impl IntoIterator<Item = T>,
        title: fn(T) -> String,
        message: fn(T) -> Msg,
        inbox: &Inbox,
    ) -> Self {
        let holder = El::get(selector);
        let segment = |value: T| {
            let label = holder.add(El::from_template("segment"));
            label.find("span").set_text(&title(value));
            label.find("input").set_attr("name", &holder.id());
            label.on("change", inbox, move |_: Event| Some(message(value)));
            (value, label)
        };
        Self(values.into_iter().map(segment).collect())
    }

    pub fn labels(&self) -> impl Iterator<Item = &(T, El)> {
        self.0.iter()
    }

    pub fn select(&self, selected: T) {
        for (value, label) in &self.0 {
            label.find("input").input().set_checked(*value == selected);
        }
    }
}
