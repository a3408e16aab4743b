//! The sender who sees inside the API.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use quotapace_core::Time;
use rand::Rng;

use crate::Scenario;
use crate::api::Status;
use crate::lane::Tally;
use crate::random::Stream;
use crate::request::{NANOS_PER_SEC, Request};
use crate::world::World;

/// It has a lane's workers, latencies and work, and takes that work in order. Each call arrives
/// at the first instant at which the API has room for it.
pub(super) fn run(scenario: &Scenario) -> Tally {
    let (mut world, mut api) = (World::new(scenario), scenario.start_api());
    let (mut latencies, mut tally) = (scenario.latencies(), Tally::new(scenario));
    let mut costs = scenario.costs.picker();
    let mut rng = Stream::Demand { instance: 0 }.open(scenario.seed);
    let mut idle_workers = scenario.workers.unwrap_or(0) * world.conditions.clients();
    // Each request, with the first time at which it could be at the API.
    let mut waiting = BinaryHeap::new();
    for second in 0..scenario.length() {
        world.begin_second();
        let (mut now, end) = (Time::from_secs(second), Time::from_secs(second + 1));
        if world.conditions_changed {
            world.conditions.impose_on(&mut api, now);
            costs.scale(world.conditions.cost_factor);
        }
        let mut next_request = || Request::new(0, costs.pick(rng.next_u32()));
        let starts = (0..std::mem::take(&mut idle_workers)).map(|_| (0, next_request()));
        let arrivals = world.arrivals.iter().map(|due| (u64::from(due.offset_nanos), due.request));
        for (offset_nanos, request) in starts.chain(arrivals) {
            waiting
                .push(Reverse((now.plus_nanos(offset_nanos + latencies.delay_nanos()), request)));
        }
        while let Some(&Reverse((ready, request))) = waiting.peek().filter(|next| next.0.0 < end) {
            now = api.accepts_at(now.max(ready), request.cost);
            if now >= end {
                break;
            }
            waiting.pop();
            let answer = api.call(now, request.cost);
            let answered = now.plus_nanos(latencies.answer_nanos(answer.status));
            let back = answered.plus_nanos(latencies.delay_nanos());
            if answer.status == Status::Accepted {
                api.end_call_at(answered);
                tally.count_accepted(request);
                waiting.extend(scenario.backlog.map(|_| Reverse((back, next_request()))));
            } else {
                tally.count_throttle(answer.status);
                waiting.push(Reverse((back.plus_nanos(NANOS_PER_SEC), request)));
            }
        }
    }
    tally
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::{FAMILIES, Kind};

    #[test]
    fn it_meets_no_throttles_but_strays() {
        for family in FAMILIES.iter().filter(|family| family.kind != Kind::Long) {
            for world in (1..=6).map(|seed| family.world(seed)) {
                let tally = run(&world);
                assert!(tally.accepted_units > 0, "{world:?}");
                assert_eq!(tally.throttled, tally.strays, "{world:?}");
            }
        }
    }

    #[test]
    fn it_loses_no_turn_at_a_bucket_of_one_call() {
        let mut world = FAMILIES[0].world(1);
        (world.quota, world.length, world.latency) = (120.0, Some(100), 0.05);
        (world.api.counting, world.api.window) = (quotapace_core::Counting::Bucket, 0.5);
        assert_eq!(run(&world).accepted_units, 200);
    }

    #[test]
    fn it_takes_a_whole_bucket_and_all_that_refills_it() {
        let mut world = FAMILIES[0].world(1);
        (world.quota, world.length, world.workers) = (600.0, Some(100), Some(500));
        (world.api.counting, world.api.window) = (quotapace_core::Counting::Bucket, 10.0);
        assert!(run(&world).accepted_units.abs_diff(100 + 1000) <= 1);
    }
}
