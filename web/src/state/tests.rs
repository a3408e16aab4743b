use std::cell::Cell;

use quotapace_core::{ControllerKind, Time};
use quotapace_planner::tuner::Tuner;
use quotapace_planner::{CASES, Setup, link};

use super::events::Row;
use super::*;

const FRAME_SECS: f64 = 1.0 / 60.0;

fn key(name: &str) -> Key {
    Key::named(name).unwrap()
}

fn entry(name: &str, text: &str) -> Entry {
    Entry { key: key(name), text: text.into(), is_dragged: false, is_live: false }
}

fn edit(model: &mut Model, name: &str, text: &str) {
    model.update(Msg::Enter(entry(name, text)));
}

fn slide_live(model: &mut Model, name: &str, text: &str) {
    model.update(Msg::Enter(Entry { is_dragged: true, is_live: true, ..entry(name, text) }));
}

fn run_frames(model: &mut Model, frames: u32) {
    (0..frames).for_each(|_| model.tick(FRAME_SECS, &|| 0.0));
}

fn raced() -> Model {
    let mut model = Model::new(false);
    run_frames(&mut model, 1);
    model
}

fn value(model: &Model, name: &str) -> String {
    model.form.setup().get(key(name))
}

fn error(model: &Model, name: &str) -> String {
    model.form.refusal(key(name)).map(|(_, cause)| cause).unwrap_or_default()
}

fn imported(json: &str) -> Msg {
    Msg::Imported(Ok(quotapace_planner::import::read(json, "api").unwrap().into()))
}

fn link_of(model: &mut Model, message: Msg) -> String {
    let Some(Effect::CopyLink { fragment, .. }) = model.update(message) else { panic!("no link") };
    fragment
}

#[test]
fn a_slow_race_is_spread_over_frames_and_gives_the_same_result() {
    let mut model = Model::new(false);
    let mut showed_progress = false;
    while model.race.is_busy() {
        let clock = Cell::new(0.0);
        model.tick(FRAME_SECS, &|| clock.replace(clock.get() + 1.0));
        showed_progress |= model.race.progress().is_some();
    }
    let setup = model.form.setup();
    assert!(showed_progress);
    assert_eq!(model.standings(), Some(&Standings::run(&setup.scenario, &setup.entrants())));
}

#[test]
fn an_invalid_edit_is_shown_but_not_applied_and_blocks_no_other() {
    let mut model = raced();
    edit(&mut model, "Reserve", "1.5");
    edit(&mut model, "quota", "4,000");
    assert!(error(&model, "Reserve").contains("below 1"));
    assert_eq!([value(&model, "Reserve"), value(&model, "quota")], ["0", "4000"]);
    model.update(Msg::ResetOption(key("Reserve")));
    assert!(!model.form.has_errors() && !model.form.has_options_to_reset());
}

#[test]
fn an_edit_that_waits_for_another_is_applied_with_it() {
    let mut model = raced();
    edit(&mut model, "MaxUnitsPerMinute", "5000");
    edit(&mut model, "InitialUnitsPerMinute", "9000");
    edit(&mut model, "MinUnitsPerMinute", "7000");
    assert_ne!(error(&model, "InitialUnitsPerMinute"), "");
    edit(&mut model, "Burst", "soon");
    edit(&mut model, "MaxUnitsPerMinute", "10k");
    let options = model.form.setup().options();
    assert_eq!((options.min_units_per_minute, options.initial_units_per_minute), (7000.0, 9000.0));
    assert_ne!(error(&model, "Burst"), "");
}

#[test]
fn a_limiter_that_is_off_takes_only_what_it_could_run_on() {
    let mut model = raced();
    edit(&mut model, "Enabled", "false");
    edit(&mut model, "MinUnitsPerMinute", "NaN");
    assert!(error(&model, "MinUnitsPerMinute").contains("above 0"));
    edit(&mut model, "MaxUnitsPerMinute", "1000");
    edit(&mut model, "Enabled", "true");
    let options = model.export(Format::Json).options;
    assert!(options.enabled && options.max_units_per_minute == 1000.0, "{options:?}");
}

#[test]
fn a_first_option_goes_to_the_controller_that_is_exported() {
    let mut model = raced();
    edit(&mut model, "QueueLimit", "1,000");
    assert_eq!(model.export(Format::Json).options.controller, ControllerKind::Learner);
    edit(&mut model, "InstanceCount", "5");
    model.update(Msg::ResetOptions);
    assert_eq!(model.form.setup(), &Setup::default());

    model.update(Msg::ExportFormat(Format::CSharp));
    let for_dotnet = model.shown_controller();
    edit(&mut model, "Burst", "3");
    assert_ne!(for_dotnet, ControllerKind::Learner);
    assert_eq!(model.form.setup().controller, for_dotnet);
    assert_eq!(model.live.run.entrant().options, model.form.setup().options());
}

#[test]
fn options_that_suit_only_the_learner_do_not_reach_aimd() {
    let mut model = raced();
    edit(&mut model, "MaxWait", "2");
    assert_eq!(error(&model, "MaxWait"), "");
    edit(&mut model, "mode", "fixed");
    assert_eq!(model.form.setup().live_options(), None);
    edit(&mut model, "mode", "cubic");
    assert!(model.toast().unwrap().contains("MaxWait") && !model.form.has_errors());
}

#[test]
fn a_provider_takes_nothing_over_from_a_case_but_what_was_typed() {
    for case in &CASES {
        let mut model = Model::new(false);
        model.update(Msg::OpenLink(case.link()));
        edit(&mut model, "seed", "7");
        edit(&mut model, "preset", "stripe");
        assert_eq!(model.form.setup(), &link::read("#sim?provider=stripe&seed=7").unwrap().setup);
    }
}

#[test]
fn the_live_run_begins_once_it_is_in_view_and_then_goes_on() {
    let mut model = Model::new(false);
    let seconds = [false, true, false].map(|is_in_view| {
        model.live.is_in_view = is_in_view;
        run_frames(&mut model, 15);
        model.live.run.now().as_secs_f64().round()
    });
    assert_eq!(seconds, [0.0, 1.0, 2.0]);
}

#[test]
fn a_provider_keeps_a_typed_quota_and_says_what_it_replaced() {
    let mut model = raced();
    edit(&mut model, "quota", "90000");
    model.update(Msg::Enter(Entry { is_dragged: true, ..entry("demand", "900") }));
    edit(&mut model, "preset", "openai");
    assert_eq!([value(&model, "quota"), value(&model, "demand")], ["90000", "650000"]);
    let said = model.toast().unwrap();
    assert!(
        said.contains("quota stays 90000") && said.contains("Demand per instance is now"),
        "{said}"
    );
}

#[test]
fn live_changes_outlast_a_new_mode_and_are_lost_only_with_a_word() {
    let mut model = Model::new(false);
    run_frames(&mut model, 60);
    slide_live(&mut model, "instances", "5");
    run_frames(&mut model, 30);
    assert!(model.live.run.now() > Time::from_secs(5));
    assert_eq!((model.live.run.instances().len(), value(&model, "instances").as_str()), (5, "5"));

    edit(&mut model, "mode", "cubic");
    assert_eq!((model.live.run.now(), model.live.run.levels().instances), (Time::ZERO, 2));
    run_frames(&mut model, 90);
    assert_eq!(model.live.run.levels().instances, 5);

    edit(&mut model, "seed", "7");
    assert!(model.toast().unwrap().contains("without the change"));
}

#[test]
fn the_live_runs_link_repeats_it_before_and_after_its_changes_are_kept() {
    let mut model = Model::new(false);
    model.update(Msg::Speed(64));
    run_frames(&mut model, 50);
    model.update(Msg::QuotaDrop);
    for count in (1..=6).cycle().take(120) {
        run_frames(&mut model, 1);
        slide_live(&mut model, "instances", &count.to_string());
    }
    run_frames(&mut model, 50);
    let (end, seen) = (model.live.run.now(), model.live.run.history().clone());

    let on_screen = link_of(&mut model, Msg::CopyLiveLink);
    model.update(Msg::KeepChanges);
    assert_eq!(link_of(&mut model, Msg::CopyLink), on_screen);
    assert_eq!(model.export(Format::Json).options.instance_count, 6);
    let mut repeat = link::read(&on_screen).unwrap().setup.live();
    while repeat.step_toward(end) {}
    assert_eq!(repeat.history(), &seen);
}

#[test]
fn changes_that_are_too_many_to_keep_stay_in_the_run() {
    let mut model = Model::new(false);
    (0..501).for_each(|_| _ = model.update(Msg::QuotaDrop));
    model.update(Msg::KeepChanges);
    assert!(model.toast().unwrap().contains("at most 500 events"));
    assert_eq!(model.live.run.interventions().len(), 501);
}

#[test]
fn a_bad_row_has_its_own_error_and_keeps_no_other_from_going() {
    let mut model = Model::new(false);
    model.update(Msg::OpenLink(
        "#sim?story=free&events=10:outage:5,20:quota:x0.5,30:demand:9".into(),
    ));
    let typed = Row { at: "1:30".into(), what: "outage".into(), ..Row::default() };
    model.update(Msg::Events(events::Msg::Set(2, typed.clone())));
    model.update(Msg::Events(events::Msg::Remove(0)));
    assert_eq!(value(&model, "events"), "20:quota:x0.5,30:demand:9");
    let (row, cause) = &model.events.rows(model.form.setup())[1];
    assert!(*row == typed && cause.unwrap().contains("a length in seconds"), "{cause:?}");
    model.update(Msg::Events(events::Msg::Set(1, Row { lasts: "2min".into(), ..typed })));
    assert_eq!(value(&model, "events"), "20:quota:x0.5,90:outage:120");
}

#[test]
fn a_story_of_ones_own_fixes_no_length_and_is_never_applied_twice() {
    let mut model = Model::new(false);
    edit(&mut model, "story", "cut");
    model.update(Msg::Events(events::Msg::OwnStory));
    assert_eq!([value(&model, "length"), value(&model, "events")], ["", "240:quota:x0.6:180"]);
    edit(&mut model, "story", "cut");
    assert!(value(&model, "events").is_empty() && model.toast().unwrap().contains("copies"));
}

#[test]
fn a_tuners_result_outlives_a_typo_and_is_outdated_by_a_new_goal() {
    let goal = |wait: &str| GoalText {
        max_throttled: String::new(),
        max_wait: wait.into(),
        quota_range: String::new(),
        dotnet_only: false,
    };
    let mut model = Model::new(false);
    edit(&mut model, "length", "10");
    let Some(Effect::Search(asked)) = model.update(Msg::Tune(goal(""))) else {
        panic!("no search")
    };
    let mut tuner = Tuner::new(model.form.setup(), asked).unwrap();
    let scenario = model.form.setup().scenario.clone();
    while let Some(job) = tuner.next_job() {
        tuner.accept(job.run(&scenario));
    }
    model.update(Msg::TunerNews(News::Found(tuner.outcome().unwrap().clone().into())));
    assert_eq!(model.tuner.why_outdated(&scenario), None);
    assert!(model.update(Msg::Tune(goal("soon"))).is_none() && model.tuner.outcome().is_some());
    model.update(Msg::SetGoal(goal("5")));
    assert!(model.tuner.why_outdated(&scenario).unwrap().contains("goal"));
}

#[test]
fn reduced_motion_starts_paused_and_skips_the_replay() {
    let mut model = Model::new(true);
    run_frames(&mut model, 10);
    assert!(matches!(model.update(Msg::RunRace), Some(Effect::Reveal("#result"))));
    assert_eq!((model.live.run.now(), model.race.replay_secs()), (Time::ZERO, None));
}

#[test]
fn an_import_with_no_instance_count_has_one_instance() {
    let mut model = Model::new(false);
    model.update(imported(r#"{"AdaptiveRateLimiting:Limiters:x": {"QueueLimit": 7}}"#));
    assert_eq!(model.export(Format::Json).options.instance_count, 1);
}

#[test]
fn a_failed_import_or_link_keeps_the_settings() {
    let mut model = Model::new(false);
    edit(&mut model, "Burst", "3");
    let before = model.form.setup().clone();
    let too_many =
        r#"{"AdaptiveRateLimiting:Limiters:x": {"InstanceCount": 201, "MaxWait": "1:00"}}"#;
    model.update(imported(too_many));
    model.update(Msg::OpenLink(format!("#sim?{}", "a".repeat(link::MAX_BYTES))));
    assert_eq!(model.form.setup(), &before);
    assert!(model.import_report.failed && model.import_report.lines[0].contains("1 to 200"));
    assert!(model.link_problems[0].contains("at most"));
}
