//! The API's true limits, each beside what the Learner takes it for.

use quotapace_charts as charts;
use quotapace_sim::api::{COUNTINGS, Fill};
use quotapace_sim::figures::limit;
use quotapace_sim::live::{Belief, Live, Moment};

use crate::browser::{Canvas, El, Look};

pub struct Limits {
    root: El,
    list: El,
    rows: Vec<Row>,
    others: El,
}

struct Row {
    root: El,
    canvas: Canvas,
    truth: [El; 2],
    belief: [El; 2],
    binds: El,
    testing: El,
}

impl AsRef<El> for Row {
    fn as_ref(&self) -> &El {
        &self.root
    }
}

impl Limits {
    pub fn new() -> Self {
        let root = El::get("#limits");
        Self { list: root.find("ol"), others: root.find("#other-beliefs"), rows: Vec::new(), root }
    }

    /// Makes a row for each limit and draws its chart, before any text has to be laid out again.
    pub fn draw(&mut self, live: &Live, look: &Look) {
        let count = live.history().back().map_or(0, |moment| moment.peaks.len());
        // The chart above says all there is to say of one limit that nobody learns.
        let count = if live.learns() || count > 1 { count } else { 0 };
        self.root.show(count > 0);
        self.root.set_class("learns", live.learns());
        self.list.fit_rows(&mut self.rows, count, "limit", |root| Row {
            canvas: Canvas(root.find("canvas")),
            truth: [root.find(".truth b"), root.find(".truth small")],
            belief: [root.find(".belief b"), root.find(".belief small")],
            binds: root.find(".binds"),
            testing: root.find(".testing"),
            root,
        });
        for (index, row) in self.rows.iter().enumerate() {
            row.canvas.draw(look, |sheet| charts::limit::draw(sheet, live, index));
        }
    }

    pub fn render(&self, live: &Live) {
        let Some(moment) = live.history().back() else { return };
        for (index, (row, truth)) in self.rows.iter().zip(&moment.peaks).enumerate() {
            let belief = moment.belief_about(index);
            row.truth[0].set_text(&limit(truth.capacity, truth.counts, truth.span(), live.units()));
            row.truth[1].set_text(kind_of(truth));
            let amount = belief.map(|belief| belief.amount_text(truth.span(), live.units()));
            row.belief[0].set_text(amount.as_deref().unwrap_or("Not found"));
            row.belief[1].set_text(&belief.map(|it| origin_of(it, moment)).unwrap_or_default());
            row.root.set_class("unknown", belief.is_none());
            row.binds.show(belief.is_some_and(|belief| belief.binds));
            row.testing.show(belief.is_some_and(|belief| belief.is_on_test));
        }
        let other = |belief: &Belief| {
            let amount = belief.amount_text(None, live.units());
            let binds = if belief.binds { " It binds." } else { "" };
            format!("{}: {amount}.{binds}", origin_of(belief, moment))
        };
        let others = moment.beliefs.iter().filter(|belief| belief.about.is_none());
        let others = others.map(other).reduce(|text, more| text + " " + &more);
        self.others.set_text(others.as_deref().unwrap_or("It keeps to no other limit."));
    }
}

fn kind_of(truth: &Fill) -> &'static str {
    let counting = truth.window.map(|(counting, _)| counting);
    COUNTINGS.iter().find(|it| Some(it.0) == counting).map_or("A cap", |it| it.2)
}

fn origin_of(belief: &Belief, moment: &Moment) -> String {
    match moment.rates.len() {
        all if belief.holders < all => {
            format!("{} ({} of {all} processes)", belief.origin(), belief.holders)
        }
        _ => belief.origin(),
    }
}
