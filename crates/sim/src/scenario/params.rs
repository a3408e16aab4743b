//! The one table of scenario parameters behind the link, the CLI's flags and the page's form.

use std::ops::RangeInclusive;

use quotapace_core::fleet::Sharing;
use quotapace_core::options::text;
use quotapace_core::{Limits, OptionError};

use super::{
    Event, MAX_EVENTS, MAX_INSTANCES, MAX_LENGTH, MAX_RATE, MAX_WORKERS, Preset, Scenario, Story,
};
use crate::api::{COUNTINGS, Dialect, FixedKind, MAX_WINDOW, WINDOWS};
use crate::request::MAX_RIVALS;
use crate::typed::{number_in, whole_in};

const MAX_BACKLOG: f64 = 1e12;
const LATENCIES: RangeInclusive<f64> = 0.0..=60.0;
const FIXED_KINDS: Choices<FixedKind> = &[
    (FixedKind::Clock, "clock", "By the clock"),
    (FixedKind::FirstCall, "first-call", "From the first call"),
    (FixedKind::Blended, "blended", "Blended with the last"),
];
const FLEETS: Choices<Option<Sharing>> = &[
    (None, "static", "None: a configured count"),
    (Some(Sharing::Equal), "live", "A fleet, equal shares"),
    (Some(Sharing::Demand), "demand", "A fleet, shares by demand"),
];

/// One parameter of a [`Scenario`].
pub struct Param {
    /// Its name in messages, and its flag on the command line.
    pub name: &'static str,
    /// Its key in a link.
    pub key: &'static str,
    /// Its label in a form.
    pub label: &'static str,
    /// One sentence for a form or `--help`.
    pub help: &'static str,
    /// How it is entered.
    pub input: Input,
    get: fn(&Scenario) -> String,
    set: fn(&mut Scenario, &str) -> Result<(), String>,
}

/// How a parameter is entered.
#[derive(Clone, Copy)]
pub enum Input {
    /// Typed, with what it counts.
    Text(&'static str),
    /// `true` or `false`.
    Switch,
    /// One of these keys, each with a title.
    Choice(fn() -> Vec<(&'static str, &'static str)>),
}

/// Every parameter.
pub static PARAMS: &[Param] = &[
    Param {
        name: "preset",
        key: "provider",
        label: "Provider",
        help: "Sets the API, the costs, the demand and the rate bounds, all of which can be edited.",
        input: Input::Choice(|| titles(Preset::CHOICES)),
        get: |s| key_of(Preset::CHOICES, s.preset),
        set: |s, t| choose(Preset::CHOICES, t).map(|preset| s.set_preset(preset)),
    },
    Param {
        name: "instances",
        key: "n",
        label: "Instances",
        help: "How many processes call the API.",
        input: Input::Text("processes"),
        get: |s| s.instances.to_string(),
        set: |s, t| whole_in(t, 1..=MAX_INSTANCES).map(|count| s.instances = count),
    },
    Param {
        name: "quota",
        key: "q",
        label: "Hidden quota",
        help: "What the API accepts from all instances together.",
        input: Input::Text("units/min"),
        get: |s| s.quota.to_string(),
        set: |s, t| number_in(t, 1.0..=MAX_RATE).map(|rate| s.quota = rate),
    },
    Param {
        name: "demand",
        key: "d",
        label: "Demand per instance",
        help: "What each instance wants to send.",
        input: Input::Text("units/min"),
        get: |s| s.demand.to_string(),
        set: |s, t| number_in(t, 1.0..=MAX_RATE).map(|rate| s.demand = rate),
    },
    Param {
        name: "seed",
        key: "seed",
        label: "Seed",
        help: "Fixes every random draw.",
        input: Input::Text("number"),
        get: |s| s.seed.to_string(),
        set: |s, t| {
            let seed = t.parse().map_err(|_| format!("a whole number from 0 to {}", u64::MAX));
            seed.map(|seed| s.seed = seed)
        },
    },
    Param {
        name: "story",
        key: "story",
        label: "Story",
        help: "What happens during the run.",
        input: Input::Choice(|| titles(Story::CHOICES)),
        get: |s| key_of(Story::CHOICES, s.story),
        set: |s, t| choose(Story::CHOICES, t).map(|story| s.story = story),
    },
    Param {
        name: "api",
        key: "api",
        label: "Kind of limit",
        help: "How the API counts its quota.",
        input: Input::Choice(|| titles(COUNTINGS)),
        get: |s| key_of(COUNTINGS, s.api.counting),
        set: |s, t| choose(COUNTINGS, t).map(|counting| s.api.counting = counting),
    },
    Param {
        name: "window",
        key: "window",
        label: "Window",
        help: "The window's length, or the bucket's depth.",
        input: Input::Text("s"),
        get: |s| s.api.window.to_string(),
        set: |s, t| number_in(t, WINDOWS).map(|secs| s.api.window = secs),
    },
    Param {
        name: "fixed-windows",
        key: "fixedWindows",
        label: "Fixed windows",
        help: "How fixed windows run: by the clock, from the first call as express-rate-limit's do, \
               or blended with the last as HAProxy's are.",
        input: Input::Choice(|| titles(FIXED_KINDS)),
        get: |s| key_of(FIXED_KINDS, s.api.fixed_kind),
        set: |s, t| choose(FIXED_KINDS, t).map(|kind| s.api.fixed_kind = kind),
    },
    Param {
        name: "api-limits",
        key: "apiLimits",
        label: "Further limits",
        help: "The API's other limits, as in 500 requests/min bucket, 10000 units/day fixed, 20 in \
               flight. They slide unless fixed or bucket follows.",
        input: Input::Text("limit,…"),
        get: |s| s.api_limits.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
        set: |s, t| {
            if Limits::items(t).count() > Limits::MAX {
                return Err(format!("at most {} limits", Limits::MAX));
            }
            s.api_limits = Limits::items(t).map(str::parse).collect::<Result<_, _>>()?;
            Ok(())
        },
    },
    Param {
        name: "headers",
        key: "headers",
        label: "Quota headers",
        help: "Whose headers say how much of the quota is left.",
        input: Input::Choice(|| titles(Dialect::CHOICES)),
        get: |s| key_of(Dialect::CHOICES, s.api.headers),
        set: |s, t| {
            let switched = switch(t).map(|on| on.then_some(Dialect::Ietf));
            switched.or_else(|_| choose(Dialect::CHOICES, t)).map(|whose| s.api.headers = whose)
        },
    },
    Param {
        name: "no-retry-after",
        key: "noRetryAfter",
        label: "No Retry-After",
        help: "Refusals do not say how long to wait, so retries back off.",
        input: Input::Switch,
        get: |s| (!s.api.retry_after).to_string(),
        set: |s, t| switch(t).map(|on| s.api.retry_after = !on),
    },
    Param {
        name: "retry-after",
        key: "retryAfter",
        label: "Constant Retry-After",
        help: "What Retry-After always says; the true wait if left empty.",
        input: Input::Text("s"),
        get: |s| shown(s.api.constant_wait),
        set: |s, t| {
            let secs = optional(t, |t| whole_in(t, 1..=MAX_WINDOW as u32));
            secs.map(|secs| s.api.constant_wait = secs)
        },
    },
    Param {
        name: "bare-503",
        key: "bare503",
        label: "Bare 503s",
        help: "The API refuses as nginx does, with a 503 that says nothing more.",
        input: Input::Switch,
        get: |s| s.api.bare_503.to_string(),
        set: |s, t| switch(t).map(|on| s.api.bare_503 = on),
    },
    Param {
        name: "strays",
        key: "strays",
        label: "Stray 429s",
        help: "The chance that a call which fits is refused all the same, from 0 to 1.",
        input: Input::Text("fraction"),
        get: |s| s.api.strays.to_string(),
        set: |s, t| number_in(t, 0.0..=1.0).map(|chance| s.api.strays = chance),
    },
    Param {
        name: "count-refused",
        key: "countRefused",
        label: "Refused calls count",
        help: "A refused call uses up quota too.",
        input: Input::Switch,
        get: |s| s.api.counts_refused.to_string(),
        set: |s, t| switch(t).map(|on| s.api.counts_refused = on),
    },
    Param {
        name: "penalty",
        key: "penalty",
        label: "Penalty",
        help: "After a breach, the API refuses everything for this long.",
        input: Input::Text("s"),
        get: |s| s.api.penalty.to_string(),
        set: |s, t| whole_in(t, 0..=MAX_WINDOW as u32).map(|secs| s.api.penalty = secs),
    },
    Param {
        name: "latency",
        key: "latency",
        label: "Latency",
        help: "The mean time that the API takes to answer.",
        input: Input::Text("s"),
        get: |s| s.latency.to_string(),
        set: |s, t| number_in(t, LATENCIES).map(|secs| s.latency = secs),
    },
    Param {
        name: "refusal-latency",
        key: "refusalLatency",
        label: "Latency of a refusal",
        help: "The mean time that it takes to refuse; the same if left empty.",
        input: Input::Text("s"),
        get: |s| shown(s.refusal_latency),
        set: |s, t| optional(t, |t| number_in(t, LATENCIES)).map(|secs| s.refusal_latency = secs),
    },
    Param {
        name: "delay",
        key: "delay",
        label: "Delay",
        help: "The mean time that a call takes to reach the API, on top of the latency.",
        input: Input::Text("s"),
        get: |s| s.delay.to_string(),
        set: |s, t| number_in(t, LATENCIES).map(|secs| s.delay = secs),
    },
    Param {
        name: "cold-start",
        key: "coldStart",
        label: "Cold start",
        help: "The first calls wait this long for their connections, and so arrive together.",
        input: Input::Text("s"),
        get: |s| s.cold_start.to_string(),
        set: |s, t| number_in(t, LATENCIES).map(|secs| s.cold_start = secs),
    },
    Param {
        name: "stalls",
        key: "stalls",
        label: "Stalls",
        help: "The share of the time in which a busy machine holds calls up, for 1 to 100 ms at once.",
        input: Input::Text("fraction"),
        get: |s| s.stalls.to_string(),
        set: |s, t| number_in(t, 0.0..=0.5).map(|share| s.stalls = share),
    },
    Param {
        name: "latency-spread",
        key: "latencySpread",
        label: "Latency spread",
        help: "How far latencies and delays stray from their means either way, from 0 to 1.",
        input: Input::Text("fraction"),
        get: |s| s.latency_spread.to_string(),
        set: |s, t| number_in(t, 0.0..=1.0).map(|spread| s.latency_spread = spread),
    },
    Param {
        name: "costs",
        key: "costs",
        label: "Costs",
        help: "What requests cost, each with its weight.",
        input: Input::Text("cost:weight,…"),
        get: |s| s.costs.to_string(),
        set: |s, t| t.parse().map(|costs| s.costs = costs),
    },
    Param {
        name: "fleet",
        key: "fleet",
        label: "Coordination",
        help: "How the instances agree on their shares of the budget.",
        input: Input::Choice(|| titles(FLEETS)),
        get: |s| key_of(FLEETS, s.fleet),
        set: |s, t| choose(FLEETS, t).map(|fleet| s.fleet = fleet),
    },
    Param {
        name: "configured",
        key: "configured",
        label: "Configured count",
        help: "The instance count in the settings; the true one if left empty. A fleet ignores it.",
        input: Input::Text("processes"),
        get: |s| shown(s.configured),
        set: |s, t| optional(t, |t| whole_in(t, 1..=MAX_INSTANCES)).map(|n| s.configured = n),
    },
    Param {
        name: "hot",
        key: "hot",
        label: "Uneven demand",
        help: "The first instance's part of the total demand, from 0 to 1; even if left empty.",
        input: Input::Text("fraction"),
        get: |s| shown(s.hot),
        set: |s, t| optional(t, |t| number_in(t, 0.0..=1.0)).map(|hot| s.hot = hot),
    },
    Param {
        name: "rivals",
        key: "rivals",
        label: "Rivals",
        help: "Further clients with an instance's limiter and demand, each of which takes itself \
               for the only one. Every figure counts them too.",
        input: Input::Text("processes"),
        get: |s| s.rivals.to_string(),
        set: |s, t| whole_in(t, 0..=MAX_RIVALS).map(|count| s.rivals = count),
    },
    Param {
        name: "backlog",
        key: "backlog",
        label: "Backlog",
        help: "Units to send as fast as each mode allows, in place of the demand.",
        input: Input::Text("units"),
        get: |s| shown(s.backlog),
        set: |s, t| {
            let units = optional(t, |t| number_in(t, 1.0..=MAX_BACKLOG))?;
            s.backlog = units.map(|units| libm::ceil(units) as u64);
            Ok(())
        },
    },
    Param {
        name: "workers",
        key: "workers",
        label: "Workers",
        help: "How many requests of a backlog each process works on at once; enough if left empty.",
        input: Input::Text("workers"),
        get: |s| shown(s.workers),
        set: |s, t| optional(t, |t| whole_in(t, 1..=MAX_WORKERS)).map(|n| s.workers = n),
    },
    Param {
        name: "interactive",
        key: "interactive",
        label: "Interactive demand",
        help: "What each instance sends besides, for people who wait. A limiter lets it go first.",
        input: Input::Text("units/min"),
        get: |s| shown(s.interactive),
        set: |s, t| optional(t, |t| number_in(t, 1.0..=MAX_RATE)).map(|rate| s.interactive = rate),
    },
    Param {
        name: "resend",
        key: "resend",
        label: "Built-in retries",
        help: "Adaptive limiters send a throttled call again as Quotapace's HTTP clients do: first in line, and up to 24 times.",
        input: Input::Switch,
        get: |s| s.resends.to_string(),
        set: |s, t| switch(t).map(|on| s.resends = on),
    },
    Param {
        name: "length",
        key: "length",
        label: "Length",
        help: "How long the race runs; the story's length if left empty.",
        input: Input::Text("s"),
        get: |s| shown(s.length),
        set: |s, t| optional(t, |t| whole_in(t, 1..=MAX_LENGTH)).map(|secs| s.length = secs),
    },
    Param {
        name: "events",
        key: "events",
        label: "Events",
        help: "Events on top of the story's, as in 300:quota:x0.5:60,400:instances:4,500:outage:30.",
        input: Input::Text("at:what:amount[:lasts],…"),
        get: |s| Event::list(&s.events),
        set: |s, t| {
            if t.split_terminator(',').count() > MAX_EVENTS {
                return Err(format!("at most {MAX_EVENTS} events"));
            }
            s.events = t.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?;
            Ok(())
        },
    },
];

impl Param {
    /// The parameter with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        PARAMS.iter().find(|param| param.name == name)
    }

    /// Whether it also reads `true` and `false`, so that its flag can stand alone.
    pub fn can_be_switched(&self) -> bool {
        matches!(self.input, Input::Switch) || self.name == "headers"
    }

    /// Its value in `scenario`, as text that [`set`](Self::set) reads back.
    pub fn get(&self, scenario: &Scenario) -> String {
        (self.get)(scenario)
    }

    /// Sets it from text. On an error `scenario` is as it was.
    pub fn set(&self, scenario: &mut Scenario, text: &str) -> Result<(), OptionError> {
        (self.set)(scenario, text.trim())
            .map_err(|allowed| OptionError::unreadable(self.name, text, allowed))
    }
}

type Choices<T> = &'static [(T, &'static str, &'static str)];

fn titles<T>(choices: Choices<T>) -> Vec<(&'static str, &'static str)> {
    choices.iter().map(|&(_, key, title)| (key, title)).collect()
}

fn key_of<T: PartialEq>(choices: Choices<T>, value: T) -> String {
    choices.iter().filter(|choice| choice.0 == value).map(|choice| choice.1).collect()
}

fn choose<T: Copy>(choices: Choices<T>, text: &str) -> Result<T, String> {
    let chosen = choices.iter().find(|choice| choice.1.eq_ignore_ascii_case(text));
    chosen.map(|choice| choice.0).ok_or_else(|| {
        format!("one of {}", choices.iter().map(|choice| choice.1).collect::<Vec<_>>().join(", "))
    })
}

fn switch(text: &str) -> Result<bool, String> {
    match text {
        "1" => Ok(true),
        "0" => Ok(false),
        _ => text::flag(text),
    }
}

fn optional<T>(text: &str, read: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>, String> {
    (!text.is_empty()).then(|| read(text)).transpose()
}

fn shown(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
