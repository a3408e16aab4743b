//! The tuner's goal, progress and outcome.

use quotapace_charts::trade_off;
use quotapace_core::options::Field;
use quotapace_planner::tuner::Outcome;
use quotapace_sim::Mode;
use web_sys::Event;

use super::Drawn;
use super::table::{add_row, start_table};
use crate::browser::{COMMIT, Canvas, El, Inbox, Look};
use crate::state::{GoalText, Model, Msg};

pub struct TunerPanel {
    canvas: Canvas,
    root: El,
    drawn: Drawn<(u64, Look, bool)>,
}

impl TunerPanel {
    pub fn new(inbox: &Inbox) -> Self {
        El::get("#goal").on("submit", inbox, |event: Event| {
            event.prevent_default();
            Some(Msg::Tune(goal()))
        });
        El::get("#goal").on(COMMIT, inbox, |_: Event| Some(Msg::SetGoal(goal())));
        Self {
            canvas: Canvas(El::get("#trade-off-chart")),
            root: El::get("#tuner"),
            drawn: Drawn::default(),
        }
    }

    pub fn render(&mut self, model: &Model, look: &Look) {
        // A canvas in a closed panel has no size to draw at.
        let open = self.root.has_attribute("open");
        if !self.drawn.differs((model.revision, *look, open)) || !open {
            return;
        }
        let (progress, error) = (model.tuner.progress(), model.tuner.error.as_deref());
        self.root.find("progress").set_progress(progress);
        self.root.find("[data-action=cancel-tuner]").show(progress.is_some());
        self.root.find(".error").set_text_or_hide(error);
        self.root.find("#tuned").show(model.tuner.outcome().is_some());
        if let Some(outcome) = model.tuner.outcome() {
            self.render_outcome(outcome);
            let scenario = &model.form.setup().scenario;
            self.root.find("#tuned-outdated").set_text_or_hide(model.tuner.why_outdated(scenario));
            self.root
                .find("[data-action=apply-pick]")
                .set_flag("disabled", !model.tuner.fits(scenario));
            self.canvas.draw(look, |sheet| trade_off::draw(sheet, outcome));
        }
    }

    fn render_outcome(&self, Outcome { sentence, pick, defaults, .. }: &Outcome) {
        self.root.find("#tuned-sentence").set_text(sentence);
        let (head, body) = start_table(&self.root.find("table"), "On fresh seeds");
        for (column, _) in pick.score.cells() {
            head.add_text("th", column.title);
        }
        for (title, contender) in [("The pick", pick), ("Default AIMD", defaults)] {
            let row = add_row(&body, title, Mode::Adaptive(contender.options.controller).key());
            for (_, text) in contender.score.cells() {
                row.add_text("td", &text);
            }
        }
        let lines: Vec<_> = Field::differing(pick.options, defaults.options)
            .map(|field| format!("{} = {}", field.key, field.get(&pick.options).with_unit()))
            .collect();
        self.root.find("#tuned-changes").set_lines(&lines);
    }
}

fn goal() -> GoalText {
    let [max_throttled, max_wait, quota_range] =
        ["#max-throttled", "#max-wait", "#quota-range"].map(|id| El::get(id).input().value());
    let dotnet_only = El::get("#dotnet-only").input().checked();
    GoalText { max_throttled, max_wait, quota_range, dotnet_only }
}
