//! The connections of clients.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};
use std::time::Duration;

use anyhow::Context;
use futures_util::FutureExt;
use http::header::CONNECTION;
use http::{HeaderValue, Request, Response};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower::BoxError;

use super::heartbeat::{Heartbeat, Socket};
use super::stop::Stop;

/// The system cuts it down to what it allows.
const BACKLOG: u32 = 65_535;
/// The most that a connection buffers each way, and so the longest head of a request.
const BUFFER: usize = 64 << 10;
const ACCEPT_AGAIN_AFTER: Duration = Duration::from_millis(50);

/// The process's open files, divided so that waiting clients never take those that the API needs.
pub struct OpenFiles {
    pub for_clients: usize,
    pub for_api: usize,
}

impl OpenFiles {
    pub const FOR_METRICS: usize = 8;
    const MOST: u64 = 1 << 20;

    /// The usual soft limit is 1,024 or less, and any process may lift it to the hard one.
    pub fn raise() -> anyhow::Result<Self> {
        let limit = rlimit::increase_nofile_limit(Self::MOST).context("the limit on open files")?;
        let limit = limit.min(Self::MOST) as usize;
        // The last sixteenth is for Redis, metrics, DNS and files.
        Ok(Self { for_clients: limit * 11 / 16, for_api: limit * 4 / 16 })
    }
}

pub struct Server {
    listener: TcpListener,
    most_clients: usize,
}

impl Server {
    pub fn bind(port: u16, flag: &str, most_clients: usize) -> anyhow::Result<Self> {
        let listen = || {
            let socket = TcpSocket::new_v4()?;
            // On Windows, this would let another program take the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
            socket.listen(BACKLOG)
        };
        let listener = listen()
            .with_context(|| format!("cannot listen on port {port}; choose another with {flag}"))?;
        Ok(Self { listener, most_clients })
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.local_addr().expect("it is bound")
    }

    /// Serves until the stop has begun and every answer has ended.
    pub async fn run<F, B>(
        self,
        stop: &'static Stop,
        answer: impl Fn(Request<Incoming>, Heartbeat) -> F + Copy + Send + 'static,
    ) where
        F: Future<Output = Response<B>> + Send + 'static,
        B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
    {
        let places = Arc::new(Semaphore::new(self.most_clients));
        let warning = Once::new();
        loop {
            let (socket, place) = tokio::select! {
                client = self.accept(&places, &warning) => client,
                () = stop.begun() => break,
            };
            tokio::spawn(serve(socket, place, stop, answer));
        }
        drop(self.listener);
        _ = places.acquire_many(self.most_clients as u32).await;
    }

    async fn accept(
        &self,
        places: &Arc<Semaphore>,
        warning: &Once,
    ) -> (TcpStream, OwnedSemaphorePermit) {
        if places.available_permits() == 0 {
            let most = self.most_clients;
            warning.call_once(|| {
                tracing::warn!(
                    "{most} clients are connected, and more must wait; `ulimit -Hn` bounds them"
                );
            });
        }
        let place = Arc::clone(places).acquire_owned().await.expect("it is never closed");
        loop {
            match self.listener.accept().await {
                Ok((socket, _)) => return (socket, place),
                Err(_) => tokio::time::sleep(ACCEPT_AGAIN_AFTER).await,
            }
        }
    }
}

async fn serve<F, B>(
    socket: TcpStream,
    place: OwnedSemaphorePermit,
    stop: &Stop,
    answer: impl Fn(Request<Incoming>, Heartbeat) -> F,
) where
    F: Future<Output = Response<B>>,
    B: Body<Error: Into<BoxError>> + 'static,
{
    // The events of a stream are small, and must not wait for each other.
    _ = socket.set_nodelay(true);
    let places: &Semaphore = place.semaphore();
    let has_asked = &AtomicBool::new(false);
    let heartbeat = Heartbeat::default();
    let socket = Socket { stream: socket, heartbeat: heartbeat.clone() };
    let service = service_fn(move |request| {
        has_asked.store(true, Relaxed);
        answer(request, heartbeat.clone()).map(move |mut response| {
            // An idle connection would keep out a client that has a call.
            if places.available_permits() == 0 {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        })
    });
    let mut http = http1::Builder::new();
    // For a short answer, a copy costs less than a gathered write.
    http.max_buf_size(BUFFER).writev(false);
    let mut connection = pin!(http.serve_connection(TokioIo::new(socket), service));
    // A connection's errors are its client's, who knows of them.
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = stop.begun() => connection.as_mut().graceful_shutdown(),
    }
    // hyper would wait for ever for the rest of a first request's head.
    if has_asked.load(Relaxed) {
        _ = connection.await;
    }
}
