//! The page's side of `bin/tuner.rs`.

use js_sys::{Array, Uint8Array};
use quotapace_planner::tuner::{Goal, Outcome};
use quotapace_planner::{Setup, link};
use wasm_bindgen::prelude::*;

use super::running::Running;
use crate::browser::{Inbox, window};
use crate::state::{Msg, News};

const FAILED: &str = "A Web Worker could not start or ran out of memory. Try “quotapace tune”.";

/// A running search. Dropping it ends its worker.
pub struct Search {
    _worker: Running,
}

impl Search {
    pub fn start(goal: Goal, setup: &Setup, inbox: &Inbox) -> Option<Self> {
        let plain = "it is plain numbers";
        let request = Array::of4(
            &link::write(setup).into(),
            &Uint8Array::from(&postcard::to_allocvec(&setup.scenario.trace).expect(plain)[..]),
            &Uint8Array::from(&postcard::to_allocvec(&goal).expect(plain)[..]),
            &window().navigator().hardware_concurrency().into(),
        );
        let inbox = inbox.clone();
        let hear = move |news: Option<_>| {
            inbox.send(Msg::TunerNews(news.map_or(News::Failed(FAILED.into()), news_of)));
        };
        Some(Self { _worker: Running::start("tuner", request, hear)? })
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
