//! How the limiter reads one response, for `quotapace explain` and the page.

mod transcript;

use std::time::{Duration, SystemTime};

use quotapace_core::{Outcome, QuotaHint, Reset};
use quotapace_http::{Answer, Classifier, Provider, Reading};

/// What a limiter makes of a response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Explanation {
    /// All that it learns.
    pub reading: Reading,
}

/// Reads the last response in `text`, which is as `curl -i` prints it and came `now`. An error says
/// what is wrong with the text.
pub fn explain(text: &str, provider: Provider, now: SystemTime) -> Result<Explanation, String> {
    let response = transcript::parse(text)?;
    let mut answer = Answer::new(response.status, &response.headers).received_at(now);
    if provider.needs_body(&answer) {
        answer.body = &response.body.as_bytes()[..response.body.len().min(Answer::BODY_LIMIT)];
    }
    Ok(Explanation { reading: provider.classify(&answer) })
}

impl Explanation {
    /// `accepted`, `throttled`, `exhausted` or `ignored`.
    pub fn verdict(&self) -> &'static str {
        verdict(self.reading.feedback.outcome).0
    }

    /// The wait that it names, or that a success shows by leaving no room.
    pub fn wait(&self) -> Option<Duration> {
        let feedback = &self.reading.feedback;
        let until_room =
            || feedback.tightest().filter(|_| feedback.outcome == Outcome::Accepted)?.wait();
        feedback.retry_after.or_else(until_room)
    }

    /// Each thing that was found, as a label and a text. The verdict is first.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let Reading { feedback, actual_cost } = &self.reading;
        let (verdict, meaning) = verdict(feedback.outcome);
        let mut facts = vec![("Verdict", format!("{verdict}. {meaning}"))];
        facts.extend(self.wait().map(|wait| ("Wait", format!("{} s", secs(wait)))));
        facts.extend(feedback.quotas().map(|quota| ("Quota", describe(quota))));
        facts.extend(actual_cost.map(|cost| ("Cost", cost.to_string())));
        facts
    }
}

fn verdict(outcome: Outcome) -> (&'static str, &'static str) {
    match outcome {
        Outcome::Accepted => ("accepted", "The quota had room."),
        Outcome::Throttled => ("throttled", "Over the quota: the limiter slows down."),
        Outcome::Overloaded => ("throttled", "The service is busy or down, and asks for a wait."),
        Outcome::Unavailable => (
            "throttled",
            "A limit or an outage: the Learner finds out which. AIMD and CUBIC ignore it.",
        ),
        Outcome::Exhausted => ("exhausted", "Waiting will not help, so the rate stays."),
        Outcome::Ignored => ("ignored", "The answer says nothing about the quota."),
    }
}

fn describe(quota: &QuotaHint) -> String {
    let parts = [
        Some(format!("{} left", quota.remaining)),
        quota.limit.map(|limit| format!(" of {limit}")),
        quota.counts.map(|counts| format!(" {counts}")),
        quota.window.map(|window| format!(" per {} s", secs(window))),
        quota.reset.map(|reset| match reset {
            Reset::MoreRoomIn(wait) => format!(", more in {} s", secs(wait)),
            Reset::FullIn(wait) => format!(", full in {} s", secs(wait)),
        }),
        Some(format!(" ({})", quota.name.as_str().escape_debug())),
    ];
    parts.into_iter().flatten().collect()
}

/// In seconds. One division, so that 1.118 s does not show as 1.1179999999999999.
pub fn secs(span: Duration) -> f64 {
    span.as_nanos() as f64 / 1e9
}
