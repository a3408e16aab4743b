use std::sync::Arc;
use std::time::SystemTime;

use pyo3::prelude::*;
use quotapace_binding::{CallId, Step, input};
use quotapace_core::Time;
use quotapace_http::{Classifier, Provider};

use crate::convert::{self, invalid, rejection};
use crate::shared::Shared;

/// One call, from asking to its end. It ends at the latest when it is collected.
#[pyclass(frozen, module = "quotapace._core")]
pub(crate) struct Call {
    pub shared: Arc<Shared>,
    pub id: CallId,
    #[pyo3(get)]
    pub has_wishes: bool,
}

#[pymethods]
impl Call {
    fn claim(&self) -> PyResult<bool> {
        let claimed = self.shared.locked(|state, now| state.desk.claim(now, self.id));
        claimed.map_err(|rejected| rejection(&rejected))
    }

    fn look(&self, py: Python, home: usize, bell: Py<PyAny>) -> PyResult<Option<f64>> {
        self.shared.serve(py)?;
        let bell = Arc::new(bell);
        let sleep = self.shared.locked(|state, now| {
            let waits = !state.desk.claim(now, self.id)?;
            let deadline = state.desk.next_deadline();
            Ok(waits.then(|| match state.sleepers.lie_down(home, self.id, &bell, deadline) {
                Time::NEVER => f64::INFINITY,
                wakes_at => wakes_at.secs_since(now),
            }))
        });
        sleep.map_err(|rejected| rejection(&rejected))
    }

    #[pyo3(signature = (status, headers, body = None))]
    fn answer(
        &self,
        py: Python,
        status: u16,
        headers: &Bound<PyAny>,
        body: Option<&[u8]>,
    ) -> PyResult<&'static str> {
        let headers = convert::headers(headers)?;
        let head = input::head(status, &headers, SystemTime::now());
        let step = self.shared.update(py, |state, now| state.desk.answer(now, self.id, head, body));
        Ok(match step? {
            Step::ReadBody => "read_body",
            Step::Resend => "resend",
            Step::Deliver => "deliver",
            Step::Watch => "watch",
            Step::LastWord => "last_word",
        })
    }

    fn resends_broken(&self, py: Python) -> PyResult<bool> {
        self.shared.update(py, |state, now| state.desk.resends_broken(now, self.id))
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
        let reading =
            Provider::Standard.classify(&input::head(status, &headers, SystemTime::now()));
        self.shared.update(py, |state, now| state.desk.report(now, self.id, &reading.feedback))
    }

    fn settle(&self, py: Python, cost: f64) -> PyResult<()> {
        let actual = input::cost(cost).map_err(invalid)?;
        self.shared.update(py, |state, now| state.desk.settle(now, self.id, actual))
    }

    fn end(&self, py: Python) -> PyResult<()> {
        self.shared.update(py, |state, now| state.end(now, self.id)).map(drop)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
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
