//! How the proxy ends.

use anyhow::anyhow;
use tokio::sync::SetOnce;

use super::tally::Tally;

#[derive(Default)]
pub struct Stop(SetOnce<()>);

impl Stop {
    pub fn has_begun(&self) -> bool {
        self.0.initialized()
    }

    pub async fn begun(&self) {
        self.0.wait().await;
    }

    /// Begins the stop at the first signal, and returns at the second.
    pub async fn follow(&self, mut signals: Signals, tally: &Tally) -> anyhow::Error {
        signals.next().await;
        _ = self.0.set(());
        let in_flight = || tally.counts().in_flight;
        if in_flight() > 0 {
            tracing::warn!("stopping after {} in flight; a second signal ends them", in_flight());
        }
        signals.next().await;
        anyhow!("stopped with {} in flight", in_flight())
    }
}

/// SIGTERM and Ctrl-C.
#[cfg(unix)]
pub struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);

/// Ctrl-Break and Ctrl-C.
#[cfg(windows)]
pub struct Signals(tokio::signal::windows::CtrlBreak, tokio::signal::windows::CtrlC);

impl Signals {
    #[cfg(unix)]
    pub fn catch() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?))
    }

    #[cfg(windows)]
    pub fn catch() -> std::io::Result<Self> {
        use tokio::signal::windows::{ctrl_break, ctrl_c};
        Ok(Self(ctrl_break()?, ctrl_c()?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
