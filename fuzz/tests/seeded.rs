//! Each parser's check, on its samples and on damaged copies of them.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

#[test]
fn every_parser_stands_damage() {
    for target in cmc_fuzz::TARGETS {
        let samples = (target.samples)();
        samples.iter().for_each(|sample| (target.check)(sample));

        // Each edit puts some random bytes, and a piece from elsewhere in the sample, in place of a few.
        let typed = prop::collection::vec(prop_oneof![any::<u8>(), b' '..=b'~'], 0..2);
        let edit = (any::<[Index; 2]>(), 0..4usize, 0..12usize, typed);
        let cases = (select(samples), prop::collection::vec(edit, 1..4));
        let mut runner = TestRunner::new(Config {
            cases: 100,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        });
        let result = runner.run(&cases, |(sample, edits)| {
            let mut input = sample.clone();
            for ([at, from], removed, copied, mut new) in edits {
                let (at, from) = (at.index(input.len() + 1), from.index(sample.len()));
                // Binary formats hold offsets, so half of the edits keep the length.
                new.extend(sample[from..].iter().take(copied));
                let end = at + if removed % 2 == 0 { new.len() } else { removed };
                input.splice(at..input.len().min(end), new);
            }
            (target.check)(&input);
            Ok(())
        });
        assert!(result.is_ok(), "{}: {}", target.name, result.unwrap_err());
    }
}
