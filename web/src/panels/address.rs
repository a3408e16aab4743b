//! The address bar, which always holds the settings, so that reload and "back" lose nothing.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Array;
use quotapace_planner::{Setup, link};
use wasm_bindgen::prelude::*;
use web_sys::{Event, History, MouseEvent};

use super::Drawn;
use crate::browser::{El, Inbox, document, drop_typing, listen, window};
use crate::state::{Model, Msg};

/// Browsers refuse a page that rewrites its address much more often.
const REWRITE_EVERY_MS: f64 = 400.0;

pub struct Address {
    problems: El,
    revision: Drawn<u64>,
    visit: Rc<Visit>,
    written: Setup,
    written_at_ms: f64,
    /// The section that the address named on arrival. It is not in its place before the race is.
    section: Option<El>,
}

/// The entries of the history that share one set of settings: a jump to a section adds one, and
/// going back over it only scrolls.
#[derive(Default)]
struct Visit {
    id: Cell<f64>,
    /// Whether the address is that of an earlier entry.
    is_stale: Cell<bool>,
}

pub fn address_with(fragment: &str) -> String {
    let address = window().location().href().unwrap_throw();
    format!("{}{fragment}", address.split('#').next().unwrap_or_default())
}

impl Address {
    pub fn new(inbox: &Inbox) -> Self {
        let visit = Rc::new(Visit::default());
        let had_log = stamp().is_some_and(|(_, had_log)| had_log);
        let section = visit.begin(inbox);
        if had_log {
            inbox.send(Msg::LogWasLost);
        }
        let (inbox, current) = (inbox.clone(), visit.clone());
        listen(&window(), "hashchange", move |_: Event| {
            if stamp().is_some_and(|(id, _)| id == current.id.get())
                || current.begin(&inbox).is_some()
            {
                current.is_stale.set(true);
            }
        });
        listen(&El::root(), "click", |event: MouseEvent| follow_anchor(&event));
        Self {
            problems: El::get("#link-problems"),
            revision: Drawn::default(),
            visit,
            written: Setup::default(),
            written_at_ms: f64::MIN,
            section,
        }
    }

    pub fn render(&mut self, model: &Model, now_ms: f64) {
        if self.revision.differs(model.revision) {
            self.problems.show(!model.link_problems.is_empty());
            self.problems.find("ul").set_lines(&model.link_problems);
        }
        if let Some(section) = self.section.take_if(|_| model.standings().is_some()) {
            section.reveal();
        }
        let setup = model.form.setup();
        if now_ms >= self.written_at_ms + REWRITE_EVERY_MS
            && (self.visit.is_stale.get() || *setup != self.written)
            // Otherwise a link has just been followed, and has yet to be opened.
            && stamp().is_some_and(|(id, _)| id == self.visit.id.get())
        {
            self.visit.is_stale.set(false);
            (self.written, self.written_at_ms) = (setup.clone(), now_ms);
            self.visit.write(setup.scenario.trace.is_some(), Some(&link::write(setup)));
        }
    }
}

impl Visit {
    /// Opens the address's settings, or gives the section that it names.
    fn begin(&self, inbox: &Inbox) -> Option<El> {
        let fragment = window().location().hash().unwrap_throw();
        let section = document().get_element_by_id(fragment.trim_start_matches('#')).map(El::from);
        if section.is_none() {
            self.id.set(stamp().map_or_else(js_sys::Date::now, |(id, _)| id));
            drop_typing();
            inbox.send(Msg::OpenLink(fragment));
        }
        self.write(false, None);
        section
    }

    /// A sandboxed frame may refuse, and the page works without it.
    fn write(&self, has_log: bool, fragment: Option<&str>) {
        let stamp = Array::of2(&self.id.get().into(), &has_log.into());
        _ = history().replace_state_with_url(&stamp, "", fragment);
    }
}

fn history() -> History {
    window().history().unwrap_throw()
}

/// The visit that this entry of the history belongs to, and whether it had a request log.
fn stamp() -> Option<(f64, bool)> {
    let stamp: Array = history().state().ok()?.dyn_into().ok()?;
    stamp.get(0).as_f64().zip(stamp.get(1).as_bool())
}

/// A link to a section only scrolls, and leaves the settings in the address.
fn follow_anchor(event: &MouseEvent) {
    let anchor =
        El::around(event, "a[href^='#']").filter(|_| !event.ctrl_key() && !event.meta_key());
    let Some(target) = anchor.and_then(|anchor| anchor.get_attribute("href")) else { return };
    if link::holds_settings(&target) {
        // After the browser's own handling of the click, which notes the place for Back.
        let reveal = Closure::once_into_js(|| El::get("#race").reveal());
        _ = window().request_animation_frame(reveal.unchecked_ref());
    } else {
        event.prevent_default();
        _ = history().state().and_then(|stamp| history().push_state(&stamp, ""));
        let target = El::get(&target);
        target.set_flag("open", target.tag_name() == "DETAILS");
        target.reveal();
    }
}
