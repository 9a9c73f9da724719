//! Compiles the C that `libcmc.a` shares with the shim of `cargo cmc`.

use std::path::PathBuf;
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let sources = [
        ("exits.c", cmc_sys::EXITS),
        ("other_headers.c", cmc_sys::OTHER_HEADERS),
    ];
    for (name, text) in sources {
        fs::write(out.join(name), text).expect("OUT_DIR is writable");
    }
    println!("cargo::rerun-if-changed=build.rs");
    cc::Build::new()
        .define("_GNU_SOURCE", None)
        .files(sources.map(|(name, _)| out.join(name)))
        .compile("cmc_exits");
}
