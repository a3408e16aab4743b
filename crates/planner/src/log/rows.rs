//! Turns the records below the header into requests.

use std::borrow::Cow;
use std::num::NonZeroU32;

use quotapace_core::options::text::quoted;
use quotapace_sim::figures::{grouped, span};
use quotapace_sim::scenario::MAX_INSTANCES;
use quotapace_sim::trace::{Builder, Excess, Trace};

use super::choice::Roles;
use super::clock::Clock;
use super::dates::is_time_of_day;
use super::layout::{Format, Layout};
use super::names;
use super::number::{NumberError, Numbers};
use super::records::Record;
use super::summary::{Note, Notes};
use super::{Column, LogError, Part, Reading};

const MOST_LATE_COSTS: usize = 16;

pub(super) struct Rows {
    /// The fields that may be costs, and that the first rows lack.
    pub late_costs: Vec<Column>,
    layout: Layout,
    roles: Roles,
    clock: Clock,
    /// One for each cost column.
    numbers: Vec<Numbers>,
    /// What the row in hand has in those columns.
    costs: Vec<u32>,
    requests: Builder,
    notes: Notes,
}

impl Rows {
    pub fn new(layout: Layout, roles: Roles) -> Self {
        Self {
            clock: Clock::new(names::unit(&layout.names[roles.time]), layout.delimiter()),
            numbers: roles.cost.iter().map(|_| Numbers::for_costs(layout.delimiter())).collect(),
            costs: Vec::new(),
            late_costs: Vec::new(),
            layout,
            roles,
            requests: Builder::default(),
            notes: Notes::default(),
        }
    }

    pub fn add(&mut self, record: &Record) -> Result<(), LogError> {
        let is_header = record.row == self.layout.header_row && record.cells == self.layout.names;
        if is_header || record.is_blank_from(0) {
            return Ok(());
        }
        let note = if record.row <= self.layout.header_row {
            Some(Note::Title)
        } else {
            self.add_request(record).or_else(|error| {
                self.excuse(record, &error).map(Some).ok_or(error.in_row(record.row))
            })?
        };
        note.into_iter().for_each(|note| self.notes.count(note, record.row));
        Ok(())
    }

    pub fn finish(self, columns: &[Column]) -> Result<Reading, LogError> {
        let (first, last) = self.requests.bounds().ok_or_else(|| match &self.roles.filter {
            Some((_, text)) => Part::Rows.error(format!("no request has {}", quoted(text))),
            None => LogError::new("the file has no requests"),
        })?;
        self.clock.check(first, last).map_err(|cause| Part::Time.error(cause))?;
        let trace = self.requests.finish().ok_or(Part::Cost.error("no request costs anything"))?;
        let times = self.clock.describe();
        Ok(Reading {
            summary: self.notes.summary(&trace, &self.layout, columns, &self.roles, &times),
            first_rows: self.notes.first_rows(first),
            trace,
        })
    }

    /// What a row is that is not meant as a request.
    fn excuse(&self, record: &Record, error: &LogError) -> Option<Note> {
        let first = record.cells.iter().find(|cell| !cell.is_empty())?;
        let is_csv = matches!(self.layout.format, Format::Csv(_));
        // Not a spreadsheet's #VALUE!, which stands for a lost request.
        if first.split(' ').next() == Some("#") {
            Some(Note::Comment)
        } else if record.cells == self.layout.names {
            Some(Note::Header)
        } else {
            let lacks_time = is_csv && error.part == Some(Part::Time);
            let text = record.cells.iter().find(|cell| cell.contains(char::is_alphabetic))?;
            (lacks_time && names::is_total(text)).then_some(Note::Total)
        }
    }

    fn add_request(&mut self, record: &Record) -> Result<Option<Note>, LogError> {
        let late = &mut self.late_costs;
        let watch = |name: &str, text: &str| {
            let is_new = late.len() < MOST_LATE_COSTS && late.iter().all(|it| it.name != name);
            if is_new && text.parse::<NonZeroU32>().is_ok() && names::COST.rank(name).is_some() {
                late.push(Column::late(name, text));
            }
        };
        let cells = self.layout.cells(record, watch).map_err(LogError::new)?;
        let cell = |column: usize| cells.get(column).map_or("", |cell| cell);
        if self.roles.filter.as_ref().is_some_and(|(column, text)| cell(*column) != text) {
            return Ok(Some(Note::FilteredOut));
        }
        let time = match (cell(self.roles.time), self.roles.date) {
            // Programs write objects of other kinds among their requests.
            ("", _) if matches!(self.layout.format, Format::JsonLines(_)) => {
                return Ok(Some(Note::NoTime));
            }
            ("", _) => return Err(Part::Time.error("the time is missing")),
            (time, Some(date)) if is_time_of_day(time) => format!("{} {time}", cell(date)).into(),
            (time, _) => Cow::from(time),
        };
        let fault = |fault| Part::Time.error(format!("the time {} {fault}", quoted(&time)));
        let nanos = self.clock.read(&time).map_err(fault)?;

        let mut note = None;
        self.costs.clear();
        for (&column, numbers) in self.roles.cost.iter().zip(&mut self.numbers) {
            let cost =
                numbers.read_cost(cell(column)).map_err(|why| bad_cost(cell(column), why))?;
            self.costs.push(cost.unwrap_or(0));
            note = note.or(cost.is_none().then_some(Note::BlankCost));
        }
        let cost = self.costs.iter().map(|&cost| u64::from(cost)).reduce(|sum, cost| sum + cost);
        let cost = cost.unwrap_or(1);

        let instance = self.roles.instance.map(cell);
        if instance == Some("") {
            return Err(Part::Instance.error("the instance is missing"));
        }
        self.requests.add(nanos, cost, instance).map_err(|excess| past_a_limit(excess, cost))?;
        self.notes.show(record.row, &time, nanos, &self.costs, cost);
        Ok(note)
    }
}

fn bad_cost(text: &str, why: NumberError) -> LogError {
    let fault = match why {
        NumberError::Ambiguous => NumberError::AMBIGUOUS.into(),
        NumberError::NotANumber => {
            format!("is not a whole number from 0 to {}", grouped(Trace::MAX_COST.into()))
        }
    };
    Part::Cost.error(format!("the cost {} {fault}", quoted(text)))
}

fn past_a_limit(excess: Excess, cost: u64) -> LogError {
    match excess {
        Excess::Requests => LogError::new(format!(
            "a log may have {} requests",
            grouped(Trace::MAX_REQUESTS as f64)
        )),
        Excess::Instances => {
            Part::Instance.error(format!("a log may name {MAX_INSTANCES} instances"))
        }
        Excess::Cost => bad_cost(&cost.to_string(), NumberError::NotANumber),
        Excess::Span { secs } => Part::Time.error(format!(
            "a log must span less than {}, and this row makes it {}",
            span(Trace::MAX_SECS.into()),
            span(secs)
        )),
    }
}
