//! Changes to the budget, and to this instance's share of it.

use super::{CountedBy, LimiterCore};
use crate::{ControllerKind, OptionError, Options, Rate, Time, control};

impl<W> LimiterCore<W> {
    /// The number of instances that share the budget.
    pub fn instance_count(&self) -> u32 {
        self.instance_count
    }

    /// Takes an equal share among `count` instances, and ignores `InstanceCount` from now on.
    ///
    /// Only a count of zero is refused. One that leaves too small a share is applied, since keeping
    /// the larger share would overrun the budget, and the broken rule is returned as a warning.
    pub fn set_instance_count(
        &mut self,
        now: Time,
        count: u32,
    ) -> Result<Option<OptionError>, OptionError> {
        let at_count = Options { instance_count: count, ..self.options };
        at_count.check_instance_count()?;
        (self.instance_count, self.counted_by) = (count, CountedBy::User);
        self.divide_limits();
        self.divide_pace(now, count.into(), self.pace.rate());
        Ok(at_count.validate().err())
    }

    /// Applies new options, keeping the queue, the pause, the learned rate and what the set limits
    /// have counted. Invalid options are refused whole. A shorter `MaxPause` shortens the pause.
    /// Disabling ends it, and releases the queue at the next poll.
    pub fn reload(&mut self, now: Time, options: Options) -> Result<(), OptionError> {
        let instances = if self.counted_by == CountedBy::Options {
            options.validate()?;
            self.instance_count = options.instance_count;
            options.instance_count.into()
        } else {
            options.validate_for_live_count()?;
            self.pace.instances()
        };
        let rate = self.rate_under(&options);
        let max_pause = self.patience.max_pause;
        if options != self.options {
            self.notices.forget_bounds();
        }
        self.options = options;
        self.configure_reserve();
        self.divide_limits();
        if let Some(kind) = self.built_in {
            // AIMD and CUBIC are their settings, and remember nothing else.
            if kind != options.controller || kind != ControllerKind::Learner {
                self.controller = control::built_in(&options);
            }
            if kind != options.controller {
                self.built_in = Some(options.controller);
                self.start_controller(now);
            }
        }
        self.divide_pace(now, instances, rate);
        self.refit_pause(now, max_pause);
        Ok(())
    }

    /// The rate to go on from under `options`. A pace that comes to count something else, or whose
    /// start a new set limit raises, starts afresh.
    fn rate_under(&mut self, options: &Options) -> Rate {
        let start = Options::starting_rate;
        let is_raised =
            options.limits != self.options.limits && start(options) > start(&self.options);
        if !options.enabled || !is_raised && options.pace_counts() == self.pace.counts() {
            return self.pace.rate();
        }
        self.adopt(self.pace.share_of(start(options)))
    }

    /// Has the controller go on from `rate`, which it did not learn itself.
    pub(super) fn adopt(&mut self, rate: Rate) -> Rate {
        self.steps.rescale(rate / self.pace.rate());
        self.controller.on_fleet_rate(rate);
        rate
    }

    pub(super) fn divide_limits(&mut self) {
        let instances = (!self.is_in_fleet()).then_some(self.instance_count);
        self.set_limits.configure(&self.options.limits, instances);
        self.choose_path();
    }

    /// Makes this instance's pace one `instances`th of the budget. `rate` is for its old share.
    pub(super) fn divide_pace(&mut self, now: Time, instances: f64, rate: Rate) {
        let factor = self.pace.instances() / instances;
        self.apply_options(instances);
        self.steps.rescale(factor);
        self.tell(now, |controller, limiter| controller.on_share(limiter, factor));
        self.pace.keep(now, rate * factor, self.options.enabled);
        self.arm_grant_timer(now);
    }
}
