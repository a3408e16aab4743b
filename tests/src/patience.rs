use std::time::Duration;

use tokio::time::{Instant, sleep};

/// Waits until `holds`, for as long as a very busy machine could need.
pub async fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    at_last(what, async || holds()).await;
}

/// As [`eventually`], for what has to be asked.
pub async fn at_last(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds().await {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        sleep(Duration::from_millis(25)).await;
    }
}
