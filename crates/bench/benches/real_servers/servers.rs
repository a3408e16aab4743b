//! The limiters that nobody here wrote.

use std::net::TcpStream;
use std::process::Command;

use quotapace_tests::{Process, RedisServer, eventually, start_nginx};
use tempfile::TempDir;

use Limit::{Express, Haproxy, Nginx};

const EXPRESS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/sdk/limited-server.js");

pub struct Server {
    pub name: &'static str,
    /// What it allows.
    pub calls_per_sec: f64,
    millis_per_call: u32,
    limit: Limit,
}

enum Limit {
    /// Directives for its `http` block.
    Nginx(&'static str),
    /// The options of express-rate-limit. Its fixed windows begin with a call.
    Express(&'static str),
    /// So many calls in 10 s, by an estimate from two fixed windows. Refused calls count too.
    Haproxy(u32),
}

#[rustfmt::skip]
pub const SERVERS: [Server; 11] = [
    server("nginx, 70 a second, 503", 70.0, 50,
        Nginx("limit_req_zone all zone=z:1m rate=70r/s; limit_req zone=z;")),
    server("nginx, 5 a second, 503", 5.0, 50,
        Nginx("limit_req_zone all zone=z:1m rate=5r/s; limit_req zone=z;")),
    server("nginx, 20 a second and a burst, 429", 20.0, 200,
        Nginx("limit_req_zone all zone=z:1m rate=20r/s; limit_req zone=z burst=20 nodelay;
               limit_req_status 429;")),
    server("nginx, 6 at once, 503", 12.0, 500,
        Nginx("limit_conn_zone all zone=z:1m; limit_conn z 6;")),
    server("express, 10 a second, draft 8 headers", 10.0, 50,
        Express(r#"{"windowMs": 1000, "limit": 10, "standardHeaders": "draft-8"}"#)),
    server("express, 50 in 5 s, draft 7 headers", 10.0, 50,
        Express(r#"{"windowMs": 5000, "limit": 50, "standardHeaders": "draft-7"}"#)),
    server("express, 30 in 2 s, draft 6 headers", 15.0, 50,
        Express(r#"{"windowMs": 2000, "limit": 30, "standardHeaders": "draft-6"}"#)),
    server("express, 200 in 10 s, X- headers", 20.0, 50,
        Express(r#"{"windowMs": 10000, "limit": 200, "legacyHeaders": true}"#)),
    server("express, 10 a second, no headers", 10.0, 50,
        Express(r#"{"windowMs": 1000, "limit": 10}"#)),
    server("express, 300 in 15 s, no headers", 20.0, 50,
        Express(r#"{"windowMs": 15000, "limit": 300}"#)),
    server("HAProxy, 200 in 10 s, 429", 20.0, 50, Haproxy(200)),
];

const fn server(name: &'static str, calls_per_sec: f64, millis: u32, limit: Limit) -> Server {
    Server { name, calls_per_sec, millis_per_call: millis, limit }
}

/// It is killed on drop.
pub struct Running {
    pub url: String,
    _processes: Vec<Process>,
    _folder: TempDir,
}

impl Server {
    pub async fn start(&self) -> Running {
        let mut express = Command::new("node");
        express.arg(EXPRESS).arg(self.millis_per_call.to_string());
        if let Express(options) = self.limit {
            express.arg(options);
        }
        let express = Process::spawn(&mut express);
        let behind = format!("127.0.0.1:{}", express.receive());
        let (folder, port) = (TempDir::new().unwrap(), RedisServer::free_port());
        let own = format!("127.0.0.1:{port}");
        let (address, processes) = match self.limit {
            Express(_) => (behind, vec![express]),
            Nginx(limit) => {
                let server = format!("listen {own}; location / {{ proxy_pass http://{behind}; }}");
                let http = format!("access_log off; {limit} server {{ {server} }}");
                (own, vec![express, start_nginx(folder.path(), port, &http).await])
            }
            Haproxy(calls) => {
                let haproxy = start_haproxy(&folder, &own, &behind, calls).await;
                (own, vec![express, haproxy])
            }
        };
        Running { url: format!("http://{address}"), _processes: processes, _folder: folder }
    }
}

async fn start_haproxy(folder: &TempDir, own: &str, behind: &str, calls: u32) -> Process {
    let settings = folder.path().join("haproxy.cfg");
    let text = format!(
        "global
           maxconn 1000
         listen api
           mode http
           bind {own}
           timeout connect 10s
           timeout client 1m
           timeout server 1m
           stick-table type ip size 1k expire 30s store http_req_rate(10s)
           http-request track-sc0 src
           http-request deny deny_status 429 if {{ sc_http_req_rate(0) gt {calls} }}
           server express {behind}\n"
    );
    std::fs::write(&settings, text).unwrap();
    let haproxy = Process::spawn(Command::new("haproxy").arg("-f").arg(settings));
    eventually("HAProxy listened", || TcpStream::connect(own).is_ok()).await;
    haproxy
}
