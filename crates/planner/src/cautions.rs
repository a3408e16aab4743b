//! What makes no sense in a world, or keeps a lane from doing well in it.

use quotapace_sim::Scenario;
use quotapace_sim::figures::{clock, grouped, number, span};
use quotapace_sim::scenario::{Change, Timeline};
use quotapace_sim::trace::Trace;

use crate::Setup;

impl Setup {
    /// A sentence for each thing that a user should know before trusting the race.
    pub fn cautions(&self) -> Vec<String> {
        let scenario = &self.scenario;
        let checks =
            [oversized_calls, tighter_limit, late_events, cut_short, ignored_demand_events];
        let of_world = checks.into_iter().map(|check| check(scenario));
        of_world.chain([self.quota_out_of_bounds()]).flatten().collect()
    }

    /// Once the user has a lane of their own, its bounds are the ones that they can act on.
    fn quota_out_of_bounds(&self) -> Option<String> {
        let (scenario, is_theirs) = (&self.scenario, self.has_own_lane());
        let options = if is_theirs { self.options() } else { scenario.base_options() };
        let min = options.min_units_per_minute().unwrap_or(0.0);
        let max = options.max_units_per_minute().unwrap_or(f64::INFINITY);
        let last_quota = Timeline::of(scenario).lasting(scenario.length() - 1).quota;
        let at_end = Scenario { quota: last_quota, ..scenario.clone() }.rate_in_race();
        let is_within = |quota: &f64| (min..max + 1.0).contains(quota);
        let quota =
            [scenario.rate_in_race(), at_end].into_iter().find(|quota| !is_within(quota))?;
        let wanted = scenario.backlog.map_or(Timeline::of(scenario).peak_demand(), |_| quota);
        let who = if is_theirs { "Your settings" } else { "AIMD and CUBIC" };
        let first = if is_theirs { "" } else { "choose one of them under Options and " };
        let (bound, cure) = match options.enabled {
            true if max < libm::floor(quota) && max < wanted => {
                (format!("faster than {}", number(max)), "raise MaxUnitsPerMinute")
            }
            true if min > quota && wanted > quota => {
                (format!("slower than {}", number(min)), "lower MinUnitsPerMinute")
            }
            _ => return None,
        };
        Some(format!(
            "{who} go no {bound} units a minute, and the API allows {}. To reach it, {first}{cure}.",
            number(quota)
        ))
    }
}

fn oversized_calls(scenario: &Scenario) -> Option<String> {
    let largest = scenario.trace.as_ref().map_or(scenario.costs.largest(), Trace::largest_cost);
    let capacity = f64::from(scenario.largest_acceptable_cost());
    (f64::from(largest) > capacity).then(|| {
        let otherwise = scenario.backlog.map(|units| {
            let secs = units as f64 * 60.0 / scenario.sustainable_rate();
            format!(" In smaller calls the backlog would take about {}.", span(secs))
        });
        format!(
            "A call of {} can never pass: the API takes at most {} at once.{}",
            units(largest.into()),
            units(capacity),
            otherwise.unwrap_or_default()
        )
    })
}

fn units(count: f64) -> String {
    format!("{} {}", grouped(count), if count == 1.0 { "unit" } else { "units" })
}

fn tighter_limit(scenario: &Scenario) -> Option<String> {
    let rate = scenario.rate_in_race();
    (rate < scenario.quota).then(|| {
        format!(
            "Another of the API’s limits binds before its quota does, at about {} units a minute. \
             “Quota used” counts against that.",
            number(rate)
        )
    })
}

fn late_events(scenario: &Scenario) -> Option<String> {
    let (timeline, length) = (Timeline::of(scenario), scenario.length());
    let first = timeline.events().iter().find(|event| event.at >= length)?;
    Some(format!(
        "The race ends at {}, so events from {} on have no effect on it. Raise Length to see them.",
        clock(length.into()),
        clock(first.at.into())
    ))
}

fn cut_short(scenario: &Scenario) -> Option<String> {
    let length = f64::from(scenario.length?);
    let (what, needs) = match (&scenario.trace, scenario.backlog) {
        (Some(trace), _) => ("request log", trace.length().into()),
        (None, backlog) => {
            ("backlog", backlog? as f64 / scenario.quota * 60.0 - scenario.api.window)
        }
    };
    (length < needs).then(|| {
        format!(
            "Length ends the race after {}, before the {what} is through. Empty it to race all.",
            span(length)
        )
    })
}

fn ignored_demand_events(scenario: &Scenario) -> Option<String> {
    scenario.backlog?;
    let timeline = Timeline::of(scenario);
    timeline.events().iter().find(|event| matches!(event.change, Change::Demand(_)))?;
    Some(
        "A backlog is sent as fast as each lane allows, so changes of demand have no effect."
            .into(),
    )
}
