//! Compiles the little that Rust cannot express: `sigsetjmp`, and a variadic function.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let include = env::var("DEP_CMC_INCLUDE").expect("cmc-sys exports it");
    let why = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("why.c");
    fs::write(&why, cmc_sys::WHY).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=src/guard/c");
    cc::Build::new()
        .include(include)
        .files(["src/guard/c/guard.c", "src/guard/c/watchdog.c"])
        .file(why)
        .opt_level(2)
        .compile("cmc_guard");
}
