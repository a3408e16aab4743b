//! A rectangle of a sheet with axes: values in, points out.

use std::collections::VecDeque;
use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::HPos;
use quotapace_sim::figures::{clock, compact};
use quotapace_sim::live::Moment;

use crate::{Drawn, Point, Sheet};

/// Distances between time labels that read well on a clock.
const TIME_STEPS: [f64; 12] =
    [1.0, 5.0, 15.0, 30.0, 60.0, 120.0, 300.0, 900.0, 3600.0, 10_800.0, 21_600.0, 86_400.0];
const TIME_LABEL_WIDTH: f64 = 56.0;

pub(crate) struct Plot {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
    pub xs: Range<f64>,
    pub ys: Range<f64>,
}

impl Plot {
    /// Values outside the ranges land on the edge.
    pub fn at(&self, x: f64, y: f64) -> Point {
        let part = |value: f64, range: &Range<f64>| {
            ((value - range.start) / (range.end - range.start)).clamp(0.0, 1.0)
        };
        (
            self.left + part(x, &self.xs) * (self.right - self.left),
            self.bottom - part(y, &self.ys) * (self.bottom - self.top),
        )
    }

    pub fn x(&self, x: f64) -> f64 {
        self.at(x, self.ys.start).0
    }

    /// The outline of the area under a line.
    pub fn under(&self, line: &[Point]) -> Vec<Point> {
        let ends = line.last().into_iter().chain(line.first());
        line.iter().copied().chain(ends.map(|&(x, _)| (x, self.bottom))).collect()
    }

    /// From where to where `holds` is true of one second after another.
    pub fn spans(
        &self,
        history: &VecDeque<Moment>,
        holds: impl Fn(&Moment) -> bool,
    ) -> Vec<(f64, f64)> {
        let mut spans: Vec<(f64, f64)> = Vec::new();
        for end in history.iter().filter(|it| holds(it)).map(|it| f64::from(it.second)) {
            match spans.last_mut() {
                Some(last) if last.1 == self.x(end - 1.0) => last.1 = self.x(end),
                _ => spans.push((self.x(end - 1.0), self.x(end))),
            }
        }
        spans
    }

    /// Level grid lines, labelled on the left.
    pub fn draw_levels<B: DrawingBackend>(
        &self,
        sheet: &Sheet<B>,
        levels: impl IntoIterator<Item = f64>,
    ) -> Drawn<(), B> {
        for level in levels {
            let y = self.at(self.xs.start, level).1;
            sheet.rect((self.left, y), (self.right, y), sheet.palette.grid.into())?;
            sheet.note(&compact(level), (self.left - 8.0, y), HPos::Right)?;
        }
        Ok(())
    }

    pub fn round_levels(&self, most: usize) -> Vec<f64> {
        RangedCoordf64::from(self.ys.clone()).key_points(most)
    }

    /// Clock times at height `y`, for an x axis in seconds.
    pub fn draw_times<B: DrawingBackend>(&self, sheet: &Sheet<B>, y: f64) -> Drawn<(), B> {
        let least = (self.xs.end - self.xs.start) * TIME_LABEL_WIDTH / (self.right - self.left);
        let step = TIME_STEPS.into_iter().find(|&step| step >= least).unwrap_or(least);
        for tick in (self.xs.start / step).ceil() as u32..=(self.xs.end / step) as u32 {
            let secs = f64::from(tick) * step;
            sheet.note(&clock(secs), (self.x(secs), y), HPos::Center)?;
        }
        Ok(())
    }

    /// A red tick below the plot, taller for each tenfold of `count`.
    pub fn draw_throttles<B: DrawingBackend>(
        &self,
        sheet: &Sheet<B>,
        secs: Range<f64>,
        count: u64,
    ) -> Drawn<(), B> {
        let Some(tenfolds) = count.checked_ilog10() else { return Ok(()) };
        let (top, left) = (self.bottom + 3.0, self.x(secs.start));
        let corner =
            (self.x(secs.end).max(left + 1.5), top + 4.0 + 2.5 * f64::from(tenfolds.min(2)));
        sheet.rect((left, top), corner, sheet.palette.throttle.into())
    }
}
