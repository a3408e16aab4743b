//! The desk behind its lock, and all that must follow a change to it.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use quotapace_binding::{CallId, Desk, Level, Line};
use quotapace_core::Time;

use crate::sleepers::{Bell, Sleepers};

pub(crate) struct Shared {
    /// When the time was [`Time::ZERO`].
    origin: Instant,
    state: Mutex<State>,
    /// `logging.Logger.log`.
    log: Py<PyAny>,
}

pub(crate) struct State {
    pub desk: Desk,
    pub sleepers: Sleepers,
}

/// What is done once the lock is free.
struct News {
    bells: Vec<(CallId, Bell)>,
    lines: Vec<Line>,
}

impl Shared {
    pub fn new(desk: Desk, log: Py<PyAny>) -> Self {
        let state = Mutex::new(State { desk, sleepers: Sleepers::default() });
        Self { origin: Instant::now(), state, log }
    }

    /// Runs `change`, then wakes the calls that are due. `change` must neither make nor drop a
    /// Python object: that can run any code, and so end another call under the same lock.
    pub fn update<R>(&self, py: Python, change: impl FnOnce(&mut State, Time) -> R) -> PyResult<R> {
        let (result, news) = self.locked(|state, now| (change(state, now), state.serve(now)));
        if !news.bells.is_empty() || !news.lines.is_empty() {
            self.tell(py, news)?;
        }
        Ok(result)
    }

    /// As [`update`](Self::update), for a change that makes nothing due.
    pub fn locked<R>(&self, change: impl FnOnce(&mut State, Time) -> R) -> R {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state, Time::ZERO + self.origin.elapsed())
    }

    #[cold]
    fn tell(&self, py: Python, News { bells, mut lines }: News) -> PyResult<()> {
        let (mut bells, mut interrupt) = (VecDeque::from(bells), Ok(()));
        while let Some((id, bell)) = bells.pop_front() {
            let Err(error) = bell.call0(py) else { continue };
            if error.is_instance_of::<PyRuntimeError>(py) {
                // Its loop is closed, so its turn goes to the next call.
                let (_bell, more) =
                    self.locked(|state, now| (state.end(now, id), state.serve(now)));
                bells.extend(more.bells);
                lines.extend(more.lines);
            } else {
                // Ctrl-C is for this thread, and must not cost another its turn.
                interrupt = Err(error);
                _ = bell.call0(py);
            }
        }
        interrupt?;
        lines.into_iter().try_for_each(|line| self.log(py, line))
    }

    fn log(&self, py: Python, line: Line) -> PyResult<()> {
        let level = match line.level {
            Level::Debug => 10,
            Level::Info => 20,
            Level::Warning => 30,
        };
        self.log.call1(py, (level, line.text)).map(drop)
    }
}

impl State {
    #[must_use = "the bell is dropped outside the lock"]
    pub fn end(&mut self, now: Time, id: CallId) -> Option<Bell> {
        self.desk.end(now, id);
        self.sleepers.remove(id)
    }

    fn serve(&mut self, now: Time) -> News {
        let woken = self.desk.serve(now).into_iter();
        let mut bells: Vec<_> =
            woken.filter_map(|id| Some((id, self.sleepers.remove(id)?))).collect();
        bells.extend(self.sleepers.watchers_to_wake(self.desk.next_deadline()));
        News { bells, lines: self.desk.take_log() }
    }
}
