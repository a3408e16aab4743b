//! An API that keeps what it was sent, and answers as a test says.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::{Request, Response};
use http_body::Frame;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use quotapace_tests::{Certificate, eventually};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{ServerConfig, crypto};

pub type Reply = Response<BoxBody<Bytes, std::io::Error>>;
pub type Feed = mpsc::UnboundedSender<std::io::Result<Frame<Bytes>>>;

/// Over HTTP/2, as most servers allow.
pub const MOST_STREAMS: u32 = 100;

pub struct Api {
    pub url: String,
    seen: Arc<Mutex<Vec<Request<Bytes>>>>,
    connections: Arc<AtomicUsize>,
}

impl Api {
    /// Answers 200 to everything.
    pub async fn willing() -> Self {
        Self::start(|_| async { reply(200, &[], "done") }).await
    }

    /// `answer` is given the number of requests that came before.
    pub async fn start<F>(answer: impl Fn(usize) -> F + Clone + Send + 'static) -> Self
    where
        F: Future<Output = Reply> + Send,
    {
        Self::serve(None, answer).await
    }

    pub async fn over_tls<F>(
        certificate: &Certificate,
        protocol: &str,
        answer: impl Fn(usize) -> F + Clone + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Reply> + Send,
    {
        Self::serve(Some(acceptor(certificate, protocol)), answer).await
    }

    async fn serve<F>(
        tls: Option<TlsAcceptor>,
        answer: impl Fn(usize) -> F + Clone + Send + 'static,
    ) -> Self
    where
        F: Future<Output = Reply> + Send,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let api = Self { url, seen: Arc::default(), connections: Arc::default() };
        let (seen, connections) = (Arc::clone(&api.seen), Arc::clone(&api.connections));
        let service = hyper::service::service_fn(move |request: Request<Incoming>| {
            let (seen, answer) = (Arc::clone(&seen), answer.clone());
            async move {
                let (head, body) = request.into_parts();
                let Ok(body) = body.collect().await else { return Ok(reply(400, &[], "")) };
                let before = {
                    let mut seen = seen.lock().unwrap();
                    seen.push(Request::from_parts(head, body.to_bytes()));
                    seen.len() - 1
                };
                Ok::<_, Infallible>(answer(before).await)
            }
        });
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                connections.fetch_add(1, Relaxed);
                socket.set_nodelay(true).unwrap();
                let (tls, service) = (tls.clone(), service.clone());
                tokio::spawn(async move {
                    let mut http = auto::Builder::new(TokioExecutor::new());
                    http.http2().max_concurrent_streams(MOST_STREAMS);
                    match tls {
                        Some(tls) => {
                            http.serve_connection(TokioIo::new(tls.accept(socket).await?), service)
                                .await
                        }
                        None => http.serve_connection(TokioIo::new(socket), service).await,
                    }
                });
            }
        });
        api
    }

    pub fn seen(&self) -> Vec<Request<Bytes>> {
        self.seen.lock().unwrap().clone()
    }

    /// The path and query of each request.
    pub fn targets(&self) -> Vec<String> {
        self.seen().iter().map(|it| it.uri().path_and_query().unwrap().to_string()).collect()
    }

    pub async fn has_seen(&self, count: usize) {
        let what = format!("the API saw {count} requests");
        eventually(&what, || self.seen.lock().unwrap().len() == count).await;
    }

    pub fn connections(&self) -> usize {
        self.connections.load(Relaxed)
    }
}

pub fn acceptor(certificate: &Certificate, protocol: &str) -> TlsAcceptor {
    let chain = vec![CertificateDer::from_pem_file(&certificate.public).unwrap()];
    let key = PrivateKeyDer::from_pem_file(&certificate.key).unwrap();
    let tls = ServerConfig::builder_with_provider(crypto::aws_lc_rs::default_provider().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let mut tls = tls.with_single_cert(chain, key).unwrap();
    tls.alpn_protocols = vec![protocol.into()];
    Arc::new(tls).into()
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Bytes>) -> Reply {
    let head = Response::builder().status(status);
    let head = headers.iter().fold(head, |head, (name, value)| head.header(*name, *value));
    head.body(Full::new(body.into()).map_err(|never| match never {}).boxed()).unwrap()
}

/// An API's `answer`: the first is a stream that the test feeds, and the others are 200.
pub fn first_streams() -> (Feed, impl Fn(usize) -> std::future::Ready<Reply> + Clone) {
    let (feed, mut frames) = mpsc::unbounded_channel();
    let body = StreamBody::new(futures_util::stream::poll_fn(move |it| frames.poll_recv(it)));
    let stream = reply(200, &[("content-type", "text/event-stream")], "").map(|_| body.boxed());
    let stream = Arc::new(Mutex::new(Some(stream)));
    let answer = move |_| {
        std::future::ready(stream.lock().unwrap().take().unwrap_or_else(|| reply(200, &[], "done")))
    };
    (feed, answer)
}

pub fn event(text: &'static str) -> std::io::Result<Frame<Bytes>> {
    Ok(Frame::data(text.into()))
}
