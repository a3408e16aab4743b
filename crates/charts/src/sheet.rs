//! Shapes in CSS pixels, whatever the backend's resolution.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Palette;

const FONT: &str = "Instrument Sans, system-ui, sans-serif";
const CAPTION_LINE: f64 = 17.0;
const CAPTION_MARGIN: f64 = 6.0;

/// A position in CSS pixels from the top left.
pub type Point = (f64, f64);

/// The result of drawing on the backend `B`.
pub type Drawn<T, B> = Result<T, DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

/// The CSS pixels that [`Sheet::caption`] takes.
pub fn caption_height(lines: &[&str]) -> f64 {
    lines.len() as f64 * CAPTION_LINE + 2.0 * CAPTION_MARGIN
}

/// A surface to draw one chart on.
pub struct Sheet<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    scale: f64,
    font_size: f64,
    pub(crate) palette: &'static Palette,
}

impl<B: DrawingBackend> Sheet<B> {
    /// A blank sheet on a backend that has `scale` pixels to a CSS pixel.
    pub fn new(backend: B, scale: f64, palette: &'static Palette) -> Drawn<Self, B> {
        let area = backend.into_drawing_area();
        area.fill(&palette.surface)?;
        Ok(Self { area, scale, font_size: 12.0, palette })
    }

    /// Enlarges text, for a backend that draws it smaller than asked.
    pub fn with_text_scaled(self, factor: f64) -> Self {
        Self { font_size: self.font_size * factor, ..self }
    }

    /// Writes `lines` along the bottom.
    pub fn caption(&self, lines: &[&str]) -> Drawn<(), B> {
        let (width, height) = self.size();
        let top = height - caption_height(lines) + CAPTION_MARGIN;
        lines.iter().enumerate().try_for_each(|(index, line)| {
            self.note(line, (width / 2.0, top + (index as f64 + 0.5) * CAPTION_LINE), HPos::Center)
        })
    }

    /// Writes out what was drawn.
    pub fn present(self) -> Drawn<(), B> {
        self.area.present()
    }

    pub(crate) fn size(&self) -> Point {
        let (width, height) = self.area.dim_in_pixel();
        (f64::from(width) / self.scale, f64::from(height) / self.scale)
    }

    pub(crate) fn line(&self, points: &[Point], color: RGBAColor, width: f64) -> Drawn<(), B> {
        self.area.draw(&PathElement::new(self.pixels(points), self.stroke(color, width)))
    }

    pub(crate) fn dashes(&self, points: &[Point], color: RGBAColor, dash: f64) -> Drawn<(), B> {
        let (dash, gap) = (self.length(dash), self.length(3.0));
        let style = self.stroke(color, 1.4);
        self.area.draw(&DashedPathElement::new(self.pixels(points), dash, gap, style))
    }

    pub(crate) fn fill(&self, outline: &[Point], color: RGBAColor) -> Drawn<(), B> {
        self.area.draw(&Polygon::new(self.pixels(outline), color.filled()))
    }

    /// At least one pixel wide and high.
    pub(crate) fn rect(
        &self,
        top_left: Point,
        bottom_right: Point,
        color: RGBAColor,
    ) -> Drawn<(), B> {
        let ((left, top), (right, bottom)) = (self.pixel(top_left), self.pixel(bottom_right));
        let corners = [(left, top), (right.max(left + 1), bottom.max(top + 1))];
        self.area.draw(&Rectangle::new(corners, color.filled()))
    }

    pub(crate) fn dot(&self, centre: Point, radius: f64, color: RGBAColor) -> Drawn<(), B> {
        self.area.draw(&Circle::new(self.pixel(centre), self.length(radius), color.filled()))
    }

    pub(crate) fn ring(&self, centre: Point, radius: f64, color: RGBAColor) -> Drawn<(), B> {
        self.area.draw(&Circle::new(
            self.pixel(centre),
            self.length(radius),
            self.stroke(color, 1.6),
        ))
    }

    pub(crate) fn note(&self, text: &str, at: Point, align: HPos) -> Drawn<(), B> {
        self.text(text, at, align, FontStyle::Normal, self.palette.muted)
    }

    /// Text that lies on other shapes, and ends `at`.
    pub(crate) fn label(&self, text: &str, at: Point) -> Drawn<(), B> {
        self.text(text, at, HPos::Right, FontStyle::Normal, self.palette.ink)
    }

    pub(crate) fn heading(&self, text: &str, at: Point, align: HPos) -> Drawn<(), B> {
        self.text(text, at, align, FontStyle::Bold, self.palette.ink)
    }

    fn text(
        &self,
        text: &str,
        at: Point,
        align: HPos,
        style: FontStyle,
        color: RGBColor,
    ) -> Drawn<(), B> {
        let font = FontDesc::new(FontFamily::Name(FONT), self.font_size * self.scale, style);
        let style = font.color(&color).pos(Pos::new(align, VPos::Center));
        self.area.draw_text(text, &style, self.pixel(at))
    }

    fn stroke(&self, color: RGBAColor, width: f64) -> ShapeStyle {
        color.stroke_width(self.length(width))
    }

    fn length(&self, css_pixels: f64) -> u32 {
        ((css_pixels * self.scale).round() as u32).max(1)
    }

    fn pixel(&self, (x, y): Point) -> (i32, i32) {
        ((x * self.scale).round() as i32, (y * self.scale).round() as i32)
    }

    /// Leaves out the inner points of level stretches, which is most of a stepped line.
    fn pixels(&self, points: &[Point]) -> Vec<(i32, i32)> {
        let mut pixels: Vec<(i32, i32)> = Vec::with_capacity(points.len());
        for pixel in points.iter().map(|&point| self.pixel(point)) {
            match &mut pixels[..] {
                [.., a, b]
                    if a.1 == pixel.1 && b.1 == pixel.1 && (a.0 <= b.0) == (b.0 <= pixel.0) =>
                {
                    *b = pixel
                }
                _ => pixels.push(pixel),
            }
        }
        pixels
    }
}
