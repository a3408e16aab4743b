use quotapace_core::Options;
use serde::{Deserialize, Serialize};

use super::{Goal, Score};
use quotapace_sim::Mode;
use quotapace_sim::figures::percent;

/// Figures closer than this count as the same.
const NOTICEABLE: f64 = 1.005;

/// What a search found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Whether the goal was met.
    pub verdict: Verdict,
    /// The same, with its figures, for people.
    pub sentence: String,
    /// The options to use, with their score on fresh seeds. If the goal was not met, the nearest.
    pub pick: Contender,
    /// The default options on the same seeds.
    pub defaults: Contender,
    /// Everything that the search tried, scored on its own seeds. The defaults come first.
    pub candidates: Vec<Candidate>,
    /// Which of them is the pick.
    pub pick_index: usize,
}

/// How a search ended, judged on fresh seeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The pick meets the goal, and the defaults miss it or do worse.
    Met,
    /// The pick meets the goal, but loses more requests than the defaults do.
    MetByLosingWork,
    /// The defaults meet the goal and nothing found does better, so they are the pick.
    DefaultsAsGood,
    /// Nothing found meets the goal.
    NotMet,
}

/// Options, and how they did.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contender {
    /// The options.
    #[serde(with = "crate::option_texts")]
    pub options: Options,
    /// How they did.
    pub score: Score,
}

/// One point of the plot of throughput against throttles.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// Its options.
    #[serde(with = "crate::option_texts")]
    pub options: Options,
    /// How it did.
    pub score: Score,
    /// Whether it keeps within the goal's bounds.
    pub meets_goal: bool,
    /// Whether it waits no longer than the goal allows, and no other such candidate beats it on
    /// both throughput and throttle rate.
    pub best_trade_off: bool,
}

impl Outcome {
    pub(super) fn new(
        goal: &Goal,
        tried: Vec<Contender>,
        defaults: Contender,
        confirmed: &[Contender],
        races: usize,
    ) -> Self {
        let meets = |contender: &Contender| goal.is_met(&contender.score, &defaults.score);
        let is_safe =
            |contender: &&Contender| goal.is_safely_met(&contender.score, &defaults.score);
        let best = confirmed.iter().find(is_safe).or(confirmed.iter().find(|c| meets(c)));
        let best = *best.unwrap_or(&confirmed[0]);
        let loses_more = best.score.lost >= NOTICEABLE * defaults.score.lost + 1.0;
        let met = if loses_more { Verdict::MetByLosingWork } else { Verdict::Met };
        let (verdict, pick) = match (meets(&best), meets(&defaults)) {
            (true, false) => (met, best),
            (true, true) if is_worth_a_change(&best.score, &defaults.score) => (met, best),
            (_, true) => (Verdict::DefaultsAsGood, defaults),
            (false, false) => (Verdict::NotMet, best),
        };
        Self {
            verdict,
            sentence: sentence(verdict, goal, &pick, &defaults.score, races),
            pick,
            defaults,
            pick_index: tried.iter().position(|tried| tried.options == pick.options).unwrap_or(0),
            candidates: candidates(goal, &tried),
        }
    }
}

/// Faster, or as fast with less than half the throttles.
fn is_worth_a_change(best: &Score, defaults: &Score) -> bool {
    let is_gentler = 2.0 * best.throttled + 1.0 < defaults.throttled;
    best.throughput > NOTICEABLE * defaults.throughput
        || (is_gentler && NOTICEABLE * best.throughput >= defaults.throughput)
}

fn candidates(goal: &Goal, tried: &[Contender]) -> Vec<Candidate> {
    let beats = |a: &Score, b: &Score| {
        let (a, b) = ((a.throughput, -a.throttle_rate), (b.throughput, -b.throttle_rate));
        a.0 >= b.0 && a.1 >= b.1 && a != b
    };
    let rivals = || tried.iter().map(|other| &other.score).filter(|other| goal.allows_wait(other));
    let candidate = |&Contender { options, score }: &Contender| Candidate {
        options,
        score,
        meets_goal: goal.is_met(&score, &tried[0].score),
        best_trade_off: goal.allows_wait(&score) && !rivals().any(|rival| beats(rival, &score)),
    };
    tried.iter().map(candidate).collect()
}

fn sentence(
    verdict: Verdict,
    goal: &Goal,
    pick: &Contender,
    defaults: &Score,
    races: usize,
) -> String {
    let figures = |score: &Score| {
        let [throughput, _, throttle_rate, _, lost, wait] = score.cells().map(|(_, text)| text);
        format!(
            "{throughput} units a minute, with {throttle_rate} of calls throttled, {lost} lost \
             and a p95 wait of {wait}"
        )
    };
    let controller = Mode::Adaptive(pick.options.controller).title();
    let (picked, defaults) = (figures(&pick.score), figures(defaults));
    let trials =
        format!("On {races} fresh seeds with quotas within {}", percent(goal.quota_range, 0));
    match verdict {
        Verdict::Met => format!(
            "The goal is met. {trials}, the pick ({controller}) gets {picked}. The defaults get \
             {defaults}."
        ),
        Verdict::MetByLosingWork => format!(
            "The goal is met, but only by losing more requests. {trials}, the pick ({controller}) \
             gets {picked}. The defaults get {defaults}."
        ),
        Verdict::DefaultsAsGood => format!(
            "The defaults are already as good as anything found. {trials}, they get {defaults}."
        ),
        Verdict::NotMet => format!(
            "The goal cannot be met by any settings found. {trials}, the nearest ({controller}) \
             gets {picked}. Allow more throttles or a longer wait."
        ),
    }
}
