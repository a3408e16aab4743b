//! The headers that end at the proxy.

use http::header::{ACCEPT_ENCODING, CONNECTION, CONTENT_LENGTH, TE};
use http::{HeaderMap, HeaderName, HeaderValue};
use quotapace_http::Wishes;

use super::failure::Failure;

/// Leaves a request the headers that are meant for the API.
pub fn take_from_request(headers: &mut HeaderMap) -> Result<Wishes, Failure> {
    let (mut has_wishes, mut takes_trailers, mut takes_unreadable) = (false, false, false);
    for (name, value) in &*headers {
        match name.as_str() {
            own if Wishes::HEADERS.contains(&own) => has_wishes = true,
            own if own.starts_with("quotapace-") => {
                let known = Wishes::HEADERS.join(" and ");
                return Err(Failure::bad_request(format!("its only headers are {known}")));
            }
            "te" => takes_trailers |= items(value).any(|it| it.eq_ignore_ascii_case("trailers")),
            "accept-encoding" => takes_unreadable |= !items(value).all(is_readable_coding),
            _ => {}
        }
    }
    let wishes = if has_wishes { Wishes::take(headers) } else { Ok(Wishes::default()) };
    remove_hops(headers, |name| name == "expect");
    if takes_trailers {
        headers.insert(TE, HeaderValue::from_static("trailers"));
    }
    if takes_unreadable {
        let offered = headers.get_all(ACCEPT_ENCODING).iter().flat_map(items);
        let kept: Vec<_> = offered.filter(|coding| is_readable_coding(coding)).collect();
        let kept = if kept.is_empty() { "identity".into() } else { kept.join(", ") };
        headers.insert(ACCEPT_ENCODING, kept.try_into().expect("its parts were a header's"));
    }
    wishes.map_err(|error| Failure::bad_request(error.to_string()))
}

/// The limiter reads refusals and usage through gzip alone.
fn is_readable_coding(item: &str) -> bool {
    let coding = item.split(';').next().unwrap_or_default().trim_end();
    ["gzip", "identity"].iter().any(|known| coding.eq_ignore_ascii_case(known))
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
