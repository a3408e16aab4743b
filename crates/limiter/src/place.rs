use quotapace_core::{Ticket, Time};
use tokio::sync::oneshot;

use crate::shared::{Shared, Verdict};

/// A place in the queue. Dropping it leaves the queue, and returns units that came too late.
pub(crate) struct Place<'a> {
    pub shared: &'a Shared,
    /// `None` once the verdict is in.
    pub ticket: Option<Ticket>,
    pub units: u32,
    pub arrived: Time,
    pub verdict: oneshot::Receiver<Verdict>,
}

impl Place<'_> {
    pub async fn verdict(&mut self) -> Verdict {
        let verdict = (&mut self.verdict).await;
        self.ticket = None;
        verdict.expect("a queued request gets a verdict while its limiter lives")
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
