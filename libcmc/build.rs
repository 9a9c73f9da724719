//! Compiles the weak definitions, which Rust cannot express.

fn main() {
    println!("cargo::rerun-if-changed=src/exit.c");
    cc::Build::new().file("src/exit.c").compile("cmc_exit");
}
