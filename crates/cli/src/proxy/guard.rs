//! Which requests the proxy takes at all.

use std::net::SocketAddr;

use http::request::Parts;
use http::uri::Authority;
use http::{Method, StatusCode};

use super::failure::Failure;

/// Lets through what a program on this machine meant for the proxy at `own`.
pub fn check(request: &Parts, own: SocketAddr) -> Result<(), Failure> {
    let forbidden = |why| Err(Failure::new(StatusCode::FORBIDDEN, "forbidden", why));
    let unsupported = |why| Err(Failure::new(StatusCode::NOT_IMPLEMENTED, "unsupported", why));
    // As HTTP_PROXY, it would hand the API what was meant for other sites.
    if request.method == Method::CONNECT
        || request.uri.authority().is_some_and(|it| !names(it, own))
    {
        return forbidden("it leads to one API; use it as the base URL, and not as HTTP_PROXY");
    }
    for (name, value) in &request.headers {
        let value = value.as_bytes();
        match name.as_str() {
            // A page cannot remove these. Node's fetch sends only Sec-Fetch-Mode.
            "origin" | "sec-fetch-site" => {
                return forbidden(
                    "it takes no request with Origin or Sec-Fetch-Site, which browsers send",
                );
            }
            // A page whose own name has been pointed at 127.0.0.1 may send neither.
            "host" if !Authority::try_from(value).is_ok_and(|it| is_loopback(it.host())) => {
                return forbidden("the Host must be 127.0.0.1 or localhost");
            }
            "upgrade" if value.eq_ignore_ascii_case(b"websocket") => {
                return unsupported("it does not carry WebSockets");
            }
            "transfer-encoding" if !value.eq_ignore_ascii_case(b"chunked") => {
                return unsupported("the only Transfer-Encoding that it takes is chunked");
            }
            _ => {}
        }
    }
    Ok(())
}

pub fn names(authority: &Authority, own: SocketAddr) -> bool {
    is_loopback(authority.host()) && authority.port_u16() == Some(own.port())
}

pub fn is_loopback(host: &str) -> bool {
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| host.eq_ignore_ascii_case(known))
}
