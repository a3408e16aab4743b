//! Fleets of limiters around a roster, in virtual time.

use std::time::Duration;

use quotapace_core::fleet::{BEATS_TO_EXPIRE, HEARTBEAT, Member, Reply, Roster, Sharing};
use quotapace_core::{Call, Feedback, LimiterCore, Options, Time};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const BUDGET: f64 = 60_000.0;

struct Worker {
    id: u64,
    limiter: LimiterCore<()>,
    member: Member,
    units_per_second: u32,
}

struct Fleet {
    now: Time,
    options: Options,
    sharing: Sharing,
    roster: Roster,
    store_is_up: bool,
    workers: Vec<Worker>,
    joined: u64,
}

impl Fleet {
    /// A settled fleet at its maximum, with a worker for each demand in units per second.
    fn of(sharing: Sharing, demands: &[u32]) -> Self {
        let mut fleet = Self {
            now: Time::ZERO,
            options: Options {
                initial_units_per_minute: BUDGET,
                max_units_per_minute: BUDGET,
                ..Options::aimd()
            },
            sharing,
            roster: Roster::new(HEARTBEAT),
            store_is_up: true,
            workers: Vec::new(),
            joined: 0,
        };
        demands.iter().for_each(|demand| fleet.join(*demand));
        fleet.run(90);
        fleet
    }

    fn join(&mut self, units_per_second: u32) {
        self.joined += 1;
        let limiter = LimiterCore::new(self.options, self.now).unwrap();
        let member = Member::new(&limiter, self.now, self.sharing, HEARTBEAT);
        self.workers.push(Worker { id: self.joined, limiter, member, units_per_second });
        self.beat(self.workers.len() - 1);
    }

    fn beat(&mut self, index: usize) {
        let Worker { id, limiter, member, .. } = &mut self.workers[index];
        let heartbeat = member.heartbeat(limiter, self.now);
        if self.store_is_up {
            let reply = self.roster.exchange(self.now, *id, &heartbeat);
            member.on_reply(limiter, self.now, &reply);
        } else {
            member.on_silence(limiter, self.now);
        }
    }

    /// Runs for some heartbeats, and gives the highest sum of rates at any instant.
    fn run(&mut self, beats: u32) -> f64 {
        let mut highest = 0.0_f64;
        for _ in 0..beats {
            self.now = self.now + HEARTBEAT;
            for index in 0..self.workers.len() {
                let worker = &mut self.workers[index];
                worker.limiter.try_acquire(self.now, worker.units_per_second);
                self.beat(index);
                highest = highest.max(self.rates().iter().sum());
            }
        }
        highest
    }

    fn rates(&self) -> Vec<f64> {
        self.workers.iter().map(|worker| worker.limiter.rate()).collect()
    }

    fn paused(&self) -> Vec<bool> {
        self.workers.iter().map(|worker| worker.limiter.paused_until(self.now).is_some()).collect()
    }

    #[track_caller]
    fn assert_shares(&self, shares: &[f64]) {
        let actual: Vec<f64> = self.rates().iter().map(|rate| rate / BUDGET).collect();
        assert_eq!(actual.len(), shares.len());
        let close = actual.iter().zip(shares).all(|(a, b)| (a - b).abs() < 1e-3);
        assert!(close, "{actual:?} is not {shares:?}");
    }
}

#[test]
fn equal_shares_ignore_demand() {
    Fleet::of(Sharing::Equal, &[0, 10, 5000, 5000]).assert_shares(&[0.25; 4]);
}

#[test]
fn shares_by_demand_are_max_min_fair() {
    // The budget is 1,000 a second, and a need is the demand with a tenth on top.
    let fleet = Fleet::of(Sharing::Demand, &[40, 160, 400, 5000]);
    fleet.assert_shares(&[0.044, 0.176, 0.39, 0.39]);
}

#[test]
fn what_nobody_needs_is_spread_equally() {
    Fleet::of(Sharing::Demand, &[80, 400]).assert_shares(&[0.324, 0.676]);
}

#[test]
fn an_idle_member_starts_at_once_and_soon_has_its_share() {
    let mut fleet = Fleet::of(Sharing::Demand, &[0, 5000]);
    fleet.assert_shares(&[0.05, 0.95]);
    assert!(fleet.workers[0].limiter.try_acquire(fleet.now, 100).is_some());
    fleet.workers[0].units_per_second = 5000;
    fleet.run(8);
    fleet.assert_shares(&[0.5, 0.5]);
}

#[test]
fn a_standing_queue_counts_as_demand() {
    let mut fleet = Fleet::of(Sharing::Demand, &[1, 5000]);
    for _ in 0..2 {
        fleet.workers[0].limiter.acquire(fleet.now, 500, || ());
    }
    fleet.run(15);
    fleet.assert_shares(&[0.5, 0.5]);
}

#[test]
fn members_that_wake_together_all_get_their_shares() {
    let mut fleet = Fleet::of(Sharing::Demand, &[5000, 1, 1, 1, 1, 1, 1, 1, 1, 1]);
    for index in 1..10 {
        for _ in 0..2 {
            fleet.workers[index].limiter.acquire(fleet.now, 100, || ());
        }
    }
    fleet.run(16);
    fleet.assert_shares(&[0.1; 10]);
}

#[test]
fn a_content_member_follows_the_rate_that_a_hungry_one_learns() {
    let mut fleet = Fleet::of(Sharing::Demand, &[0, 5000]);
    fleet.workers[1].limiter.report(
        fleet.now,
        &Call::unpaced(fleet.now, 1),
        &Feedback::throttled(None),
    );
    fleet.run(2);
    fleet.assert_shares(&[0.05 * 0.7, 0.95 * 0.7]);
}

#[test]
fn the_dead_expire_and_leavers_go_at_once() {
    let mut fleet = Fleet::of(Sharing::Equal, &[1; 4]);
    let mut leaver = fleet.workers.pop().unwrap();
    fleet.roster.exchange(fleet.now, leaver.id, &leaver.member.farewell());
    fleet.workers.pop();
    fleet.run(2);
    fleet.assert_shares(&[1.0 / 3.0; 2]);
    fleet.run(BEATS_TO_EXPIRE);
    fleet.assert_shares(&[0.5; 2]);
    assert_eq!(fleet.workers[0].limiter.instance_count(), 2);
}

#[test]
fn a_pause_reaches_the_others_and_ends_on_time() {
    let mut fleet = Fleet::of(Sharing::Demand, &[1; 3]);
    let wait = Duration::from_secs(20);
    let end = fleet.now + wait;
    fleet.workers[2].limiter.report(
        fleet.now,
        &Call::unpaced(fleet.now, 1),
        &Feedback::throttled(Some(wait)),
    );
    fleet.run(2);
    fleet.join(1);
    for _ in 0..2 {
        assert!(fleet.workers.iter().all(|w| w.limiter.paused_until(fleet.now) == Some(end)));
        fleet.run(10);
    }
    assert!(fleet.workers.iter().all(|w| w.limiter.paused_until(fleet.now).is_none()));
}

/// Three members, of which the first was told to wait for two days, and has told the others.
fn paused_fleet() -> Fleet {
    let (mut fleet, wait) = (Fleet::of(Sharing::Demand, &[1; 3]), Duration::from_secs(2 * 86_400));
    fleet.options.max_pause = wait;
    fleet
        .workers
        .iter_mut()
        .for_each(|worker| worker.limiter.reload(fleet.now, fleet.options).unwrap());
    let call = Call::unpaced(fleet.now, 1);
    fleet.workers[0].limiter.report(fleet.now, &call, &Feedback::throttled(Some(wait)));
    fleet.run(2);
    assert_eq!(fleet.paused(), [true; 3]);
    fleet
}

#[test]
fn a_store_whose_clock_was_set_back_holds_a_newcomer_for_a_day_at_most() {
    let year = Time::from_secs(365 * 86_400);
    let paused = Reply { paused_until: year, ..Reply::default() };
    let indebted = Reply { saved_secs: -year.as_secs_f64(), ..Reply::default() };
    for (options, reply, hours) in
        [(Options::default(), paused, 24), (Options::aimd(), indebted, 1)]
    {
        let mut limiter = LimiterCore::<()>::new(options, Time::ZERO).unwrap();
        let mut member = Member::new(&limiter, Time::ZERO, Sharing::Demand, HEARTBEAT);
        member.heartbeat(&mut limiter, Time::ZERO);
        member.on_reply(&mut limiter, Time::ZERO, &reply);
        assert_eq!(limiter.expected_wait(Time::ZERO, 1).as_secs() / 3600, hours);
    }
}

#[test]
fn a_resume_reaches_the_others_once_the_store_is_back() {
    let mut fleet = paused_fleet();
    fleet.store_is_up = false;
    fleet.workers[2].limiter.resume(fleet.now);
    fleet.run(5);
    assert_eq!(fleet.paused(), [true, true, false]);
    fleet.store_is_up = true;
    fleet.run(2);
    fleet.join(1);
    assert_eq!(fleet.paused(), [false; 4]);
}

#[test]
fn a_pause_that_was_met_before_a_resume_does_not_come_back() {
    let mut fleet = Fleet::of(Sharing::Demand, &[1; 2]);
    let (call, wait) = (Call::unpaced(fleet.now, 1), Duration::from_secs(25));
    fleet.workers[1].limiter.report(fleet.now, &call, &Feedback::throttled(Some(wait)));
    fleet.workers[0].limiter.resume(fleet.now);
    fleet.run(2);
    assert_eq!(fleet.paused(), [false; 2]);
}

#[test]
fn an_emptied_store_ends_no_pause_but_restarted_members_have_forgotten_it() {
    let mut fleet = paused_fleet();
    fleet.roster = Roster::new(HEARTBEAT);
    for restarted in 0..3 {
        fleet.run(3);
        assert_eq!(fleet.paused().iter().filter(|paused| !**paused).count(), restarted);
        let Worker { id, limiter, mut member, .. } = fleet.workers.remove(0);
        member.leave(&limiter, fleet.now);
        fleet.roster.exchange(fleet.now, id, &member.farewell());
        fleet.join(1);
    }
    assert_eq!(fleet.paused(), [false; 3]);
}

#[test]
fn a_live_count_that_breaks_the_wait_rule_does_not_block_a_reload() {
    let mut limiter = LimiterCore::<()>::new(Options::dotnet(), Time::ZERO).unwrap();
    assert!(limiter.set_instance_count(Time::ZERO, 100).unwrap().is_some());
    assert_eq!(limiter.reload(Time::ZERO, Options::dotnet()), Ok(()));
}

#[test]
fn with_no_maximum_a_newcomer_keeps_its_share_if_the_store_fails_at_once() {
    let mut fleet = Fleet::of(Sharing::Equal, &[]);
    fleet.options = Options::default();
    (0..2).for_each(|_| fleet.join(0));
    let before = fleet.rates();
    fleet.store_is_up = false;
    fleet.run(10);
    assert_eq!(fleet.rates(), before);
}

#[test]
fn a_restarted_fleet_starts_from_the_learned_rate() {
    let mut fleet = Fleet::of(Sharing::Equal, &[1]);
    fleet.workers[0].limiter.report(
        fleet.now,
        &Call::unpaced(fleet.now, 1),
        &Feedback::throttled(None),
    );
    fleet.run(1);
    fleet.workers.clear();
    fleet.run(60);
    fleet.join(1);
    fleet.assert_shares(&[0.7]);
    fleet.join(1);
    fleet.assert_shares(&[0.7, 0.35]);
}

#[test]
fn every_member_keeps_its_share_while_the_store_is_away_or_emptied() {
    let mut fleet = Fleet::of(Sharing::Demand, &[40, 160, 5000]);
    fleet.store_is_up = false;
    fleet.run(60);
    fleet.assert_shares(&[0.044, 0.176, 0.78]);
    fleet.store_is_up = true;
    for _ in 0..20 {
        fleet.roster = Roster::new(HEARTBEAT);
        fleet.run(1);
        fleet.assert_shares(&[0.044, 0.176, 0.78]);
    }
}

#[test]
fn rates_pass_the_maximum_only_for_two_heartbeats_after_a_join() {
    for seed in 0..60 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let sharing = if seed % 3 == 0 { Sharing::Equal } else { Sharing::Demand };
        let mut fleet = Fleet::of(sharing, &[0, 50, 300, 5000]);
        for step in 0..300 {
            let index = random.random_range(0..fleet.workers.len());
            match random.random_range(0..12) {
                0 if fleet.store_is_up => {
                    fleet.join(random.random_range(0..1000));
                    fleet.store_is_up = random.random_bool(0.8);
                    fleet.run(2);
                }
                1 if fleet.workers.len() > 1 => drop(fleet.workers.remove(index)),
                2 => fleet.store_is_up = !fleet.store_is_up,
                3 => fleet.roster = Roster::new(HEARTBEAT),
                _ => fleet.workers[index].units_per_second = random.random_range(0..30_u32).pow(2),
            }
            let highest = fleet.run(1);
            assert!(highest <= BUDGET * 1.001, "seed {seed}, step {step}: {highest}");
        }
    }
}

#[test]
fn a_farewell_repeats_a_lesson_only_if_the_store_has_not_answered_it() {
    for is_answered in [false, true] {
        let mut fleet = Fleet::of(Sharing::Demand, &[]);
        fleet.options = Options::default();
        fleet.join(0);
        let now = fleet.now + HEARTBEAT;
        let Worker { id, limiter, member, .. } = &mut fleet.workers[0];
        limiter.try_acquire(now, 1).unwrap();
        let heartbeat = member.heartbeat(limiter, now);
        assert!(heartbeat.lesson.is_some());
        if is_answered {
            member.on_reply(limiter, now, &fleet.roster.exchange(now, *id, &heartbeat));
        }
        member.leave(limiter, now);
        assert_eq!(member.farewell().lesson.is_none(), is_answered);
    }
}
