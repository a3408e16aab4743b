//! The live chart, and the tooltip that explains a mark by pointer or by keyboard.

use std::cell::RefCell;
use std::rc::Rc;

use quotapace_charts::live::{self, Spot};
use web_sys::{Event, KeyboardEvent, PointerEvent};

use crate::browser::{Canvas, El, Inbox, Look};
use crate::state::{LiveState, Msg};

/// How near to a mark, in CSS pixels, counts as on it. A finger needs this much.
const REACH: f64 = 22.0;

pub struct LiveChart {
    pub canvas: Canvas,
    tooltip: El,
    estimate_key: El,
    marks: Rc<RefCell<DrawnMarks>>,
}

/// What the listeners need to know of the last drawing.
#[derive(Default)]
struct DrawnMarks {
    spots: Vec<Spot>,
    selected: Option<u64>,
}

impl DrawnMarks {
    fn select(&mut self, id: Option<u64>) -> Option<Msg> {
        (std::mem::replace(&mut self.selected, id) != id).then_some(Msg::SelectMark(id))
    }

    fn point_at(&mut self, event: &PointerEvent) -> Option<Msg> {
        let point = (event.offset_x().into(), event.offset_y().into());
        let near = self.spots.iter().filter(|spot| spot.distance(point) <= REACH);
        let nearest = near.min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        self.select(nearest.map(|spot| spot.id))
    }

    fn press(&mut self, event: &KeyboardEvent) -> Option<Msg> {
        let last = self.spots.len().checked_sub(1)?;
        let current = self.spots.iter().position(|spot| Some(spot.id) == self.selected);
        let next = match event.key().as_str() {
            "ArrowLeft" | "ArrowUp" => Some(current.map_or(last, |index| index.saturating_sub(1))),
            "ArrowRight" | "ArrowDown" => Some(current.map_or(0, |index| last.min(index + 1))),
            "Home" => Some(0),
            "End" => Some(last),
            "Escape" => None,
            _ => return None,
        };
        event.prevent_default();
        self.select(next.map(|index| self.spots[index].id))
    }
}

impl LiveChart {
    pub fn new(inbox: &Inbox) -> Self {
        let (canvas, marks) =
            (El::get("#live-chart"), Rc::new(RefCell::new(DrawnMarks::default())));
        for kind in ["pointermove", "pointerdown"] {
            let marks = marks.clone();
            canvas.on(kind, inbox, move |event| marks.borrow_mut().point_at(&event));
        }
        let left = marks.clone();
        canvas.on("pointerleave", inbox, move |event: PointerEvent| {
            // A finger leaves as soon as it lifts.
            (event.pointer_type() != "touch").then(|| left.borrow_mut().select(None))?
        });
        let blurred = marks.clone();
        canvas.on("blur", inbox, move |_: Event| blurred.borrow_mut().select(None));
        let pressed = marks.clone();
        canvas.on("keydown", inbox, move |event| pressed.borrow_mut().press(&event));
        Self {
            canvas: Canvas(canvas),
            tooltip: El::get("#tooltip"),
            estimate_key: El::get("#estimate-key"),
            marks,
        }
    }

    pub fn render(&self, state: &LiveState, look: &Look) {
        let (run, selected) = (&state.run, state.selected_mark);
        let spots = self.canvas.draw(look, |sheet| live::draw(sheet, run, selected));
        self.estimate_key.show(run.history().iter().any(|moment| moment.estimate.is_some()));

        let spot = spots.iter().find(|spot| Some(spot.id) == selected);
        let shown = spot.zip(run.marks().iter().find(|mark| Some(mark.id) == selected));
        self.tooltip.show(shown.is_some());
        if let Some((&Spot { at: (x, y), .. }, mark)) = shown {
            self.tooltip.find("b").set_text(&mark.title());
            self.tooltip.find("p").set_text(&mark.explain(&run.entrant().options));
            self.tooltip.set_style("--x", &format!("{x}px"));
            self.tooltip.set_style("--y", &format!("{y}px"));
            self.tooltip.set_class("above", y > f64::from(self.canvas.0.client_height()) / 2.0);
        }
        *self.marks.borrow_mut() = DrawnMarks { spots, selected };
    }
}
