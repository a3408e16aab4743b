//! Every fuzz target, in one program. `FUZZ_TARGET` names one, and `tests/fuzz/run` fuzzes it. Built
//! by plain `cargo run`, it replays the input on standard input.

#![cfg_attr(fuzzing, no_main)]

mod calls;
mod fleet;
mod http;
mod options;
mod planner;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").unwrap_or_default().as_str() {
        "allowance" => |bytes| fleet::allowance(&text(bytes)),
        "fleet" => fleet::replies,
        "lesson" => |bytes| fleet::lesson(&text(bytes)),
        "limits" => |bytes| options::limits(&text(bytes)),
        "link" => |bytes| planner::link(&text(bytes)),
        "log" => planner::log,
        "race" => |bytes| planner::race(&text(bytes)),
        "request" => |bytes| http::request(&text(bytes)),
        "response" => |bytes| http::responses(&text(bytes)),
        "serde" => options::serde,
        "settings" => options::settings,
        "timespan" => |bytes| options::timespan(&text(bytes)),
        "typed" => |bytes| planner::typed(&text(bytes)),
        "usage" => http::usage,
        other => panic!("FUZZ_TARGET is {other:?}, but must name a file in tests/fuzz/seeds"),
    });

fn text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(bytes)
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

#[cfg(not(fuzzing))]
fn main() -> std::io::Result<()> {
    let mut bytes = Vec::new();
    std::io::copy(&mut std::io::stdin(), &mut bytes).map(|_| TARGET(&bytes))
}
