//! Reading and replaying recorded traffic.

use quotapace_core::Time;
use quotapace_planner::Setup;
use quotapace_planner::log::{self, Choice, Filter, LogError, Part, Reading};
use quotapace_sim::scenario::Story;
use quotapace_sim::trace::Trace;
use quotapace_sim::{Mode, Race, Results};

fn read(text: impl AsRef<[u8]>) -> Result<Reading, LogError> {
    read_with(Choice::default(), text)
}

fn read_with(choice: Choice, text: impl AsRef<[u8]>) -> Result<Reading, LogError> {
    log::read(text.as_ref(), text.as_ref().len() as u64, choice).reading
}

#[track_caller]
fn trace(text: &str) -> Trace {
    read(text).unwrap_or_else(|error| panic!("{text:?}: {error}")).trace
}

/// With two dates, 20 s apart, for `T0` and `T1`.
fn dated(text: &str) -> String {
    text.replace("T0", "2027-03-02 10:00:00").replace("T1", "2027-03-02 10:00:20")
}

fn access_line(second: u32) -> String {
    let rest = r#""GET /time?q=\"a,b\" HTTP/1.1" 200 512 "-" "curl (x; y)""#;
    format!("203.0.113.9 - - [02/Mar/2027:10:00:{second:02} +0000] {rest}\n")
}

fn quiet_day(trace: Trace) -> Setup {
    let mut setup = Setup::default();
    setup.scenario.story = Story::Free;
    setup.set_trace(trace);
    setup
}

fn race(setup: &Setup) -> Vec<Results> {
    setup.validate().unwrap();
    Race::run(&setup.scenario, &setup.entrants())
}

/// Two minutes at 50 requests a second from three instances, a third more than the quota.
fn busy_rows() -> Vec<String> {
    let row =
        |n: u64| format!("{},{},web-{}\n", 1_800_000_000_370 + n * 20, 1 + n % 3 / 2, n % 7 % 3);
    (0..6000).map(row).collect()
}

fn busy_file() -> String {
    format!("time,cost,instance\n{}", busy_rows().concat())
}

#[test]
fn every_way_to_write_two_times_gives_their_distance() {
    for (name, first, second) in [
        ("time", "2027-01-31T23:59:00Z", "2027-02-01T00:00:30.5Z"),
        ("time", "2027-02-01T00:59:00+01:00", "2027-01-31T19:00:30.500-0500"),
        ("time", "2027-01-31 23:59:00 UTC", "2027-02-01 00:00:30,5 +00"),
        ("time", "2027-01-31T23:59", "2027-02-01T00:00:30.5000000"),
        ("time", "20270131T235900Z", "20270201T000030.5Z"),
        ("time", "31/01/2027 23:59:00", "01/02/2027 00:00:30.5"),
        ("time", "01/02/2027 23:59:00", "02/02/2027 00:00:30.5"),
        ("time", "01/02/2027 23:59:00", "01/03/2027 00:00:30.5"),
        ("time", "1/2/27 11:59:00 PM", "1/3/27 12:00:30.5 AM"),
        ("time", "01.02.2027, 23:59:00", "02.02.2027, 00:00:30.5"),
        ("time", "[31/Jan/2027:23:59:00 +0000]", "[01/Feb/2027:00:00:30.5 +0000]"),
        ("time", "Jan 31, 2027 @ 23:59:00.000", "Feb 1, 2027 @ 00:00:30.500"),
        ("time", "08:59:00", "09:00:30.5"),
        ("time", "2027-01-15T08:00:00Z", "1800000090.5"),
        ("ts", "1800000000", "1800000090.5"),
        ("ts", "1.8000000000E+09", "1.8000000905e9"),
        ("@timestamp", "1800000000000", "1,800,000,090,500"),
        ("Epoch", "1800000000000000", "1800000090500000"),
        ("timeUnixNano", "1800000000000000001", "1800000090500000001"),
        ("msec", "1800000000.000", "1800000090.500"),
        ("Offset (ms)", "0", "90500"),
        ("offset_us", "1800000000", "1890500000"),
        ("TimeGenerated [UTC]", "-0,5", "90"),
        ("created_at", "1e-3", "90,501"),
    ] {
        let span = trace(&format!("{name};path\n{first};/a\n{second};/b\n")).span_secs();
        assert_eq!(span, 90.5, "{first} to {second}");
    }
}

#[test]
fn ordinary_exports_read_as_the_clean_file() {
    let clean = trace("time,cost,instance\n0.5,2,a\n1.25,1200,b\n");
    for text in [
        "\u{feff}TIME;Cost;Instance\r\n0,5;2;a\r\n1,25;1 200;b",
        "sep=;\nExport time\nDate;2027-01-15\n;;\ntime;cost;instance\n\n0.5;2.0;a\n;;\n1.25;1200;b\n",
        "path\tHost Name\tRequest Units\tresponse_time\tTimestamp\r/time\ta\t2\t9\t0.5\r/\tb\t1200\t9\t1.25\r",
        "\"time\",\"cost\",\"instance\",\"note\",\n 0.5 , 2 , a ,\"x,\ny\",\n1.25,\"1,200\",b\n",
        "Seconds,Cost (RU),cost_usd,cloud_RoleInstance\n0.5,2,0.1,a\n1.25,1200,0.2,b\n",
        "time|cost|pod\n0.5|2|a\n# rotated\ntime|cost|pod\n1.25|1200|b\n",
    ] {
        assert_eq!(trace(text), clean, "{text:?}");
    }
    assert_eq!(trace("0.5\n1.25\n"), trace("time\n0,5\n1,25\n"));
    assert_eq!(trace("Date,Time\n2027-01-15,23:59:59\n2027-01-16,00:00:01\n").span_secs(), 2.0);
}

#[test]
fn columns_are_chosen_by_what_they_hold_as_well_as_by_their_names() {
    for text in [
        "created_at,time_ms,tokens\nT0,310,30\nT1,450,12\n",
        "time,start_time,tokens\n0.31,T0,30\n0.45,T1,12\n",
        "t,started_at,tokens\n0,T0,30\n20,T0,12\n",
        "offset,end_time,tokens\n0,T0,30\n20,2027-03-02 10:00:21,12\n",
        "time,id,tokens\n0,1800000001,30\n20,1800000002,12\n",
        "Report\nZeit;Units\nT0;30\nT1;12\n",
        "time,timestamp,units\nT0,yes,30\nT1,no,12\n",
        "Date,Total Tokens,Cost\nT0,30,0.003\nT1,12,0\n",
        "Date,Total Tokens,Cost\nT0,30,$1\nT1,12,$2\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\nT0,25,5\nT1,10,2\n",
        "time,prompt_tokens,completion_tokens,total_tokens\nT0,1,1,30\nT1,1,1,12\n",
        "TIME,CONTEXTTOKENS,GENERATEDTOKENS\nT0,25,5\nT1,10,2\n",
        "units,time\n30,T0\n12,T1\n42,Grand total\n",
        "Metric Name,timestamp,units\nvus,T0,7\nhttp_reqs,T0,30\nvus,T1,7\nhttp_reqs,T1,12\n",
        r#"{"at":"T0","usage":{"input_tokens":25,"output_tokens":5}}
           {"level":"info","tags":[1,{"at":0}]}
           {"usage":{"output_tokens":null,"input_tokens":"12"},"at":"T1","text":"\ud83d"}"#,
        r#"Listening
           {"created":1800000000,"r":{"usage":{"total_tokens":30,"cached_tokens":1}}}
           {"created":1800000020,"r":{"usage":{"total_tokens":12,"cached_tokens":1}}}"#,
    ] {
        let text = dated(text);
        let log = read(&text).unwrap_or_else(|error| panic!("{text}: {error}")).trace;
        let read = (log.requests(), log.units(), log.largest_cost(), log.span_secs());
        assert_eq!(read, (2, 42, 30, 20.0), "{text}");
    }
}

#[test]
fn json_keeps_every_digit_of_a_time() {
    let text = "{\"ts\":1800000000000000001}\n{\"ts\":1800000000000000004}";
    assert_eq!(trace(text).span_secs(), 3e-9);
}

#[test]
fn access_logs_are_read_in_the_common_and_the_combined_form() {
    let common = "example.org:443 ::1 - ann lee [02/Mar/2027:11:00:20 +0100] \"-\" 408 -\n";
    let text = access_line(0) + common;
    let log = trace(&text);
    assert_eq!((log.requests(), log.units(), log.span_secs(), log.instances()), (2, 2, 20.0, None));
    let by_bytes = Choice { cost: Some(vec!["bytes".into()]), ..Choice::default() };
    assert_eq!(read_with(by_bytes, text).unwrap().trace.units(), 512);
    // Such lines in a column of a table do not make it an access log.
    let table = format!("time\tline\n0\t{}7\t{}", access_line(0), access_line(1));
    assert_eq!(trace(&table).span_secs(), 7.0);
}

#[test]
fn doubt_is_a_question_that_names_the_candidates_and_a_choice_answers_it() {
    let time = |label: &str| Choice { time: Some(label.into()), ..Choice::default() };
    let cost = |labels: &[&str]| Choice {
        cost: Some(labels.iter().map(|&label| label.into()).collect()),
        ..Choice::default()
    };
    let no_instance = Choice { instance: Some(None), ..Choice::default() };
    let filter = Filter { column: "metric_name".into(), text: "calls".into() };
    let calls = Choice { rows: Some(Some(filter)), ..Choice::default() };
    for (text, part, named, answer, units) in [
        (
            "start_time,created_at\nT0,T0\nT0,T1\n",
            Part::Time,
            "\"start_time\" or \"created_at\"",
            time("CREATED_AT"),
            2,
        ),
        ("time,time\nT0,T0\nT0,T1\n", Part::Time, "\"time\" or \"time #2\"", time("time #2"), 2),
        (
            "logged,time_ms\nT0,310\nT1,450\n",
            Part::Time,
            "\"time_ms\" or \"logged\"",
            time("logged"),
            2,
        ),
        (
            "time,x\n3,1800000000\n9,1800000001\n1,1800000020\n",
            Part::Time,
            "or \"x\"",
            time("x"),
            3,
        ),
        ("a,b\n0,1\n20,2\n", Part::Time, "\"a\" or \"b\"", time("a"), 2),
        ("T0,5\nT1,6\n", Part::Cost, "no header, and it could be \"#2\"", cost(&["#2"]), 11),
        ("time,cost\nT0,0.25\nT1,0.5\n", Part::Cost, "what is in \"cost\"", cost(&[]), 2),
        (
            "time,read_units,write_units\nT0,1,2\nT1,3,4\n",
            Part::Cost,
            "\"read_units\" or \"write_units\"",
            cost(&["write_units", "read_units", "read_units"]),
            10,
        ),
        (
            "time,pod_a,pod_b\nT0,a,b\nT1,a,b\n",
            Part::Instance,
            "\"pod_a\" or \"pod_b\"",
            no_instance,
            2,
        ),
        (
            "metric_name,time\ncalls,T0\nvus,T0\ncalls,T1\n",
            Part::Rows,
            "\"calls\" and \"vus\"",
            calls,
            2,
        ),
    ] {
        let error = read(dated(text)).expect_err(text);
        assert!(error.is_question && error.part == Some(part), "{text}: {error:?}");
        assert!(error.cause.contains(named), "{text}: {error}");
        let log = read_with(answer, dated(text)).expect(text).trace;
        assert_eq!((log.units(), log.span_secs()), (units, 20.0), "{text}");
    }
    let unknown = read_with(time("when"), "time,cost\n1,1\n").unwrap_err();
    assert_eq!(unknown.cause, "there is no column \"when\", only \"time\" and \"cost\"");
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_row() {
    let many_instances: String = (0..201).map(|n| format!("{n},host{n}\n")).collect();
    for (text, row, cause) in [
        ("title\n\ntime,cost\n1,1\n\nsoon,1\n", Some(6), "\"soon\" is not a time"),
        ("time,cost\r\n1,1\r\n\r\n,1\r\n", Some(4), "time is missing"),
        ("time,cost\r1,1\r2,x\r", Some(3), "cost \"x\""),
        ("time,cost\n,5\n1.5,2\n", Some(2), "time is missing"),
        ("time,cost\n1,1\n#VALUE!,1\n", Some(3), "#VALUE!"),
        ("time,cost\n?,1\ntime,cost\n1,1\n", Some(2), "\"?\""),
        ("time,cost\n0,1\n1,2.5\n", Some(3), "whole number"),
        ("time,cost\n0,1\n1,-1\n", Some(3), "whole number"),
        ("time,cost\n1,4194304\n", Some(2), "4,194,303"),
        ("time;cost\n1;1.200\n", Some(2), "thousands separator"),
        ("time,cost\n\"1,200\",1\n", Some(2), "thousands separator"),
        ("time,cost\n0,5,1\n", Some(2), "more cells"),
        ("time,note\n1,\"open\n2,b\n", Some(2), "never closed"),
        ("time,instance\n0,a\n1,\n", Some(3), "instance is missing"),
        (&format!("time,host\n{many_instances}"), Some(202), "200 instances"),
        ("time,input_tokens,output_tokens\n1,4194303,1\n", Some(2), "\"4194304\""),
        ("{\"ts\":1}\n{\"ts\":2,\"cos", Some(2), "not a whole JSON object"),
        ("{\"ts\":1}\n\n{\"ts\":true}", Some(3), "\"true\" is not a time"),
        (&format!("{}oops\n", access_line(0)), Some(2), "not a line of an access log"),
        ("[\n  {\n    \"ts\": 1\n  }\n]", None, "not JSON Lines"),
        ("Dear all\nhello\n", None, "no column holds times"),
        ("time\n2027-01-15T08:00:00Z\n2027-01-15T08:00:01\n", Some(3), "without a time zone"),
        ("time\n1800000000\n17\n", Some(3), "mixes offsets"),
        ("time\n23:59:59\n00:00:01\n", Some(3), "another day"),
        ("time\n0\n604800\n", Some(3), "less than 7 days"),
        ("time\n1.8E+12\n", Some(2), "lost digits"),
        ("time\n20270115080017\n", Some(2), "too large"),
        ("time\n2027-01-15\n", Some(2), "not a time"),
        ("time\n1/15/2027 8:00\n1/15/2027 8:01\n", None, "no seconds"),
        ("time\n46402.33333\n46402.33334\n", None, "day numbers"),
        ("created_at,time_ms\n46402.33333,400\n46402.33334,437\n", None, "day numbers"),
        ("{\"ts\":NaN}\n{\"ts\":1}\n{\"ts\":2}", Some(1), "not a whole JSON object"),
        ("time,cost\n", None, "no requests"),
        ("time,cost\n1,0\n", None, "no request costs"),
        (&"x".repeat(1 << 21), Some(1), "a row may have"),
        ("\n\n", None, "empty"),
        ("PK\u{3}\u{4}\0\0", None, "not plain text"),
    ] {
        let error = read(text).expect_err(text);
        assert!(error.row == row && error.cause.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let of_size = |size| log::read(&b"time\n1"[..], size, Choice::default()).reading;
    assert!(of_size(4_000_000_000).is_ok() && of_size(4_000_000_001).is_err());
    let fields: String = (0..1000).map(|n| format!("\"f{n}\":1,")).collect();
    for (file, cause) in [
        (format!("{}time,cost\n0,1\n", "A title\n".repeat(999)), "may have 100 rows above it"),
        (format!("{{{fields}\"time\":0}}\n"), "the first 1000 fields"),
        (format!("{}0{}\n", "{\"a\":".repeat(9), "}".repeat(9)), "8 levels deep"),
        (format!("time{}\n", ",a;b|c\td".repeat(1 << 17)), "16,384 cells"),
    ] {
        let error = read(file).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
    }
    let long_row = read(format!("time,note\n1,a\n2,{}\n", "x".repeat(2 << 20))).unwrap_err();
    assert!(long_row.to_string().starts_with("row 3: a row may have"), "{long_row}");
    let spike = quiet_day(trace(&format!("time\n{}", "1\n".repeat(50_001))));
    assert!(spike.validate().unwrap_err().to_string().contains("the trace's peak is 50,001"));
}

#[test]
fn the_summary_and_the_first_rows_say_what_was_understood() {
    let text = "My log\nTime,<b>Path\u{1b}</b>,Host,In tokens,Out tokens\n\
                119.5,/a,x,1000,200\n0,/b,y,7,\nTotal,,,1007,200\n";
    let Reading { summary, first_rows, .. } = read(text).unwrap();
    let lines: Vec<_> = summary.iter().map(|(label, value)| format!("{label}: {value}")).collect();
    let expected = [
        "Format: CSV",
        "Requests: 2",
        "Units: 1,207",
        "Span: 2 min",
        "Mean rate: 604 units/min",
        "Time: \"Time\", as offsets in seconds",
        "Cost: \"In tokens\" plus \"Out tokens\"",
        "Instances: 2, from \"Host\"",
        "Ignored: \"<b>Path\u{fffd}</b>\"",
        "Skipped: row 1: above the table",
        "Skipped: row 5: a total",
        "Blank cost: row 4: counted as 0",
    ];
    assert_eq!(lines, expected);
    let expected =
        [["3", "119.5", "1:59.500", "1,000 + 200 = 1,200"], ["4", "0", "0:00.000", "7 + 0 = 7"]];
    assert_eq!(first_rows, expected);
}

#[test]
fn rows_may_straddle_chunks() {
    let note = "é".repeat(300);
    let rows = |row: &dyn Fn(u32) -> String| (0..2000).map(row).collect::<String>();
    for file in [
        format!("time,note\r\n{}", rows(&|n| format!("{n},\"{note}\n\"\r\n"))),
        rows(&|n| format!("{{\"ts\":{n},\"note\":\"{note}\"}}\r\n")),
        rows(&|n| access_line(n % 60).replace("curl", &note)),
    ] {
        assert_eq!(trace(&file).requests(), 2000);
    }
}

#[test]
fn a_cost_that_only_later_rows_have_is_asked_about() {
    let late = "{\"ts\":2,\"usage\":{\"input_tokens\":800,\"output_tokens\":90},\"port\":80}\n";
    let file = "{\"ts\":1}\n".repeat(1500) + late;
    let asked = log::read(file.as_bytes(), 0, Choice::default());
    assert!(asked.reading.unwrap_err().is_question && asked.choice.cost.is_none());
    let offered: Vec<_> = asked.columns[1..].iter().map(|column| column.label.clone()).collect();
    assert_eq!(offered, ["usage.input_tokens", "usage.output_tokens"]);
    for (cost, units) in [(&offered[..], 890), (&offered[..1], 800), (&[], 1501)] {
        let choice = Choice { cost: Some(cost.into()), ..Choice::default() };
        let answered = log::read(file.as_bytes(), 0, choice);
        assert_eq!((answered.reading.unwrap().trace.units(), answered.columns.len()), (units, 3));
    }
}

#[test]
fn neither_the_order_of_rows_nor_the_clock_changes_a_race() {
    let sorted = race(&quiet_day(trace(&busy_file())));
    assert!(sorted[0].throttled > 0.0);
    let rows = busy_rows();
    let shuffled: String = (0..6000).map(|n| rows[(n * 1237 + 1) % 6000].as_str()).collect();
    assert_eq!(race(&quiet_day(trace(&format!("time,cost,instance\n{shuffled}")))), sorted);
    let offsets = rows.iter().enumerate().map(|(n, row)| format!("{}{}", n * 20, &row[13..]));
    let offsets = format!("time_ms,cost,instance\n{}", offsets.collect::<String>());
    assert_eq!(race(&quiet_day(trace(&offsets))), sorted);
}

#[test]
fn a_race_sends_each_request_once_and_a_demand_event_scales_them() {
    let mut setup = quiet_day(trace(&busy_file()));
    setup.scenario.quota = 1e5;
    assert_eq!((setup.scenario.instances, setup.scenario.length()), (3, 120));
    let unlimited = race(&setup)[0];
    assert_eq!((unlimited.sent, unlimited.throughput, unlimited.unused), (6000.0, 4000.0, 0.0));
    setup.scenario.events = vec!["60:demand:x2.5".parse().unwrap()];
    assert_eq!(race(&setup)[0].sent, 3000.0 + 7500.0);
}

#[test]
fn requests_go_to_the_instance_that_they_name_or_else_in_turn() {
    let queues = |text: String| {
        let mut setup = quiet_day(trace(&text));
        setup.mode = Mode::Fixed;
        let mut live = setup.live();
        live.step_toward(Time::from_nanos(1));
        live.instances().map(|instance| instance.queued).collect::<Vec<_>>()
    };
    // Each of two instances starts with 125 units in its bucket.
    assert_eq!(queues(format!("time,pod\n{}0,a\n", "0,b\n".repeat(300))), [0, 175]);
    assert_eq!(queues(format!("time\n{}", "0\n".repeat(300))), [25, 25]);
}

#[test]
fn a_trace_survives_its_byte_form() {
    let trace = trace(&busy_file());
    let bytes = postcard::to_allocvec(&trace).unwrap();
    assert!(bytes.len() < 9 * 6000);
    assert_eq!(postcard::from_bytes(&bytes), Ok(trace));
    assert!(postcard::from_bytes::<Trace>(&bytes[..bytes.len() - 8]).is_err());
}
