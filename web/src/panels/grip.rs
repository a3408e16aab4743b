//! Keeps a slider under the finger that drags it, whatever the text above it does.

use std::cell::RefCell;
use std::rc::Rc;

use web_sys::Event;

use crate::browser::{El, listen, window};

/// What lies above a slider and changes with it.
const ABOVE: &str = "[data-steady]";

/// The slider that is held, and how far down the screen it was taken.
#[derive(Default)]
pub struct Grip(Rc<RefCell<Option<(El, f64)>>>);

impl Grip {
    pub fn new() -> Self {
        let grip = Self::default();
        let held = grip.0.clone();
        listen(&El::root(), "pointerdown", move |event: Event| {
            let Some(slider) = El::around(&event, "[type=range]") else { return };
            // At the top of the page no scrolling could make up for what shrinks.
            for part in El::root().find_all(ABOVE) {
                part.set_style(
                    "min-height",
                    &format!("{}px", part.get_bounding_client_rect().height()),
                );
            }
            held.replace(Some((slider.clone(), slider.get_bounding_client_rect().top())));
        });
        for kind in ["pointerup", "pointercancel"] {
            let held = grip.0.clone();
            listen(&window(), kind, move |_: Event| {
                if held.take().is_some() {
                    El::root()
                        .find_all(ABOVE)
                        .iter()
                        .for_each(|part| part.set_style("min-height", ""));
                }
            });
        }
        grip
    }

    /// Scrolls by as much as this frame's drawing has moved the slider.
    pub fn hold(&self) {
        let Some((slider, top)) = &*self.0.borrow() else { return };
        window().scroll_by_with_x_and_y(0.0, slider.get_bounding_client_rect().top() - top);
    }
}
