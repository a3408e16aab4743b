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
    /// The parts of a link that are its own.
    model: &'static str,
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
pub static SERVERS: [Server; 13] = [
    // nginx counts whole milliseconds, so it passes no more than 95% of the 70. With no burst, the
    // millisecond by which timers vary matters too.
    server("nginx, 70 a second, 503", 70.0, 50,
        Nginx("limit_req_zone all zone=z:1m rate=70r/s; limit_req zone=z;"),
        "bare503=1&apiLimits=1 requests/15ms bucket&delay=0.002&latencySpread=0.25"),
    server("nginx, 5 a second, 503", 5.0, 50,
        Nginx("limit_req_zone all zone=z:1m rate=5r/s; limit_req zone=z;"),
        "bare503=1&apiLimits=1 requests/200ms bucket&delay=0.002&latencySpread=0.25"),
    server("nginx, 20 a second and a burst, 429", 20.0, 200,
        Nginx("limit_req_zone all zone=z:1m rate=20r/s; limit_req zone=z burst=20 nodelay;
               limit_req_status 429;"),
        "noRetryAfter=1&api=bucket&window=1.05"),
    server("nginx, 6 at once, 503", 12.0, 500,
        Nginx("limit_conn_zone all zone=z:1m; limit_conn z 6;"),
        "bare503=1&apiLimits=6 in flight"),
    server("nginx, 3 quick calls at once, 503", 30.0, 100,
        Nginx("limit_conn_zone all zone=z:1m; limit_conn z 3;"),
        "bare503=1&apiLimits=3 in flight"),
    server("express, 10 a second, draft 8 headers", 10.0, 50,
        Express(r#"{"windowMs": 1000, "limit": 10, "standardHeaders": "draft-8"}"#),
        "window=1&headers=ietf"),
    server("express, 50 in 5 s, draft 7 headers", 10.0, 50,
        Express(r#"{"windowMs": 5000, "limit": 50, "standardHeaders": "draft-7"}"#),
        "window=5&headers=ietf"),
    server("express, 30 in 2 s, draft 6 headers", 15.0, 50,
        Express(r#"{"windowMs": 2000, "limit": 30, "standardHeaders": "draft-6"}"#),
        "window=2&headers=ietf"),
    server("express, 200 in 10 s, X- headers", 20.0, 50,
        Express(r#"{"windowMs": 10000, "limit": 200, "legacyHeaders": true}"#),
        "window=10&headers=github"),
    server("express, 20 a second, X- headers", 20.0, 50,
        Express(r#"{"windowMs": 1000, "limit": 20, "legacyHeaders": true}"#),
        "window=1&headers=github"),
    server("express, 10 a second, no headers", 10.0, 50,
        Express(r#"{"windowMs": 1000, "limit": 10}"#),
        "window=1&noRetryAfter=1"),
    server("express, 300 in 15 s, no headers", 20.0, 50,
        Express(r#"{"windowMs": 15000, "limit": 300}"#),
        "window=15&noRetryAfter=1"),
    server("HAProxy, 200 in 10 s, 429", 20.0, 50, Haproxy(200), "window=10&noRetryAfter=1"),
];

const fn server(
    name: &'static str,
    calls_per_sec: f64,
    millis_per_call: u32,
    limit: Limit,
    model: &'static str,
) -> Server {
    Server { name, calls_per_sec, millis_per_call, limit, model }
}

/// It is killed on drop.
pub struct Running {
    pub url: String,
    _processes: Vec<Process>,
    _folder: TempDir,
}

impl Server {
    /// The parts of a link that describe it to the simulator.
    pub fn link(&self) -> String {
        let kind = match self.limit {
            Nginx(_) => "",
            Express(_) => "&api=fixed&fixedWindows=first-call",
            Haproxy(_) => "&api=fixed&fixedWindows=blended&countRefused=1",
        };
        // A quota that never binds, where a further limit is the server's.
        let slack = if self.model.contains("apiLimits") { 10.0 } else { 1.0 };
        let quota = self.calls_per_sec * 60.0 * slack;
        let latency = f64::from(self.millis_per_call) / 1000.0;
        format!("q={quota}&latency={latency}&refusalLatency=0.001{kind}&{}", self.model)
    }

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
