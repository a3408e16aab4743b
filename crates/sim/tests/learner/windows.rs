//! Hidden windows, which a job should fill as soon as they have room.

use std::time::Duration;

use quotapace_core::Counting::{Fixed, Sliding};
use quotapace_core::{Feedback, Options, Time};

use crate::client::{Client, Server, api};

/// When the last of `calls` went, all of which came at the start.
fn job(client: &mut Client, calls: u32, server: &mut impl Server) -> f64 {
    client.trickle(calls, 3600.0, 3600.0, server);
    assert_eq!(client.accepted(0.0..3600.0), f64::from(calls));
    client.log.last().unwrap().at
}

#[test]
fn a_job_ends_early_in_its_last_window() {
    for (window, quota, calls) in [(60.0, 1000.0, 2900), (30.0, 400.0, 980), (120.0, 100.0, 580)] {
        let mut client = Client::new();
        let end = job(&mut client, calls, &mut api(Sliding, window, quota, None));
        let last_opens = (f64::from(calls) / (quota * window / 60.0)).floor() * window;
        assert!(end < last_opens + window / 3.0, "{window}: {end}");
        assert!(client.refused(0.0..end) <= 30, "{window}: {}", client.refused(0.0..end));
    }
}

#[test]
fn filling_keeps_to_a_maximum_rate() {
    let mut client = Client::with(Options { max_units_per_minute: 1200.0, ..Options::default() });
    job(&mut client, 2000, &mut api(Sliding, 60.0, 400.0, None));
    let busiest = (6..60).map(|at| client.accepted(f64::from(5 * at)..f64::from(5 * at + 5)));
    let busiest = busiest.fold(0.0, f64::max);
    assert!((60.0..=125.0).contains(&busiest), "{busiest}");
}

#[test]
fn a_rise_is_found_after_windows_have_been_filled() {
    let mut before = api(Sliding, 120.0, 500.0, None);
    let mut after = api(Sliding, 120.0, 1000.0, None);
    let server = &mut |now: Time| if now.as_secs_f64() < 1200.0 { before(now) } else { after(now) };
    let accepted = Client::new().work(3000.0, server).accepted(1800.0..3000.0);
    assert!(accepted > 0.9 * 20_000.0, "{accepted}");
}

#[test]
fn calls_may_reserve_far_more_than_they_cost() {
    for (counting, window) in [(Sliding, 60.0), (Fixed, 60.0), (Fixed, 15.0), (Sliding, 1.0)] {
        let mut client = Client::new();
        (client.reserved, client.cost, client.latency) = (4000, 100, 0.05);
        let accepted =
            client.work(600.0, &mut api(counting, window, 600.0, None)).accepted(0.0..600.0);
        assert!(accepted > 0.88 * 6000.0, "{counting:?}, {window}: {accepted}");
    }
}

#[test]
fn a_probe_that_comes_a_moment_too_soon_costs_only_a_moment() {
    let (mut api, mut is_shut) = (api(Sliding, 60.0, 600.0, None), true);
    let server = &mut |now: Time| {
        let is_probe = now.as_secs_f64() > 59.0 && std::mem::take(&mut is_shut);
        if is_probe { Feedback::throttled(Some(Duration::from_secs(1))) } else { api(now) }
    };
    assert!(Client::new().work(70.0, server).accepted(59.0..65.0) > 10.0);
}
