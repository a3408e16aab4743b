//! The page's side of `bin/tuner.rs`.

use js_sys::{Array, Uint8Array};
use quotapace_planner::tuner::{Goal, Outcome};
use quotapace_planner::{Setup, link};
use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent, Worker};

use super::start::start;
use crate::browser::{Inbox, listen, window};
use crate::state::{Msg, News};

const FAILED: &str = "A Web Worker could not start or ran out of memory. Try “quotapace tune”.";

/// A running search. Dropping it ends its worker, and with that the worker's own.
pub struct Search(Worker);

impl Search {
    pub fn start(goal: Goal, setup: &Setup, inbox: &Inbox) -> Option<Self> {
        let fail = |inbox: &Inbox| inbox.send(Msg::TunerNews(News::Failed(FAILED.into())));
        let Some(worker) = start("tuner") else {
            fail(inbox);
            return None;
        };
        let plain = "it is plain numbers";
        let request = Array::of4(
            &link::write(setup).into(),
            &Uint8Array::from(&postcard::to_allocvec(&setup.scenario.trace).expect(plain)[..]),
            &Uint8Array::from(&postcard::to_allocvec(&goal).expect(plain)[..]),
            &window().navigator().hardware_concurrency().into(),
        );
        let (asked, heard, failed) = (worker.clone(), inbox.clone(), inbox.clone());
        listen(&worker, "message", move |event: MessageEvent| match event.data() {
            ready if ready.is_null() => asked.post_message(&request).unwrap_throw(),
            news => heard.send(Msg::TunerNews(news_of(news))),
        });
        listen(&worker, "error", move |_: Event| fail(&failed));
        Some(Self(worker))
    }
}

fn news_of(news: JsValue) -> News {
    if let Some(done) = news.as_f64() {
        return News::Progress(done);
    }
    let end = postcard::from_bytes::<Result<Outcome, String>>(&Uint8Array::from(news).to_vec());
    match end.unwrap_or(Err(FAILED.into())) {
        Ok(outcome) => News::Found(outcome.into()),
        Err(cause) => News::Failed(cause),
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        self.0.terminate();
    }
}
