//! Which column is which: as the user says, or as names and cells show, or else a question.

use quotapace_core::options::text::quoted;
use quotapace_sim::trace::Trace;
use serde::{Deserialize, Serialize};

use super::LogError;
use super::columns::{Amounts, Column, Times, joined, listed};
use super::dates::is_time_of_day;
use super::names::{self, COST, DATE, INSTANCE, Names, TIME};

/// k6 writes a row for each of its metrics, and this one once for each request.
const K6_REQUESTS: &str = "http_reqs";
/// Over less time than this, offsets and durations cover about the same range.
const TELLING_SECS: f64 = 2.0;

/// How to read a log. Columns go by their labels, and a part that is `None` is left open.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    /// The column of times.
    pub time: Option<String>,
    /// The columns that add up to a request's cost. With none, each request costs 1.
    pub cost: Option<Vec<String>>,
    /// The column that names who sent a request. With none, the instances take turns.
    pub instance: Option<Option<String>>,
    /// Which rows are requests. With no filter, all are.
    pub rows: Option<Option<Filter>>,
}

/// The rows that have a certain text in a column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Filter {
    /// The column's label.
    pub column: String,
    /// The whole cell.
    pub text: String,
}

/// One field of a [`Choice`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// [`Choice::time`].
    Time,
    /// [`Choice::cost`].
    Cost,
    /// [`Choice::instance`].
    Instance,
    /// [`Choice::rows`].
    Rows,
}

/// A settled choice, by the columns' positions.
pub(super) struct Roles {
    pub time: usize,
    /// A column of dates beside a column of times of day.
    pub date: Option<usize>,
    pub cost: Vec<usize>,
    pub instance: Option<usize>,
    pub filter: Option<(usize, String)>,
}

impl Choice {
    /// Fills in each open part that leaves no doubt, and then asks about the first that does.
    pub(super) fn settle(&mut self, columns: &[Column]) -> Result<Roles, LogError> {
        let all: Vec<_> = columns.iter().collect();
        let time = fill(&mut self.time, || time(&all));
        let rows = fill(&mut self.rows, || rows(&all));
        let cost = fill(&mut self.cost, || cost(&all, time.as_deref().ok()));
        let instance = fill(&mut self.instance, || instance(&all));

        let find = |part: Part, label: &str| {
            let exact = columns.iter().position(|column| column.label == label);
            let alike = |column: &Column| column.label.eq_ignore_ascii_case(label);
            exact.or_else(|| columns.iter().position(alike)).ok_or_else(|| {
                let (label, known) = (quoted(label), listed(&all, "and"));
                part.error(format!("there is no column {label}, only {known}"))
            })
        };
        let time = find(Part::Time, &time?)?;
        let filter = rows?.map(|rows| find(Part::Rows, &rows.column).map(|at| (at, rows.text)));
        let cost: Result<Vec<_>, _> = cost?.iter().map(|label| find(Part::Cost, label)).collect();
        let cost = cost?;
        let is_date = |&at: &usize| at != time && DATE.rank(&columns[at].name).is_some();
        let lacks_dates = is_time_of_day(&columns[time].example);
        Ok(Roles {
            time,
            date: (0..columns.len()).find(is_date).filter(|_| lacks_dates),
            cost: (0..columns.len()).filter(|at| cost.contains(at)).collect(),
            instance: instance?.map(|label| find(Part::Instance, &label)).transpose()?,
            filter: filter.transpose()?,
        })
    }

    /// Asks after all, if the first rows showed no cost and these `late` fields may be one.
    pub(super) fn reopen_cost(&mut self, late: &[Column]) -> Result<(), LogError> {
        if self.cost.take_if(|cost| cost.is_empty() && !late.is_empty()).is_none() {
            return Ok(());
        }
        Err(Part::Cost.question(format!(
            "What does a request cost? The first rows do not say, but later ones have {}.",
            listed(&late.iter().collect::<Vec<_>>(), "and")
        )))
    }
}

fn fill<T: Clone>(
    part: &mut Option<T>,
    work_out: impl FnOnce() -> Result<T, LogError>,
) -> Result<T, LogError> {
    let settled = part.take().map_or_else(work_out, Ok)?;
    Ok(part.insert(settled).clone())
}

fn time(all: &[&Column]) -> Result<String, LogError> {
    let timed = those(all, Column::holds_times);
    let moments = timed_so(all, |times| !times.are_offsets);
    let mut found = best(&TIME, &timed);
    if let Some(offsets) = found.iter().find_map(|column| column.times.filter(|t| t.are_offsets)) {
        found = beside_moments(found, offsets, &moments);
    }
    // A column that is named as the time and holds none is taken, so that its rows say why.
    let mut resorts = [found, moments, best(&TIME, all)].into_iter();
    match resorts.find(|columns| !columns.is_empty()).as_deref() {
        Some([only]) => Ok(only.label.clone()),
        None if timed.is_empty() => Err(LogError::new(format!(
            "no column holds times such as 2027-01-15T08:00:17Z, among {}. \
             A log is a CSV, JSON Lines, or a common or combined access log",
            listed(all, "and")
        ))),
        None if all.len() == 1 && all[0].name.is_empty() => Ok(all[0].label.clone()),
        several => Err(Part::Time.question(format!(
            "Which column says when a request was sent? It could be {}.",
            listed(several.unwrap_or(&timed), "or")
        ))),
    }
}

/// The best-named columns hold plain numbers, which are durations if they do not keep step with
/// the dates or epoch times beside them. Gives the columns that may still be the time.
fn beside_moments<'a>(
    named: Vec<&'a Column>,
    offsets: Times,
    moments: &[&'a Column],
) -> Vec<&'a Column> {
    // Dates may be cut to the second, or be those of the responses.
    let keeps_step = |Times { span_secs, .. }| {
        span_secs > TELLING_SECS && (span_secs - offsets.span_secs).abs() < 1.0 + span_secs / 10.0
    };
    if !timed_so(moments, keeps_step).is_empty() {
        return named;
    }
    let moves =
        |times: Times| times.span_secs > 0.0 && times.span_secs < f64::from(Trace::MAX_SECS);
    let better = best(&TIME, &timed_so(moments, moves));
    // Offsets are mostly in order, and durations hardly ever.
    let rivals = those(moments, |column| {
        column.times.is_some_and(|times| match offsets.in_order {
            true => times.are_dates && moves(times) && times.span_secs > TELLING_SECS,
            false => moves(times) || TIME.rank(&column.name).is_some(),
        })
    });
    if better.is_empty() { [named, rivals].concat() } else { better }
}

fn cost(all: &[&Column], time: Option<&str>) -> Result<Vec<String>, LogError> {
    let others = those(all, |column| Some(column.label.as_str()) != time);
    let holding = |amounts| those(&others, |column| column.amounts == amounts);
    let (whole, unfit) = (holding(Amounts::Whole), best(&COST, &holding(Amounts::Other)));
    let mut found = best(&COST, &whole);
    if found.is_empty() {
        found = best(&COST, &holding(Amounts::Unseen));
    }
    let has_header = all.iter().any(|column| !column.name.is_empty());
    let doubt = match found[..] {
        [] if !unfit.is_empty() => {
            format!("A cost is a whole number, unlike what is in {}.", listed(&unfit, "and"))
        }
        [] if !has_header && !whole.is_empty() => {
            format!("The file has no header, and it could be {}.", listed(&whole, "or"))
        }
        [first, second] if !names::are_input_and_output(&first.name, &second.name) => {
            format!("It could be {}, or both.", listed(&found, "or"))
        }
        [_, _, _, ..] => format!("It could be {}, or a sum of them.", listed(&found, "or")),
        _ => return Ok(found.iter().map(|column| column.label.clone()).collect()),
    };
    Err(Part::Cost.question(format!("What does a request cost? {doubt}")))
}

fn instance(all: &[&Column]) -> Result<Option<String>, LogError> {
    match &best(&INSTANCE, &those(all, |column| !column.example.is_empty()))[..] {
        several @ [_, _, ..] => Err(Part::Instance.question(format!(
            "Which column names the instance that sent a request? It could be {}.",
            listed(several, "or")
        ))),
        only => Ok(only.first().map(|column| column.label.clone())),
    }
}

fn rows(all: &[&Column]) -> Result<Option<Filter>, LogError> {
    for column in those(all, |column| names::is_metric(&column.name)) {
        if column.kinds.iter().any(|kind| kind == K6_REQUESTS) {
            return Ok(Some(Filter { column: column.label.clone(), text: K6_REQUESTS.into() }));
        } else if !column.name.eq_ignore_ascii_case("metric") && column.kinds.len() > 1 {
            return Err(Part::Rows.question(format!(
                "Which rows are requests? The file has rows for each \"{}\": {}.",
                column.label,
                joined(column.kinds.iter().map(|kind| quoted(kind)).collect(), "and")
            )));
        }
    }
    Ok(None)
}

fn those<'a>(columns: &[&'a Column], fits: impl Fn(&Column) -> bool) -> Vec<&'a Column> {
    columns.iter().copied().filter(|column| fits(column)).collect()
}

fn timed_so<'a>(columns: &[&'a Column], fits: impl Fn(Times) -> bool) -> Vec<&'a Column> {
    those(columns, |column| column.times.is_some_and(&fits))
}

/// The columns whose names fit best. More than one is a tie.
fn best<'a>(names: &Names, columns: &[&'a Column]) -> Vec<&'a Column> {
    let best = columns.iter().filter_map(|column| names.rank(&column.name)).min();
    those(columns, |column| best.is_some() && names.rank(&column.name) == best)
}
