//! Once a frame: apply the messages, move time on, redraw what changed.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::Event;

use crate::browser::{self, El, Inbox, files};
use crate::panels::{self, FirstScreen, Rest};
use crate::state::{Effect, Model, Msg};
use crate::workers::{Search, TextReader};

/// The most time that one frame may stand for, so that a tab that was hidden does not leap.
const LONGEST_FRAME_SECS: f64 = 0.1;
/// How long a copy may wait for the race of the latest edit, whose winner it exports.
const CATCH_UP_MS: f64 = 300.0;

struct App {
    inbox: Inbox,
    model: Model,
    first_screen: FirstScreen,
    rest: Option<Rest>,
    search: Option<Search>,
    reader: TextReader,
    clock: web_sys::Performance,
    previous_frame_ms: Option<f64>,
}

pub fn start() {
    let inbox = Inbox::default();
    browser::watch_controls(&inbox);
    let app = Rc::new(RefCell::new(App {
        model: Model::new(browser::matches_media("(prefers-reduced-motion: reduce)")),
        first_screen: FirstScreen::new(&inbox),
        rest: None,
        reader: TextReader::new(&inbox),
        inbox,
        search: None,
        clock: browser::window().performance().expect_throw("the window has a clock"),
        previous_frame_ms: None,
    }));
    let clicked = app.clone();
    browser::listen(&El::root(), "click", move |event: Event| {
        let action =
            El::around(&event, "[data-action]").and_then(|el| el.get_attribute("data-action"));
        if let Some(message) = action.as_deref().and_then(Msg::of_action) {
            clicked.borrow_mut().click(message);
        }
    });
    browser::every_frame(move |now_ms| app.borrow_mut().frame(now_ms));
}

impl App {
    /// WebKit allows the clipboard only during the click itself, so this does not wait for a frame.
    fn click(&mut self, message: Msg) {
        browser::commit_typing();
        self.inbox.send(message);
        self.apply_messages();
    }

    fn apply_messages(&mut self) {
        for message in self.inbox.take() {
            if let Some(effect) = self.model.update(message) {
                self.perform(effect);
            }
        }
    }

    fn frame(&mut self, now_ms: f64) {
        let started_ms = self.clock.now();
        self.apply_messages();
        let previous_ms = self.previous_frame_ms.replace(now_ms);
        let elapsed_secs = (now_ms - previous_ms.unwrap_or(now_ms)) / 1000.0;
        // Asking would have the page laid out before there is anything on it.
        self.model.live.is_in_view = previous_ms.is_some() && panels::is_live_in_view();
        self.model
            .tick(elapsed_secs.clamp(0.0, LONGEST_FRAME_SECS), &|| self.clock.now() - started_ms);
        self.first_screen.render(&self.model);
        if previous_ms.is_some() {
            let rest = self.rest.get_or_insert_with(|| Rest::new(&self.inbox));
            rest.render(&mut self.first_screen, &self.model, now_ms);
        }
        self.search.take_if(|_| self.model.tuner.progress().is_none());
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::CopyLink { fragment, done } => {
                self.copy(&panels::address_with(&fragment), done)
            }
            Effect::CopyExport => {
                let deadline = self.clock.now() + CATCH_UP_MS;
                self.model.run_races(0.0, &|| self.clock.now() < deadline);
                let text = self.model.export(self.model.export_format).text();
                self.copy(&text, "The export is on the clipboard.");
            }
            Effect::BringIntoView(selector) => El::get(selector).bring_into_view(),
            Effect::Focus(selector) => _ = El::get(selector).focus(),
            Effect::Reveal(selector) => El::get(selector).reveal(),
            Effect::SaveChart(chart) => panels::save_chart(chart),
            Effect::SaveCsv(csv) => {
                files::save("quotapace-race.csv", &files::url_of(&csv, "text/csv"))
            }
            Effect::Read(text) => self.reader.read(text),
            Effect::Search(goal) => {
                self.search = Search::start(goal, self.model.form.setup(), &self.inbox)
            }
        }
    }

    fn copy(&self, text: &str, done: &'static str) {
        const REFUSED: &str =
            "The browser refused the clipboard. Copy from the page or the address bar.";
        let inbox = self.inbox.clone();
        files::copy(text, move |copied| {
            inbox.send(Msg::Toast(if copied { done } else { REFUSED }.into()))
        });
    }
}
