//! Recorded traffic: a CSV of request times, replayed in place of the random demand.
//!
//! ```
//! let mut reader = quotapace_sim::trace::Reader::default();
//! reader.feed(b"time,cost\n2027-01-15T08:00:00Z,2\n2027-01-15T08:")?;
//! reader.feed(b"00:30Z,5\n")?;
//! let trace = reader.finish()?.trace;
//! assert_eq!((trace.requests(), trace.units(), trace.span_secs()), (2, 7, 30.0));
//! # Ok::<(), quotapace_sim::trace::TraceError>(())
//! ```

mod bytes;
mod clock;
mod dates;
mod header;
mod names;
mod number;
mod reader;
mod records;
mod replay;
mod rows;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use reader::{MAX_BYTES, Reader, Reading};
pub(crate) use replay::Replay;
pub use rows::MAX_ROWS;

use crate::due::Due;
use crate::request::{NANOS_PER_SEC, Request};

/// The requests of a trace. Clones share them.
#[derive(Clone, PartialEq, Eq)]
pub struct Trace(Arc<Requests>);

#[derive(Default, PartialEq, Eq)]
struct Requests {
    /// By the whole second of the file's own clock, in any order within it. Filing each row as it
    /// is read spares a sort of the whole file, which would stall the page.
    seconds: BTreeMap<i64, Vec<Due>>,
    /// The earliest and the latest time on that clock, in nanoseconds.
    first: i64,
    last: i64,
    count: u64,
    units: u64,
    most_in_a_second: u64,
    /// For each instance in order of appearance, the rank of its name, which no order of rows
    /// changes. Empty without an instance column.
    ranks: Vec<u8>,
}

/// Why a file cannot be replayed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", row.map(|row| format!("row {row}: ")).unwrap_or_default())]
pub struct TraceError {
    /// The line of the file, counted from 1, where one is at fault.
    pub row: Option<u64>,
    /// What is wrong, and where possible how to mend it.
    pub cause: String,
}

impl TraceError {
    fn of_file(cause: impl Into<String>) -> Self {
        Self { row: None, cause: cause.into() }
    }

    fn in_row(row: u64, cause: impl Into<String>) -> Self {
        Self { row: Some(row), cause: cause.into() }
    }
}

impl Trace {
    /// How many requests it holds.
    pub fn requests(&self) -> u64 {
        self.0.count
    }

    /// The sum of their costs.
    pub fn units(&self) -> u64 {
        self.0.units
    }

    /// The seconds from the first to the last.
    pub fn span_secs(&self) -> f64 {
        (self.0.last - self.0.first) as f64 / NANOS_PER_SEC as f64
    }

    /// The whole seconds that a replay takes.
    pub fn length(&self) -> u32 {
        self.span_secs() as u32 + 1
    }

    /// The mean rate over the replay.
    pub fn units_per_minute(&self) -> f64 {
        self.0.units as f64 * 60.0 / f64::from(self.length())
    }

    /// How many instances it names, if it has such a column.
    pub fn instances(&self) -> Option<u32> {
        Some(self.0.ranks.len() as u32).filter(|&count| count > 0)
    }

    pub(crate) fn peak_requests_per_sec(&self) -> f64 {
        self.0.most_in_a_second as f64
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trace({} requests in {} s)", self.requests(), self.span_secs())
    }
}

impl Requests {
    fn add(&mut self, nanos: i64, request: Request) {
        let (second, offset) = split_second(nanos);
        let dues = match self.seconds.last_entry() {
            Some(latest) if *latest.key() == second => latest.into_mut(),
            _ => self.seconds.entry(second).or_default(),
        };
        dues.push(Due::new(offset, request));
        self.most_in_a_second = self.most_in_a_second.max(dues.len() as u64);
        if self.count == 0 {
            (self.first, self.last) = (nanos, nanos);
        }
        (self.first, self.last) = (self.first.min(nanos), self.last.max(nanos));
        self.count += 1;
        self.units += u64::from(request.cost());
    }
}

/// A time's whole second, and the nanoseconds past it.
fn split_second(nanos: i64) -> (i64, u32) {
    (nanos.div_euclid(SECOND), nanos.rem_euclid(SECOND) as u32)
}

const SECOND: i64 = NANOS_PER_SEC as i64;
