//! Whose quota a request draws on.

use aws_lc_rs::digest::{Context, SHA256};
use http::request::Parts;

const HEADERS: [&str; 9] = [
    "authorization",
    "x-api-key",
    "api-key",
    "x-goog-api-key",
    "apikey",
    "private-token",
    "x-auth-token",
    "x-shopify-access-token",
    "ocp-apim-subscription-key",
];
const PARAMETERS: [&str; 4] = ["key", "api_key", "apikey", "access_token"];

/// A digest of the request's credentials, so that no table holds one and a long one takes no more
/// room. Empty if it has none.
pub fn key(request: &Parts) -> String {
    let in_headers = request.headers.iter().filter(|(name, _)| HEADERS.contains(&name.as_str()));
    let mut secrets: Vec<_> =
        in_headers.map(|(_, value)| without_scheme(value.as_bytes())).collect();
    // Beside a header, a parameter such as `key` more likely names what is asked for.
    if secrets.is_empty() {
        let pairs = request.uri.query().into_iter().flat_map(|query| query.split('&'));
        let pairs = pairs.filter_map(|pair| pair.split_once('='));
        let found = pairs.filter(|(name, _)| PARAMETERS.contains(name));
        secrets.extend(found.map(|(_, value)| value.as_bytes()));
    }
    if secrets.is_empty() {
        return String::new();
    }
    // Clients differ in the order of their headers, and some send one key in two.
    secrets.sort_unstable();
    secrets.dedup();
    let mut digest = Context::new(&SHA256);
    for secret in secrets {
        digest.update(secret);
        digest.update(b"\n");
    }
    let start = *digest.finish().as_ref().first_chunk().expect("a digest has 32 bytes");
    format!("{:032x}", u128::from_be_bytes(start))
}

/// `Bearer X`, `token X` and `X` are one credential.
fn without_scheme(value: &[u8]) -> &[u8] {
    let scheme = value.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    value[scheme..].strip_prefix(b" ").unwrap_or(value).trim_ascii()
}
