//! The one call that an exported program makes.

use quotapace_http::Wishes;
use quotapace_sim::scenario::Preset;

use super::Export;

/// How both packages come to be, since no registry has them.
pub(super) const BUILD_PACKAGES: &str =
    "Run ./dev package in a checkout of Quotapace. In a project beside it:";

/// A provider's own SDK, which is what its users call it with.
pub(super) struct Sdk {
    pub class: &'static str,
    pub python_module: &'static str,
    pub npm_package: &'static str,
    pub key_variable: &'static str,
    pub method: &'static str,
    pub most_tokens: &'static str,
}

static OPENAI: Sdk = Sdk {
    class: "OpenAI",
    python_module: "openai",
    npm_package: "openai",
    key_variable: "OPENAI_API_KEY",
    method: "chat.completions.create",
    most_tokens: "max_completion_tokens",
};
static ANTHROPIC: Sdk = Sdk {
    class: "Anthropic",
    python_module: "anthropic",
    npm_package: "@anthropic-ai/sdk",
    key_variable: "ANTHROPIC_API_KEY",
    method: "messages.create",
    most_tokens: "max_tokens",
};

impl Export<'_> {
    pub(super) fn sdk(&self) -> Option<&'static Sdk> {
        match self.setup.scenario.preset {
            Preset::OpenAi => Some(&OPENAI),
            Preset::Anthropic => Some(&ANTHROPIC),
            _ => None,
        }
    }

    /// What the program needs in its environment.
    pub(super) fn how_to_run(&self, sdk: Option<&Sdk>) -> String {
        let in_fleet = self.setup.scenario.fleet.is_some() && self.format.joins_fleets();
        let and_redis = if in_fleet { ", and REDIS_URL to your Redis" } else { "" };
        match sdk {
            Some(sdk) => format!("Run it with {} and MODEL set.", sdk.key_variable),
            None => format!("Run it with API_URL set to the address of your API{and_redis}."),
        }
    }

    /// What the call says that it costs, and why, where the limiter could not tell.
    pub(super) fn cost(&self) -> Option<(u32, String)> {
        let scenario = &self.setup.scenario;
        // A Learner that is told no rate has no need of the made-up costs that a preset starts with.
        let are_theirs = scenario.trace.is_some() || scenario.costs != scenario.unedited().costs;
        let is_untold = scenario.mean_cost() != 1.0
            && !scenario.preset.counts_tokens()
            && (are_theirs || self.has_rates_in_units());
        let why = self.unit_warning().or_else(|| {
            is_untold.then(|| "The quota counts units, so give each call its cost.".into())
        });
        Some((libm::round(scenario.mean_cost()) as u32, why?))
    }

    pub(super) fn is_interactive(&self) -> bool {
        self.setup.scenario.interactive_demand().is_some()
    }

    /// The call's headers for the limiter, each with its value.
    pub(super) fn wishes(&self) -> Vec<(&'static str, String)> {
        let [priority, cost] = Wishes::HEADERS;
        let cost = self.cost().map(|(units, _)| (cost, units.to_string()));
        cost.into_iter()
            .chain(self.is_interactive().then(|| (priority, "interactive".into())))
            .collect()
    }

    /// The comment above the call, with `mark` before each line.
    pub(super) fn call_comment(&self, mark: &str) -> String {
        let usual = "A call waits its turn, and is sent again if it is throttled.".to_owned();
        let priority = "An interactive call goes first. Leave that out for the batch.";
        let lines = [
            Some(usual),
            self.cost().map(|it| it.1),
            self.is_interactive().then(|| priority.into()),
        ];
        lines.into_iter().flatten().map(|line| format!("{mark} {line}\n")).collect()
    }

    /// Those headers as an object of Python or JavaScript, without its braces.
    pub(super) fn wishes_object(&self) -> Option<String> {
        let members =
            self.wishes().into_iter().map(|(name, value)| format!("\"{name}\": \"{value}\""));
        members.reduce(|all, more| all + ", " + &more)
    }
}
