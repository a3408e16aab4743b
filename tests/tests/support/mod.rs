//! Runs the real program.

#![allow(dead_code, reason = "each test file uses a part of this")]

use std::process::Command;

pub fn quotapace() -> Command {
    Command::new(env!("CARGO_BIN_EXE_quotapace-under-test"))
}

pub struct Finished {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(args: &[&str]) -> Finished {
    let output = quotapace().args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished {
        success: output.status.success(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// The output of a command that must succeed, run with `--json`.
#[track_caller]
pub fn json(args: &[&str]) -> serde_json::Value {
    let finished = run(&[args, &["--json"]].concat());
    assert!(finished.success, "{}", finished.stderr);
    serde_json::from_str(&finished.stdout).unwrap()
}

/// Checks that a command fails, prints nothing, and has each of `parts` in its message.
#[track_caller]
pub fn refused(args: &[&str], parts: &[&str]) {
    let finished = run(args);
    assert!(!finished.success && finished.stdout.is_empty(), "{args:?} gave {}", finished.stdout);
    for part in parts {
        assert!(finished.stderr.contains(part), "{:?} lacks {part:?}", finished.stderr);
    }
}

/// A file that is deleted on drop.
pub fn file(content: impl AsRef<[u8]>) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, content).unwrap();
    path
}
