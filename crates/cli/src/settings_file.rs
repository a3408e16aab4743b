use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Context;
use quotapace_core::options::text::quoted;
use quotapace_core::{Loaded, Options, Settings};

use crate::output::warn;

/// The limiter `name` in an `appsettings.json`, or its only one. Warnings go to standard error.
pub fn load(
    path: &Path,
    name: Option<&str>,
    preset: Option<Options>,
) -> anyhow::Result<(String, Loaded)> {
    let (name, loaded) = read(path, name, preset).with_context(|| path.display().to_string())?;
    loaded.warnings.iter().for_each(warn);
    Ok((name, loaded))
}

/// The limiter `name`, which must be in the file, or its only one: the file's spelling of its name,
/// and its options.
pub fn find(path: &Path, name: Option<&str>, preset: Options) -> anyhow::Result<(String, Options)> {
    let found = || {
        let settings = Settings::from_bytes(&read_bytes(path)?)?;
        let name = match name {
            None => settings.only_limiter()?,
            Some(name) => settings.find_limiter(name).with_context(|| {
                format!("it has no limiter {}, but {:?}", quoted(name), settings.limiter_names())
            })?,
        };
        let options = settings.limiter(&name, Some(preset))?.options;
        anyhow::Ok((name, options))
    };
    found().with_context(|| path.display().to_string())
}

/// The file, or just enough of it to show that it is too large.
pub fn read_bytes(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(Settings::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read(
    path: &Path,
    name: Option<&str>,
    preset: Option<Options>,
) -> anyhow::Result<(String, Loaded)> {
    let settings = Settings::from_bytes(&read_bytes(path)?)?;
    let name = name.map_or_else(|| settings.only_limiter(), |name| Ok(name.into()))?;
    let loaded = settings.limiter(&name, preset)?;
    Ok((name, loaded))
}
