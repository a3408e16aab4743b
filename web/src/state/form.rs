//! The settings as the user has typed them, and the last valid setup among them.

use quotapace_core::OptionError;
use quotapace_core::options::Field;
use quotapace_sim::Setup;
use quotapace_sim::scenario::Param;

#[derive(Default)]
pub struct Form {
    /// What runs, and what links and exports hold.
    setup: Setup,
    /// Edits that have not been applied, oldest first.
    refused: Vec<Refused>,
}

struct Refused {
    key: String,
    text: String,
    error: OptionError,
}

impl Form {
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Replaces everything with a valid setup.
    pub fn replace(&mut self, setup: Setup) {
        *self = Self { setup, refused: Vec::new() };
    }

    /// Applies a change whole, or not at all.
    pub fn change(
        &mut self,
        change: impl FnOnce(&mut Setup) -> Result<(), OptionError>,
    ) -> Result<(), OptionError> {
        let setup = changed(&self.setup, change)?;
        self.replace(setup);
        Ok(())
    }

    /// Applies a change that cannot fail by itself, if the result is valid.
    pub fn adjust(&mut self, change: impl FnOnce(&mut Setup)) -> Result<(), OptionError> {
        self.change(|setup| {
            change(setup);
            Ok(())
        })
    }

    /// Takes a control's new text. A refused edit stays on show, and is tried again after each
    /// later one, since a higher initial rate may only be waiting for a higher maximum.
    pub fn edit(&mut self, key: &str, text: &str) {
        let mut edits: Vec<_> = self.refused.drain(..).map(|edit| (edit.key, edit.text)).collect();
        edits.retain(|edit| edit.0 != key);
        // The newest first, so that it has the best chance.
        edits.insert(0, (key.into(), text.into()));
        if let Ok(setup) = changed(&self.setup, |setup| {
            edits.iter().rev().try_for_each(|(key, text)| set(setup, key, text))
        }) {
            self.setup = setup;
            return;
        }
        for (key, text) in edits {
            match changed(&self.setup, |setup| set(setup, &key, &text)) {
                Ok(setup) => self.setup = setup,
                Err(error) => self.refused.insert(0, Refused { key, text, error }),
            }
        }
    }

    pub fn reset_option(&mut self, key: &str) {
        if let Some(field) = Field::named(key) {
            self.edit(key, &field.get(&self.setup.scenario.base_options()).to_string());
        }
    }

    pub fn reset_options(&mut self) {
        self.refused.retain(|edit| Field::named(&edit.key).is_none());
        self.setup.options = self.setup.scenario.base_options();
    }

    /// What the control for `key` shows.
    pub fn text(&self, key: &str) -> String {
        if let Some(edit) = self.refused.iter().find(|edit| edit.key == key) {
            return edit.text.clone();
        }
        match (Param::named(key), Field::named(key)) {
            (Some(param), _) => param.get(&self.setup.scenario),
            (_, Some(field)) => field.get(&self.setup.limiter_options()).to_string(),
            _ if key == "mode" => self.setup.mode.key().into(),
            _ => self.setup.name.clone(),
        }
    }

    /// Why the text of the control for `key` has not been applied.
    pub fn error(&self, key: &str) -> Option<String> {
        self.refused.iter().find(|edit| edit.key == key).map(|edit| format!("{}.", edit.error))
    }

    pub fn has_errors(&self) -> bool {
        !self.refused.is_empty()
    }

    /// Whether this is an option that shows something other than its default.
    pub fn is_changed(&self, key: &str) -> bool {
        Setup::tunable_fields().any(|field| {
            field.key == key
                && self.text(key) != field.get(&self.setup.scenario.base_options()).to_string()
        })
    }
}

fn changed(
    setup: &Setup,
    change: impl FnOnce(&mut Setup) -> Result<(), OptionError>,
) -> Result<Setup, OptionError> {
    let mut setup = setup.clone();
    change(&mut setup)?;
    setup.validate()?;
    Ok(setup)
}

/// Sets what the control for `key` stands for.
pub fn set(setup: &mut Setup, key: &str, text: &str) -> Result<(), OptionError> {
    match (Param::named(key), Field::named(key)) {
        (Some(param), _) => setup.set_param(param, text),
        (_, Some(field)) => setup.set_option(field, text),
        _ if key == "mode" => text.parse().map(|mode| setup.mode = mode),
        _ => setup.set_name(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invalid_edit_is_shown_but_not_applied_and_blocks_no_other() {
        let mut form = Form::default();
        form.edit("Aimd:DecreaseFactor", "1.5");
        form.edit("quota", "4000");
        assert_eq!(form.text("Aimd:DecreaseFactor"), "1.5");
        assert!(form.error("Aimd:DecreaseFactor").unwrap().contains("below 1"));
        assert_eq!(form.setup().options.aimd.decrease_factor, 0.7);
        assert_eq!(form.setup().scenario.quota, 4000.0);

        form.reset_option("Aimd:DecreaseFactor");
        assert!(!form.has_errors() && !form.is_changed("Aimd:DecreaseFactor"));
    }

    #[test]
    fn an_edit_that_waits_for_another_is_applied_with_it() {
        let mut form = Form::default();
        form.edit("InitialUnitsPerMinute", "9000");
        form.edit("MinUnitsPerMinute", "7000");
        assert!(form.error("InitialUnitsPerMinute").is_some());
        form.edit("Burst", "soon");
        form.edit("MaxUnitsPerMinute", "10000");
        let options = form.setup().options;
        assert_eq!(
            (options.min_units_per_minute, options.initial_units_per_minute),
            (7000.0, 9000.0)
        );
        assert!(form.error("Burst").is_some());
    }
}
