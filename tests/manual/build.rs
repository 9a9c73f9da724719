//! Copies the page's code blocks, each of which starts by naming its file.

use std::path::Path;
use std::{env, fs};

const PAGE: &str = "../../docs/rust.md";

fn main() {
    println!("cargo::rerun-if-changed={PAGE}");
    let page = fs::read_to_string(PAGE).unwrap();
    let block = |first_line: &str| {
        let (_, rest) = page.split_once(&format!("\n// {first_line}\n")).unwrap();
        rest.split_once("```").unwrap().0
    };
    // An included file can have no attribute for the whole crate.
    let core = block("src/lib.rs").replace("#![no_std]", "");
    let model = ["tests/model.rs", "tests/model.rs, continued"].map(block);
    let out = env::var("OUT_DIR").unwrap();
    fs::write(Path::new(&out).join("lib.rs"), core).unwrap();
    fs::write(Path::new(&out).join("model.rs"), model.concat()).unwrap();
}
