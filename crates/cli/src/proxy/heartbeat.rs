//! Interim responses, which keep a client's read timeout from ending a call that waits. hyper's
//! server sends none, so they are put on the socket beneath it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

const BEAT: &[u8] = b"HTTP/1.1 102 Processing\r\n\r\n";

/// Whether a beat is due on a connection.
#[derive(Clone, Default)]
pub struct Heartbeat(Arc<AtomicBool>);

impl Heartbeat {
    /// For a call that has no answer yet, in the connection's own task. hyper flushes next.
    pub fn beat(&self) {
        self.0.store(true, Relaxed);
    }
}

pub struct Socket {
    pub stream: TcpStream,
    pub heartbeat: Heartbeat,
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        // No beat may follow the start of an answer.
        self.heartbeat.0.store(false, Relaxed);
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.heartbeat.0.load(Relaxed) {
            // A client that does not read is not waiting for one.
            if let Poll::Ready(written) = self.as_mut().poll_write(context, BEAT)
                && written? < BEAT.len()
            {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
        }
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
