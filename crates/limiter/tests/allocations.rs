//! Alone in its program, since it counts the allocations of the whole process.

use std::alloc::System;
use std::time::Duration;

use quotapace::{ControllerKind, Feedback, Limiter, Options};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[tokio::test(start_paused = true)]
async fn a_grant_from_stock_and_its_report_allocate_nothing() {
    // The first bucket is too small to lease from.
    let bursts = [Duration::from_millis(1), Duration::from_secs(10)];
    for (&controller, burst) in
        ControllerKind::ALL.iter().flat_map(|kind| bursts.map(|burst| (kind, burst)))
    {
        let options = Options {
            controller,
            initial_units_per_minute: 3e7,
            max_units_per_minute: 3e7,
            burst,
            ..Options::default()
        };
        let limiter = Limiter::new("api", options).unwrap();
        // The test harness allocates on its own thread now and then, so the best round counts.
        let mut fewest = usize::MAX;
        for _ in 0..5 {
            tokio::time::advance(Duration::from_secs(1)).await;
            let region = Region::new(ALLOCATOR);
            for _ in 0..400 {
                limiter.acquire(1).await.unwrap().report(Feedback::accepted());
            }
            fewest = fewest.min(region.change().allocations);
        }
        assert_eq!(fewest, 0, "{controller:?} with {burst:?}");
    }
}
