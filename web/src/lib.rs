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

/// Takes over the page.
pub fn start() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        browser::El::get("#crash").show(true);
    }));
    app::start();
}
