//! Models of well-known APIs.

use quotapace_core::Counting::{Bucket, Fixed, Sliding};

use crate::api::{ApiModel, Dialect};

/// A provider whose API, costs and rate bounds a scenario starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// A made-up API.
    Generic,
    /// SharePoint Online.
    SharePoint,
    /// GitHub's REST API.
    GitHub,
    /// OpenAI, in tokens.
    OpenAi,
    /// Anthropic, in input tokens.
    Anthropic,
    /// Shopify's REST Admin API.
    Shopify,
    /// Stripe in live mode.
    Stripe,
    /// Discord's global limit.
    Discord,
}

/// The part of a scenario that a preset sets.
pub(super) struct Model {
    pub quota: f64,
    pub demand: f64,
    pub api: ApiModel,
    pub limits: &'static [&'static str],
    pub costs: &'static str,
    pub latency: f64,
    pub refusal_latency: Option<f64>,
}

impl Preset {
    /// Each preset's key in links and on the command line, with its title.
    pub const CHOICES: &[(Self, &str, &str)] = &[
        (Self::Generic, "generic", "A made-up API"),
        (Self::OpenAi, "openai", "OpenAI"),
        (Self::Anthropic, "anthropic", "Anthropic"),
        (Self::SharePoint, "sharepoint", "SharePoint"),
        (Self::GitHub, "github", "GitHub"),
        (Self::Shopify, "shopify", "Shopify"),
        (Self::Stripe, "stripe", "Stripe"),
        (Self::Discord, "discord", "Discord"),
    ];

    /// Whether a unit of its quota is a token of a language model.
    pub fn counts_tokens(self) -> bool {
        matches!(self, Self::OpenAi | Self::Anthropic)
    }

    /// What the provider says of its limit; `None` for the made-up API.
    pub fn published(self) -> Option<&'static str> {
        self.notes().map(|(published, _)| published)
    }

    /// What the model adds to that or leaves out. Demand and latency are always made up.
    pub fn assumed(self) -> Option<&'static str> {
        self.notes().map(|(_, assumed)| assumed)
    }

    fn notes(self) -> Option<(&'static str, &'static str)> {
        Some(match self {
            Self::Generic => return None,
            Self::SharePoint => (
                "1,200 to 6,000 units a minute per app and tenant, and a thousand times that a \
                 day (2024). A call costs 1, 2 or 5 units, refused calls count, and refusals \
                 carry Retry-After. Headers say what is left once 80% is used.",
                "A quota of 3,000 in a sliding window, a fixed day, and the mix of costs. Users \
                 report that the headers are no longer promised.",
            ),
            Self::GitHub => (
                "5,000 requests in a fixed hour for a signed-in user, with headers that say how \
                 many are left and when the hour ends. Secondary limits, which no header shows, \
                 allow 900 reads a minute on an endpoint and 100 calls in flight.",
                "Every call reads one endpoint, and refused calls do not count. The limits on \
                 processor time and on creating content are left out.",
            ),
            Self::OpenAi => (
                "Tokens and requests are limited per minute and per day. Refused calls count, and \
                 headers say what is left of each and when it is full again.",
                "A unit is a token. Buckets that hold a minute's 1,000,000 tokens and 5,000 \
                 requests, as users report for the first paid tier; the sizes of calls, and \
                 Retry-After on every refusal. The daily limits are left out.",
            ),
            Self::Anthropic => (
                "Token buckets for requests, input and output: 1,000 requests and 2,000,000 input \
                 tokens a minute for Sonnet on the Start tier. Headers say what is left, and \
                 refusals carry Retry-After.",
                "A unit is an input token. Buckets that hold a minute's worth, the sizes of \
                 calls, and that refused calls do not count. The bucket for output is left out.",
            ),
            Self::Shopify => (
                "The REST API's bucket holds 40 requests and drains 2 a second, per app and \
                 store. A header says how full it is, and refusals carry Retry-After.",
                "A standard plan, and that refused calls do not count.",
            ),
            Self::Stripe => (
                "100 requests a second per account in live mode.",
                "A token bucket 1 s deep, no Retry-After, and that refused calls do not count. \
                 The limits per endpoint and on concurrency are left out.",
            ),
            Self::Discord => (
                "50 requests a second over all routes, and refusals carry Retry-After. 10,000 \
                 refusals in 10 minutes bring a ban.",
                "A fixed window of 1 s. The limits per route and the ban are left out.",
            ),
        })
    }

    pub(super) fn model(self) -> Model {
        let plain = ApiModel::default();
        let api = |counting, window, headers| ApiModel { counting, window, headers, ..plain };
        let requests = |quota, demand, api| Model {
            quota,
            demand,
            api,
            limits: &[],
            costs: "1",
            latency: 0.2,
            refusal_latency: None,
        };
        let tokens = |quota, demand, dialect| Model {
            latency: 2.0,
            refusal_latency: Some(0.2),
            ..requests(quota, demand, api(Bucket, 60.0, Some(dialect)))
        };
        match self {
            Self::Generic => Model { costs: "1:6,2:3,5:1", ..requests(3000.0, 2000.0, plain) },
            Self::SharePoint => Model {
                api: ApiModel {
                    counts_refused: true,
                    ..api(Sliding, 60.0, Some(Dialect::SharePoint))
                },
                limits: &["3000000 units/day fixed"],
                ..Self::Generic.model()
            },
            Self::GitHub => Model {
                limits: &["900 requests/min", "100 in flight"],
                // Rounded up, so that an hour holds all 5,000.
                ..requests(83.34, 55.0, api(Fixed, 3600.0, Some(Dialect::GitHub)))
            },
            Self::OpenAi => {
                let model = tokens(1e6, 650_000.0, Dialect::OpenAi);
                Model {
                    api: ApiModel { counts_refused: true, ..model.api },
                    limits: &["5000 requests/min bucket"],
                    costs: "500:5,2000:4,8000:1",
                    ..model
                }
            }
            Self::Anthropic => Model {
                limits: &["1000 requests/min bucket"],
                costs: "1000:5,4000:4,20000:1",
                ..tokens(2e6, 1.3e6, Dialect::Anthropic)
            },
            Self::Shopify => requests(120.0, 80.0, api(Bucket, 20.0, Some(Dialect::Shopify))),
            Self::Stripe => {
                requests(6000.0, 4000.0, ApiModel { retry_after: false, ..api(Bucket, 1.0, None) })
            }
            Self::Discord => requests(3000.0, 2000.0, api(Fixed, 1.0, None)),
        }
    }

    /// The link's parts that turn this preset into what a link's `preset` key stands for. That key
    /// is from when a provider had one limit and IETF headers, and such links keep their meaning.
    pub fn as_linked_by_old_key(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Generic | Self::Stripe | Self::Discord => &[],
            Self::SharePoint => &[("headers", "none"), ("apiLimits", "")],
            Self::GitHub | Self::Shopify => &[("headers", "ietf"), ("apiLimits", "")],
            Self::OpenAi | Self::Anthropic => {
                &[("headers", "ietf"), ("apiLimits", ""), ("window", "10"), ("refusalLatency", "")]
            }
        }
    }

    /// A race must cover a few windows to show anything.
    pub(super) fn shortest_race(self) -> u32 {
        4 * self.model().api.window as u32
    }
}
