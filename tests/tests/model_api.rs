//! `quotapace api`, and real limiters against it.

mod support;

use quotapace::ControllerKind;
use quotapace_tests::{ModelApi, truth};
use reqwest::{Client, Response};
use support::{quotapace, refused};

fn client() -> Client {
    Client::builder().no_proxy().build().unwrap()
}

fn header<'a>(response: &'a Response, name: &str) -> &'a str {
    response.headers()[name].to_str().unwrap()
}

#[tokio::test]
async fn it_counts_costs_against_the_quota_and_says_so_in_its_headers() {
    let api = ModelApi::start(quotapace(), "--quota 1 --window 600 --headers --latency 0");
    let (client, url) = (client(), &api.url);
    for (request, status, remaining) in [
        (client.get(format!("{url}/any/path")), 200, 9),
        (client.post(format!("{url}/?a=b&cost=5")).body(vec![0; 3 << 20]), 200, 4),
        (client.get(url).header("X-Cost", "5"), 429, 4),
        (client.get(url).header("X-Cost", "4"), 200, 0),
    ] {
        let response = request.send().await.unwrap();
        assert_eq!(response.status(), status);
        assert_eq!(header(&response, "ratelimit-policy"), "\"quota\";q=10;w=600");
        assert!(header(&response, "ratelimit").starts_with(&format!("\"quota\";r={remaining};t=")));
        assert_eq!(response.headers().contains_key("retry-after"), status == 429);
    }
    let response = client.get(format!("{url}/?cost=-1")).send().await.unwrap();
    assert_eq!(response.status(), 400);
    assert!(response.text().await.unwrap().contains("must be a whole number"));
}

#[tokio::test]
async fn the_story_starts_with_the_first_call_and_runs_at_the_speed() {
    let api = ModelApi::start(quotapace(), "--story free --events 0:outage:90 --speed 20");
    let response = client().get(&api.url).send().await.unwrap();
    assert_eq!(response.status(), 503);
    assert_eq!(
        ["retry-after", "retry-after-ms"].map(|name| header(&response, name)),
        ["5", "4500"]
    );
}

#[test]
fn bad_flags_and_a_busy_port_are_named() {
    refused(&["api", "--speed", "0"], &["--speed", "from 1 to 100"]);
    refused(&["api", "--quota", "lots"], &["quota", "\"lots\""]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    refused(&["api", "--port", &port], &[&port, "--port"]);
}

#[test]
fn the_simulator_tells_the_truth() {
    let params = [("story", "free"), ("quota", "900"), ("demand", "600"), ("length", "150")];
    let (simulated, real) = truth::compare(quotapace(), &params, ControllerKind::Aimd, 15);
    let report = format!("{real:?} against {simulated:?}");
    assert!((real.throughput / simulated.throughput - 1.0).abs() < 0.15, "{report}");
    // A stall of the machine sends a whole bucket at once, which is then throttled together.
    assert!(real.throttled > 0.0 && real.throttled < 5.0 * simulated.throttled + 100.0, "{report}");
}
