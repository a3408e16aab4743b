//! Where settings come from: a file, with the environment on top.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use quotapace_core::{Settings, SettingsError};

/// Why a limiter cannot be made from settings.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The file cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is not a settings file.
    #[error("cannot use {}: {cause}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: SettingsError,
    },
    /// A value, from the file or the environment, is not allowed.
    #[error(transparent)]
    Invalid(#[from] SettingsError),
}

pub(super) fn read(file: Option<&Path>) -> Result<Settings, LoadError> {
    let mut settings = file.map_or_else(|| Ok(Settings::default()), read_file)?;
    for (name, value) in std::env::vars_os() {
        settings.set_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    Ok(settings)
}

fn read_file(path: &Path) -> Result<Settings, LoadError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(Settings::MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| LoadError::Unreadable { path: path.into(), cause })?;
    Settings::from_bytes(&bytes).map_err(|cause| LoadError::Malformed { path: path.into(), cause })
}
