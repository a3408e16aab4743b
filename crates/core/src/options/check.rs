//! Which options are valid.

use super::{ControllerKind, FIELDS, Field, Options};
use crate::OptionError;
use crate::bucket::Bucket;

/// .NET keeps time in ticks of 100 ns, and the wait rule is truncated to them.
const TICKS_PER_SEC: f64 = 1e7;

impl Options {
    /// Reports the first rule that these options break. A disabled limiter needs only a valid
    /// instance count and valid settings for its own controller.
    pub fn validate(&self) -> Result<(), OptionError> {
        self.check_instance_count()?;
        if !self.enabled {
            return self.check_ranges(|field| match self.controller {
                ControllerKind::Learner => false,
                kind => field.group() == Some(kind.name()),
            });
        }
        self.check_rates()?;
        self.check_ranges(|_| true)?;
        self.check_parts()?;
        self.check_wait_rule()
    }

    /// As [`validate`](Self::validate), for a limiter whose instance count comes from elsewhere. Such
    /// a count is never refused for the share that it leaves, and so neither are options under it.
    pub(crate) fn validate_for_live_count(&self) -> Result<(), OptionError> {
        self.check_instance_count()?;
        Self { instance_count: 1, ..*self }.validate()
    }

    fn check_parts(&self) -> Result<(), OptionError> {
        let count = self.instance_count;
        self.require(
            "Limits",
            self.limits.iter().all(|limit| limit.amount() >= count.into()),
            format_args!(
                "large enough to give each of {count} instances at least 1; a fleet can share less"
            ),
        )
    }

    pub(crate) fn check_instance_count(&self) -> Result<(), OptionError> {
        self.check_ranges(|field| field.key == "InstanceCount")
    }

    fn check_ranges(&self, is_checked: impl Fn(&Field) -> bool) -> Result<(), OptionError> {
        FIELDS.iter().filter(|field| is_checked(field)).try_for_each(|field| {
            field.out_of_range(self).map_or(Ok(()), |range| self.require(field.key, false, range))
        })
    }

    /// Only rates that are set can be at odds, since the others give way.
    fn check_rates(&self) -> Result<(), OptionError> {
        let (min, max) = (self.min_units_per_minute(), self.max_units_per_minute());
        self.check_ranges(|field| field.key == "MinUnitsPerMinute")?;
        if let Some((min, max)) = min.zip(max) {
            let allowed = format_args!("at least MinUnitsPerMinute ({min})");
            self.require("MaxUnitsPerMinute", max >= min, allowed)?;
        }
        self.check_ranges(|field| field.key == "MaxUnitsPerMinute")?;
        let Some(initial) = self.initial_units_per_minute() else { return Ok(()) };
        let allowed = match (min, max) {
            (None, None) => return Ok(()),
            (Some(min), None) => format!("at least MinUnitsPerMinute ({min})"),
            (None, Some(max)) => format!("at most MaxUnitsPerMinute ({max})"),
            (Some(min), Some(max)) => {
                format!("between MinUnitsPerMinute ({min}) and MaxUnitsPerMinute ({max})")
            }
        };
        let fits = min.is_none_or(|min| initial >= min) && max.is_none_or(|max| initial <= max);
        self.require("InitialUnitsPerMinute", fits, allowed)
    }

    /// The largest request must be able to collect its units at the lowest rate, if both that rate
    /// and the wait are set.
    fn check_wait_rule(&self) -> Result<(), OptionError> {
        let Some((max_wait, _)) = self.max_wait().zip(self.min_units_per_minute()) else {
            return Ok(());
        };
        let needed = self.secs_for_one_call();
        self.require(
            "MaxWait",
            max_wait.as_secs_f64() > needed,
            format_args!(
                "above {} s, the time that one request may need at MinUnitsPerMinute with \
                 InstanceCount {}; raise MaxWait or MinUnitsPerMinute{}",
                libm::ceil(needed * 1000.0) / 1000.0,
                self.instance_count,
                self.max_request_units().map_or("", |_| ", or lower Burst or MaxRequestUnits")
            ),
        )
    }

    /// How long the largest request may need at the lowest rate, which must be set.
    pub(super) fn secs_for_one_call(&self) -> f64 {
        let min_rate = self.min_units_per_minute / f64::from(self.instance_count);
        let units = Bucket::capacity_for(min_rate, self.burst.as_secs_f64())
            .min(self.max_request_units().map_or(1.0, f64::from));
        libm::trunc(units / (min_rate / 60.0) * TICKS_PER_SEC) / TICKS_PER_SEC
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
