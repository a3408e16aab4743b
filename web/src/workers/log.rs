//! The page's side of `bin/log-reader.rs`.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, Uint8Array};
use quotapace_planner::log::Choice;
use wasm_bindgen::prelude::*;
use web_sys::{Event, File, MessageEvent, Worker};

use super::start::start;
use crate::browser::listen;
use crate::state::trace::{Job, Stage};

/// A log that is being read. Dropping it ends the worker.
pub struct LogJob {
    worker: Option<Worker>,
    stage: Rc<RefCell<Option<Stage>>>,
}

impl LogJob {
    pub fn start(file: &File, choice: &Choice) -> Self {
        let worker = start("log-reader");
        let stage = Rc::new(RefCell::new(worker.is_none().then_some(Stage::Failed)));
        let choice = postcard::to_allocvec(choice).expect("a choice is plain data");
        let request = Array::of2(file, &Uint8Array::from(&choice[..]));
        if let Some(worker) = &worker {
            let (heard, failed, asked) = (stage.clone(), stage.clone(), worker.clone());
            listen(worker, "message", move |event: MessageEvent| match event.data() {
                ready if ready.is_null() => asked.post_message(&request).unwrap_throw(),
                news => _ = heard.replace(Some(stage_of(news))),
            });
            listen(worker, "error", move |_: Event| _ = failed.replace(Some(Stage::Failed)));
        }
        Self { worker, stage }
    }
}

fn stage_of(news: JsValue) -> Stage {
    let outcome = |bytes: Uint8Array| postcard::from_bytes(&bytes.to_vec()).ok();
    match news.as_f64() {
        Some(part) => Stage::Reading(part),
        None => news.dyn_into().ok().and_then(outcome).map_or(Stage::Failed, Stage::Done),
    }
}

impl Job for LogJob {
    fn news(&mut self) -> Option<Stage> {
        self.stage.take()
    }
}

impl Drop for LogJob {
    fn drop(&mut self) {
        self.worker.iter().for_each(Worker::terminate);
    }
}
