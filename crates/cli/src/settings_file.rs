//! One limiter out of an `appsettings.json`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Context;
use quotapace_core::options::text::quoted;
use quotapace_core::{Options, Settings};

use crate::output::warn;

/// The name and the options of the limiter `name`, or of the file's only one. Warnings go to
/// standard error, and a missing limiter is one of them.
pub fn load(path: &Path, name: Option<&str>) -> anyhow::Result<(String, Options)> {
    with_settings(path, |settings| {
        let name = name.map_or_else(|| settings.only_limiter(), |name| Ok(name.into()))?;
        let loaded = settings.limiter(&name, None)?;
        loaded.warnings.iter().for_each(warn);
        Ok((name, loaded.options))
    })
}

/// The same over `preset`, for a limiter that must be in the file, and by the file's spelling.
pub fn find(path: &Path, name: Option<&str>, preset: Options) -> anyhow::Result<(String, Options)> {
    with_settings(path, |settings| {
        let name = match name {
            None => settings.only_limiter()?,
            Some(name) => settings.find_limiter(name).with_context(|| {
                format!("it has no limiter {}, but {:?}", quoted(name), settings.limiter_names())
            })?,
        };
        let options = settings.limiter(&name, Some(preset))?.options;
        Ok((name, options))
    })
}

/// The file, or just enough of it to show that it is too large.
pub fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Settings::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Any error names the file.
fn with_settings<T>(
    path: &Path,
    take: impl FnOnce(Settings) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let taken = || take(Settings::from_bytes(&read_bytes(path)?)?);
    taken().with_context(|| path.display().to_string())
}
