use plotters::style::{RGBAColor, RGBColor};
use quotapace_core::ControllerKind;
use quotapace_sim::{Entrant, Mode};

/// The colours of one theme. The modes' are after Okabe and Ito's set, which stays apart under the
/// common kinds of colour blindness; red is kept for throttles.
#[derive(Debug, PartialEq)]
pub struct Palette {
    pub(crate) surface: RGBColor,
    pub(crate) ink: RGBColor,
    pub(crate) muted: RGBColor,
    pub(crate) grid: RGBColor,
    pub(crate) throttle: RGBColor,
    no_limiter: RGBColor,
    sdk_retries: RGBColor,
    fixed: RGBColor,
    aimd: RGBColor,
    cubic: RGBColor,
    learner: RGBColor,
}

const fn hex(rgb: u32) -> RGBColor {
    let [_, red, green, blue] = rgb.to_be_bytes();
    RGBColor(red, green, blue)
}

impl Palette {
    /// For a light page, and for files.
    pub const LIGHT: Self = Self {
        surface: hex(0xffffff),
        ink: hex(0x171a21),
        muted: hex(0x5a616e),
        grid: hex(0xe6e4de),
        throttle: hex(0xc4271d),
        no_limiter: hex(0xdb8f00),
        sdk_retries: hex(0x7a5230),
        fixed: hex(0x9aa1ad),
        aimd: hex(0x1763c6),
        cubic: hex(0xcf6fb2),
        learner: hex(0x00875f),
    };

    /// For a dark page.
    pub const DARK: Self = Self {
        surface: hex(0x181b22),
        ink: hex(0xeceef2),
        muted: hex(0xa0a8b6),
        grid: hex(0x2c313b),
        throttle: hex(0xff7b70),
        no_limiter: hex(0xf0b03c),
        sdk_retries: hex(0xb58a66),
        fixed: hex(0x7b8494),
        aimd: hex(0x4f9bff),
        cubic: hex(0xeb9ad2),
        learner: hex(0x35d0a0),
    };

    /// A mode's colour.
    pub fn mode(&self, mode: Mode) -> RGBColor {
        match mode {
            Mode::NoLimiter => self.no_limiter,
            Mode::SdkRetries => self.sdk_retries,
            Mode::Fixed => self.fixed,
            Mode::Adaptive(ControllerKind::Aimd) => self.aimd,
            Mode::Adaptive(ControllerKind::Cubic) => self.cubic,
            Mode::Adaptive(ControllerKind::Learner) => self.learner,
        }
    }

    /// The bar over the time in which a limit is tested.
    pub(crate) fn test(&self) -> RGBAColor {
        self.no_limiter.into()
    }

    pub(crate) fn lane(&self, entrant: &Entrant) -> RGBColor {
        if entrant.yours { self.ink } else { self.mode(entrant.mode) }
    }

    /// The colours by the names that the page's style sheet knows them under.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, RGBColor)> {
        Mode::all().map(|mode| (mode.key(), self.mode(mode))).chain([("yours", self.ink)])
    }
}
