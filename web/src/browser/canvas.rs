use plotters_canvas::CanvasBackend;
use quotapace_charts::{Drawn, Palette, Sheet};
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

use super::{El, document, files, matches_media, window};

/// What changes every chart, whatever it shows.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub palette: &'static Palette,
    pixel_ratio: f64,
    page_width: i32,
    fonts_loaded: bool,
}

impl Look {
    pub fn current() -> Self {
        Self {
            palette: palette(),
            pixel_ratio: window().device_pixel_ratio(),
            page_width: El::root().client_width(),
            fonts_loaded: document().fonts().status() == web_sys::FontFaceSetLoadStatus::Loaded,
        }
    }
}

/// The colours of the system's theme.
pub fn palette() -> &'static Palette {
    if matches_media("(prefers-color-scheme: dark)") { &Palette::DARK } else { &Palette::LIGHT }
}

/// A canvas with one pixel for each of the screen's.
pub struct Canvas(pub El);

impl Canvas {
    pub fn draw<T>(
        &self,
        look: &Look,
        chart: impl FnOnce(&Sheet<CanvasBackend>) -> Drawn<T, CanvasBackend>,
    ) -> T {
        let canvas: &HtmlCanvasElement = self.0.unchecked_ref();
        let rect = canvas.get_bounding_client_rect();
        let [width, height] =
            [rect.width(), rect.height()].map(|css| (css * look.pixel_ratio).round() as u32);
        if (canvas.width(), canvas.height()) != (width, height) {
            canvas.set_width(width);
            canvas.set_height(height);
        }
        draw_on(canvas, look, chart)
    }

    /// Saves it with `caption` underneath, in place of the legend that the page has beside it.
    pub fn save_as(&self, file_name: &str, caption: &[&str]) {
        let (look, chart) = (Look::current(), self.0.unchecked_ref::<HtmlCanvasElement>());
        let image: HtmlCanvasElement = (*El::new("canvas")).clone().unchecked_into();
        let caption_height = quotapace_charts::caption_height(caption) * look.pixel_ratio;
        image.set_width(chart.width());
        image.set_height(chart.height() + caption_height as u32);
        draw_on(&image, &look, |sheet| sheet.caption(caption));
        let context = image.get_context("2d").ok().flatten().expect("a canvas has a 2D context");
        let context: CanvasRenderingContext2d = context.unchecked_into();
        context.draw_image_with_html_canvas_element(chart, 0.0, 0.0).unwrap_throw();
        files::save(file_name, &image.to_data_url().unwrap_throw());
    }
}

fn draw_on<T>(
    canvas: &HtmlCanvasElement,
    look: &Look,
    chart: impl FnOnce(&Sheet<CanvasBackend>) -> Drawn<T, CanvasBackend>,
) -> T {
    let backend =
        CanvasBackend::with_canvas_object(canvas.clone()).expect("a canvas has a 2D context");
    let drawn = Sheet::new(backend, look.pixel_ratio, look.palette).and_then(|sheet| chart(&sheet));
    drawn.expect("a canvas takes any shape")
}
