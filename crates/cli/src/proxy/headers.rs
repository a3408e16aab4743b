//! The headers that end at the proxy.

use http::header::{CONNECTION, CONTENT_LENGTH, TE};
use http::{HeaderMap, HeaderName, HeaderValue};
use quotapace::{Cost, Priority};

use super::failure::Failure;

/// What a request's own headers ask of the limiter.
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    pub priority: Option<Priority>,
    pub cost: Option<Cost>,
}

/// Leaves a request the headers that are meant for the API.
pub fn take_from_request(headers: &mut HeaderMap) -> Result<Wishes, Failure> {
    let mut wishes = Wishes::default();
    let mut takes_trailers = false;
    for (name, value) in &*headers {
        match name.as_str() {
            "quotapace-priority" => wishes.priority = Some(priority(value)?),
            "quotapace-cost" => wishes.cost = Some(cost(value)?),
            own if own.starts_with("quotapace-") => {
                let message = "its only headers are Quotapace-Priority and Quotapace-Cost";
                return Err(Failure::bad_request(message));
            }
            "te" => takes_trailers |= items(value).any(|it| it.eq_ignore_ascii_case("trailers")),
            _ => {}
        }
    }
    remove_hops(headers, |name| name == "expect" || name.starts_with("quotapace-"));
    if takes_trailers {
        headers.insert(TE, HeaderValue::from_static("trailers"));
    }
    Ok(wishes)
}

/// Leaves an answer the headers that are meant for the client.
pub fn take_from_answer(headers: &mut HeaderMap) {
    // The client would seek those services at the proxy's host.
    remove_hops(headers, |name| name == "alt-svc");
}

/// Removes what describes one connection (RFC 9110, 7.6.1), and what `is_also` names.
fn remove_hops(headers: &mut HeaderMap, is_also: impl Fn(&str) -> bool) {
    let mut hops: Vec<HeaderName> = Vec::new();
    for (name, value) in &*headers {
        match name.as_str() {
            "connection" => {
                let named = items(value).filter(|it| !it.eq_ignore_ascii_case("keep-alive"));
                hops.extend(named.filter_map(|name| name.parse::<HeaderName>().ok()));
            }
            "transfer-encoding" => hops.extend([name.clone(), CONTENT_LENGTH]),
            "keep-alive"
            | "proxy-authenticate"
            | "proxy-authorization"
            | "proxy-connection"
            | "te"
            | "upgrade" => hops.push(name.clone()),
            other if is_also(other) => hops.push(name.clone()),
            _ => {}
        }
    }
    for name in hops.iter().chain([&CONNECTION]) {
        headers.remove(name);
    }
}

fn items(list: &HeaderValue) -> impl Iterator<Item = &str> {
    list.to_str().unwrap_or_default().split(',').map(str::trim)
}

fn priority(value: &HeaderValue) -> Result<Priority, Failure> {
    match &*value.as_bytes().to_ascii_lowercase() {
        b"interactive" => Ok(Priority::Interactive),
        b"normal" => Ok(Priority::Normal),
        _ => Err(Failure::bad_request("Quotapace-Priority must be interactive or normal")),
    }
}

fn cost(value: &HeaderValue) -> Result<Cost, Failure> {
    let units = value.to_str().ok().and_then(|text| text.parse::<u32>().ok());
    units.map(Cost::from).ok_or_else(|| {
        Failure::bad_request(format!(
            "Quotapace-Cost must be a whole number from 0 to {}",
            u32::MAX
        ))
    })
}
