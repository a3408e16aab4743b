use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use pyo3::prelude::*;
use quotapace_binding::{Desk, Request, input};
use quotapace_core::Loaded;
use quotapace_http::{Provider, Wishes};

use crate::call::Call;
use crate::convert::{self, invalid};
use crate::shared::Shared;

/// What a `Limiter` holds.
#[pyclass(frozen, weakref, module = "quotapace._core")]
pub(crate) struct Core(Arc<Shared>);

#[pymethods]
impl Core {
    #[staticmethod]
    fn with_options(py: Python, name: &str, json: &str, log: Py<PyAny>) -> PyResult<Self> {
        Self::new(py, name, input::options(json).map_err(invalid)?, log)
    }

    #[staticmethod]
    fn with_settings(
        py: Python,
        name: Option<String>,
        file: &[u8],
        variables: Vec<(Bound<PyAny>, Bound<PyAny>)>,
        log: Py<PyAny>,
    ) -> PyResult<Self> {
        let variables = variables
            .iter()
            .map(|(variable, value)| (convert::text(variable), convert::text(value)));
        let (name, loaded) = input::settings(file, name, variables).map_err(invalid)?;
        Self::new(py, &name, loaded, log)
    }

    #[getter]
    fn name(&self) -> String {
        self.0.locked(|state, _| state.desk.name().into())
    }

    fn acquire(
        &self,
        py: Python,
        cost: f64,
        priority: &str,
        max_wait: Option<f64>,
    ) -> PyResult<Call> {
        let ask = input::ask(cost, priority).map_err(invalid)?;
        let max_wait = input::seconds("max_wait", max_wait).map_err(invalid)?;
        Call::new(py, &self.0, false, |desk, now| Ok(desk.acquire(now, ask, max_wait)))
    }

    fn client(core: Py<Self>, provider: Option<&str>, max_attempts: f64) -> PyResult<Client> {
        Ok(Client {
            core,
            provider: provider.map(Provider::named).transpose().map_err(invalid)?,
            most_attempts: input::attempts(max_attempts).map_err(invalid)?,
        })
    }

    fn status(&self) -> String {
        self.0.locked(|state, now| state.desk.status(now))
    }

    fn resume(&self, py: Python) -> PyResult<()> {
        self.0.update(py, |state, now| state.desk.resume(now))
    }

    fn start_child(&self) {
        self.0.locked(|state, now| {
            state.desk.start_child(now, seed());
            // To drop them would run the parent's tasks to their end.
            std::mem::forget(std::mem::take(&mut state.sleepers));
        });
    }
}

impl Core {
    fn new(py: Python, name: &str, loaded: Loaded, log: Py<PyAny>) -> PyResult<Self> {
        let shared = Shared::new(Desk::new(name, loaded, seed()).map_err(invalid)?, log);
        shared.update(py, |_, _| ())?;
        Ok(Self(Arc::new(shared)))
    }
}

/// A limiter as one HTTP client uses it.
#[pyclass(frozen, module = "quotapace._core")]
pub(crate) struct Client {
    /// A forked child starts only the cores that are alive, and the `Limiter` may be long gone.
    core: Py<Core>,
    provider: Option<&'static Provider>,
    most_attempts: u32,
}

#[pymethods]
impl Client {
    fn request(
        &self,
        method: &str,
        host: &Bound<PyAny>,
        target: &Bound<PyAny>,
        headers: &Bound<PyAny>,
        body: &Bound<PyAny>,
        cost: Option<f64>,
    ) -> PyResult<Call> {
        let py = headers.py();
        let headers = convert::headers(headers)?;
        let has_wishes = Wishes::are_in(&headers);
        let request = Request {
            method,
            host: convert::text(host),
            target: convert::text(target),
            headers,
            cost: cost.map(input::cost).transpose().map_err(invalid)?,
            provider: self.provider,
            most_attempts: self.most_attempts,
            is_timed: false,
        };
        let body = convert::bytes(body);
        Call::new(py, &self.core.get().0, has_wishes, |desk, now| {
            desk.request(now, request, || body.into())
        })
    }
}

/// A child has its parent's `RandomState`.
fn seed() -> u32 {
    RandomState::new().hash_one(std::process::id()) as u32
}
