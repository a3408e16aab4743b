//! The state machine that joins bucket, queue and controller.

mod admission;
mod budget;
mod fleet;
mod lease;
mod report;

pub use admission::{Admission, Refusal, Release};
pub use lease::Lease;

use crate::bucket::Bucket;
use crate::control::{Control, Share};
use crate::queue::Queue;
use crate::{Controller, OptionError, Options, Time};

/// One instance's limiter. `W` is whatever the driver keeps for a waiting request.
///
/// The times given to it must never go back. Any call that takes `&mut self` may move
/// [`next_deadline`](Self::next_deadline).
pub struct LimiterCore<W> {
    options: Options,
    /// A count from a call or a source, which outranks `InstanceCount` from then on.
    live_count: Option<u32>,
    share: Share,
    rate: f64,
    bucket: Bucket,
    queue: Queue<W>,
    /// When the head of the queue is next looked at.
    grant_timer: Time,
    /// Whether the limiter held a request back since the controller's last decision.
    waited: bool,
    /// The running total that a fleet measures demand by.
    units_asked: i64,
    control: Control,
    /// Its place, from 0 to 1, among the instances that resume after a pause.
    stagger: f64,
    closed: bool,
}

impl<W> LimiterCore<W> {
    /// A limiter with a full bucket, at its share of the initial rate.
    pub fn new(options: Options, now: Time) -> Result<Self, OptionError> {
        options.validate()?;
        Ok(Self::with_valid(options, f64::from(options.instance_count), now))
    }

    /// A limiter that joins `count` running instances. As with
    /// [`set_instance_count`](Self::set_instance_count), the count may break the wait rule.
    pub fn joining(options: Options, count: u32, now: Time) -> Result<Self, OptionError> {
        options.validate()?;
        let mut limiter = Self::with_valid(options, f64::from(count.max(1)), now);
        limiter.set_instance_count(now, count)?;
        Ok(limiter)
    }

    fn with_valid(options: Options, divisor: f64, now: Time) -> Self {
        // A disabled limiter's rates are unchecked, and must not poison the bucket.
        let initial = Some(options.initial_units_per_minute)
            .filter(|rate| rate.is_finite() && *rate > 0.0)
            .unwrap_or(Options::default().initial_units_per_minute);
        let rate = initial / divisor;
        let control = Control::new(now, rate, options.controller);
        Self {
            options,
            live_count: None,
            share: Share::of(&options, divisor),
            rate,
            bucket: Bucket::full(now, rate, control.burst_secs(&options)),
            queue: Queue::new(),
            grant_timer: Time::NEVER,
            waited: false,
            units_asked: 0,
            control,
            stagger: 0.0,
            closed: false,
        }
    }

    /// Replaces the built-in controller, whatever later options name.
    pub fn set_controller(&mut self, controller: Box<dyn Controller>) {
        self.control.set_custom(controller);
    }

    /// Sets how soon after a pause the Learner resumes, so that instances do not all resume at once.
    /// The core has no source of chance: give each instance a random seed, or its own number.
    pub fn seed_stagger(&mut self, seed: u32) {
        // Multiples of the golden ratio spread consecutive numbers evenly.
        self.stagger = f64::from(seed.wrapping_mul(0x9e37_79b9)) / f64::from(u32::MAX);
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// This instance's rate, in units per minute.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The Learner's estimate of this instance's part of the quota, in units per minute. `None`
    /// under any other controller, and until the API has given it something to go by.
    pub fn estimate(&self) -> Option<f64> {
        self.control.learner()?.estimate()
    }

    /// The lowest and highest rate that this instance's share allows.
    pub fn rate_bounds(&self) -> (f64, f64) {
        (self.share.min_rate, self.share.max_rate)
    }

    /// The rate at which answers have been arriving.
    pub fn measured_rate(&self) -> f64 {
        self.control.measured_rate()
    }

    /// The units in the bucket; negative for a debt.
    pub fn tokens(&self, now: Time) -> f64 {
        self.bucket.tokens(now)
    }

    /// The most units that the bucket holds.
    pub fn capacity(&self) -> f64 {
        self.bucket.capacity()
    }

    /// The number of waiting requests.
    pub fn queue_len(&self) -> u32 {
        self.queue.len()
    }

    /// The end of the current pause.
    pub fn paused_until(&self, now: Time) -> Option<Time> {
        self.bucket.paused_until(now)
    }

    #[inline]
    fn set_rate(&mut self, now: Time, rate: f64) {
        self.rate = rate;
        self.bucket.set_rate(now, rate, self.control.burst_secs(&self.options));
        self.arm_grant_timer(now);
    }
}
