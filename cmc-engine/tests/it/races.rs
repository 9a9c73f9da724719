//! Work for ThreadSanitizer, under which the reference search would take too long. See `.ci/races`.

use cmc_engine::{Engine, Search};

use crate::case::cases;

#[test]
fn many_workers_report_what_one_does() {
    let mut states = 0;
    for case in cases(15_000..15_012) {
        let walks = Search::Simulate {
            seed: 0,
            walks: 100,
            depth: 20,
        };
        for search in [Search::Exhaustive(Engine::Explicit), walks] {
            let report = case.check(&search, 4, Some(1_500));
            assert_eq!(report, case.check(&search, 1, Some(1_500)), "{case:?}");
            states += report.counts.distinct;
        }
    }
    assert!(states > 3_000, "{states}");
}
