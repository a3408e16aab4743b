//! The race's verdict and chart, around its lanes and table.

use quotapace_charts as charts;
use quotapace_planner::{Standings, Verdict};
use quotapace_sim::figures::clock;

use super::lanes::Lanes;
use super::{Drawn, table};
use crate::browser::{Canvas, El, Inbox, Look};
use crate::state::{Finished, Model, StandingsId};

pub struct RacePanel {
    root: El,
    verdict: El,
    detail: El,
    rule: El,
    cautions: El,
    watch: El,
    progress: El,
    lanes: Lanes,
    canvas: Canvas,
    table: table::Table,
    drawn_cautions: Drawn<u64>,
    drawn_lanes: Drawn<(Option<StandingsId>, Option<f64>)>,
    drawn_chart: Drawn<(u64, Option<f64>, Look)>,
}

impl RacePanel {
    pub fn new(inbox: &Inbox) -> Self {
        Self {
            root: El::get("#race"),
            verdict: El::get("#verdict"),
            detail: El::get("#verdict-detail"),
            rule: El::get("#verdict-rule"),
            cautions: El::get("#cautions"),
            watch: El::get("[data-action=watch-winner]"),
            progress: El::get("#race-progress"),
            lanes: Lanes::new(),
            canvas: Canvas(El::get("#race-chart")),
            table: table::Table::new(inbox),
            drawn_cautions: Drawn::default(),
            drawn_lanes: Drawn::default(),
            drawn_chart: Drawn::default(),
        }
    }

    pub fn render_standings(&mut self, model: &Model) {
        let progress = model.race.progress();
        self.root.set_class("outdated", progress.is_some());
        self.progress.set_progress(progress);

        if self.drawn_cautions.differs(model.revision) {
            self.cautions.set_lines(&model.form.setup().cautions());
        }
        let Some(finished) = model.race.finished() else { return };
        let (standings, replay) = (model.spread.standings(finished), model.race.replay_secs());
        if self.drawn_lanes.differs((model.standings_id(), replay)) {
            self.root.set_class("backlog", standings.scenario.backlog.is_some());
            self.root.set_class("interactive", standings.scenario.interactive_demand().is_some());
            self.root.set_class("several-limits", !finished.race.limits().is_empty());
            // A clock that ticks every frame is nothing to read aloud.
            self.verdict.set_attr("aria-live", if replay.is_some() { "off" } else { "polite" });
            match replay {
                Some(secs) => self.render_replay(finished, secs),
                None => self.render_verdict(standings),
            }
        }
    }

    /// The table and the chart.
    pub fn render_details(&mut self, model: &Model, look: &Look) {
        self.root.set_attr("aria-busy", if model.race.is_busy() { "true" } else { "false" });
        let Some(finished) = model.race.finished() else { return };
        let replay = model.race.replay_secs();
        self.table.render(model, model.spread.standings(finished));
        let wanted = replay.is_none() || self.canvas.0.is_on_screen();
        if wanted && self.drawn_chart.differs((finished.number, replay, *look)) {
            self.canvas
                .0
                .set_style("height", &format!("{}px", charts::race::height(&finished.race)));
            let until = replay.unwrap_or(f64::INFINITY);
            self.canvas.draw(look, |sheet| charts::race::draw(sheet, &finished.race, until));
        }
    }

    fn render_verdict(&mut self, standings: &Standings) {
        let Verdict { winner, headline, detail, rule } = standings.verdict();
        self.verdict.set_text(&headline);
        self.detail.set_text(&detail);
        self.rule.set_text(&rule);
        self.watch.show(winner.is_some());
        self.lanes.render(standings, &standings.bars(), winner);
    }

    /// The clock, what is going on, and the lanes so far.
    fn render_replay(&mut self, Finished { race, standings, .. }: &Finished, secs: f64) {
        let latest = race.timeline().last_change(secs as u32);
        let news = latest.map_or("Every lane meets the same requests.".into(), |second| {
            format!("At {}: {}", clock(second.into()), race.timeline().news(second).join(" "))
        });
        self.verdict.set_text(&format!(
            "Racing: {} of {}",
            clock(secs),
            clock(race.length().into())
        ));
        self.detail.set_text(&news);
        self.rule.set_text("Each bar shows what is accepted so far, as a part of the whole race.");
        self.watch.show(false);
        self.lanes.render(standings, &standings.bars_during(race, secs), None);
    }
}
