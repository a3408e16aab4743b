//! The page's wasm module.

fn main() {
    quotapace_web::start();
}
