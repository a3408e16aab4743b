//! The page's side of `bin/tuner.rs`.

use js_sys::Array;
use quotapace_planner::tuner::{Goal, Outcome};
use quotapace_planner::{Setup, link};
use wasm_bindgen::prelude::*;

use super::running::Running;
use super::wire::{decoded, encoded};
use crate::browser::{Inbox, window};
use crate::state::{Msg, News};

const FAILED: &str = "A Web Worker could not start or ran out of memory. Try “quotapace tune”.";

/// A running search. Dropping it ends its worker.
pub struct Search {
    _worker: Running,
}

impl Search {
    pub fn start(goal: Goal, setup: &Setup, inbox: &Inbox) -> Option<Self> {
        let request = Array::of4(
            &link::write(setup).into(),
            &encoded(&setup.scenario.trace),
            &encoded(&goal),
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
    match decoded::<Result<Outcome, String>>(news).unwrap_or(Err(FAILED.into())) {
        Ok(outcome) => News::Found(outcome.into()),
        Err(cause) => News::Failed(cause),
    }
}
