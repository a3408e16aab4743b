use std::str::FromStr;

use quotapace_core::{ControllerKind, OptionError, Options};

/// A way to pace requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Send at once, and retry.
    NoLimiter,
    /// Send at once, and retry twice, as OpenAI's and Anthropic's SDKs do.
    SdkRetries,
    /// The limiter's bucket and queue at the initial rate, deaf to every answer.
    Fixed,
    /// The limiter.
    Adaptive(ControllerKind),
}

impl Mode {
    /// Every mode, the baselines first.
    pub fn all() -> impl Iterator<Item = Self> {
        let adaptive = ControllerKind::ALL.iter().copied().map(Self::Adaptive);
        [Self::NoLimiter, Self::SdkRetries, Self::Fixed].into_iter().chain(adaptive)
    }

    /// Whether anything holds its calls back.
    #[inline]
    pub fn has_limiter(self) -> bool {
        !matches!(self, Self::NoLimiter | Self::SdkRetries)
    }

    /// The controller that it runs on. The baselines take no notice of theirs.
    pub fn controller(self) -> ControllerKind {
        match self {
            Self::Adaptive(controller) => controller,
            Self::NoLimiter | Self::SdkRetries | Self::Fixed => ControllerKind::Aimd,
        }
    }

    /// Its key in links and JSON.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    /// Its name for people.
    pub fn title(self) -> &'static str {
        self.names().1
    }

    /// What it does, in a few words.
    pub fn summary(self) -> &'static str {
        self.names().2
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::NoLimiter => ("none", "No limiter", "Sends at once, retries when throttled"),
            Self::SdkRetries => ("sdk", "SDK retries", "Retries twice, then gives up"),
            Self::Fixed => ("fixed", "Fixed rate", "Never leaves its first guess"),
            Self::Adaptive(ControllerKind::Aimd) => {
                ("aimd", "AIMD", "Climbs in steps, cuts when throttled")
            }
            Self::Adaptive(ControllerKind::Cubic) => {
                ("cubic", "CUBIC", "Rushes back after every cut")
            }
            Self::Adaptive(ControllerKind::Learner) => {
                ("learner", "Learner", "Told nothing, measures the quota")
            }
        }
    }
}

impl FromStr for Mode {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        Self::all().find(|mode| mode.key().eq_ignore_ascii_case(text.trim())).ok_or_else(|| {
            let keys: Vec<_> = Self::all().map(Self::key).collect();
            OptionError::unreadable("mode", text, format!("one of {}", keys.join(", ")))
        })
    }
}

/// Who runs in one lane of a race.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entrant {
    /// How it paces.
    pub mode: Mode,
    /// Its options, which must be valid for one instance. The scenario sets the count.
    pub options: Options,
    /// Whether this is the user's own lane.
    pub yours: bool,
}

impl Entrant {
    /// A standard lane. An adaptive mode overrides the options' controller.
    pub fn new(mode: Mode, mut options: Options) -> Self {
        if let Mode::Adaptive(controller) = mode {
            options.controller = controller;
        }
        Self { mode, options, yours: false }
    }

    /// The user's lane: a limiter with these options.
    pub fn yours(options: Options) -> Self {
        Self { mode: Mode::Adaptive(options.controller), options, yours: true }
    }

    /// Its key in JSON.
    pub fn key(&self) -> &'static str {
        if self.yours { "yours" } else { self.mode.key() }
    }

    /// Its name for people.
    pub fn title(&self) -> &'static str {
        if self.yours { "Your settings" } else { self.mode.title() }
    }
}
