//! The settings as the user has typed them, and the last valid setup among them.

use quotapace_core::OptionError;
use quotapace_planner::{Edit, Key, Setup, Source};
use quotapace_sim::Mode;

#[derive(Default)]
pub struct Form {
    /// What runs, and what links and exports hold.
    setup: Setup,
    /// Edits that have not been applied, each with the cause.
    refused: Vec<(Edit, OptionError)>,
}

impl Form {
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Replaces everything with a valid setup.
    pub fn replace(&mut self, setup: Setup) {
        *self = Self { setup, refused: Vec::new() };
    }

    /// Applies a change whole, or not at all. A refused edit stays unless its setting changed.
    pub fn change(
        &mut self,
        change: impl FnOnce(&mut Setup) -> Result<(), OptionError>,
    ) -> Result<(), OptionError> {
        let mut setup = self.setup.clone();
        change(&mut setup)?;
        setup.validate()?;
        self.refused.retain(|&((key, _), _)| setup.get(key) == self.setup.get(key));
        self.setup = setup;
        Ok(())
    }

    /// Applies a change that cannot fail by itself, if the result is valid.
    pub fn adjust(&mut self, change: impl FnOnce(&mut Setup)) -> Result<(), OptionError> {
        self.change(|setup| {
            change(setup);
            Ok(())
        })
    }

    /// Takes controls' new texts. A refused edit stays on show, and is tried again after each
    /// later one, since a higher initial rate may only be waiting for a higher maximum.
    pub fn edit(&mut self, mut edits: Vec<Edit>) {
        self.refused.retain(|((key, _), _)| edits.iter().all(|(newer, _)| newer != key));
        // The newest first: of two edits that exclude each other, it is the one that is meant.
        edits.extend(self.refused.drain(..).map(|(edit, _)| edit));
        self.refused = self.setup.apply_edits(edits, Source::Person);
    }

    pub fn reset_option(&mut self, key: Key) -> Result<(), OptionError> {
        let Key::Option(field) = key else { return Ok(()) };
        self.refused.retain(|((other, _), _)| *other != key);
        self.adjust(|setup| setup.reset_option(field))?;
        self.edit(Vec::new());
        Ok(())
    }

    /// Everything in the options' card goes back to how a fresh page has it.
    pub fn reset_options(&mut self) -> Result<(), OptionError> {
        self.refused.retain(|((key, _), _)| !matches!(key, Key::Option(_)));
        self.adjust(|setup| *setup = with_fresh_options(setup))
    }

    pub fn has_options_to_reset(&self) -> bool {
        self.refused.iter().any(|((key, _), _)| matches!(key, Key::Option(_)))
            || !self.setup.is_undecided()
            || self.setup.scenario.count_in_settings()
                != with_fresh_options(&self.setup).scenario.count_in_settings()
    }

    /// The text that was refused for `key`, and why.
    pub fn refusal(&self, key: Key) -> Option<(&str, String)> {
        let ((_, text), cause) = self.refused.iter().find(|((other, _), _)| *other == key)?;
        Some(match key {
            Key::Param(param) if cause.key == param.name => {
                (text, format!("{}.", OptionError { key: param.label.into(), ..cause.clone() }))
            }
            _ => (text, format!("{cause}.")),
        })
    }

    pub fn take_refusal(&mut self, key: Key) -> Option<OptionError> {
        self.refused.extract_if(.., |((other, _), _)| *other == key).next().map(|(_, cause)| cause)
    }

    pub fn has_errors(&self) -> bool {
        !self.refused.is_empty()
    }

    /// Whether this is an option that can be reset.
    pub fn is_changed(&self, key: Key) -> bool {
        matches!(key, Key::Option(_))
            && (self.refusal(key).is_some() || self.setup.has_set(key.name()))
    }
}

fn with_fresh_options(setup: &Setup) -> Setup {
    let mut fresh = Setup::default();
    let instances = fresh.scenario.instances;
    (fresh.scenario, fresh.name) = (setup.scenario.clone(), setup.name.clone());
    (fresh.scenario.instances, fresh.scenario.configured) = (instances, None);
    if !matches!(setup.mode, Mode::Adaptive(_)) {
        fresh.mode = setup.mode;
    }
    fresh
}
