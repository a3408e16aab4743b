/// Whether a redirect between these URLs [may lead to the request's result](crate::Answer::is_redirected).
/// Only one to the same path and query at another server is known to be the request itself.
///
/// ```
/// use quotapace_http::may_lead_to_result;
///
/// assert!(may_lead_to_result("https://a.test/orders", "https://a.test/orders/7"));
/// assert!(may_lead_to_result("https://a.test/orders", "https://a.test/orders"));
/// assert!(!may_lead_to_result("https://a.test/orders?x#y", "https://b.test/orders?x"));
/// ```
pub fn may_lead_to_result(from: &str, to: &str) -> bool {
    let ((origin, target), (new_origin, new_target)) = (parts(from), parts(to));
    origin == new_origin || target != new_target
}

/// The origin and the target of a URL in its standard form.
fn parts(url: &str) -> (&str, &str) {
    let url = url.split_once('#').map_or(url, |(url, _)| url);
    url.split_at(url.match_indices('/').nth(2).map_or(url.len(), |(path, _)| path))
}
