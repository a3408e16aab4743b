//! `quotapace proxy` beside nginx's plain `proxy_pass`: requests for each second of CPU, waiting
//! connections, and memory over a million requests.
//!
//! It needs Linux, and `nginx` on PATH. Another nginx is the API, which has quota to spare.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;

use futures_util::future::join_all;
use quotapace_bench::median;
use quotapace_tests::{Certificate, Process, Proxy, RedisServer, start_nginx};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

/// With this set, the benchmark is the program that it measures.
const AS_PROGRAM: &str = "QUOTAPACE_BENCH_AS_PROGRAM";
const CLIENTS: usize = 64;
const ROUNDS: usize = 15;
const CALLS_IN_A_ROUND: usize = 12_800;
/// nginx would otherwise close a connection after 1,000 requests.
const KEEP_ALIVE: &str = "keepalive_requests 100000000;";
const WAITING: u32 = 10_000;
const ANSWER_END: &[u8] = b"the end\"}";

fn main() -> ExitCode {
    if std::env::var_os(AS_PROGRAM).is_some() {
        return quotapace_cli::main();
    }
    measure();
    ExitCode::SUCCESS
}

#[tokio::main(flavor = "current_thread")]
async fn measure() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let certificate = Certificate::new(folder.path(), "localhost");
    let [plain, secure] = [(); 2].map(|()| RedisServer::free_port());
    let _api = start_api(folder.path(), plain, secure, &certificate).await;
    let [http, https] =
        [format!("http://127.0.0.1:{plain}"), format!("https://localhost:{secure}")];
    let start = |url: &str, flags: &[&str]| {
        let mut program = Command::new(std::env::current_exe().unwrap());
        program.env(AS_PROGRAM, "1").env("SSL_CERT_FILE", &certificate.public);
        Proxy::start(program, url, flags)
    };

    println!(
        "{:32}{:>10}{:>16}{:>22}",
        "Requests for a second of CPU", "Quotapace", "nginx, ratio", "With its access log"
    );
    for (label, url, port, request) in [
        ("GET", &http, plain, get()),
        ("Chat call", &http, plain, chat()),
        ("GET, over TLS", &https, secure, get()),
        ("Chat call, over TLS", &https, secure, chat()),
    ] {
        let ours = start(url, &[]);
        let scheme = url.split(':').next().unwrap();
        let (lean, lean_at) = start_proxy_pass(folder.path(), scheme, port, "off").await;
        let (logging, logging_at) = start_proxy_pass(folder.path(), scheme, port, "log").await;
        let mut rounds = Vec::new();
        // In turn, so that a busy spell on the machine hits all alike.
        for _ in 0..ROUNDS {
            rounds.push([
                per_cpu_second(&ours.process, ours.address(), &request).await,
                per_cpu_second(&lean, &lean_at, &request).await,
                per_cpu_second(&logging, &logging_at, &request).await,
            ]);
        }
        let rate = |of: usize| median(rounds.iter().map(|rates| rates[of]).collect());
        let ratio = |to: usize| median(rounds.iter().map(|rates| rates[0] / rates[to]).collect());
        println!(
            "{label:32}{:>10.0}{:>10.0}{:>6.2}{:>16.0}{:>6.2}",
            rate(0),
            rate(1),
            ratio(1),
            rate(2),
            ratio(2)
        );
    }

    let record = folder.path().join("record.csv");
    let everything = ["--metrics-port", "0", "--record", record.to_str().unwrap()];
    for (label, flags) in [("default options", &[][..]), ("metrics and a record", &everything)] {
        let proxy = start(&http, flags);
        print!("MB after each 100,000 chat calls, with {label}:");
        for _ in 0..10 {
            load(proxy.address(), &chat(), 100_000).await;
            print!(" {:.1}", megabytes(&proxy.process));
        }
        println!();
    }
    crowd(&start(&http, &["--metrics-port", "0", "--limit", "1000 requests/s"])).await;
    hold(&start(&http, &["--metrics-port", "0", "--limit", "1 requests/h"])).await;
}

/// Calls that all wait, and then hang up.
async fn hold(proxy: &Proxy) {
    call(&mut connect(proxy.address()).await, &chat()).await;
    let before = megabytes(&proxy.process);
    let (request, mut clients) = (chat(), Vec::new());
    for _ in 0..WAITING {
        clients.push(connect(proxy.address()).await);
        clients.last_mut().unwrap().write_all(&request).await.unwrap();
    }
    proxy.reaches("waiting", WAITING).await;
    let held = megabytes(&proxy.process);
    let each = (held - before) * 1000.0 / f64::from(WAITING);
    println!("{WAITING} chat calls wait in {held:.0} MB, which is {each:.1} kB for each");
    drop(clients);
    proxy.reaches("waiting", 0).await;
}

/// Calls that come at once, and are all served in turn.
async fn crowd(proxy: &Proxy) {
    let (request, mut clients) = (chat(), Vec::new());
    for _ in 0..WAITING {
        clients.push(connect(proxy.address()).await);
    }
    let start = std::time::Instant::now();
    join_all(clients.iter_mut().map(|client| call(client, &request))).await;
    println!("{WAITING} at once, under 1,000 a second, are all done in {:.1?}", start.elapsed());
}

async fn per_cpu_second(process: &Process, address: &str, request: &[u8]) -> f64 {
    let before = cpu_secs(process);
    load(address, request, CALLS_IN_A_ROUND).await;
    CALLS_IN_A_ROUND as f64 / (cpu_secs(process) - before)
}

async fn load(address: &str, request: &[u8], calls: usize) {
    let client = |index: usize| {
        let (address, request) = (address.to_owned(), request.to_owned());
        tokio::spawn(async move {
            let mut socket = connect(&address).await;
            for _ in (index..calls).step_by(CLIENTS) {
                call(&mut socket, &request).await;
            }
        })
    };
    join_all((0..CLIENTS).map(client)).await.into_iter().for_each(Result::unwrap);
}

async fn connect(address: &str) -> TcpStream {
    TcpStream::connect(address).await.unwrap()
}

async fn call(socket: &mut TcpStream, request: &[u8]) {
    socket.write_all(request).await.unwrap();
    let mut answer = Vec::with_capacity(2048);
    while !answer.ends_with(ANSWER_END) {
        let is_open = socket.read_buf(&mut answer).await.unwrap() > 0;
        assert!(is_open && answer.starts_with(b"HTTP/1.1 200"), "{}", answer.escape_ascii());
    }
}

const HEADERS: &str = "Host: 127.0.0.1\r\nUser-Agent: bench/1.0\r\nAccept: application/json\r\n\
                       Accept-Encoding: gzip, deflate\r\nConnection: keep-alive\r\n\
                       Authorization: Bearer 0123456789abcdef0123456789abcdef0123456789abcdef\r\n";

fn get() -> Vec<u8> {
    format!("GET /v1/items/1?fields=name HTTP/1.1\r\n{HEADERS}\r\n").into()
}

fn chat() -> Vec<u8> {
    let messages = [json!({ "role": "user", "content": "Say hello. ".repeat(90) })];
    let body = json!({ "model": "small", "max_tokens": 100, "messages": messages }).to_string();
    let kind = format!("Content-Type: application/json\r\nContent-Length: {}", body.len());
    format!("POST /v1/chat/completions HTTP/1.1\r\n{HEADERS}{kind}\r\n\r\n{body}").into()
}

async fn start_api(folder: &Path, plain: u16, secure: u16, certificate: &Certificate) -> Process {
    let text = "word ".repeat(200);
    let server = format!(
        "access_log off; {KEEP_ALIVE} server {{ listen 127.0.0.1:{plain} backlog=4096; listen 127.0.0.1:{secure} ssl;
           ssl_certificate {:?}; ssl_certificate_key {:?}; ssl_protocols TLSv1.3;
           default_type application/json; return 200 '{{\"text\": \"{text}the end\"}}'; }}",
        certificate.public, certificate.key
    );
    start_nginx(folder, plain, &server).await
}

async fn start_proxy_pass(
    folder: &Path,
    scheme: &str,
    api_port: u16,
    log: &str,
) -> (Process, String) {
    let port = RedisServer::free_port();
    let server = format!(
        "access_log {log}; {KEEP_ALIVE}
         upstream api {{ server 127.0.0.1:{api_port}; keepalive {CLIENTS}; {KEEP_ALIVE} }}
         server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {scheme}://api;
           proxy_http_version 1.1; proxy_set_header Connection ''; proxy_ssl_protocols TLSv1.3; }} }}"
    );
    (start_nginx(folder, port, &server).await, format!("127.0.0.1:{port}"))
}

/// Of all its threads, in the kernel too.
fn cpu_secs(process: &Process) -> f64 {
    let threads = std::fs::read_dir(format!("/proc/{}/task", process.id())).unwrap();
    let stats = threads.map(|it| std::fs::read_to_string(it.unwrap().path().join("schedstat")));
    let nanos = stats.map(|stat| stat.unwrap().split(' ').next().unwrap().parse::<u64>().unwrap());
    Duration::from_nanos(nanos.sum()).as_secs_f64()
}

fn megabytes(process: &Process) -> f64 {
    process.memory("VmRSS") as f64 / 1e6
}
