//! The page's side of `bin/text-reader.rs`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use web_sys::{Event, MessageEvent, Worker};

use super::start::start;
use super::wire::{decoded, encoded};
use crate::browser::{Inbox, listen};
use crate::state::{Msg, Text};

const FAILED: &str = "the page’s reader did not arrive. Check the connection, and try again";

/// Starts its worker when there is first something to read, and again after a failure.
#[derive(Clone)]
pub struct TextReader {
    line: Rc<RefCell<Line>>,
    inbox: Inbox,
}

#[derive(Default)]
struct Line {
    worker: Option<Worker>,
    is_ready: bool,
    /// What has yet to be answered, oldest first.
    open: VecDeque<Text>,
}

impl TextReader {
    pub fn new(inbox: &Inbox) -> Self {
        Self { line: Rc::default(), inbox: inbox.clone() }
    }

    pub fn read(&self, text: Text) {
        let mut line = self.line.borrow_mut();
        if line.is_ready {
            line.post(&text);
        }
        line.open.push_back(text);
        line.worker = line.worker.take().or_else(|| self.start());
        if line.worker.is_none() {
            line.fail(&self.inbox);
        }
    }

    fn start(&self) -> Option<Worker> {
        let worker = start("text-reader")?;
        let (heard, failed) = (self.clone(), self.clone());
        listen(&worker, "message", move |event: MessageEvent| {
            heard.line.borrow_mut().hear(event.data(), &heard.inbox)
        });
        listen(&worker, "error", move |_: Event| failed.line.borrow_mut().fail(&failed.inbox));
        Some(worker)
    }
}

impl Line {
    fn post(&self, text: &Text) {
        let request = encoded(&match text {
            Text::Response { text, provider } => ["response", text, provider],
            Text::Settings { json, name } => ["settings", json, name],
        });
        self.worker.iter().for_each(|worker| worker.post_message(&request).unwrap_throw());
    }

    fn hear(&mut self, data: JsValue, inbox: &Inbox) {
        if data.is_null() {
            self.is_ready = true;
            self.open.iter().for_each(|text| self.post(text));
        } else if let Some(text) = self.open.pop_front() {
            inbox.send(answer_to(&text, data));
        }
    }

    fn fail(&mut self, inbox: &Inbox) {
        let Self { worker, open, .. } = std::mem::take(self);
        worker.iter().for_each(Worker::terminate);
        open.iter().for_each(|text| inbox.send(answer_to(text, JsValue::NULL)));
    }
}

/// A `message` that is no answer stands for a failure.
fn answer_to(text: &Text, message: JsValue) -> Msg {
    match text {
        Text::Response { .. } => Msg::Explained(decoded(message).unwrap_or(Err(FAILED.into()))),
        Text::Settings { .. } => Msg::Imported(decoded(message).unwrap_or(Err(FAILED.into()))),
    }
}
