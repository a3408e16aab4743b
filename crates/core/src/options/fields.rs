//! The one table of options behind forms, links, settings files and exports.

use std::fmt;
use std::time::Duration;

use super::range::Range;
use super::{ControllerKind, Optional, Options, text, timespan};
use crate::{Limits, OptionError};

/// One option.
#[derive(Debug)]
pub struct Field {
    /// Its key in a settings file, with `:` after a group's name.
    pub key: &'static str,
    /// What a bare number counts; empty for none.
    pub unit: &'static str,
    /// One sentence for a form.
    pub help: &'static str,
    range: Range,
    slot: fn(&mut Options) -> Slot<'_>,
}

/// An option's value. It displays as a form or a link holds it, with durations in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Left to the controller. Its text is empty.
    Unset,
    /// On or off.
    Flag(bool),
    /// A whole number.
    Count(u32),
    /// Any number.
    Number(f64),
    /// A length of time.
    Duration(Duration),
    /// A built-in controller.
    Controller(ControllerKind),
    /// A list of limits.
    Limits(Limits),
}

enum Slot<'a> {
    Flag(&'a mut bool),
    Count(&'a mut u32),
    Number(&'a mut f64),
    Duration(&'a mut Duration),
    Controller(&'a mut ControllerKind),
    Limits(&'a mut Limits),
}

macro_rules! fields {
    ($($key:literal, $kind:ident($($path:ident).+) $(in $range:ident)?, $unit:literal, $help:literal;)+) => {
        &[$(Field {
            key: $key,
            unit: $unit,
            help: $help,
            range: [$(Range::$range,)? Range::FromZero][0],
            slot: |o| Slot::$kind(&mut o.$($path).+),
        }),+]
    };
}

/// Every option, in the order of a settings file.
pub static FIELDS: &[Field] = fields! {
    "Enabled", Flag(enabled), "", "When off, every request passes at once.";
    "InstanceCount", Count(instance_count) in AboveZero, "", "How many processes share the budget.";
    "Limits", Limits(limits), "",
        "Limits that you know, such as 500 requests/min, 200000 units/min, 20 in flight.";
    "Reserve", Number(reserve) in Share, "",
        "The share of each quota that only interactive calls may use, such as 0.1.";
    "InitialUnitsPerMinute", Number(initial_units_per_minute) in AboveZero, "units/min",
        "The rate to start from, for all instances together.";
    "MinUnitsPerMinute", Number(min_units_per_minute) in AboveZero, "units/min",
        "No cut goes below this.";
    "MaxUnitsPerMinute", Number(max_units_per_minute) in Unbounded, "units/min",
        "The rate never grows past this.";
    "DecreaseCooldown", Duration(decrease_cooldown), "s", "The least time between two cuts.";
    "Burst", Duration(burst) in AboveZero, "s", "How much unused time the bucket saves up.";
    "QueueLimit", Count(queue_limit), "requests", "How many requests may wait, per instance.";
    "MaxWait", Duration(max_wait) in AboveZero, "s", "A request that waits this long is rejected.";
    "MaxPause", Duration(max_pause), "s", "The longest pause, whatever the API asks; 0 never pauses.";
    "MaxRequestUnits", Count(max_request_units) in AboveZero, "units",
        "The largest cost to expect. Only used to check MaxWait.";
    "Controller", Controller(controller), "", "How the rate moves.";
    "Aimd:DecreaseFactor", Number(aimd.decrease_factor) in Fraction, "",
        "A cut multiplies the rate by this.";
    "Aimd:IncreaseStep", Number(aimd.increase_step), "units/min", "What one step up adds.";
    "Aimd:IncreaseInterval", Duration(aimd.increase_interval), "s", "The time between steps up.";
    "Cubic:Beta", Number(cubic.beta) in Fraction, "", "A cut multiplies the peak rate by this.";
    "Cubic:ScaleConstant", Number(cubic.scale_constant) in AboveZero, "",
        "How steeply the curve climbs.";
};

impl Field {
    /// The option with this key, in any letter case.
    pub fn named(key: &str) -> Option<&'static Self> {
        FIELDS.iter().find(|field| field.key.eq_ignore_ascii_case(key))
    }

    /// The option whose key is most like `key`.
    pub fn nearest(key: &str) -> &'static Self {
        let key = key.to_ascii_lowercase();
        let likeness =
            |field: &Self| strsim::normalized_levenshtein(&field.key.to_ascii_lowercase(), &key);
        FIELDS
            .iter()
            .map(|field| (field, likeness(field)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(&FIELDS[0], |(field, _)| field)
    }

    /// The options in which `a` and `b` differ.
    pub fn differing(a: Options, b: Options) -> impl Iterator<Item = &'static Self> {
        FIELDS.iter().filter(move |field| field.get(&a) != field.get(&b))
    }

    /// This option's value in `options`.
    pub fn get(&self, options: &Options) -> Value {
        match (self.slot)(&mut { *options }) {
            Slot::Count(&mut u32::UNSET) | Slot::Duration(&mut Duration::UNSET) => Value::Unset,
            Slot::Number(value) if value.if_set().is_none() => Value::Unset,
            Slot::Flag(value) => Value::Flag(*value),
            Slot::Count(value) => Value::Count(*value),
            Slot::Number(value) => Value::Number(*value),
            Slot::Duration(value) => Value::Duration(*value),
            Slot::Controller(value) => Value::Controller(*value),
            Slot::Limits(value) => Value::Limits(*value),
        }
    }

    /// Whether it may be left unset, as it is by default.
    pub fn is_optional(&self) -> bool {
        self.get(&Options::default()) == Value::Unset
    }

    /// The group that it belongs to, such as `Aimd`.
    pub fn group(&self) -> Option<&'static str> {
        Some(self.key.split_once(':')?.0)
    }

    /// What it must be, if its value in `options` is outside its own range.
    pub(super) fn out_of_range(&self, options: &Options) -> Option<String> {
        let range = self.range;
        match self.get(options) {
            Value::Unset if !self.is_optional() => Some("set".into()),
            Value::Count(count) if !range.holds(count.into()) => Some(range.of_counts()),
            Value::Number(number) if !range.holds(number) => Some(range.of_numbers().into()),
            Value::Duration(span) if !range.holds(span.as_secs_f64()) => Some("above zero".into()),
            _ => None,
        }
    }

    /// Sets it from a form or a link, where durations are seconds. Blank text unsets an option
    /// that [may be unset](Self::is_optional).
    pub fn set(&self, options: &mut Options, text: &str) -> Result<(), OptionError> {
        self.set_with(options, text, text::seconds_in)
    }

    /// Sets it from a settings file, where durations are `[d.]hh:mm:ss[.f]`.
    #[cfg_attr(not(any(feature = "serde", feature = "settings")), expect(dead_code))]
    pub(crate) fn set_from_settings(
        &self,
        options: &mut Options,
        text: &str,
    ) -> Result<(), OptionError> {
        self.set_with(options, text, |text, range| timespan::parse(text, range.holds(0.0)))
    }

    fn set_with(
        &self,
        options: &mut Options,
        text: &str,
        duration: fn(&str, Range) -> Result<Duration, String>,
    ) -> Result<(), OptionError> {
        let text = text.trim();
        let unsets = text.is_empty() && self.is_optional();
        match (self.slot)(options) {
            Slot::Count(slot) if unsets => unset(slot),
            Slot::Number(slot) if unsets => unset(slot),
            Slot::Duration(slot) if unsets => unset(slot),
            Slot::Flag(slot) => text::flag(text).map(|value| *slot = value),
            Slot::Count(slot) => text::count_in(text, self.range).map(|value| *slot = value),
            Slot::Number(slot) => {
                text::number_as(text, || self.range.of_numbers().into()).map(|value| *slot = value)
            }
            Slot::Duration(slot) => duration(text, self.range).map(|value| *slot = value),
            // Its errors quote the one limit that is wrong.
            Slot::Limits(slot) => return text.parse().map(|value| *slot = value),
            Slot::Controller(slot) => text::controller(text).map(|value| *slot = value),
        }
        .map_err(|allowed| OptionError::unreadable(self.key, text, allowed))
    }
}

fn unset<T: Optional>(slot: &mut T) -> Result<(), String> {
    *slot = T::UNSET;
    Ok(())
}

impl Value {
    /// The value as a settings file spells it, without quotes.
    pub fn settings_text(self) -> String {
        match self {
            Self::Duration(duration) => timespan::format(duration),
            other => other.to_string(),
        }
    }

    /// The value for a sentence.
    pub fn with_unit(self) -> String {
        match self {
            Self::Unset => "not set".into(),
            Self::Duration(_) => format!("{self} s"),
            Self::Limits(limits) if limits.is_empty() => "none".into(),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unset => Ok(()),
            Self::Flag(flag) => flag.fmt(f),
            Self::Count(count) => count.fmt(f),
            Self::Number(f64::INFINITY) => f.write_str("Infinity"),
            Self::Number(number) => number.fmt(f),
            // One division, so that 1.118 s does not show as 1.1179999999999999.
            Self::Duration(duration) => (duration.as_nanos() as f64 / 1e9).fmt(f),
            Self::Controller(kind) => f.write_str(kind.name()),
            Self::Limits(limits) => limits.fmt(f),
        }
    }
}
