//! Nothing that a server sends may panic the reader or the limiter, or make it spin.

use std::time::Duration;

use quotapace::{ControllerKind, Options, Provider, Reading};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tokio::time::{Instant, advance};

use crate::support::{limiter, read, secs};

const PROVIDERS: &str = "standard anthropic aws discord github graph openai shopify stripe";
const NAMES: &str = "retry-after retry-after-ms date ratelimit ratelimit-policy ratelimit-limit \
    ratelimit-remaining ratelimit-reset x-ratelimit-remaining x-ratelimit-limit x-ratelimit-reset \
    x-ratelimit-remaining-tokens x-ratelimit-limit-tokens x-ratelimit-reset-tokens \
    x-shopify-shop-api-call-limit x-ms-resource-unit x-amzn-errortype";
const NUMBERS: &str = "0 0 1 -1 0.0 0.001 60 1800000000 1e308 1e-320 999999999999999 \
    9223372036854775807 18446744073709551616000 99999999999999999999";
/// Each `#` takes a number.
const VALUES: &[&str] = &[
    "#",
    "#",
    "#/#",
    "#h#m#s",
    "PT#S",
    "#, #;w=#",
    "\"a\";r=#;t=#",
    "\"a\";q=#;w=#",
    "limit=#, remaining=#, reset=#",
    "Fri, 31 Dec 9999 23:59:59 GMT",
    "Thu, 01 Jan 1970 00:00:00 GMT",
    "Mon, 1 Jan 0001 00:00:00 +2359",
    "9999-12-30T22:00:00.999999999Z",
    "-009999-01-02T01:59:59Z",
];
const BODIES: &[&str] = &[
    r#"{"retry_after":#,"message":"rate limit"}"#,
    r#"{"responses":[{"status":429,"headers":{"Retry-After":#}},#]}"#,
    r#"{"errors":[{"extensions":{"code":"THROTTLED"}}],"extensions":{"cost":{"requestedQueryCost":#,
        "actualQueryCost":#,"throttleStatus":{"maximumAvailable":#,"currentlyAvailable":#,"restoreRate":#}}}}"#,
    "<Code>#",
];

fn word(rng: &mut ChaCha8Rng, words: &'static str) -> &'static str {
    words.split(' ').collect::<Vec<_>>().choose(rng).unwrap()
}

fn text(rng: &mut ChaCha8Rng, patterns: &[&str]) -> String {
    let mut text = patterns.choose(rng).unwrap().to_string();
    while text.contains('#') {
        let number = if rng.random_ratio(1, 50) { &"9".repeat(400) } else { word(rng, NUMBERS) };
        text = text.replacen('#', number, 1);
    }
    let mut characters: Vec<_> = text.chars().collect();
    while rng.random_ratio(1, 4) {
        let at = rng.random_range(0..characters.len());
        characters[at] = rng.random_range(' '..='~');
    }
    characters.into_iter().collect()
}

fn reading(rng: &mut ChaCha8Rng) -> Reading {
    let provider: Provider = word(rng, PROVIDERS).parse().unwrap();
    let status = *[200, 200, 400, 403, 429, 429, 503, 999].choose(rng).unwrap();
    let lines: String = (0..rng.random_range(0..12))
        .map(|_| format!("{}:{}\n", word(rng, NAMES), text(rng, VALUES)))
        .collect();
    read(provider, status, &lines, &text(rng, BODIES))
}

#[tokio::test(start_paused = true)]
async fn whatever_is_sent_the_reading_is_sane_and_the_limiter_keeps_its_bounds() {
    for seed in 0..300 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let controller = *ControllerKind::ALL.choose(&mut rng).unwrap();
        let limiter = limiter(Options { controller, ..Options::dotnet() });
        let permits: Vec<_> = std::iter::from_fn(|| limiter.try_acquire(1).ok()).take(50).collect();
        for permit in permits {
            let feedback = reading(&mut rng).feedback;
            let amounts = feedback.quotas().flat_map(|quota| [Some(quota.remaining), quota.limit]);
            assert!(amounts.flatten().all(|n| n.is_finite() && n >= 0.0), "seed {seed}");
            assert!(feedback.retry_after <= Some(Duration::from_secs(1 << 31)), "seed {seed}");
            permit.report(feedback);
            assert!((60.0..=1200.0).contains(&limiter.rate()), "seed {seed}");
            assert!(limiter.paused_for() <= Some(secs(1.1 * 86_400.0)), "seed {seed}");
            advance(secs(rng.random_range(0.0..3.0))).await;
        }
        // A wait that never ends, or a timer that spins, would hang the paused clock.
        drop(limiter.acquire(1).await);
    }
}

#[tokio::test(start_paused = true)]
async fn a_wait_of_zero_makes_no_tight_loop() {
    for &controller in ControllerKind::ALL {
        let (limiter, start) =
            (limiter(Options { controller, ..Options::dotnet() }), Instant::now());
        for _ in 0..300 {
            let feedback = read(Provider::Standard, 429, "Retry-After: 0", "").feedback;
            limiter.acquire(1).await.unwrap().report(feedback);
        }
        assert!(start.elapsed() >= secs(20.0), "{controller:?}");
    }
}

#[test]
fn endless_nesting_in_a_body_is_only_no_json() {
    let feedback = read(Provider::OpenAi, 429, "", &"[".repeat(1 << 20)).feedback;
    assert!(feedback.outcome.is_throttle());
}
