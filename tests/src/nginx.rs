use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use crate::{Process, eventually};

/// Starts the nginx from `PATH` as one process, with its files in `folder` and `http` in the block
/// of that name, and waits until it listens on `port`.
pub async fn start_nginx(folder: &Path, port: u16, http: &str) -> Process {
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let settings = format!("{port}.conf");
    let text = format!(
        "daemon off; master_process off; pid {port}.pid; events {{ worker_connections 8192; }}
         http {{ {temporary} {http} }}"
    );
    std::fs::write(folder.join(&settings), text).unwrap();
    let mut nginx = Command::new("nginx");
    let nginx = Process::spawn(nginx.args(["-e", "errors", "-c", &settings, "-p"]).arg(folder));
    eventually("nginx listened", || TcpStream::connect(("127.0.0.1", port)).is_ok()).await;
    nginx
}
