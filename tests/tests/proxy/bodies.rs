//! Streams, uploads, and the memory for them.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::api::{Api, event, first_streams, reply};
use crate::user::{User, rest, status};

/// The largest whole body is then 128 KiB, and seven of those fit.
const ONE_MIB: [&str; 2] = ["--body-memory", "1"];
const LARGEST_WHOLE: usize = 128 << 10;
const LARGEST_KEPT: usize = 8 << 20;

fn post(headers: &str, body: &str, is_chunked: bool) -> String {
    let framed = match is_chunked {
        true => format!("Transfer-Encoding: chunked\n\n{:x}\n{body}\n0\n\n", body.len()),
        false => format!("Content-Length: {}\n\n{body}", body.len()),
    };
    format!("POST / HTTP/1.1\nHost: localhost\nConnection: close\n{headers}{framed}")
}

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
async fn a_throttled_body_is_sent_again_up_to_eight_times_the_memory_and_a_larger_one_once() {
    for is_chunked in [false, true] {
        let sizes = [100, LARGEST_WHOLE, LARGEST_WHOLE + 1, LARGEST_KEPT, LARGEST_KEPT + 1];
        for (bytes, attempts) in sizes.into_iter().zip([2, 2, 2, 2, 1]) {
            let answer =
                |index| async move { reply([429, 200][index], &[("retry-after", "0")], "") };
            let api = Api::start(answer).await;
            let user = User::start(&api.url, &ONE_MIB);
            let body = text(bytes);
            let answer = rest(user.open(&post("", &body, is_chunked)).await).await;
            assert!(answer[9..].starts_with(["429", "200"][attempts - 1]), "{bytes}: {answer}");
            assert!(api.seen().iter().map(|it| *it.body() == body).eq(vec![true; attempts]));
            assert_eq!(user.log().contains("sent only once"), attempts == 1);
        }
    }
}

#[tokio::test]
async fn a_large_body_that_is_refused_while_it_is_being_sent_arrives_whole_at_the_next_attempt() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let user = User::start(&format!("http://{}", listener.local_addr().unwrap()), &ONE_MIB);
    let (start, end) = (text(1000), text(4 * LARGEST_WHOLE));
    let head = format!("Host: localhost\nContent-Length: {}", start.len() + end.len());
    let mut client = user.open(&format!("POST / HTTP/1.1\n{head}\n\n{start}")).await;
    let next_attempt = async || {
        let (mut socket, mut seen) = (listener.accept().await.unwrap().0, Vec::new());
        while !seen.ends_with(start.as_bytes()) {
            assert!(socket.read_buf(&mut seen).await.unwrap() > 0);
        }
        socket
    };
    let mut first = next_attempt().await;
    first
        .write_all(b"HTTP/1.1 429 No\r\nRetry-After: 0\r\nContent-Length: 0\r\n\r\n")
        .await
        .unwrap();
    let (mut second, mut seen) = (next_attempt().await, vec![0; end.len()]);
    tokio::try_join!(client.write_all(end.as_bytes()), second.read_exact(&mut seen)).unwrap();
    assert!(seen == end.as_bytes());
    assert_eq!(rest(first).await, "");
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
async fn interactive_bodies_of_unknown_length_are_in_flight_together_whatever_memory_is_free() {
    for batch in [0, 7] {
        let api = Api::start(|_| std::future::pending()).await;
        let user = User::start(&api.url, &ONE_MIB);
        let mut clients = user.open_many(batch, &post("", &text(LARGEST_WHOLE), false)).await;
        api.has_seen(batch).await;
        let (header, body) = ("Quotapace-Priority: interactive\n", text(20_000));
        clients.extend(user.open_many(5, &post(header, &body, true)).await);
        api.has_seen(batch + 5).await;
        assert!(api.seen()[batch..].iter().all(|request| *request.body() == body));
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn counting_a_bodys_tokens_takes_no_multiple_of_its_memory() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &[]);
    let peak_after = async |tokens: usize| {
        let body = format!(r#"{{"model": "m", "input": [{}1]}}"#, "1,".repeat(tokens - 1));
        assert_eq!(status(user.post("/embeddings").body(body)).await, 200);
        user.process.memory("VmHWM")
    };
    let (before, after) = (peak_after(1).await, peak_after(1_000_000).await);
    assert!(after - before < 20_000_000, "{before} bytes became {after}");
    assert_eq!(user.metric("ratelimit_adaptive_units").await, 1_000_001.0);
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
async fn a_client_that_hangs_up_behind_a_streamed_body_leaves_the_queue() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &[&ONE_MIB[..], &["--limit", "1 requests/h"]].concat());
    assert_eq!(status(user.get("/")).await, 200);
    let large = text(4 * LARGEST_WHOLE);
    let (known, chunked) = (post("", &large, false), post("", &large, true));
    for request in [&known, &chunked, &known[..large.len()], &post("Trailer: a\n", "small", true)] {
        let gone = user.open(request).await;
        user.reaches("waiting", 1).await;
        drop(gone);
        user.reaches("waiting", 0).await;
    }
}

#[tokio::test]
async fn a_body_that_waited_for_memory_is_not_sent_if_its_client_has_left() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &ONE_MIB);
    let head = format!("Host: localhost\nExpect: 100-continue\nContent-Length: {LARGEST_WHOLE}");
    let mut stalled = user.open_many(7, &format!("POST / HTTP/1.1\n{head}\n\n")).await;
    for client in &mut stalled {
        client.read_u8().await.unwrap();
    }
    drop(user.open(&post("", &text(LARGEST_WHOLE), false)).await);
    user.reaches("waiting", 8).await;
    drop(stalled);
    user.reaches("waiting", 0).await;
    assert_eq!(user.metric("ratelimit_adaptive_units").await, 0.0);
}

#[tokio::test]
async fn more_streamed_bodies_than_the_disk_holds_are_all_sent_again() {
    let answer = |index| async move { reply([429, 200][index % 2], &[("retry-after", "0")], "") };
    let api = Api::start(answer).await;
    let user = User::start(&api.url, &ONE_MIB);
    let body = text(LARGEST_KEPT / 2 + 1);
    let calls = (0..3).map(|_| status(user.post("/").body(body.clone())));
    assert_eq!(futures_util::future::join_all(calls).await, [200; 3]);
    assert!(api.seen().iter().map(|it| *it.body() == body).eq([true; 6]));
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
