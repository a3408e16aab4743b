//! A race in words. Each figure is a cell of the table, spelled as it is there.

use quotapace_sim::figures::percent;
use quotapace_sim::{Mode, Results};

use crate::standings::{NEAR, POLITE, is_polite};
use crate::table::{Column, DEMAND_SERVED, DONE, LOST, QUOTA_USED, THROTTLE_RATE, THROTTLED};
use crate::{Ground, Standings, Win};

/// Where there was demand for less than this part of the quota, the quota is no fair measure.
const SCARCE: f64 = 0.9;

/// Who won, and by how much.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// The lane that won, if any got its work through.
    pub winner: Option<usize>,
    /// The outcome.
    pub headline: String,
    /// What to set it against.
    pub detail: String,
    /// The rule that decided.
    pub rule: String,
}

impl Standings {
    /// What the headline and the bars measure: the quota used, or the demand served.
    pub fn measure(&self) -> &'static Column {
        let is_scarce = |lane: &Results| lane.quota_used < SCARCE * (1.0 - lane.unused);
        let scarce = self.lanes.iter().any(|(_, lane)| is_scarce(&lane.median));
        if scarce && self.scenario.backlog.is_none() { &DEMAND_SERVED } else { &QUOTA_USED }
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        let win = self.winner();
        let (headline, mut detail) = match win {
            Some(win) => (self.headline(win), self.detail(win.lane)),
            None if self.scenario.backlog.is_some() => (
                "No lane finishes the backlog.".into(),
                "Each is stuck, or has lost some of it.".into(),
            ),
            None => ("Nobody wins.".into(), "The API accepted nothing.".into()),
        };
        if self.seeds > 1 {
            detail += &format!(" These are medians of {} seeds.", self.seeds);
        }
        let rule = win
            .map_or("A lane must get its work through to win.".into(), |win| self.rule(win.ground));
        Verdict { winner: win.map(|win| win.lane), headline, detail, rule }
    }

    fn headline(&self, Win { lane, ground }: Win) -> String {
        let (entrant, results) = (self.entrant(lane), self.results(lane));
        let who = match entrant.mode {
            _ if ground == Ground::NothingThrottled => "No limiter is needed".into(),
            _ if entrant.yours || entrant.mode == Mode::SdkRetries => {
                format!("{} win", entrant.title())
            }
            Mode::NoLimiter => "Sending with no limiter wins".into(),
            _ => format!("{} wins", entrant.title()),
        };
        format!("{who}: {}, {} throttled.", self.achievement(results), calls(results))
    }

    fn achievement(&self, results: &Results) -> String {
        let measure = self.measure();
        match (self.scenario.backlog, results.done_s) {
            (Some(_), Some(_)) => format!("done in {}", DONE.text(results)),
            (Some(_), None) => "never done".into(),
            (None, _) => {
                format!("{} of the {}", measure.text(results), measure.title.to_ascii_lowercase())
            }
        }
    }

    fn detail(&self, winner: usize) -> String {
        let baseline = |mode| {
            let lane = self.lanes.iter().position(|(entrant, _)| entrant.mode == mode);
            lane.filter(|&lane| lane != winner).map(|lane| self.results(lane))
        };
        let won = self.results(winner);
        let lost = (won.lost >= 1.0).then(|| {
            let is_overloaded = won.demand_served < won.quota_used;
            let lead = if is_overloaded { "Demand is above the quota, and the" } else { "The" };
            format!("{lead} winner lost {}.", lost_requests(won))
        });
        let unlimited = baseline(Mode::NoLimiter)
            .map(|results| format!("With no limiter: {} throttled.", calls(results)));
        let sdk = baseline(Mode::SdkRetries)
            .map(|results| format!("With SDK retries: {} lost.", lost_requests(results)));
        // There is room for two baselines, and an SDK's retries are what more people run.
        let fixed = baseline(Mode::Fixed).map(|results| {
            let throttles = (!is_polite(results))
                .then(|| format!(", {} of calls throttled", THROTTLE_RATE.text(results)));
            format!(
                "At a fixed rate: {}{}.",
                self.achievement(results),
                throttles.unwrap_or_default()
            )
        });
        [lost, unlimited, sdk.or(fixed)].into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn rule(&self, ground: Ground) -> String {
        let (polite, near) = (percent(POLITE, 0), percent(NEAR, 1));
        match ground {
            Ground::NothingThrottled => {
                "The API throttled nothing, so sending at once wins.".into()
            }
            Ground::Fastest if self.scenario.backlog.is_some() => {
                format!("The winner is done first with at most {polite} of its calls throttled.")
            }
            Ground::Fastest => {
                format!(
                    "The winner gets the most accepted with at most {polite} of its calls throttled."
                )
            }
            Ground::GentlerThan(leader) => format!(
                "The winner is within {near} of “{}”, with under half the throttles.",
                self.entrant(leader).title()
            ),
            Ground::LeastThrottled => {
                format!(
                    "No lane kept to {polite} of its calls throttled, so the lowest share wins."
                )
            }
        }
    }
}

fn lost_requests(results: &Results) -> String {
    format!("{} {}", LOST.text(results), if results.lost == 1.0 { "request" } else { "requests" })
}

fn calls(results: &Results) -> String {
    match THROTTLED.text(results) {
        one if one == "1" => "1 call".into(),
        count => format!("{count} calls"),
    }
}
