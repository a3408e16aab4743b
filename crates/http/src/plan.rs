//! All that is decided for one request: its provider, its cost, its model and how its answers are read.

use std::fmt;

use quotapace_core::{ControllerKind, Counts, Options, Outcome};

use crate::tokens::{ModelCall, Style};
use crate::{
    Answer, Attempts, Classifier, Cost, Outgoing, Provider, Reading, Usage, graph, gzip, sdk,
};

/// How one request is paced. A driver takes a permit for its [cost](Self::cost) from the limiter of
/// its [model](Self::model), sends it, reports what it [reads](Self::read), and asks its
/// [attempts](Self::attempts) what follows.
///
/// ```
/// use http::{HeaderMap, Method};
/// use quotapace_core::Options;
/// use quotapace_http::{Outgoing, Plan};
///
/// let request = Outgoing {
///     method: &Method::POST,
///     host: "api.openai.com",
///     path: "/v1/responses",
///     query: "",
///     headers: &HeaderMap::new(),
///     body: br#"{"model": "small", "input": "Say hello.", "max_output_tokens": 50}"#,
/// };
/// let plan = Plan::new(&request, None, None, Options::default);
/// assert_eq!((plan.cost().units, plan.model()), (53, Some("small")));
/// ```
#[derive(Clone)]
pub struct Plan<'a> {
    provider: Provider,
    classifier: Option<&'a dyn Classifier>,
    /// With none the limiter counts requests, and the provider's units mean nothing to it.
    estimate: Option<Cost>,
    /// Set if the estimate is ours, and in tokens.
    style: Option<Style>,
    model: Option<String>,
    is_idempotent: bool,
    is_retry: bool,
    /// Whether a throttle could hide in the body of a success.
    reads_successes: bool,
}

impl<'a> Plan<'a> {
    /// `classifier` and `cost` are the user's own, and win. `options` gives the limiter's
    /// [applied ones](quotapace_core::LimiterCore::applied_options), and is asked only
    /// for a call to a language model.
    pub fn new(
        request: &Outgoing,
        classifier: Option<&'a dyn Classifier>,
        cost: Option<Cost>,
        options: impl FnOnce() -> Options,
    ) -> Self {
        let named = classifier.and_then(Classifier::provider);
        let by_host = Provider::of_host(request.host);
        let mut plan = Self {
            provider: named.unwrap_or(by_host),
            classifier,
            estimate: cost,
            style: None,
            model: None,
            is_idempotent: request.is_idempotent(),
            is_retry: sdk::is_retry(request.headers),
            reads_successes: classifier.is_some() || is_batch_or_query(request),
        };
        if matches!(plan.provider, Provider::Graph | Provider::SharePoint) {
            plan.estimate = cost.or_else(|| microsoft_cost(request, plan.provider, by_host));
        } else if let Some(call) = ModelCall::of(request) {
            let options = options();
            plan.model = is_told_nothing(&options).then_some(call.model);
            if cost.is_none() && can_count_tokens(&options) {
                (plan.estimate, plan.style) = (Some(call.tokens.into()), Some(call.style));
            }
        }
        plan
    }

    /// Whether a request's body can change its plan, for a driver that would have to copy it.
    pub fn reads_body_of(request: &Outgoing) -> bool {
        graph::is_batch(request) || Style::of(request).is_some()
    }

    /// What each attempt pays.
    pub fn cost(&self) -> Cost {
        self.estimate.unwrap_or(1.into())
    }

    /// The model whose limits it draws on, if [models](crate::Models) are to be kept apart.
    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// Whether it is an [SDK](crate::Sdk)'s retry, whose first attempt too goes ahead of newer calls.
    pub fn is_retry(&self) -> bool {
        self.is_retry
    }

    /// The rule for sending it up to `most` times.
    pub fn attempts(&self, most: u32) -> Attempts {
        Attempts::new(most, self.is_idempotent)
    }

    /// Whether an answer with this head cannot be read without its body.
    pub fn needs_body(&self, head: &Answer) -> bool {
        (self.reads_successes || !head.status.is_success()) && self.classifier().needs_body(head)
    }

    /// What an answer teaches, with a real cost only if the call is to be settled by it. Its
    /// body may be in gzip.
    pub fn read(&self, answer: &Answer) -> Reading {
        let text = gzip::begins(answer.body).then(|| gzip::unpack(answer.body));
        let unpacked = answer.with_body(text.as_deref().unwrap_or(answer.body));
        let mut reading = self.classifier().classify(&unpacked);
        reading.actual_cost = self.estimate.and(reading.actual_cost);
        if answer.is_redirected
            && !self.is_idempotent
            && reading.feedback.outcome != Outcome::Accepted
        {
            reading.feedback.took_effect = Some(true);
        }
        reading
    }

    /// What watches the body of an answer with this outcome, if the call is to be settled by that.
    pub fn usage(&self, outcome: Outcome) -> Option<Usage> {
        Usage::of(self.style.filter(|_| outcome == Outcome::Accepted)?)
    }

    fn classifier(&self) -> &dyn Classifier {
        self.classifier.unwrap_or(&self.provider)
    }
}

impl fmt::Debug for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = f.debug_struct("Plan");
        plan.field("provider", &self.provider).field("cost", &self.cost()).finish_non_exhaustive()
    }
}

fn is_batch_or_query(request: &Outgoing) -> bool {
    request.method == http::Method::POST
        && (graph::is_batch(request) || request.path.contains("graphql"))
}

/// Graph's other services have quotas too, so their calls are free only for a limiter that is named
/// as SharePoint's.
fn microsoft_cost(request: &Outgoing, provider: Provider, by_host: Provider) -> Option<Cost> {
    match (provider, by_host) {
        (_, Provider::SharePoint) => Some(graph::CSOM),
        (Provider::SharePoint, Provider::Graph) => Some(graph::cost(request)),
        _ => Some(graph::cost(request)).filter(|cost| cost.units > 0),
    }
}

/// A rate or a limit that the user has set bounds all calls together.
fn is_told_nothing(options: &Options) -> bool {
    learns_its_rates(options) && options.limits.is_empty()
}

/// A rate in units may be meant in requests, and would then pass one call where a thousand fit.
fn can_count_tokens(options: &Options) -> bool {
    learns_its_rates(options) || options.limits.iter().any(|limit| limit.counts() == Counts::Units)
}

fn learns_its_rates(options: &Options) -> bool {
    options.controller == ControllerKind::Learner && !options.sets_a_rate()
}
