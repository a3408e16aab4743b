//! One of the API's limits over the live run's last minutes, and what the Learner took it for.

use plotters::prelude::*;
use quotapace_sim::live::{Belief, Live, Moment};

use crate::live::time_plot;
use crate::plot::Plot;
use crate::{Drawn, Point, Sheet};

/// How far above the limit the strip reaches, so that a belief can be seen to be too high.
const HEADROOM: f64 = 1.35;
/// The room under the strip for the bar of when it binds.
const FOOT: f64 = 7.0;

/// Draws the limit with this index, on the same times as the live chart.
pub fn draw<B: DrawingBackend>(sheet: &Sheet<B>, live: &Live, limit: usize) -> Drawn<(), B> {
    let (history, palette) = (live.history(), sheet.palette);
    let color = palette.mode(live.entrant().mode);
    let largest = history.iter().map(|moment| moment.peaks[limit].capacity).fold(1.0, f64::max);
    let bottom = sheet.size().1 - FOOT;
    let plot = Plot { top: 1.0, bottom, ys: 0.0..largest * HEADROOM, ..time_plot(sheet, live) };
    let at = |moment: &Moment, value| plot.at(moment.second.into(), value);
    let holds = |is: fn(&Belief) -> bool| move |it: &Moment| it.belief_about(limit).is_some_and(is);

    sheet.rect((plot.left, bottom), (plot.right, bottom), palette.grid.into())?;
    for (from, to) in plot.spans(history, holds(|belief| belief.is_on_test)) {
        sheet.rect((from, plot.top), (to, plot.top + 5.0), palette.test())?;
    }
    for (from, to) in plot.spans(history, holds(|belief| belief.binds)) {
        sheet.rect((from, bottom + 3.0), (to, bottom + 6.0), palette.ink.into())?;
    }
    let used: Vec<_> = history.iter().map(|it| at(it, it.peaks[limit].used)).collect();
    sheet.fill(&plot.under(&used), color.mix(0.22))?;
    let believed =
        |it: &Moment| Some(at(it, it.belief_about(limit)?.about?.1 * it.peaks[limit].capacity));
    let points: Vec<Option<Point>> = history.iter().map(believed).collect();
    for stretch in points.split(Option::is_none).filter(|stretch| !stretch.is_empty()) {
        sheet.line(&stretch.iter().flatten().copied().collect::<Vec<_>>(), color.into(), 2.2)?;
    }
    let truth: Vec<_> = history.iter().map(|it| at(it, it.peaks[limit].capacity)).collect();
    sheet.dashes(&truth, palette.ink.mix(0.85), 6.0)
}
