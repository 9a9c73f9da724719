//! A property that may work in static data is called from one thread, race or no race.

use crate::program::Program;

#[test]
fn static_data_that_is_written_or_too_large_to_watch_means_one_worker() {
    for (words, from_depth) in [(1, 0), (1, 60), (300_000, 999)] {
        let flags = format!("-O1 -DWORDS={words} -DFROM={from_depth}");
        let finished =
            Program::fixture("statics", &flags).run("--model statics --all-props --workers 8");
        finished.exits(0).has("distinct", 71 * 71 * 71);
    }
}
