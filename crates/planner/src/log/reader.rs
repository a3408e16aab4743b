//! A whole file, from its bytes to all that there is to say of it.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytes;
use quotapace_sim::figures::grouped;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::records::MAX_ROW_BYTES;
use super::rows::Rows;
use super::{Choice, Column, LogError, Reading};

const MAX_BYTES: u64 = 4_000_000_000;
/// The layout is looked for in the first chunk, so that must hold the longest row.
const CHUNK_BYTES: u64 = MAX_ROW_BYTES as u64;

/// What came of reading a file.
#[derive(Serialize, Deserialize)]
pub struct Outcome {
    /// The columns to choose from, if they were found.
    pub columns: Vec<Column>,
    /// The choice that was given, with every part filled in that left no doubt.
    pub choice: Choice,
    /// The log, or why there is none.
    pub reading: Result<Reading, LogError>,
}

/// Reads a file of `size` bytes in UTF-8, or in UTF-16 with a byte order mark.
pub fn read(file: impl Read, size: u64, mut choice: Choice) -> Outcome {
    // The last row need not end in a line break.
    let mut text = DecodeReaderBytes::new(file).chain(&b"\n"[..]);
    let mut columns = Vec::new();
    let reading = check_size(size).and_then(|()| stream(&mut text, &mut choice, &mut columns));
    Outcome { columns, choice, reading }
}

fn stream(
    text: &mut impl Read,
    choice: &mut Choice,
    columns: &mut Vec<Column>,
) -> Result<Reading, LogError> {
    let mut chunk = next_chunk(text)?;
    let mut layout = Layout::find(&chunk)?;
    layout.expect_costs(choice.cost.as_deref().unwrap_or_default());
    *columns = Column::all(&layout, &chunk);
    let was_cost_open = choice.cost.is_none();
    let roles = choice.settle(columns).map_err(|error| layout.with_limit_met(error))?;

    let (mut records, mut rows) = (layout.records(), Rows::new(layout, roles));
    // A pipe has no size to refuse it by.
    let mut size = 0;
    while !chunk.is_empty() {
        check_size(size)?;
        size += chunk.len() as u64;
        let mut rest = &chunk[..];
        while let Some(record) = records.next(&mut rest)? {
            rows.add(&record)?;
        }
        chunk = next_chunk(text)?;
    }
    records.check_closed()?;
    columns.extend_from_slice(&rows.late_costs);
    if was_cost_open {
        choice.reopen_cost(&rows.late_costs)?;
    }
    rows.finish(columns)
}

fn next_chunk(text: &mut impl Read) -> Result<Vec<u8>, LogError> {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize);
    let read = text.take(CHUNK_BYTES).read_to_end(&mut chunk);
    read.map(|_| chunk).map_err(|error| LogError::new(error.to_string()))
}

fn check_size(bytes: u64) -> Result<(), LogError> {
    if bytes > MAX_BYTES {
        let most = grouped(MAX_BYTES as f64);
        return Err(LogError::new(format!("a log may have {most} bytes, and this has more")));
    }
    Ok(())
}
