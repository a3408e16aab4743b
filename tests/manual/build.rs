//! Gathers the blocks of Rust in the README and the manual into one `match`, for `examples/manual.rs`.

use std::path::PathBuf;
use std::{env, fs, io};

const ITEMS_URL: &str = "\"http://127.0.0.1:8081/items\"";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");
    let mut pages = vec![PathBuf::from("../../README.md")];
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }

    let mut arms = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let name = page.file_name().expect("it is a file");
        for (place, rest) in fs::read_to_string(page)?.split("```rust\n").skip(1).enumerate() {
            let (code, _) = rest.split_once("```").expect("a block ends");
            arms += &format!("({name:?}, {place}) => {{\n{}\n}}\n", runnable(code));
        }
    }
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(
        out_dir.join("blocks.rs"),
        format!("match block {{\n{arms}_ => panic!(\"no {{block:?}}\"),\n}}"),
    )
}

fn runnable(code: &str) -> String {
    let code = code.replace(ITEMS_URL, "format!(\"{}/items\", std::env::var(\"API_URL\")?)");
    match code.contains("fn main") {
        // In a module, a whole program sees none of the names that the fragments are given.
        true => format!(
            "mod program {{ {code} pub fn run() {{ main().unwrap() }} }}
            tokio::task::spawn_blocking(program::run).await?;"
        ),
        false => code,
    }
}
