//! The Quotapace page.
//!
//! `state` is the model and its updates, in plain Rust. `panels` draw it and send it messages.
//! `browser` holds the raw calls, and `app` turns the crank once a frame.

mod app;
mod browser;
mod panels;
mod scripting;
mod state;
mod workers;

/// Takes over the page or, in a Web Worker, serves the tuner.
pub fn start() {
    let in_page = web_sys::window().is_some();
    std::panic::set_hook(Box::new(move |panic| {
        web_sys::console::error_1(&panic.to_string().into());
        if in_page {
            browser::El::get("#crash").show(true);
        }
    }));
    if in_page { app::start() } else { workers::serve() }
}
