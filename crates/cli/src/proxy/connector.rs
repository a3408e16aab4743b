//! The way to the API: TCP, perhaps a tunnel, and perhaps TLS.

use std::time::Duration;

use anyhow::{Context, ensure};
use futures_util::future::BoxFuture;
use http::Uri;
use http::uri::Scheme;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use rustls::crypto::aws_lc_rs;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt};

use super::api_url::ApiUrl;
use super::guard;

/// A model may think for minutes, and routers forget a silent connection.
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);

type Tcp = TokioIo<TcpStream>;
type Route = BoxCloneSyncService<Uri, Tcp, BoxError>;

pub struct Connector {
    service: HttpsConnector<Route>,
    origin: Uri,
}

impl Connector {
    pub fn new(api: &ApiUrl) -> anyhow::Result<Self> {
        let origin = api.origin();
        let (tls, crypto) = (HttpsConnectorBuilder::new(), aws_lc_rs::default_provider());
        let tls = if is_https(&origin) {
            let roots = tls.with_provider_and_native_roots(crypto);
            roots.context("no certificates to trust; SSL_CERT_FILE can name a file of them")?
        } else {
            let unused = ClientConfig::builder_with_provider(crypto.into());
            let unused = unused.with_safe_default_protocol_versions()?;
            tls.with_tls_config(
                unused.with_root_certificates(RootCertStore::empty()).with_no_client_auth(),
            )
        };
        let service = tls.https_or_http().enable_all_versions().wrap_connector(route(&origin)?);
        Ok(Self { service, origin })
    }

    pub fn connect(&self) -> BoxFuture<'static, Result<MaybeHttpsStream<Tcp>, BoxError>> {
        Box::pin(self.service.clone().oneshot(self.origin.clone()))
    }
}

fn route(origin: &Uri) -> anyhow::Result<Route> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_keepalive(Some(TCP_KEEPALIVE));
    let may_tunnel = is_https(origin) && !origin.host().is_some_and(guard::is_loopback);
    let Some(gateway) = Matcher::from_env().intercept(origin).filter(|_| may_tunnel) else {
        return Ok(BoxCloneSyncService::new(tcp.map_err(BoxError::from)));
    };
    ensure!(
        gateway.uri().scheme() == Some(&Scheme::HTTP),
        "HTTPS_PROXY or ALL_PROXY must begin with http://; NO_PROXY can name the API's host"
    );
    let tunnel = Tunnel::new(gateway.uri().clone(), tcp);
    let tunnel = gateway.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth);
    Ok(BoxCloneSyncService::new(tunnel.map_err(BoxError::from)))
}

fn is_https(origin: &Uri) -> bool {
    origin.scheme() == Some(&Scheme::HTTPS)
}
