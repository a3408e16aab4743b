//! The limiter's metrics and the proxy's own, for Prometheus and for the live line.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use metrics::{
    Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit, counter, gauge,
};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use metrics_util::layers::FanoutBuilder;

use super::failure::Failure;
use super::guard;
use super::limiters::Limiters;
use super::tally::Tally;

const WAIT_BUCKETS: [f64; 12] =
    [0.0, 0.1, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 100.0, 300.0, 900.0];
/// Waits pile up in memory until they are sorted into their buckets.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

pub struct Metrics {
    prometheus: PrometheusHandle,
    tally: &'static Tally,
}

/// Keeps one metric: only the limiter knows which answers were throttles.
struct Throttles(Arc<AtomicU64>);

impl Metrics {
    /// Has the limiters count their throttles in `tally`. `None` unless the rest `is_served`.
    pub fn install(tally: &'static Tally, is_served: bool) -> anyhow::Result<Option<Self>> {
        let throttles = Throttles(Arc::clone(&tally.throttled));
        if !is_served {
            metrics::set_global_recorder(throttles)?;
            return Ok(None);
        }
        let recorder = PrometheusBuilder::new().set_buckets(&WAIT_BUCKETS)?.build_recorder();
        let (prometheus, kept_up) = (recorder.handle(), recorder.handle());
        let both = FanoutBuilder::default().add_recorder(throttles).add_recorder(recorder).build();
        metrics::set_global_recorder(both).map_err(|error| anyhow::anyhow!("{error}"))?;
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(UPKEEP_INTERVAL).await;
                kept_up.run_upkeep();
            }
        });
        Ok(Some(Self { prometheus, tally }))
    }

    pub fn answer(
        &self,
        request: Request<Incoming>,
        own: SocketAddr,
        limiters: &Limiters,
    ) -> Response<Full<Bytes>> {
        let (request, _) = request.into_parts();
        if let Err(failure) = guard::check(&request, own) {
            return failure.to_response();
        }
        if request.uri.path() != "/metrics" {
            let message = "this port serves only /metrics";
            return Failure::new(StatusCode::NOT_FOUND, "bad_request", message).to_response();
        }
        let counts = self.tally.counts();
        counter!("quotapace.proxy.done").absolute(counts.done);
        gauge!("quotapace.proxy.waiting").set(counts.waiting as f64);
        gauge!("quotapace.proxy.in_flight").set(counts.in_flight as f64);
        let statuses = limiters.statuses();
        gauge!("quotapace.proxy.limiters").set(statuses.len() as f64);
        let paused = statuses.iter().filter(|status| status.pause.is_some());
        gauge!("quotapace.proxy.paused").set(paused.count() as f64);
        let mut response = Response::new(self.prometheus.render().into());
        let text = HeaderValue::from_static("text/plain; version=0.0.4");
        response.headers_mut().insert(CONTENT_TYPE, text);
        response
    }
}

impl Recorder for Throttles {
    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        match key.name() {
            "ratelimit.adaptive.throttled" => Counter::from_arc(self.0.clone()),
            _ => Counter::noop(),
        }
    }

    fn register_gauge(&self, _: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::noop()
    }

    fn register_histogram(&self, _: &Key, _: &Metadata<'_>) -> Histogram {
        Histogram::noop()
    }

    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
}
