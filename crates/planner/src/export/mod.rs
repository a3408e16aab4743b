//! A lane's limiter as a settings file, or as a program that makes one paced call.

mod call;
mod choice;
mod csharp;
mod javascript;
mod json;
mod literal;
mod proxy;
mod python;
mod rust;

use quotapace_core::fleet::Sharing;
use quotapace_core::options::{FIELDS, Field, Value};
use quotapace_core::{ControllerKind, Counts, Options};
use quotapace_sim::figures::number;

use crate::{Key, Setup, Standings};

const ALWAYS_EXPORTED: [&str; 5] = [
    "InstanceCount",
    "InitialUnitsPerMinute",
    "MinUnitsPerMinute",
    "MaxUnitsPerMinute",
    "Controller",
];
/// Where a call costs this much, rates that were taken for requests would limit nothing.
const DEAR_CALL: f64 = 10.0;

/// A form to export in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A program for the Python package.
    Python,
    /// A module for the npm package.
    JavaScript,
    /// A program for the `quotapace` crate.
    Rust,
    /// A shell script that starts `quotapace proxy`.
    Proxy,
    /// A program for the .NET library.
    CSharp,
    /// `appsettings.json`, which all of those read.
    Json,
}

impl Format {
    /// Every form.
    pub const ALL: [Self; 6] =
        [Self::Python, Self::JavaScript, Self::Rust, Self::Proxy, Self::CSharp, Self::Json];

    /// Its name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Python => "Python",
            Self::JavaScript => "JavaScript",
            Self::Rust => "Rust",
            Self::Proxy => "Proxy",
            Self::CSharp => "C#",
            Self::Json => "appsettings.json",
        }
    }

    fn is_for_dotnet(self) -> bool {
        matches!(self, Self::CSharp | Self::Json)
    }

    fn joins_fleets(self) -> bool {
        matches!(self, Self::Rust | Self::Proxy)
    }
}

/// One limiter, in one form.
pub struct Export<'a> {
    setup: &'a Setup,
    format: Format,
    /// Its options.
    pub options: Options,
    /// The key of the lane that it is, or is nearest to.
    pub lane: &'static str,
    /// Which lane it is, and why that one.
    pub label: String,
}

impl Export<'_> {
    /// The file or the code.
    pub fn text(&self) -> String {
        match self.format {
            Format::Python => python::export(self),
            Format::JavaScript => javascript::export(self),
            Format::Rust => rust::export(self),
            Format::Proxy => proxy::export(self),
            Format::CSharp => csharp::export(self),
            Format::Json => json::export(self),
        }
    }

    /// What the user should know before using it.
    pub fn notes(&self) -> Vec<String> {
        let is_json = self.format == Format::Json;
        let learner = (is_json && self.options.controller == ControllerKind::Learner).then(|| {
            "Only Quotapace has the Learner, and the .NET library refuses a file that names it. \
             For .NET, take the C# form or choose another controller."
                .into()
        });
        let fleet = self.setup.scenario.fleet.and_then(|sharing| match self.format {
            Format::Proxy if sharing == Sharing::Equal => Some("The proxy shares by demand."),
            format if format.joins_fleets() => None,
            _ => Some(
                "Only Rust and the proxy join the fleet. This form divides the budget by \
                 InstanceCount.",
            ),
        });
        let lacking = self.entries().into_iter().filter(|_| self.format.is_for_dotnet());
        let lacking: Vec<_> = lacking.filter_map(lacking_in_dotnet).collect();
        let limits = (!lacking.is_empty()).then(|| lacking.join(" "));
        [learner, limits, fleet.map(Into::into), self.queue_note(), self.unit_warning()]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The Learner's own default is to let every call wait its turn.
    fn queue_note(&self) -> Option<String> {
        let is_theirs = |key| self.setup.has_set(key);
        let is_for_the_race = self.options.controller == ControllerKind::Learner
            && self.setup.scenario.backlog.is_none()
            && !(self.lane == "yours" && (is_theirs("QueueLimit") || is_theirs("MaxWait")));
        is_for_the_race.then(|| {
            "QueueLimit and MaxWait are as they were raced. Leave them out, and every \
             call waits its turn."
                .into()
        })
    }

    /// What a unit is, where it is far from being a request.
    fn unit_warning(&self) -> Option<String> {
        let cost = self.setup.scenario.mean_cost();
        // Our clients count a language model's tokens themselves, once a limit in units is set.
        let is_counted =
            self.sdk().is_some() && self.limits_units() && !self.format.is_for_dotnet();
        (cost >= DEAR_CALL && self.has_rates_in_units() && !is_counted).then(|| {
            format!(
                "These rates count {}, about {} to a call. Give each call its cost, or it counts as 1.",
                self.setup.scenario.units(),
                number(libm::round(cost))
            )
        })
    }

    fn limits_units(&self) -> bool {
        self.options.limits.iter().any(|limit| limit.counts() == Counts::Units)
    }

    fn has_rates_in_units(&self) -> bool {
        self.limits_units() || self.options.sets_a_rate()
    }

    /// The options that a program of ours must state, where a limiter is one Learner by default.
    fn entries_in_code(&self) -> Vec<(&'static Field, Value)> {
        let mut entries = self.entries();
        entries.retain(|(field, value)| {
            let is_default = *value == field.get(&Options::default());
            let is_used = Key::Option(field).matters_to(self.options.controller);
            !(ALWAYS_EXPORTED.contains(&field.key) && is_default)
                && (is_used || self.setup.has_set(field.key))
        });
        entries
    }

    /// The options that it states.
    fn entries(&self) -> Vec<(&'static Field, Value)> {
        let is_learner = self.options.controller == ControllerKind::Learner;
        let usual = if is_learner { Options::default() } else { Options::dotnet() };
        // What an option would be if it were left out depends on the others.
        let if_left_out = |field: &Field| {
            let mut rest = self.options;
            field.set(&mut rest, "").map_or(field.get(&usual), |()| field.get(&rest.applied()))
        };
        let stated = |&(field, value): &(&Field, Value)| {
            let is_implied = value == field.get(&usual) && value == if_left_out(field);
            value != Value::Unset && (ALWAYS_EXPORTED.contains(&field.key) || !is_implied)
        };
        FIELDS.iter().map(|field| (field, field.get(&self.options))).filter(stated).collect()
    }
}

impl Setup {
    /// The limiter to take away: the race's winner, until the user chooses another. There are no
    /// `standings` while the race is running.
    pub fn export(&self, format: Format, standings: Option<&Standings>) -> Export<'_> {
        let choice::Choice { options, lane, label } = choice::choose(self, standings, format);
        Export { setup: self, format, options, lane, label }
    }

    /// The user's own limiter as a settings file, whoever wins.
    pub fn settings_file(&self) -> String {
        let choice::Choice { options, lane, label } = choice::own(self, "");
        Export { setup: self, format: Format::Json, options, lane, label }.text()
    }
}

/// What to say of an option that only Quotapace has.
fn lacking_in_dotnet((field, value): (&Field, Value)) -> Option<String> {
    matches!(field.key, "Limits" | "Reserve")
        .then(|| format!("The .NET library has no {}, so it will not keep to {value}.", field.key))
}

/// The entries in runs of one group, each with its name if it has one.
fn groups<'a>(
    entries: &'a [(&'static Field, Value)],
) -> impl Iterator<Item = (Option<&'static str>, &'a [(&'static Field, Value)])> {
    entries.chunk_by(|a, b| a.0.group() == b.0.group()).map(|run| (run[0].0.group(), run))
}
