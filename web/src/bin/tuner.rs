//! Tunes in Web Workers. It is a module of its own, so that a visitor who does not tune never
//! fetches it.
//!
//! A worker says `null` when it runs. One that is sent `[link, trace, goal, cores]` leads a search:
//! it sends the part that is done as numbers, and last a `Result` of the outcome. It starts others,
//! which are sent `[link, trace]`, and then answer each job with its report. What is neither text nor
//! a number goes as postcard's bytes.

#[path = "../workers/start.rs"]
mod start;
mod worker;

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Array;
use quotapace_planner::link;
use quotapace_planner::tuner::{Job, Outcome, Tuner};
use wasm_bindgen::prelude::*;
use web_sys::Worker;
use worker::wire::{decoded, encoded};
use worker::{listener, scope, send, serve};

const MAX_WORKERS: usize = 8;

fn main() {
    serve(|request| {
        let request: Array = request.unchecked_into();
        let link = link::read(&request.get(0).as_string().unwrap_throw());
        let mut setup = link.expect("the page writes good links").setup;
        setup.scenario.trace = decoded(request.get(1)).unwrap_throw();
        let Some(cores) = request.get(3).as_f64() else {
            let work =
                move |job| send(&encoded(&decoded::<Job>(job).unwrap_throw().run(&setup.scenario)));
            return scope().set_onmessage(Some(&listener(work)));
        };
        match Tuner::new(&setup, decoded(request.get(2)).unwrap_throw()) {
            Ok(tuner) => Crew::hire(tuner, request.slice(0, 2), cores as usize),
            Err(error) => finish(Err(format!("{error}."))),
        }
    });
}

struct Crew {
    tuner: Tuner,
    world: Array,
    idle: Vec<Worker>,
}

impl Crew {
    /// An error in a worker goes on up to the page by itself.
    fn hire(tuner: Tuner, world: Array, cores: usize) {
        let crew = Rc::new(RefCell::new(Self { tuner, world, idle: Vec::new() }));
        for _ in 0..cores.clamp(1, MAX_WORKERS) {
            let worker = start::start("tuner").unwrap_throw();
            let (crew, heard) = (crew.clone(), worker.clone());
            worker.set_onmessage(Some(&listener(move |data| crew.borrow_mut().hear(&heard, data))));
        }
    }

    fn hear(&mut self, worker: &Worker, message: JsValue) {
        if message.is_null() {
            worker.post_message(&self.world).unwrap_throw();
        } else {
            self.tuner.accept(decoded(message).unwrap_throw());
        }
        self.idle.push(worker.clone());
        while let Some(idle) = self.idle.last()
            && let Some(job) = self.tuner.next_job()
        {
            idle.post_message(&encoded(&job)).unwrap_throw();
            self.idle.pop();
        }
        match self.tuner.outcome() {
            Some(outcome) => finish(Ok(outcome)),
            None => send(&self.tuner.progress().into()),
        }
    }
}

fn finish(end: Result<&Outcome, String>) {
    send(&encoded(&end));
}
