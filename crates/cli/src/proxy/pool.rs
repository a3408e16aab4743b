//! The connections to the API.
//!
//! hyper-util's pool keeps one HTTP/2 connection, so the server's cap on its streams, which is
//! often 100, would be a second and hidden queue. This one opens more.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use hyper::client::conn::{http1, http2};
use hyper_util::client::legacy::connect::Connection;
use hyper_util::rt::TokioExecutor;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;
use tower::BoxError;

use super::connector::Connector;
use super::upload::Upload;

/// A connection that nobody has used for two of these is closed, before most servers would.
const IDLE_ROUND: Duration = Duration::from_secs(15);
/// Node, Apache and uvicorn close an idle HTTP/1 connection after 5 s. A POST that crossed with
/// that would be lost, since nothing tells whether it was served.
const LONGEST_HTTP1_REST: Duration = Duration::from_secs(4);
/// The most that an HTTP/1 connection buffers each way, and so the longest head of an answer.
const BUFFER: usize = 128 << 10;
/// How far an HTTP/2 stream may run ahead of a slow client.
const READ_AHEAD: u32 = 1 << 20;
const MOST_STREAMS: usize = 100;

pub struct Pool {
    connector: Connector,
    /// One for each HTTP/1 connection in use, so that open files never run out.
    places: Semaphore,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// Each with the time of its last use. The latest is on top.
    idle: Vec<(http1::SendRequest<Upload>, Instant)>,
    shared: Vec<Shared>,
}

struct Shared {
    sender: http2::SendRequest<Upload>,
    /// How many streams the server allows. Each lease holds a clone, which so counts them.
    most_streams: Arc<AtomicUsize>,
    was_used: bool,
}

/// The use of a connection, for one request and its answer.
pub enum Lease {
    Http1(Exclusive),
    Http2 { sender: http2::SendRequest<Upload>, most_streams: Arc<AtomicUsize> },
}

/// Goes back to the pool when it is dropped.
pub struct Exclusive {
    pool: &'static Pool,
    sender: Option<http1::SendRequest<Upload>>,
    _place: SemaphorePermit<'static>,
}

/// The right to open a connection.
pub struct Place(SemaphorePermit<'static>);

impl Pool {
    pub fn new(connector: Connector, most_connections: usize) -> Self {
        Self { connector, places: Semaphore::new(most_connections), kept: Mutex::default() }
    }

    /// A connection that is open, or else a place for a new one.
    pub async fn lease(&'static self) -> Result<Lease, Place> {
        let place = self.places.acquire().await.expect("it is never closed");
        let mut kept = self.kept();
        while let Some((sender, used)) = kept.idle.pop() {
            if sender.is_ready() && used.elapsed() < LONGEST_HTTP1_REST {
                return Ok(Lease::Http1(Exclusive {
                    pool: self,
                    sender: Some(sender),
                    _place: place,
                }));
            }
        }
        kept.shared.iter_mut().find(|it| it.has_room()).map(Shared::lease).ok_or(Place(place))
    }

    pub async fn connect(&'static self, Place(place): Place) -> Result<Lease, BoxError> {
        let socket = self.connector.connect().await?;
        if !socket.connected().is_negotiated_h2() {
            let (sender, connection) =
                http1::Builder::new().max_buf_size(BUFFER).handshake(socket).await?;
            tokio::spawn(connection);
            return Ok(Lease::Http1(Exclusive { pool: self, sender: Some(sender), _place: place }));
        }
        let (sender, mut connection) = http2::Builder::new(TokioExecutor::new())
            .initial_stream_window_size(READ_AHEAD)
            // So that slow clients hold up no other stream.
            .initial_connection_window_size(READ_AHEAD * MOST_STREAMS as u32)
            .handshake(socket)
            .await?;
        let most_streams = Arc::new(AtomicUsize::new(MOST_STREAMS));
        let allowed = Arc::downgrade(&most_streams);
        tokio::spawn(poll_fn(move |context| {
            if let Some(allowed) = allowed.upgrade() {
                allowed.store(connection.current_max_send_streams().min(MOST_STREAMS), Relaxed);
            }
            Pin::new(&mut connection).poll(context)
        }));
        let mut shared = Shared { sender, most_streams, was_used: true };
        let lease = shared.lease();
        self.kept().shared.push(shared);
        Ok(lease)
    }

    /// Gives no more leases of that connection. Its streams run to their end.
    pub fn retire(&self, lease: &Lease) {
        if let Lease::Http2 { most_streams, .. } = lease {
            self.kept().shared.retain(|it| !Arc::ptr_eq(&it.most_streams, most_streams));
        }
    }

    pub async fn close_idle(&self) {
        loop {
            tokio::time::sleep(IDLE_ROUND).await;
            let Kept { idle, shared } = &mut *self.kept();
            idle.retain(|(_, used)| used.elapsed() < LONGEST_HTTP1_REST);
            shared.retain_mut(|it| std::mem::take(&mut it.was_used) || it.streams() > 0);
        }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().expect("nothing panics under it")
    }
}

impl Shared {
    fn streams(&self) -> usize {
        Arc::strong_count(&self.most_streams) - 1
    }

    fn has_room(&self) -> bool {
        !self.sender.is_closed() && self.streams() < self.most_streams.load(Relaxed)
    }

    fn lease(&mut self) -> Lease {
        self.was_used = true;
        Lease::Http2 { sender: self.sender.clone(), most_streams: Arc::clone(&self.most_streams) }
    }
}

impl Exclusive {
    pub fn sender(&mut self) -> &mut http1::SendRequest<Upload> {
        self.sender.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for Exclusive {
    fn drop(&mut self) {
        let (pool, Some(mut sender)) = (self.pool, self.sender.take()) else { return };
        if sender.is_ready() {
            pool.kept().idle.push((sender, Instant::now()));
        } else if !sender.is_closed() {
            // It has yet to find out whether its answer has ended or was abandoned.
            tokio::spawn(async move {
                if let Ok(Ok(())) = tokio::time::timeout(IDLE_ROUND, sender.ready()).await {
                    pool.kept().idle.push((sender, Instant::now()));
                }
            });
        }
    }
}
