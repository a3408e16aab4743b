use super::{Amount, Change, Event};

/// A built-in script of events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Story {
    /// Nothing happens.
    Free,
    /// The quota is halved for a minute.
    Neighbor,
    /// The quota is 60% for three minutes.
    Cut,
    /// The fleet grows from one instance to four.
    Scale,
    /// Demand triples for 90 s.
    Burst,
    /// The API is down for 90 s.
    Outage,
    /// Every instance is restarted, one after another.
    Deploy,
}

impl Story {
    /// Each story's key in links and on the command line, with its title.
    pub const CHOICES: &[(Self, &str, &str)] = &[
        (Self::Free, "free", "A quiet day"),
        (Self::Neighbor, "neighbor", "A noisy neighbour"),
        (Self::Cut, "cut", "The quota is cut"),
        (Self::Scale, "scale", "Scaling out"),
        (Self::Burst, "burst", "A burst of work"),
        (Self::Outage, "outage", "An outage"),
        (Self::Deploy, "deploy", "A rolling deploy"),
    ];

    /// What happens, in a sentence.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Free => "The quota never changes.",
            Self::Neighbor => "At 5:00 another app takes half of the quota for a minute.",
            Self::Cut => "At 4:00 the provider cuts the quota to 60% for three minutes.",
            Self::Scale => "One instance becomes two at 2:00, and four at 4:00.",
            Self::Burst => "At 3:00 demand triples for 90 seconds.",
            Self::Outage => "At 3:00 the API goes down for 90 seconds.",
            Self::Deploy => "From 4:00 to 5:00 every instance is restarted, one after another.",
        }
    }

    /// Its length in seconds.
    pub fn length(self) -> u32 {
        match self {
            Self::Free | Self::Neighbor => 900,
            Self::Cut => 720,
            Self::Scale | Self::Burst | Self::Outage | Self::Deploy => 600,
        }
    }

    /// Its events.
    pub fn events(self) -> Vec<Event> {
        let spell = |at, change, lasts| vec![Event { at, change, lasts: Some(lasts) }];
        match self {
            Self::Free => Vec::new(),
            Self::Neighbor => spell(300, Change::Quota(Amount::Times(0.5)), 60),
            Self::Cut => spell(240, Change::Quota(Amount::Times(0.6)), 180),
            Self::Burst => spell(180, Change::Demand(Amount::Times(3.0)), 90),
            Self::Outage => spell(180, Change::Outage, 90),
            Self::Deploy => spell(240, Change::Deploy, 60),
            Self::Scale => [(0, 1), (120, 2), (240, 4)]
                .map(|(at, count)| Event { at, change: Change::Instances(count), lasts: None })
                .into(),
        }
    }
}
