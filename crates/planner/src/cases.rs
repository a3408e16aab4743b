//! A few worlds that each make one point.

use quotapace_sim::Scenario;
use quotapace_sim::scenario::Param;

/// A named world. Its words say what it is and where to look, and leave the outcome to the race.
#[derive(Debug, PartialEq, Eq)]
pub struct Case {
    /// Its key in a link.
    pub key: &'static str,
    /// Its name for people.
    pub title: &'static str,
    /// What is going on, and what to look at.
    pub guide: &'static str,
    /// Each parameter's name and text.
    parts: &'static [(&'static str, &'static str)],
}

/// Every case.
pub static CASES: [Case; 5] = [
    Case {
        key: "two-limits",
        title: "Two limits at once",
        guide: "Anthropic limits both tokens and requests, and from 4:00 this job’s calls are four \
                times the size. Under each lane of the chart, see which limit is full, and \
                when. In the live run, see which one binds.",
        parts: &[
            ("preset", "anthropic"),
            ("instances", "1"),
            ("costs", "400:5,1000:4,4000:1"),
            ("backlog", "18000000"),
            ("events", "240:costs:x4"),
        ],
    },
    Case {
        key: "in-flight",
        title: "A cap in flight",
        guide: "The API works on only 20 calls at a time, and no header says so. Each instance \
                has 60 workers. Compare the throttles, and in the live run see what the Learner \
                takes the cap for.",
        parts: &[
            ("instances", "1"),
            ("api-limits", "20 in flight"),
            ("latency", "2"),
            ("refusal-latency", "0.1"),
            ("latency-spread", "0.5"),
            ("backlog", "10000"),
            ("workers", "60"),
        ],
    },
    Case {
        key: "strays",
        title: "Stray 429s",
        guide: "One call in 200 is refused although there is room. A limiter that slows down for \
                each of those gives quota away. Compare the quota used, and how far each rate \
                stays under the dashed line.",
        parts: &[("instances", "1"), ("strays", "0.005"), ("backlog", "30000"), ("length", "900")],
    },
    Case {
        key: "interactive",
        title: "A batch beside interactive calls",
        guide: "A batch of 200 workers wants the whole of a quota that the headers state, while \
                people wait for calls of their own. A limiter lets theirs go first. Compare how \
                long they wait, and when the batch is done.",
        parts: &[
            ("instances", "1"),
            ("headers", "ietf"),
            ("costs", "1"),
            ("backlog", "30000"),
            ("workers", "200"),
            ("interactive", "60"),
        ],
    },
    Case {
        key: "workers",
        title: "Several workers on one key",
        guide: "Processes share one Anthropic key, and three of them take themselves for its only \
                user. Each can learn of the others from the API’s answers alone. Compare the \
                throttles, and when the work is done.",
        parts: &[
            ("preset", "anthropic"),
            ("instances", "1"),
            ("rivals", "3"),
            ("backlog", "20000000"),
        ],
    },
];

impl Case {
    /// The case with this key, in any letter case.
    pub fn named(key: &str) -> Option<&'static Self> {
        CASES.iter().find(|case| case.key.eq_ignore_ascii_case(key.trim()))
    }

    /// The case that `scenario` is. Its guide holds whatever the story, the sliders and the seed say.
    pub fn of(scenario: &Scenario) -> Option<&'static Self> {
        let Scenario { story, instances, quota, demand, seed, .. } = *scenario;
        let moved =
            |case: &Self| Scenario { story, instances, quota, demand, seed, ..case.world() };
        CASES.iter().find(|case| moved(case) == *scenario)
    }

    /// Its scenario.
    pub fn world(&self) -> Scenario {
        let mut scenario = Scenario::default();
        for (name, text) in [("story", "free")].iter().chain(self.parts) {
            let set = Param::named(name).and_then(|param| param.set(&mut scenario, text).ok());
            set.expect("a case's parts are well formed");
        }
        scenario
    }
}
