//! The race as bars.

use quotapace_planner::{Bars, Standings};

use crate::browser::El;

pub struct Lanes {
    list: El,
    rows: Vec<El>,
}

impl Lanes {
    pub fn new() -> Self {
        Self { list: El::get("#lanes"), rows: Vec::new() }
    }

    pub fn render(&mut self, standings: &Standings, bars: &[Bars], winner: Option<usize>) {
        self.list.fit_rows(&mut self.rows, bars.len(), "lane", |row| row);
        El::get("#bars-heading").set_text(standings.measure().title);
        for (lane, (row, bars)) in self.rows.iter().zip(bars).enumerate() {
            let entrant = standings.entrant(lane);
            row.set_attr("data-lane", entrant.key());
            row.set_class("winner", winner == Some(lane));
            row.find(".lane-name b").set_text(entrant.title());
            row.find(".lane-name em").show(winner == Some(lane));
            let summary = match entrant.yours {
                true if !entrant.options.enabled => "Switched off, so it sends at once".into(),
                true => format!("{} with your options", entrant.mode.title()),
                false => entrant.mode.summary().into(),
            };
            row.find(".lane-name small").set_text(&summary);
            row.find(".lane-bar .track").set_fill(bars.fill);
            row.find(".lane-bar b").set_text(&bars.achieved);
            row.find(".lane-bar small").set_text(&bars.work);
            row.find(".lane-throttled .track").set_fill(bars.throttled_fill);
            row.find(".lane-throttled b").set_text(&bars.throttled);
            row.find(".lane-throttled small").set_text(&bars.throttle_rate);
            row.find(".lane-lost b").set_text(&bars.lost);
            row.find(".lane-lost small").set_text_or_hide(bars.waiting.as_deref());
            row.find(".lane-wait b").set_text(bars.interactive_wait.as_deref().unwrap_or_default());
        }
    }
}
