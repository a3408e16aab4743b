//! A status as JSON. Each package gives the keys its own language's letter case.

use quotapace_core::{LimitStatus, Status};
use serde_json::{Map, Value, json};

pub(crate) fn json<'a>(status: &Status, models: impl Iterator<Item = (&'a str, Status)>) -> Value {
    let of_model = |(model, status): (&str, Status)| (model.into(), of_one(&status, Map::new()));
    of_one(status, models.map(of_model).collect())
}

fn of_one(status: &Status, other_models: Map<String, Value>) -> Value {
    let of_limit = |limit: &LimitStatus| {
        json!({
            "name": limit.name,
            "source": limit.source.to_string(),
            "amount": limit.amount,
            "counts": limit.counts.to_string(),
            "window": limit.window.map(|window| window.as_secs_f64()),
            "used": limit.used,
            "binds": status.binding().is_some_and(|binding| std::ptr::eq(binding, limit)),
        })
    };
    json!({
        "queued": status.queued,
        "in_flight": status.in_flight,
        "paused_for": status.pause.map(|pause| pause.left.as_secs_f64()),
        "limits": status.limits.iter().map(of_limit).collect::<Vec<_>>(),
        "other_models": other_models,
        "text": status.to_string(),
    })
}
