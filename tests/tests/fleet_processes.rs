//! Fleets of real processes on a real Redis, with members killed and Redis stopped.

use std::process::Command;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use quotapace_tests::hot_fleet::{HotFleet, QUOTA};
use quotapace_tests::worker::{Job, Status, Worker};
use quotapace_tests::{Certificate, RedisServer};

/// Long enough that a busy machine does not make a live member look dead.
const HEARTBEAT: Duration = Duration::from_millis(500);
const MAXIMUM: f64 = 5625.0;
/// Workers answer one after another, and one that holds no share yet still has a trickle.
const TOLERANCE: f64 = 1.002;

fn program() -> Command {
    Command::new(env!("CARGO_BIN_EXE_worker"))
}

/// Workers that start at the maximum, so that shares beyond the whole show in the sum of rates.
struct Fleet {
    redis: RedisServer,
    equal_shares: bool,
    workers: Vec<Worker>,
    started: u64,
    over_since: Option<Instant>,
}

impl Fleet {
    fn start(equal_shares: bool, demands: &[f64]) -> Self {
        let redis = RedisServer::start();
        let mut fleet = Self { redis, equal_shares, workers: vec![], started: 0, over_since: None };
        demands.iter().for_each(|demand| fleet.add(*demand));
        fleet.until_whole();
        fleet
    }

    fn job(&self, demand: f64) -> Job {
        Job {
            initial_rate: MAXIMUM,
            instance_count: 1,
            redis_url: Some(self.redis.url()),
            equal_share: self.equal_shares,
            heartbeat: HEARTBEAT,
            api_url: None,
            demand,
            seed: self.started,
        }
    }

    fn add(&mut self, demand: f64) {
        self.started += 1;
        self.workers.push(Worker::spawn(program(), &self.job(demand)));
    }

    /// Every look at the fleet checks how long its rates have summed to more than the maximum.
    fn look(&mut self) -> Vec<Status> {
        sleep(HEARTBEAT / 10);
        let asked_at = Instant::now();
        let statuses = Worker::statuses(&mut self.workers);
        if sum_of_rates(&statuses) > MAXIMUM * TOLERANCE {
            let since = *self.over_since.get_or_insert_with(Instant::now);
            assert!(asked_at < since + 2 * HEARTBEAT, "over the maximum: {statuses:?}");
        } else {
            self.over_since = None;
        }
        statuses
    }

    fn watch(&mut self, heartbeats: u32, check: impl Fn(&[Status])) {
        let end = Instant::now() + heartbeats * HEARTBEAT;
        while Instant::now() < end {
            check(&self.look());
        }
    }

    fn until(&mut self, holds: impl Fn(&[Status]) -> bool) -> Vec<Status> {
        let deadline = Instant::now() + Duration::from_secs(40);
        loop {
            let statuses = self.look();
            if holds(&statuses) {
                return statuses;
            }
            assert!(Instant::now() < deadline, "still {statuses:?}");
        }
    }

    /// Waits until all know the true count, and use the budget between them.
    fn until_whole(&mut self) -> Vec<Status> {
        self.until(|all| {
            let counted = all.iter().all(|status| status.instance_count as usize == all.len());
            counted && (0.97..TOLERANCE).contains(&(sum_of_rates(all) / MAXIMUM))
        })
    }
}

fn sum_of_rates(statuses: &[Status]) -> f64 {
    statuses.iter().map(|status| status.rate).sum()
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn kills_and_a_restart_of_redis_keep_eight_members_within_the_maximum() {
    let mut fleet = Fleet::start(false, &[9000.0, 6000.0, 200.0, 200.0, 200.0, 200.0, 20.0, 20.0]);
    fleet.workers.drain(1..4);
    fleet.until_whole();

    fleet.redis.stop();
    fleet.watch(3, |_| {});
    fleet.workers.pop();
    fleet.redis.restart();
    [9000.0, 6000.0, 200.0, 20.0].into_iter().for_each(|demand| fleet.add(demand));
    fleet.until_whole();
    fleet.watch(6, |_| {});
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn dead_members_do_not_pile_up() {
    let mut fleet = Fleet::start(true, &[100.0; 4]);
    for _ in 0..3 {
        fleet.workers.pop();
        fleet.add(100.0);
        fleet.until(|all| {
            assert!(all.iter().all(|status| status.instance_count <= 5), "{all:?}");
            all.iter().all(|status| status.instance_count == 4)
        });
    }
    fleet.until_whole();
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn without_redis_each_member_keeps_its_share_warns_once_and_rejoins() {
    let mut fleet = Fleet::start(true, &[3000.0; 4]);
    let has_a_quarter = |status: &Status| (status.rate - MAXIMUM / 4.0).abs() < 1.0;
    fleet.until(|all| all.iter().all(has_a_quarter));
    fleet.watch(2, |_| {});
    let before = fleet.look();

    fleet.redis.stop();
    fleet.watch(8, |all| assert!(all.iter().all(has_a_quarter), "{all:?}"));
    for (before, after) in before.iter().zip(fleet.look()) {
        assert_eq!(after.warnings, before.warnings + 1);
        assert!(after.accepted_units > before.accepted_units);
    }
    fleet.workers.pop();
    fleet.redis.restart();
    fleet.until_whole();
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn the_last_of_ten_takes_over_the_budget() {
    let mut fleet = Fleet::start(false, &[3000.0; 10]);
    fleet.workers.truncate(1);
    fleet.until_whole();
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn shares_by_demand_get_far_more_from_the_api_than_static_ones() {
    let redis = RedisServer::start();
    let cli = || Command::new(env!("CARGO_BIN_EXE_quotapace-under-test"));
    let mut fleets =
        [None, Some(&redis)].map(|redis| HotFleet::start(cli(), program, redis, QUOTA));
    let [fixed, by_demand] = HotFleet::accepted_during(&mut fleets, Duration::from_secs(12));
    assert!(fixed > 0.0 && by_demand > 1.3 * fixed, "{by_demand} against {fixed}");
}

/// Runs a process that joins, makes its calls and returns. Gives the rate and pause that it found.
fn short_job(redis: &RedisServer, arguments: &[&str]) -> [u32; 2] {
    let mut job = Command::new(env!("CARGO_BIN_EXE_short_job"));
    let output = job.arg(redis.url()).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let mut found = str::from_utf8(&output.stdout).unwrap().split_whitespace();
    [(); 2].map(|()| found.next().unwrap().parse().unwrap())
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn processes_that_run_back_to_back_keep_to_the_maximum() {
    let run = |at_once: u32, calls: u32, rounds: u32| {
        let (redis, began) = (RedisServer::start(), Instant::now());
        let one_by_one = || (0..rounds).for_each(|_| _ = short_job(&redis, &[&calls.to_string()]));
        thread::scope(|scope| (0..at_once).for_each(|_| _ = scope.spawn(one_by_one)));
        // At 1,200 a minute, with a burst of ten seconds.
        let (sent, allowed) =
            (at_once * calls * rounds, 20.0 * (began.elapsed().as_secs_f64() + 10.0));
        assert!(f64::from(sent) <= 1.1 * allowed, "{at_once} at once sent {sent} of {allowed}");
    };
    thread::scope(|scope| {
        for (at_once, calls, rounds) in [(1, 15, 22), (1, 100, 3), (8, 15, 3)] {
            scope.spawn(move || run(at_once, calls, rounds));
        }
    });
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn a_pause_and_a_cut_outlive_the_process_that_met_them() {
    let redis = RedisServer::start();
    // Its runtime ends its tasks in another order each time.
    for _ in 0..100 {
        assert_eq!(short_job(&redis, &["0", "25"]), [1200, 0]);
        let found = short_job(&redis, &["0"]);
        assert!(matches!(found, [840, 1..=25]), "{found:?}");
        redis.query::<()>(&["FLUSHALL"]);
    }
}

#[test]
#[ignore = "needs redis-server or valkey-server"]
fn a_member_joins_over_tls_only_with_a_certificate_that_it_trusts() {
    let folder = tempfile::tempdir().unwrap();
    let certificate = Certificate::new(folder.path(), "127.0.0.1");
    let (redis, port) = RedisServer::start_with_tls(&certificate, &[]);
    let url = format!("rediss://:{}@127.0.0.1:{port}", RedisServer::password());

    let untrusting = quotapace_redis::Allowances::in_redis(&url, "api", Default::default());
    let error = tokio::runtime::Runtime::new().unwrap().block_on(untrusting).unwrap_err();
    assert!(error.to_string().contains("certificate"), "{error}");

    let mut fleet =
        Fleet { redis, equal_shares: true, workers: vec![], started: 0, over_since: None };
    let mut trusting = program();
    trusting.env("SSL_CERT_FILE", &certificate.public);
    fleet.workers.push(Worker::spawn(trusting, &Job { redis_url: Some(url), ..fleet.job(1.0) }));
    fleet.add(1.0);
    fleet.until_whole();
}
