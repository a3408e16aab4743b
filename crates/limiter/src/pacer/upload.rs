//! A reqwest body that is a stream. What has been sent of it is kept, for another attempt.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker, ready};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use quotapace_http::Attempts;

use super::BoxError;

/// The bytes that all uploads keep.
static ALL_KEPT: AtomicUsize = AtomicUsize::new(0);

/// Dropping it frees what was kept. An attempt that is under way goes on.
pub(super) struct Upload(Arc<Mutex<Source>>);

struct Source {
    /// `None` once it has ended.
    rest: Option<reqwest::Body>,
    length: Option<u64>,
    /// All that has been taken from `rest`, or `None` once any of that is lost.
    kept: Option<Vec<Bytes>>,
    /// The attempt that may read, and its waker.
    attempt: u32,
    reader: Option<Waker>,
}

struct Attempt {
    source: Arc<Mutex<Source>>,
    number: u32,
    start: VecDeque<Bytes>,
    sent: u64,
}

impl Upload {
    pub fn new(body: reqwest::Body) -> Self {
        let (length, kept) = (body.size_hint().exact(), Some(Vec::new()));
        let source = Source { rest: Some(body), length, kept, attempt: 0, reader: None };
        Self(Arc::new(Mutex::new(source)))
    }

    /// The whole of it, for one attempt.
    pub fn body(&self) -> reqwest::Body {
        let source = lock(&self.0);
        let (number, start) = (source.attempt, source.kept.iter().flatten().cloned().collect());
        reqwest::Body::wrap(Attempt { source: Arc::clone(&self.0), number, start, sent: 0 })
    }

    pub fn is_whole(&self) -> bool {
        lock(&self.0).kept.is_some()
    }

    /// Whether it can be sent again. If so, it ends the last attempt, which an API may have refused
    /// while it was still being sent.
    pub fn rewind(&self) -> bool {
        let mut source = lock(&self.0);
        if source.kept.is_some() {
            source.attempt += 1;
            source.reader.take().into_iter().for_each(Waker::wake);
        }
        source.kept.is_some()
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        lock(&self.0).forget();
    }
}

impl Source {
    fn keep(&mut self, piece: &Bytes) {
        let Some(kept) = &mut self.kept else { return };
        // A piece may be a small part of a large buffer, which a clone would keep too.
        kept.push(Bytes::copy_from_slice(piece));
        if ALL_KEPT.fetch_add(piece.len(), Relaxed) + piece.len() > Attempts::UPLOAD_MEMORY {
            self.forget();
        }
    }

    fn forget(&mut self) {
        ALL_KEPT.fetch_sub(self.kept.take().iter().flatten().map(Bytes::len).sum(), Relaxed);
    }
}

impl Body for Attempt {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Self { source, number, start, sent } = self.get_mut();
        let source = &mut *lock(source);
        if *number < source.attempt {
            return Poll::Ready(Some(Err("a later attempt has taken the body".into())));
        }
        if let Some(piece) = start.pop_front() {
            *sent += piece.len() as u64;
            return Poll::Ready(Some(Ok(Frame::data(piece))));
        }
        let Some(rest) = &mut source.rest else { return Poll::Ready(None) };
        source.reader = Some(context.waker().clone());
        let next = ready!(Pin::new(rest).poll_frame(context));
        match next.as_ref().map(|frame| frame.as_ref().ok()?.data_ref()) {
            Some(Some(piece)) => {
                *sent += piece.len() as u64;
                source.keep(piece);
            }
            // Another attempt would lack the error or the trailers, and pass for whole.
            Some(None) => source.forget(),
            None => source.rest = None,
        }
        Poll::Ready(next.map(|frame| Ok(frame?)))
    }

    fn size_hint(&self) -> SizeHint {
        let left = lock(&self.source).length.map(|length| length.saturating_sub(self.sent));
        left.map(SizeHint::with_exact).unwrap_or_default()
    }
}

/// A source that has panicked may have lost a piece.
fn lock(source: &Mutex<Source>) -> MutexGuard<'_, Source> {
    source.lock().unwrap_or_else(|poisoned| {
        let mut source = poisoned.into_inner();
        source.forget();
        source
    })
}
