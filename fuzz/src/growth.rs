//! Whether a parser's time keeps in step with the length of its input.
//!
//! `c_source` can fail this inside tree-sitter, on text that is not C. Its deadline bounds that.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

const SHORT: usize = 8 << 10;
const TIMES_LONGER: u32 = 8;
/// Far more than most parsers take on [`SHORT`] bytes, so that few inputs need the second run.
const SUSPECT: Duration = Duration::from_millis(10);

/// Repeats a piece of `input`, which its hash picks, to two lengths, and compares the CPU times.
pub fn is_linear(check: fn(&[u8]), input: &[u8]) {
    if input.is_empty() {
        return;
    }
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(input);
    let (before, rest) = input.split_at(hash as u32 as usize % input.len());
    let longest = [2, 4, 16, 128][(hash >> 62) as usize];
    let (piece, after) = rest.split_at(rest.len().min(1 + (hash >> 32) as usize % longest));
    let time = |length: usize| {
        let input = [before, &piece.repeat(length / piece.len()), after].concat();
        let now = || Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap();
        let start = now();
        check(&input);
        now() - start
    };
    let short = time(SHORT);
    if short > SUSPECT {
        let long = time(SHORT * TIMES_LONGER as usize);
        assert!(
            long < short * TIMES_LONGER * 3,
            "{short:?}, and then {long:?}, with \"{}\" repeated after \"{}\"",
            piece.escape_ascii(),
            before[before.len().saturating_sub(60)..].escape_ascii(),
        );
    }
}
