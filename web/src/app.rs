//! Once a frame: apply the messages, move time on, redraw what changed.

use wasm_bindgen::prelude::*;
use web_sys::Event;

use crate::browser::{self, El, Inbox, Look, files};
use crate::panels::{self, Panels};
use crate::state::{Effect, Model, Msg, Phase};
use crate::workers::Search;

/// The most time that one frame may stand for, so that a tab that was hidden does not leap.
const LONGEST_FRAME_SECS: f64 = 0.1;

struct App {
    inbox: Inbox,
    model: Model,
    panels: Panels,
    search: Option<Search>,
    clock: web_sys::Performance,
    previous_frame_ms: Option<f64>,
}

pub fn start() {
    let inbox = Inbox::default();
    El::root().on("click", &inbox, |event: Event| {
        Msg::of_action(&El::around(&event, "[data-action]")?.get_attribute("data-action")?)
    });
    let mut app = App {
        model: Model::new(browser::matches_media("(prefers-reduced-motion: reduce)")),
        panels: Panels::new(&inbox),
        inbox,
        search: None,
        clock: browser::window().performance().expect_throw("the window has a clock"),
        previous_frame_ms: None,
    };
    browser::every_frame(move |now_ms| app.frame(now_ms));
}

impl App {
    fn frame(&mut self, now_ms: f64) {
        let (started_ms, look) = (self.clock.now(), Look::current());
        let messages = self.inbox.take().into_iter();
        let effects: Vec<_> = messages.filter_map(|message| self.model.update(message)).collect();

        let elapsed_secs =
            (now_ms - self.previous_frame_ms.replace(now_ms).unwrap_or(now_ms)) / 1000.0;
        self.model
            .tick(elapsed_secs.clamp(0.0, LONGEST_FRAME_SECS), &|| self.clock.now() - started_ms);
        self.panels.render(&self.model, &look, now_ms);

        effects.into_iter().for_each(|effect| self.perform(effect));
        self.search.take_if(|_| !matches!(self.model.tuner.phase, Phase::Searching(_)));
    }

    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::CopyLink { fragment, done } => {
                self.copy(&panels::address_with(&fragment), done)
            }
            Effect::Copy { text, done } => self.copy(&text, done),
            Effect::Reveal(selector) => El::get(selector).reveal(),
            Effect::SaveChart(chart) => self.panels.save_chart(chart),
            Effect::SaveCsv(csv) => {
                files::save("quotapace-race.csv", &files::url_of(&csv, "text/csv"))
            }
            Effect::Search(tuner) => {
                let search = Search::start(*tuner, self.model.form.setup(), &self.inbox);
                self.search = search.inspect_err(|_| self.inbox.send(Search::failure())).ok();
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
