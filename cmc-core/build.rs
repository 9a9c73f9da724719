//! Keeps planted bugs out of products.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // For `cargo-cmc`, which copies this crate into new packages.
    let package = env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it");
    println!("cargo::metadata=root={package}");
    // `cargo cmc` gives the flag to the core's crate alone, so here it can only be from rustflags.
    if let Ok(bug) = env::var("CARGO_CFG_CMC_BUG") {
        println!(
            "cargo::error=the rustflags would plant the bug `{bug}` in this build; \
             remove `--cfg cmc_bug` from them, and use `cargo cmc check --bug NAME` to try a bug"
        );
    }
}
