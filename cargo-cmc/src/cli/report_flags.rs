//! The flags that say where reports go, read even from a command line that is wrong.

use std::ffi::OsString;

use clap::Parser;

use super::{CheckFlags, Options};

/// The flags that choose a report or its place, and whether a value may follow as the next word.
const FLAGS: [(&str, bool); 7] = [
    ("--color", true),
    ("--coverage", false),
    ("--github", true),
    ("--junit", true),
    ("--manifest-path", true),
    ("--message-format", true),
    ("--target-dir", true),
];

/// Every other flag has its default.
#[derive(Parser)]
#[command(args_override_self = true)]
pub struct ReportFlags {
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub checks: CheckFlags,
}

impl ReportFlags {
    /// Clap stops at the first mistake, so it is given each of these flags alone.
    pub fn find(args: &[OsString]) -> Self {
        // The flag overrides `CARGO_TERM_COLOR`, which may be the mistake.
        let start = ["cargo-cmc", "--color=auto"].map(OsString::from);
        let is_valid = |flag: &&[OsString]| Self::try_parse_from(start.iter().chain(*flag)).is_ok();
        let before_dashes = args.iter().take_while(|word| *word != "--").enumerate();
        let flags = before_dashes.filter_map(|(at, word)| {
            let word = word.to_string_lossy();
            let name = word.split('=').next()?;
            let (_, takes_next) = FLAGS.iter().find(|(flag, _)| *flag == name)?;
            args.get(at..=at + usize::from(*takes_next && name == word))
        });
        Self::parse_from(start.iter().chain(flags.filter(is_valid).flatten()))
    }
}
