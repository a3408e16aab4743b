use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use redis::{Client, FromRedisValue, RedisResult};
use tokio::io::{self, AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::Certificate;

const PATIENCE: Duration = Duration::from_secs(20);

/// A Redis or Valkey from `PATH` on a free loopback port. It saves nothing, and ends when dropped.
#[derive(Debug)]
pub struct RedisServer {
    port: u16,
    arguments: Vec<String>,
    process: Option<Child>,
}

impl RedisServer {
    /// Starts one with a password.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Starts one with further command-line arguments, of which the first may name its settings.
    pub fn start_with(arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(ToString::to_string).collect();
        let mut server = Self { port: Self::free_port(), arguments, process: None };
        server.restart();
        server
    }

    /// The same with a second port, which it gives. That one and all that servers say to each other
    /// take TLS.
    pub fn start_with_tls(certificate: &Certificate, arguments: &[&str]) -> (Self, u16) {
        let [public, key] = [&certificate.public, &certificate.key].map(|it| it.to_str().unwrap());
        let port = Self::free_port();
        let files =
            ["--tls-cert-file", public, "--tls-ca-cert-file", public, "--tls-key-file", key];
        let rest = format!(
            "--tls-port {port} --tls-auth-clients no --tls-replication yes --tls-cluster yes"
        );
        let all: Vec<_> = arguments.iter().copied().chain(files).chain(rest.split(' ')).collect();
        (Self::start_with(&all), port)
    }

    /// A loopback port that nobody listens on.
    pub fn free_port() -> u16 {
        TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
    }

    /// Its host and port.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The password of every server that this process starts.
    pub fn password() -> String {
        format!("secret-{}", std::process::id())
    }

    /// Its URL, with the password.
    pub fn url(&self) -> String {
        format!("redis://:{}@{}", Self::password(), self.address())
    }

    /// The URL of a proxy that holds back each of its answers, for as long as the runtime lasts.
    pub async fn url_with_delay(&self, delay: Duration) -> String {
        let proxy = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = self.address();
        let url = self.url().replace(&address, &proxy.local_addr().unwrap().to_string());
        tokio::spawn(async move {
            while let Ok((client, _)) = proxy.accept().await {
                tokio::spawn(relay(client, address.clone(), delay));
            }
        });
        url
    }

    /// Kills it.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Starts it again on the same port, empty.
    pub fn restart(&mut self) {
        self.stop();
        let deadline = Instant::now() + PATIENCE;
        loop {
            // It exits if somebody's outgoing connection has its port for the moment.
            if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
                self.process = Some(self.spawn());
            }
            std::thread::sleep(Duration::from_millis(20));
            let Err(error) = self.try_query::<()>(&["PING"]) else { return };
            assert!(Instant::now() < deadline, "Redis did not start: {error}");
        }
    }

    /// Runs one command, which must succeed. A sentinel cuts off the clients of a server whose role
    /// it changes, so that gets a second try.
    pub fn query<T: FromRedisValue>(&self, words: &[&str]) -> T {
        match self.try_query(words) {
            Err(error) if error.is_io_error() => self.try_query(words).unwrap(),
            answer => answer.unwrap(),
        }
    }

    /// How many scripts it has run, and the microseconds that they took together.
    pub fn script_stats(&self) -> (u64, u64) {
        let info: redis::InfoDict = self.query(&["INFO", "commandstats"]);
        let stats: String = info.get("cmdstat_evalsha").unwrap_or_default();
        let mut numbers = stats.split([',', '=']).filter_map(|part| part.parse().ok());
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    fn try_query<T: FromRedisValue>(&self, words: &[&str]) -> RedisResult<T> {
        let mut connection = Client::open(self.url())?.get_connection_with_timeout(PATIENCE)?;
        redis::cmd(words[0]).arg(&words[1..]).query(&mut connection)
    }

    fn spawn(&self) -> Child {
        let spawn = |program| {
            Command::new(program)
                .args(&self.arguments)
                .args(["--bind", "127.0.0.1", "--port", &self.port.to_string(), "--save", ""])
                .args(["--requirepass", &Self::password()])
                .stdout(Stdio::null())
                .spawn()
        };
        spawn("redis-server")
            .or_else(|_| spawn("valkey-server"))
            .expect("redis-server or valkey-server is on PATH")
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.stop();
    }
}

async fn relay(client: TcpStream, address: String, delay: Duration) -> io::Result<u64> {
    let (mut commands, mut to_client) = client.into_split();
    let (mut answers, mut to_redis) = TcpStream::connect(address).await?.into_split();
    tokio::spawn(async move {
        let mut buffer = [0; 4096];
        while let length @ 1.. = answers.read(&mut buffer).await? {
            tokio::time::sleep(delay).await;
            to_client.write_all(&buffer[..length]).await?;
        }
        io::Result::Ok(())
    });
    io::copy(&mut commands, &mut to_redis).await
}
