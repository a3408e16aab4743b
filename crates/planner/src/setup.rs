use quotapace_core::options::{FIELDS, Field, Value};
use quotapace_core::{ControllerKind, OptionError, Options};
use quotapace_sim::figures::grouped;
use quotapace_sim::live::Live;
use quotapace_sim::scenario::{MAX_INSTANCES, Preset};
use quotapace_sim::trace::Trace;
use quotapace_sim::typed::whole_in;
use quotapace_sim::{Entrant, Mode, Scenario};

const MAX_NAME_CHARS: usize = 100;
/// The most requests that a lane may hold in its queues, which bounds its memory.
const MAX_QUEUED: f64 = 2e6;

/// All that a user can set, and all that a link holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    /// The world.
    pub scenario: Scenario,
    /// The mode of the live run.
    pub mode: Mode,
    /// The controller of the user's own limiter.
    pub controller: ControllerKind,
    /// Whether the export is the race's winner, and not the user's own limiter.
    pub exports_winner: bool,
    /// The name that exports give the limiter.
    pub name: String,
    /// The text of each option that the user has set, by its place in [`FIELDS`]. The others follow
    /// the scenario.
    overrides: Vec<Option<String>>,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            scenario: Scenario::default(),
            mode: Mode::Adaptive(ControllerKind::Learner),
            // What options mean where nothing names a controller, as in a settings file.
            controller: ControllerKind::Aimd,
            exports_winner: true,
            name: "api".into(),
            overrides: vec![None; FIELDS.len()],
        }
    }
}

impl Setup {
    /// The options of the user's own limiter.
    pub fn options(&self) -> Options {
        self.options_as(self.controller)
    }

    /// The options of this controller's standard lane, with the user's on top.
    pub fn options_as(&self, controller: ControllerKind) -> Options {
        let mut options = self.standard_options(controller);
        for (field, text) in self.overrides() {
            field.set(&mut options, text).expect("an option reads back its own text");
        }
        if controller != ControllerKind::Learner {
            self.fit_rates(&mut options);
        }
        options
    }

    /// The options of this controller's standard lane, as an export states them.
    pub(crate) fn standard_options(&self, controller: ControllerKind) -> Options {
        let instance_count = self.scenario.count_in_settings();
        Options { instance_count, ..self.scenario.options_for(controller) }
    }

    /// The rates that the user left alone give way to those that they set.
    fn fit_rates(&self, options: &mut Options) {
        let set = |key, rate: f64| self.has_set(key).then_some(rate);
        let initial = set("InitialUnitsPerMinute", options.initial_units_per_minute);
        let min = set("MinUnitsPerMinute", options.min_units_per_minute);
        let max = set("MaxUnitsPerMinute", options.max_units_per_minute);
        let theirs = || [initial, min, max].into_iter().flatten().filter(|&rate| rate > 0.0);
        let lowest = min.unwrap_or(theirs().fold(options.min_units_per_minute, f64::min));
        let highest = max.unwrap_or(theirs().fold(options.max_units_per_minute, f64::max));
        options.initial_units_per_minute =
            initial.unwrap_or(options.initial_units_per_minute.max(lowest).min(highest));
        (options.min_units_per_minute, options.max_units_per_minute) = (lowest, highest);
    }

    /// The options that the user has set, each with its text, in the order of a settings file.
    pub(crate) fn overrides(&self) -> impl Iterator<Item = (&'static Field, &str)> {
        FIELDS
            .iter()
            .zip(&self.overrides)
            .filter_map(|(field, text)| Some((field, text.as_deref()?)))
    }

    /// Whether the user has set the option with this key.
    pub fn has_set(&self, key: &str) -> bool {
        self.overrides().any(|(field, _)| field.key == key)
    }

    /// Whether the user has set any option, and so has a lane of their own.
    pub fn has_own_lane(&self) -> bool {
        self.overrides().next().is_some()
    }

    /// Each of the scenario's modes with its standard options, and then the user's lane if they have one.
    pub fn entrants(&self) -> Vec<Entrant> {
        let yours = self.has_own_lane().then(|| Entrant::yours(self.options()));
        let standard =
            |mode: Mode| Entrant::new(mode, self.scenario.options_for(mode.controller()));
        self.scenario.modes().map(standard).chain(yours).collect()
    }

    /// The user's options, unless they suit only another controller than the live run's.
    pub fn live_options(&self) -> Option<Options> {
        Some(self.options_as(self.mode.controller())).filter(|options| options.validate().is_ok())
    }

    /// Who runs live.
    pub fn live_entrant(&self) -> Entrant {
        let standard = || self.scenario.options_for(self.mode.controller());
        Entrant::new(self.mode, self.live_options().unwrap_or_else(standard))
    }

    /// The live run at time zero.
    pub fn live(&self) -> Live {
        Live::new(&self.scenario, self.live_entrant())
    }

    /// Replays `trace` in place of the demand, on as many instances as it names.
    pub fn set_trace(&mut self, trace: Trace) {
        self.scenario.instances = trace.instances().unwrap_or(self.scenario.instances);
        self.scenario.trace = Some(trace);
    }

    /// Makes this the controller that is watched and exported.
    pub fn choose(&mut self, controller: ControllerKind) {
        (self.controller, self.mode) = (controller, Mode::Adaptive(controller));
        self.exports_winner = false;
    }

    /// Sets an option from text, and makes the user's limiter the export. Blank text resets it.
    pub(crate) fn set_option(
        &mut self,
        field: &'static Field,
        text: &str,
    ) -> Result<(), OptionError> {
        if field.key == "InstanceCount" {
            return self.set_instance_count(text);
        }
        if text.trim().is_empty() && field.key != "Controller" {
            self.reset_option(field);
            return Ok(());
        }
        let mut options = self.options();
        field.set(&mut options, text)?;
        match field.key {
            "Controller" => self.choose(options.controller),
            _ => self.set_override(field, &options),
        }
        Ok(())
    }

    /// Gives an option back to the scenario.
    pub fn reset_option(&mut self, field: &Field) {
        *self.override_of(field) = None;
    }

    /// Sets the limiter's name.
    pub fn set_name(&mut self, text: &str) -> Result<(), OptionError> {
        let name = text.trim();
        if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
            let allowed = format!("1 to {MAX_NAME_CHARS} characters, not all blank");
            return Err(OptionError::unreadable("name", text, allowed));
        }
        self.name = name.into();
        Ok(())
    }

    /// Takes a limiter's options as the user's own, all but the instance count. What the Learner
    /// leaves unset follows the scenario.
    pub fn adopt(&mut self, options: Options) {
        let options = options.applied();
        self.choose(options.controller);
        self.overrides.fill(None);
        let is_override = |field: &&Field| !matches!(field.key, "InstanceCount" | "Controller");
        FIELDS.iter().filter(is_override).for_each(|field| self.set_override(field, &options));
    }

    /// Takes a settings file's options, with its instance count. Gives a sentence for each that the
    /// scenario overrules.
    pub fn import(&mut self, options: Options) -> Result<Vec<String>, OptionError> {
        self.set_instance_count(&options.instance_count.to_string())?;
        self.adopt(options);
        let raced = self.options();
        let overruled = Field::differing(options.applied(), raced).map(|field| {
            let why = match field.key {
                "InstanceCount" => "the story sets it",
                _ => "the race needs a bounded queue",
            };
            format!("{} is {} here, because {why}.", field.key, field.get(&raced).with_unit())
        });
        // What is no number differs from itself, and only a limiter that is off can hold it.
        Ok(overruled.filter(|_| options.enabled).collect())
    }

    /// Checks what no single value shows: the core's rules, and the size of the work.
    pub fn validate(&self) -> Result<(), OptionError> {
        self.scenario.check_size()?;
        let options = self.options();
        options.validate()?;
        let queue_limit = options.queue_limit().unwrap_or(u32::MAX);
        let places = f64::from(queue_limit) * f64::from(self.scenario.instances);
        let arrivals = self.scenario.peak_requests_per_sec() * options.max_wait.as_secs_f64();
        // A backlog has no more calls waiting than workers.
        if self.scenario.backlog.is_none() && places.min(arrivals) > MAX_QUEUED {
            return Err(OptionError {
                key: "QueueLimit".into(),
                value: queue_limit.to_string(),
                allowed: format!(
                    "low enough that at most {} requests wait in the simulation",
                    grouped(MAX_QUEUED)
                ),
            });
        }
        Ok(())
    }

    /// A value that the scenario gives anyway is kept only if a new quota could change it.
    fn set_override(&mut self, field: &'static Field, options: &Options) {
        let value = field.get(options);
        self.reset_option(field);
        let standard = self.scenario.options_for(self.controller);
        let is_steady =
            self.scenario.preset == Preset::Generic || value == field.get(&Options::dotnet());
        let is_given =
            is_steady && [standard, self.options()].iter().all(|it| field.get(it) == value);
        if value != Value::Unset && !is_given {
            *self.override_of(field) = Some(value.to_string());
        }
        self.exports_winner = false;
    }

    fn override_of(&mut self, field: &Field) -> &mut Option<String> {
        let place = FIELDS.iter().position(|other| other.key == field.key);
        &mut self.overrides[place.expect("every field is in the table")]
    }

    fn set_instance_count(&mut self, text: &str) -> Result<(), OptionError> {
        let count = whole_in(text.trim(), 1..=MAX_INSTANCES)
            .map_err(|allowed| OptionError::unreadable("InstanceCount", text, allowed))?;
        match self.scenario.configured_count() {
            Some(_) => self.scenario.configured = Some(count),
            None => self.scenario.instances = count,
        }
        Ok(())
    }
}
