//! One limiter out of an `appsettings.json`, as plain data that can leave a Web Worker.

use quotapace_core::{Options, Settings, SettingsError};
use serde::{Deserialize, Serialize};

/// A limiter as a file has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    /// Its name.
    pub name: String,
    /// What was ignored, and may be a mistake.
    pub warnings: Vec<String>,
    /// Its options.
    #[serde(with = "crate::option_texts")]
    pub options: Options,
}

/// The limiter called `name`, or else the file's only one.
pub fn read(json: &str, name: &str) -> Result<Imported, SettingsError> {
    let settings = Settings::parse(json)?;
    let name = settings.find_limiter(name).map_or_else(|| settings.only_limiter(), Ok)?;
    let loaded = settings.limiter(&name, None)?;
    Ok(Imported { name, warnings: loaded.warnings, options: loaded.options })
}
