//! Every number in the headline, the bars and the marks, worked out again from raw counts.

use quotapace_core::{Counts, Source, Time};
use quotapace_planner::{CASES, Setup, Standings, link, table};
use quotapace_sim::figures::limit;
use quotapace_sim::live::{Live, Mark, MarkKind};
use quotapace_sim::scenario::{Amount, Change, Event, Preset, Story};
use quotapace_sim::{Race, Results, Sample, Scenario, script};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SETTINGS: u64 = 520;
const THREADS: u64 = 4;
const LIVE_SECS: u32 = 280;

#[test]
fn every_number_on_show_follows_from_what_happened() {
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || (thread..SETTINGS).step_by(THREADS as usize).for_each(check));
        }
    });
}

#[test]
fn so_does_every_number_in_a_case() {
    for (seed, case) in (0..).zip(&CASES) {
        // A longer race is not sampled every second, and the counts would not say when it ended.
        let setup = crate::support::setup(&format!("case={}&length=900", case.key));
        check_race(&setup);
        check_marks(&setup, &mut ChaCha8Rng::seed_from_u64(seed));
    }
}

fn check(seed: u64) {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut setup = draw_setup(&mut rng);
    let changes = check_marks(&setup, &mut rng);
    // As "Keep in my story" does, so that the race meets the live changes too.
    setup.scenario.events.extend(changes);
    check_race(&setup);
}

fn draw_setup(rng: &mut ChaCha8Rng) -> Setup {
    let preset = if rng.random() { "generic" } else { Preset::CHOICES.choose(rng).unwrap().1 };
    let usual = link::read(&format!("#sim?provider={preset}")).unwrap().setup.scenario.quota;
    let quota = (usual * rng.random_range(0.2..1.6)).ceil();
    let instances = rng.random_range(1..=8);
    let demand = (quota / f64::from(instances) * rng.random_range(0.3..1.8)).ceil();
    let story = Story::CHOICES.choose(rng).unwrap().1;
    let mut query = format!("provider={preset}&q={quota}&n={instances}&d={demand}&story={story}");
    query += &format!("&seed={}&length={}", rng.random::<u32>(), rng.random_range(200..420));
    if rng.random_bool(0.15) {
        query += &format!("&rivals={}", rng.random_range(1..=7));
    }
    if rng.random_bool(0.25) {
        query += &format!("&backlog={}", (quota * rng.random_range(0.5..9.0)).ceil());
    }
    if rng.random_bool(0.3) {
        query += &format!("&o.queueLimit={}", rng.random_range(20..900));
    }
    if rng.random_bool(0.15) {
        query += &format!("&interactive={}", (demand * rng.random_range(0.01..0.2)).ceil());
    }
    let mode = ["learner", "learner", "aimd", "sdk"].choose(rng).unwrap();
    crate::support::setup(&format!("{query}&mode={mode}&controller=aimd&export=winner"))
}

/// The quota, whether the API is up, each instance's demand, and the instances, during a second.
fn world(scenario: &Scenario, more: &[Event], second: u32) -> (f64, bool, f64, f64) {
    let mut events = [scenario.story.events(), scenario.events.clone(), more.to_vec()].concat();
    events.retain(|it| it.at <= second && it.lasts.is_none_or(|lasts| second < it.at + lasts));
    events.sort_by_key(|event| event.at);
    let (mut quota, mut demand) = ([scenario.quota, 1.0], [scenario.demand, 1.0]);
    let (mut is_up, mut instances) = (true, scenario.instances);
    for event in events {
        match event.change {
            Change::Quota(Amount::To(rate)) => quota[0] = rate,
            Change::Quota(Amount::Times(factor)) => quota[1] *= factor,
            Change::Demand(Amount::To(rate)) => demand[0] = rate,
            Change::Demand(Amount::Times(factor)) => demand[1] *= factor,
            Change::Instances(count) => instances = count,
            Change::Outage => is_up = false,
            Change::Deploy | Change::Costs(_) => {}
        }
    }
    (quota[0] * quota[1], is_up, demand[0] * demand[1], instances.into())
}

/// Runs live with a few changes by hand, checks each story mark, and gives the changes.
fn check_marks(setup: &Setup, rng: &mut ChaCha8Rng) -> Vec<Event> {
    let (scenario, mut live) = (&setup.scenario, setup.live());
    let mut seconds: Vec<u32> =
        (0..rng.random_range(0..5)).map(|_| rng.random_range(150..250)).collect();
    seconds.sort_unstable();
    for second in seconds {
        while live.step_toward(Time::from_secs(second)) {}
        let near = |rate: f64, factor: f64| Amount::To((rate * factor).ceil());
        let (change, lasts) = match rng.random_range(0..4) {
            0 => (Change::Quota(near(scenario.quota, rng.random_range(0.3..1.25))), None),
            1 => (Change::Demand(near(scenario.demand, rng.random_range(0.3..2.0))), None),
            2 => (Change::Instances(rng.random_range(1..=8)), None),
            _ => (Change::Quota(Amount::Times(0.5)), Some(60)),
        };
        live.intervene(change, lasts);
    }
    // Far enough for the stories' own events, and no further than marks are kept.
    let end = LIVE_SECS + rng.random_range(0..150);
    while live.step_toward(Time::from_secs(end)) {}
    let changes = live.interventions().to_vec();
    for mark in live.marks() {
        let MarkKind::Story(text) = &mark.kind else {
            check_lesson(setup, &live, mark);
            continue;
        };
        let (quota, is_up, demand, instances) =
            world(scenario, &changes, mark.time.as_secs_f64() as u32);
        let context = format!("{} {changes:?}: {text}", link::write(setup));
        for (words, truth) in [
            ("The quota is now ", quota),
            ("Demand is now ", demand * (instances + f64::from(scenario.rivals))),
            ("There are now ", instances),
            ("There is now ", instances),
        ] {
            if let Some((_, rest)) = text.split_once(words) {
                assert_shows(rest, truth, &context);
            }
        }
        assert!(!text.contains("up again") || is_up, "{context}");
        assert!(!text.contains("is down") || !is_up, "{context}");
    }
    check_limits(setup, &live, &changes);
    changes
}

/// A limiter's mark speaks only of what there was.
fn check_lesson(setup: &Setup, live: &Live, mark: &Mark) {
    let text = mark.explain(&live.entrant().options);
    let context = format!("{}: {text}", link::write(setup));
    assert!(live.entrant().mode.has_limiter(), "{context}");
    assert!(!text.contains("quota headers") || setup.scenario.api.headers.is_some(), "{context}");
    if text.contains("A throttle") {
        let second = mark.time.as_secs_f64() as u32 + 1;
        let moment = live.history().iter().find(|moment| moment.second == second);
        assert!(moment.is_none_or(|moment| moment.throttles > 0), "{context}");
    }
}

/// The true limits that the live run shows, and what it says that the Learner believes of them.
fn check_limits(setup: &Setup, live: &Live, changes: &[Event]) {
    let scenario = &setup.scenario;
    for moment in live.history().iter().filter(|moment| moment.second % 10 == 1) {
        let context = format!("{} {changes:?}: {moment:?}", link::write(setup));
        let quota = world(scenario, changes, moment.second - 1).0 * scenario.api.window / 60.0;
        let further = scenario.api_limits.iter().map(|it| it.limit.amount() as f64);
        assert_eq!(moment.peaks.len(), 1 + further.len(), "{context}");
        for (index, (truth, amount)) in
            moment.peaks.iter().zip([quota].into_iter().chain(further)).enumerate()
        {
            assert_shows(
                &limit(truth.capacity, truth.counts, truth.span(), "units"),
                amount,
                &context,
            );
            let Some(belief) = moment.belief_about(index) else { continue };
            assert_eq!(belief.counts == Counts::InFlight, truth.window.is_none(), "{context}");
            if belief.counts == truth.counts && belief.source == Source::Learned {
                let drawn = belief.about.unwrap().1 * amount;
                assert_shows(&belief.amount_text(truth.span(), "units"), drawn, &context);
            }
        }
        for belief in &moment.beliefs {
            assert!(live.learns() && belief.holders <= moment.rates.len(), "{context}");
            assert!(belief.source != Source::Stated || scenario.api.headers.is_some(), "{context}");
            assert!(belief.source == Source::Learned || !belief.is_on_test, "{context}");
        }
    }
}

/// The units a minute that the API allows during a second. No race here is long enough to spend a
/// limit for a day.
fn allowed(scenario: &Scenario, second: u32) -> f64 {
    let (quota, is_up, ..) = world(scenario, &[], second);
    let factor = |event: &Event| match event.change {
        Change::Costs(factor) if event.at <= second => f64::from(factor),
        _ => 1.0,
    };
    let cost = scenario.costs.mean() * scenario.events.iter().map(factor).product::<f64>();
    let further = scenario.api_limits.iter().map(|it| match (it.limit.counts(), it.limit.rate()) {
        (Counts::Requests, Some(rate)) => rate.as_per_minute() * cost,
        (Counts::InFlight, _) => it.limit.amount() as f64 / scenario.latency * 60.0 * cost,
        _ => f64::INFINITY,
    });
    if is_up { further.fold(quota, f64::min) } else { 0.0 }
}

/// One lane's figures, from its raw counts alone.
struct Lane {
    quota_used: f64,
    demand_served: f64,
    per_minute: f64,
    throttled: f64,
    throttled_percent: f64,
    lost: f64,
    /// With a backlog: the seconds that it took or would take, and how far off that may be.
    done: Option<(f64, f64)>,
}

fn lanes(scenario: &Scenario, race: &Race) -> Vec<Lane> {
    let drawn = || script::arrivals(scenario).map(|arrival| u64::from(arrival.cost)).sum();
    let asked = scenario.backlog.unwrap_or_else(drawn);
    let room: Vec<_> = (0..race.length()).map(|second| allowed(scenario, second) / 60.0).collect();
    let lane = |((_, samples), results): ((_, &[Sample]), Results)| {
        let is_done = |sample: &&Sample| Some(sample.normal_units()) == scenario.backlog;
        let last = samples.last().unwrap();
        let has_lost_work = last.lost > last.interactive_lost;
        // A lane that has lost some of a backlog is through when nothing more happens in it.
        let counts = |sample: &Sample| (sample.sent, sample.throttled, sample.lost);
        let is_through = scenario.backlog.is_some() && has_lost_work && results.waiting == 0.0;
        let is_end =
            |sample: &&Sample| is_done(sample) || is_through && counts(sample) == counts(last);
        let end = samples.iter().find(is_end).unwrap_or(last);
        let served =
            if scenario.backlog.is_some() { end.normal_units() } else { end.accepted_units };
        let (accepted, secs) = (end.accepted_units as f64, f64::from(end.second));
        let halfway = samples.iter().rfind(|sample| sample.second <= end.second / 2);
        let halfway = halfway.filter(|_| secs / 2.0 > scenario.api.window);
        let moves = end.normal_units() > halfway.map_or(0, Sample::normal_units);
        Lane {
            quota_used: (100.0 * accepted / room[..end.second as usize].iter().sum::<f64>())
                .min(100.0),
            demand_served: 100.0 * served as f64 / asked as f64,
            per_minute: accepted * 60.0 / secs,
            throttled: end.throttled as f64,
            throttled_percent: 100.0 * end.throttled as f64 / end.sent.max(1) as f64,
            lost: end.lost as f64,
            done: (scenario.backlog.is_some() && moves && !has_lost_work).then(|| {
                let mut secs = (secs * asked as f64 / served as f64).ceil();
                // The counts cannot tell a second's very first instant from the rest of it.
                secs -= f64::from(is_done(&end) && results.done_s == Some(secs - 1.0));
                (
                    secs,
                    [(7200.0, 1.0), (172_800.0, 60.0)]
                        .iter()
                        .find(|it| secs < it.0)
                        .map_or(4321.0, |it| it.1),
                )
            }),
        }
    };
    race.lanes().zip(race.results()).map(lane).collect()
}

fn check_race(setup: &Setup) {
    let (scenario, entrants) = (&setup.scenario, setup.entrants());
    let race = Race::new(scenario, &entrants).finish();
    let standings = Standings::new(scenario, &entrants, &[race.results()]);
    let (verdict, lanes) = (standings.verdict(), lanes(scenario, &race));
    let context = format!("{}: {verdict:?}", link::write(setup));
    let of_quota = standings.measure().title == "Quota used";

    for (index, (bars, lane)) in standings.bars().iter().zip(&lanes).enumerate() {
        let wait = table::INTERACTIVE_WAIT.text(standings.results(index));
        assert_eq!(bars.interactive_wait, scenario.interactive.map(|_| wait), "{context}");
        let achieved = if of_quota { lane.quota_used } else { lane.demand_served };
        assert_shows(&bars.achieved, achieved, &context);
        assert!((bars.fill * 100.0 - achieved).abs() < 1e-6, "{context}");
        assert_shows(&bars.throttled, lane.throttled, &context);
        assert_shows(&bars.throttle_rate, lane.throttled_percent, &context);
        assert_shows(&bars.lost, lane.lost, &context);
        match scenario.backlog {
            Some(_) => assert_achieved(&bars.work, lane, &context),
            None => assert_shows(&bars.work, lane.per_minute, &context),
        }
    }

    check_bands(scenario, &race, &context);

    let Some(winner) = verdict.winner else {
        return assert!(
            lanes
                .iter()
                .all(|it| it.per_minute == 0.0 || scenario.backlog.is_some() && it.done.is_none()),
            "{context}"
        );
    };
    let won = &lanes[winner];
    let (who, rest) = verdict.headline.split_once(": ").unwrap();
    let (achieved, throttled) = rest.rsplit_once(", ").unwrap();
    assert!(who.to_lowercase().contains(&entrants[winner].title().to_lowercase()), "{context}");
    assert_achieved(achieved, won, &context);
    assert_shows(throttled, won.throttled, &context);
    let cells: Vec<_> =
        table::columns(scenario).iter().map(|it| it.text(standings.results(winner))).collect();
    let figure = achieved.trim_start_matches("done in ").split(" of the").next().unwrap();
    assert!(cells.iter().any(|cell| cell == figure), "{figure} is not in the table: {context}");

    let after = |words| verdict.detail.split_once(words).map(|(_, rest)| rest);
    assert_shows(after(" winner lost ").unwrap_or("0"), won.lost, &context);
    after("With no limiter: ").inspect(|text| assert_shows(text, lanes[0].throttled, &context));
    let lane_of = |key| &lanes[entrants.iter().position(|it| it.key() == key).unwrap()];
    after("With SDK retries: ").inspect(|text| assert_shows(text, lane_of("sdk").lost, &context));
    after("At a fixed rate: ").inspect(|text| assert_achieved(text, lane_of("fixed"), &context));
    check_rule(&verdict.rule, won, &lanes, scenario.backlog.is_some(), &context);
}

/// With no limiter, a throttle that has no other cause comes with a band that is all but full.
fn check_bands(scenario: &Scenario, race: &Race, context: &str) {
    let further = scenario.api_limits.len();
    assert_eq!(race.limits().len(), if further == 0 { 0 } else { 1 + further }, "{context}");
    let (_, samples) = race.lanes().next().unwrap();
    // An answer can come a sample after its call.
    for around in samples.windows(3).filter(|it| further > 0 && it[2].throttled > it[1].throttled) {
        let quotas = (around[0].second..=around[2].second).map(|it| allowed(scenario, it));
        let least = quotas.fold(scenario.quota, f64::min) * scenario.api.window / 60.0;
        let dearest = 4.0 * f64::from(scenario.costs.largest());
        let fullest = around.iter().flat_map(|sample| sample.fills).max().unwrap();
        assert!(f64::from(fullest) >= 99.0 - 100.0 * dearest / least, "{around:?}: {context}");
    }
}

/// The stated rule, applied to the raw counts, must give this winner.
fn check_rule(rule: &str, won: &Lane, lanes: &[Lane], is_backlog: bool, context: &str) {
    let speed = |lane: &Lane| match (is_backlog, lane.done) {
        (true, done) => done.map_or(0.0, |(secs, _)| 1.0 / secs),
        (false, _) => lane.per_minute,
    };
    let running = || lanes.iter().filter(|lane| speed(lane) > 0.0);
    let polite = || running().filter(|lane| lane.throttled_percent < 1.005);
    let fastest = polite().map(speed).fold(0.0, f64::max);
    let holds = if rule.contains("throttled nothing") {
        lanes[0].throttled == 0.0 && std::ptr::eq(won, &lanes[0])
    } else if rule.contains("lowest share") {
        polite().count() == 0 && running().all(|it| it.throttled_percent >= won.throttled_percent)
    } else if rule.contains("under half the throttles") {
        let is_leader = |lane: &&Lane| speed(lane) == fastest;
        won.throttled_percent < 1.005
            && speed(won) >= 0.995 * fastest
            && polite().filter(is_leader).all(|leader| 2.0 * won.throttled < leader.throttled)
    } else {
        rule.contains("at most 1%") && won.throttled_percent < 1.005 && speed(won) == fastest
    };
    assert!(holds, "{context}");
}

#[track_caller]
fn assert_achieved(text: &str, lane: &Lane, context: &str) {
    let text = text.split(", ").next().unwrap();
    let Some(span) = text.strip_prefix("done in ") else {
        return match text {
            _ if text.contains("of the quota used") => assert_shows(text, lane.quota_used, context),
            _ if text.contains("of the demand served") => {
                assert_shows(text, lane.demand_served, context)
            }
            _ => assert!(text.starts_with("never done") && lane.done.is_none(), "{context}"),
        };
    };
    assert_eq!(span.starts_with("about"), lane.demand_served < 100.0, "{context}");
    let words: Vec<_> =
        span.trim_start_matches("about ").trim_end_matches('.').split(' ').collect();
    let secs_in = |unit| {
        [("s", 1.0), ("min", 60.0), ("h", 3600.0), ("days", 86_400.0)]
            .iter()
            .find(|it| it.0 == unit)
            .expect(context)
            .1
    };
    let shown: f64 = words
        .chunks(2)
        .map(|pair| pair[0].replace(',', "").parse::<f64>().unwrap() * secs_in(pair[1]))
        .sum();
    let (secs, slack) = lane.done.unwrap();
    assert!((shown - secs).abs() < slack, "{text} for {secs} s: {context}");
}

/// `text` begins with `truth`, to within the rounding of its last digit.
#[track_caller]
fn assert_shows(text: &str, truth: f64, context: &str) {
    let figure = text.split([' ', '%']).next().unwrap().replace(',', "");
    let digits = figure.trim_start_matches(['<', '>']);
    let shown: f64 = digits.parse().unwrap_or_else(|_| panic!("{text:?} is no figure: {context}"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let holds = match figure.chars().next() {
        Some('<') => truth > 0.0 && truth < shown,
        Some('>') => truth < 100.0 && truth > shown,
        _ => (shown - truth).abs() <= 0.5 / 10_f64.powi(decimals as i32) + 1e-6,
    };
    assert!(holds, "{text:?} for {truth}: {context}");
}
