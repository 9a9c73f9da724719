//! Tells `cargo-cmc` where this crate is, so that it can copy it into new packages.

fn main() {
    let package = std::env::var("CARGO_MANIFEST_DIR").expect("Cargo sets it");
    println!("cargo::metadata=root={package}");
    println!("cargo::rerun-if-changed=build.rs");
}
