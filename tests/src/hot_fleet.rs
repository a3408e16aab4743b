//! Eight worker processes, the first with 80% of the demand, against `quotapace api`.

use std::process::Command;
use std::time::Duration;

use quotapace_core::fleet::HEARTBEAT;

use crate::worker::{Job, Worker};
use crate::{ModelApi, RedisServer};

/// The API's quota, in units per minute.
pub const QUOTA: f64 = 3000.0;
const WORKERS: u32 = 8;
const TOTAL_DEMAND: f64 = 4000.0;
const HOT_PART: f64 = 0.8;

/// The workers and their own API.
#[derive(Debug)]
pub struct HotFleet {
    workers: Vec<Worker>,
    _api: ModelApi,
}

impl HotFleet {
    /// With `redis` the shares follow demand, and without it they are static. `quotapace` is the
    /// CLI, and `worker` makes the program for [`Worker::spawn`].
    pub fn start(
        quotapace: Command,
        worker: impl Fn() -> Command,
        redis: Option<&RedisServer>,
        initial_rate: f64,
    ) -> Self {
        let api = ModelApi::start(quotapace, &format!("--story free --quota {QUOTA}"));
        let spawn = |number: u32| {
            let part =
                if number == 0 { HOT_PART } else { (1.0 - HOT_PART) / f64::from(WORKERS - 1) };
            let job = Job {
                initial_rate,
                instance_count: WORKERS,
                redis_url: redis.map(RedisServer::url),
                equal_share: false,
                heartbeat: HEARTBEAT,
                api_url: Some(api.url.clone()),
                demand: TOTAL_DEMAND * part,
                seed: number.into(),
            };
            Worker::spawn(worker(), &job)
        };
        Self { workers: (0..WORKERS).map(spawn).collect(), _api: api }
    }

    /// The units that the API accepts from each of `fleets` in the next `span`.
    pub fn accepted_during<const N: usize>(fleets: &mut [Self; N], span: Duration) -> [f64; N] {
        // The first look waits for all workers to have started.
        fleets.iter_mut().for_each(|fleet| _ = fleet.accepted());
        let before = fleets.each_mut().map(Self::accepted);
        std::thread::sleep(span);
        std::array::from_fn(|index| fleets[index].accepted() - before[index])
    }

    fn accepted(&mut self) -> f64 {
        Worker::statuses(&mut self.workers).iter().map(|status| status.accepted_units as f64).sum()
    }
}
