//! The files in `templates`, and where each goes.

macro_rules! template {
    ($path:literal) => {
        include_str!(concat!("../../templates/", $path))
    };
}

pub(super) const BUILD_SCRIPT: &str = template!("common/build.rs.in");
pub(super) const GITIGNORE: &str = template!("common/gitignore");
pub(super) const WORKFLOW: &str = template!("common/workflow.yml");

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    C,
    Rust,
}

/// What is particular to one language.
pub(super) struct Template {
    /// Tables to merge into the manifest.
    pub manifest: &'static str,
    /// The core and its model, by path. The first is the one to read first.
    pub files: [(&'static str, &'static str); 3],
    pub glue: &'static str,
    /// The crates of ours that it depends on.
    pub crates: &'static [&'static str],
}

impl Language {
    pub(super) fn template(self) -> Template {
        match self {
            Self::C => Template {
                manifest: template!("c/Cargo.toml.in"),
                files: [
                    ("src/core/counter.c", template!("c/counter.c")),
                    ("src/core/counter.h", template!("c/counter.h")),
                    ("tests/mc/model.c", template!("c/model.c")),
                ],
                glue: template!("c/glue.rs.in"),
                crates: &["cmc-budgets", "cmc-build", "cmc-sys"],
            },
            Self::Rust => Template {
                manifest: template!("rust/Cargo.toml.in"),
                files: [
                    ("core/src/lib.rs", template!("rust/core.rs.in")),
                    ("core/Cargo.toml", template!("rust/core-Cargo.toml.in")),
                    ("tests/model.rs", template!("rust/model.rs.in")),
                ],
                glue: template!("rust/glue.rs.in"),
                crates: &[
                    "cmc-budgets",
                    "cmc-build",
                    "cmc-core",
                    "cmc-derive",
                    "cmc-sys",
                ],
            },
        }
    }
}
