//! A trace as little-endian words, to hand to another thread of the same program.

use std::sync::Arc;

use super::{Requests, Trace};
use crate::due::Due;

impl Trace {
    /// About eight bytes a request, which [`from_bytes`](Self::from_bytes) reads back.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Requests { seconds, first, last, count, units, most_in_a_second, ranks } = &*self.0;
        let mut bytes = Vec::with_capacity(8 * (*count as usize + 2 * seconds.len() + 256));
        let mut put = |word: u64| bytes.extend_from_slice(&word.to_le_bytes());
        let totals = [*first as u64, *last as u64, *count, *units, *most_in_a_second];
        totals.into_iter().for_each(&mut put);
        put(ranks.len() as u64);
        ranks.iter().for_each(|&rank| put(rank.into()));
        for (&second, dues) in seconds {
            put(second as u64);
            put(dues.len() as u64);
            dues.iter().for_each(|due| put(due.to_bits()));
        }
        bytes
    }

    /// The trace that [`to_bytes`](Self::to_bytes) wrote; `None` if some are missing.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        let mut requests = Requests {
            first: words.next()? as i64,
            last: words.next()? as i64,
            count: words.next()?,
            units: words.next()?,
            most_in_a_second: words.next()?,
            ..Requests::default()
        };
        let instances = words.next()? as usize;
        requests.ranks = words.by_ref().take(instances).map(|rank| rank as u8).collect();
        while let Some(second) = words.next() {
            let count = words.next()? as usize;
            let dues = words.by_ref().take(count).map(Due::from_bits).collect();
            requests.seconds.insert(second as i64, dues);
        }
        let found: usize = requests.seconds.values().map(Vec::len).sum();
        (found as u64 == requests.count).then(|| Self(Arc::new(requests)))
    }
}
