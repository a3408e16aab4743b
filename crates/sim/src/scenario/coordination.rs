use quotapace_core::fleet::Sharing;

/// How the instances agree on their shares of the budget.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordination {
    /// They do not: each takes an equal share by the count that it was given.
    Static,
    /// A fleet with equal shares.
    Live,
    /// A fleet whose shares follow demand.
    Demand,
}

impl Coordination {
    /// Each one's key in links and on the command line, with its title.
    pub const CHOICES: &[(Self, &str, &str)] = &[
        (Self::Static, "static", "None: a configured count"),
        (Self::Live, "live", "A fleet, equal shares"),
        (Self::Demand, "demand", "A fleet, shares by demand"),
    ];

    /// How the fleet shares, if there is one.
    pub fn sharing(self) -> Option<Sharing> {
        match self {
            Self::Static => None,
            Self::Live => Some(Sharing::Equal),
            Self::Demand => Some(Sharing::Demand),
        }
    }
}
