use std::collections::VecDeque;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::random::Stream;
use crate::request::{Due, NANOS_PER_SEC, Request};

/// The retries that are due after the current second. A second's are all known when it begins, so a
/// list for each second does the work of a heap.
pub(super) struct Retries {
    /// The first list is for the second after the current one.
    seconds: VecDeque<Vec<Due>>,
    pub jitter: ChaCha8Rng,
}

impl Retries {
    pub fn new(seed: u64) -> Self {
        Self { seconds: VecDeque::from([Vec::new()]), jitter: Stream::Backoff.open(seed) }
    }

    /// Schedules `retry` as a handler outside the limiter would, a second or more after an answer
    /// that came `answered_nanos` into the current second.
    #[inline(always)]
    pub fn add(&mut self, answered_nanos: u64, retry_after: Option<u32>, retry: Request) {
        let (secs, offset_nanos) = match retry_after {
            Some(secs) => (secs as usize, answered_nanos as u32),
            None => {
                let due = answered_nanos + self.backoff_nanos(retry);
                ((due / NANOS_PER_SEC) as usize, (due % NANOS_PER_SEC) as u32)
            }
        };
        self.add_at(secs, Due { offset_nanos, request: retry });
    }

    /// Schedules a retry for `secs` seconds after the current one.
    #[inline(always)]
    pub fn add_at(&mut self, secs: usize, due: Due) {
        if secs > self.seconds.len() {
            self.seconds.resize_with(secs, Vec::new);
        }
        self.seconds[secs - 1].push(due);
    }

    /// 1 to 2 s, then 2 to 4 s, then 4 to 8 s.
    #[inline(never)]
    fn backoff_nanos(&mut self, retry: Request) -> u64 {
        let least = NANOS_PER_SEC << (retry.retries_made - 1);
        self.jitter.random_range(least..2 * least)
    }

    /// Moves on a second, and fills `due` with its retries and its sorted `arrivals` in order.
    pub fn merge_next_second(&mut self, arrivals: &[Due], due: &mut Vec<Due>) {
        due.clear();
        std::mem::swap(due, &mut self.seconds[0]);
        due.extend_from_slice(arrivals);
        if due.len() > arrivals.len() {
            Due::sort(due);
        }
        self.seconds.rotate_left(1);
    }

    pub fn count(&self) -> u64 {
        self.seconds.iter().map(|list| list.len() as u64).sum()
    }

    /// Drops the matching retries, and counts them.
    pub fn remove(&mut self, lost: impl Fn(Request) -> bool) -> u64 {
        let lists = self.seconds.iter_mut();
        lists.map(|list| list.extract_if(.., |due| lost(due.request)).count() as u64).sum()
    }
}
