//! What throttles say about when the API had no room.

/// The fewest requests that a span must hold to be measured by.
const FEWEST_REQUESTS: f64 = 9.0;

/// A spell in which the API refused. Times are those of sending.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// When the first refused request was sent.
    pub start: f64,
    /// Room is back by then.
    pub end: f64,
    /// How much sooner it may be back, since `Retry-After` is rounded up.
    pub doubt: f64,
    /// How long a steady return of room may take to fit one request.
    pub brief: f64,
    /// What a request usually costs.
    pub cost: f64,
    /// The limiter's pace at the start.
    pub pace: f64,
}

impl Block {
    pub fn length(&self) -> f64 {
        self.end - self.start
    }

    pub fn earliest_end(&self) -> f64 {
        self.end - self.doubt
    }

    pub fn likely_end(&self) -> f64 {
        self.end - self.doubt / 2.0
    }

    /// Whether it surely went on for more than `secs`, and the time to fit one request.
    pub fn outlasts(&self, secs: f64) -> bool {
        self.earliest_end() - self.start > secs + self.brief
    }

    /// The shortest span that holds enough requests to be measured by.
    pub fn least_span(&self) -> f64 {
        (FEWEST_REQUESTS * self.cost / self.pace).min(60.0)
    }
}
