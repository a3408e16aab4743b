//! Request logs, read into a trace.
//!
//! The start of a file shows its layout and what its columns hold. From those and the user's
//! [`Choice`] follows which column is which, or a question. Then the rows stream through.

mod access_log;
mod choice;
mod clock;
mod columns;
mod dates;
mod json_lines;
mod layout;
mod names;
mod number;
mod reader;
mod records;
mod rows;
mod summary;

use serde::{Deserialize, Serialize};

pub use choice::{Choice, Filter, Part};
pub use columns::Column;
pub use json_lines::is_json_lines;
pub use reader::{Outcome, read};
pub use summary::Reading;

const SECOND: i64 = 1_000_000_000;

/// Why a file cannot be replayed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
#[error("{}{cause}", row.map(|row| format!("row {row}: ")).unwrap_or_default())]
pub struct LogError {
    /// The line of the file, counted from 1, where one is at fault.
    pub row: Option<u64>,
    /// What is wrong, and where possible how to mend it.
    pub cause: String,
    /// The part of the [`Choice`] that may get past this.
    pub part: Option<Part>,
    /// Nothing is wrong with the file: `cause` asks the user to settle `part`.
    pub is_question: bool,
}

impl LogError {
    fn new(cause: impl Into<String>) -> Self {
        Self { row: None, cause: cause.into(), part: None, is_question: false }
    }

    fn in_row(self, row: u64) -> Self {
        Self { row: Some(row), ..self }
    }
}

impl Part {
    fn error(self, cause: impl Into<String>) -> LogError {
        LogError { part: Some(self), ..LogError::new(cause) }
    }

    fn question(self, text: String) -> LogError {
        LogError { is_question: true, ..self.error(text) }
    }
}
