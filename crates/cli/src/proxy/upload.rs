//! A request's body: whole, so that it can be priced, or else a stream.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http::StatusCode;
use http::header::TRAILER;
use http::request::Parts;
use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Incoming};
use quotapace::Priority;
use tokio::sync::{Mutex, MutexGuard, Semaphore, SemaphorePermit};

use super::failure::Failure;
use super::stream::{Disk, Stream};
use super::tally::Progress;

/// A body up to this size counts among its connection's buffers, and never waits for memory.
const SMALL: usize = 16 << 10;
const KIB: usize = 1 << 10;
/// A client that stalls must not keep memory from the others.
const PATIENCE: Duration = Duration::from_secs(60);
/// If a client left while its body was unread, the runtime learns that at its next look at the
/// sockets. It takes one before any timer fires.
const TIME_TO_SEE_A_HANG_UP: Duration = Duration::from_millis(1);

pub type Upload = Either<Full<Bytes>, Stream>;

/// Hands out the memory for bodies, in KiB and in the order of asking.
pub struct BodyMemory {
    normal: Semaphore,
    /// For interactive calls, which would otherwise wait behind the bodies of a batch.
    reserve: Semaphore,
    /// Only one body at a time has a part of its memory from the reserve, or two could wait for
    /// each other for ever.
    turn_at_reserve: Mutex<()>,
    largest_whole: usize,
    disk: Disk,
}

/// Gives its memory back when the last copy of the body has gone.
struct Held {
    bytes: Vec<u8>,
    _memory: Option<SemaphorePermit<'static>>,
}

impl BodyMemory {
    pub const MOST_MIB: u32 = 16_384;

    pub fn new(mib: u32) -> Self {
        let eighth = mib as usize * KIB / 8;
        let (normal, reserve) = (Semaphore::new(7 * eighth), Semaphore::new(eighth));
        let (largest_whole, turn_at_reserve) = (eighth * KIB, Mutex::default());
        Self { normal, reserve, turn_at_reserve, largest_whole, disk: Disk::new(largest_whole) }
    }

    /// Until there is memory for it, the body stays with the client.
    pub async fn read(
        &'static self,
        head: &Parts,
        mut body: Incoming,
        progress: &Arc<Progress>,
    ) -> Result<Upload, Failure> {
        let priority = head.extensions.get().copied().unwrap_or_default();
        let stream = |start, rest| self.disk.stream(start, rest, priority, progress);
        let length = body.size_hint().exact().map(|length| length.try_into().unwrap_or(usize::MAX));
        if length.is_some_and(|it| it > self.largest_whole) || head.headers.contains_key(TRAILER) {
            return Ok(Either::Right(stream(Bytes::new(), body).await));
        }
        let mut bytes = Vec::new();
        let mut memory = None;
        let mut has_ended = length.is_none_or(|length| length <= SMALL) && {
            bytes.reserve_exact(length.unwrap_or(0));
            read_past(SMALL, &mut body, &mut bytes).await?
        };
        if !has_ended {
            let most = length.unwrap_or(self.largest_whole);
            let mut first = pin!(self.take_first(length, priority));
            let ((mut taken, _turn), has_waited) = match first.as_mut().now_or_never() {
                Some(first) => (first, false),
                None => (first.await, true),
            };
            bytes.reserve_exact(length.unwrap_or(0));
            loop {
                let room = most.min(taken.num_permits() * KIB);
                has_ended = read_past(room, &mut body, &mut bytes).await?;
                if has_ended || room == most {
                    break;
                }
                taken.merge(take(&self.reserve, room.min(most - room)).await);
            }
            bytes.shrink_to_fit();
            memory = taken.split(bytes.len().min(most).div_ceil(KIB));
            if has_waited {
                tokio::time::sleep(TIME_TO_SEE_A_HANG_UP).await;
            }
        }
        let bytes = Bytes::from_owner(Held { bytes, _memory: memory });
        Ok(match has_ended {
            true => Either::Left(bytes.into()),
            false => Either::Right(stream(bytes, body).await),
        })
    }

    /// All that a body could need. With the reserve's turn it is only a start, since there a body
    /// of unknown length would wait for the answer to every other interactive call.
    async fn take_first(
        &self,
        length: Option<usize>,
        priority: Priority,
    ) -> (SemaphorePermit<'_>, Option<MutexGuard<'_, ()>>) {
        let from_reserve = async {
            let turn = self.turn_at_reserve.lock().await;
            (take(&self.reserve, length.unwrap_or(SMALL)).await, length.is_none().then_some(turn))
        };
        tokio::select! {
            biased;
            all = take(&self.normal, length.unwrap_or(self.largest_whole)) => (all, None),
            first = from_reserve, if priority == Priority::Interactive => first,
        }
    }
}

async fn take(memory: &Semaphore, bytes: usize) -> SemaphorePermit<'_> {
    memory.acquire_many(bytes.div_ceil(KIB) as u32).await.expect("it is never closed")
}

/// Reads until `bytes` holds more than `most`, and says whether the body ended first.
async fn read_past(most: usize, body: &mut Incoming, bytes: &mut Vec<u8>) -> Result<bool, Failure> {
    while bytes.len() <= most {
        if body.is_end_stream() {
            return Ok(true);
        }
        let Ok(frame) = tokio::time::timeout(PATIENCE, body.frame()).await else {
            let message = format!("no more of the body came for {PATIENCE:?}");
            return Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "bad_request", message));
        };
        let Some(frame) = frame else { return Ok(true) };
        let frame = frame.map_err(|_| Failure::half_a_body())?;
        bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    Ok(false)
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// A body in either of the forms that the limiter tells apart.
pub trait IntoUpload: Sized {
    fn into_upload(self) -> Upload;

    /// For another attempt.
    fn copy(&self) -> Option<Self>;
}

impl IntoUpload for Full<Bytes> {
    fn into_upload(self) -> Upload {
        Either::Left(self)
    }

    fn copy(&self) -> Option<Self> {
        Some(self.clone())
    }
}

impl IntoUpload for Stream {
    fn into_upload(self) -> Upload {
        Either::Right(self)
    }

    fn copy(&self) -> Option<Self> {
        Some(self.for_next_attempt())
    }
}
