use std::ops::Deref;

use wasm_bindgen::prelude::*;
use web_sys::{Element, Event, HtmlElement, HtmlInputElement, HtmlTemplateElement};

use super::{Inbox, document, listen};
use crate::state::Msg;

/// On a field whose text is not yet meant.
pub(super) const TYPING: &str = "data-typing";

/// An element. Users' text only ever goes in as text, and nothing is written that is there already.
#[derive(Clone, PartialEq)]
pub struct El(HtmlElement);

impl Deref for El {
    type Target = HtmlElement;

    fn deref(&self) -> &HtmlElement {
        &self.0
    }
}

impl From<Element> for El {
    fn from(element: Element) -> Self {
        Self(element.unchecked_into())
    }
}

impl El {
    pub fn root() -> Self {
        document().document_element().expect("the document has a root").into()
    }

    pub fn get(selector: &str) -> Self {
        Self::root().find(selector)
    }

    pub fn new(tag: &str) -> Self {
        document().create_element(tag).unwrap_throw().into()
    }

    /// A copy of the content of the `<template>` with this id.
    pub fn from_template(id: &str) -> Self {
        let template: HtmlTemplateElement = Self::get(&format!("template#{id}")).0.unchecked_into();
        let content = template.content().first_element_child().expect("a template has content");
        Self(document().import_node_with_deep(&content, true).unwrap_throw().unchecked_into())
    }

    /// The element that an event happened on, or its nearest ancestor, that matches `selector`.
    pub fn around(event: &Event, selector: &str) -> Option<Self> {
        event.target()?.dyn_into::<Element>().ok()?.closest(selector).ok()?.map(Self::from)
    }

    pub fn try_find(&self, selector: &str) -> Option<Self> {
        self.query_selector(selector).unwrap_throw().map(Self::from)
    }

    pub fn find(&self, selector: &str) -> Self {
        self.try_find(selector).unwrap_or_else(|| panic!("the page lacks {selector}"))
    }

    pub fn find_all(&self, selector: &str) -> Vec<Self> {
        let nodes = self.query_selector_all(selector).unwrap_throw();
        (0..nodes.length())
            .filter_map(|index| Some(Self(nodes.get(index)?.unchecked_into())))
            .collect()
    }

    pub fn add(&self, child: Self) -> Self {
        self.append_child(&child).unwrap_throw();
        child
    }

    /// Adds a child element that holds `text`.
    pub fn add_text(&self, tag: &str, text: &str) -> Self {
        let child = self.add(Self::new(tag));
        child.set_text(text);
        child
    }

    pub fn clear(&self) {
        self.set_text_content(None);
    }

    /// Makes this list's items these lines, and hides it if there are none.
    pub fn set_lines(&self, lines: &[String]) {
        self.show(!lines.is_empty());
        if self.text_content().unwrap_or_default() != lines.concat() {
            self.clear();
            lines.iter().for_each(|line| _ = self.add_text("li", line));
        }
    }

    /// Makes this `<dl>` these labels and texts. A screen reader would say an unchanged one again.
    pub fn set_facts(&self, facts: &[(String, String)]) {
        let shown: String = facts.iter().flat_map(|(label, text)| [&**label, text]).collect();
        if self.text_content().unwrap_or_default() != shown {
            self.clear();
            for (label, text) in facts {
                self.add_text("dt", label);
                self.add_text("dd", text);
            }
        }
    }

    /// Makes `rows` as long as `count`, with copies of a template as children of this element.
    pub fn fit_rows<T: AsRef<Self>>(
        &self,
        rows: &mut Vec<T>,
        count: usize,
        template: &str,
        wrap: impl Fn(Self) -> T,
    ) {
        rows.drain(count.min(rows.len())..).for_each(|row| row.as_ref().remove());
        rows.resize_with(count, || wrap(self.add(Self::from_template(template))));
    }

    pub fn set_text(&self, text: &str) {
        if self.text_content().as_deref() != Some(text) {
            self.set_text_content(Some(text));
        }
    }

    pub fn set_text_or_hide(&self, text: Option<&str>) {
        self.show(text.is_some());
        self.set_text(text.unwrap_or_default());
    }

    /// Shows a `<progress>` while there is some.
    pub fn set_progress(&self, fraction: Option<f64>) {
        self.show(fraction.is_some());
        self.set_attr("value", &fraction.unwrap_or(0.0).to_string());
    }

    pub fn set_attr(&self, name: &str, value: &str) {
        if self.get_attribute(name).as_deref() != Some(value) {
            self.set_attribute(name, value).unwrap_throw();
        }
    }

    pub fn set_flag(&self, attribute: &str, on: bool) {
        self.toggle_attribute_with_force(attribute, on).unwrap_throw();
    }

    pub fn show(&self, shown: bool) {
        self.set_flag("hidden", !shown);
    }

    pub fn set_class(&self, class: &str, on: bool) {
        self.class_list().toggle_with_force(class, on).unwrap_throw();
    }

    pub fn set_style(&self, property: &str, value: &str) {
        self.style().set_property(property, value).unwrap_throw();
    }

    /// How full a bar is, from 0 to 1.
    pub fn set_fill(&self, fraction: f64) {
        let thousandths = (fraction.clamp(0.0, 1.0) * 1000.0).round() as u32;
        self.set_style("--fill", &format!("{thousandths}e-3"));
    }

    /// The `value` and `checked` of an input. Selects and text areas have the same `value`.
    pub fn input(&self) -> &HtmlInputElement {
        self.0.unchecked_ref()
    }

    /// Leaves alone what the user is typing in.
    pub fn set_value(&self, value: &str) {
        if self.input().value() != value && !self.has_attribute(TYPING) {
            self.input().set_value(value);
        }
    }

    /// Sends the message that `message` makes of each such event.
    pub fn on<E: JsCast>(
        &self,
        kind: &str,
        inbox: &Inbox,
        message: impl Fn(E) -> Option<Msg> + 'static,
    ) {
        let inbox = inbox.clone();
        listen(self, kind, move |event| {
            message(event).into_iter().for_each(|sent| inbox.send(sent))
        });
    }

    pub fn is_on_screen(&self) -> bool {
        let (rect, viewport) = (self.get_bounding_client_rect(), Self::root().client_height());
        rect.bottom() > 0.0 && rect.top() < f64::from(viewport)
    }

    /// Jumps here, and takes the focus along. Nothing on the page scrolls smoothly, since Chromium
    /// lets such a scroll run on through Back, and so loses the place that Back returns to.
    pub fn reveal(&self) {
        let options = web_sys::FocusOptions::new();
        options.set_prevent_scroll(true);
        self.focus_with_options(&options).unwrap_throw();
        self.scroll_into_view();
    }

    pub fn bring_into_view(&self) {
        let options = web_sys::ScrollIntoViewOptions::new();
        options.set_block(web_sys::ScrollLogicalPosition::Nearest);
        self.scroll_into_view_with_scroll_into_view_options(&options);
    }
}

impl AsRef<El> for El {
    fn as_ref(&self) -> &El {
        self
    }
}
