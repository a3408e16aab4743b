use quotapace_core::{ControllerKind, Time};

use crate::api::ApiModel;
use crate::lane::Lane;
use crate::results::quantile;
use crate::scenario::{Change, Event, Story};
use crate::world::World;
use crate::{Entrant, Mode, Scenario};

/// The fleets have this long to settle, and are then watched for [`WATCHED_SECS`].
const SETTLING_SECS: u32 = 600;
const WATCHED_SECS: u32 = 120;

/// Two fleets that draw on one quota and do not know of each other. Each wants all of it.
#[derive(Clone, Copy, Debug)]
pub struct Rivals {
    /// The instances of each fleet.
    pub sizes: (u32, u32),
    /// How many seconds after the first fleet the second one starts.
    pub delay: u32,
    /// The quota, in units per minute. Both fleets have the default options.
    pub quota: f64,
}

impl Rivals {
    /// Fleets that start together or far apart, and of like or unlike sizes.
    pub const ALL: [Self; 4] = [
        Self { sizes: (1, 1), delay: 0, quota: 3000.0 },
        Self { sizes: (2, 2), delay: 300, quota: 4200.0 },
        Self { sizes: (1, 4), delay: 0, quota: 1800.0 },
        Self { sizes: (4, 1), delay: 300, quota: 3000.0 },
    ];

    /// Jain's index of what the fleets get once both have run for ten minutes: 1 for equal parts,
    /// 0.9 for two to one, and 0.5 if one gets nothing. It is the median over `seeds`.
    pub fn fairness(self, api: ApiModel, controller: ControllerKind, seeds: &[u64]) -> f64 {
        quantile(seeds.iter().map(|&seed| self.run(api, controller, seed)), 0.5)
    }

    fn run(self, api: ApiModel, controller: ControllerKind, seed: u64) -> f64 {
        let (first, second) = self.sizes;
        let second_starts = Change::Instances(first + second);
        let scenario = Scenario {
            story: Story::Free,
            events: vec![Event { at: self.delay, change: second_starts, lasts: None }],
            instances: first,
            configured: Some(second),
            demand: 1.5 * self.quota / f64::from(first.min(second)),
            quota: self.quota,
            api,
            seed,
            ..Scenario::default()
        };
        let entrant = Entrant::new(Mode::Adaptive(controller), scenario.base_options());
        let mut world = World::new(&scenario);
        let mut lane = Lane::new(&scenario, &entrant);
        while world.seconds < self.delay + SETTLING_SECS + WATCHED_SECS {
            world.begin_second();
            lane.begin_second(&world);
            if world.seconds == 1 {
                for limiter in &mut lane.limiters[..first as usize] {
                    limiter.set_instance_count(Time::ZERO, first).expect("a fleet is not empty");
                }
            }
            lane.run_until(Time::from_secs(world.seconds));
            if world.seconds == self.delay + SETTLING_SECS {
                lane.tally.accepted_by_instance.fill(0);
            }
        }
        let fleets = lane.tally.accepted_by_instance.split_at(first as usize);
        let [a, b] = [fleets.0, fleets.1].map(|fleet| fleet.iter().sum::<u64>() as f64);
        (a + b) * (a + b) / (2.0 * (a * a + b * b))
    }
}
