//! Standard error: warnings, and below them the live line if it is a terminal.

use std::convert::Infallible;
use std::fmt::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use quotapace::{LimitStatus, Source, Status};
use quotapace_sim::figures::{grouped, span};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::limiters::Limiters;
use super::tally::{Counts, Tally};
use crate::output;

const REDRAW_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Terminal {
    line: ProgressBar,
}

impl Terminal {
    /// Shows the limiter's warnings from now on. What hyper and rustls log could quote a request.
    pub fn take_logs() -> Self {
        let style =
            ProgressStyle::with_template("{wide_msg}").expect("the template is well formed");
        let terminal = Self { line: ProgressBar::no_length().with_style(style) };
        let own_warnings = Targets::new().with_target("quotapace", Level::WARN);
        let logs = tracing_subscriber::registry().with(own_warnings).with(terminal.clone());
        tracing::subscriber::set_global_default(logs).expect("nothing else takes the logs");
        terminal
    }

    pub async fn show(&self, tally: &Tally, limiters: &Limiters) -> Infallible {
        while !self.line.is_hidden() {
            self.line.set_message(line(tally.counts(), &limiters.statuses()));
            tokio::time::sleep(REDRAW_INTERVAL).await;
        }
        std::future::pending().await
    }

    /// Leaves the last line in view.
    pub fn finish(&self, tally: &Tally, limiters: &Limiters) {
        if !self.line.is_hidden() {
            self.line.finish_and_clear();
            output::remark(line(tally.counts(), &limiters.statuses()));
        }
    }
}

impl<S: Subscriber> Layer<S> for Terminal {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        // The key is left out, since it is a model's name from a request's body.
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| match field.name() {
            "message" => text.insert_str(0, &format!("{value:?}")),
            "error" => _ = write!(text, ": {value:?}"),
            _ => {}
        });
        self.line.suspend(|| output::warn(text));
    }
}

fn line(counts: Counts, limiters: &[Status]) -> String {
    let Counts { done, waiting, in_flight, throttled, failed } = counts;
    let count = |(count, what): (u64, &str)| format!("{} {what}", grouped(count as f64));
    let always =
        [(done, "done"), (waiting, "waiting"), (in_flight, "in flight"), (throttled, "throttled")];
    let shown = always.into_iter().chain((failed > 0).then_some((failed, "failed")));
    let counts = shown.map(count).collect::<Vec<_>>().join(", ");
    let Some(busiest) = limiters.iter().max_by_key(|it| (it.queued, it.in_flight, it.limits.len()))
    else {
        return counts;
    };
    let which = match limiters.len() {
        1 => String::new(),
        all => format!("busiest of {all}: "),
    };
    format!("{counts} | {which}{}", limits(busiest))
}

fn limits(status: &Status) -> String {
    let pause = status.pause.map(|pause| format!("paused for {}", span(pause.left.as_secs_f64())));
    let brief = |limit: &LimitStatus| {
        let mut brief = LimitStatus::new(limit.source, limit.amount, limit.counts, limit.window);
        // The controller's names tell a mere pace from a limit that it has met.
        brief.name = limit.name.clone().filter(|_| limit.source == Source::Learned);
        brief
    };
    let limits = status.limits.iter().map(|limit| brief(limit).to_string());
    let parts: Vec<_> = pause.into_iter().chain(limits).collect();
    if parts.is_empty() { "no limit found".into() } else { parts.join(", ") }
}
