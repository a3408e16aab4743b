use heck::ToSnakeCase;
use quotapace_core::fleet::Sharing;
use quotapace_core::options::Value;

use super::entries;
use crate::Setup;

pub(super) fn export(setup: &Setup) -> String {
    let assignments: String = entries(setup)
        .into_iter()
        .map(|(field, value)| {
            let path: Vec<_> = field.key.split(':').map(str::to_snake_case).collect();
            format!("options.{} = {};\n", path.join("."), literal(value))
        })
        .collect();
    format!("let mut options = Options::default();\n{assignments}{}", fleet_lines(setup))
}

fn fleet_lines(setup: &Setup) -> String {
    let sharing = match setup.scenario.fleet.sharing() {
        None => return String::new(),
        Some(Sharing::Demand) => "",
        Some(Sharing::Equal) => ".sharing(Sharing::Equal)",
    };
    let name = &setup.name;
    format!(
        "let limiter = Limiter::new({name:?}, options)?;\n\
         Fleet::named({name:?}){sharing}.join(&limiter, &redis_url).await?;\n"
    )
}

fn literal(value: Value) -> String {
    match value {
        Value::Flag(_) | Value::Count(_) => value.to_string(),
        Value::Number(f64::INFINITY) => "f64::INFINITY".into(),
        Value::Number(number) => format!("{number:?}"),
        Value::Duration(span) if span.subsec_nanos() == 0 => {
            format!("Duration::from_secs({value})")
        }
        Value::Duration(span) => {
            format!("Duration::new({}, {})", span.as_secs(), span.subsec_nanos())
        }
        Value::Controller(kind) => format!("ControllerKind::{}", kind.name()),
    }
}
