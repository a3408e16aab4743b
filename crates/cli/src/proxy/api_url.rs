//! The one API that the proxy leads to, and how its URLs map to the proxy's.

use std::fmt::Display;
use std::net::SocketAddr;

use anyhow::{Context, bail, ensure};
use http::header::{Entry, LINK, LOCATION};
use http::uri::{Authority, PathAndQuery, Scheme};
use http::{HeaderMap, HeaderValue, StatusCode, Uri};

use super::failure::Failure;
use super::guard;

pub struct ApiUrl {
    scheme: Scheme,
    authority: Authority,
    /// As it was given.
    path: String,
}

impl ApiUrl {
    /// No error repeats `text`, which may hold a credential.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        const FORM: &str = "the URL must have the form https://host[:port][/path]";
        let uri: Uri = text.trim().parse().context(FORM)?;
        let (Some(scheme), Some(authority)) = (uri.scheme(), uri.authority()) else { bail!(FORM) };
        ensure!(
            uri.query().is_none() && !authority.as_str().contains('@'),
            "{FORM}; let your client send any login or query"
        );
        let (host, port) = (authority.host().to_ascii_lowercase(), authority.port_u16());
        let has_valid_port = port.is_some() || authority.as_str().len() == host.len();
        let usual_port = match scheme.as_str() {
            "https" => 443,
            "http" => 80,
            _ => bail!(FORM),
        };
        ensure!(has_valid_port && !host.is_empty(), FORM);
        let port = port.filter(|port| *port != usual_port);
        let authority = port.map_or(host.clone(), |port| format!("{host}:{port}")).parse()?;
        Ok(Self { scheme: scheme.clone(), authority, path: uri.path().into() })
    }

    pub fn authority(&self) -> &str {
        self.authority.as_str()
    }

    pub fn is_at(&self, address: SocketAddr) -> bool {
        guard::names(&self.authority, address)
    }

    /// Where to connect.
    pub fn origin(&self) -> Uri {
        self.with(PathAndQuery::from_static("/"))
    }

    /// The API's URL for what a client asked of the proxy. Only the path and the query carry over.
    pub fn of(&self, asked: &Uri) -> Result<Uri, Failure> {
        let target = asked.path_and_query().filter(|target| target.path().starts_with('/'));
        let target = target.ok_or_else(|| Failure::bad_request("the path must begin with /"))?;
        if self.prefix().is_empty() {
            return Ok(self.with(target.clone()));
        }
        if climbs(target.path()) {
            return Err(Failure::bad_request("a path with .. could leave the API's base path"));
        }
        let rest = target.as_str();
        let joined = match target.path() {
            "/" => [&self.path, rest.trim_start_matches('/')].concat(),
            _ => [self.prefix(), rest].concat(),
        };
        let too_long =
            |_| Failure::new(StatusCode::URI_TOO_LONG, "bad_request", "the URL is too long");
        Ok(self.with(joined.try_into().map_err(too_long)?))
    }

    /// Has an answer's links to the API lead to `proxy`, or the next page would go unpaced.
    pub fn lead_back(&self, headers: &mut HeaderMap, proxy: &dyn Display) {
        if let Some(location) = headers.get_mut(LOCATION) {
            rewrite(location, |url| self.through(proxy, url));
        }
        if let Entry::Occupied(mut links) = headers.entry(LINK) {
            for line in links.iter_mut() {
                rewrite(line, |line| {
                    let mut pieces = line.split_inclusive('<');
                    let before = pieces.next()?.to_owned();
                    let each = |piece: &str| self.through(proxy, piece).unwrap_or(piece.into());
                    Some(pieces.map(each).fold(before, |line, piece| line + &piece))
                });
            }
        }
    }

    /// What a client of `proxy` needs in place of `text`, which begins with a URL. `None` if the same.
    fn through(&self, proxy: &dyn Display, text: &str) -> Option<String> {
        let Self { scheme, authority, .. } = self;
        let is_relative = text.starts_with('/') && !text.starts_with("//");
        let path = match is_relative {
            true => text,
            false => text.strip_prefix(&format!("{scheme}://{authority}"))?,
        };
        let is_whole = |rest: &&str| rest.is_empty() || rest.starts_with(['/', '?', '#', '>']);
        let Some(rest) = path.strip_prefix(self.prefix()).filter(is_whole) else {
            // The client would ask the proxy for it, and get a path below the base.
            return is_relative.then(|| format!("{scheme}://{authority}{text}"));
        };
        let rest = rest.strip_prefix('/').unwrap_or(rest);
        // With no origin before them, two slashes would name another host.
        let needs_origin = !is_relative || rest.starts_with('/');
        Some(if needs_origin { format!("http://{proxy}/{rest}") } else { format!("/{rest}") })
    }

    fn prefix(&self) -> &str {
        self.path.trim_end_matches('/')
    }

    fn with(&self, target: PathAndQuery) -> Uri {
        let mut parts = http::uri::Parts::default();
        parts.scheme = Some(self.scheme.clone());
        parts.authority = Some(self.authority.clone());
        parts.path_and_query = Some(target);
        Uri::from_parts(parts).expect("it has every part")
    }
}

/// Whether a server could read one of the segments as `..`.
fn climbs(path: &str) -> bool {
    let plain =
        path.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
    plain.split(['/', '\\', ';']).any(|segment| segment == "..")
}

fn rewrite(value: &mut HeaderValue, change: impl FnOnce(&str) -> Option<String>) {
    if let Some(changed) = value.to_str().ok().and_then(change).and_then(|it| it.try_into().ok()) {
        *value = changed;
    }
}
