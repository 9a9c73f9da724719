//! Rules and limits that random cores do not reach.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use cmc_engine::{Action, ActionKind, ENGINE_PROPERTY, Limit, PropertyKind, Search, Verdict};

use crate::protocol::{Event, Output};
use crate::random::Dice;
use crate::script::{EXPLICIT, Script, send, violation};

#[test]
fn a_request_is_answered_once() {
    let mut script = Script::new(1, |_, _, _| {
        let (request, value) = (0, 1);
        vec![Output::Reply { request, value }; 2]
    });
    script.shape.has_request_log = true;
    let found = violation(script.check(&EXPLICIT), ENGINE_PROPERTY);
    assert_eq!(found.why, "node 0 answered its request 0 a second time");
}

#[test]
fn of_two_broken_steps_the_one_in_the_trace_gives_the_reason() {
    let script = Script::new(1, |_, _, event| match event {
        Event::Timer(0) => vec![send(5, &[])],
        Event::Timer(_) => vec![Output::Wake(9)],
        _ => (0..2).map(Output::SetTimer).collect(),
    });
    let mut trace = violation(script.check(&EXPLICIT), ENGINE_PROPERTY)
        .trace
        .unwrap();
    trace[1] = Action::new(ActionKind::Fire, 0, 1, 0);
    let found = violation(script.check(&Search::Replay(trace)), ENGINE_PROPERTY);
    assert!(found.why.contains("waiter 9"), "{found:?}");
}

#[test]
fn a_broken_step_that_a_replay_does_not_take_is_no_violation() {
    let script = Script::new(1, |_, _, event| match event {
        Event::Timer(0) => vec![],
        Event::Timer(_) => vec![send(0, &[0; 33])],
        _ => (0..2).map(Output::SetTimer).collect(),
    });
    let actions = [ActionKind::Client, ActionKind::Fire].map(|kind| Action::new(kind, 0, 0, 0));
    let report = script.check(&Search::Replay(actions.into()));
    assert_eq!(report.verdict, Verdict::Pass);
}

#[test]
fn an_action_property_may_fail_on_the_only_action() {
    let script = Script::new(1, |_, _, _| vec![]).with(PropertyKind::Action, |_| false);
    assert!(!script.passes_like_the_reference());
}

/// The world that passes the cap is made of cells, and has a view, that were seen before.
#[test]
fn the_net_cap_is_on_all_channels_together() {
    let mut script = Script::new(2, |node, _, event| match event {
        Event::Client { .. } => vec![Output::SetTimer(0)],
        Event::Timer(_) => vec![send(node, &[]); 2],
        _ => vec![],
    });
    script.shape.clients = 0b11;
    for (net_cap, passes) in [(3, false), (4, true)] {
        script.setup.budgets.net_cap = net_cap;
        assert_eq!(script.passes_like_the_reference(), passes);
    }
}

/// A node with 254 pending writes can flush, or crash in 255 ways.
#[test]
fn a_world_may_have_2048_actions_and_no_more() {
    let replay = |one_more: bool| {
        let mut script = Script::new(8, move |node, _, event| {
            let writes = match event {
                Event::Client { number: 16, .. } => 14 + usize::from(one_more && node == 7),
                Event::Client { .. } => 15,
                _ => 0,
            };
            vec![Output::Persist(vec![]); writes]
        });
        let (shape, budgets) = (&mut script.shape, &mut script.setup.budgets);
        (shape.durable_size, shape.clients, shape.crashable) = (1, u8::MAX, u8::MAX);
        (budgets.clients, budgets.crashes, budgets.persist_cap) = (17, 1, u8::MAX);
        let requests = (0..8 * 17).map(|at| Action::new(ActionKind::Client, at / 17, 0, 0));
        let prefix = requests.collect();
        script.check(&Search::Continue { prefix, steps: 1 })
    };
    assert_eq!(replay(false).verdict, Verdict::Pass);
    let found = violation(replay(true), ENGINE_PROPERTY);
    assert_eq!(found.why, "more than 2048 actions are enabled");
}

/// Each cell is then found through its state, and the index of the others stays empty.
#[test]
fn a_core_whose_states_never_repeat_is_searched_to_the_limit() {
    let mut script = Script::new(1, |_, state, event| {
        let dice = &mut Dice::new((&*state, event));
        state.fill_with(|| dice.byte());
        (0..2).map(Output::SetTimer).collect()
    });
    script.limits.max_states = Some(100_000);
    let verdict = script.check(&EXPLICIT).verdict;
    assert_eq!(verdict, Verdict::Incomplete(Limit::States));
}

/// The search stops keeping a level's successors some millions of states past the limit.
#[test]
fn a_level_is_checked_whole_however_far_its_successors_pass_the_limit_on_states() {
    const WIDTH: u64 = 200;
    let checked = Arc::new(AtomicU64::new(0));
    let counter = Arc::clone(&checked);
    let tree = Script::direct(
        |_| (1..=WIDTH).collect(),
        |state, action| *state.iter_mut().find(|byte| **byte == 0).unwrap() = action as u8,
    );
    let mut tree = tree.with(PropertyKind::Invariant, move |_| {
        counter.fetch_add(1, Ordering::Relaxed);
        true
    });
    let three_levels = 1 + WIDTH + WIDTH * WIDTH;
    tree.limits.max_states = Some(three_levels);
    let report = tree.check(&EXPLICIT);
    assert_eq!(report.verdict, Verdict::Incomplete(Limit::States));
    assert_eq!(report.counts.distinct, three_levels.into());
    assert!(checked.load(Ordering::Relaxed) >= three_levels);
}
