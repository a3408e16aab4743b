//! Requests and responses, as text with the head and the body apart by an empty line.

use std::time::{Duration, UNIX_EPOCH};

use http::{HeaderMap, HeaderName, Method, Uri};
use quotapace_core::{ControllerKind, Feedback, Options, Outcome};
use quotapace_http::{Outgoing, Plan, Provider, Wishes};
use quotapace_planner::response::explain;

use crate::calls::{Caller, usual_answers};

/// No quota's window is longer.
const LONGEST_WAIT: Duration = Duration::from_secs(32 * 86_400);

/// Responses apart by `|`, each after its provider's name. Whatever they say, calls go on.
pub fn responses(text: &str) {
    let answers = answers(text);
    for controller in [ControllerKind::Learner, ControllerKind::Cubic] {
        let mut caller = Caller::new(Options { controller, ..Options::default() });
        let junk = answers.iter().copied().cycle().take(16);
        let wait = caller.call(junk.chain(usual_answers()));
        assert!(wait <= LONGEST_WAIT, "a call waited {wait:?} after {answers:#?}");
    }
}

pub fn answers(text: &str) -> Vec<Feedback> {
    let read = |text: &str| {
        let (provider, response) = text.split_once(' ')?;
        let now = UNIX_EPOCH + Duration::from_secs(1_800_000_000);
        let explained =
            explain(response, provider.parse().unwrap_or(Provider::Standard), now).ok()?;
        let feedback = explained.reading.feedback;
        let amounts = feedback.quotas().flat_map(|quota| [Some(quota.remaining), quota.limit]);
        assert!(amounts.flatten().all(|amount| amount.is_finite() && amount >= 0.0));
        assert!(explained.wait() < Some(Duration::from_secs(1 << 31)));
        assert!(explained.facts().iter().all(|(_, fact)| !fact.contains(char::is_control)));
        Some(feedback)
    };
    text.split('|').filter_map(read).collect()
}

/// A method and a URL, then headers and a body.
pub fn request(text: &str) {
    let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let mut words = head.split_whitespace();
    let (Some(Ok(method)), Some(Ok(uri))) =
        (words.next().map(str::parse::<Method>), words.next().map(str::parse::<Uri>))
    else {
        return;
    };
    let header = |line: &str| {
        let (name, value) = line.split_once(':')?;
        Some((name.parse::<HeaderName>().ok()?, value.trim().parse().ok()?))
    };
    let mut headers: HeaderMap = head.lines().skip(1).take(99).filter_map(header).collect();
    let cost = Wishes::take(&mut headers).unwrap_or_default().cost;
    assert!(!Wishes::are_in(&headers));

    let request = Outgoing::new(&method, &uri, &headers, body.as_bytes());
    let plan = Plan::new(&request, None, cost, Options::default);
    assert!(cost.is_some() || plan.cost().units > 0, "a call would pass unpaced");
    if !Plan::reads_body_of(&request) {
        let without = Plan::new(&Outgoing { body: b"", ..request }, None, cost, Options::default);
        assert_eq!((without.cost(), without.model()), (plan.cost(), plan.model()));
    }
}

/// A model's answer gives one cost, however it is cut into pieces.
pub fn usage(body: &[u8]) {
    for path in ["/v1/messages", "/m:generateContent"] {
        let (uri, headers) = (Uri::from_static(path), HeaderMap::new());
        let request = Outgoing::new(&Method::POST, &uri, &headers, br#"{"model":"m","input":""}"#);
        let plan = Plan::new(&request, None, None, Options::default);
        let costs = [1, 7, usize::MAX].map(|piece_len| {
            let mut usage = plan.usage(Outcome::Accepted).unwrap();
            body.chunks(piece_len).filter_map(|piece| usage.watch(piece)).last().unwrap_or(0)
        });
        assert!(costs.iter().all(|&cost| cost == costs[0] && cost <= 60_000_000), "{costs:?}");
    }
}
