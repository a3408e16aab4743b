//! Dates with a time of day.
//!
//! Only the time between requests matters. So `01/02/2027` may stay undecided for as long as the
//! rows keep to that day, and the next day settles it: read the wrong way, it is a month off.

use chrono::format::{Item, Parsed, StrftimeItems, parse_and_remainder};
use chrono::{Datelike, Timelike};

use super::SECOND;
use crate::scenario::MAX_LENGTH;

const DAY_SECS: i64 = 86_400;
const EPOCH_DAY_FROM_CE: i64 = 719_163;

const DATE_LAYOUTS: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d/%b/%Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%a, %d %b %Y",
];
/// Each with whether it has seconds.
const TIME_LAYOUTS: [(&str, bool); 5] = [
    ("%H:%M:%S%.f", true),
    ("%I:%M:%S%.f %p", true),
    ("%H:%M", false),
    ("%I:%M %p", false),
    ("%H%M%S%.f", true),
];

type Layout = Vec<Item<'static>>;

pub(super) struct Dates {
    /// The ways to read a date that fit every row so far.
    readings: Vec<Reading>,
    times: [(Layout, bool); 5],
    zone: Layout,
    /// The last date as written, and its day. Most rows repeat it.
    latest: Option<(String, i64)>,
    /// The day that the first row's date counts as.
    origin: Option<i64>,
}

struct Reading {
    layout: Layout,
    first_day: Option<i64>,
}

pub(super) struct Stamp {
    /// Since the epoch, or since midnight without a date.
    pub nanos: i64,
    pub dated: bool,
    pub zoned: bool,
    pub has_seconds: bool,
}

impl Dates {
    pub fn new() -> Self {
        let layout = |text| StrftimeItems::new(text).collect();
        let reading = |&text| Reading { layout: layout(text), first_day: None };
        Self {
            readings: DATE_LAYOUTS.iter().map(reading).collect(),
            times: TIME_LAYOUTS.map(|(text, has_seconds)| (layout(text), has_seconds)),
            zone: layout(" %#z"),
            latest: None,
            origin: None,
        }
    }

    pub fn read(&mut self, text: &str) -> Option<Stamp> {
        let text = text.trim_matches(['[', ']']);
        let repeated = self.latest.as_ref().and_then(|(date, day)| {
            Some((*day, after_separator(text.strip_prefix(date.as_str())?)?))
        });
        let Some((day, time)) = repeated.or_else(|| self.read_date(text)) else {
            return self.time_of_day(text);
        };
        let stamp = self.time_of_day(time)?;
        let nanos = (day * DAY_SECS).checked_mul(SECOND)?.checked_add(stamp.nanos)?;
        Some(Stamp { nanos, dated: true, ..stamp })
    }

    /// The day since the epoch, and the text after the date.
    fn read_date<'a>(&mut self, text: &'a str) -> Option<(i64, &'a str)> {
        let read = |reading: &Reading| {
            let mut parsed = Parsed::new();
            let rest = parse_and_remainder(&mut parsed, text, reading.layout.iter()).ok()?;
            let date = parsed.to_naive_date().ok()?;
            let date = if date.year() < 100 { date.with_year(date.year() + 2000)? } else { date };
            let day = i64::from(date.num_days_from_ce()) - EPOCH_DAY_FROM_CE;
            Some((day, text.len() - rest.len(), after_separator(rest)?))
        };
        let days_off = |reading: &Reading, day: i64| day - reading.first_day.unwrap_or(day);
        let found = self.readings.iter().filter_map(|reading| {
            read(reading).map(|(day, len, time)| (days_off(reading, day), day, len, time))
        });
        let (offset, day, len, time) = found.min_by_key(|(offset, ..)| offset.abs())?;
        if offset.abs() <= i64::from(MAX_LENGTH) / DAY_SECS + 1 {
            self.readings.retain_mut(|reading| {
                read(reading)
                    .is_some_and(|(day, ..)| day - *reading.first_day.get_or_insert(day) == offset)
            });
        }
        let day = *self.origin.get_or_insert(day) + offset;
        self.latest = Some((text[..len].into(), day));
        Some((day, time))
    }

    fn time_of_day(&self, text: &str) -> Option<Stamp> {
        if text.contains([',', '\u{202f}']) {
            return self.time_of_day(&text.replace(',', ".").replace('\u{202f}', " "));
        }
        self.times.iter().find_map(|(layout, has_seconds)| {
            let mut parsed = Parsed::new();
            let zone = match parse_and_remainder(&mut parsed, text, layout.iter()).ok()? {
                "" => None,
                "Z" | " UTC" | " GMT" => Some(0),
                zone => {
                    let zone = zone.trim_end_matches(" UTC");
                    chrono::format::parse(&mut parsed, zone, self.zone.iter()).ok()?;
                    parsed.offset()
                }
            };
            let time = parsed.to_naive_time().ok()?;
            let secs = i64::from(time.num_seconds_from_midnight()) - i64::from(zone.unwrap_or(0));
            let nanos = secs * SECOND + i64::from(time.nanosecond());
            Some(Stamp { nanos, dated: false, zoned: zone.is_some(), has_seconds: *has_seconds })
        })
    }
}

/// What follows the text between a date and a time, of which there must be some.
fn after_separator(text: &str) -> Option<&str> {
    Some(text.trim_start_matches(['T', 't', ' ', ':', ',', '@', '_']))
        .filter(|rest| rest.len() < text.len())
}
