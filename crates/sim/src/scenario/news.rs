//! Events in words. Each sentence ends on the state that results, whatever else is going on.

use super::{Amount, Change, Conditions, Event, Timeline};
use crate::figures::{clock, grouped, number, span};

impl Timeline {
    /// A sentence for each event that begins or ends as `second` does.
    pub fn news(&self, second: u32) -> Vec<String> {
        let concerned = |event: &&Event| event.at == second || event.end() == Some(second);
        let tell = |event: &Event| {
            let what = if event.at == second { beginning(event) } else { ending(event) };
            match self.result(event.change, &self.at(second), event.at == second) {
                Some(result) => format!("{what} {result}"),
                None => what,
            }
        };
        self.events().iter().filter(concerned).map(tell).collect()
    }

    fn result(&self, change: Change, now: &Conditions, begins: bool) -> Option<String> {
        Some(match (change, now.down_until) {
            (Change::Quota(_), _) => {
                format!("The quota is now {} units a minute.", number(now.quota))
            }
            (Change::Demand(_), _) if self.is_backlog => "A backlog takes no notice.".into(),
            (Change::Demand(_), _) => {
                format!("Demand is now {} units a minute in all.", number(now.total_demand()))
            }
            (Change::Costs(_), _) if self.is_trace => "A trace takes no notice.".into(),
            (Change::Costs(_), _) => {
                format!("Costs are now {}% of the usual.", number(now.cost_factor * 100.0))
            }
            (Change::Instances(_), _) if now.instances == 1 => "There is now 1 instance.".into(),
            (Change::Instances(_), _) => {
                format!("There are now {} instances.", grouped(now.instances.into()))
            }
            (Change::Outage, Some(_)) if begins => return None,
            (Change::Outage, Some(end)) => {
                format!("Another keeps the API down until {}.", clock(end.into()))
            }
            (Change::Outage, None) => "The API is up again.".into(),
            (Change::Deploy, _) => return None,
        })
    }
}

fn beginning(event: &Event) -> String {
    let rate = |subject, amount| match amount {
        Amount::To(_) => format!("{subject} changes"),
        Amount::Times(factor) => format!("{subject} goes to {}%", number(factor * 100.0)),
    };
    let what = match event.change {
        Change::Quota(amount) => rate("The quota", amount),
        Change::Demand(amount) => rate("Demand", amount),
        Change::Costs(_) => "The size of requests changes".into(),
        Change::Instances(_) => "The instance count changes".into(),
        Change::Outage => "The API is down".into(),
        Change::Deploy => "A deploy restarts one instance after another".into(),
    };
    event.lasts.map_or(format!("{what}."), |lasts| format!("{what} for {}.", span(lasts.into())))
}

fn ending(event: &Event) -> String {
    let what = match event.change {
        Change::Outage => "outage",
        Change::Deploy => "deploy",
        _ => "change",
    };
    format!("The {what} that began at {} is over.", clock(event.at.into()))
}
