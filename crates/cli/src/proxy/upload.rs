//! A request's body: whole, so that it can be priced and sent again, or else a stream.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body, Frame, Incoming, SizeHint};
use quotapace::Priority;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::failure::Failure;
use super::tally::Progress;

/// A body up to this size counts among its connection's buffers, and never waits for memory.
const SMALL: usize = 16 << 10;
const KIB: usize = 1 << 10;
/// A client that stalls must not keep memory from the others.
const PATIENCE: Duration = Duration::from_secs(60);

pub type Upload = Either<Full<Bytes>, Stream>;

/// Hands out the memory for bodies, in KiB and in the order of asking.
pub struct BodyMemory {
    normal: Semaphore,
    /// For interactive calls, which would otherwise wait behind the bodies of a batch.
    reserve: Semaphore,
    largest_whole: usize,
}

/// A body that is sent once, as it comes.
pub struct Stream {
    start: Bytes,
    rest: Incoming,
    progress: Arc<Progress>,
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
        Self { normal, reserve, largest_whole: eighth * KIB }
    }

    /// Until there is memory for it, the body stays with the client.
    pub async fn read(
        &'static self,
        mut body: Incoming,
        priority: Priority,
        progress: &Arc<Progress>,
    ) -> Result<Upload, Failure> {
        let length = body.size_hint().exact().map(|length| length.try_into().unwrap_or(usize::MAX));
        if length.is_some_and(|length| length > self.largest_whole) {
            return Ok(Stream::after(Bytes::new(), body, progress));
        }
        let mut bytes = Vec::new();
        let mut memory = None;
        let mut has_ended = length.is_none_or(|length| length <= SMALL) && {
            bytes.reserve_exact(length.unwrap_or(0));
            read_past(SMALL, &mut body, &mut bytes).await?
        };
        if !has_ended {
            // All at once, since bodies that each held a part could wait for each other for ever.
            let most = length.unwrap_or(self.largest_whole);
            let mut taken = self.take(most, priority).await;
            bytes.reserve_exact(length.unwrap_or(0));
            has_ended = read_past(most, &mut body, &mut bytes).await?;
            bytes.shrink_to_fit();
            memory = taken.split(bytes.len().min(most).div_ceil(KIB));
        }
        let bytes = Bytes::from_owner(Held { bytes, _memory: memory });
        Ok(if has_ended {
            Either::Left(bytes.into())
        } else {
            Stream::after(bytes, body, progress)
        })
    }

    async fn take(&self, bytes: usize, priority: Priority) -> SemaphorePermit<'_> {
        let kib = bytes.div_ceil(KIB) as u32;
        // The reserve comes last. A body of unknown length needs all of it, and so would wait for
        // the answer to every other interactive call.
        let taken = tokio::select! {
            biased;
            taken = self.normal.acquire_many(kib) => taken,
            taken = self.reserve.acquire_many(kib), if priority == Priority::Interactive => taken,
        };
        taken.expect("neither is ever closed")
    }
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

impl Stream {
    pub fn after(start: Bytes, rest: Incoming, progress: &Arc<Progress>) -> Upload {
        Either::Right(Self { start, rest, progress: Arc::clone(progress) })
    }
}

impl Body for Stream {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        if !self.start.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(std::mem::take(&mut self.start)))));
        }
        let frame = ready!(Pin::new(&mut self.rest).poll_frame(context));
        match frame {
            Some(Err(_)) => self.progress.note_breaking_off(),
            _ => self.progress.note_upload(),
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.start.is_empty() && self.rest.is_end_stream()
    }

    /// Only a body of unknown length has a start.
    fn size_hint(&self) -> SizeHint {
        self.rest.size_hint()
    }
}
