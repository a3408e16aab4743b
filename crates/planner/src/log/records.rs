//! CSV records, or whole lines, from chunks of any size.

use std::borrow::Cow;

use csv_core::ReadRecordResult;

use super::LogError;
use quotapace_sim::figures::grouped;

pub(super) const MAX_ROW_BYTES: usize = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;

pub(super) struct Records {
    csv: csv_core::Reader,
    /// The cells of the record in progress, back to back, and where each ends.
    text: Vec<u8>,
    text_len: usize,
    ends: Vec<usize>,
    ends_len: usize,
    /// The row of the last whole record.
    row: u64,
}

pub(super) struct Record<'a> {
    pub row: u64,
    /// At least one, each without the space around it.
    pub cells: Vec<Cow<'a, str>>,
}

impl Records {
    /// With no delimiter, each line is one cell.
    pub fn new(delimiter: Option<u8>) -> Self {
        let mut csv = csv_core::ReaderBuilder::new();
        csv.delimiter(delimiter.unwrap_or(0)).quoting(delimiter.is_some());
        Self {
            csv: csv.build(),
            text: vec![0; MAX_ROW_BYTES],
            text_len: 0,
            ends: vec![0; MAX_COLUMNS],
            ends_len: 0,
            row: 0,
        }
    }

    /// Consumes `input` up to the end of the next record, or all of it if none ends there.
    pub fn next(&mut self, input: &mut &[u8]) -> Result<Option<Record<'_>>, LogError> {
        if input.is_empty() {
            return Ok(None); // The parser would take that for the end of the file.
        }
        let (text, ends) = (&mut self.text[self.text_len..], &mut self.ends[self.ends_len..]);
        let (result, read, text_len, ends_len) = self.csv.read_record(input, text, ends);
        let ended_line = input[..read].ends_with(b"\n");
        *input = &input[read..];
        self.text_len += text_len;
        self.ends_len += ends_len;
        match result {
            ReadRecordResult::InputEmpty | ReadRecordResult::End => Ok(None),
            ReadRecordResult::Record => {
                // The parser counts line feeds, which a file of carriage returns has none of.
                self.row = (self.csv.line() - u64::from(ended_line)).max(self.row + 1);
                self.text_len = 0;
                let ends = &self.ends[..std::mem::take(&mut self.ends_len)];
                let mut start = 0;
                let next = |&end| cell(&self.text[std::mem::replace(&mut start, end)..end]);
                Ok(Some(Record { row: self.row, cells: ends.iter().map(next).collect() }))
            }
            ReadRecordResult::OutputFull | ReadRecordResult::OutputEndsFull => {
                Err(LogError::new(row_limits()).in_row(self.row + 1))
            }
        }
    }

    /// After the file's last line break, fails if a quote has swallowed the rows after it.
    pub fn check_closed(&self) -> Result<(), LogError> {
        if self.text_len > 0 {
            return Err(LogError::new("a quote is opened and never closed").in_row(self.row + 1));
        }
        Ok(())
    }
}

impl Record<'_> {
    /// Whether there is nothing from `column` on.
    pub fn is_blank_from(&self, column: usize) -> bool {
        self.cells.iter().skip(column).all(|cell| cell.is_empty())
    }
}

/// The cause for a row that does not end.
pub(super) fn row_limits() -> String {
    let [bytes, cells] = [MAX_ROW_BYTES, MAX_COLUMNS].map(|most| grouped(most as f64));
    format!(
        "a row may have {bytes} bytes and {cells} cells, and this one has more; is a quote left open?"
    )
}

fn cell(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.trim_matches(is_padding).into(),
        // A character for each byte, so that names in a legacy encoding stay distinct.
        Err(_) => bytes.trim_ascii().iter().copied().map(char::from).collect(),
    }
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}')
}
