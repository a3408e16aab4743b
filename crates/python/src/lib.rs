//! `quotapace._core`, on which the Python files beside it are built.
#![cfg(feature = "python")]

mod call;
mod convert;
mod limiter;
mod shared;
mod sleepers;

// A fork must find no lock held, and the GIL sees to that.
#[pyo3::pymodule(gil_used = true)]
mod _core {
    use quotapace_core::Settings;
    use quotapace_http::{Answer, Attempts, Next, Wishes};

    #[pymodule_export]
    use crate::call::Call;
    #[pymodule_export]
    use crate::limiter::{Client, Core};

    #[pymodule_export]
    const BODY_LIMIT: usize = Answer::BODY_LIMIT;
    #[pymodule_export]
    const BODY_PATIENCE: f64 = Answer::BODY_PATIENCE.as_secs_f64();
    #[pymodule_export]
    const LAST_WORD: (&str, &str) = Next::LAST_WORD;
    #[pymodule_export]
    const MAX_SETTINGS_BYTES: usize = Settings::MAX_BYTES;
    #[pymodule_export]
    const UPLOAD_MEMORY: usize = Attempts::UPLOAD_MEMORY;
    #[pymodule_export]
    const USUAL_ATTEMPTS: u32 = Attempts::USUAL;
    #[pymodule_export]
    const WISH_HEADERS: [&str; 2] = Wishes::HEADERS;
}
