//! How much work a scenario is, and how much the simulator takes on.

use quotapace_core::OptionError;

use super::{Change, Scenario, Timeline};
use crate::figures::grouped;
use crate::request::RETRIES;

/// The most new requests in a simulated second, which has to fit in one frame of the page.
pub const MAX_REQUESTS_PER_SEC: f64 = 50_000.0;
/// The most new requests in a race.
pub const MAX_REQUESTS: f64 = 5e8;
/// The most requests of one lane that may wait to be sent again, which bounds its memory.
const MAX_RETRYING: f64 = 2e7;

impl Scenario {
    /// The most new requests a second that the scenario asks for.
    pub fn peak_requests_per_sec(&self) -> f64 {
        let timeline = Timeline::of(self);
        let usual = match (&self.trace, self.backlog) {
            (Some(trace), _) => trace.peak_requests_per_sec() * timeline.peak_demand_factor(),
            (None, Some(_)) => self.peak_rate() / 60.0 / self.costs.mean(),
            (None, None) => timeline.peak_demand() / 60.0 / self.costs.mean(),
        };
        usual + self.peak_interactive_per_sec()
    }

    fn peak_interactive_per_sec(&self) -> f64 {
        let of_all = |rate| rate * Timeline::of(self).peak_clients() / 60.0 / self.costs.mean();
        self.interactive_demand().map_or(0.0, of_all)
    }

    /// At most about this many new requests in a race.
    fn requests(&self) -> f64 {
        let at_peak = self.peak_requests_per_sec() * f64::from(self.length());
        at_peak.min(match (&self.trace, self.backlog) {
            (Some(trace), _) => trace.requests() as f64 * Timeline::of(self).peak_demand_factor(),
            (None, Some(units)) => {
                let interactive = self.peak_interactive_per_sec() * f64::from(self.length());
                units as f64 / self.costs.mean() + interactive
            }
            (None, None) => at_peak,
        })
    }

    /// What a race takes, counted in requests. An idle second takes about as long as one, and a
    /// fleet's heartbeats a few each. A worker that is turned away comes back every second.
    pub fn work(&self) -> f64 {
        let heartbeats = self.fleet.map_or(0, |_| 4 * self.instances);
        let workers = self.backlog.and(self.workers).unwrap_or(0) * (self.instances + self.rivals);
        self.requests() + f64::from(self.length()) * f64::from(1 + heartbeats + workers)
    }

    /// Refuses more work than the simulator takes on. [`Param::set`](super::Param::set) checks single values.
    pub fn check_size(&self) -> Result<(), OptionError> {
        let source = match (&self.trace, self.backlog) {
            (Some(_), Some(units)) => {
                return Err(OptionError {
                    key: "backlog".into(),
                    value: units.to_string(),
                    allowed: "left empty while a trace is replayed".into(),
                });
            }
            (Some(_), None) if self.rivals > 0 => {
                return Err(OptionError {
                    key: "rivals".into(),
                    value: self.rivals.to_string(),
                    allowed: "0 while a trace is replayed".into(),
                });
            }
            (Some(_), None) => "the trace's peak",
            _ if 2.0 * self.peak_interactive_per_sec() > self.peak_requests_per_sec() => {
                "interactive"
            }
            (None, Some(_)) => "the quota for a backlog",
            (None, None) => "demand",
        };
        let per_sec = self.peak_requests_per_sec();
        if per_sec > MAX_REQUESTS_PER_SEC {
            return Err(OptionError {
                key: source.into(),
                value: format!(
                    "{} requests a second over all instances",
                    grouped(libm::ceil(per_sec))
                ),
                allowed: format!("at most {}", grouped(MAX_REQUESTS_PER_SEC)),
            });
        }
        self.check_work(MAX_REQUESTS, "")?;
        let retrying = self.most_retrying();
        if retrying > MAX_RETRYING {
            return Err(OptionError {
                key: source.into(),
                value: format!(
                    "so far above the quota that {} calls would wait to retry",
                    grouped(libm::ceil(retrying))
                ),
                allowed: format!("low enough for {}", grouped(MAX_RETRYING)),
            });
        }
        Ok(())
    }

    /// About the most requests that wait to be sent again with no limiter: those that the API has
    /// no room for, each for as long as it tells them to.
    fn most_retrying(&self) -> f64 {
        let timeline = Timeline::of(self);
        let outages = timeline.events().iter().filter(|event| event.change == Change::Outage);
        let outage_secs: f64 = outages.filter_map(|event| event.lasts).map(f64::from).sum();
        let told = self.api.penalty.max(self.api.constant_wait.unwrap_or(0));
        let windows = self.api_limits.iter().filter_map(|further| further.limit.window());
        let longest = windows.map(|window| window.as_secs_f64()).fold(self.api.window, f64::max);
        // A backlog has no more calls waiting than workers, but leaves the others no room.
        let (per_sec, excess) = match self.backlog {
            Some(_) => (self.peak_interactive_per_sec(), 1.0),
            None => {
                let interactive = self.peak_interactive_per_sec() * 60.0 * self.costs.mean();
                let served = self.sustainable_rate() / (timeline.peak_demand() + interactive);
                (self.peak_requests_per_sec(), (1.0 - served).max(0.0))
            }
        };
        let secs = excess * f64::from(RETRIES) * longest.max(told.into()) + outage_secs;
        (per_sec * secs.min(self.length().into())).min(self.requests())
    }

    /// Refuses more [`work`](Self::work) than `most`, which is the limit for some `purpose`.
    pub fn check_work(&self, most: f64, purpose: &str) -> Result<(), OptionError> {
        let requests = libm::ceil(self.work());
        if requests <= most {
            return Ok(());
        }
        Err(OptionError {
            key: "length".into(),
            value: format!("{} s, or the work of {} requests", self.length(), grouped(requests)),
            allowed: format!("short enough for {} requests{purpose}", grouped(most)),
        })
    }
}
