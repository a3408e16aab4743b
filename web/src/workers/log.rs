//! The page's side of `bin/log-reader.rs`.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Array;
use quotapace_planner::log::Choice;
use wasm_bindgen::prelude::*;
use web_sys::File;

use super::running::Running;
use super::wire::{decoded, encoded};
use crate::state::trace::{Job, Stage};

/// A log that is being read. Dropping it ends the worker.
pub struct LogJob {
    _worker: Option<Running>,
    stage: Rc<RefCell<Option<Stage>>>,
}

impl LogJob {
    pub fn start(file: &File, choice: &Choice) -> Self {
        let request = Array::of2(file, &encoded(choice));
        let stage = Rc::new(RefCell::new(None));
        let heard = stage.clone();
        let hear =
            move |news: Option<_>| _ = heard.replace(Some(news.map_or(Stage::Failed, stage_of)));
        Self { _worker: Running::start("log-reader", request, hear), stage }
    }
}

fn stage_of(news: JsValue) -> Stage {
    match news.as_f64() {
        Some(part) => Stage::Reading(part),
        None => decoded(news).map_or(Stage::Failed, Stage::Done),
    }
}

impl Job for LogJob {
    fn news(&mut self) -> Option<Stage> {
        self.stage.take()
    }
}
