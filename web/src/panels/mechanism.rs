//! The picture of the mechanism: queues, buckets and rates, flowing into the API's limits.

use quotapace_sim::figures::{compact, grouped, measure, seconds};
use quotapace_sim::live::Live;

use crate::browser::El;

/// What a full bar stands for, where a queue has no limit.
const LONG_QUEUE: u32 = 500;

pub struct Mechanism {
    list: El,
    rows: Vec<Row>,
    api: El,
    meters: Vec<El>,
}

struct Row {
    root: El,
    number: El,
    queue: El,
    queued: El,
    bucket: El,
    in_flight: El,
    rate: El,
}

impl AsRef<El> for Row {
    fn as_ref(&self) -> &El {
        &self.root
    }
}

impl Mechanism {
    pub fn new() -> Self {
        Self {
            list: El::get("#instances"),
            rows: Vec::new(),
            api: El::get("#meters"),
            meters: Vec::new(),
        }
    }

    pub fn render(&mut self, live: &Live) {
        self.list.fit_rows(&mut self.rows, live.instances().len(), "instance", |root| Row {
            number: root.find(".number"),
            queue: root.find(".queue i"),
            queued: root.find(".queue b"),
            bucket: root.find(".bucket i"),
            in_flight: root.find(".in-flight"),
            rate: root.find(".flow b"),
            root,
        });
        let queue_limit =
            f64::from(live.entrant().options.queue_limit().unwrap_or(LONG_QUEUE).max(1));
        for (index, (row, instance)) in self.rows.iter().zip(live.instances()).enumerate() {
            row.number.set_text(&(index + 1).to_string());
            row.queue.set_fill(f64::from(instance.queued) / queue_limit);
            row.queued.set_text(&grouped(instance.queued.into()));
            row.bucket.set_fill(instance.rate.map_or(0.0, |_| instance.bucket_level));
            row.in_flight.set_text(&grouped(instance.in_flight.into()));
            row.root.set_class("paused", instance.pause_left.is_some());
            row.rate.set_text(&match (instance.pause_left, instance.rate) {
                (Some(left), _) => format!("paused {}", seconds(left)),
                (None, rate) => rate.map_or("no limit".into(), compact),
            });
        }
        self.render_meters(live);
    }

    fn render_meters(&mut self, live: &Live) {
        let (fills, down) = (live.fills(), live.conditions().down_until.is_some());
        let refusing = down || live.history().back().is_some_and(|last| last.throttles > 0);
        self.api.fit_rows(&mut self.meters, fills.len(), "meter", |meter| meter);
        self.api.set_class("refusing", refusing);
        for (meter, fill) in self.meters.iter().zip(&fills) {
            meter.find(".meter").set_fill(fill.fraction());
            let (used, capacity) = (compact(fill.used.round()), compact(fill.capacity));
            let reading =
                format!("{used} of {capacity}\n{}", measure(fill.counts, None, live.units()));
            meter.find("span").set_text(if down { "down" } else { &reading });
        }
    }
}
