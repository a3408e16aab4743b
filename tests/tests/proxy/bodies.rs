//! Streams, uploads, and the memory for them.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::api::{Api, event, first_streams, reply};
use crate::user::{User, rest, status};

/// The largest whole body is then 128 KiB, and seven of those fit.
const ONE_MIB: [&str; 2] = ["--body-memory", "1"];
const LARGEST_WHOLE: usize = 128 << 10;

fn text(bytes: usize) -> String {
    (0..bytes).map(|index| char::from(b'a' + (index % 23) as u8)).collect()
}

#[tokio::test]
async fn each_event_passes_as_it_comes_and_a_stream_that_breaks_off_is_not_made_whole() {
    let (feed, answer) = first_streams();
    let api = Api::start(answer).await;
    let user = User::start(&api.url, &[]);
    let mut response = user.get("/").send().await.unwrap();
    for text in ["data: 1\n\n", "data: 2\n\n"] {
        feed.send(event(text)).unwrap();
        assert_eq!(response.chunk().await.unwrap().unwrap(), text);
    }
    feed.send(Err(std::io::ErrorKind::Other.into())).unwrap();
    assert!(response.chunk().await.is_err());
    assert_eq!(status(user.get("/")).await, 200);
}

#[tokio::test]
async fn a_client_that_leaves_a_stream_ends_it_at_the_api() {
    let (feed, answer) = first_streams();
    let api = Api::start(answer).await;
    let user = User::start(&api.url, &["--limit", "1 in flight"]);
    drop(user.get("/").send().await.unwrap());
    feed.closed().await;
    assert_eq!(status(user.get("/")).await, 200);
}

#[tokio::test]
async fn a_body_up_to_an_eighth_of_the_memory_is_sent_again_and_a_larger_one_once() {
    for is_chunked in [false, true] {
        for (bytes, attempts) in
            [(100, 2), (LARGEST_WHOLE, 2), (LARGEST_WHOLE + 1, 1), (3 << 20, 1)]
        {
            let answer =
                |index| async move { reply([429, 200][index], &[("retry-after", "0")], "") };
            let api = Api::start(answer).await;
            let user = User::start(&api.url, &ONE_MIB);
            let body = text(bytes);
            let framed = match is_chunked {
                true => format!("Transfer-Encoding: chunked\n\n{bytes:x}\n{body}\n0\n\n"),
                false => format!("Content-Length: {bytes}\n\n{body}"),
            };
            let request = format!("POST / HTTP/1.1\nHost: localhost\nConnection: close\n{framed}");
            let answer = rest(user.open(&request).await).await;
            assert!(answer[9..].starts_with(["429", "200"][attempts - 1]), "{bytes}: {answer}");
            assert!(api.seen().iter().map(|it| *it.body() == body).eq(vec![true; attempts]));
        }
    }
}

#[tokio::test]
async fn bodies_past_the_memory_wait_with_their_clients_and_hold_up_no_small_or_interactive_call() {
    let (feed, answer) = first_streams();
    let api = Api::start(answer).await;
    let user = User::start(&api.url, &[&ONE_MIB[..], &["--limit", "1 in flight"]].concat());
    let stream = status(user.get("/"));
    api.has_seen(1).await;
    let body = text(LARGEST_WHOLE);
    let batch: Vec<_> = (0..7).map(|_| status(user.post("/").body(body.clone()))).collect();
    user.reaches("waiting", 7).await;
    let head = format!("Host: localhost\nConnection: close\nContent-Length: {LARGEST_WHOLE}");
    let mut eighth = user.open(&format!("POST / HTTP/1.1\n{head}\nExpect: 100-continue\n\n")).await;
    user.reaches("waiting", 8).await;

    assert_eq!(status(user.post("/").bearer_auth("other").body("small")).await, 200);
    let person = user.post("/").bearer_auth("other").header("quotapace-priority", "interactive");
    assert_eq!(status(person.body(body.clone())).await, 200);
    assert!(eighth.try_read(&mut [0]).is_err(), "its body has not been asked for");

    drop(feed);
    let mut go_on = [0; 25];
    eighth.read_exact(&mut go_on).await.unwrap();
    assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");
    eighth.write_all(body.as_bytes()).await.unwrap();
    assert!(rest(eighth).await.ends_with("done"));
    assert_eq!((stream.await, futures_util::future::join_all(batch).await), (200, vec![200; 7]));
    assert!(api.seen().iter().all(|request| !request.headers().contains_key("expect")));
}

#[tokio::test]
async fn interactive_bodies_of_unknown_length_are_in_flight_together() {
    let api = Api::start(|_| std::future::pending()).await;
    let user = User::start(&api.url, &[]);
    let head = "Host: localhost\nQuotapace-Priority: interactive\nTransfer-Encoding: chunked";
    let body = text(20_000);
    let request = format!("POST / HTTP/1.1\n{head}\n\n{:x}\n{body}\n0\n\n", body.len());
    let _clients = [user.open(&request).await, user.open(&request).await];
    api.has_seen(2).await;
}

#[tokio::test]
async fn a_body_that_breaks_off_is_never_sent() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &[]);
    let half = user.open("POST / HTTP/1.1\nHost: localhost\nContent-Length: 9\n\nhalf").await;
    user.reaches("waiting", 1).await;
    drop(half);
    user.reaches("waiting", 0).await;
    assert_eq!(api.connections(), 0);
}

#[tokio::test]
async fn a_streamed_body_that_breaks_off_is_not_blamed_on_the_api() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &ONE_MIB);
    let mut half =
        user.open("POST / HTTP/1.1\nHost: localhost\nContent-Length: 999999\n\nhalf").await;
    user.reaches("in_flight", 1).await;
    half.shutdown().await.unwrap();
    let answer = rest(half).await;
    assert!(answer.starts_with("HTTP/1.1 400") && answer.contains("broke off"), "{answer}");
    assert_eq!(user.log(), "");
}
