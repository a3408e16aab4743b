//! The picture of the mechanism: queues, buckets and rates, flowing into the API's quota.

use quotapace_sim::figures::{compact, grouped, seconds};
use quotapace_sim::live::Live;

use crate::browser::El;

pub struct Mechanism {
    list: El,
    rows: Vec<Row>,
    meter: El,
    meter_text: El,
}

struct Row {
    root: El,
    number: El,
    queue: El,
    queued: El,
    bucket: El,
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
            meter: El::get(".meter"),
            meter_text: El::get("#meter-text"),
        }
    }

    pub fn render(&mut self, live: &Live) {
        self.list.fit_rows(&mut self.rows, live.instances().len(), "instance", |root| Row {
            number: root.find(".number"),
            queue: root.find(".queue i"),
            queued: root.find(".queue b"),
            bucket: root.find(".bucket i"),
            rate: root.find(".flow b"),
            root,
        });
        let queue_limit = f64::from(live.entrant().options.queue_limit.max(1));
        for (index, (row, instance)) in self.rows.iter().zip(live.instances()).enumerate() {
            row.number.set_text(&(index + 1).to_string());
            row.queue.set_fill(f64::from(instance.queued) / queue_limit);
            row.queued.set_text(&grouped(instance.queued.into()));
            row.bucket.set_fill(instance.rate.map_or(0.0, |_| instance.bucket_level));
            row.root.set_class("paused", instance.pause_left.is_some());
            row.rate.set_text(&match (instance.pause_left, instance.rate) {
                (Some(left), _) => format!("paused {}", seconds(left)),
                (None, rate) => rate.map_or("no limit".into(), compact),
            });
        }

        let (used, capacity) = live.quota_meter();
        let down = live.conditions().down_until.is_some();
        self.meter.set_fill(used / capacity.max(1.0));
        self.meter.set_class(
            "refusing",
            down || live.history().back().is_some_and(|last| last.throttles > 0),
        );
        let reading = format!("{}\nof {}", compact(used.round()), compact(capacity));
        self.meter_text.set_text(if down { "down" } else { &reading });
    }
}
