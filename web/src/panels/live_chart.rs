//! The live chart, and the tooltip that explains a mark by pointer or by keyboard.

use std::cell::RefCell;
use std::rc::Rc;

use quotapace_charts::Point;
use quotapace_charts::live::{self, Spot};
use web_sys::{Event, KeyboardEvent, PointerEvent};

use crate::browser::{Canvas, El, Inbox, Look};
use crate::state::{LiveState, Msg};

/// How near to a mark, in CSS pixels, counts as on it. A finger needs this much.
const REACH: f64 = 22.0;
/// Marks this close lie on top of each other.
const OVERLAP: f64 = 2.0;

pub struct LiveChart {
    canvas: Canvas,
    tooltip: El,
    estimate_key: El,
    marks: Rc<RefCell<DrawnMarks>>,
    inbox: Inbox,
}

/// What the listeners need to know of the last drawing.
#[derive(Default)]
struct DrawnMarks {
    spots: Vec<Spot>,
    selected: Option<u64>,
    /// Where a mouse rests, while marks move past it.
    mouse: Option<Point>,
}

impl DrawnMarks {
    fn select(&mut self, id: Option<u64>) -> Option<Msg> {
        (std::mem::replace(&mut self.selected, id) != id).then_some(Msg::SelectMark(id))
    }

    /// The nearest mark within reach, and those that lie on top of it.
    fn pile_at(&self, point: Point) -> Vec<u64> {
        let nearest = self.spots.iter().map(|spot| spot.distance(point)).fold(f64::MAX, f64::min);
        let reach = if nearest <= REACH { nearest + OVERLAP } else { 0.0 };
        self.spots.iter().filter(|spot| spot.distance(point) < reach).map(|spot| spot.id).collect()
    }

    /// Selects in the pile at `point`: the selected mark, or the one `steps` after it.
    fn point_at(&mut self, point: Point, steps: usize) -> Option<Msg> {
        let pile = self.pile_at(point);
        let current = pile.iter().position(|&id| Some(id) == self.selected);
        self.select(pile.get(current.map_or(0, |index| (index + steps) % pile.len())).copied())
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
        self.mouse = None;
        self.select(next.map(|index| self.spots[index].id))
    }
}

impl LiveChart {
    pub fn new(inbox: &Inbox) -> Self {
        let (canvas, marks) =
            (El::get("#live-chart"), Rc::new(RefCell::new(DrawnMarks::default())));
        for (kind, steps) in [("pointermove", 0), ("pointerdown", 1)] {
            let marks = marks.clone();
            canvas.on(kind, inbox, move |event: PointerEvent| {
                let (mut marks, point) =
                    (marks.borrow_mut(), (event.offset_x().into(), event.offset_y().into()));
                marks.mouse = (event.pointer_type() != "touch").then_some(point);
                marks.point_at(point, steps)
            });
        }
        let left = marks.clone();
        canvas.on("pointerleave", inbox, move |_: Event| {
            // A finger leaves as soon as it lifts.
            let mut marks = left.borrow_mut();
            marks.mouse.take().and_then(|_| marks.select(None))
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
            inbox: inbox.clone(),
        }
    }

    pub fn render(&self, state: &LiveState, look: &Look) {
        let (run, selected) = (&state.run, state.selected_mark);
        let spots = self.canvas.draw(look, |sheet| live::draw(sheet, run, selected));
        self.estimate_key.show(run.history().iter().any(|moment| moment.estimate.is_some()));

        let mut marks = self.marks.borrow_mut();
        (marks.spots, marks.selected) = (spots, selected);
        let spot = marks.spots.iter().find(|spot| Some(spot.id) == selected);
        let shown = spot.zip(run.marks().iter().find(|mark| Some(mark.id) == selected));
        self.tooltip.show(shown.is_some());
        if let Some((&Spot { at: (x, y), .. }, mark)) = shown {
            self.tooltip.find("b").set_text(&mark.title());
            self.tooltip.find("p").set_text(&mark.explain(&run.entrant().options));
            let pile = marks.pile_at(marks.mouse.unwrap_or((x, y)));
            let place = pile.iter().position(|&id| id == mark.id).filter(|_| pile.len() > 1);
            let more = place
                .map(|index| format!("{} of {} here. Click for the next.", index + 1, pile.len()));
            self.tooltip.find("small").set_text_or_hide(more.as_deref());
            self.tooltip.set_style("--x", &format!("{x}px"));
            self.tooltip.set_style("--y", &format!("{y}px"));
            self.tooltip.set_class("above", y > f64::from(self.canvas.0.client_height()) / 2.0);
        }
        if let Some(moved_on) = marks.mouse.and_then(|point| marks.point_at(point, 0)) {
            self.inbox.send(moved_on);
        }
    }
}
