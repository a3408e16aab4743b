//! The options that a scenario's standard lanes use.

use std::ops::RangeInclusive;
use std::time::Duration;

use quotapace_core::{Aimd, ControllerKind, Cubic, Options};

use super::{Preset, Scenario};

/// The quotas that SharePoint publishes, all of which the .NET library's rates are meant for.
const SHAREPOINT_QUOTAS: RangeInclusive<f64> = 1200.0..=6000.0;

/// A backlog has an end, so its calls can wait their turn.
const BACKLOG_WAIT: Duration = Duration::from_secs(86_400);

impl Scenario {
    /// The options of this controller's standard lane, which the user's changes start from.
    pub fn options_for(&self, controller: ControllerKind) -> Options {
        let told_nothing = Options::default();
        let Options { queue_limit, max_wait, .. } = Options::dotnet();
        match (controller, self.backlog) {
            (ControllerKind::Learner, Some(_)) => told_nothing,
            // Demand that never ends would fill a queue that has no bounds.
            (ControllerKind::Learner, None) => Options { queue_limit, max_wait, ..told_nothing },
            _ => Options { controller, ..self.base_options() },
        }
    }

    /// The options of the lanes that need rates: the fixed one, AIMD and CUBIC. A provider's follow
    /// the quota, as those of a user who has looked it up would. The made-up API keeps its quota to
    /// itself.
    pub fn base_options(&self) -> Options {
        let usual = Options::sharepoint().applied();
        let mut options = match self.preset {
            Preset::Generic => usual,
            Preset::SharePoint => {
                let nearest =
                    self.quota.clamp(*SHAREPOINT_QUOTAS.start(), *SHAREPOINT_QUOTAS.end());
                scaled(usual, self.quota / nearest)
            }
            _ => self.around_the_quota(usual),
        };
        if self.backlog.is_some() {
            options.max_wait = BACKLOG_WAIT;
        }
        // One unit at an instance's lowest rate must come in time, or the options are invalid.
        let instances = self.instances.max(self.count_in_settings());
        let minutes_for_a_unit = f64::from(instances) / options.min_units_per_minute;
        if 60.0 * minutes_for_a_unit >= options.max_wait.as_secs_f64() {
            options.max_wait = Duration::from_secs(60 * (minutes_for_a_unit as u64 + 1));
        }
        options
    }

    /// The rate starts at half of the quota and never passes it.
    fn around_the_quota(&self, usual: Options) -> Options {
        let quota = libm::floor(self.quota);
        let burst = Duration::from_millis(libm::round(self.api.window * 1000.0 / 5.0) as u64);
        Options {
            initial_units_per_minute: libm::ceil(quota / 2.0),
            min_units_per_minute: libm::ceil(quota / 10.0),
            max_units_per_minute: quota,
            burst: usual.burst.min(burst),
            max_request_units: self.costs.largest(),
            aimd: Aimd { increase_step: libm::ceil(quota / 25.0), ..usual.aimd },
            cubic: Cubic { scale_constant: quota / 10_000.0, ..usual.cubic },
            ..usual
        }
    }
}

fn scaled(usual: Options, factor: f64) -> Options {
    let rate = |rate: f64| libm::ceil(rate * factor);
    Options {
        initial_units_per_minute: rate(usual.initial_units_per_minute),
        min_units_per_minute: rate(usual.min_units_per_minute),
        max_units_per_minute: rate(usual.max_units_per_minute),
        aimd: Aimd { increase_step: rate(usual.aimd.increase_step), ..usual.aimd },
        cubic: Cubic { scale_constant: usual.cubic.scale_constant * factor, ..usual.cubic },
        ..usual
    }
}
