//! Compiles the hooks, which need their callers' addresses and variadic arguments.

fn main() {
    println!("cargo::rerun-if-changed=src/process/hooks.c");
    cc::Build::new()
        .file("src/process/hooks.c")
        .opt_level(2)
        .compile("cmc_hooks");
}
