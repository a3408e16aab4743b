use std::fmt;
use std::str::FromStr;

use super::{MAX_INSTANCES, MAX_LENGTH, MAX_RATE};
use crate::typed::{number_in, whole_in};

/// Something that happens to the world, on a whole second.
///
/// As text it is `at:what:amount[:lasts]`: `300:quota:x0.5:60`, `120:instances:4`, `180:outage:90`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// The second at which it begins.
    pub at: u32,
    /// What changes.
    pub change: Change,
    /// For how many seconds; `None` is for good.
    pub lasts: Option<u32>,
}

/// What an [`Event`] changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    /// The API's quota.
    Quota(Amount),
    /// Each instance's demand.
    Demand(Amount),
    /// Each request costs this many times as much. Demand, which is in units, stays.
    Costs(u32),
    /// The number of instances.
    Instances(u32),
    /// The API answers 503.
    Outage,
    /// Each instance in turn is replaced by a new process.
    Deploy,
}

/// A new rate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// This many units per minute.
    To(f64),
    /// A multiple of what it would be otherwise.
    Times(f64),
}

impl Event {
    /// Several events as the `events` parameter spells them.
    pub fn list<'a>(events: impl IntoIterator<Item = &'a Self>) -> String {
        events.into_iter().map(Self::to_string).collect::<Vec<_>>().join(",")
    }

    /// Whether it gives the quota, the demand or the instance count a new value that stays.
    pub fn sets_for_good(&self) -> bool {
        use Amount::To;
        self.lasts.is_none()
            && matches!(
                self.change,
                Change::Quota(To(_)) | Change::Demand(To(_)) | Change::Instances(_)
            )
    }

    /// The second at which it is over.
    pub fn end(&self) -> Option<u32> {
        self.lasts.map(|lasts| self.at.saturating_add(lasts))
    }
}

impl Change {
    /// Whether both change the same thing.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

impl FromStr for Event {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<_> = text.split(':').map(str::trim).collect();
        let (at, change, rest) = match parts[..] {
            [at, "quota", amount, ref rest @ ..] => (at, Change::Quota(amount.parse()?), rest),
            [at, "demand", amount, ref rest @ ..] => (at, Change::Demand(amount.parse()?), rest),
            [at, "costs", factor, ref rest @ ..] => {
                let factor = factor.strip_prefix(TIMES).ok_or(SHAPE)?;
                let factor = whole_in(factor, 1..=1000).map_err(part("a factor"))?;
                (at, Change::Costs(factor), rest)
            }
            [at, "instances", count, ref rest @ ..] => {
                let count =
                    whole_in(count, 1..=MAX_INSTANCES).map_err(part("an instance count"))?;
                (at, Change::Instances(count), rest)
            }
            [at, "outage", _] => (at, Change::Outage, &parts[2..]),
            [at, "deploy", _] => (at, Change::Deploy, &parts[2..]),
            _ => return Err(SHAPE.into()),
        };
        let lasts = match rest {
            [] => None,
            [lasts] => Some(whole_in(lasts, 1..=MAX_LENGTH).map_err(part("a length in seconds"))?),
            _ => return Err(SHAPE.into()),
        };
        let at = whole_in(at, 0..=MAX_LENGTH).map_err(part("a start in seconds"))?;
        Ok(Self { at, change, lasts })
    }
}

const TIMES: [char; 3] = ['x', 'X', '×'];
const SHAPE: &str = "written like 300:quota:x0.5:60, 60:demand:4000, 90:costs:x4, 120:instances:4, 180:outage:90 or 240:deploy:120";

fn part(name: &str) -> impl Fn(String) -> String {
    move |allowed| format!("given {name} that is {allowed}")
}

impl FromStr for Amount {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix(TIMES) {
            Some(factor) => {
                number_in(factor, 0.0..=1000.0).map(Self::Times).map_err(part("a factor"))
            }
            None => number_in(text, 0.0..=MAX_RATE).map(Self::To).map_err(part("a rate")),
        }
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.at)?;
        match self.change {
            Change::Quota(amount) => write!(f, "quota:{amount}"),
            Change::Demand(amount) => write!(f, "demand:{amount}"),
            Change::Costs(factor) => write!(f, "costs:x{factor}"),
            Change::Instances(count) => write!(f, "instances:{count}"),
            Change::Outage => f.write_str("outage"),
            Change::Deploy => f.write_str("deploy"),
        }?;
        self.lasts.map_or(Ok(()), |lasts| write!(f, ":{lasts}"))
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::To(rate) => write!(f, "{rate}"),
            Self::Times(factor) => write!(f, "x{factor}"),
        }
    }
}
