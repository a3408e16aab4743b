//! The proxy as a test starts it, and its clients.

use std::ops::Deref;
use std::process::Command;

use http::Method;
use quotapace_tests::Proxy;
use reqwest::{Client, RequestBuilder, Response};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::quotapace;

pub struct User {
    pub proxy: Proxy,
    client: Client,
    log: NamedTempFile,
}

impl User {
    pub fn start(api: &str, flags: &[&str]) -> Self {
        Self::start_as(quotapace(), api, flags)
    }

    pub fn start_as(mut program: Command, api: &str, flags: &[&str]) -> Self {
        let log = NamedTempFile::new().unwrap();
        program.stderr(log.reopen().unwrap());
        let proxy = Proxy::start(program, api, &[flags, &["--metrics-port", "0"]].concat());
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        Self { proxy, client: client.build().unwrap(), log }
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.client.request(Method::GET, format!("{}{path}", self.url))
    }

    pub fn post(&self, path: &str) -> RequestBuilder {
        self.client.request(Method::POST, format!("{}{path}", self.url))
    }

    /// A connection on which `request` has been sent as it is, with `\n` for each line's end.
    pub async fn open(&self, request: &str) -> TcpStream {
        let mut socket = TcpStream::connect(self.address()).await.unwrap();
        socket.write_all(request.replace('\n', "\r\n").as_bytes()).await.unwrap();
        socket
    }

    pub async fn open_many(&self, count: usize, request: &str) -> Vec<TcpStream> {
        futures_util::future::join_all((0..count).map(|_| self.open(request))).await
    }

    /// The whole answer to a request line and headers that are sent as they are.
    pub async fn raw(&self, head: &str) -> String {
        rest(self.open(&format!("{head}\nConnection: close\n\n")).await).await
    }

    /// What it has written to standard error.
    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }
}

impl Deref for User {
    type Target = Proxy;

    fn deref(&self) -> &Proxy {
        &self.proxy
    }
}

pub async fn rest(mut socket: TcpStream) -> String {
    let mut text = String::new();
    socket.read_to_string(&mut text).await.unwrap();
    text
}

/// Sends it now, and gives the status once the answer has ended.
pub fn status(request: RequestBuilder) -> impl Future<Output = u16> {
    let call = tokio::spawn(async move {
        let response = request.send().await.unwrap();
        let status = response.status().as_u16();
        response.bytes().await.unwrap();
        status
    });
    async { call.await.unwrap() }
}

/// Checks that an answer is the proxy's own, and that its message has `part`.
pub async fn assert_failure(response: Response, status: u16, kind: &str, part: &str) {
    assert_eq!(response.status(), status);
    assert_eq!(response.headers()["quotapace-error"], kind);
    let body: serde_json::Value = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
    assert!(body["error"]["message"].as_str().unwrap().contains(part), "{body}");
}
