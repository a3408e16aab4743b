//! Which options are valid.

use super::{ControllerKind, Field, OptionError, Options};
use crate::bucket::Bucket;

/// .NET keeps time in ticks of 100 ns, and the wait rule is truncated to them.
const TICKS_PER_SEC: f64 = 1e7;

impl Options {
    /// Reports the first rule that these options break. A disabled limiter needs only a valid
    /// instance count and valid settings for its own controller.
    pub fn validate(&self) -> Result<(), OptionError> {
        self.check_instance_count()?;
        if !self.enabled {
            return match self.controller {
                ControllerKind::Aimd => self.check_aimd(),
                ControllerKind::Cubic => self.check_cubic(),
                ControllerKind::Learner => Ok(()),
            };
        }
        self.check_rates()?;
        self.require("Burst", !self.burst.is_zero(), "above zero")?;
        self.require("MaxWait", !self.max_wait.is_zero(), "above zero")?;
        self.require("MaxRequestUnits", self.max_request_units >= 1, "1 or more")?;
        self.check_aimd()?;
        self.check_cubic()?;
        self.check_wait_rule()
    }

    pub(crate) fn check_instance_count(&self) -> Result<(), OptionError> {
        self.require("InstanceCount", self.instance_count >= 1, "1 or more")
    }

    fn check_rates(&self) -> Result<(), OptionError> {
        let (min, max) = (self.min_units_per_minute, self.max_units_per_minute);
        self.require_positive("MinUnitsPerMinute", min)?;
        self.require(
            "MaxUnitsPerMinute",
            max >= min,
            format_args!("at least MinUnitsPerMinute ({min})"),
        )?;
        let initial = self.initial_units_per_minute;
        self.require(
            "InitialUnitsPerMinute",
            initial.is_finite() && (min..=max).contains(&initial),
            format_args!("between MinUnitsPerMinute ({min}) and MaxUnitsPerMinute ({max})"),
        )
    }

    fn check_aimd(&self) -> Result<(), OptionError> {
        self.require_fraction("Aimd:DecreaseFactor", self.aimd.decrease_factor)?;
        let step = self.aimd.increase_step;
        let valid = step.is_finite() && step.is_sign_positive();
        self.require("Aimd:IncreaseStep", valid, "a finite number, 0 or more")
    }

    fn check_cubic(&self) -> Result<(), OptionError> {
        self.require_fraction("Cubic:Beta", self.cubic.beta)?;
        self.require_positive("Cubic:ScaleConstant", self.cubic.scale_constant)
    }

    /// The largest request must be able to collect its units at the lowest rate.
    fn check_wait_rule(&self) -> Result<(), OptionError> {
        let min_rate = self.min_units_per_minute / f64::from(self.instance_count);
        let units = Bucket::capacity_for(min_rate, self.burst.as_secs_f64())
            .min(f64::from(self.max_request_units));
        let needed = libm::trunc(units / (min_rate / 60.0) * TICKS_PER_SEC) / TICKS_PER_SEC;
        self.require(
            "MaxWait",
            self.max_wait.as_secs_f64() > needed,
            format_args!(
                "above {} s, the time that one request may need at MinUnitsPerMinute with \
                 InstanceCount {}; raise MaxWait or MinUnitsPerMinute, or lower Burst or \
                 MaxRequestUnits",
                libm::ceil(needed * 1000.0) / 1000.0,
                self.instance_count
            ),
        )
    }

    fn require_positive(&self, key: &str, value: f64) -> Result<(), OptionError> {
        self.require(key, value.is_finite() && value > 0.0, "a finite number above 0")
    }

    fn require_fraction(&self, key: &str, value: f64) -> Result<(), OptionError> {
        self.require(key, value > 0.0 && value < 1.0, "above 0 and below 1")
    }

    fn require(&self, key: &str, holds: bool, allowed: impl ToString) -> Result<(), OptionError> {
        if holds {
            return Ok(());
        }
        let field = Field::named(key).expect("every checked option is in the table");
        Err(OptionError {
            key: key.into(),
            value: field.get(self).with_unit(),
            allowed: allowed.to_string(),
        })
    }
}
