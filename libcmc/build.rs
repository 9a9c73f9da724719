//! Compiles the weak definitions, which Rust cannot express.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let exits = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("exits.c");
    fs::write(&exits, cmc_sys::EXITS).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=build.rs");
    cc::Build::new()
        .define("_GNU_SOURCE", None)
        .file(exits)
        .compile("cmc_exits");
}
