//! Limiters' options from an `appsettings.json`.

mod flatten;

use std::collections::BTreeMap;

use crate::options::{FIELDS, Field, keys, text::quoted};
use crate::{OptionError, Options};
use flatten::Leaf;

/// The most names that messages list.
const MAX_LISTED: usize = 20;

/// A settings file as .NET sees it: `:`-joined paths that ignore case, each with a text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// By path in lower case.
    leaves: BTreeMap<String, Leaf>,
}

/// One limiter's valid options.
#[derive(Clone, Debug, PartialEq)]
pub struct Loaded {
    /// The preset with the section's values on top.
    pub options: Options,
    /// Whether the section sets `InstanceCount`.
    pub states_instance_count: bool,
    /// What was ignored, and may be a mistake.
    pub warnings: Vec<String>,
}

/// Why settings cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingsError {
    /// The file is past [`Settings::MAX_BYTES`].
    #[error("the file is too large: a settings file may have {} bytes", Settings::MAX_BYTES)]
    TooLarge,
    /// The file is not a JSON object of a usable shape.
    #[error("{0}")]
    Malformed(String),
    /// No limiter was named, and the file has none.
    #[error("the file has no limiter: expected a section {}:<name>", Settings::LIMITERS)]
    NoLimiter,
    /// No limiter was named, and the file has these.
    #[error("the file has several limiters, so name one of {}", quoted_list(.0))]
    SeveralLimiters(Vec<String>),
    /// A value is unreadable or not allowed. The error's key is its full path.
    #[error(transparent)]
    Option(#[from] OptionError),
}

impl Settings {
    /// The section that holds the limiters by name.
    pub const LIMITERS: &str = "AdaptiveRateLimiting:Limiters";
    /// The largest file that is read.
    pub const MAX_BYTES: usize = flatten::MAX_BYTES;

    /// Reads JSON with comments and trailing commas.
    pub fn parse(json: &str) -> Result<Self, SettingsError> {
        if json.len() > Self::MAX_BYTES {
            return Err(SettingsError::TooLarge);
        }
        let leaves = flatten::leaves(json.trim_start_matches('\u{feff}'));
        Ok(Self { leaves: leaves.map_err(SettingsError::Malformed)? })
    }

    /// Reads a file's bytes: UTF-8, or UTF-16 with a byte order mark.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SettingsError> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(SettingsError::TooLarge);
        }
        // A library for this would bring the tables of every encoding into the npm package.
        let unit = match bytes {
            [0xff, 0xfe, ..] => u16::from_le_bytes,
            [0xfe, 0xff, ..] => u16::from_be_bytes,
            _ => return Self::parse(&String::from_utf8_lossy(bytes)),
        };
        let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        Self::parse(&String::from_utf16_lossy(&units))
    }

    /// Lays one value over the file, as an environment variable does. Blank text changes nothing.
    pub fn set(&mut self, path: &str, text: &str) {
        if !text.trim().is_empty() {
            let leaf = Leaf { path: path.into(), text: text.trim().into(), items: None };
            self.leaves.insert(path.to_ascii_lowercase(), leaf);
        }
    }

    /// Lays an environment variable over the file, if it is about a limiter. `__` parts its path.
    pub fn set_variable(&mut self, name: &str, text: &str) {
        let path = name.replace("__", ":");
        let section = format!("{}:", Self::LIMITERS).to_ascii_lowercase();
        if path.to_ascii_lowercase().starts_with(&section) {
            self.set(&path, text);
        }
    }

    /// The names of the limiters in the file.
    pub fn limiter_names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        // Paths are in order, so each limiter's are together.
        for name in self.under(Self::LIMITERS).map(|(path, _)| limiter_name(path)) {
            if names.last().is_none_or(|last| !last.eq_ignore_ascii_case(name)) {
                names.push(name.into());
            }
        }
        names
    }

    /// The name of the file's one limiter.
    pub fn only_limiter(&self) -> Result<String, SettingsError> {
        match <[String; 1]>::try_from(self.limiter_names()) {
            Ok([name]) => Ok(name),
            Err(names) if names.is_empty() => Err(SettingsError::NoLimiter),
            Err(names) => Err(SettingsError::SeveralLimiters(names)),
        }
    }

    /// The file's own spelling of the limiter `name`, if it has that limiter.
    pub fn find_limiter(&self, name: &str) -> Option<String> {
        let folded = |name: &str| name.chars().flat_map(char::to_lowercase).collect::<String>();
        self.limiter_names().into_iter().find(|known| folded(known) == folded(name))
    }

    /// The options of the limiter `name`, as [`section`](Self::section) reads them. A missing section
    /// is an empty one, with a warning.
    pub fn limiter(&self, name: &str, preset: Option<Options>) -> Result<Loaded, SettingsError> {
        let found = self.find_limiter(name);
        let section = format!("{}:{}", Self::LIMITERS, found.as_deref().unwrap_or(name));
        let mut loaded = self.section(&section, preset)?;
        if found.is_none() {
            let names = self.limiter_names();
            let others = if names.is_empty() { "none".into() } else { quoted_list(&names) };
            loaded.warnings.push(format!(
                "there is no limiter {}, so it has {}; limiters found: {others}",
                quoted(name),
                preset.map_or("AIMD's defaults", |_| "its preset")
            ));
        }
        Ok(loaded)
    }

    /// The options in any section, over `preset`. With none, a section that names no controller
    /// means AIMD, as it does to the .NET library.
    pub fn section(&self, section: &str, preset: Option<Options>) -> Result<Loaded, SettingsError> {
        let with_path =
            |error: OptionError| OptionError { key: format!("{section}:{}", error.key), ..error };
        let text_of = |field: &Field| self.text_at(&format!("{section}:{}", field.key), field);
        let mut options = preset.unwrap_or_else(Options::aimd);
        for field in FIELDS {
            let Some(text) = text_of(field) else { continue };
            // .NET does not check these while the limiter is off.
            let unchecked = !options.enabled && matches!(field.key, "Burst" | "QueueLimit");
            let text = if unchecked && text.starts_with('-') { "0" } else { &text };
            field.set_from_settings(&mut options, text).map_err(with_path)?;
        }
        options.validate().map_err(with_path)?;
        Ok(Loaded {
            options,
            states_instance_count: Field::named("InstanceCount").and_then(text_of).is_some(),
            warnings: self.ignored_keys(section),
        })
    }

    /// What the file gives for `field` at `path`, unless it leaves the earlier value.
    fn text_at(&self, path: &str, field: &Field) -> Option<String> {
        let leaf = self.leaves.get(&path.to_ascii_lowercase());
        let text = leaf.map(|leaf| leaf.text.clone()).filter(|text| !text.is_empty());
        if !field.is_list() {
            return text;
        }
        // As in .NET, a variable such as `Limits__0` replaces or adds one item.
        let whole = text.map(|text| vec![text]).or_else(|| leaf?.items.clone());
        let mut items: BTreeMap<usize, &str> =
            whole.iter().flatten().map(String::as_str).enumerate().collect();
        let numbered = self.under(path).filter(|(_, leaf)| !leaf.text.is_empty());
        items.extend(numbered.filter_map(|(key, leaf)| Some((key.parse().ok()?, &*leaf.text))));
        let is_given = whole.is_some() || !items.is_empty();
        is_given.then(|| items.into_values().collect::<Vec<_>>().join(";"))
    }

    fn ignored_keys(&self, section: &str) -> Vec<String> {
        let mut ignored = self.under(section).filter(|(key, leaf)| !fits(key, leaf));
        let mut warnings: Vec<_> = ignored
            .by_ref()
            .take(MAX_LISTED)
            .map(|(key, _)| format!("{}, so it is ignored", keys::misfit(key, key)))
            .collect();
        match ignored.count() {
            0 => {}
            more => warnings.push(format!("{more} more keys are ignored")),
        }
        warnings
    }

    /// The leaves below a section, each with the rest of its path as the file spells it.
    fn under(&self, section: &str) -> impl Iterator<Item = (&str, &Leaf)> {
        let prefix = format!("{section}:").to_ascii_lowercase();
        let start = prefix.len();
        self.leaves
            .range(prefix.clone()..)
            .take_while(move |(path, _)| path.starts_with(&prefix))
            .map(move |(_, leaf)| (&leaf.path[start..], leaf))
    }
}

/// Whether `leaf` sets an option, or says nothing under a known key.
fn fits(key: &str, leaf: &Leaf) -> bool {
    let is_list = |key: &str| Field::named(key).is_some_and(Field::is_list);
    let is_item = |(list, index): (&str, &str)| is_list(list) && index.parse::<usize>().is_ok();
    let is_empty_group = leaf.text.is_empty() && keys::first_of_group(key).is_some();
    let is_single = Field::named(key).is_some() || key.rsplit_once(':').is_some_and(is_item);
    is_list(key) || leaf.items.as_ref().is_none_or(Vec::is_empty) && (is_single || is_empty_group)
}

/// A name may hold colons itself, so a known option is taken off the end where there is one.
fn limiter_name(path: &str) -> &str {
    path.match_indices(':')
        .find(|&(colon, _)| Field::named(&path[colon + 1..]).is_some())
        .or_else(|| path.match_indices(':').next())
        .map_or(path, |(colon, _)| &path[..colon])
}

fn quoted_list(names: &[String]) -> String {
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| quoted(name)).collect();
    shown.join(", ") + if names.len() > MAX_LISTED { ", …" } else { "" }
}
