//! A limiter in front of an HTTP client: all that tower and reqwest have in common.

mod body;
mod job;
#[cfg(feature = "reqwest")]
pub(crate) mod reqwest;
#[cfg(feature = "tower")]
pub(crate) mod tower;
#[cfg(feature = "reqwest")]
mod upload;
#[cfg(feature = "tower")]
mod whole_body;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

pub use body::Replay;
use http::Extensions;
use job::Job;
use quotapace_http::{Attempts, Outgoing, Plan};

use crate::{Classifier, Cost, Keyed, Limiter};

type BoxError = Box<dyn std::error::Error + Send + Sync>;
type Reader<R, T> = Arc<dyn Fn(&R) -> T + Send + Sync>;

/// Makes each request of type `R` wait for a limiter, reports its response, and sends it again.
struct Pacer<R> {
    limiters: Limiters<R>,
    estimator: Option<Reader<R, Cost>>,
    classifier: Option<Arc<dyn Classifier>>,
    most_attempts: u32,
}

enum Limiters<R> {
    One(Limiter),
    ByKey(Keyed, Reader<R, String>),
}

impl<R> Pacer<R> {
    fn new(limiter: Limiter) -> Self {
        Self::with(Limiters::One(limiter))
    }

    fn keyed(limiters: Keyed, key: impl Fn(&R) -> String + Send + Sync + 'static) -> Self {
        Self::with(Limiters::ByKey(limiters, Arc::new(key)))
    }

    fn with(limiters: Limiters<R>) -> Self {
        Self { limiters, estimator: None, classifier: None, most_attempts: Attempts::USUAL }
    }

    fn classifier(self, classifier: impl Classifier + 'static) -> Self {
        Self { classifier: Some(Arc::new(classifier)), ..self }
    }

    fn cost<C: Into<Cost>>(self, estimate: impl Fn(&R) -> C + Send + Sync + 'static) -> Self {
        Self { estimator: Some(Arc::new(move |request| estimate(request).into())), ..self }
    }

    fn max_attempts(self, most_attempts: u32) -> Self {
        Self { most_attempts, ..self }
    }

    fn job(&self, request: &R, outgoing: &Outgoing, extensions: &Extensions) -> Job<'_> {
        let limiter = match &self.limiters {
            Limiters::One(limiter) => Cow::Borrowed(limiter),
            Limiters::ByKey(limiters, key) => Cow::Owned(limiters.get(&key(request))),
        };
        let cost = extensions.get().copied().or_else(|| Some(self.estimator.as_ref()?(request)));
        let options = || limiter.shared.update(|state, _| state.core.applied_options());
        let plan = Plan::new(outgoing, self.classifier.as_deref(), cost, options);
        let of_model = plan.model().map(|model| Cow::Owned(limiter.model(model)));
        let priority = extensions.get().copied().unwrap_or_default();
        Job {
            limiter: of_model.unwrap_or(limiter),
            plan,
            priority,
            most_attempts: self.most_attempts,
        }
    }
}

impl<R> Clone for Pacer<R> {
    fn clone(&self) -> Self {
        Self {
            limiters: match &self.limiters {
                Limiters::One(limiter) => Limiters::One(limiter.clone()),
                Limiters::ByKey(limiters, key) => Limiters::ByKey(limiters.clone(), key.clone()),
            },
            estimator: self.estimator.clone(),
            classifier: self.classifier.clone(),
            most_attempts: self.most_attempts,
        }
    }
}

impl<R> fmt::Debug for Pacer<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.limiters {
            Limiters::One(limiter) => limiter.fmt(f),
            Limiters::ByKey(limiters, _) => limiters.fmt(f),
        }
    }
}

/// `port` is `None` for the scheme's own.
fn host_key(host: Option<&str>, port: Option<u16>) -> String {
    let host = host.unwrap_or_default().to_ascii_lowercase();
    port.map_or_else(|| host.clone(), |port| format!("{host}:{port}"))
}
