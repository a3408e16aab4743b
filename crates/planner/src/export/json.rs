use quotapace_core::options::Value;

use super::literal::{self, string};
use super::{Export, groups};

pub(super) fn export(export: &Export) -> String {
    let (entries, mut members) = (export.entries(), Vec::new());
    for (group, run) in groups(&entries) {
        let lines = run
            .iter()
            .map(|(field, it)| format!("\"{}\": {}", literal::own_name(field), value(*it)));
        match group {
            Some(group) => members.push(format!("\"{group}\": {}", object(lines))),
            None => members.extend(lines),
        }
    }
    let member = |key: &str, value: String| format!("{}: {value}", string(key));
    let nest = |inner, key: &str| object([member(key, inner)]);
    let limiters = [&export.setup.name, "Limiters"].into_iter().fold(object(members), nest);
    // JSON has no comments, and every reader passes over a key that it does not know.
    let remark = export.unit_warning().map(|warning| member("//", string(&warning)));
    object(remark.into_iter().chain([member("AdaptiveRateLimiting", limiters)])) + "\n"
}

fn object(members: impl IntoIterator<Item = String>) -> String {
    let members: Vec<_> = members.into_iter().collect();
    format!("{{\n  {}\n}}", members.join(",\n").replace('\n', "\n  "))
}

fn value(value: Value) -> String {
    match value {
        Value::Flag(_) | Value::Count(_) => value.to_string(),
        Value::Number(number) if number.is_finite() => literal::finite(number),
        Value::Number(number) => {
            string(&literal::unbounded(number, ["Infinity", "-Infinity", "NaN"]))
        }
        _ => format!("\"{}\"", value.settings_text()),
    }
}
