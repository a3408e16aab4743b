use quotapace_core::fleet::{BEATS_TO_EXPIRE, HEARTBEAT, Member, Roster, Sharing};
use quotapace_core::{LimiterCore, Time};

use crate::request::Request;

type Limiter = LimiterCore<Request>;

// The lane sends the heartbeats as each second begins.
const _: () = assert!(HEARTBEAT.as_millis() == 1000);

/// A lane's instances as the members of a fleet, around a store that answers at once.
pub(super) struct Fleet {
    sharing: Sharing,
    roster: Roster,
    /// By instance.
    members: Vec<Member>,
}

impl Fleet {
    pub fn new(sharing: Sharing) -> Self {
        Self { sharing, roster: Roster::new(HEARTBEAT), members: Vec::new() }
    }

    /// One heartbeat of every member. A member that is told of a pause hurries its own.
    pub fn beat(&mut self, now: Time, limiters: &mut [Limiter]) {
        let instances = 0..self.members.len();
        let (paused, others): (Vec<_>, Vec<_>) =
            instances.partition(|&instance| limiters[instance].paused_until(now).is_some());
        for instance in paused.into_iter().chain(others) {
            self.beat_one(now, instance, &mut limiters[instance]);
        }
    }

    /// Signs off the members that have no limiter any more, and lets the new limiters join.
    pub fn resize(&mut self, now: Time, limiters: &mut [Limiter]) {
        let is_new = self.members.is_empty();
        for instance in limiters.len()..self.members.len() {
            self.roster.exchange(now, instance as u64, None);
        }
        self.members.truncate(limiters.len());
        for (instance, limiter) in limiters.iter_mut().enumerate().skip(self.members.len()) {
            self.join(now, instance, limiter);
        }
        // A run opens on a fleet whose members have already made room for each other.
        if is_new {
            (0..BEATS_TO_EXPIRE).for_each(|_| self.beat(now, limiters));
        }
    }

    /// Joins `limiter` as `instance`, whose last member signs off.
    pub fn join(&mut self, now: Time, instance: usize, limiter: &mut Limiter) {
        let look = self.roster.exchange(now, instance as u64, None);
        let member = Member::join(limiter, now, self.sharing, &look);
        match self.members.get_mut(instance) {
            Some(last) => *last = member,
            None => self.members.push(member),
        }
        self.beat_one(now, instance, limiter);
    }

    fn beat_one(&mut self, now: Time, instance: usize, limiter: &mut Limiter) {
        let member = &mut self.members[instance];
        let heartbeat = member.heartbeat(limiter, now);
        let reply = self.roster.exchange(now, instance as u64, Some(&heartbeat));
        member.on_reply(limiter, now, &reply);
    }
}
