//! The files beside this one are the Rust export, to the letter. Building this test compiles them.

#[rustfmt::skip]
#[allow(dead_code)]
mod every_option;
#[rustfmt::skip]
#[allow(dead_code)]
mod fleet_by_demand;
#[rustfmt::skip]
#[allow(dead_code)]
mod fleet_in_equal_shares;
#[rustfmt::skip]
#[allow(dead_code)]
mod untouched;

#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use quotapace::Limiter;
use quotapace_core::Settings;
use quotapace_planner::export::Format;
use quotapace_planner::{Setup, Standings, link};
use quotapace_tests::ModelApi;

const EVERY_OPTION: &str = "mode=learner&n=3&o.initialUnitsPerMinute=900.5&o.minUnitsPerMinute=300\
    &o.maxUnitsPerMinute=Infinity&o.decreaseCooldown=0.25&o.burst=2.0000001&o.queueLimit=7\
    &o.maxWait=86400&o.maxPause=0&o.maxRequestUnits=9&o.aimd.increaseStep=1e21\
    &o.cubic.beta=0.5&o.cubic.scaleConstant=2&o.limits=90+requests/s&o.reserve=0.1&interactive=9";

fn setup(query: &str) -> Setup {
    let opened = link::read(&format!("#sim?{query}")).unwrap();
    assert!(opened.problems.is_empty(), "{:?}", opened.problems);
    opened.setup
}

fn rust(setup: &Setup) -> String {
    setup.export(Format::Rust, None).text()
}

#[track_caller]
fn assert_same_as_json(setup: &Setup, code: &str, limiter: &Limiter) {
    assert_eq!(rust(setup), code);
    let settings = Settings::parse(&setup.settings_file()).unwrap();
    assert_eq!(limiter.name(), settings.only_limiter().unwrap());
    let in_json = settings.limiter(limiter.name(), None).unwrap().options;
    assert_eq!(limiter.options(), in_json);
}

#[test]
fn the_untouched_page_exports_the_winner_as_a_limiter_named_api() {
    let (limiter, fresh) = (untouched::limiter().unwrap(), Setup::default());
    assert_eq!(limiter.name(), "api");
    let standings = Standings::run(&fresh.scenario, &fresh.entrants());
    assert_eq!(fresh.export(Format::Rust, Some(&standings)).text(), include_str!("untouched.rs"));
    assert_same_as_json(&setup("mode=learner"), include_str!("untouched.rs"), &limiter);
}

#[test]
fn every_option_and_an_awkward_name_arrive_as_in_the_json() {
    let mut setup = setup(EVERY_OPTION);
    setup.set_name("a \"quoted\" {name} \\ é").unwrap();
    assert_same_as_json(&setup, include_str!("every_option.rs"), &every_option::limiter().unwrap());
}

#[test]
fn the_program_gets_its_call_through_an_api_that_refuses_it_at_first() {
    let api =
        ModelApi::start(support::quotapace(), "--events 0:quota:0:2 --retry-after 1 --speed 10");
    let mut program = Command::new(env!("CARGO_BIN_EXE_exported"));
    let output = program.env("API_URL", &api.url).env("no_proxy", "127.0.0.1").output().unwrap();
    assert!(output.stdout.starts_with(b"200 OK"), "{output:?}");
}

#[test]
fn a_fleet_export_compiles() {
    assert_eq!(rust(&setup("fleet=demand")), include_str!("fleet_by_demand.rs"));
    assert_eq!(rust(&setup("fleet=live")), include_str!("fleet_in_equal_shares.rs"));
}
