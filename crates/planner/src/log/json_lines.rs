//! JSON Lines: an object on each line, whose fields are columns by their dotted paths.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::names::MAX_NAME_CHARS;

/// Each level is parsed anew, so a bound on them keeps the time linear.
pub(super) const MAX_DEPTH: usize = 8;

/// Whether the start of a `.json` file is that of a log, and not of a single document.
pub fn is_json_lines(start: &str) -> bool {
    let mut lines = start.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_whole =
        |line: &str| line.trim_start_matches('\u{feff}').starts_with('{') && line.ends_with('}');
    lines.next().is_some_and(is_whole) && lines.next().is_some_and(|line| line.starts_with('{'))
}

pub(super) fn is_object(line: &str) -> bool {
    fields(line, &mut |_, _| ()).is_some()
}

/// Calls `visit` with the path and the text of each field; `None` if the line is no object.
/// Numbers stay as written, since a float would round a time in nanoseconds.
pub(super) fn fields<'a>(line: &'a str, visit: &mut dyn FnMut(&str, Cow<'a, str>)) -> Option<()> {
    walk(line, &mut String::new(), 1, visit)
}

fn walk<'a>(
    object: &'a str,
    path: &mut String,
    depth: usize,
    visit: &mut dyn FnMut(&str, Cow<'a, str>),
) -> Option<()> {
    let parent = path.len();
    for (key, value) in serde_json::from_str::<BTreeMap<String, &RawValue>>(object).ok()? {
        path.truncate(parent);
        path.push_str(&key);
        let text = value.get();
        match text.as_bytes()[0] {
            b'{' if depth < MAX_DEPTH && path.len() < MAX_NAME_CHARS => {
                path.push('.');
                walk(text, path, depth + 1, visit)?;
            }
            b'"' if !text.contains('\\') => visit(path, text[1..text.len() - 1].trim().into()),
            // Half of a surrogate pair, as a prompt that was cut short may end in, stays escaped.
            b'"' => visit(path, serde_json::from_str(text).unwrap_or(text.into())),
            b'n' => visit(path, "".into()),
            _ => visit(path, text.into()),
        }
    }
    Some(())
}
