use super::{Recorded, SECOND, Trace, split_second};
use crate::request::{Due, Request};

/// A trace on its way through a run, with its first request at time zero.
pub(crate) struct Replay {
    trace: Trace,
    recorded: Vec<Recorded>,
    /// The fraction of a request that scaled demand still owes.
    owed: f64,
    /// Requests that name no instance are dealt out in turn, as by a load balancer.
    dealt: usize,
    /// The units that a sender who knew the quota would have waiting.
    waiting_units: f64,
}

impl Replay {
    pub fn new(trace: &Trace) -> Self {
        Self { trace: trace.clone(), recorded: Vec::new(), owed: 0.0, dealt: 0, waiting_units: 0.0 }
    }

    /// Appends the requests of `second`, each repeated or thinned out by `factor`.
    pub fn play_second(&mut self, second: u32, instances: u32, factor: f64, out: &mut Vec<Due>) {
        self.load(second);
        let named = self.trace.instances().is_some();
        for &Recorded { offset_nanos, instance, cost } in &self.recorded {
            self.owed += factor;
            while self.owed >= 1.0 {
                self.owed -= 1.0;
                let instance = if named { instance.into() } else { self.dealt };
                let instance = instance % instances as usize;
                self.dealt = instance + 1;
                self.waiting_units += f64::from(cost);
                out.push(Due { offset_nanos, request: Request::new(instance, cost) });
            }
        }
    }

    /// How much of this second's `room` there is demand for. Recorded traffic comes in bursts, so
    /// up to a minute's `quota` of what found no room is still wanted in the seconds after.
    pub fn usable_part(&mut self, room: f64, quota: f64) -> f64 {
        let usable = self.waiting_units.min(room);
        self.waiting_units = (self.waiting_units - usable).min(quota);
        usable
    }

    /// A second of the run straddles two of the file's clock.
    fn load(&mut self, second: u32) {
        let requests = &*self.trace.0;
        let (origin, phase) = split_second(requests.first);
        let start = origin + i64::from(second);
        self.recorded.clear();
        for (&filed_at, filed) in requests.seconds.range(start..=start + 1) {
            let shift = (filed_at - start) * SECOND - i64::from(phase);
            self.recorded.extend(filed.iter().filter_map(|request| {
                let offset = i64::from(request.offset_nanos) + shift;
                (0..SECOND).contains(&offset).then(|| Recorded {
                    offset_nanos: offset as u32,
                    instance: requests
                        .ranks
                        .get(usize::from(request.instance))
                        .map_or(0, |&rank| rank),
                    cost: request.cost,
                })
            }));
        }
        self.recorded.sort_unstable();
    }
}
