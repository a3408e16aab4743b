//! What people bring to the simulator.

use quotapace_planner::export::Format;
use quotapace_planner::log::{self, Choice};
use quotapace_planner::{Key, Setup, Source, Standings, import, link, table};

/// A race is cut to about the work of this many requests.
const MOST_WORK: f64 = 200.0;

pub fn link(text: &str) {
    link::read(text).into_iter().for_each(|opened| check(opened.setup));
}

/// Lines of `name=text`, as people type them into the form.
pub fn typed(text: &str) {
    let edit = |line: &str| {
        let (name, text) = line.split_once('=')?;
        Some((Key::named(name)?, text.into()))
    };
    let mut setup = Setup::default();
    setup.apply_edits(text.lines().filter_map(edit).collect(), Source::Person);
    check(setup);
}

/// A file reads alike in UTF-16, and nothing that is said of it can steer a terminal.
pub fn log(bytes: &[u8]) {
    let read = |bytes: &[u8]| log::read(bytes, 0, Choice::default()).reading;
    let whole = read(bytes);
    if bytes.is_ascii() && whole.is_ok() {
        let wide = [0xff, 0xfe].into_iter().chain(bytes.iter().flat_map(|&byte| [byte, 0]));
        assert_eq!(read(&wide.collect::<Vec<_>>()), whole);
    }
    let said = match whole {
        Ok(reading) => reading.summary.into_iter().map(|(_, text)| text).collect(),
        Err(error) => error.cause,
    };
    assert!(!said.contains(char::is_control), "{said:?}");
}

/// A setup is valid, and survives its link and its settings file.
fn check(setup: Setup) {
    setup.validate().unwrap();
    let written = link::write(&setup);
    let again = link::read(&written).unwrap();
    assert_eq!(again.problems, [""; 0], "{written}");
    assert_eq!(again.setup.scenario, setup.scenario, "{written}");
    // As text, since a limiter that is off may hold what is no number.
    let options = |setup: &Setup| format!("{:?} {:?}", setup.options(), setup.live_entrant());
    assert_eq!(options(&again.setup), options(&setup), "{written}");
    import::read(&setup.settings_file(), &setup.name).unwrap();
}

/// A link, and a log on the lines after it. They can be raced, and the winner exported.
pub fn race(text: &str) {
    let (link, log) = text.split_once('\n').unwrap_or((text, ""));
    let Ok(link::Opened { mut setup, .. }) = link::read(link) else { return };
    if !log.is_empty() {
        let Ok(reading) = log::read(log.as_bytes(), 0, Choice::default()).reading else { return };
        setup.set_trace(reading.trace);
    }
    while setup.scenario.work() > MOST_WORK && setup.scenario.length() > 1 {
        setup.scenario.length = Some(setup.scenario.length() / 2);
    }
    if setup.scenario.work() > MOST_WORK || setup.validate().is_err() {
        return;
    }
    let standings = Standings::run(&setup.scenario, &setup.entrants());
    let verdict = standings.verdict();
    let shown = [table::csv(&standings), verdict.headline, verdict.detail].join("\n");
    assert!(!shown.contains("NaN") && !shown.contains("inf"), "{shown}");
    for format in Format::ALL {
        let export = setup.export(format, Some(&standings));
        _ = (export.text(), export.notes());
    }
}
