//! Counts the warnings that a process logs.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

static COUNT: AtomicU32 = AtomicU32::new(0);

/// Call this once in a process.
pub fn start_counting() {
    tracing_subscriber::registry().with(Counter.with_filter(LevelFilter::WARN)).init();
}

/// How many there have been.
pub fn count() -> u32 {
    COUNT.load(Relaxed)
}

struct Counter;

impl<S: tracing::Subscriber> Layer<S> for Counter {
    fn on_event(&self, _: &tracing::Event<'_>, _: Context<'_, S>) {
        COUNT.fetch_add(1, Relaxed);
    }
}
