//! A request's body that is sent as it comes. What has gone is kept on disk for another attempt.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use http::HeaderMap;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::sync::{Semaphore, SemaphorePermit};
use tower::BoxError;

use super::tally::Progress;

/// How much of a file is read at a time.
const PIECE: u64 = 64 << 10;

/// The room for all such files. Each takes whole shares, which so bound the open files too.
pub struct Disk {
    shares: Semaphore,
    share_bytes: u64,
}

/// One attempt's way through the body.
pub struct Stream {
    source: Arc<Mutex<Source>>,
    attempt: u32,
    position: u64,
}

struct Source {
    /// What was read before the body turned out to be large.
    start: Bytes,
    rest: Incoming,
    length: Option<u64>,
    /// How much has been given to an attempt.
    taken: u64,
    /// Once the body has ended: its trailers, if it had any.
    end: Option<Option<HeaderMap>>,
    disk: &'static Disk,
    kept: Option<Kept>,
    /// The latest attempt to have begun. An API may refuse one while it is still being sent.
    reader: (u32, Waker),
    progress: Arc<Progress>,
}

/// All that has been taken, in a file that has no name and so goes with the process.
struct Kept {
    file: File,
    shares: SemaphorePermit<'static>,
}

type Next = Option<Result<Frame<Bytes>, BoxError>>;

impl Disk {
    const SHARES: usize = 64;

    pub fn new(share_bytes: usize) -> Self {
        Self { shares: Semaphore::new(Self::SHARES), share_bytes: share_bytes as u64 }
    }
}

impl Stream {
    pub fn new(start: Bytes, rest: Incoming, disk: &'static Disk, progress: Arc<Progress>) -> Self {
        // Only a body of unknown length has a start.
        let (length, reader) = (rest.size_hint().exact(), (0, Waker::noop().clone()));
        let source =
            Source { start, rest, length, taken: 0, end: None, disk, kept: None, reader, progress };
        Self { source: Arc::new(Mutex::new(source)), attempt: 0, position: 0 }
    }

    pub fn for_next_attempt(&self) -> Self {
        Self { source: Arc::clone(&self.source), attempt: self.attempt + 1, position: 0 }
    }
}

impl Body for Stream {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Next> {
        let Self { source, attempt, position } = self.get_mut();
        let mut source = lock(source);
        if *attempt < source.reader.0 {
            return Poll::Ready(Some(Err("a later attempt has taken the body".into())));
        }
        let earlier = std::mem::replace(&mut source.reader, (*attempt, context.waker().clone()));
        if earlier.0 < *attempt {
            earlier.1.wake();
        }
        let next = match *position < source.taken {
            true => Some(source.read_kept(*position).map(Frame::data)),
            false => ready!(source.poll_take(context)),
        };
        if let Some(Ok(frame)) = &next {
            source.progress.note_upload();
            *position += frame.data_ref().map_or(0, |data| data.len() as u64);
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        lock(&self.source).length == Some(self.position)
    }

    fn size_hint(&self) -> SizeHint {
        let left = lock(&self.source).length.map(|length| length - self.position);
        left.map(SizeHint::with_exact).unwrap_or_default()
    }
}

fn lock(source: &Mutex<Source>) -> MutexGuard<'_, Source> {
    source.lock().expect("nothing panics under it")
}

impl Source {
    fn poll_take(&mut self, context: &mut Context<'_>) -> Poll<Next> {
        let mut data = std::mem::take(&mut self.start);
        while data.is_empty() {
            if self.progress.has_broken_off() {
                return Poll::Ready(Some(Err("the body broke off".into())));
            }
            if let Some(trailers) = &self.end {
                // hyper asks for nothing after trailers.
                return Poll::Ready(trailers.clone().map(Frame::trailers).map(Ok));
            }
            match ready!(Pin::new(&mut self.rest).poll_frame(context)) {
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(more) => data = more,
                    Err(trailers) => self.end = Some(trailers.into_trailers().ok()),
                },
                Some(Err(_)) => self.progress.note_breaking_off(),
                None => self.end = Some(None),
            }
        }
        if !self.progress.has_had_last_attempt()
            && let Err(error) = self.keep(&data)
        {
            tracing::warn!(%error, "a large body cannot be kept on disk, and is sent only once");
            self.progress.note_last_attempt();
            self.kept = None;
        }
        self.taken += data.len() as u64;
        Poll::Ready(Some(Ok(Frame::data(data))))
    }

    fn keep(&mut self, data: &[u8]) -> io::Result<()> {
        let bytes = self.length.unwrap_or(self.taken + data.len() as u64);
        let held = self.kept.as_ref().map_or(0, |kept| kept.shares.num_permits() as u64);
        let more = u32::try_from(bytes.div_ceil(self.disk.share_bytes) - held).unwrap_or(u32::MAX);
        let is_full = |_| io::Error::other("all such bodies may take 8 times the --body-memory");
        let shares = self.disk.shares.try_acquire_many(more).map_err(is_full)?;
        let kept = match &mut self.kept {
            Some(kept) => {
                kept.shares.merge(shares);
                kept
            }
            none => none.insert(Kept { file: tempfile::tempfile()?, shares }),
        };
        kept.file.seek(SeekFrom::End(0))?;
        kept.file.write_all(data)
    }

    fn read_kept(&mut self, position: u64) -> Result<Bytes, BoxError> {
        let file = &mut self.kept.as_mut().ok_or("the body is no longer kept")?.file;
        let mut piece = vec![0; PIECE.min(self.taken - position) as usize];
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(&mut piece)?;
        Ok(piece.into())
    }
}
