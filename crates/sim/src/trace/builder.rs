use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Recorded, Requests, SECOND, Trace, split_second};
use crate::request::MAX_INSTANCES;

/// Collects a trace's requests, in any order. No call takes long, however many there are.
#[derive(Default)]
pub struct Builder {
    requests: Requests,
    /// Each instance's name, with its order of appearance.
    instances: BTreeMap<String, u8>,
}

/// The limit that one more request would break.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Excess {
    /// [`Trace::MAX_REQUESTS`].
    Requests,
    /// [`MAX_INSTANCES`].
    Instances,
    /// [`Trace::MAX_COST`].
    Cost,
    /// [`Trace::MAX_SECS`].
    Span {
        /// How long the trace would be.
        secs: f64,
    },
}

impl Builder {
    /// Adds a request at `nanos` on any clock. Either all requests name an instance, or none does.
    pub fn add(&mut self, nanos: i64, cost: u64, instance: Option<&str>) -> Result<(), Excess> {
        let (first, last) = self.bounds().unwrap_or((nanos, nanos));
        let (first, last) = (first.min(nanos), last.max(nanos));
        if last.abs_diff(first) >= u64::from(Trace::MAX_SECS) * SECOND as u64 {
            return Err(Excess::Span { secs: last.abs_diff(first) as f64 / SECOND as f64 });
        } else if self.requests.count == Trace::MAX_REQUESTS {
            return Err(Excess::Requests);
        } else if cost > u64::from(Trace::MAX_COST) {
            return Err(Excess::Cost);
        }
        let instance = instance.map_or(Ok(0), |name| self.number_of(name))?;

        let requests = &mut self.requests;
        let (second, offset_nanos) = split_second(nanos);
        let filed = match requests.seconds.last_entry() {
            Some(latest) if *latest.key() == second => latest.into_mut(),
            _ => requests.seconds.entry(second).or_default(),
        };
        filed.push(Recorded { offset_nanos, instance, cost: cost as u32 });
        requests.most_in_a_second = requests.most_in_a_second.max(filed.len() as u64);
        (requests.first, requests.last) = (first, last);
        requests.count += 1;
        requests.units += cost;
        requests.largest_cost = requests.largest_cost.max(cost as u32);
        Ok(())
    }

    /// The earliest and the latest time so far.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        (self.requests.count > 0).then_some((self.requests.first, self.requests.last))
    }

    /// The trace, unless no request costs anything.
    pub fn finish(mut self) -> Option<Trace> {
        self.requests.ranks = vec![0; self.instances.len()];
        for (rank, &appearance) in self.instances.values().enumerate() {
            self.requests.ranks[usize::from(appearance)] = rank as u8;
        }
        (self.requests.units > 0).then(|| Trace(Arc::new(self.requests)))
    }

    fn number_of(&mut self, instance: &str) -> Result<u8, Excess> {
        let count = self.instances.len();
        match self.instances.get(instance) {
            Some(&known) => Ok(known),
            None if count == MAX_INSTANCES as usize => Err(Excess::Instances),
            None => Ok(*self.instances.entry(instance.into()).or_insert(count as u8)),
        }
    }
}
