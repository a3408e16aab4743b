//! The flags that describe a run, shared by the commands that simulate.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command, FromArgMatches};
use quotapace_core::OptionError;
use quotapace_planner::{Key, Setup, link};
use quotapace_sim::Scenario;
use quotapace_sim::scenario::{Input, PARAMS, Param};

use crate::trace_file::TraceArgs;
use crate::{output, settings_file};

/// Later layers win: the link, the settings file, the trace, the flags.
#[derive(clap::Args)]
pub struct SetupArgs {
    /// A settings link copied from the page
    #[arg(long, value_name = "URL")]
    link: Option<String>,
    /// An appsettings.json with your own options
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The limiter's name in that file, if it has several
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    trace: TraceArgs,
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl SetupArgs {
    pub fn sets_instances(&self) -> bool {
        self.scenario.has("instances")
    }

    /// The files that are read, each with its flag.
    pub fn inputs(&self) -> [(&'static str, Option<&Path>); 2] {
        [("--trace", self.trace.trace.as_deref()), ("--settings", self.settings.as_deref())]
    }

    /// The setup, with a warning for each thing that would make a race in it misleading.
    pub fn setup_to_race(&self) -> anyhow::Result<Setup> {
        self.setup().inspect(|setup| setup.cautions().iter().for_each(output::warn))
    }

    pub fn setup(&self) -> anyhow::Result<Setup> {
        let mut setup = Setup::default();
        // The rivals of `api` run in this mode, and are AIMD unless something says otherwise.
        setup.mode = quotapace_sim::Mode::Adaptive(setup.controller);
        if let Some(url) = &self.link {
            let opened = link::read(url)?;
            opened.problems.iter().for_each(output::warn);
            setup = opened.setup;
        }
        if let Some(name) = &self.name {
            setup.set_name(name)?;
        }
        // Before the settings file, whose instance count depends on the story.
        self.scenario.set(&mut setup)?;
        if let Some(path) = &self.settings {
            let (name, options) = settings_file::load(path, self.name.as_deref())?;
            setup.set_name(&name)?;
            if self.sets_instances() {
                setup.adopt(options);
            } else {
                setup.import(options)?.iter().for_each(output::warn);
            }
        }
        if let Some(trace) = self.trace.load()? {
            setup.set_trace(trace);
        }
        self.scenario.apply(&mut setup)?;
        Ok(setup)
    }
}

/// A flag for each of the simulator's parameters.
struct ScenarioArgs(Vec<(&'static Param, String)>);

impl ScenarioArgs {
    /// Applies the flags that were given, and checks the result.
    fn apply(&self, setup: &mut Setup) -> anyhow::Result<()> {
        self.set(setup)?;
        setup.validate()?;
        for (param, _) in &self.0 {
            if let Some(reason) = setup.why_inert(Key::Param(param)) {
                output::warn(format_args!("--{} has no effect. {reason}", param.name));
            }
        }
        Ok(())
    }

    fn set(&self, setup: &mut Setup) -> Result<(), OptionError> {
        self.0.iter().try_for_each(|(param, text)| setup.set_typed(Key::Param(param), text))
    }

    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(param, _)| param.name == name)
    }
}

impl clap::Args for ScenarioArgs {
    fn augment_args(command: Command) -> Command {
        command.args(PARAMS.iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ScenarioArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |param: &'static Param| Some((param, matches.get_one(param.name).cloned()?));
        Ok(Self(PARAMS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}

fn flag(param: &Param) -> Arg {
    let (help, default) = (param.help.trim_end_matches('.'), param.get(&Scenario::default()));
    let with_default =
        if default.is_empty() { help.into() } else { format!("{help} [default: {default}]") };
    let arg = Arg::new(param.name).long(param.name).help_heading("The world").help(with_default);
    let arg = match param.can_be_switched() {
        true => arg.num_args(0..=1).default_missing_value("true"),
        false => arg,
    };
    match param.input {
        Input::Text(unit) => arg.value_name(unit).allow_negative_numbers(true),
        Input::Choice(choices) => {
            arg.value_name(choices().iter().map(|choice| choice.0).collect::<Vec<_>>().join("|"))
        }
        Input::Switch => arg.help(help).value_name("false").require_equals(true),
    }
}
