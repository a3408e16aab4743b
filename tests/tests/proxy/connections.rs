//! TLS, HTTP/2, and an API that is down or slow.

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use http::Version;
use quotapace_tests::Certificate;
use tempfile::{TempDir, tempdir};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;

use crate::api::{Api, MOST_STREAMS, acceptor, event, first_streams, reply};
use crate::support::quotapace;
use crate::user::{User, assert_failure, status};

fn certificate(host: &str) -> (TempDir, Certificate) {
    let folder = tempdir().unwrap();
    let certificate = Certificate::new(folder.path(), host);
    (folder, certificate)
}

fn program_trusting(certificate: &Certificate) -> Command {
    let mut program = quotapace();
    program.env("SSL_CERT_FILE", &certificate.public).env_remove("SSL_CERT_DIR");
    program
}

fn trusting(certificate: &Certificate, api: &str) -> User {
    User::start_as(program_trusting(certificate), api, &[])
}

#[tokio::test]
async fn https_is_reached_over_http_1_and_2() {
    let (_folder, certificate) = certificate("127.0.0.1");
    for (protocol, version) in [("http/1.1", Version::HTTP_11), ("h2", Version::HTTP_2)] {
        let (feed, answer) = first_streams();
        let api = Api::over_tls(&certificate, protocol, answer).await;
        let user = trusting(&certificate, &format!("{}/v1", api.url));
        let mut response = user.post("/a").body("asked").send().await.unwrap();
        feed.send(event("data: 1\n\n")).unwrap();
        assert_eq!(response.chunk().await.unwrap().unwrap(), "data: 1\n\n");
        drop(feed);
        assert_eq!(response.chunk().await.unwrap(), None);
        assert_eq!(status(user.get("/b")).await, 200);

        let seen = &api.seen()[0];
        assert_eq!((seen.version(), &seen.body()[..]), (version, &b"asked"[..]));
        let in_header = seen.headers().get("host").map(|host| host.to_str().unwrap());
        let hosts: Vec<_> =
            in_header.into_iter().chain(seen.uri().authority().map(|it| it.as_str())).collect();
        assert_eq!(hosts, [api.url.trim_start_matches("https://")]);
        assert_eq!((api.targets(), api.connections()), (vec!["/v1/a".into(), "/v1/b".into()], 1));
    }
}

#[tokio::test]
async fn https_goes_through_the_tunnel_that_the_environment_names() {
    let (_folder, certificate) = certificate("api.invalid");
    let api = Api::over_tls(&certificate, "h2", |_| async { reply(200, &[], "") }).await;
    let gateway = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut program = program_trusting(&certificate);
    program.env("HTTPS_PROXY", format!("http://me:secret@{}", gateway.local_addr().unwrap()));
    program.env_remove("NO_PROXY").env_remove("no_proxy");
    let user = User::start_as(program, "https://api.invalid", &[]);
    let call = status(user.get("/"));

    let (mut socket, mut head) = (gateway.accept().await.unwrap().0, Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        head.push(socket.read_u8().await.unwrap());
    }
    let head = String::from_utf8(head).unwrap();
    assert!(head.starts_with("CONNECT api.invalid:443 ") && head.contains("Basic bWU6c2VjcmV0"));
    socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
    let mut onward = TcpStream::connect(api.url.trim_start_matches("https://")).await.unwrap();
    tokio::spawn(async move { tokio::io::copy_bidirectional(&mut socket, &mut onward).await });
    assert_eq!(call.await, 200);
}

#[tokio::test]
async fn a_connection_that_many_servers_would_be_about_to_close_is_not_used_again() {
    let api = Api::willing().await;
    let user = User::start(&api.url, &[]);
    assert_eq!(status(user.post("/")).await, 200);
    tokio::time::sleep(Duration::from_millis(4500)).await;
    assert_eq!((status(user.post("/")).await, api.connections()), (200, 2));
}

#[tokio::test]
async fn a_servers_cap_on_streams_does_not_cap_the_calls_in_flight() {
    let (_folder, certificate) = certificate("127.0.0.1");
    let gate = Arc::new(Semaphore::new(0));
    let closed = Arc::clone(&gate);
    let api = Api::over_tls(&certificate, "h2", move |_| {
        let gate = Arc::clone(&closed);
        async move {
            _ = gate.acquire().await;
            reply(200, &[], "")
        }
    })
    .await;
    let user = trusting(&certificate, &api.url);
    let mut calls = vec![status(user.get("/"))];
    api.has_seen(1).await;
    calls.extend((0..MOST_STREAMS + 2).map(|_| status(user.get("/"))));
    api.has_seen(calls.len()).await;
    assert!((2..=4).contains(&api.connections()));
    gate.close();
    assert!(join_all(calls).await.iter().all(|status| *status == 200));
}

#[tokio::test]
async fn a_post_that_http_2_hands_back_unserved_goes_to_another_connection() {
    let (_folder, certificate) = certificate("127.0.0.1");
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let user = trusting(&certificate, &format!("https://{}", listener.local_addr().unwrap()));
    let tls = acceptor(&certificate, "h2");
    tokio::spawn(async move {
        for refuses in [true, false] {
            let socket = tls.accept(listener.accept().await.unwrap().0).await.unwrap();
            let mut connection = h2::server::handshake(socket).await.unwrap();
            let (_, mut respond) = connection.accept().await.unwrap().unwrap();
            match refuses {
                true => respond.send_reset(h2::Reason::REFUSED_STREAM),
                false => drop(respond.send_response(http::Response::new(()), true).unwrap()),
            }
            tokio::spawn(async move { connection.accept().await.map(drop) });
        }
    });
    assert_eq!(status(user.post("/")).await, 200);
}

#[tokio::test]
async fn a_certificate_that_is_unknown_or_for_another_host_is_a_502_and_gets_no_request() {
    let [(_a, own), (_b, other)] = ["127.0.0.1", "other.invalid"].map(certificate);
    for (shown, cause) in [(&own, "invalid peer certificate"), (&other, "not valid for name")] {
        let api = Api::over_tls(shown, "h2", |_| async { reply(200, &[], "") }).await;
        let user = trusting(&other, &api.url);
        assert_failure(user.post("/").send().await.unwrap(), 502, "unreachable", cause).await;
        assert!(api.seen().is_empty() && user.log().contains(cause), "{}", user.log());
    }
}

#[tokio::test]
async fn an_api_that_is_down_or_hangs_up_is_a_502_and_only_a_post_that_it_never_saw_is_retried() {
    // Bound, so that no other test takes the port, but not yet listening.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let user = User::start(&format!("http://{address}"), &[]);
    assert_failure(user.post("/").send().await.unwrap(), 502, "unreachable", &address).await;
    assert_eq!(user.metric("ratelimit_adaptive_units").await, 3.0);

    let listener = socket.listen(1).unwrap();
    let hang_up = async { listener.accept().await.unwrap().0.read(&mut [0; 999]).await.unwrap() };
    let (response, _) = tokio::join!(user.post("/").send(), hang_up);
    assert_failure(response.unwrap(), 502, "broken", "gave no answer").await;
    assert_eq!(user.metric("ratelimit_adaptive_units").await, 4.0);
    assert_eq!(user.log().lines().count(), 1, "one warning stands for a minute of failures");
}

#[tokio::test]
async fn an_api_that_is_slow_is_a_504_and_is_not_asked_again() {
    let api = Api::start(|_| std::future::pending()).await;
    let user = User::start(&api.url, &["--timeout", "0.3"]);
    assert_failure(user.get("/").send().await.unwrap(), 504, "timeout", "300ms").await;
    assert_eq!(user.metric("ratelimit_adaptive_units").await, 1.0);
}

#[cfg(unix)]
#[tokio::test]
async fn more_clients_than_open_files_are_all_served() {
    let api = Api::start(|_| async {
        tokio::time::sleep(Duration::from_millis(20)).await;
        reply(200, &[], "")
    })
    .await;
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"ulimit -n 128 && exec "$0" "$@""#]).arg(quotapace().get_program());
    let user = User::start_as(limited, &api.url, &[]);
    assert_eq!(join_all((0..200).map(|_| status(user.post("/")))).await, [200; 200]);
}
