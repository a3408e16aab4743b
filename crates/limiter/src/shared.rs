//! The core behind its lock, and all that must follow a change to it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use quotapace_core::fleet::Member;
use quotapace_core::{Call, LimiterCore, Reason, Rejected, Release, Time};
use quotapace_http::Models;
use tokio::runtime::{self, Handle};
use tokio::sync::{oneshot, watch};
use tokio::task::AbortHandle;
use tokio::time::Instant;

use crate::telemetry::{Gauges, Telemetry};
use crate::timer::Timer;

/// What a call gets when its turn comes.
pub(crate) type Turn = Result<Call, Rejected>;
pub(crate) type Waiter = oneshot::Sender<Turn>;
pub(crate) type Core = LimiterCore<Waiter>;

pub(crate) struct Shared {
    pub name: Arc<str>,
    pub telemetry: Telemetry,
    /// When the time was [`Time::ZERO`].
    origin: Instant,
    state: Mutex<State>,
    pub models: Mutex<Models<Arc<Self>>>,
}

pub(crate) struct State {
    pub core: Core,
    /// What calls are told once it is closed.
    pub closed_for: Reason,
    /// Its side of a fleet, which has last words to say when the limiter is dropped.
    pub member: Weak<Mutex<Member>>,
    /// The end of the last pause that a server asked this limiter for; `None` once closed. Made for
    /// the first hook, since it would be a sixth of an idle key.
    pauses: Option<watch::Sender<Option<Time>>>,
    /// The latest time that the core was told. The clocks of two runtimes may disagree.
    latest: Time,
    timer: Option<Timer>,
    /// The task that follows a source of instance counts.
    count_source: Option<AbortHandle>,
    gauges: Gauges,
}

impl Shared {
    /// `core` must have been made at [`Time::ZERO`].
    pub fn new(name: Arc<str>, core: Core, telemetry: Telemetry) -> Self {
        Self {
            name,
            telemetry,
            origin: Instant::now(),
            models: Mutex::default(),
            state: Mutex::new(State {
                core,
                closed_for: Reason::Closed,
                member: Weak::new(),
                pauses: None,
                latest: Time::ZERO,
                timer: None,
                count_source: None,
                gauges: Gauges::default(),
            }),
        }
    }

    /// Runs `change` on the state, then releases the calls that are due.
    #[inline(always)]
    pub fn update<R>(&self, change: impl FnOnce(&mut State, Time) -> R) -> R {
        let (mut state, now) = self.lock();
        let result = change(&mut state, now);
        if state.timer.is_some() {
            self.serve(state, now);
        } else {
            self.publish(&mut state, now);
        }
        result
    }

    /// Logs what the core has to say, also while nobody waits.
    pub fn announce(&self) {
        let (state, now) = self.lock();
        self.serve(state, now);
    }

    /// Has the current runtime serve the queue, and names that runtime.
    pub fn serve_queue_here(self: &Arc<Self>, state: &mut State) -> runtime::Id {
        let (runtime, weak) = (Handle::current(), Arc::downgrade(self));
        // Any update serves the calls that are due.
        let serve = move || _ = weak.upgrade().map(|shared| shared.update(|_, _| ()));
        state.timer.get_or_insert_with(|| Timer::new(self.origin)).run_on(&runtime, serve);
        runtime.id()
    }

    #[inline(always)]
    fn lock(&self) -> (MutexGuard<'_, State>, Time) {
        // Only a user's controller can panic under the lock, and the core is whole when it runs.
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let now = state.latest.max(Time::ZERO + self.origin.elapsed());
        state.latest = now;
        (state, now)
    }

    /// Under the lock, or an older level could overwrite a newer one and stay.
    #[inline(always)]
    fn publish(&self, state: &mut State, now: Time) {
        if let Some(levels) = state.gauges.news(&state.core, now) {
            self.telemetry.set_gauges(levels);
        }
    }

    #[inline(never)]
    fn serve<'a>(&'a self, mut state: MutexGuard<'a, State>, mut now: Time) {
        loop {
            let released = self.release_due(&mut state, now);
            let notices: Vec<_> = std::iter::from_fn(|| state.core.notice(now)).collect();
            state.set_timer();
            self.publish(&mut state, now);
            // Wakers and subscribers may call the limiter.
            drop(state);
            notices.iter().for_each(|notice| self.telemetry.notice(notice));
            let unclaimed = |(waiter, turn): (Waiter, Turn)| waiter.send(turn).err()?.ok();
            let unclaimed: Vec<Call> = released.into_iter().filter_map(unclaimed).collect();
            if unclaimed.is_empty() {
                return;
            }
            // Their callers gave up between the grant and now, and others may have their places.
            (state, now) = self.lock();
            unclaimed.iter().for_each(|call| state.core.withdraw(now, call));
        }
    }

    fn release_due(&self, state: &mut State, now: Time) -> Vec<(Waiter, Turn)> {
        let core = &mut state.core;
        let mut released = Vec::new();
        while let Some(Release { waiter, ask, result, .. }) = core.poll(now) {
            let reject = |reason| core.rejection(now, &self.name, ask, reason);
            released.push((waiter, result.map_err(reject)));
        }
        released
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.update(|state, now| {
            state.close(now);
            if let Some(member) = state.member.upgrade() {
                member.lock().unwrap_or_else(PoisonError::into_inner).leave(&state.core, now);
            }
        });
    }
}

impl State {
    fn set_timer(&mut self) {
        let core = &self.core;
        match &self.timer {
            Some(timer) if core.queue_len() > 0 => {
                timer.set(core.next_deadline().min(core.next_notice()));
            }
            _ => self.timer = None,
        }
    }

    pub fn close(&mut self, now: Time) {
        self.core.close(now);
        self.replace_count_source(None);
    }

    pub fn watch_pauses(&mut self) -> watch::Receiver<Option<Time>> {
        let first = (!self.core.is_closed()).then_some(Time::ZERO);
        self.pauses.get_or_insert_with(|| watch::Sender::new(first)).subscribe()
    }

    /// Tells the hooks when the pause ends, or that the limiter is closed.
    pub fn tell_hooks(&self, now: Time) {
        if let Some(pauses) = &self.pauses {
            let end = self.core.paused_until(now).unwrap_or(now);
            pauses.send_replace((!self.core.is_closed()).then_some(end));
        }
    }

    pub fn replace_count_source(&mut self, source: Option<AbortHandle>) {
        if let Some(old) = std::mem::replace(&mut self.count_source, source) {
            old.abort();
        }
    }
}
