use std::collections::VecDeque;
use std::time::Duration;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::random::Stream;
use crate::request::{Due, NANOS_PER_SEC, Request};

/// The retry handler outside the limiter. Every retry waits a second or more, so a second's retries
/// are all known when it begins, and a list for each second does the work of a heap.
pub(super) struct Retries {
    /// The first list is for the second after the current one.
    seconds: VecDeque<Vec<Due>>,
    jitter: ChaCha8Rng,
}

impl Retries {
    pub fn new(seed: u64) -> Self {
        Self { seconds: VecDeque::from([Vec::new()]), jitter: Stream::Backoff.open(seed) }
    }

    /// Schedules `retry` for an answer that came `answered` into the current second.
    #[inline]
    pub fn add(&mut self, answered: Duration, retry_after: Option<u32>, retry: Request) {
        let (secs, offset_nanos) = match retry_after {
            Some(secs) => (secs as usize, answered.subsec_nanos()),
            None => {
                let due = answered + self.backoff(retry);
                (due.as_secs() as usize, due.subsec_nanos())
            }
        };
        if secs > self.seconds.len() {
            self.seconds.resize_with(secs, Vec::new);
        }
        self.seconds[secs - 1].push(Due::new(offset_nanos, retry));
    }

    /// 1 to 2 s, then 2 to 4 s, then 4 to 8 s.
    #[inline(never)]
    fn backoff(&mut self, retry: Request) -> Duration {
        let least = NANOS_PER_SEC << (retry.retries_made() - 1);
        Duration::from_nanos(self.jitter.random_range(least..2 * least))
    }

    /// Moves on a second, and fills `due` with its retries and its sorted `arrivals` in order.
    pub fn merge_next_second(&mut self, arrivals: &[Due], due: &mut Vec<Due>) {
        let retries = &mut self.seconds[0];
        retries.sort_unstable();
        due.clear();
        let (mut retry, mut arrival) = (0, 0);
        while let (Some(&a), Some(&b)) = (retries.get(retry), arrivals.get(arrival)) {
            due.push(a.min(b));
            retry += usize::from(a <= b);
            arrival += usize::from(a > b);
        }
        due.extend_from_slice(&retries[retry..]);
        due.extend_from_slice(&arrivals[arrival..]);
        retries.clear();
        self.seconds.rotate_left(1);
    }

    /// Drops the matching retries, and counts them.
    pub fn remove(&mut self, lost: impl Fn(Request) -> bool) -> u64 {
        let lists = self.seconds.iter_mut();
        lists.map(|list| list.extract_if(.., |due| lost(due.request())).count() as u64).sum()
    }
}
