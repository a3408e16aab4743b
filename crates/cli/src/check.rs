use std::path::PathBuf;

use quotapace_core::options::text::quoted;
use quotapace_core::options::{FIELDS, Field, Value};
use quotapace_core::{ControllerKind, OptionError, Options};
use serde_json::json;

use crate::{output, settings_file};

#[derive(clap::Args)]
pub struct Args {
    /// The appsettings.json
    file: PathBuf,
    /// The limiter to check, if the file has several
    #[arg(long)]
    name: Option<String>,
    /// Print the effective options as JSON, with durations in seconds and null for what is not set
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let (name, given) = settings_file::load(&args.file, args.name.as_deref())?;
    let applied = given.applied();
    if let Err(error) = dotnet_verdict(&given) {
        output::warn(format_args!("the .NET library would refuse this, since there {error}"));
    }
    if args.json {
        return output::print_json(&as_json(&applied));
    }
    let filled = Options { controller: given.controller, ..Options::default() }.applied();
    let defaults = Options { controller: Options::aimd().controller, ..filled };
    let rows = FIELDS.iter().map(|field| {
        let (value, default) = (field.get(&applied), field.get(&defaults));
        let default = if value == default { String::new() } else { default.with_unit() };
        let follows = field.get(&given) == Value::Unset && !default.is_empty();
        let note = if follows { ", to suit what is set" } else { "" };
        vec![field.key.into(), value.with_unit(), default + note]
    });
    let table = output::table(vec!["Option", "Value", "Instead of"], rows);
    output::print(format_args!("The limiter {} is valid.\n\n{table}", quoted(&name)))
}

/// There, a default never gives way. A file for the Learner is not meant for it.
fn dotnet_verdict(given: &Options) -> Result<(), OptionError> {
    if given.controller == ControllerKind::Learner {
        return Ok(());
    }
    let mut there = Options::dotnet();
    for field in Field::differing(*given, Options::aimd()) {
        field.set(&mut there, &field.get(given).to_string())?;
    }
    there.validate()
}

fn as_json(options: &Options) -> serde_json::Value {
    let mut object = json!({});
    for field in FIELDS {
        let value = field.get(options);
        let slot = field.key.split(':').fold(&mut object, |object, name| &mut object[name]);
        *slot = match value {
            Value::Unset => serde_json::Value::Null,
            Value::Controller(kind) => kind.name().into(),
            Value::Limits(limits) => limits.iter().map(ToString::to_string).collect(),
            // JSON has no infinity, so that one stays text, as it is in the file.
            _ => value.to_string().parse().unwrap_or_else(|_| value.to_string().into()),
        };
    }
    object
}
