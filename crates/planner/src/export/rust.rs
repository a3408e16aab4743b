use quotapace_core::fleet::Sharing;
use quotapace_core::options::{FIELDS, Field, Value};

use super::{Export, groups, literal};

/// A program whose limiter has a function of its own, so that it can be pasted anywhere.
pub(super) fn export(export: &Export) -> String {
    let (entries, name) = (export.entries_in_code(), &export.setup.name);
    let has = |is: fn(&Value) -> bool| entries.iter().any(|(_, value)| is(value));
    let sharing = export.setup.scenario.fleet;
    let names = [
        ("ControllerKind", has(|value| matches!(value, Value::Controller(_)))),
        ("Cost", export.cost().is_some()),
        ("Limiter, LimiterMiddleware, OptionError, Options", true),
        ("Priority", export.is_interactive()),
    ];
    let names: Vec<_> =
        names.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)).collect();
    let duration = match has(|value| matches!(value, Value::Duration(_))) {
        true => "use std::time::Duration;\n\n",
        false => "",
    };
    let Fleet { install, import, join } = sharing.map(|it| Fleet::of(name, it)).unwrap_or_default();
    let cost = export.cost().map(|(units, _)| format!(".with_extension(Cost::from({units}))\n"));
    let priority =
        export.is_interactive().then(|| ".with_extension(Priority::Interactive)\n".into());
    format!(
        r#"// In a project beside a checkout of Quotapace:
//   cargo add quotapace --path ../quotapace/crates/limiter --features reqwest
{install}//   cargo add reqwest@0.13 reqwest-middleware@0.5 tokio --features tokio/full
// {}
{duration}use quotapace::{{{}}};
{import}
/// Make it once. Its clones share the quota.
pub fn limiter() -> Result<Limiter, OptionError> {{
{}    Limiter::new({name:?}, options)
}}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {{
    let limiter = limiter()?;
{join}    let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
        .with(LimiterMiddleware::new(limiter))
        .build();

{}    let response = client
        .get(std::env::var("API_URL")?)
{}        .send()
        .await?;
    println!("{{}} {{}}", response.status(), response.text().await?);
    Ok(())
}}
"#,
        export.how_to_run(None),
        names.join(", "),
        indented(&options(&entries)),
        export.call_comment("    //"),
        indented(&indented(&cost.into_iter().chain(priority).collect::<String>())),
    )
}

fn options(entries: &[(&'static Field, Value)]) -> String {
    if entries.is_empty() {
        return "let options = Options::default();".into();
    }
    let mut fields = String::new();
    for (group, run) in groups(entries) {
        let is_whole = run.len() == FIELDS.iter().filter(|field| field.group() == group).count();
        fields += &group.map_or_else(|| members(run), |name| nested(name, run, is_whole));
    }
    format!("let options = Options {{\n{}}};", indented(&(fields + "..Options::default()")))
}

fn members(entries: &[(&Field, Value)]) -> String {
    let member = |(field, value): &(&Field, Value)| {
        let name = literal::snake_name(field);
        format!("{name}: {},\n", assigned(*value))
    };
    entries.iter().map(member).collect()
}

fn nested(group: &str, entries: &[(&Field, Value)], is_whole: bool) -> String {
    let rest = if is_whole { "" } else { "..Default::default()\n" };
    let members = indented(&(members(entries) + rest));
    format!("{}: quotapace::{group} {{\n{members}}},\n", group.to_ascii_lowercase())
}

fn indented(lines: &str) -> String {
    literal::indented(lines, "    ")
}

/// The lines that a fleet adds.
#[derive(Default)]
struct Fleet {
    install: &'static str,
    import: &'static str,
    join: String,
}

impl Fleet {
    fn of(name: &str, sharing: Sharing) -> Self {
        let (import, sharing) = match sharing {
            Sharing::Demand => ("use quotapace_redis::Fleet;\n", ""),
            Sharing::Equal => {
                ("use quotapace_redis::{Fleet, Sharing};\n", ".sharing(Sharing::Equal)")
            }
        };
        Self {
            install: "//   cargo add quotapace-redis --path ../quotapace/crates/redis\n",
            import,
            join: indented(&format!(
                "let redis_url = std::env::var(\"REDIS_URL\")?;\n\
                 Fleet::named({name:?}){sharing}.join(&limiter, &redis_url).await?;"
            )),
        }
    }
}

fn assigned(value: Value) -> String {
    match value {
        Value::Number(number) if number.is_finite() => format!("{number:?}"),
        Value::Number(number) => {
            literal::unbounded(number, ["f64::INFINITY", "f64::NEG_INFINITY", "f64::NAN"])
        }
        Value::Duration(span) if span.subsec_nanos() == 0 => {
            format!("Duration::from_secs({value})")
        }
        Value::Duration(span) if span.subsec_nanos() % 1_000_000 == 0 => {
            format!("Duration::from_millis({})", span.as_millis())
        }
        Value::Duration(span) => {
            format!("Duration::new({}, {})", span.as_secs(), span.subsec_nanos())
        }
        Value::Controller(kind) => format!("ControllerKind::{}", kind.name()),
        Value::Limits(limits) => format!("\"{limits}\".parse()?"),
        _ => value.to_string(),
    }
}
