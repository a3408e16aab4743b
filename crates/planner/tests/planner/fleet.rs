//! a wrong count and rolling deploys in the simulator.

use quotapace_core::Time;
use quotapace_planner::export::Format;
use quotapace_sim::{Race, Results};

const HOT: &str = "story=free&n=8&hot=0.8&q=3000&d=500";

use crate::support::setup;

fn median(query: &str) -> Results {
    let setup = setup(query);
    let run = |step| Race::run(&setup.scenario.reseeded(step), &[setup.live_entrant()])[0];
    Results::median(&(0..9).map(run).collect::<Vec<_>>())
}

/// Each instance's rate just after `second` has begun.
fn rates_at(query: &str, second: u32) -> Vec<f64> {
    let mut live = setup(query).live();
    while live.step_toward(Time::from_secs(second)) {}
    live.instances().map(|instance| instance.rate.unwrap().round()).collect()
}

#[test]
fn shares_by_demand_give_a_hot_instance_what_the_others_leave() {
    let unused = |fleet| median(&format!("{HOT}&mode=aimd&fleet={fleet}")).unused;
    assert!(unused("static") > 0.45);
    assert!(unused("live") > 0.45);
    assert!(unused("demand") < 0.18);
}

#[test]
fn by_demand_the_learner_leaves_little_of_a_hot_fleets_quota() {
    // Equal shares bind only where there is a maximum to share.
    let rates = "o.initialUnitsPerMinute=1500&o.minUnitsPerMinute=200&o.maxUnitsPerMinute=5625";
    let unused = |fleet| median(&format!("{HOT}&mode=learner&{rates}&fleet={fleet}")).unused;
    let (fixed, by_demand) = (unused("static"), unused("demand"));
    assert!(by_demand <= 0.08 && by_demand <= fixed / 4.0, "{by_demand} against {fixed}");
}

#[test]
fn a_wrong_count_misleads_only_instances_without_a_fleet() {
    let rates = |query| rates_at(&format!("mode=fixed&story=scale&{query}"), 300);
    assert_eq!(rates("configured=2"), [750.0; 4]);
    assert_eq!(rates("configured=10"), [150.0; 4]);
    assert_eq!(rates("configured=10&fleet=live"), [375.0; 4]);
}

#[test]
fn a_deploy_restarts_each_instance_in_turn_and_only_a_fleet_remembers_the_rate() {
    let deploy = "mode=aimd&story=deploy&n=3&q=9000&d=5000&o.maxUnitsPerMinute=3000";
    assert_eq!(rates_at(deploy, 239), [1000.0; 3]);
    assert_eq!(rates_at(deploy, 240), [500.0, 1000.0, 1000.0]);
    assert_eq!(rates_at(deploy, 260)[1..], [500.0, 1000.0]);
    assert_eq!(rates_at(deploy, 280)[2], 500.0);
    for second in [240, 260, 280] {
        assert_eq!(rates_at(&format!("{deploy}&fleet=live"), second), [1000.0; 3]);
    }
}

#[test]
fn a_large_fleet_stays_within_its_maximum_and_uses_most_of_it() {
    let mut live = setup("mode=aimd&story=deploy&n=200&hot=0.7&q=9000&d=50&fleet=demand").live();
    let mut seconds_over = 0;
    while live.step_toward(Time::from_secs(600)) {
        let is_over = live.figures().rate.unwrap() > 5625.0 * 1.001;
        let is_deploying = (240..303).contains(&(live.now().as_secs_f64() as u32));
        seconds_over += u32::from(is_over && !is_deploying);
    }
    assert_eq!(seconds_over, 0);
    assert!(live.figures().used > 4000.0, "{:?}", live.figures());
}

#[test]
fn exports_follow_the_coordination() {
    let rust = |query| setup(query).export(Format::Rust, None).text();
    assert!(!rust("configured=7").contains("Fleet"));
    assert!(rust("configured=7").contains("instance_count: 7,"));
    assert!(rust("fleet=demand&name=a%22b").contains(r#"Fleet::named("a\"b").join(&limiter, "#));
    assert!(rust("fleet=live").contains(".sharing(Sharing::Equal).join("));
    assert!(
        setup("fleet=live").export(Format::Json, None).notes()[0]
            .contains("Only Rust and the proxy")
    );
}
