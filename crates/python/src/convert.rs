//! Between Python's values and Rust's.

use std::fmt::Display;

use http::HeaderMap;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use quotapace_binding::input;

pyo3::import_exception!(quotapace._rejected, Rejected);

pub(crate) fn invalid(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub(crate) fn rejection(rejected: &quotapace_core::Rejected) -> PyErr {
    let retry_after = rejected.retry_after().map(|wait| wait.as_secs_f64());
    Rejected::new_err((rejected.to_string(), rejected.reason().code(), retry_after))
}

/// From pairs of texts or of bytes.
pub(crate) fn headers(pairs: &Bound<PyAny>) -> PyResult<HeaderMap> {
    let mut headers = input::no_headers();
    for pair in pairs.try_iter()? {
        let (name, value): (Bound<PyAny>, Bound<PyAny>) = pair?.extract()?;
        input::add_header(&mut headers, bytes(&name), bytes(&value));
    }
    Ok(headers)
}

/// Empty for what is neither bytes nor a valid text.
pub(crate) fn bytes<'a>(value: &'a Bound<PyAny>) -> &'a [u8] {
    let of_text = || Some(value.cast::<PyString>().ok()?.to_str().ok()?.as_bytes());
    value.cast::<PyBytes>().ok().map(|bytes| bytes.as_bytes()).or_else(of_text).unwrap_or_default()
}

/// Empty for what is not text in either form.
pub(crate) fn text<'a>(value: &'a Bound<PyAny>) -> &'a str {
    str::from_utf8(bytes(value)).unwrap_or_default()
}
