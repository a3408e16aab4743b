//! One name for each thing that can be set, in a form, a link or a flag.

use quotapace_core::options::Field;
use quotapace_core::{ControllerKind, Counting, OptionError};
use quotapace_sim::Mode;
use quotapace_sim::scenario::{Amount, Change, Param, Timeline};

use crate::Setup;

/// A setting of a [`Setup`].
#[derive(Clone, Copy)]
pub enum Key {
    /// A parameter of the world.
    Param(&'static Param),
    /// An option of the limiter.
    Option(&'static Field),
    /// The live run's mode.
    Mode,
    /// The limiter's name.
    Name,
}

impl Key {
    /// The setting with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        let own = [Self::Mode, Self::Name].into_iter().find(|key| key.name() == name);
        let option = || Field::named(name).map(Self::Option);
        own.or_else(|| Param::named(name).map(Self::Param)).or_else(option)
    }

    /// A parameter's name, an option's key, `mode` or `name`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Param(param) => param.name,
            Self::Option(field) => field.key,
            Self::Mode => "mode",
            Self::Name => "name",
        }
    }

    /// Whether this controller takes any notice of the setting.
    pub fn matters_to(self, controller: ControllerKind) -> bool {
        match self.name().split_once(':') {
            Some((group, _)) => group == controller.name(),
            None => controller != ControllerKind::Learner || self.name() != "DecreaseCooldown",
        }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Setup {
    /// A setting's value, as text that [`set`](Self::set) reads back.
    pub fn get(&self, key: Key) -> String {
        match key {
            Key::Param(param) => param.get(&self.scenario),
            Key::Option(field) => field.get(&self.options()).to_string(),
            Key::Mode => self.mode.key().into(),
            Key::Name => self.name.clone(),
        }
    }

    /// Sets it from plain text. On an error the setup is as it was.
    pub fn set(&mut self, key: Key, text: &str) -> Result<(), OptionError> {
        match key {
            Key::Param(param) => param.set(&mut self.scenario, text),
            Key::Option(field) => self.set_option(field, text),
            Key::Mode => text.parse().map(|mode| match mode {
                Mode::Adaptive(controller) => self.choose(controller),
                Mode::NoLimiter | Mode::SdkRetries | Mode::Fixed => self.mode = mode,
            }),
            Key::Name => self.set_name(text),
        }
    }

    /// Why a setting has no effect as things stand, if it has none.
    pub fn why_inert(&self, key: Key) -> Option<String> {
        let scenario = &self.scenario;
        let timeline = Timeline::of(scenario);
        let story_sets = |change| timeline.sets_for_good(change);
        let scales = story_sets(Change::Instances(1));
        let is_fleet = scenario.fleet.is_some();
        let latency = scenario.delay + scenario.latency + scenario.refusal_latency.unwrap_or(0.0);
        let has_outage = timeline.events().iter().any(|event| event.change == Change::Outage);
        let refuses_only_bare = !has_outage && scenario.api.strays == 0.0;
        let further = scenario.api_limits.iter().map(|limit| limit.counting);
        let has_fixed_window =
            further.chain([scenario.api.counting]).any(|it| it == Counting::Fixed);
        let any = Amount::To(0.0);
        let reason = match key.name() {
            "demand" | "hot" | "costs" | "backlog" | "rivals" | "interactive"
                if scenario.trace.is_some() =>
            {
                "The request log gives the traffic."
            }
            "resend" if scenario.backlog.is_some() => "A backlog always has them.",
            "workers" if scenario.backlog.is_none() => "There is no backlog.",
            "demand" | "hot" if scenario.backlog.is_some() => "The backlog gives the traffic.",
            "instances" if scales == Some(0) => "The story sets this.",
            "quota" if story_sets(Change::Quota(any)) == Some(0) => "The story sets this.",
            "demand" if story_sets(Change::Demand(any)) == Some(0) => "The story sets this.",
            "hot" if scenario.instances == 1 && scales.is_none() => "There is only one instance.",
            "configured" if is_fleet => "A fleet counts its own members.",
            "InstanceCount" if scales.is_some() && scenario.configured_count().is_none() => {
                "The story sets this. To tell the instances another, see “My fleet”."
            }
            "retry-after" | "no-retry-after" if scenario.api.bare_503 && refuses_only_bare => {
                "A bare 503 says nothing more."
            }
            "retry-after" if !scenario.api.retry_after => "Refusals carry no Retry-After.",
            "fixed-windows" if !has_fixed_window => "No limit has a fixed window.",
            "latency-spread" if latency == 0.0 => "There is no latency to spread.",
            _ if self.is_undecided() || key.matters_to(self.controller) => return None,
            _ => {
                return Some(format!(
                    "{} does not use this.",
                    Mode::Adaptive(self.controller).title()
                ));
            }
        };
        Some(reason.into())
    }

    /// Whether the user has yet to choose a controller or set an option.
    pub fn is_undecided(&self) -> bool {
        self.exports_winner && !self.has_own_lane()
    }
}
