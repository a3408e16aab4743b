//! reqwest's bodies that are streams.

use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use http_body::{Body as _, Frame};
use http_body_util::{BodyExt, Full, StreamBody};
use quotapace::LimiterMiddleware;
use quotapace_http::Attempts;
use reqwest::{Body, Request, Response};
use reqwest_middleware::{ClientBuilder, Middleware, Next, Result};

use crate::support::{client, reply, serve, told_nothing, unpaced};

/// Throttles the first attempt after so many pieces, and then takes a whole body.
struct Server {
    patience: usize,
    attempts: Mutex<Vec<Attempt>>,
}

struct Attempt {
    length: Option<u64>,
    pieces: Vec<Bytes>,
    rest: Body,
}

#[async_trait::async_trait]
impl Middleware for Server {
    async fn handle(
        &self,
        mut request: Request,
        _: &mut http::Extensions,
        _: Next<'_>,
    ) -> Result<Response> {
        let is_first = self.attempts.lock().unwrap().is_empty();
        let (most, status) = if is_first { (self.patience, 429) } else { (usize::MAX, 200) };
        let mut rest = request.body_mut().take().unwrap();
        let (length, mut pieces) = (rest.size_hint().exact(), Vec::new());
        while pieces.len() < most
            && let Ok(Some(Ok(frame))) = AssertUnwindSafe(rest.frame()).catch_unwind().await
        {
            pieces.push(frame.into_data().unwrap());
        }
        self.attempts.lock().unwrap().push(Attempt { length, pieces, rest });
        Ok(http::Response::builder().status(status).body("").unwrap().into())
    }
}

async fn post(body: Body, patience: usize) -> (u16, Vec<Attempt>) {
    let server = Arc::new(Server { patience, attempts: Mutex::default() });
    let paced = ClientBuilder::new(unpaced()).with(LimiterMiddleware::new(told_nothing()));
    let client = paced.with_arc(server.clone()).build();
    let status = client.post("http://api.test").body(body).send().await.unwrap().status();
    (status.as_u16(), std::mem::take(&mut server.attempts.lock().unwrap()))
}

fn stream_of(pieces: Vec<io::Result<Bytes>>) -> Body {
    Body::wrap(StreamBody::new(stream::iter(pieces.into_iter().map(|it| it.map(Frame::data)))))
}

/// One test, since all uploads of a process share their memory.
#[tokio::test(start_paused = true)]
async fn a_stream_is_sent_again_whole_unless_it_failed_or_was_too_long_to_keep() {
    let mebibyte = Bytes::from(vec![0; 1 << 20]);
    for (count, expected) in [(1, (429, 1)), (0, (200, 2))] {
        let count = (Attempts::UPLOAD_MEMORY >> 20) + count;
        let long = stream_of((0..count).map(|_| Ok(mebibyte.clone())).collect());
        let (status, attempts) = post(long, usize::MAX).await;
        assert_eq!((status, attempts.len()), expected);
        assert!(attempts.iter().all(|attempt| attempt.pieces.len() == count));
    }

    let failing = stream_of(vec![Ok("half".into()), Err(io::ErrorKind::Other.into())]);
    let (status, attempts) = post(failing, usize::MAX).await;
    assert_eq!((status, attempts.len()), (429, 1));

    let rows = [Some("one"), None, Some("three")].into_iter();
    let rows = rows.map(|row| io::Result::Ok(Frame::data(Bytes::from(row.expect("a bad row")))));
    let (status, attempts) = post(Body::wrap(StreamBody::new(stream::iter(rows))), 3).await;
    assert_eq!((status, attempts.len()), (429, 1));

    for patience in 0..4 {
        let pieces = stream_of(vec![Ok("one".into()), Ok("two".into())]);
        let (status, mut attempts) = post(pieces, patience).await;
        assert_eq!((status, attempts[1].pieces.concat()), (200, b"onetwo".into()));
        assert!(matches!(attempts[0].rest.frame().now_or_never(), Some(Some(Err(_)))));
    }

    let sized = || Body::wrap(Full::new(Bytes::from("twice")));
    let (_, attempts) = post(sized(), usize::MAX).await;
    assert_eq!(attempts.iter().map(|it| it.length).collect::<Vec<_>>(), [Some(5); 2]);

    tokio::time::resume();
    let url = serve(["429 No", "200 OK"].map(|head| reply(head, ""))).await;
    let response = client(LimiterMiddleware::new(told_nothing())).post(url).body(sized()).send();
    assert_eq!(response.await.unwrap().status(), 200);
}
