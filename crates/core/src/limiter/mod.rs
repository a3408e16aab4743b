//! The state machine that joins limits, queue and controller.

mod admission;
mod budget;
mod fleet;
mod notices;
mod outage;
mod patience;
mod pause;
mod priority;
mod report;
mod room;
mod status;
mod waiting;

pub use admission::Admission;
pub(crate) use fleet::{Activity, Standing};
pub use waiting::Release;

use self::notices::Notices;
use self::outage::Outage;
use self::patience::Patience;
use crate::control::{self, Steps};
use crate::queue::Queue;
use crate::reserve::Reserve;
use crate::set_limits::SetLimits;
use crate::{
    Candidate, Context, Controller, ControllerKind, OptionError, Options, Pace, PauseCause, Policy,
    Time,
};

/// One instance's limiter. `W` is whatever the driver keeps for a waiting call.
///
/// The times given to it must never go back. Any method that takes `&mut self` may move
/// [`next_deadline`](Self::next_deadline). Each granted call must [`end`](Self::end) exactly once.
pub struct LimiterCore<W> {
    options: Options,
    patience: Patience,
    instance_count: u32,
    counted_by: CountedBy,
    pace: Pace,
    set_limits: SetLimits,
    /// Made when a reserve is set, or for the first interactive call.
    reserve: Option<Box<Reserve>>,
    queue: Queue<W>,
    /// When the head of the queue is next looked at.
    grant_timer: Time,
    /// Whether that waits for a set limit or the controller, and so may come sooner after any event.
    is_gated: bool,
    granted: u64,
    in_flight: u32,
    /// The running total that a fleet measures demand by, in what the pace counts.
    asked: i64,
    /// The same for what was granted, and the count of resumes, which a fleet passes on.
    paid: i64,
    resumes: u32,
    controller: Box<dyn Controller>,
    /// Which built-in one that is. A user's own survives reloads.
    built_in: Option<ControllerKind>,
    policy: Policy,
    steps: Steps,
    /// Whether the pace alone holds calls, as under AIMD and CUBIC with no set limit. Nothing else
    /// is then asked or told about each call, which would slow the simulator's race.
    is_pace_alone: bool,
    /// The reason for a change that no reaction has carried yet, and the last that one has.
    untold: Option<&'static str>,
    last_change: Option<&'static str>,
    pause_cause: PauseCause,
    /// The end of the pause, as far as the API itself asked for it.
    asked_until: Time,
    paused_at: Time,
    outage: Outage,
    notices: Notices,
    /// Its place, from 0 to 1, among the instances that resume after a pause.
    stagger: f64,
    door: Door,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Door {
    Open,
    /// The waiting calls are being rejected for an outage. It opens when they have left.
    Emptying,
    Closed,
}

/// Who says how many instances share the budget.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CountedBy {
    Options,
    User,
    Fleet,
}

impl<W> LimiterCore<W> {
    /// A limiter with a full bucket, at its share of the initial rate.
    pub fn new(options: Options, now: Time) -> Result<Self, OptionError> {
        options.validate()?;
        Ok(Self::with_valid(options, options.instance_count, now))
    }

    /// A limiter that joins `count` running instances. As with
    /// [`set_instance_count`](Self::set_instance_count), the count may leave too small a share.
    pub fn joining(options: Options, count: u32, now: Time) -> Result<Self, OptionError> {
        options.validate()?;
        let mut limiter = Self::with_valid(options, count.max(1), now);
        limiter.set_instance_count(now, count)?;
        Ok(limiter)
    }

    /// A new limiter with the same options and instance count, for another quota of the same kind.
    /// It is in no fleet.
    pub fn sibling(&self, now: Time) -> Self {
        let mut sibling = Self::with_valid(self.options, self.instance_count, now);
        if self.counted_by != CountedBy::Options {
            sibling.counted_by = CountedBy::User;
        }
        sibling
    }

    fn with_valid(options: Options, instances: u32, now: Time) -> Self {
        let pace = Pace::new(&options, options.controller, instances.into(), now);
        let mut limiter = Self {
            options,
            patience: Patience::of(&options),
            instance_count: instances,
            counted_by: CountedBy::Options,
            steps: Steps::new(now, pace.rate()),
            pace,
            set_limits: SetLimits::default(),
            queue: Queue::new(),
            grant_timer: Time::NEVER,
            is_gated: false,
            granted: 0,
            in_flight: 0,
            asked: 0,
            paid: 0,
            resumes: 0,
            asked_until: Time::ZERO,
            controller: control::built_in(&options),
            built_in: Some(options.controller),
            policy: Policy::default(),
            is_pace_alone: true,
            untold: None,
            last_change: None,
            pause_cause: PauseCause::Asked,
            stagger: 0.0,
            door: Door::Open,
            reserve: None,
            paused_at: now,
            outage: Outage::default(),
            notices: Notices::default(),
        };
        limiter.configure_reserve();
        limiter.divide_limits();
        limiter.start_controller(now);
        limiter
    }

    /// Replaces the built-in controller, whatever later options name. What is unset is then as
    /// under AIMD.
    pub fn set_controller(&mut self, now: Time, controller: Box<dyn Controller>) {
        (self.controller, self.built_in) = (controller, None);
        if self.granted == 0 && self.paused_until(now).is_none() {
            // The built-in controller has only just shaped the pace to its own taste.
            self.pace = Pace::new(&self.options, self.kind(), self.pace.instances(), now);
            self.steps = Steps::new(now, self.pace.rate());
        }
        let max_pause = self.patience.max_pause;
        self.start_controller(now);
        self.refit_pause(now, max_pause);
    }

    /// Sets how soon after a pause it resumes, if its [`Policy`] is to stagger that. The core has
    /// no source of chance: give each instance a random seed, or its own number.
    pub fn seed_stagger(&mut self, seed: u32) {
        // Multiples of the golden ratio spread consecutive numbers evenly.
        self.stagger = f64::from(seed.wrapping_mul(0x9e37_79b9)) / f64::from(u32::MAX);
    }

    fn start_controller(&mut self, now: Time) {
        self.policy = self.controller.policy();
        self.choose_path();
        self.pace.lower();
        self.apply_options(self.pace.instances());
        self.pace.keep(now, self.pace.rate(), self.options.enabled);
        self.tell(now, |controller, limiter| controller.on_start(limiter));
        self.look_again(now);
    }

    /// The options as its controller [applies](Options::applied) them. A controller of the user's
    /// own stands as AIMD, whose defaults it gets.
    pub fn applied_options(&self) -> Options {
        Options { controller: self.kind(), ..self.options }.applied()
    }

    /// The controller whose defaults apply.
    fn kind(&self) -> ControllerKind {
        self.built_in.unwrap_or(ControllerKind::Aimd)
    }

    fn apply_options(&mut self, instances: f64) {
        self.patience = Patience::of(&self.applied_options());
        self.pace.configure(&self.options, self.kind(), instances);
    }

    fn configure_reserve(&mut self) {
        if self.options.reserve > 0.0 || self.reserve.is_some() {
            self.reserve.get_or_insert_default().share = self.options.reserve;
        }
    }

    fn choose_path(&mut self) {
        self.is_pace_alone = self.set_limits.is_unused() && !self.heeds_quotas();
    }

    /// Whether it matters what else a success says. AIMD and CUBIC leave that to the reserve, which
    /// the first interactive call brings into play if no option has.
    #[inline]
    pub fn heeds_quotas(&self) -> bool {
        self.reserve.is_some()
            || !matches!(self.built_in, Some(ControllerKind::Aimd | ControllerKind::Cubic))
    }

    /// Tells the controller of an event.
    #[inline(always)]
    fn tell<R>(
        &mut self,
        now: Time,
        event: impl FnOnce(&mut dyn Controller, &mut Context) -> R,
    ) -> R {
        let mut context = Context {
            instance_count: self.instance_count,
            now,
            options: &self.options,
            pace: &mut self.pace,
            steps: &mut self.steps,
            untold: &mut self.untold,
            reserve: self.reserve.as_deref(),
        };
        event(&mut *self.controller, &mut context)
    }

    #[inline]
    fn candidate(&self, now: Time, cost: u32) -> Candidate {
        Candidate { now, cost, in_flight: self.in_flight }
    }
}
