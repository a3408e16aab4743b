//! What a caller asks for one request, where headers are all that its client lets it set.

use http::HeaderMap;
use quotapace_core::options::text;
use quotapace_core::{OptionError, Priority};

use crate::Cost;

/// A request's own priority and cost.
///
/// ```
/// use quotapace_core::Priority;
/// use quotapace_http::Wishes;
///
/// let mut headers = http::HeaderMap::new();
/// headers.insert("quotapace-priority", "interactive".parse()?);
/// assert_eq!(Wishes::take(&mut headers)?.priority, Priority::Interactive);
/// assert!(headers.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wishes {
    /// From `quotapace-priority`.
    pub priority: Priority,
    /// From `quotapace-cost`.
    pub cost: Option<Cost>,
}

impl Wishes {
    /// The headers that give them. They are not for the API.
    pub const HEADERS: [&str; 2] = ["quotapace-priority", "quotapace-cost"];

    /// Whether a request has any of those.
    pub fn are_in(headers: &HeaderMap) -> bool {
        Self::HEADERS.iter().any(|name| headers.contains_key(*name))
    }

    /// Reads them, and takes their headers out.
    pub fn take(headers: &mut HeaderMap) -> Result<Self, OptionError> {
        let [priority, cost] = Self::HEADERS.map(|name| {
            let value = headers.remove(name)?;
            Some((name, String::from_utf8_lossy(value.as_bytes()).trim().to_owned()))
        });
        let cost = cost.map(|(name, text)| {
            text::count(&text).map_err(|allowed| OptionError::unreadable(name, &text, allowed))
        });
        let priority = priority.map(|(name, text)| {
            text.parse().map_err(|error| OptionError { key: name.into(), ..error })
        });
        Ok(Self {
            priority: priority.transpose()?.unwrap_or_default(),
            cost: cost.transpose()?.map(Cost::from),
        })
    }
}
