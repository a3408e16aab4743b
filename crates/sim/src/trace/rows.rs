//! Turns the records below the header into requests.

use std::collections::BTreeMap;
use std::sync::Arc;

use quotapace_core::options::text::quoted;

use super::clock::Clock;
use super::header::Header;
use super::number::{BILLION, NumberError, Numbers};
use super::records::Record;
use super::{Reading, Requests, SECOND, Trace, TraceError};
use crate::figures::{clock, grouped};
use crate::request::{MAX_COST, Request};
use crate::scenario::{MAX_INSTANCES, MAX_LENGTH};

/// The most requests in a trace.
pub const MAX_ROWS: u64 = 20_000_000;
const MAX_NAMES_SHOWN: usize = 12;

pub(super) struct Rows {
    header: Header,
    clock: Clock,
    costs: Numbers,
    /// Each name with its order of appearance.
    instances: BTreeMap<String, usize>,
    requests: Requests,
    /// Titles, comments and repeated headers: how many, and the row of the first.
    skipped: Option<(u64, u64)>,
}

impl Rows {
    pub fn new(header: Header) -> Self {
        Self {
            clock: Clock::new(header.unit(), header.delimiter),
            costs: Numbers::for_costs(header.delimiter),
            header,
            instances: BTreeMap::new(),
            requests: Requests::default(),
            skipped: None,
        }
    }

    pub fn add(&mut self, record: &Record) -> Result<(), TraceError> {
        if record.row == self.header.row || record.is_blank_from(0) {
            return Ok(());
        }
        if record.row > self.header.row {
            let Err(cause) = self.add_request(record) else { return Ok(()) };
            let names = self.header.names.iter().map(String::as_str);
            // Not a spreadsheet's #VALUE!, which stands for a lost request.
            let is_comment = record.cell(0).split(' ').next() == Some("#");
            if !is_comment && !record.cells().eq(names) {
                return Err(TraceError::in_row(record.row, cause));
            }
        }
        self.skipped.get_or_insert((0, record.row)).0 += 1;
        Ok(())
    }

    pub fn finish(mut self) -> Result<Reading, TraceError> {
        if self.requests.units == 0 {
            let what =
                if self.requests.count == 0 { "below its header" } else { "that cost units" };
            return Err(TraceError::of_file(format!("the file has no requests {what}")));
        }
        self.clock.check(self.requests.first, self.requests.last).map_err(TraceError::of_file)?;
        self.requests.ranks = vec![0; self.instances.len()];
        for (rank, &appearance) in self.instances.values().enumerate() {
            self.requests.ranks[appearance] = rank as u8;
        }
        let trace = Trace(Arc::new(std::mem::take(&mut self.requests)));
        Ok(Reading { summary: self.summary(&trace), trace })
    }

    fn add_request(&mut self, record: &Record) -> Result<(), String> {
        if !record.is_blank_from(self.header.names.len().max(1)) {
            let delimiter = quoted(&char::from(self.header.delimiter).to_string());
            return Err(format!(
                "it has more cells than the header: put quotes around a cell with {delimiter} in it"
            ));
        }
        let (nanos, cost) = (self.time(record)?, self.cost(record)?);
        let instance = self.instance(record)?;
        if self.requests.count == MAX_ROWS {
            return Err(format!("a trace may have {} requests", grouped(MAX_ROWS as f64)));
        }
        self.requests.add(nanos, Request::new(instance, cost));
        Ok(())
    }

    fn time(&mut self, record: &Record) -> Result<i64, String> {
        let mut text = record.cell(self.header.time);
        if text.is_empty() {
            return Err("the time is missing".into());
        }
        let is_time_of_day = text.find(':').is_some_and(|colon| colon <= 2);
        if let Some(date) = self.header.date.filter(|_| is_time_of_day) {
            text = format!("{} {text}", record.cell(date)).into();
        }
        let fault = |fault: &str| format!("the time {} {fault}", quoted(&text));
        let nanos = self.clock.read(&text).map_err(|cause| fault(&cause))?;
        let Requests { first, last, count, .. } = self.requests;
        let reach = nanos.abs_diff(first).max(nanos.abs_diff(last));
        if count > 0 && reach >= u64::from(MAX_LENGTH) * SECOND as u64 {
            return Err(fault(&format!(
                "is {:.1} days from another row, read as {}, but a trace must span less than {} \
                 days",
                reach as f64 / SECOND as f64 / 86_400.0,
                self.clock.describe(),
                MAX_LENGTH / 86_400
            )));
        }
        Ok(nanos)
    }

    fn cost(&mut self, record: &Record) -> Result<u32, String> {
        let Some(column) = self.header.cost else { return Ok(1) };
        let text = record.cell(column);
        let cost = match text.parse().map_err(|_| self.costs.read(&text)) {
            Ok(cost) => Some(cost),
            Err(Ok(number)) if number.billionths % BILLION == 0 => {
                u32::try_from(number.billionths / BILLION).ok()
            }
            Err(Err(NumberError::Ambiguous)) => {
                return Err(format!("the cost {} {}", quoted(&text), NumberError::AMBIGUOUS));
            }
            Err(_) => None,
        };
        cost.filter(|&cost| cost <= MAX_COST).ok_or_else(|| {
            let most = grouped(MAX_COST.into());
            format!("the cost {} is not a whole number from 0 to {most}", quoted(&text))
        })
    }

    fn instance(&mut self, record: &Record) -> Result<usize, String> {
        let Some(column) = self.header.instance else { return Ok(0) };
        let (name, count) = (record.cell(column), self.instances.len());
        match self.instances.get(&*name) {
            Some(&known) => Ok(known),
            None if name.is_empty() => Err("the instance is missing".into()),
            None if count == MAX_INSTANCES as usize => Err(format!(
                "a trace may name {MAX_INSTANCES} instances, and {} is one more; if the column {} \
                 is not the sender, rename it",
                quoted(&name),
                quoted(&self.header.names[column])
            )),
            None => Ok(*self.instances.entry(name.into()).or_insert(count)),
        }
    }

    fn summary(&self, trace: &Trace) -> Vec<(&'static str, String)> {
        let Header { names, time, date, cost, instance, .. } = &self.header;
        let column = |index: usize| {
            names
                .get(index)
                .map_or("the only column".into(), |name| format!("column {}", quoted(name)))
        };
        let dates = date.map(|date| format!("{} and ", column(date))).unwrap_or_default();
        let mut summary = vec![
            ("Requests", grouped(trace.requests() as f64)),
            ("Units", grouped(trace.units() as f64)),
            ("Span", clock(trace.span_secs())),
            ("Mean rate", format!("{} units/min", grouped(trace.units_per_minute()))),
            ("Time", format!("{dates}{}, as {}", column(*time), self.clock.describe())),
            ("Cost", cost.map_or("no column, so 1 each".into(), column)),
            (
                "Instances",
                instance.map_or("no column, so they take turns".into(), |index| {
                    format!("{}, from {}", self.instances.len(), column(index))
                }),
            ),
        ];
        let used = [Some(*time), *date, *cost, *instance];
        let ignored = names.iter().enumerate().filter(|&(index, _)| !used.contains(&Some(index)));
        let mut ignored: Vec<_> =
            ignored.filter(|(_, name)| !name.is_empty()).map(|(_, name)| quoted(name)).collect();
        if ignored.len() > MAX_NAMES_SHOWN {
            ignored.splice(MAX_NAMES_SHOWN.., ["…".into()]);
        }
        if !ignored.is_empty() {
            summary.push(("Ignored columns", ignored.join(", ")));
        }
        if let Some((count, first)) = self.skipped {
            let text =
                format!("{count}, from row {first} on: titles, comments or the header again");
            summary.push(("Skipped rows", text));
        }
        summary
    }
}
