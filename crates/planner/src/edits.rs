//! Many settings at once, some of which may be bad.

use quotapace_core::{OptionError, Options};

use crate::{Key, Setup, typing};

/// No chain of edits that need each other is longer than minimum, initial, maximum and wait.
const ROUNDS: usize = 4;

/// A setting, and its new text.
pub type Edit = (Key, String);

/// Where edits come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Plain text that was valid when it was stored.
    Link,
    /// Text as people type it. Options must be fit to run even while the limiter is off.
    Person,
}

impl Setup {
    /// Sets a setting from text as people type it: `1,000`, `10s`, `80%`.
    pub fn set_typed(&mut self, key: Key, typed: &str) -> Result<(), OptionError> {
        self.set(key, &typing::plain_for(key, typed)?)
    }

    /// Applies as many of `edits` as leave this setup valid, and returns the others with the cause.
    pub fn apply_edits(&mut self, edits: Vec<Edit>, source: Source) -> Vec<(Edit, OptionError)> {
        let apply = |setup: &mut Self, (key, text): &Edit| match source {
            Source::Link => setup.set(*key, text),
            Source::Person => setup.set_typed(*key, text),
        };
        let (mut together, mut pending, mut refused) = (self.clone(), Vec::new(), Vec::new());
        for edit in edits {
            match apply(&mut together, &edit) {
                Ok(()) => {
                    // Only the last counts, and each one more would cost a check in each round.
                    pending.retain(|(key, _): &Edit| *key != edit.0);
                    pending.push(edit);
                }
                Err(cause) => refused.push((edit, cause)),
            }
        }
        let Err(cause) = self.replace_with(together, source) else { return refused };
        // One by one, and round again, because a higher initial rate may need a later maximum.
        let mut pending: Vec<_> = pending.into_iter().map(|edit| (edit, cause.clone())).collect();
        for _ in 0..ROUNDS {
            pending.retain_mut(|(edit, cause)| {
                let mut trial = self.clone();
                let applied =
                    apply(&mut trial, edit).and_then(|()| self.replace_with(trial, source));
                applied.map_err(|error| *cause = error).is_err()
            });
        }
        refused.append(&mut pending);
        refused
    }

    fn replace_with(&mut self, edited: Self, source: Source) -> Result<(), OptionError> {
        edited.validate()?;
        let texts =
            |setup: &Self| setup.overrides().map(|(_, text)| text.to_owned()).collect::<Vec<_>>();
        if source == Source::Person && texts(&edited) != texts(self) {
            Options { enabled: true, ..edited.options() }.validate()?;
        }
        *self = edited;
        Ok(())
    }
}
