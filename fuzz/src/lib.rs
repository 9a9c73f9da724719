//! What must be true of each parser on any input. `tests/seeded.rs` tries damaged samples on every
//! commit, and `fuzz/run` searches with libFuzzer.
#![allow(dead_code, reason = "only the parsers of the included files are used")]

mod growth;
mod samples;
mod targets;
mod toy;

// Parsers that their crates keep private, under the names by which they know each other.
#[path = "../../libcmc/src/arguments.rs"]
mod arguments;
#[path = "../../cmc-build/src/depfile.rs"]
mod depfile;
#[path = "../../cmc-trace/src/description.rs"]
mod description;
#[path = "../../cargo-cmc/src/partition.rs"]
mod partition;
#[path = "../../cargo-cmc/src/worker/sanitizer_report.rs"]
mod sanitizer_report;
#[path = "../../cmc-trace/src/story.rs"]
mod story;
#[path = "../../libcmc/src/tlc.rs"]
mod tlc;
#[path = "../../cmc-build/src/purity/tokens.rs"]
mod tokens;
#[path = "../../cmc-trace/src/value.rs"]
mod value;

use std::sync::LazyLock;

/// One parser.
pub struct Target {
    /// What `fuzz/run` calls it.
    pub name: &'static str,
    /// Panics if the parser does wrong by an input.
    pub check: fn(&[u8]),
    /// Real inputs to start from.
    pub samples: fn() -> Vec<Vec<u8>>,
}

macro_rules! targets {
    ($($module:ident::{$($name:ident),*}),* $(,)?) => {
        /// Every parser.
        pub const TARGETS: &[Target] = &[$($(Target {
            name: stringify!($name),
            check: targets::$module::$name,
            samples: samples::$name,
        },)*)*];
    };
}
targets! {
    engine::{replay, tlc_cfg, arguments, raw_world, twin_batch, data},
    project::{manifest, depfile, tokens, object, debug_info, description, sanitizer_log, partition},
    svcomp::{task, property, set, c_source, law, law_replay},
}

/// Gives an input to the target that `CMC_FUZZ` names.
pub fn fuzz(input: &[u8]) {
    static CHOSEN: LazyLock<(&Target, bool)> = LazyLock::new(|| {
        let name = std::env::var("CMC_FUZZ").expect("CMC_FUZZ names the target");
        let plain = name.trim_end_matches("+growth");
        let target = TARGETS.iter().find(|target| target.name == plain);
        (target.expect("there is no such target"), plain != name)
    });
    match *CHOSEN {
        (target, true) => growth::is_linear(target.check, input),
        (target, false) => (target.check)(input),
    }
}
