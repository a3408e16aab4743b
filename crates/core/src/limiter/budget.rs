//! Changes to the budget, and to this instance's share of it.

use super::LimiterCore;
use crate::control::Share;
use crate::{OptionError, Options, Time};

impl<W> LimiterCore<W> {
    /// The number of instances that share the budget.
    pub fn instance_count(&self) -> u32 {
        self.live_count.unwrap_or(self.options.instance_count)
    }

    /// Takes an equal share among `count` instances, and ignores `InstanceCount` from now on.
    ///
    /// Only a count of zero is refused. One that breaks the wait rule is applied, since keeping the
    /// larger share would overrun the budget, and the broken rule is returned as a warning.
    pub fn set_instance_count(
        &mut self,
        now: Time,
        count: u32,
    ) -> Result<Option<OptionError>, OptionError> {
        let at_count = Options { instance_count: count, ..self.options };
        at_count.check_instance_count()?;
        self.live_count = Some(count);
        self.divide_budget(now, f64::from(count));
        Ok(at_count.validate().err())
    }

    /// Applies new options, keeping the queue, the pause and the learned rate. Invalid options are
    /// refused whole. Disabling releases the queue at the next poll.
    pub fn reload(&mut self, now: Time, options: Options) -> Result<(), OptionError> {
        options.check_instance_count()?;
        let instance_count = self.live_count.unwrap_or(options.instance_count);
        Options { instance_count, ..options }.validate()?;
        let divisor = match self.live_count {
            Some(_) => self.share.divisor,
            None => f64::from(instance_count),
        };
        self.options = options;
        self.control.select(now, self.rate, options.controller);
        self.divide_budget(now, divisor);
        Ok(())
    }

    /// Makes this instance's share one `divisor`th of the budget.
    pub(super) fn divide_budget(&mut self, now: Time, divisor: f64) {
        let factor = self.share.divisor / divisor;
        self.share = Share::of(&self.options, divisor);
        self.control.rescale(factor);
        let rate = self.rate * factor;
        // A disabled limiter's bounds are unchecked.
        self.set_rate(now, if self.options.enabled { self.share.clamp(rate) } else { rate });
    }
}
