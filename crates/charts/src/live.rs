//! The last minutes of the live run, with its marks.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use quotapace_sim::figures::grouped;
use quotapace_sim::live::{HISTORY_SECS, Live, Mark, MarkShape, Moment};

use crate::plot::Plot;
use crate::{Drawn, Point, Sheet};

/// How to read the chart, where it has no legend beside it.
pub const CAPTION: &[&str] = &[
    "Units a minute. Lines: each rate, and their sum.",
    "Area: used in 60 s. Dashed: the hidden quota.",
    "Red: throttles and pauses. Triangles: rate changes.",
    "Yellow: the Learner is testing a limit.",
];

const STORY_ROW: f64 = 10.0;
const PAUSE_ROW: f64 = 25.0;
const TEST_ROW: f64 = 34.0;
/// A rate that is more than this many times the quota runs along the top.
const HEADROOM: f64 = 2.0;
const TRIANGLE: f64 = 5.0;

/// Where a mark was drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    /// The mark's [`Mark::id`].
    pub id: u64,
    /// Its centre, or the left end of a pause's bar.
    pub at: Point,
    /// The length of that bar.
    pub width: f64,
}

impl Spot {
    /// How far `point` is from the mark.
    pub fn distance(&self, (x, y): Point) -> f64 {
        (x - x.clamp(self.at.0, self.at.0 + self.width)).hypot(y - self.at.1)
    }
}

/// Draws the chart with a ring around the `selected` mark, and says where the marks are.
pub fn draw<B: DrawingBackend>(
    sheet: &Sheet<B>,
    live: &Live,
    selected: Option<u64>,
) -> Drawn<Vec<Spot>, B> {
    let highest = |of: fn(&Moment) -> f64| live.history().iter().map(of).fold(1.0, f64::max);
    let (truth, rate) = (highest(|m| m.quota.max(m.used)), highest(|m| m.rates.iter().sum()));
    // An outage has no quota to go by.
    let top = if truth > 1.0 { rate.clamp(truth, HEADROOM * truth) } else { rate };
    let plot = Plot { ys: 0.0..top * 1.08, ..time_plot(sheet, live) };
    let is_on_test = |moment: &Moment| moment.beliefs.iter().any(|belief| belief.is_on_test);
    for (from, to) in plot.spans(live.history(), is_on_test) {
        sheet.rect((from, TEST_ROW - 2.5), (to, TEST_ROW + 2.5), sheet.palette.test())?;
    }
    if rate > plot.ys.end {
        let note = format!("off the chart: up to {}", grouped(rate));
        sheet.note(&note, (plot.right, STORY_ROW), HPos::Right)?;
    }
    plot.draw_levels(sheet, plot.round_levels(7))?;
    plot.draw_times(sheet, sheet.size().1 - 10.0)?;
    draw_series(sheet, &plot, live)?;

    let visible = live.marks().iter().filter(|mark| mark.time.as_secs_f64() >= plot.xs.start);
    let spots: Vec<_> =
        visible.map(|mark| draw_mark(sheet, &plot, live, mark)).collect::<Result<_, _>>()?;
    if let Some(spot) = spots.iter().find(|spot| Some(spot.id) == selected) {
        sheet.ring(spot.at, 10.0, sheet.palette.ink.into())?;
    }
    Ok(spots)
}

/// The chart's frame, with the last minutes across it.
pub(crate) fn time_plot<B: DrawingBackend>(sheet: &Sheet<B>, live: &Live) -> Plot {
    let ((width, height), span) = (sheet.size(), f64::from(HISTORY_SECS));
    let end = live.now().as_secs_f64().max(span);
    let (right, bottom) = (width - 20.0, height - 36.0);
    Plot { left: 46.0, top: 40.0, right, bottom, xs: end - span..end, ys: 0.0..1.0 }
}

fn draw_series<B: DrawingBackend>(sheet: &Sheet<B>, plot: &Plot, live: &Live) -> Drawn<(), B> {
    let (history, palette) = (live.history(), sheet.palette);
    let color = palette.mode(live.entrant().mode);
    let series = |value: &dyn Fn(&Moment) -> Option<f64>| -> Vec<Point> {
        history.iter().filter_map(|m| Some(plot.at(m.second.into(), value(m)?))).collect()
    };

    let used = series(&|moment| Some(moment.used));
    sheet.fill(&plot.under(&used), color.mix(0.14))?;
    let instances = history.iter().map(|moment| moment.rates.len()).max().unwrap_or(0);
    for instance in 0..instances {
        sheet.line(&series(&|moment| moment.rates.get(instance).copied()), color.mix(0.6), 1.0)?;
    }
    sheet.dashes(&series(&|moment| Some(moment.quota)), palette.ink.mix(0.85), 6.0)?;
    sheet.dashes(&series(&|moment| moment.estimate), color.into(), 1.5)?;
    let sum = series(&|moment| (!moment.rates.is_empty()).then(|| moment.rates.iter().sum()));
    // Without a limiter there is no rate, and what was used is the story.
    sheet.line(if instances == 0 { &used } else { &sum }, color.into(), 2.2)?;

    history.iter().try_for_each(|moment| {
        let end = f64::from(moment.second);
        plot.draw_throttles(sheet, end - 1.0..end, moment.throttles)
    })
}

fn draw_mark<B: DrawingBackend>(
    sheet: &Sheet<B>,
    plot: &Plot,
    live: &Live,
    mark: &Mark,
) -> Drawn<Spot, B> {
    let (secs, palette) = (mark.time.as_secs_f64(), sheet.palette);
    let x = plot.x(secs);
    let triangle = |rate: f64, pointing: f64| -> Drawn<(Point, f64), B> {
        let y = plot.at(secs, rate).1 - pointing * (TRIANGLE + 2.0);
        // On a rim of the background, so that a cluster stays countable.
        for (size, color) in [(TRIANGLE + 2.0, palette.surface), (TRIANGLE, palette.ink)] {
            let base = y - pointing * size * 0.75;
            sheet.fill(
                &[(x - size, base), (x + size, base), (x, y + pointing * size)],
                color.into(),
            )?;
        }
        Ok(((x, y), 0.0))
    };
    let (at, width) = match mark.kind.shape() {
        MarkShape::Down(rate) => triangle(rate, 1.0)?,
        MarkShape::Up(rate) => triangle(rate, -1.0)?,
        MarkShape::Pause(until) => {
            let width = (plot.x(until.min(live.now()).as_secs_f64()) - x).max(3.0);
            sheet.rect(
                (x, PAUSE_ROW - 3.0),
                (x + width, PAUSE_ROW + 3.0),
                palette.throttle.into(),
            )?;
            ((x, PAUSE_ROW), width)
        }
        MarkShape::Story => {
            sheet.rect((x, STORY_ROW), (x, plot.bottom), palette.muted.mix(0.5))?;
            sheet.dot((x, STORY_ROW), 5.0, palette.surface.into())?;
            sheet.ring((x, STORY_ROW), 5.0, palette.ink.into())?;
            ((x, STORY_ROW), 0.0)
        }
    };
    Ok(Spot { id: mark.id, at, width })
}
