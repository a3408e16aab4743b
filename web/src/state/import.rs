//! An `appsettings.json` into the form.

use quotapace_core::OptionError;
use quotapace_core::options::text::quoted;
use quotapace_planner::import::Imported;

use super::form::Form;

/// What the page says about an import.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub failed: bool,
    pub lines: Vec<String>,
}

/// Makes the limiter the user's own. A failure changes nothing.
pub fn import(form: &mut Form, limiter: Result<Box<Imported>, String>) -> Report {
    match limiter.and_then(|limiter| adopt(form, &limiter).map_err(|error| error.to_string())) {
        Ok(lines) => Report { failed: false, lines },
        Err(cause) => {
            Report { failed: true, lines: vec![format!("Nothing was imported: {cause}.")] }
        }
    }
}

fn adopt(form: &mut Form, limiter: &Imported) -> Result<Vec<String>, OptionError> {
    let mut overruled = Vec::new();
    form.change(|setup| {
        setup.set_name(&limiter.name)?;
        setup.import(limiter.options).map(|sentences| overruled = sentences)
    })?;
    let warnings = limiter.warnings.iter().map(|warning| format!("Warning: {warning}"));
    Ok([format!("Imported the limiter {}.", quoted(&limiter.name))]
        .into_iter()
        .chain(overruled)
        .chain(warnings)
        .collect())
}
