//! Searches under symmetry, against a reference that reduces nothing.

use std::collections::BTreeMap;
use std::ops::Range;

use cmc_engine::{ENGINE_PROPERTY, Engine, Report, Search, Verdict};

use crate::agreement::assert_agrees;
use crate::case::{Case, cases, is_soak, largest_space};
use crate::random::Flaw;
use crate::reference::{Ending, Outcome};

const EXHAUSTIVE: Search = Search::Exhaustive(Engine::Auto);

pub fn symmetric_cases(seeds: Range<u64>, flaws: &[Flaw]) -> impl Iterator<Item = (Case, Outcome)> {
    cases(seeds).filter_map(move |mut case| {
        let flaw = flaws.get(case.recipe.seed as usize % flaws.len().max(1));
        case.make_symmetric(flaw.copied())?;
        let expected = case.fit_and_search(largest_space(4_000));
        (expected.ending != Ending::TooManyStates).then_some((case, expected))
    })
}

/// What a search under symmetry must report: the same, but for its counts.
pub fn reduced(case: &Case, mut expected: Outcome) -> Outcome {
    let reference = case.reference();
    let worlds = std::mem::take(&mut expected.worlds);
    let orbits = reference.one_of_each_orbit(&worlds);
    let orbits = orbits.unwrap_or_else(|| panic!("seed {} is not symmetric", case.recipe.seed));
    let actions = orbits
        .iter()
        .map(|it| reference.enabled(it).unwrap().len() as u128);
    (expected.distinct, expected.generated) = (orbits.len() as u128, 1 + actions.sum::<u128>());
    expected
}

#[test]
fn counts_are_of_orbits_and_traces_are_those_of_a_plain_search() {
    let mut tally = BTreeMap::<&str, u32>::new();
    for (case, expected) in symmetric_cases(20_000..20_250, &[]) {
        let states = expected.distinct;
        let (expected, report) = (reduced(&case, expected), case.check(&EXHAUSTIVE, 1, None));
        assert_agrees(&case, &report, &expected);
        assert_eq!(
            case.check(&EXHAUSTIVE, 3, None),
            report,
            "seed {}",
            case.recipe.seed
        );
        let kind = match &expected.ending {
            Ending::Pass if states > 6 * expected.distinct => "a pass, reduced over 6 times",
            Ending::Pass if states > 100 => "another pass of some size",
            Ending::Violation(failure) if failure.trace.is_some() => "a violation",
            Ending::Cycle(_) => "a cycle",
            _ => continue,
        };
        *tally.entry(kind).or_default() += 1;
    }
    println!("{tally:#?}");
    assert!(is_soak() || tally.len() == 4 && tally.values().all(|&count| count >= 2));
}

#[test]
fn a_depth_first_search_counts_orbits_too() {
    for (case, expected) in symmetric_cases(21_000..21_040, &[]) {
        let report = case.check(&Search::DepthFirst { bound: 10_000 }, 1, None);
        if (&expected.ending, &report.verdict) == (&Ending::Pass, &Verdict::Pass) {
            assert_eq!(report.counts.distinct, reduced(&case, expected).distinct);
        } else {
            assert_ne!(report.verdict, Verdict::Pass);
        }
    }
}

fn is_refusal(report: &Report) -> bool {
    matches!(&report.verdict, Verdict::Violation(it) if it.property == ENGINE_PROPERTY && it.why.starts_with("symmetry: "))
}

#[test]
fn a_false_symmetry_is_refused_or_changes_nothing() {
    use Flaw::*;
    let mut refused = BTreeMap::<String, u32>::new();
    for (case, expected) in symmetric_cases(
        22_000..22_180,
        &[Step, Sender, State, Body, Property, Start],
    ) {
        let (report, seed) = (case.check(&EXHAUSTIVE, 1, None), case.recipe.seed);
        assert_eq!(case.check(&EXHAUSTIVE, 3, None), report, "seed {seed}");
        if !is_refusal(&report) {
            assert_agrees(&case, &report, &reduced(&case, expected));
        } else if let Verdict::Violation(violation) = &report.verdict
            && let Some(trace) = violation.trace.clone()
        {
            assert!(
                is_refusal(&case.check(&Search::Replay(trace), 1, None)),
                "seed {seed}"
            );
            *refused
                .entry(format!("{:?}", case.recipe.flaw))
                .or_default() += 1;
        }
    }
    println!("{refused:#?}");
    assert!(is_soak() || refused.len() == 6);
}
