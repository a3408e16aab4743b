use std::process::Command;

use tempfile::TempDir;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The wheel and the tarball of `./dev package`, installed beside a copy of `tests/sdk`.
#[derive(Debug)]
pub struct Packages(TempDir);

impl Packages {
    /// Installs them in a folder that is removed on drop.
    pub fn install() -> Self {
        let folder = TempDir::new().unwrap();
        let mut install = Command::new(format!("{ROOT}/tests/sdk/run"));
        install.args(["install", &format!("{ROOT}/target/packages")]).arg(folder.path());
        assert!(install.status().unwrap().success(), "run ./dev package first");
        Self(folder)
    }

    /// What runs a Python or JavaScript file of `tests/sdk`.
    pub fn script(&self, name: &str) -> Command {
        let python = format!("{ROOT}/tests/sdk/.venv/bin/python");
        let mut command = Command::new(if name.ends_with(".py") { &python } else { "node" });
        command.arg(name).current_dir(self.0.path().join("project"));
        command.env("PYTHONPATH", self.0.path().join("site")).env("no_proxy", "127.0.0.1");
        command
    }
}
