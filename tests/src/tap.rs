use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

/// A relay before an HTTP/1.1 server. It counts the throttles on the wire, whoever the client is.
#[derive(Debug)]
pub struct Tap {
    /// Where it listens.
    pub url: String,
    throttles: Arc<AtomicU32>,
    _listening: JoinSet<()>,
}

impl Tap {
    /// Starts one before the server at `url`.
    pub async fn before(url: &str) -> Self {
        let server = url.trim_start_matches("http://").to_owned();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let throttles = Arc::new(AtomicU32::new(0));
        let (count, mut listening) = (throttles.clone(), JoinSet::new());
        listening.spawn(async move {
            loop {
                let (client, _) = listener.accept().await.unwrap();
                tokio::spawn(relay(client, server.clone(), count.clone()));
            }
        });
        Self { url, throttles, _listening: listening }
    }

    /// The answers 429 so far.
    pub fn throttles(&self) -> u32 {
        self.throttles.load(Relaxed)
    }
}

async fn relay(
    mut client: TcpStream,
    server: String,
    throttles: Arc<AtomicU32>,
) -> std::io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let answers = async {
        let mut piece = [0; 4096];
        while let length @ 1.. = from_server.read(&mut piece).await? {
            // A client reads one answer before it asks for the next, so each begins a piece.
            throttles.fetch_add(piece[..length].starts_with(b"HTTP/1.1 429").into(), Relaxed);
            to_client.write_all(&piece[..length]).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
        ended = answers => ended,
    }
}
