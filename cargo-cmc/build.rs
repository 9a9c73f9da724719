//! Records the target, which `cc` needs to be told outside a build script, and lists the files of
//! the crates that `cargo cmc new` copies into a package.

use std::env;
use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Each crate, and the variable in which its build script says where it is.
const CRATES: [(&str, &str); 5] = [
    ("cmc-budgets", "DEP_CMC_BUDGETS_ROOT"),
    ("cmc-build", "DEP_CMC_BUILD_ROOT"),
    ("cmc-core", "DEP_CMC_CORE_ROOT"),
    ("cmc-derive", "DEP_CMC_DERIVE_ROOT"),
    ("cmc-sys", "DEP_CMC_ROOT"),
];

/// What it does not take to build a crate.
const LEFT_OUT: [&str; 5] = [
    "Cargo.lock",
    "Cargo.toml.orig",
    "README.md",
    "target",
    "tests",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rustc-env=CMC_HOST={}", env::var("TARGET")?);

    let mut list = String::new();
    for (name, variable) in CRATES {
        let root = PathBuf::from(env::var(variable)?);
        let entries = WalkDir::new(&root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        for entry in entries.filter_entry(is_needed) {
            let path = entry?.into_path();
            let inside = path.strip_prefix(&root)?;
            println!("cargo::rerun-if-changed={}", path.display());
            if path.is_file() {
                writeln!(list, "({name:?}, {inside:?}, include_str!({path:?})),")?;
            }
        }
    }
    let out = Path::new(&env::var("OUT_DIR")?).join("crate_files.rs");
    Ok(std::fs::write(out, format!("&[\n{list}]"))?)
}

fn is_needed(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !(name.starts_with('.') || entry.depth() == 1 && LEFT_OUT.contains(&&*name))
}
