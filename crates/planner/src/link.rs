//! A [`Setup`] as the fragment of a URL: `#sim?mode=aimd&n=2&q=3000&o.aimd.increaseStep=600`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use quotapace_core::OptionError;
use quotapace_core::options::Field;
use quotapace_core::options::text::quoted;
use quotapace_sim::Mode;
use quotapace_sim::scenario::{PARAMS, Preset};

use crate::{CASES, Case, Key, Setup, Source};

/// The longest link that is read. It has room for the most events, each at its longest in use.
pub const MAX_BYTES: usize = 32_768;

const CASE: &str = "case";
const PROVIDER: &str = "provider";
const OLD_PROVIDER: &str = "preset";
const PREFIX: &str = "sim?";
/// The .NET simulator's keys, which its links always hold. It has no cases.
const ALWAYS_WRITTEN: [&str; 5] = ["n", "q", "d", "seed", "story"];
/// A `mode` or an option also chooses the export. These two parts say otherwise.
const CONTROLLER: &str = "controller";
const EXPORT: &str = "export";
const WINNER: &str = "winner";
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b':').remove(b',');

/// What a link held.
#[derive(Clone, Debug, PartialEq)]
pub struct Opened {
    /// The defaults, with every good part applied. Always valid.
    pub setup: Setup,
    /// A message for each part that was left out.
    pub problems: Vec<String>,
}

/// The fragment for `setup`, with its `#`.
pub fn write(setup: &Setup) -> String {
    let mut parts = Vec::new();
    // What a reader has after the parts so far, since one setting may set others.
    let mut implied = Setup::default();
    let case = Case::of(&setup.scenario);
    if let Some(case) = case {
        implied.scenario = case.world();
        parts.push((CASE.into(), case.key.into()));
    }
    let params = PARAMS.iter().map(Key::Param);
    let options = setup.overrides().map(|(field, _)| Key::Option(field));
    for key in [Key::Mode].into_iter().chain(params).chain(options).chain([Key::Name]) {
        let (link_key, value) = (link_key(key), setup.get(key));
        let is_stated = match key {
            Key::Option(_) => true,
            // It would choose the export, and two more parts would have to take that back.
            Key::Mode => !setup.is_undecided(),
            _ => case.is_none() && ALWAYS_WRITTEN.contains(&&*link_key),
        };
        if is_stated || value != implied.get(key) {
            implied.set(key, &value).expect("a setting reads back its own text");
            parts.push((link_key, value));
        }
    }
    if setup.controller != implied.controller || (implied.exports_winner && !setup.exports_winner) {
        parts.push((CONTROLLER.into(), Mode::Adaptive(setup.controller).key().into()));
        implied.exports_winner = false;
    }
    if setup.exports_winner && !implied.exports_winner {
        parts.push((EXPORT.into(), WINNER.into()));
    }
    let parts =
        parts.iter().map(|(key, value)| format!("{key}={}", utf8_percent_encode(value, ESCAPED)));
    format!("#{PREFIX}{}", parts.collect::<Vec<_>>().join("&"))
}

impl Case {
    /// The fragment that opens it.
    pub fn link(&self) -> String {
        format!("#{PREFIX}{CASE}={}", self.key)
    }
}

/// Whether a URL or a fragment is meant to hold settings, as opposed to naming a heading.
pub fn holds_settings(link: &str) -> bool {
    query(link).is_some()
}

/// Reads a whole URL or its fragment. Only a link that is too long, or no settings link, fails.
pub fn read(link: &str) -> Result<Opened, OptionError> {
    if link.len() > MAX_BYTES {
        return Err(OptionError {
            key: "the link".into(),
            value: format!("{} bytes long", link.len()),
            allowed: format!("at most {MAX_BYTES}"),
        });
    }
    let query = query(link).ok_or_else(|| {
        OptionError::unreadable("the link", link, format!("a settings link, with #{PREFIX} in it"))
    })?;
    let mut parts: Vec<_> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    // Each goes before the parts whose meaning depends on it, wherever it stands.
    parts.sort_by_key(|(key, _)| match key.as_str() {
        PROVIDER | OLD_PROVIDER => 0,
        "mode" => 1,
        CONTROLLER => 2,
        EXPORT => 4,
        _ => 3,
    });

    let (mut setup, mut edits, mut problems) = (Setup::default(), Vec::new(), Vec::new());
    let mut leave_out = |key: &str, cause: &dyn std::fmt::Display| {
        problems.push(format!("The link's part {} was left out: {cause}.", quoted(key)));
    };
    let (mut exports_winner, mut has_mode) = (false, false);
    for (key, value) in parts.into_iter().flat_map(spelled_out) {
        let applied = match key.as_str() {
            "mode" => {
                setup.set(Key::Mode, &value).map(|()| has_mode = true).map_err(|it| it.to_string())
            }
            CASE => case_of(&value).map(|case| setup.scenario = case.world()),
            CONTROLLER => set_controller(&mut setup, &value).map_err(|error| error.to_string()),
            EXPORT => {
                exports_winner = value == WINNER;
                exports_winner.then_some(()).ok_or(format!("it can only be {WINNER}"))
            }
            _ => key_of(&key).map(|key| edits.push((key, value))),
        };
        applied.unwrap_or_else(|cause| leave_out(&key, &cause));
    }
    for ((key, _), cause) in setup.apply_edits(edits, Source::Link) {
        leave_out(&link_key(key), &cause);
    }
    setup.exports_winner |= exports_winner;
    if !has_mode && setup.has_own_lane() {
        setup.mode = Mode::Adaptive(setup.controller);
    }
    Ok(Opened { setup, problems })
}

/// The key `preset` names a provider as it was modelled with one limit.
fn spelled_out((key, value): (String, String)) -> Vec<(String, String)> {
    if key != OLD_PROVIDER {
        return vec![(key, value)];
    }
    let preset = Preset::CHOICES.iter().find(|choice| choice.1.eq_ignore_ascii_case(value.trim()));
    let edits = preset.iter().flat_map(|choice| choice.0.as_linked_by_old_key());
    let edits = edits.map(|&(key, text)| (key.into(), text.into()));
    [(PROVIDER.into(), value)].into_iter().chain(edits).collect()
}

fn case_of(key: &str) -> Result<&'static Case, String> {
    Case::named(key).ok_or_else(|| {
        let keys: Vec<_> = CASES.iter().map(|case| case.key).collect();
        format!("it must be one of {}", keys.join(", "))
    })
}

fn query(link: &str) -> Option<&str> {
    let link = link.trim();
    let fragment = link.split_once('#').map_or(link, |(_, fragment)| fragment);
    fragment.strip_prefix(PREFIX).or((fragment == "sim").then_some(""))
}

fn link_key(key: Key) -> String {
    match key {
        Key::Param(param) => param.key.into(),
        Key::Option(field) => field.key.split(':').fold("o".into(), |key, name| {
            format!("{key}.{}{}", name[..1].to_ascii_lowercase(), &name[1..])
        }),
        Key::Mode | Key::Name => key.name().into(),
    }
}

fn key_of(text: &str) -> Result<Key, String> {
    if let Some(option) = text.strip_prefix("o.") {
        return Field::named(&option.replace('.', ":")).map(Key::Option).ok_or_else(|| {
            let nearest = link_key(Key::Option(Field::nearest(option)));
            format!("there is no such option, and the nearest is {nearest}")
        });
    }
    let mut keys = PARAMS.iter().map(Key::Param).chain([Key::Name]);
    keys.find(|&key| link_key(key) == text).ok_or_else(|| "there is no such setting".into())
}

/// Unlike the option of that name, it leaves the live run's mode alone.
fn set_controller(setup: &mut Setup, text: &str) -> Result<(), OptionError> {
    let mode = setup.mode;
    setup.set(Key::named("Controller").expect("it is an option"), text)?;
    setup.mode = mode;
    Ok(())
}
