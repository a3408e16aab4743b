//! What comes back from Redis.

#[path = "../../../crates/redis/src/allowance/record.rs"]
#[expect(dead_code, reason = "the store uses the rest")]
mod record;

use std::time::Duration;

use quotapace_core::allowance::AllowanceOptions;
use quotapace_core::fleet::{Allotment, HEARTBEAT, Member, Reply, Roster, Row, Sharing};
use quotapace_core::{Feedback, Options, Rate, Time};

use crate::calls::{Caller, usual_answers};
use crate::http;

/// Replies of 14 words each. After them a member works again, once its store is sound.
pub fn replies(bytes: &[u8]) {
    let limits = "900 requests/min, 5 in flight".parse().unwrap();
    let words: Vec<_> = bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect();
    for options in [Options::default(), Options { limits, ..Options::aimd() }] {
        let replies = words.as_chunks::<14>().0.iter().map(|word| Reply {
            now: Time::from_nanos(word[0]),
            others: Row(std::array::from_fn(|column| word[1 + column] as i64)),
            remembered: word[0] % 2 == 0,
            // A fleet may truly be that slow.
            learned_rate: Some(f64::from_bits(word[6]))
                .filter(|rate| !(*rate > 0.0 && *rate < 1.0))
                .map(Rate::per_minute),
            lesson: Some((bytes.into(), Time::ZERO)),
            paused_until: Time::from_nanos(word[7]),
            resumed_at: Time::from_nanos(word[8]),
            saved_secs: word[9] as i64 as f64 / 1e6,
            allotments: [10, 12].map(|at| Allotment { room: word[at], turn: word[at + 1] }).into(),
        });
        let (mut caller, mut member) = member(options);
        for reply in replies {
            member.heartbeat(&mut caller.limiter, caller.now);
            member.on_reply(&mut caller.limiter, caller.now, &reply);
            caller.now = caller.now + HEARTBEAT;
        }
        let mut roster = Roster::new(HEARTBEAT);
        (0..8).for_each(|_| beat(&mut caller, &mut member, &mut roster, 0));
        let wait = caller.call([Feedback::accepted(); 2]);
        assert!(wait < Duration::from_secs(2 * 86_400), "{}", caller.limiter.status(caller.now));
    }
}

/// A member that met these [responses](http::responses) teaches a newcomer, whose calls go on.
pub fn lesson(text: &str) {
    let mut roster = Roster::new(HEARTBEAT);
    let (mut teacher, mut first) = member(Options::default());
    beat(&mut teacher, &mut first, &mut roster, 0);
    teacher.call(http::answers(text).into_iter().cycle().take(40));
    beat(&mut teacher, &mut first, &mut roster, 0);

    let (mut pupil, mut second) = member(Options::default());
    pupil.now = teacher.now;
    beat(&mut pupil, &mut second, &mut roster, 1);
    assert!(pupil.call(usual_answers()) < Duration::from_secs(64 * 86_400));
}

/// A stored allowance has a rate within its bounds, and can be stored again.
pub fn allowance(text: &str) {
    let (options, now) = (AllowanceOptions::default(), Time::from_secs(1_800_000_000));
    let Some(record) = record::Record::read(text, &options) else { return };
    let before = record.allowance.at(&options, now);
    let mut after = before;
    after.on_healthy(&options);
    after.on_overload(&options, now);
    assert!((options.min_units_per_minute..=options.max_units_per_minute).contains(&after.rate));
    assert!(after.tokens <= after.capacity(&options), "{after:?}");
    after.wait_for(&options, 1);
    let stored = record::Change::between(&before, &after, &options).rate_text;
    assert!(record::Record::read(&format!("0 0 {stored}"), &options).is_some());
}

fn member(options: Options) -> (Caller, Member) {
    let caller = Caller::new(options);
    let member = Member::new(&caller.limiter, caller.now, Sharing::Demand, HEARTBEAT);
    (caller, member)
}

fn beat(caller: &mut Caller, member: &mut Member, roster: &mut Roster, id: u64) {
    caller.now = caller.now + HEARTBEAT;
    let heartbeat = member.heartbeat(&mut caller.limiter, caller.now);
    let reply = roster.exchange(caller.now, id, &heartbeat);
    member.on_reply(&mut caller.limiter, caller.now, &reply);
}
