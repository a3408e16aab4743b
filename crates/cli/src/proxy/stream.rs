//! A request's body that is sent as it comes. What has gone is kept on disk for another attempt.

use std::fs::File;
use std::future::poll_fn;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use http::HeaderMap;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use quotapace::Priority;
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
    /// All that has been taken. It has no name, and so goes with the process.
    file: Option<File>,
    shares: SemaphorePermit<'static>,
    /// How much is on disk or has been given to an attempt.
    taken: u64,
    /// What has been read beyond that.
    unkept: Bytes,
    rest: Incoming,
    length: Option<u64>,
    /// Once the body has ended: its trailers, if it had any.
    end: Option<Option<HeaderMap>>,
    /// The attempt that may read, and its waker once it has begun to.
    attempt: u32,
    reader: Option<Waker>,
    disk: &'static Disk,
    progress: Arc<Progress>,
}

type Next = Option<Result<Frame<Bytes>, BoxError>>;

impl Disk {
    const SHARES: u32 = 64;

    pub fn new(share_bytes: usize) -> Self {
        Self { shares: Semaphore::new(Self::SHARES as usize), share_bytes: share_bytes as u64 }
    }

    /// Waits for room for `start` and `rest`, as far as their length is known. An interactive call
    /// does not, nor does one that could never be kept.
    pub async fn stream(
        &'static self,
        start: Bytes,
        rest: Incoming,
        priority: Priority,
        progress: &Arc<Progress>,
    ) -> Stream {
        // Only a body of unknown length has a start.
        let length = rest.size_hint().exact();
        let needed = self.shares_for(length.unwrap_or(start.len() as u64));
        let waits = needed <= Self::SHARES && priority != Priority::Interactive;
        let shares = self.shares.acquire_many(if waits { needed } else { 0 }).await;
        let source = Source {
            file: None,
            shares: shares.expect("it is never closed"),
            taken: 0,
            unkept: start,
            rest,
            length,
            end: None,
            attempt: 0,
            reader: None,
            disk: self,
            progress: Arc::clone(progress),
        };
        Stream { source: Arc::new(Mutex::new(source)), attempt: 0, position: 0 }
    }

    fn shares_for(&self, bytes: u64) -> u32 {
        bytes.div_ceil(self.share_bytes).min(u64::from(Self::SHARES) + 1) as u32
    }
}

impl Stream {
    /// Moves the body to disk whenever its call waits, since a client's hang-up comes behind its
    /// body. Ends if that breaks off. It is to be polled after the call, each time.
    pub fn read_ahead(&self) -> impl Future<Output = ()> + use<> {
        let source = Arc::clone(&self.source);
        poll_fn(move |context| lock(&source).poll_ahead(context))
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
        if *attempt < source.attempt {
            return Poll::Ready(Some(Err("a later attempt has taken the body".into())));
        }
        source.hand_to(*attempt);
        source.reader = Some(context.waker().clone());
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
        let Some(data) = ready!(self.poll_data(context)) else {
            // hyper asks for nothing after trailers.
            let trailers = self.end.clone().ok_or("the body broke off")?;
            return Poll::Ready(trailers.map(Frame::trailers).map(Ok));
        };
        if !self.progress.has_had_last_attempt()
            && let Err(error) = self.keep(&data)
        {
            tracing::warn!(%error, "a large body cannot be kept on disk, and is sent only once");
            self.progress.note_last_attempt();
            self.file = None;
            drop(self.shares.split(self.shares.num_permits()));
        }
        self.taken += data.len() as u64;
        Poll::Ready(Some(Ok(Frame::data(data))))
    }

    /// Ready once the body has broken off.
    fn poll_ahead(&mut self, context: &mut Context<'_>) -> Poll<()> {
        if self.progress.is_in_flight() || self.progress.has_had_last_attempt() {
            return Poll::Pending;
        }
        if self.reader.is_some() {
            self.hand_to(self.attempt + 1);
        }
        while let Some(data) = ready!(self.poll_data(context)) {
            if self.keep(&data).is_err() {
                self.unkept = data;
                return Poll::Pending;
            }
            self.taken += data.len() as u64;
        }
        if self.end.is_some() { Poll::Pending } else { Poll::Ready(()) }
    }

    /// Ends any earlier attempt. An API may refuse one while it is still being sent.
    fn hand_to(&mut self, attempt: u32) {
        if self.attempt < attempt {
            self.attempt = attempt;
            self.reader.take().into_iter().for_each(Waker::wake);
        }
    }

    /// `None` once the body has ended or broken off.
    fn poll_data(&mut self, context: &mut Context<'_>) -> Poll<Option<Bytes>> {
        let mut data = std::mem::take(&mut self.unkept);
        while data.is_empty() && self.end.is_none() && !self.progress.has_broken_off() {
            match ready!(Pin::new(&mut self.rest).poll_frame(context)) {
                Some(Ok(frame)) => match frame.into_data() {
                    Ok(more) => data = more,
                    Err(trailers) => self.end = Some(trailers.into_trailers().ok()),
                },
                Some(Err(_)) => self.progress.note_breaking_off(),
                None => self.end = Some(None),
            }
        }
        Poll::Ready(Some(data).filter(|data| !data.is_empty()))
    }

    fn keep(&mut self, data: &[u8]) -> io::Result<()> {
        let needed = self.disk.shares_for(self.length.unwrap_or(self.taken + data.len() as u64));
        let more = self.disk.shares.try_acquire_many(needed - self.shares.num_permits() as u32);
        let is_full = |_| io::Error::other("all such bodies may take 8 times the --body-memory");
        self.shares.merge(more.map_err(is_full)?);
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(self.taken))?;
        file.write_all(data)
    }

    fn read_kept(&mut self, position: u64) -> Result<Bytes, BoxError> {
        let file = self.file.as_mut().ok_or("the body is no longer kept")?;
        let mut piece = vec![0; PIECE.min(self.taken - position) as usize];
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(&mut piece)?;
        Ok(piece.into())
    }
}
