//! The structured `RateLimit` and `RateLimit-Policy` fields of the IETF drafts.

use std::time::Duration;

use sfv::{BareItem, Dictionary, FieldType, Item, List, ListEntry, Parameters, Parser};

use super::{Answer, values};
use crate::{QuotaHint, Reset};

/// Longer fields are ignored. Real ones name a few policies.
const FIELD_LIMIT: usize = 4096;

/// What `RateLimit` says of the policy with the least room.
pub(super) fn quota(answer: &Answer) -> Option<QuotaHint> {
    let text = field(answer, "ratelimit")?;
    match parse::<List>(&text) {
        Some(list) => named_policies(answer, &list),
        None => draft_07(answer, &parse(&text)?),
    }
}

/// `"min";r=41;t=17`, with the policy `"min";q=300;w=60`.
fn named_policies(answer: &Answer, list: &List) -> Option<QuotaHint> {
    let policies = list_field(answer, "ratelimit-policy");
    let hints = items(list).filter_map(|item| {
        let policy = items(&policies).find(|policy| name(policy) == name(item));
        let of_policy = |key| parameter(&policy?.params, key);
        // Room among the requests in flight says nothing about a rate.
        if policy.and_then(|policy| text(policy.params.get("qu")?)) == Some("concurrent-requests") {
            return None;
        }
        let either =
            |key, renamed| parameter(&item.params, key).or(parameter(&item.params, renamed));
        Some(QuotaHint {
            remaining: either("r", "a")?,
            limit: of_policy("q"),
            window: of_policy("w").and_then(window),
            reset: either("t", "w").and_then(more_room_in),
        })
    });
    hints.min_by(|a, b| a.remaining.total_cmp(&b.remaining).then(reset(b).cmp(&reset(a))))
}

/// `limit=300, remaining=41, reset=17`.
fn draft_07(answer: &Answer, dictionary: &Dictionary) -> Option<QuotaHint> {
    let member = |key| amount(&item(dictionary.get(key)?)?.bare_item);
    let limit = member("limit");
    Some(QuotaHint {
        remaining: member("remaining")?,
        limit,
        window: limit.and_then(|limit| window_of(answer, limit)),
        reset: member("reset").and_then(more_room_in),
    })
}

/// The window of an unnamed policy such as `300;w=60`. Early drafts append it to the limit.
pub(super) fn window_of(answer: &Answer, limit: f64) -> Option<Duration> {
    ["ratelimit-policy", "ratelimit-limit", "x-ratelimit-limit"].iter().find_map(|name| {
        items(&list_field(answer, name))
            .filter(|policy| amount(&policy.bare_item) == Some(limit))
            .find_map(|policy| window(parameter(&policy.params, "w")?))
    })
}

/// All lines of a field, joined.
fn field(answer: &Answer, name: &str) -> Option<Vec<u8>> {
    let lines: Vec<_> = answer.headers.get_all(name).iter().map(|line| line.as_bytes()).collect();
    Some(lines.join(&b',')).filter(|text| (1..=FIELD_LIMIT).contains(&text.len()))
}

fn list_field(answer: &Answer, name: &str) -> List {
    field(answer, name).and_then(|text| parse(&text)).unwrap_or_default()
}

fn parse<T: FieldType>(text: &[u8]) -> Option<T> {
    Parser::new(text).parse().ok()
}

fn items(list: &List) -> impl Iterator<Item = &Item> {
    list.iter().filter_map(item)
}

fn item(entry: &ListEntry) -> Option<&Item> {
    match entry {
        ListEntry::Item(item) => Some(item),
        ListEntry::InnerList(_) => None,
    }
}

fn name(item: &Item) -> Option<&str> {
    text(&item.bare_item)
}

fn text(item: &BareItem) -> Option<&str> {
    item.as_string().map(|string| string.as_str()).or(item.as_token().map(|token| token.as_str()))
}

fn parameter(parameters: &Parameters, key: &str) -> Option<f64> {
    amount(parameters.get(key)?)
}

fn amount(item: &BareItem) -> Option<f64> {
    let whole = item.as_integer().map(|integer| i64::from(integer) as f64);
    whole.or(item.as_decimal().map(f64::from)).filter(|amount| *amount >= 0.0)
}

fn window(secs: f64) -> Option<Duration> {
    values::from_secs(secs).filter(|window| !window.is_zero())
}

fn more_room_in(secs: f64) -> Option<Reset> {
    values::from_secs(secs).map(Reset::MoreRoomIn)
}

fn reset(hint: &QuotaHint) -> Option<Duration> {
    hint.reset.map(|(Reset::MoreRoomIn(wait) | Reset::FullIn(wait))| wait)
}
