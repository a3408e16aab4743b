//! What it finds out from throttles alone.

use std::time::Duration;

use quotapace_core::Counting;
use quotapace_sim::api::COUNTINGS;

use crate::tampering::{QUOTA, STEADY, run};

#[test]
fn it_works_out_the_window_and_the_quota() {
    let windows = [Counting::Sliding, Counting::Fixed];
    for (counting, secs) in windows.into_iter().flat_map(|w| [30, 60, 120].map(|s| (w, s))) {
        let run = run(counting, secs as f64, STEADY, |feedback| feedback.quota = None);
        assert!(run.window == Some(Duration::from_secs(secs)), "{run:?}");
        assert!((run.estimate.unwrap() / QUOTA - 1.0).abs() < 0.02, "{run:?}");
    }
}

#[test]
fn it_finds_the_rate_when_retry_after_is_missing_zero_or_always_a_second() {
    for &(kind, ..) in COUNTINGS {
        for retry_after in [None, Some(Duration::ZERO), Some(Duration::from_secs(1))] {
            let run = run(kind, 60.0, STEADY, |feedback| {
                feedback.quota = None;
                feedback.retry_after = retry_after;
            });
            assert!(run.used > 0.9 && run.throttles < 400, "{kind:?}, {retry_after:?}: {run:?}");
        }
    }
}
