//! The providers, and their names.

use std::fmt;
use std::str::FromStr;

use quotapace_core::OptionError;

/// Whose API this is. Every provider's headers and the usual codes of a refusal are read without
/// naming it. Its name, or its [host](Self::of_host), adds what would be wrong for other servers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Provider {
    /// Any server.
    #[default]
    Standard,
    /// Calls cost their tokens, and are settled by their usage.
    Anthropic,
    /// Amazon Web Services.
    Aws,
    /// Azure OpenAI, read as OpenAI is.
    Azure,
    /// Takes the exact wait from the body. A 401 or 403 will not pass by waiting.
    Discord,
    /// Calls cost their input tokens, and are settled by their usage.
    Gemini,
    /// Finds a throttle in a GraphQL answer, and waits a minute where no time is named.
    GitHub,
    /// Google's other APIs, for which `quotaExceeded` is a throttle.
    Google,
    /// Microsoft Graph: knows what calls cost, and finds throttled items in a batch.
    Graph,
    /// Calls cost their tokens.
    OpenAi,
    /// Read as Microsoft Graph is. Calls to SharePoint's own hosts have a flat cost.
    SharePoint,
    /// Reads a GraphQL answer's throttle, bucket and real cost.
    Shopify,
    /// Slack's Web API.
    Slack,
    /// Stripe's API.
    Stripe,
}

static NAMES: [(Provider, &str); 14] = [
    (Provider::Standard, "standard"),
    (Provider::Anthropic, "anthropic"),
    (Provider::Aws, "aws"),
    (Provider::Azure, "azure"),
    (Provider::Discord, "discord"),
    (Provider::Gemini, "gemini"),
    (Provider::GitHub, "github"),
    (Provider::Google, "google"),
    (Provider::Graph, "graph"),
    (Provider::OpenAi, "openai"),
    (Provider::SharePoint, "sharepoint"),
    (Provider::Shopify, "shopify"),
    (Provider::Slack, "slack"),
    (Provider::Stripe, "stripe"),
];

/// Its name in lower case, such as `github`.
impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        NAMES.iter().filter(|(provider, _)| provider == self).try_for_each(|(_, name)| f.pad(name))
    }
}

impl Provider {
    /// The provider of this name, in any letter case.
    pub fn named(text: &str) -> Result<&'static Self, OptionError> {
        let found = NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(text));
        found.map(|(provider, _)| provider).ok_or_else(|| {
            let names = NAMES.map(|(_, name)| name).join(", ");
            OptionError::unreadable("the provider", text, format!("one of {names}"))
        })
    }
}

impl FromStr for Provider {
    type Err = OptionError;

    fn from_str(text: &str) -> Result<Self, OptionError> {
        Self::named(text).copied()
    }
}
