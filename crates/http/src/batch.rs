//! The answer to a Microsoft Graph batch.

use quotapace_core::{Feedback, Outcome};
use serde_json::Value;

use crate::body::Body;
use crate::head::Head;
use crate::standard;
use crate::values::Clock;

/// Judges each item as a whole response, and makes `feedback` a throttle if any is one.
pub(crate) fn read_items(body: &Body, clock: &Clock, feedback: &mut Feedback) {
    let items = body.elements("/responses").filter_map(|item| read(item, clock));
    let before_cut = body.elements_before_cut("responses").filter_map(|item| read(&item, clock));
    for item in items.chain(before_cut).filter(|item| item.outcome.is_throttle()) {
        if feedback.outcome != Outcome::Throttled {
            feedback.outcome = item.outcome;
        }
        feedback.retry_after = feedback.retry_after.max(item.retry_after);
        feedback.took_effect = Some(true);
    }
}

fn read(item: &Value, clock: &Clock) -> Option<Feedback> {
    let status = item["status"].as_u64()?.try_into().ok()?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let lines = item["headers"].as_object().into_iter().flatten();
    let lines: Vec<_> = lines.map(|(name, value)| (name.to_lowercase(), text(value))).collect();
    let lines = lines.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let date = clock.date.map(|date| ("date", date));
    Some(standard::read(&Head::new(status, lines.chain(date), clock.received), None))
}
