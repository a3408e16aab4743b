//! The request log, and what no output may hold.

use quotapace_planner::log::{self, Choice};
use quotapace_tests::eventually;

use crate::api::{Api, reply};
use crate::pacing::chat;
use crate::support::{file, json, refused};
use crate::user::{User, status};

async fn rows(path: &std::path::Path, count: usize) -> Vec<String> {
    let read = || std::fs::read_to_string(path).unwrap();
    eventually("the rows were written", || read().lines().count() == count + 1).await;
    let without_times = |row: &str| {
        let cells: Vec<_> = row.split(',').collect();
        [&cells[1..5], &cells[6..]].concat().join(",")
    };
    read().lines().skip(1).map(without_times).collect()
}

#[tokio::test]
async fn the_record_has_each_call_once_and_opens_as_a_trace_with_no_question() {
    let answer =
        |index| async move { reply([429, 200, 404, 200][index], &[("retry-after", "0")], "") };
    let api = Api::start(answer).await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.csv");
    let record = ["--record", path.to_str().unwrap()];
    let user = User::start(&api.url, &[&record[..], &["--limit", "3 requests/h"]].concat());
    assert_eq!(
        status(user.post("/v1/chat/completions").body(chat("m", "Say it, ok?!"))).await,
        200
    );
    assert_eq!(status(user.get("/").header("quotapace-cost", 5)).await, 404);
    let gone = user.open("+A1 / HTTP/1.1\nHost: localhost\n\n").await;
    user.reaches("waiting", 1).await;
    drop(gone);
    assert_eq!(rows(&path, 3).await, ["13,POST,200,2,", "5,GET,404,1,", "1,,,0,hung_up"]);

    drop(user);
    let kept = std::fs::read_to_string(&path).unwrap();
    std::fs::write(&path, kept.trim_end()).unwrap();
    let user = User::start(&api.url, &record);
    assert_eq!(status(user.get("/")).await, 200);
    assert_eq!(rows(&path, 4).await[3], "1,GET,200,1,");

    let bytes = std::fs::read(&path).unwrap();
    assert!(bytes.starts_with(kept.as_bytes()));
    let reading = log::read(&bytes[..], bytes.len() as u64, Choice::default()).reading.unwrap();
    assert_eq!(reading.first_rows.len(), 4);
    let trace = &json(&["race", "--trace", record[1]])["trace"];
    assert!(trace["requests"] == 4 && trace["units"] == 20, "{trace}");
}

#[test]
fn a_file_that_is_no_record_is_left_as_it_is() {
    for content in [
        "my notes",
        "time,cost\n1,2\n",
        "time,cost,method,status,attempts,duration_ms,error,mine\n",
    ] {
        let path = file(content);
        let name = path.to_str().unwrap();
        let proxy = ["proxy", "http://127.0.0.1:1", "--port", "0", "--record", name];
        refused(&proxy, &[name, "no record"]);
        refused(&[&proxy[..], &["--settings", name]].concat(), &["--settings"]);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), content);
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().to_str().unwrap();
    refused(&["proxy", "http://127.0.0.1:1", "--record", folder], &["not a regular file"]);
}

#[tokio::test]
async fn no_credential_path_or_body_is_in_the_log_the_metrics_or_the_record() {
    let api = Api::start(|index| async move {
        match index {
            0 => reply(200, &[], "SECRET"),
            // The connection breaks.
            1 => std::panic::resume_unwind(Box::new(())),
            _ => reply(429, &[("retry-after", "3600")], "SECRET"),
        }
    })
    .await;
    let record = file("");
    let flags = ["--record", record.to_str().unwrap()];
    let user = User::start(&format!("{}/SECRET", api.url), &flags);
    let call = |model| {
        let request = user.post("/botSECRET/v1/chat/completions?key=SECRET").bearer_auth("SECRET");
        request.body(chat(model, "SECRET"))
    };
    assert_eq!(status(call("first")).await, 200);
    let failure = call("SECRET").send().await.unwrap().text().await.unwrap();
    let _paused = status(call("SECRET"));
    user.reaches("paused", 1).await;

    let record = rows(&record, 2).await.concat();
    for output in [failure, user.log(), user.metrics().await, record] {
        assert!(!output.is_empty() && !output.contains("SECRET"), "{output}");
    }
}
