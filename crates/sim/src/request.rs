use quotapace_core::{Ask, Priority, Time};

pub(crate) const NANOS_PER_SEC: u64 = 1_000_000_000;
/// The most instances in a run. With the rivals, they are numbered in a byte.
pub const MAX_INSTANCES: u32 = 200;
/// The most rivals.
pub(crate) const MAX_RIVALS: u32 = 7;
/// The largest cost of one request.
pub(crate) const MAX_COST: u32 = 4_194_303;

const NANOS_PER_MILLI: u64 = 1_000_000;
/// How often a handler outside the limiter sends a request again.
pub(crate) const RETRIES: u8 = 3;

/// One attempt at a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Request {
    pub cost: u32,
    pub retries_made: u8,
    client: u8,
    pub is_interactive: bool,
    /// When an interactive one arose, in milliseconds that wrap around.
    arose_millis: u32,
}

impl Request {
    #[inline]
    pub fn new(client: usize, cost: u32) -> Self {
        let client = client.try_into().expect("clients are few");
        Self { cost, retries_made: 0, client, is_interactive: false, arose_millis: 0 }
    }

    /// The same, with someone waiting for it from `now` on.
    pub fn interactive(self, now: Time) -> Self {
        Self { is_interactive: true, arose_millis: millis(now), ..self }
    }

    /// For how long that person has waited.
    pub fn waited_nanos(self, now: Time) -> u64 {
        u64::from(millis(now).wrapping_sub(self.arose_millis)) * NANOS_PER_MILLI
    }

    #[inline]
    pub fn ask(self, is_retry: bool) -> Ask {
        let priority = if self.is_interactive { Priority::Interactive } else { Priority::Normal };
        Ask { priority, is_retry, ..self.cost.into() }
    }

    #[inline]
    pub fn client(self) -> usize {
        self.client.into()
    }

    /// The next attempt.
    #[inline]
    pub fn again(self) -> Self {
        Self { retries_made: self.retries_made + 1, ..self }
    }

    /// The same from a handler outside the limiter, or `None` when that gives up.
    #[inline]
    pub fn retry(self) -> Option<Self> {
        (self.retries_made < RETRIES).then(|| self.again())
    }
}

fn millis(time: Time) -> u32 {
    (time.as_nanos() / NANOS_PER_MILLI) as u32
}

/// A request, and how far into its second it is due.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Due {
    pub offset_nanos: u32,
    pub request: Request,
}

impl Due {
    /// Those of one instant keep their order.
    pub fn sort(dues: &mut [Self]) {
        dues.sort_by_key(|due| due.offset_nanos);
    }
}
