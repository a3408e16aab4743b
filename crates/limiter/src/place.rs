use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;

use quotapace_core::{Ticket, Time};
use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;

use crate::shared::{Shared, Verdict};

/// A place in the queue. Dropping it leaves the queue, and returns units that came too late.
pub(crate) struct Place<'a> {
    pub shared: &'a Arc<Shared>,
    /// `None` once the verdict is in.
    pub ticket: Option<Ticket>,
    pub units: u32,
    pub arrived: Time,
    /// Where it was last polled.
    pub runtime: runtime::Id,
    pub verdict: oneshot::Receiver<Verdict>,
}

impl Place<'_> {
    pub async fn verdict(&mut self) -> Verdict {
        let verdict = poll_fn(|context| {
            self.follow_runtime();
            Pin::new(&mut self.verdict).poll(context)
        })
        .await;
        self.ticket = None;
        verdict.expect("a queued request gets a verdict while its limiter lives")
    }

    /// A future can move to another runtime, and the timer's task may have ended with the old one.
    fn follow_runtime(&mut self) {
        if Handle::try_current().is_ok_and(|current| current.id() != self.runtime) {
            self.runtime = self.shared.update(|state, _| state.serve_queue_here(self.shared));
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let Some(ticket) = self.ticket else { return };
        self.shared.update(|state, now| state.core.cancel(now, ticket));
        self.verdict.close();
        if let Ok(Ok(_)) = self.verdict.try_recv() {
            self.shared.refund(self.units);
        }
    }
}
