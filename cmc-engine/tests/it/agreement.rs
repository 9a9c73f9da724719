//! The engine's searches must report what the reference's do.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cmc_engine::{
    Action, ActionKind, Allowance, Engine, Envelope, Limit, NodeSnapshot, PropertyKind, Reply,
    Report, Search, Snapshot, Stall, Unreachable, Verdict, Violation, allowances,
};

use crate::case::{Case, cases, is_soak, largest_space};
use crate::reference::{Ending, Failure, Outcome, Reference, World};
use crate::symmetry::{reduced, symmetric_cases};

/// Spaces up to this size are cheap enough to take by the hundred.
const SMALL: u128 = 2_000;

pub fn ending(report: &Report) -> Ending {
    match &report.verdict {
        Verdict::Pass => Ending::Pass,
        Verdict::Violation(violation) => Ending::Violation(Failure {
            property: violation.property.clone(),
            trace: (violation.trace.as_ref()).map(|trace| trace.iter().map(|a| a.0).collect()),
            fair_from: violation.fair_from,
            seed: violation.seed,
        }),
        Verdict::Incomplete(Limit::Depth) => Ending::TooDeep,
        Verdict::Incomplete(_) => Ending::TooManyStates,
        Verdict::Error(_) => Ending::NotEnabled,
    }
}

/// Any cycle will do that the reference finds fair and failing, as will any shortest way to stop.
/// Returns whether one of those was expected.
#[track_caller]
pub fn assert_stalls_alike(
    reference: &Reference,
    report: &Report,
    expected: &Ending,
    context: &str,
) -> bool {
    if !matches!(expected, Ending::Cycle(_) | Ending::Stopped(_)) {
        assert_eq!(ending(report), *expected, "{context}");
        return false;
    }
    let Verdict::Violation(Violation {
        property,
        trace: Some(trace),
        stall: Some(stall),
        ..
    }) = &report.verdict
    else {
        panic!("expected {expected:x?}, {context}");
    };
    let trace = Vec::from_iter(trace.iter().map(|it| it.0));
    let found = match *stall {
        Stall::Cycle(steps) => Ending::Cycle(trace[..trace.len() - steps as usize].to_vec()),
        _ => Ending::Stopped(trace.len()),
    };
    assert_eq!(found, *expected, "{context}");
    let Ending::Violation(again) = reference.replay(&trace).ending else {
        panic!("it passes in the reference, {context}");
    };
    assert_eq!(
        (&again.property, again.trace),
        (property, Some(trace)),
        "{context}"
    );
    true
}

/// Compares the verdict, the trace and the depth; and every count, if the search ran to its end.
#[track_caller]
pub fn assert_agrees(case: &Case, report: &Report, expected: &Outcome) {
    let context = format!("seed {}\n{case:?}\n{report:?}", case.recipe.seed);
    if assert_stalls_alike(&case.reference(), report, &expected.ending, &context)
        || expected.ending == Ending::NotEnabled
    {
        return;
    }
    let keeps_depths = report.engine != Some(Engine::Symbolic);
    let assert_depth = |found: Option<u32>, expected: Option<u32>| {
        if keeps_depths || found.is_some() {
            assert_eq!(found, expected, "depth, {context}");
        }
    };
    assert_depth(report.counts.depth, Some(expected.depth));
    if matches!(&expected.ending, Ending::Violation(failure) if failure.trace.is_some()) {
        return;
    }
    let counts = (report.counts.distinct, report.counts.generated);
    assert_eq!(counts, (expected.distinct, expected.generated), "{context}");
    let selected = |kind| {
        case.selected
            .iter()
            .filter(move |p| p.kind == kind)
            .map(|p| p.name)
    };
    let names = report.witnesses.iter().map(|witness| &*witness.name);
    assert!(names.eq(selected(PropertyKind::Witness)), "{context}");
    for witness in &report.witnesses {
        let depth = expected.witnessed.get(&*witness.name).copied();
        assert_eq!(witness.reached, depth.is_some(), "{context}");
        assert_depth(witness.depth, depth);
    }
    if expected.ending == Ending::Pass {
        let unevaluated = selected(PropertyKind::Quiescent).filter(|_| !expected.saw_quiescence);
        assert_eq!(report.unevaluated, Vec::from_iter(unevaluated), "{context}");
    }
}

/// Runs an exhaustive search at each number of workers, and requires one same, right report.
fn assert_exhausts(case: &Case, engine: Engine, workers: &[usize], expected: &Outcome) {
    let search = Search::Exhaustive(engine);
    let first = case.check(&search, workers[0], None);
    assert_agrees(case, &first, expected);
    for &workers in &workers[1..] {
        let seed = case.recipe.seed;
        assert_eq!(
            case.check(&search, workers, None),
            first,
            "seed {seed}, {workers} workers"
        );
    }
}

/// The cases whose spaces are small or fail early, with what the reference finds in each.
fn small_cases(seeds: Range<u64>) -> impl Iterator<Item = (Case, Outcome)> {
    cases(seeds).filter_map(|mut case| {
        let expected = case.fit_and_search(SMALL);
        (expected.ending != Ending::TooManyStates).then_some((case, expected))
    })
}

#[test]
fn exhaustive_searches_agree_on_small_spaces() {
    let mut tally = BTreeMap::<String, u32>::new();
    for (case, expected) in small_cases(0..400) {
        assert_exhausts(&case, Engine::Explicit, &[1, 2, 7], &expected);
        let mut count = |what: &str| *tally.entry(what.into()).or_default() += 1;
        match &expected.ending {
            Ending::Violation(failure) => count(failure.property.trim_end_matches(['0', '1'])),
            Ending::Cycle(_) => {}
            Ending::Stopped(_) => count("a stop"),
            _ if expected.distinct >= 100 => count("a pass of some size"),
            _ => count("a tiny pass"),
        }
    }
    // Agreement would mean little if the generator drifted toward one kind of result.
    println!("{tally:#?}");
    if !is_soak() {
        assert_eq!(tally.len(), 11);
        assert!(tally["a pass of some size"] >= 40 && tally.values().all(|&count| count >= 3));
    }
}

#[test]
fn exhaustive_searches_agree_on_spaces_that_keep_many_workers_busy() {
    let largest = largest_space(30_000);
    for mut case in cases(1_000..1_030) {
        let expected = case.fit_and_search(largest);
        if expected.ending != Ending::TooManyStates {
            assert_exhausts(&case, Engine::Explicit, &[1, 2, 16], &expected);
            assert_exhausts(&case, Engine::Auto, &[2], &expected);
        }
    }
}

/// Each node has statics of its own, which other tests must not see. So this runs in a process alone.
#[test]
fn exhaustive_searches_agree_on_cores_with_heaps() {
    const ALONE: &str = "CMC_TEST_IS_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut this = std::process::Command::new(std::env::current_exe().unwrap());
        let ran = this
            .arg("agree_on_cores_with_heaps")
            .env(ALONE, "1")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&ran.stdout);
        return assert!(said.contains("ok. 1 passed"), "{said}");
    }
    for (mut case, expected) in small_cases(6_000..6_040) {
        if !case.recipe.shape.direct && case.recipe.misbehaves == 0 {
            case.recipe.shape.on_heap = true;
            assert_exhausts(&case, Engine::Explicit, &[1], &expected);
            assert_exhausts(&case, Engine::Auto, &[1], &expected);
        }
    }
    for (mut case, expected) in symmetric_cases(6_100..6_120, &[]) {
        case.recipe.shape.on_heap = true;
        assert_exhausts(&case, Engine::Auto, &[1], &reduced(&case, expected));
    }
}

#[test]
fn a_limit_on_states_gives_one_same_report_and_never_a_pass() {
    for (case, expected) in small_cases(2_000..2_150) {
        let limit = Some(1 + expected.distinct as u64 / 2);
        if expected.ending == Ending::Pass && expected.distinct > 20 {
            let search = Search::Exhaustive(Engine::Explicit);
            let report = case.check(&search, 1, limit);
            assert_eq!(
                report.verdict,
                Verdict::Incomplete(Limit::States),
                "{case:?}"
            );
            assert_eq!(case.check(&search, 5, limit), report, "{case:?}");
        }
    }
}

#[test]
fn depth_first_search_agrees() {
    for case in cases(3_000..3_060) {
        let bound = case.dice().pick(&[1, 4, 7, 12, 200, 200]);
        let expected = case.reference().depth_first(bound, SMALL);
        if expected.ending != Ending::TooManyStates {
            let report = case.check(&Search::DepthFirst { bound }, 2, None);
            assert_agrees(&case, &report, &expected);
        }
    }
}

#[test]
fn simulation_agrees_seed_for_seed() {
    for case in cases(4_000..4_150) {
        let dice = &mut case.dice();
        let (seed, walks) = (dice.below(1 << 40) as u64, dice.pick(&[1, 20, 150]));
        let depth = dice.pick(&[1, 5, 12, 40]);
        let search = Search::Simulate { seed, walks, depth };
        let report = case.check(&search, 1, None);
        assert_agrees(
            &case,
            &report,
            &case.reference().simulate(seed, walks, depth),
        );
        assert_eq!(case.check(&search, 3, None), report, "{case:?}");
    }
}

/// A random behaviour that ignores the properties. Its last action may break a rule.
fn random_actions(case: &Case) -> Vec<u64> {
    let (reference, dice) = (case.reference(), &mut case.dice());
    let mut world = reference.initial();
    let mut actions = Vec::new();
    for _ in 0..dice.pick(&[0, 3, 8, 40, 40]) {
        let Ok(before) = world else { break };
        let enabled = reference.enabled(&before).unwrap_or_default();
        if enabled.is_empty() {
            break;
        }
        let action = dice.pick(&enabled);
        actions.push(action);
        world = reference.apply(&before, action);
    }
    actions
}

fn assert_replays(case: &Case, actions: &[u64]) -> Ending {
    let search = Search::Replay(actions.iter().copied().map(Action).collect());
    let expected = case.reference().replay(actions);
    assert_agrees(case, &case.check(&search, 1, None), &expected);
    expected.ending
}

#[test]
fn replay_agrees_on_random_and_on_garbled_behaviours() {
    for case in cases(5_000..5_400) {
        let mut actions = random_actions(&case);
        assert_replays(&case, &actions);
        if let Some(last) = actions.last_mut() {
            *last ^= case
                .dice()
                .pick(&[1, 1 << 31, 1 << 32, 1 << 40, 1 << 48, 1 << 56]);
            assert_replays(&case, &actions);
        }
    }
}

#[test]
fn a_counterexample_fails_again_when_replayed() {
    for (case, expected) in small_cases(6_000..6_200) {
        let found = ending(&case.check(&Search::Exhaustive(Engine::Explicit), 1, None));
        let Ending::Violation(Failure {
            property,
            trace: Some(trace),
            ..
        }) = found
        else {
            assert!(!matches!(expected.ending, Ending::Cycle(_)));
            continue;
        };
        // With no fair runs, the search passed by worlds from which one would fail.
        let Ending::Violation(again) = assert_replays(&case, &trace) else {
            panic!("{case:?}");
        };
        let is_same = (&again.property, &again.trace) == (&property, &Some(trace));
        let is_liveness = |name: &str| ["ErrandsDone", "Eventually1"].contains(&name);
        assert!(
            is_same || !is_liveness(&property) && again.fair_from.is_some(),
            "{case:?}"
        );
    }
}

#[test]
fn a_continuation_finds_what_lies_within_its_steps() {
    let takes_fair_runs = |it: &(Case, _)| it.0.budgets.live_steps.get() < 1000;
    for (case, expected) in small_cases(8_000..8_200).filter(takes_fair_runs) {
        let go_on = |prefix: &[u64], steps| {
            let prefix = prefix.iter().copied().map(Action).collect();
            ending(&case.check(&Search::Continue { prefix, steps }, 2, None))
        };
        match &expected.ending {
            Ending::Violation(Failure {
                trace: Some(trace),
                fair_from,
                ..
            }) => {
                // The first failure of the whole search is also the first below its own prefix.
                let steps = fair_from.map_or(trace.len(), |depth| depth as usize - 1);
                let shared = steps / 2;
                let found = go_on(&trace[..shared], (steps - shared) as u32);
                assert_eq!(found, expected.ending, "{case:?}");
            }
            Ending::Cycle(_) => {}
            _ => assert_eq!(go_on(&random_actions(&case), 5), Ending::Pass, "{case:?}"),
        }
    }
}

fn snapshot(case: &Case, world: &World) -> Snapshot {
    let bits = |set: &BTreeSet<u8>| set.iter().map(|member| 1 << member).sum::<u16>();
    let peers = |has: &dyn Fn(usize) -> bool| {
        (0..world.nodes.len())
            .map(|it| u8::from(has(it)) << it)
            .sum()
    };
    let nodes = world
        .nodes
        .iter()
        .enumerate()
        .map(|(id, node)| NodeSnapshot {
            timed: (0..16)
                .map(|timer| u16::from(world.clocks.has((id, timer))) << timer)
                .sum(),
            overdue: bits(&node.overdue),
            is_down: node.is_down,
            unreachable: Unreachable {
                down: peers(&|peer| peer != id && world.nodes[peer].is_down),
                cut: peers(&|peer| world.cut.contains(&(id, peer))),
                parted: peers(&|peer| world.are_parted(id, peer)),
            },
            state: node.state.clone(),
            timers: bits(&node.timers),
            wakes: bits(&node.wakes) as u8,
            resets: bits(&node.resets) as u8,
            writes: [&node.unheard[..], &node.writes].concat(),
            requests: node.requests,
            made_after: node.made_after.clone(),
            durable_writes: node.unheard.len() as u8,
            held: node.held.as_ref().map(|_| Vec::new()),
            is_unstarted: node.is_unstarted,
        });
    let network = world.network.iter().map(|message| Envelope {
        src: message.src,
        dst: message.dst,
        body: message.body.clone(),
        copies: message.copies,
    });
    let replies = world.replies.iter().map(|reply| Reply {
        node: reply.node,
        body: reply.value.to_le_bytes().into(),
        request: reply.request,
    });
    let left = |it: Allowance| Allowance {
        amount: match it.kind {
            ActionKind::Drop => world.drops,
            ActionKind::Dup => world.dups,
            ActionKind::Crash => world.crashes,
            ActionKind::Fire => {
                world.timeouts[it.operand.map_or(0, |timer| 1 + usize::from(timer))].unwrap()
            }
            ActionKind::Break => world.resets,
            ActionKind::Tear => world.torn_writes,
            ActionKind::Fail => world.failed_writes,
            ActionKind::Down => world.downs,
            ActionKind::Cut => world.cuts,
            ActionKind::Partition => world.partitions,
            ActionKind::Heal => world.partitions + u8::from(world.parted != 0),
            other => panic!("{other:?} has no budget"),
        },
        ..it
    };
    Snapshot {
        nodes: nodes.collect(),
        network: network.collect(),
        replies: replies.collect(),
        left: allowances(&case.budgets).into_iter().map(left).collect(),
        zone: Default::default(),
        history: Vec::from_iter(case.recipe.shape.has_history.then_some(world.history)),
    }
}

#[test]
fn a_cursor_shows_the_same_worlds_and_actions() {
    for case in cases(7_000..7_500) {
        let reference = case.reference();
        case.with_run(|run| {
            let (cursor, world) = (cmc_engine::Cursor::new(run), reference.initial());
            assert_eq!(cursor.is_ok(), world.is_ok(), "{case:?}");
            let (Ok(mut cursor), Ok(mut world)) = (cursor, world) else {
                return;
            };
            for action in random_actions(&case) {
                let enabled = reference.enabled(&world).unwrap().into_iter().map(Action);
                assert_eq!(
                    cursor.enabled().unwrap(),
                    Vec::from_iter(enabled),
                    "{case:?}"
                );
                let (taken, next) = (cursor.take(Action(action)), reference.apply(&world, action));
                assert_eq!(taken.is_ok(), next.is_ok(), "{taken:?}, {next:?}, {case:?}");
                let Ok(next) = next else { break };
                world = next;
                let mut shown = cursor.snapshot();
                cursor.restore(&shown);
                assert_eq!(cursor.snapshot(), shown);
                shown.zone = Default::default();
                shown
                    .nodes
                    .iter_mut()
                    .flat_map(|it| &mut it.held)
                    .for_each(Vec::clear);
                assert_eq!(shown, snapshot(&case, &world), "{case:?}");
            }
        });
    }
}
