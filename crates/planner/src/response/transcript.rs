//! A response as `curl -i` prints it.

use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use quotapace_core::options::text::quoted;

/// Far more than any HTTP client accepts.
const MAX_HEADERS: usize = 1000;

pub struct Transcript<'a> {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: &'a str,
}

/// The last response in `text`: curl prints interim answers, a proxy's and redirects before it.
pub fn parse(text: &str) -> Result<Transcript<'_>, String> {
    let mut response = parse_first(text.trim_start_matches('\u{feff}').trim_start())?;
    while status(first_line(response.body.trim_start()).0).is_some() {
        response = parse_first(response.body.trim_start())?;
    }
    Ok(response)
}

fn parse_first(text: &str) -> Result<Transcript<'_>, String> {
    let (line, mut rest) = first_line(text);
    let status = status(line).ok_or_else(|| {
        let found = if line.is_empty() { "nothing".into() } else { quoted(line) };
        format!("expected a status line such as \"HTTP/1.1 429\", as curl -i prints it, but found {found}")
    })?;
    let mut headers = HeaderMap::new();
    loop {
        let line;
        (line, rest) = first_line(rest);
        if line.is_empty() {
            return Ok(Transcript { status, headers, body: rest });
        }
        if headers.len() == MAX_HEADERS {
            return Err(format!("the response has more than {MAX_HEADERS} headers"));
        }
        let (name, value) = header(line).ok_or_else(|| {
            format!("{} is not a header; an empty line must come before the body", quoted(line))
        })?;
        headers.append(name, value);
    }
}

/// A line may end in CR, in LF, or in LF after any number of CRs.
fn first_line(text: &str) -> (&str, &str) {
    let (line, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
    let past_newline = rest.trim_start_matches('\r').strip_prefix('\n');
    (line.trim(), past_newline.or(rest.get(1..)).unwrap_or_default())
}

fn status(line: &str) -> Option<StatusCode> {
    line.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    Some((name.trim().parse().ok()?, HeaderValue::from_bytes(value.trim().as_bytes()).ok()?))
}
