//! Each lane's rate against the quota, one strip above the other.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use quotapace_sim::figures::{grouped, measure};
use quotapace_sim::{Entrant, Race, Sample};

use crate::plot::Plot;
use crate::{Drawn, Point, Sheet};

/// How to read the chart, where it has no legend beside it.
pub const CAPTION: &[&str] = &[
    "Units a minute. Line: rate. Area: accepted.",
    "Dashed: the hidden quota. Red: throttles.",
    "Bands, with several limits: how full each is.",
];

const STRIP_HEIGHT: f64 = 108.0;
/// Where the API has several limits, each has a band under the strip.
const BAND_HEIGHT: f64 = 19.0;
const AXIS_HEIGHT: f64 = 20.0;
/// How far above the highest quota a strip reaches.
const HEADROOM: f64 = 1.95;
/// What was sent and accepted is shown as a mean over this many samples.
const SMOOTHING: usize = 10;

/// The chart's height in CSS pixels.
pub fn height(race: &Race) -> f64 {
    race.lanes().len() as f64 * lane_height(race) + AXIS_HEIGHT
}

fn lane_height(race: &Race) -> f64 {
    match race.limits().len() {
        0 => STRIP_HEIGHT,
        bands => STRIP_HEIGHT + (bands as f64 + 0.5) * BAND_HEIGHT,
    }
}

/// Draws a finished race up to the second `until`.
pub fn draw<B: DrawingBackend>(sheet: &Sheet<B>, race: &Race, until: f64) -> Drawn<(), B> {
    let limits = limit_steps(race);
    let highest = limits.iter().map(|step| step.1).fold(1.0, f64::max);
    let strip = |index: usize| Plot {
        left: 46.0,
        top: index as f64 * lane_height(race) + 21.0,
        right: sheet.size().0 - 22.0,
        bottom: index as f64 * lane_height(race) + STRIP_HEIGHT - 15.0,
        xs: 0.0..race.length().into(),
        ys: 0.0..highest * HEADROOM,
    };
    for (index, (entrant, samples)) in race.lanes().enumerate() {
        let plot = strip(index);
        let shown = Sample::until(samples, until);
        plot.draw_levels(sheet, [0.0, highest])?;
        draw_lane(sheet, &plot, entrant, shown)?;
        let quota: Vec<_> = limits.iter().map(|&(secs, limit)| plot.at(secs, limit)).collect();
        sheet.dashes(&quota, sheet.palette.ink.mix(0.75), 5.0)?;
        draw_bands(sheet, &plot, race, sheet.palette.lane(entrant), shown)?;
    }
    strip(0).draw_times(sheet, height(race) - AXIS_HEIGHT / 2.0)
}

fn draw_lane<B: DrawingBackend>(
    sheet: &Sheet<B>,
    plot: &Plot,
    entrant: &Entrant,
    samples: &[Sample],
) -> Drawn<(), B> {
    let color = sheet.palette.lane(entrant);
    let line = |rates: &[f64]| -> Vec<Point> {
        samples
            .iter()
            .zip(rates)
            .map(|(sample, &rate)| plot.at(sample.second.into(), rate))
            .collect()
    };
    let accepted = mean_rates(samples, |sample| sample.accepted_units);
    sheet.fill(&plot.under(&line(&accepted)), color.mix(0.22))?;
    // A lane with no rate of its own shows how fast it sent.
    let own_rates = samples.iter().map(|sample| sample.rate).collect::<Option<_>>();
    let rates = own_rates.unwrap_or_else(|| mean_rates(samples, |sample| sample.sent_units));
    sheet.line(&line(&rates), color.into(), 1.6)?;

    let mut previous = &Sample::default();
    for sample in samples {
        let secs = previous.second.into()..sample.second.into();
        plot.draw_throttles(sheet, secs, sample.throttled - previous.throttled)?;
        previous = sample;
    }

    let title_y = plot.top - 9.0;
    sheet.heading(entrant.title(), (plot.left, title_y), HPos::Left)?;
    let peak = rates.into_iter().fold(0.0, f64::max);
    if peak > plot.ys.end {
        let note = format!("off the chart: up to {}", grouped(peak));
        sheet.note(&note, (plot.right, title_y), HPos::Right)?;
    }
    Ok(())
}

/// How full each limit was, under the strip `plot`.
fn draw_bands<B: DrawingBackend>(
    sheet: &Sheet<B>,
    plot: &Plot,
    race: &Race,
    color: RGBColor,
    samples: &[Sample],
) -> Drawn<(), B> {
    for (index, limit) in race.limits().iter().enumerate() {
        let top = plot.bottom + 15.0 + index as f64 * BAND_HEIGHT;
        let bottom = top + BAND_HEIGHT - 3.0;
        let band = Plot { top, bottom, xs: plot.xs.clone(), ys: 0.0..100.0, ..*plot };
        sheet.rect((band.left, top), (band.right, bottom), sheet.palette.grid.mix(0.55))?;
        let level = |sample: &Sample| band.at(sample.second.into(), sample.fills[index].into());
        sheet.fill(&band.under(&samples.iter().map(level).collect::<Vec<_>>()), color.mix(0.38))?;
        let label = measure(limit.counts, limit.span(), race.units());
        sheet.label(&label, (band.right - 5.0, f64::midpoint(top, bottom) + 1.0))?;
    }
    Ok(())
}

/// The units a minute by which a running total grew up to each sample.
fn mean_rates(samples: &[Sample], total: fn(&Sample) -> u64) -> Vec<f64> {
    let start = Sample::default();
    let earlier = std::iter::repeat_n(&start, SMOOTHING).chain(samples);
    let rate = |(then, now): (&Sample, &Sample)| {
        (total(now) - total(then)) as f64 * 60.0 / f64::from(now.second - then.second)
    };
    earlier.zip(samples).map(rate).collect()
}

/// The corners of the quota's line, as seconds and units per minute.
fn limit_steps(race: &Race) -> Vec<(f64, f64)> {
    let (timeline, mut start, mut corners) = (race.timeline(), 0, Vec::new());
    while start < race.length() {
        let end = timeline.next_change(start).unwrap_or(u32::MAX).min(race.length());
        let limit = timeline.at(start).accepting();
        corners.extend([(start.into(), limit), (end.into(), limit)]);
        start = end;
    }
    corners
}
