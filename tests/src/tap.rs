use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

type Answers = Arc<Mutex<Vec<(Instant, u16)>>>;

/// A relay before an HTTP/1.1 server. It notes the answers on the wire, whoever the client is.
#[derive(Debug)]
pub struct Tap {
    /// Where it listens.
    pub url: String,
    answers: Answers,
    _listening: JoinSet<()>,
}

impl Tap {
    /// Starts one before the server at `url`.
    pub async fn before(url: &str) -> Self {
        let server = url.trim_start_matches("http://").to_owned();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let answers = Answers::default();
        let (noted, mut listening) = (answers.clone(), JoinSet::new());
        listening.spawn(async move {
            loop {
                let (client, _) = listener.accept().await.unwrap();
                tokio::spawn(relay(client, server.clone(), noted.clone()));
            }
        });
        Self { url, answers, _listening: listening }
    }

    /// The time and status of each answer so far.
    pub fn answers(&self) -> Vec<(Instant, u16)> {
        self.answers.lock().unwrap().clone()
    }

    /// The answers 429 so far.
    pub fn throttles(&self) -> u32 {
        self.answers().iter().filter(|(_, status)| *status == 429).count() as u32
    }
}

async fn relay(mut client: TcpStream, server: String, answers: Answers) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let answering = async {
        let mut piece = [0; 4096];
        while let length @ 1.. = from_server.read(&mut piece).await? {
            // A client reads one answer before it asks for the next, so each begins a piece.
            if let Some(rest) = piece[..length].strip_prefix(b"HTTP/1.1 ") {
                let status = str::from_utf8(&rest[..3]).unwrap().parse().unwrap();
                answers.lock().unwrap().push((Instant::now(), status));
            }
            to_client.write_all(&piece[..length]).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
        ended = answering => ended,
    }
}
