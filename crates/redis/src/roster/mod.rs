//! A fleet's store in Redis, as one member sees it.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::time::Duration;

use quotapace_core::fleet::{
    Allotment, BEATS_TO_EXPIRE, Claim, Heartbeat, MEMORY, Reply, Row, Stage,
};
use quotapace_core::{Counts, Limit, Rate, Time};

use crate::Error;
use crate::keys::Keys;
use crate::link::Link;
use crate::script::{Invocation, Script, millis};

static HEARTBEAT: LazyLock<Script> = LazyLock::new(|| {
    Script::new(&[
        include_str!("common.lua"),
        include_str!("rows.lua"),
        include_str!("news.lua"),
        include_str!("claims.lua"),
        include_str!("heartbeat.lua"),
    ])
});

/// What `heartbeat.lua` returns: the fields of a [`Reply`].
type Answer = (u64, [i64; 5], bool, Option<f64>, Lesson, u64, u64, i64, Vec<[u64; 2]>);
type Lesson = (Option<Vec<u8>>, Option<u64>);

/// One member's place on the roster.
pub(crate) struct Seat {
    pub link: Link,
    pub keys: Keys,
    pub period: Duration,
    id: String,
}

impl Seat {
    /// Checks the URL and the name. The first exchange connects.
    pub fn new(url: &str, kind: &str, name: &str, period: Duration) -> Result<Self, Error> {
        // Random, since containers share process numbers and one process may hold many members.
        let process = std::process::id();
        let id = format!("{process}-{:016x}", RandomState::new().hash_one(process));
        Ok(Self { link: Link::new(url)?, keys: Keys::new(kind, name)?, period, id })
    }

    /// As `Roster::exchange` in the core.
    pub async fn exchange(&self, heartbeat: &Heartbeat, timeout: Duration) -> Result<Reply, Error> {
        let (now_us, others, remembered, rate, lesson, paused_ms, resumed_us, saved_us, allotments) =
            self.link.run::<Answer>(&self.script(heartbeat), timeout).await?;
        let time = |micros| Time::ZERO + Duration::from_micros(micros);
        Ok(Reply {
            now: time(now_us),
            others: Row(others),
            remembered,
            learned_rate: rate.map(Rate::per_minute),
            lesson: lesson.0.zip(lesson.1.map(time)),
            paused_until: Time::ZERO + Duration::from_millis(paused_ms),
            resumed_at: time(resumed_us),
            saved_secs: saved_us as f64 / 1e6,
            allotments: allotments
                .into_iter()
                .map(|[room, turn]| Allotment { room, turn })
                .collect(),
        })
    }

    /// Redis takes only the first of a member's sign-offs. If none arrives, the seat expires.
    pub async fn sign_off(&self, farewell: &Heartbeat) {
        let _: Result<(), _> = self.link.run(&self.script(farewell), self.period).await;
    }

    /// The same without a runtime.
    pub fn sign_off_blocking(&self, farewell: &Heartbeat) {
        self.link.run_blocking(&self.script(farewell));
    }

    fn script(&self, heartbeat: &Heartbeat) -> Invocation {
        let Heartbeat { stage, row, wanted, learned_rate, lesson, pause, draw, claims } = heartbeat;
        let left = format!("left:{}", self.id);
        let mut keys = ["rows", "expiries", "news", &left].map(|part| self.keys.get(part)).to_vec();
        keys.extend(claims.iter().flat_map(|claim| self.keys_of(claim.limit)));
        let stage = match stage {
            Stage::Joining => "joining",
            Stage::Staying => "staying",
            Stage::Leaving => "leaving",
        };
        let text =
            |number: Option<f64>| number.map(|number| number.to_string()).unwrap_or_default();
        let mut script = HEARTBEAT.on(&keys);
        script.arg(&self.id).arg(stage);
        script.arg(&[self.period, self.period * BEATS_TO_EXPIRE, MEMORY].map(millis));
        script.arg(&row.0).arg(wanted);
        script
            .arg(text(learned_rate.map(Rate::as_per_minute)))
            .arg(lesson.as_deref().unwrap_or_default());
        script.arg(pause.resumes).arg(millis(pause.left)).arg(pause.resumed_at.as_nanos() / 1000);
        script.arg(text(draw.map(|draw| draw.secs * 1e6)));
        script.arg(text(draw.map(|draw| draw.most_saved_secs * 1e6)));
        for Claim { limit, held, wanted, due, ends_in } in claims {
            script.arg(&[limit.amount(), limit.window().map_or(0, millis), *held, *wanted, *due]);
            script.arg(ends_in.map_or(0, millis));
        }
        script
    }

    fn keys_of(&self, limit: Limit) -> [String; 3] {
        let window = limit.window().map_or(0, millis);
        let counts = match limit.counts() {
            Counts::Requests => "requests",
            Counts::Units => "units",
            Counts::InFlight => "in-flight",
        };
        ["claims", "expiries", "turn"]
            .map(|part| self.keys.get(&format!("limit:{counts}:{window}:{part}")))
    }
}
