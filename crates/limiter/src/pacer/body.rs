//! A body that keeps its call in flight, and whose start can be read without taking it.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Bytes, BytesMut};
use http_body::{Body, Frame, SizeHint};
use quotapace_http::Usage;

use crate::{Answer, Permit};

type Next<B> = Option<Result<Frame<Bytes>, <B as Body>::Error>>;

/// A response's whole body, of which a classifier may have seen the start. Its call is in
/// flight until it ends, fails or is dropped.
pub struct Replay<B: Body> {
    start: BytesMut,
    /// The end, the trailers or the error that stopped the reading.
    stop: Option<Next<B>>,
    rest: B,
    permit: Option<Permit<'static>>,
    usage: Option<Box<Usage>>,
}

impl<B: Body<Data = Bytes> + Unpin> Replay<B> {
    pub(super) fn new(body: B) -> Self {
        Self { start: BytesMut::new(), stop: None, rest: body, permit: None, usage: None }
    }

    /// Keeps `permit` for as long as the server may be sending, and settles it by `usage`.
    pub(super) fn hold(&mut self, mut permit: Permit, usage: Option<Usage>) {
        self.usage = usage.map(Box::new);
        settle(&mut permit, self.usage.as_deref_mut(), &self.start);
        if self.stop.is_none() && !self.rest.is_end_stream() {
            self.permit = Some(permit.into_owned());
        }
    }

    /// Reads up to [`Answer::BODY_LIMIT`] bytes ahead.
    pub(super) async fn read_start(&mut self) -> &[u8] {
        let read = async {
            while self.stop.is_none() && self.start.len() < Answer::BODY_LIMIT {
                let next = poll_fn(|context| Pin::new(&mut self.rest).poll_frame(context)).await;
                match next.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref()) {
                    Some(data) => self.start.extend_from_slice(data),
                    None => self.stop = Some(next),
                }
            }
        };
        // What came in time is all that the classifier gets.
        let _ = Box::pin(tokio::time::timeout(Answer::BODY_PATIENCE, read)).await;
        &self.start[..self.start.len().min(Answer::BODY_LIMIT)]
    }
}

fn settle(permit: &mut Permit, usage: Option<&mut Usage>, piece: &[u8]) {
    if let Some(actual) = usage.and_then(|usage| usage.watch(piece)) {
        permit.settle(actual);
    }
}

// The stored error is never pinned.
impl<B: Body + Unpin> Unpin for Replay<B> {}

impl<B: Body<Data = Bytes> + Unpin> Body for Replay<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Next<B>> {
        if !self.start.is_empty() {
            let start = std::mem::take(&mut self.start).freeze();
            return Poll::Ready(Some(Ok(Frame::data(start))));
        }
        if let Some(stop) = &mut self.stop {
            return Poll::Ready(stop.take());
        }
        let next = ready!(Pin::new(&mut self.rest).poll_frame(context));
        let this = &mut *self;
        if let (Some(permit), Some(Ok(frame))) = (&mut this.permit, &next)
            && let Some(data) = frame.data_ref()
        {
            settle(permit, this.usage.as_deref_mut(), data);
        }
        // A reader that knows the length need not ask for more after the last data.
        if !matches!(&next, Some(Ok(frame)) if frame.is_data()) || self.rest.is_end_stream() {
            self.permit = None;
        }
        Poll::Ready(next)
    }

    fn is_end_stream(&self) -> bool {
        self.start.is_empty()
            && self.stop.as_ref().map_or_else(|| self.rest.is_end_stream(), Option::is_none)
    }

    fn size_hint(&self) -> SizeHint {
        let ended = matches!(self.stop, Some(None));
        let rest = if ended { SizeHint::with_exact(0) } else { self.rest.size_hint() };
        let with_start = |bytes: u64| bytes.saturating_add(self.start.len() as u64);
        let mut whole = SizeHint::new();
        whole.set_lower(with_start(rest.lower()));
        if let Some(upper) = rest.upper() {
            whole.set_upper(with_start(upper));
        }
        whole
    }
}

impl<B: Body> std::fmt::Debug for Replay<B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Replay").finish_non_exhaustive()
    }
}
