//! The page's Rust export, which a test runs as a user would.

include!("../../tests/rust_export/every_option.rs");
