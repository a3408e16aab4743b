//! Finds a file's format and the names of its columns, and parts its rows into cells.

use std::borrow::Cow;
use std::collections::BTreeMap;

use quotapace_core::options::text::quoted;

use super::clock::Clock;
use super::json_lines::MAX_DEPTH;
use super::names::{COST, TIME};
use super::records::{Record, Records, row_limits};
use super::{LogError, Part, access_log, json_lines};

/// Where they tie, the last wins: in a file of one column, a comma is then a decimal mark.
const DELIMITERS: [u8; 4] = *b",|\t;";
const MAX_TITLE_ROWS: usize = 100;
/// This many rows show which fields there are, and what each column holds.
const SAMPLE_ROWS: usize = 1000;
const MAX_FIELDS: usize = 1000;

pub(super) enum Format {
    /// With its delimiter.
    Csv(u8),
    /// With the column of each path.
    JsonLines(BTreeMap<String, usize>),
    AccessLog,
}

pub(super) struct Layout {
    pub format: Format,
    /// The header's row, or where there is none, the one before the first request.
    pub header_row: u64,
    /// Each is empty in a CSV that has no header.
    pub names: Vec<String>,
}

/// A row that is not blank.
struct Line {
    row: u64,
    cells: Vec<String>,
}

impl Layout {
    /// Looks through the start of a file.
    pub fn find(head: &[u8]) -> Result<Self, LogError> {
        let whole = lines(head, None, SAMPLE_ROWS);
        // Titles may stand above the rows, and a cell of a CSV may hold a line of any kind.
        let first_of = |fits: fn(&str) -> bool| {
            let fitting: Vec<_> = whole.iter().filter(|line| fits(&line.cells[0])).collect();
            let first = fitting.first()?.row;
            (first == whole[0].row || fitting.len() * 2 > whole.len()).then_some(first - 1)
        };
        if first_of(json_lines::is_object).is_some() {
            return Ok(Self::of_json_lines(&whole));
        } else if let Some(header_row) = first_of(|line| access_log::cells(line).is_some()) {
            let names = access_log::COLUMNS.map(String::from).into();
            return Ok(Self { format: Format::AccessLog, header_row, names });
        }
        let splits = DELIMITERS.map(|each| (each, lines(head, Some(each), MAX_TITLE_ROWS + 2)));
        if let Some(layout) = Self::by_time_column(&splits) {
            return Ok(layout);
        }
        let mut marks = head.iter().filter(|byte| byte.is_ascii_graphic());
        Err(LogError::new(match (marks.next(), marks.next()) {
            _ if head.contains(&0) => {
                "the file is not plain text: unpack it, or save it as CSV in UTF-8"
            }
            (Some(b'{'), _) | (Some(b'['), Some(b'{')) => {
                "the file is JSON, but not JSON Lines, which has one whole object on each line: \
                 jq -c '.[]' makes that of an array"
            }
            (None, _) => "the file is empty",
            _ => match Self::by_width(&splits) {
                Some(layout) => return Ok(layout),
                None => return Err(LogError::new(row_limits()).in_row(1)),
            },
        }))
    }

    /// Adds the chosen costs that are fields which the first rows lack.
    pub fn expect_costs(&mut self, labels: &[String]) {
        let Format::JsonLines(columns) = &mut self.format else { return };
        for label in labels.iter().filter(|label| COST.rank(label).is_some()) {
            if !self.names.iter().any(|name| name.eq_ignore_ascii_case(label)) {
                columns.insert(label.clone(), self.names.len());
                self.names.push(label.clone());
            }
        }
    }

    /// Adds the limit that may be why no column of times was found.
    pub fn with_limit_met(&self, error: LogError) -> LogError {
        let is_deepest = |name: &String| name.split('.').count() >= MAX_DEPTH;
        let limit = match (&self.format, error.part.unwrap_or(Part::Time)) {
            (Format::JsonLines(_), Part::Time) if self.names.len() >= MAX_FIELDS => {
                format!("Only the first {MAX_FIELDS} fields are read.")
            }
            (Format::JsonLines(_), Part::Time) if self.names.iter().any(is_deepest) => {
                format!("Fields are read {MAX_DEPTH} levels deep.")
            }
            (Format::Csv(_), Part::Time) if self.names.len() == 1 => {
                format!("A header may have {MAX_TITLE_ROWS} rows above it.")
            }
            _ => return error,
        };
        LogError { cause: format!("{}. {limit}", error.cause.trim_end_matches('.')), ..error }
    }

    pub fn records(&self) -> Records {
        Records::new(match self.format {
            Format::Csv(delimiter) => Some(delimiter),
            _ => None,
        })
    }

    /// The delimiter that tells how numbers are written. Programs write them as beside commas.
    pub fn delimiter(&self) -> u8 {
        match self.format {
            Format::Csv(delimiter) => delimiter,
            _ => b',',
        }
    }

    /// A row's cells, of which there may be fewer than names. `other` sees each field that is no
    /// column, with its text.
    pub fn cells<'a>(
        &self,
        record: &'a Record,
        mut other: impl FnMut(&str, &str),
    ) -> Result<Cow<'a, [Cow<'a, str>]>, String> {
        let line = &*record.cells[0];
        match &self.format {
            Format::Csv(delimiter) if !record.is_blank_from(self.names.len()) => Err(format!(
                "it has more cells than the header: put quotes around a cell with {} in it",
                quoted(&char::from(*delimiter).to_string())
            )),
            Format::Csv(_) => Ok(Cow::Borrowed(&record.cells)),
            Format::JsonLines(columns) => {
                let mut cells = vec![Cow::from(""); columns.len()];
                json_lines::fields(line, &mut |path, text| match columns.get(path) {
                    Some(&column) => cells[column] = text,
                    None => other(path, &text),
                })
                .ok_or_else(|| format!("{} is not a whole JSON object", quoted(line)))?;
                Ok(cells.into())
            }
            Format::AccessLog => access_log::cells(line)
                .map(Cow::from)
                .ok_or_else(|| format!("{} is not a line of an access log", quoted(line))),
        }
    }

    /// For each column, its cells in the first rows, but for the empty ones.
    pub fn sample(&self, mut head: &[u8]) -> Vec<Vec<String>> {
        let (mut records, mut rows) = (self.records(), 0);
        let mut columns = vec![Vec::new(); self.names.len()];
        while let Ok(Some(record)) = records.next(&mut head)
            && rows < SAMPLE_ROWS
        {
            if record.row > self.header_row
                && record.cells != self.names
                && let Ok(cells) = self.cells(&record, |_, _| ())
            {
                let filled = columns.iter_mut().zip(&*cells).filter(|(_, cell)| !cell.is_empty());
                filled.for_each(|(column, cell)| column.push(cell.to_string()));
                rows += 1;
            }
        }
        columns
    }

    fn of_json_lines(lines: &[Line]) -> Self {
        // A broken object is no title.
        let first = lines.iter().find(|line| line.cells[0].starts_with('{'));
        let header_row = first.map_or(0, |line| line.row - 1);
        let (mut names, mut columns) = (Vec::new(), BTreeMap::new());
        for line in lines {
            json_lines::fields(&line.cells[0], &mut |path, _| {
                if names.len() < MAX_FIELDS && !columns.contains_key(path) {
                    columns.insert(path.to_owned(), names.len());
                    names.push(path.to_owned());
                }
            });
        }
        Self { format: Format::JsonLines(columns), header_row, names }
    }

    /// A title may mention a time too, but only the header has a time right below it.
    fn by_time_column(splits: &[(u8, Vec<Line>)]) -> Option<Self> {
        let headers = splits.iter().flat_map(|(delimiter, lines)| {
            let pairs = lines.windows(2).filter(|pair| names_a_time(&pair[0], &pair[1]));
            // A header that comes again further down counts from where it first stood.
            let first = |pair: &[Line]| lines.iter().find(|line| line.cells == pair[0].cells);
            pairs.filter_map(first).map(|line| (*delimiter, line))
        });
        let (delimiter, line) = headers.max_by_key(|(_, line)| line.cells.len())?;
        Some(Self {
            format: Format::Csv(delimiter),
            header_row: line.row,
            names: line.cells.clone(),
        })
    }

    /// The table starts at the first row that is as wide as the rows in its middle.
    fn by_width(splits: &[(u8, Vec<Line>)]) -> Option<Self> {
        let widths = splits.iter().filter_map(|(delimiter, lines)| {
            Some((lines.get(lines.len() / 2)?.cells.len(), *delimiter, lines))
        });
        let (width, delimiter, lines) = widths.max_by_key(|(width, ..)| *width)?;
        let Line { row, cells } = lines.iter().find(|line| line.cells.len() >= width)?;
        let (header_row, names) = if cells.iter().any(|cell| is_time_or_number(cell)) {
            (row - 1, vec![String::new(); cells.len()])
        } else {
            (*row, cells.clone())
        };
        Some(Self { format: Format::Csv(delimiter), header_row, names })
    }
}

fn lines(mut head: &[u8], delimiter: Option<u8>, most: usize) -> Vec<Line> {
    let mut records = Records::new(delimiter);
    let mut lines = Vec::new();
    while let Ok(Some(record)) = records.next(&mut head)
        && lines.len() < most
    {
        if !record.is_blank_from(0) {
            let cells = record.cells.into_iter().map(Into::into).collect();
            lines.push(Line { row: record.row, cells });
        }
    }
    lines
}

fn is_time_or_number(cell: &str) -> bool {
    Clock::new(None, b';').reads(cell)
}

fn names_a_time(Line { cells, .. }: &Line, below: &Line) -> bool {
    let is_unsplit =
        matches!(&cells[..], [cell] if cell.bytes().any(|byte| DELIMITERS.contains(&byte)));
    let mut pairs = cells.iter().zip(&below.cells);
    !is_unsplit
        && pairs.any(|(name, cell)| TIME.rank(name).is_some() && is_time_or_number(cell))
        // A row of data may hold such a word as well, as in a path /time.
        && !cells.iter().any(|cell| cell.contains(':') && is_time_or_number(cell))
}
