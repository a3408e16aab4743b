use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;
use quotapace_binding::{CallId, Desk, Step, Turn, input};
use quotapace_core::{OptionError, Time};
use quotapace_http::Ending;

use crate::convert::{self, invalid, rejection};
use crate::shared::{Shared, State};

/// One call, from asking to its end. It ends at the latest when it is collected.
#[pyclass(frozen, module = "quotapace._core")]
pub(crate) struct Call {
    shared: Arc<Shared>,
    id: CallId,
    #[pyo3(get)]
    has_wishes: bool,
    /// Whether its first attempt may be sent with no wait.
    #[pyo3(get)]
    is_granted: bool,
    has_ended: AtomicBool,
}

impl Call {
    /// The call that `ask` begins.
    pub fn new(
        py: Python,
        shared: &Arc<Shared>,
        has_wishes: bool,
        ask: impl FnOnce(&mut Desk, Time) -> Result<CallId, OptionError>,
    ) -> PyResult<Self> {
        let asked = shared.locked(|State { desk, .. }, now| {
            ask(desk, now)
                .map(|id| (id, desk.claim(now, id) == Ok(Turn::Now), desk.next_deadline()))
        });
        let (id, is_granted, deadline) = asked.map_err(invalid)?;
        let (shared, has_ended) = (Arc::clone(shared), false.into());
        // Made first, so that it ends if Ctrl-C comes while others are woken.
        let call = Self { shared, id, has_wishes, is_granted, has_ended };
        if deadline < Time::NEVER {
            call.shared.update(py, |_, _| ())?;
        }
        Ok(call)
    }
}

#[pymethods]
impl Call {
    fn look(&self, py: Python, home: usize, bell: Py<PyAny>) -> PyResult<Option<f64>> {
        self.shared.update(py, |_, _| ())?;
        let bell = Arc::new(bell);
        let sleep = self.shared.locked(|state, now| {
            let waits = state.desk.claim(now, self.id)? != Turn::Now;
            let deadline = state.desk.next_deadline();
            Ok(waits.then(|| match state.sleepers.lie_down(home, self.id, &bell, deadline) {
                Time::NEVER => f64::INFINITY,
                wakes_at => wakes_at.secs_since(now),
            }))
        });
        sleep.map_err(|rejected| rejection(&rejected))
    }

    #[pyo3(signature = (status, headers, body = None))]
    fn answer<'py>(
        &self,
        py: Python<'py>,
        status: u16,
        headers: &Bound<PyAny>,
        body: Option<&[u8]>,
    ) -> PyResult<Bound<'py, PyString>> {
        let headers = convert::headers(headers)?;
        let head = input::head(status, &headers, SystemTime::now());
        let step = self.shared.update(py, |state, now| state.desk.answer(now, self.id, head, body));
        let name = match step? {
            Step::ReadBody => intern!(py, "read_body"),
            Step::Resend => intern!(py, "resend"),
            Step::Done => {
                self.has_ended.store(true, Relaxed);
                intern!(py, "done")
            }
            Step::Deliver => intern!(py, "deliver"),
            Step::Watch => intern!(py, "watch"),
            Step::LastWord => intern!(py, "last_word"),
        };
        Ok(name.clone())
    }

    fn resends_broken(&self, py: Python, is_unsent: bool) -> PyResult<bool> {
        let ending = if is_unsent { Ending::Unsent } else { Ending::Broken };
        self.shared.update(py, |state, now| state.desk.resends(now, self.id, ending))
    }

    fn watch(&self, py: Python, piece: &[u8]) -> PyResult<()> {
        self.shared.update(py, |state, now| state.desk.watch(now, self.id, piece))
    }

    fn report(&self, py: Python, outcome: &str, retry_after: Option<f64>) -> PyResult<()> {
        let feedback = input::feedback(outcome, retry_after).map_err(invalid)?;
        self.shared.update(py, |state, now| state.desk.report(now, self.id, &feedback))
    }

    fn report_response(&self, py: Python, status: u16, headers: &Bound<PyAny>) -> PyResult<()> {
        let headers = convert::headers(headers)?;
        let head = input::head(status, &headers, SystemTime::now());
        self.shared.update(py, |state, now| state.desk.report_response(now, self.id, &head))
    }

    fn settle(&self, py: Python, cost: f64) -> PyResult<()> {
        let actual = input::cost(cost).map_err(invalid)?;
        self.shared.update(py, |state, now| state.desk.settle(now, self.id, actual))
    }

    fn end(&self, py: Python) -> PyResult<()> {
        self.has_ended.store(true, Relaxed);
        self.shared.update(py, |state, now| state.end(now, self.id)).map(drop)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        if *self.has_ended.get_mut() {
            return;
        }
        Python::try_attach(|py| {
            // It may be collected while an exception is on its way.
            let raised = PyErr::take(py);
            if let Err(error) = self.end(py) {
                error.write_unraisable(py, None);
            }
            if let Some(raised) = raised {
                raised.restore(py);
            }
        });
    }
}
