//! How it stops, and what a terminal shows.

use std::process::Command;

use quotapace_tests::{Process, eventually};
use tokio::net::TcpStream;

use crate::api::{Api, event, first_streams, reply};
use crate::support::{file, quotapace};
use crate::user::{User, assert_failure, status};

fn signal(user: &User, name: &str) {
    let kill = format!("kill -{name} {}", user.process.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

async fn ends_well(user: &mut User) -> bool {
    eventually("it ended", || user.proxy.process.has_succeeded().is_some()).await;
    user.proxy.process.has_succeeded().unwrap()
}

#[tokio::test]
async fn a_signal_finishes_the_calls_in_flight_and_hands_back_those_that_wait() {
    for name in ["TERM", "INT"] {
        let (feed, answer) = first_streams();
        let api = Api::start(answer).await;
        let record = file("");
        let flags = ["--limit", "1 in flight", "--record", record.to_str().unwrap()];
        let mut user = User::start(&api.url, &flags);
        let _idle = TcpStream::connect(user.address()).await.unwrap();
        let _stalled = user.open("GET / HT").await;
        let stream = user.get("/").send().await.unwrap();
        let waiting = tokio::spawn(user.post("/").send());
        user.reaches("waiting", 1).await;

        signal(&user, name);
        assert_failure(waiting.await.unwrap().unwrap(), 503, "stopping", "not served").await;
        assert_eq!(user.proxy.process.has_succeeded(), None);
        feed.send(event("the end")).unwrap();
        drop(feed);
        assert_eq!(stream.text().await.unwrap(), "the end");
        assert!(ends_well(&mut user).await);
        assert_eq!(api.seen().len(), 1);
        assert!(std::fs::read_to_string(&record).unwrap().ends_with(",stopping\n"));
    }
}

#[tokio::test]
async fn a_call_that_waits_to_be_sent_again_does_not_delay_the_stop() {
    let api = Api::start(|_| async { reply(503, &[("retry-after", "600")], "busy") }).await;
    let mut user = User::start(&api.url, &[]);
    let call = status(user.get("/"));
    api.has_seen(1).await;
    user.reaches("waiting", 1).await;
    signal(&user, "TERM");
    assert_eq!(call.await, 503);
    assert!(ends_well(&mut user).await);
}

#[tokio::test]
async fn a_second_signal_ends_it_at_once() {
    let (_feed, answer) = first_streams();
    let mut user = User::start(&Api::start(answer).await.url, &[]);
    let stream = user.get("/").send().await.unwrap();
    signal(&user, "INT");
    eventually("it said what it waits for", || user.log().contains("1 in flight")).await;
    signal(&user, "INT");
    assert!(!ends_well(&mut user).await);
    assert!(stream.text().await.is_err());
    assert!(user.log().ends_with("error: stopped with 1 in flight\n"), "{}", user.log());
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn only_a_terminal_gets_the_live_line() {
    let api = Api::start(|index| async move {
        let stated = ("ratelimit-policy", r#""hour";q=5000;w=3600"#);
        let left = ("ratelimit", r#""hour";r=4000;t=1000"#);
        if index == 0 {
            reply(429, &[("retry-after", "0")], "")
        } else {
            reply(200, &[stated, left], "")
        }
    })
    .await;
    let screen = file("");
    let program = quotapace().get_program().display().to_string();
    let line = format!("stty cols 200 rows 24; exec '{program}' proxy {} --port 0", api.url);
    let mut script = Command::new("script");
    script.env("TERM", "xterm").args(["--quiet", "--flush", "--command", &line]).arg(&screen);
    let mut terminal = Process::spawn(&mut script);
    let url = terminal.receive().trim().rsplit(' ').next().unwrap().to_owned();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    assert_eq!(status(client.get(url)).await, 200);
    eventually("the line was drawn", || {
        let shown = std::fs::read_to_string(&screen).unwrap();
        let line = shown.rsplit_once("1 done, 0 waiting, 0 in flight, 1 throttled | ");
        line.is_some_and(|(_, limits)| limits.contains("(stated)"))
    })
    .await;
    terminal.send("\x03");
    eventually("Ctrl-C ended it", || terminal.has_succeeded().is_some()).await;

    let mut user = User::start(&api.url, &[]);
    assert_eq!(status(user.get("/")).await, 200);
    signal(&user, "TERM");
    assert!(ends_well(&mut user).await);
    assert_eq!(user.log(), "");
}
