//! How one server spends a caller's allowance.

use std::time::Duration;

use quotapace_core::Time;
use quotapace_core::allowance::{Allowance, AllowanceOptions};

/// A batch can lie unused on a server, and be spent later on top of a full bucket. So it is small:
/// those of all servers together make this part of a minute's allowance.
const PART_OF_MINUTE: f64 = 0.05;
/// Nor may the servers empty a short bucket between them.
const PART_OF_BUCKET: f64 = 1.0 / 3.0;
/// Fewer servers take no larger batches, since a refused caller waits for a whole one.
const FEWEST_BATCHES: u32 = 4;

/// The answer to one request.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Verdict {
    /// `None` if the request may go ahead. Otherwise it paid nothing, and should wait this long.
    pub retry_after: Option<Duration>,
    /// The caller's allowed rate, in units per minute.
    pub rate: f64,
    /// The units that the caller has left, as far as this server knows.
    pub remaining: f64,
}

/// Where a server's units come from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Supply {
    /// From Redis, a batch at a time.
    Batches,
    /// From its own copy of the bucket, of which each server has one.
    Local,
}

/// A server's copy of an allowance, and the units that it has taken from it in advance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Account {
    pub allowance: Allowance,
    stock: u32,
    /// How many servers spend from the allowance.
    servers: u32,
}

impl Account {
    pub fn new(options: &AllowanceOptions, now: Time) -> Self {
        Self { allowance: Allowance::new(options, now), stock: 0, servers: 1 }
    }

    pub fn at(self, options: &AllowanceOptions, now: Time, servers: u32) -> Self {
        let account = Self { allowance: self.allowance.at(options, now), servers, ..self };
        // Stock from before a cut or an expiry is too much for the rate now.
        Self { stock: self.stock.min(account.batch(options)), ..account }
    }

    pub fn admit(&mut self, options: &AllowanceOptions, supply: Supply, cost: u32) -> Verdict {
        let retry_after = match cost.saturating_sub(self.stock) {
            0 => {
                self.stock -= cost;
                None
            }
            lacking => self.draw(options, supply, lacking),
        };
        let left = self.allowance.tokens.max(0.0) + f64::from(self.stock);
        let remaining = if retry_after.is_some() { 0.0 } else { left };
        Verdict { retry_after, rate: self.allowance.rate, remaining }
    }

    /// Pays what the stock lacks, or says how long that will take.
    fn draw(
        &mut self,
        options: &AllowanceOptions,
        supply: Supply,
        lacking: u32,
    ) -> Option<Duration> {
        // Only whole batches are drawn, or a caller at its limit would cost a round trip a unit.
        let (price, stock) = match supply {
            Supply::Batches => {
                let units = lacking.max(self.batch(options));
                (units, units - lacking)
            }
            Supply::Local => (lacking.saturating_mul(self.servers), 0),
        };
        let wait = self.allowance.wait_for(options, price);
        if !wait.is_zero() {
            return Some(wait);
        }
        self.allowance.tokens -= f64::from(price);
        self.stock = stock;
        None
    }

    fn batch(&self, options: &AllowanceOptions) -> u32 {
        let by_bucket = self.allowance.capacity(options) * PART_OF_BUCKET;
        let all_batches = by_bucket.min(self.allowance.rate * PART_OF_MINUTE);
        (all_batches / f64::from(self.servers.max(FEWEST_BATCHES))).ceil() as u32
    }
}
