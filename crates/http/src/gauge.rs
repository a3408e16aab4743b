//! Headers that describe one quota together, found by the pattern of their names.

use std::time::Duration;

use quotapace_core::{Counts, QuotaHint, Reset};
use smallvec::SmallVec;

use crate::head::Head;
use crate::quota_line::{Role, Subject};
use crate::{ietf, values};

/// With no window to bear it out, a bare number of seconds beyond this may well be milliseconds.
const LONGEST_LIKELY_RESET: Duration = Duration::from_secs(3600);
/// The stems whose resets are defined in seconds, and in milliseconds.
const IETF_STEM: &str = "ratelimit";
const KUCOIN_STEM: &str = "gw-ratelimit";

/// A reset, as far as its unit is known.
#[derive(Clone, Copy)]
enum Delay {
    Sure(Duration),
    /// Up to an epoch, and its margin.
    Padded(Duration),
    /// Read as seconds. To believe that wrongly would stop all calls for hours.
    InDoubt(Duration),
}

pub(crate) struct Gauge<'a> {
    subject: Subject<'a>,
    /// The first line in each [`Role`].
    values: [Option<&'a str>; Role::COUNT],
}

pub(crate) fn gauges<'a>(head: &Head<'a>) -> SmallVec<[Gauge<'a>; 4]> {
    let mut gauges = SmallVec::<[Gauge; 4]>::new();
    for &(name, value) in head.quota_lines() {
        let Some((subject, role)) = Subject::of(name) else { continue };
        let place = gauges.iter().position(|gauge| gauge.subject.is(&subject));
        let place = place.unwrap_or_else(|| {
            gauges.push(Gauge { subject, values: Default::default() });
            gauges.len() - 1
        });
        gauges[place].values[role as usize].get_or_insert(value);
    }
    gauges
}

impl<'a> Gauge<'a> {
    /// `asked` is the wait that the answer names.
    pub fn quota(&self, head: &Head<'a>, asked: Option<Duration>) -> Option<QuotaHint> {
        let (remaining, _) = count(self.value(Role::Remaining)?);
        let (name, counts) = self.identity(head);
        let mut quota = QuotaHint::new(name, remaining?);
        quota.counts = counts;
        (quota.limit, quota.window) = self.limit_and_window(head);
        let refills =
            counts.is_some() && self.subject.is_of_a_bucket() && self.subject.window().is_none();
        let meaning = if refills { Reset::FullIn } else { Reset::MoreRoomIn };
        let delay = self.reset(head, quota.window, asked);
        // A wait that the server itself names has no padding to cut off.
        quota.is_reset_padded = matches!(delay, Some(Delay::Padded(delay)) if asked != Some(delay));
        let reset = delay.and_then(|delay| match delay {
            Delay::Sure(delay) | Delay::Padded(delay) => Some(delay),
            // If this is wrong, it costs one refusal.
            Delay::InDoubt(delay) if head.status < 400 => Some(delay / 1000),
            // Otherwise it is the refusal's wait, which the Learner retests as no quota backs it.
            Delay::InDoubt(delay) => asked.and(Some(delay)),
        });
        quota.reset = reset.map(meaning);
        Some(quota)
    }

    /// Its reset, if that may be a refusal's wait and [`quota`](Self::quota) does not give it.
    pub fn lone_reset(&self, head: &Head) -> Option<Duration> {
        let remaining = self.value(Role::Remaining).and_then(|value| count(value).0);
        match (self.reset(head, self.limit_and_window(head).1, None)?, remaining) {
            (Delay::Sure(delay) | Delay::Padded(delay), None)
            | (Delay::InDoubt(delay), None | Some(0.0)) => Some(delay),
            _ => None,
        }
    }

    /// Whether its names leave open which quota it is.
    pub fn is_nameless(&self) -> bool {
        self.subject.qualifier().is_none()
    }

    /// GitHub and Discord use the same headers for many quotas, and say which one this call drew on.
    fn identity(&self, head: &Head<'a>) -> (&'a str, Option<Counts>) {
        if let Some(name) = self.subject.qualifier() {
            return (name, self.subject.counts());
        }
        let stated = || head.first("x-ratelimit-resource").or(head.first("x-ratelimit-bucket"));
        match (self.subject.stem == "x-ratelimit").then(stated).flatten() {
            Some(name @ "graphql") => (name, Some(Counts::Units)),
            Some(name) => (name, Some(Counts::Requests)),
            None => (self.subject.stem, None),
        }
    }

    fn limit_and_window(&self, head: &Head) -> (Option<f64>, Option<Duration>) {
        let (limit, policies) = count(self.value(Role::Limit).unwrap_or_default());
        let in_policies = || {
            let policies = policies.map(Into::into).or_else(|| head.joined("ratelimit-policy"));
            ietf::window_in(&policies?, limit?)
        };
        (limit, self.subject.window().or_else(in_policies))
    }

    fn reset(
        &self,
        head: &Head,
        window: Option<Duration>,
        asked: Option<Duration>,
    ) -> Option<Delay> {
        let read = |role| {
            let text = values::first_line(self.value(role)?);
            let Some(delay) = values::bare_delay(text) else {
                let kind = if values::number(text).is_some() { Delay::Padded } else { Delay::Sure };
                return values::reset(text, &head.clock).map(kind);
            };
            let is_in_millis = role == Role::ResetInMillis
                || self.subject.stem == KUCOIN_STEM
                || asked.is_some_and(|asked| values::is_in_millis(delay, asked))
                || window.is_some_and(|window| delay > window.saturating_mul(2));
            let is_borne_out = window.is_some() || self.subject.stem == IETF_STEM;
            Some(match delay {
                _ if is_in_millis => Delay::Sure(delay / 1000),
                _ if is_borne_out || delay <= LONGEST_LIKELY_RESET => Delay::Sure(delay),
                _ => Delay::InDoubt(delay),
            })
        };
        [Role::ResetInMillis, Role::ResetAfter, Role::Reset].into_iter().find_map(read)
    }

    fn value(&self, role: Role) -> Option<&'a str> {
        self.values[role as usize]
    }
}

/// The number that a value begins with, and the whole value if policies or parameters follow, as
/// in `100;w=21600`.
fn count(value: &str) -> (Option<f64>, Option<&str>) {
    match value.bytes().position(|byte| matches!(byte, b',' | b';')) {
        Some(end) => (values::number(value[..end].trim_ascii()), Some(value)),
        None => (values::number(value), None),
    }
}
