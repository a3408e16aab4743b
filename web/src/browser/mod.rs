//! The raw browser calls. A failure here is a fault in the page's own markup or code, and panics.

mod canvas;
mod commit;
mod element;
pub mod files;
mod inbox;

use wasm_bindgen::prelude::*;
use web_sys::{Document, Event, EventTarget, Window};

pub use canvas::{Canvas, Look, palette};
pub use commit::{COMMIT, commit_typing, drop_typing, watch_controls};
pub use element::El;
pub use inbox::Inbox;

pub fn window() -> Window {
    web_sys::window().expect("the page has a window")
}

pub fn document() -> Document {
    window().document().expect("the window has a document")
}

pub fn matches_media(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

/// Listens for as long as `target` lives: the closure belongs to the browser's garbage collector.
pub fn listen<E: JsCast>(target: &EventTarget, kind: &str, mut handler: impl FnMut(E) + 'static) {
    let closure =
        Closure::<dyn FnMut(Event)>::new(move |event: Event| handler(event.unchecked_into()));
    target
        .add_event_listener_with_callback(kind, closure.into_js_value().unchecked_ref())
        .unwrap_throw();
}

/// Calls `done` with what a promise comes to.
pub fn when_settled(
    promise: &js_sys::Promise,
    done: impl Fn(Result<JsValue, JsValue>) + Clone + 'static,
) {
    let failed = done.clone();
    let on_value = Closure::once_into_js(move |value: JsValue| done(Ok(value)));
    let on_error = Closure::once_into_js(move |error: JsValue| failed(Err(error)));
    promise.unchecked_ref::<Thenable>().then(&on_value, &on_error);
}

#[wasm_bindgen]
extern "C" {
    /// `js_sys::Promise::then` borrows its closures, and these must outlive the call.
    type Thenable;

    #[wasm_bindgen(method)]
    fn then(this: &Thenable, on_value: &JsValue, on_error: &JsValue);
}

/// Calls `frame` before every repaint, with the time in milliseconds.
pub fn every_frame(mut frame: impl FnMut(f64) + 'static) {
    let next = std::rc::Rc::new(std::cell::OnceCell::<js_sys::Function>::new());
    let request = {
        let next = next.clone();
        move || {
            _ = window().request_animation_frame(next.get().expect("set before the first frame"))
        }
    };
    let again = request.clone();
    let closure = Closure::<dyn FnMut(f64)>::new(move |now_ms| {
        frame(now_ms);
        again();
    });
    next.get_or_init(|| closure.into_js_value().unchecked_into());
    request();
}
