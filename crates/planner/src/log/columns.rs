//! What each column of a log holds, going by its first rows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::SECOND;
use super::clock::Clock;
use super::layout::Layout;
use super::names::{MAX_NAME_CHARS, is_metric, unit};
use super::number::{NumberError, Numbers};

/// A column with more different texts than this does not sort rows into kinds.
const MAX_KINDS: usize = 32;
/// A column that has no time in this many cells is not searched further.
const TRIES: usize = 8;
const EXAMPLE_CHARS: usize = 40;

/// A column of a log, or a field of its JSON objects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// What a [`Choice`](super::Choice) calls it: its name, made printable and unlike the others.
    pub label: String,
    /// Its first cell, cut short. It is the file's text: show it as plain text.
    pub example: String,
    /// Its different texts, if they are few enough to pick rows by.
    pub kinds: Vec<String>,
    pub(super) name: String,
    pub(super) times: Option<Times>,
    pub(super) amounts: Amounts,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Times {
    /// Plain numbers, which may as well be durations.
    pub are_offsets: bool,
    /// Not numbers, which may as well be identifiers.
    pub are_dates: bool,
    pub in_order: bool,
    pub span_secs: f64,
}

/// What most cells are that are not zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Amounts {
    Whole,
    Other,
    /// There is no such cell.
    Unseen,
}

impl Column {
    /// Whether it could be the time.
    pub fn holds_times(&self) -> bool {
        self.times.is_some()
    }

    /// Whether it could be a cost.
    pub fn holds_costs(&self) -> bool {
        self.amounts != Amounts::Other
    }

    /// A field of whole numbers that first shows below the first rows.
    pub(super) fn late(name: &str, example: &str) -> Self {
        Self {
            label: printable(name, MAX_NAME_CHARS),
            example: printable(example, EXAMPLE_CHARS),
            kinds: Vec::new(),
            name: name.into(),
            times: None,
            amounts: Amounts::Whole,
        }
    }

    pub(super) fn all(layout: &Layout, head: &[u8]) -> Vec<Self> {
        let mut labels = BTreeSet::new();
        let columns = layout.names.iter().zip(layout.sample(head)).enumerate();
        let column = |(index, (name, cells)): (usize, (&String, Vec<String>))| {
            let mut label = printable(name, MAX_NAME_CHARS);
            while label.is_empty() || !labels.insert(label.clone()) {
                label = format!("{label} #{}", index + 1).trim_start().into();
            }
            let times = times(&cells, Clock::new(unit(name), layout.delimiter()));
            Self {
                label,
                example: cells.first().map_or(String::new(), |cell| printable(cell, EXAMPLE_CHARS)),
                kinds: if times.is_none() { kinds(name, &cells) } else { Vec::new() },
                name: name.clone(),
                times,
                amounts: amounts(&cells, Numbers::for_costs(layout.delimiter())),
            }
        };
        columns.map(column).collect()
    }
}

/// The labels in quotes, with `joint` before the last.
pub(super) fn listed(columns: &[&Column], joint: &str) -> String {
    joined(columns.iter().map(|column| format!("\"{}\"", column.label)).collect(), joint)
}

/// The first few of these, as in a sentence.
pub(super) fn joined(mut labels: Vec<String>, joint: &str) -> String {
    const MOST: usize = 12;
    if labels.len() > MOST {
        labels.splice(MOST.., [format!("{} more", labels.len() - MOST)]);
    }
    let last = labels.pop().unwrap_or_default();
    if labels.is_empty() { last } else { format!("{} {joint} {last}", labels.join(", ")) }
}

/// Text that cannot steer a terminal.
pub(super) fn printable(text: &str, most_chars: usize) -> String {
    let shown = text.chars().take(most_chars).map(|c| if c.is_control() { '\u{fffd}' } else { c });
    shown.chain(text.chars().nth(most_chars).map(|_| '…')).collect()
}

/// Half of the cells are enough, so that a faulty row is blamed, and not its column.
fn times(cells: &[String], mut clock: Clock) -> Option<Times> {
    let mut nanos = Vec::new();
    for (index, cell) in cells.iter().enumerate() {
        if index == TRIES && nanos.is_empty() {
            return None;
        }
        nanos.extend(clock.read(cell));
    }
    let (first, last) = (*nanos.iter().min()?, *nanos.iter().max()?);
    (nanos.len() * 2 >= cells.len()).then(|| Times {
        are_offsets: clock.has_offsets() && !clock.may_count_days(first, last),
        are_dates: clock.has_dates(),
        in_order: nanos.is_sorted() || nanos.iter().rev().is_sorted(),
        span_secs: last.abs_diff(first) as f64 / SECOND as f64,
    })
}

fn amounts(cells: &[String], mut numbers: Numbers) -> Amounts {
    let (mut whole, mut other) = (0, 0);
    for cell in cells {
        match numbers.read_cost(cell) {
            Ok(None | Some(0)) => {}
            Ok(_) | Err(NumberError::Ambiguous) => whole += 1,
            Err(NumberError::NotANumber) => other += 1,
        }
    }
    match (whole, other) {
        (0, 0) => Amounts::Unseen,
        _ if whole >= other => Amounts::Whole,
        _ => Amounts::Other,
    }
}

fn kinds(name: &str, cells: &[String]) -> Vec<String> {
    let kinds: BTreeSet<_> = cells.iter().collect();
    let sort_rows = is_metric(name) || (kinds.len() <= MAX_KINDS && kinds.len() < cells.len());
    let short = kinds.into_iter().filter(|kind| sort_rows && kind.len() <= MAX_NAME_CHARS);
    short.cloned().collect()
}
