//! Guided simulation and shrinking, on the planted bugs of the conformance models.

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_void};
use std::path::Path;
use std::process::Command;

use cmc_engine::capi::{read_models, shim_table};
use cmc_engine::{Budgets, Controls, Limits, Model, Net, Report, Run, Search, Setup};
use cmc_engine::{Engine, Verdict, Violation};
use cmc_sys::CmcModelEntry;

use crate::script::violation;

/// The model, the bug, its setup, the property that it breaks, and its fewest steps.
const BUGS: [(&str, u8, &str, &str, usize); 13] = [
    ("raft", 1, "writers=1", "AckedWriteKept", 17),
    ("raft", 2, "terms=1 crash", "ElectionSafety", 11),
    ("raft", 3, "terms=1 crash", "ElectionSafety", 4),
    ("raft", 4, "", "CommittedIsDurable", 18),
    ("paxos", 1, "", "Agreement", 28),
    ("paxos", 2, "acceptors=2 bag dup dup", "Agreement", 26),
    ("paxos", 3, "acceptors=2 bag crash crash", "Agreement", 26),
    ("twophase", 1, "crash", "Atomicity", 12),
    ("twophase", 2, "", "CommitNeedsAllPrepared", 7),
    ("twophase", 3, "drop", "TransactionEnds", 4),
    ("abd", 1, "client", "Linearizable", 18),
    ("abd", 2, "replicas=2 client", "Linearizable", 25),
    ("tcommit", 1, "rms=3", "Consistent", 7),
];

thread_local!(static LOADED: RefCell<Option<Model>> = const { RefCell::new(None) });

unsafe extern "C" fn keep_model(
    _: c_int,
    _: *mut *mut c_char,
    table: *const CmcModelEntry,
    count: usize,
) -> c_int {
    // SAFETY: a model's `main` passes its own table, which is static.
    LOADED.set(unsafe { read_models(table, count) }.remove(0).1.ok());
    0
}

fn load(model: &str, bug: u8) -> Model {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let thread = std::thread::current().id();
    let path = format!(
        "{}/guided-{model}-{bug}-{thread:?}.so",
        env!("CARGO_TARGET_TMPDIR")
    );
    let mut cc = Command::new("cc");
    cc.current_dir(root)
        .args(["-shared", "-fPIC", "-Wl,-Bsymbolic", "-Icmc-sys/include"]);
    let shim = format!("{path}.c");
    std::fs::write(&shim, cmc_sys::SHIM).unwrap();
    cc.arg(shim);
    cc.args(["core.c", "model.c"].map(|file| format!("tests/conformance/{model}/{file}")));
    assert!(
        cc.args([&format!("-DBUG={bug}"), "-o", &path])
            .status()
            .unwrap()
            .success()
    );
    // SAFETY: the library is ours, has these symbols with these types, and is never unloaded.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(&path).unwrap()));
        let table = library
            .get::<*mut *const c_void>("cmc_engine_table")
            .unwrap();
        table.write(shim_table(keep_model).as_ptr().cast());
        let main = library.get::<unsafe extern "C" fn(c_int, *mut *mut c_char) -> c_int>("main");
        main.unwrap()(0, std::ptr::null_mut());
    }
    LOADED.take().unwrap()
}

/// Each word of `setup` is a setting, or one more of something in the budgets.
fn run_of(model: &str, bug: u8, setup: &str, property: &str) -> Run {
    let count = |word| setup.split(' ').filter(|it| *it == word).count() as u8;
    let setup = Setup {
        cfg: setup
            .split(' ')
            .filter(|it| it.contains('='))
            .collect::<Vec<_>>()
            .join(","),
        properties: Some(vec![property.to_owned()]),
        budgets: Budgets {
            clients: 1 + count("client"),
            drops: count("drop"),
            dups: count("dup"),
            crashes: count("crash"),
            net: if count("bag") > 0 {
                Net::Bag
            } else {
                Net::Fifo
            },
            net_cap: 255,
            persist_cap: 255,
            reply_cap: 255,
            ..Budgets::libcmc()
        },
        ..Setup::default()
    };
    Run::new(&load(model, bug), &setup).unwrap()
}

fn check(run: &Run, search: Search) -> Report {
    cmc_engine::check(run, &search, &Limits::default(), Controls::default())
}

fn guided(run: &Run, seed: u64) -> Report {
    check(
        run,
        Search::Guided {
            seed,
            steps: 2_000_000,
        },
    )
}

fn uniform(run: &Run, seed: u64) -> Report {
    check(
        run,
        Search::Simulate {
            seed: seed << 32,
            walks: u64::MAX,
            depth: 100,
        },
    )
}

/// The steps before any fair run.
fn chosen_steps(found: &Violation) -> usize {
    found
        .fair_from
        .map_or(found.trace_len(), |depth| depth as usize)
        - 1
}

#[test]
fn every_planted_bug_is_caught_shrunk_and_repeated() {
    for (model, bug, setup, property, fewest) in BUGS {
        let run = run_of(model, bug, setup, property);
        let found = violation(guided(&run, 0), property);
        assert_eq!(violation(guided(&run, 0), property), found, "{model} {bug}");
        let short = cmc_engine::shrink(&run, &found, Controls::default());
        assert_eq!(chosen_steps(&short), fewest, "{model} {bug}");
        for trace in [found.trace, short.trace] {
            violation(check(&run, Search::Replay(trace.unwrap())), property);
        }
    }
}

#[test]
fn a_correct_core_passes_once_the_steps_or_the_states_run_out() {
    let run = run_of("raft", 0, "terms=1 crash", "ElectionSafety");
    let report = check(
        &run,
        Search::Guided {
            seed: 0,
            steps: 20_000,
        },
    );
    assert_eq!(
        (report.verdict, report.counts.generated),
        (Verdict::Pass, 20_000)
    );

    let transitions = check(&run, Search::Exhaustive(Engine::Explicit))
        .counts
        .generated;
    let report = guided(&run, 0);
    assert_eq!(report.verdict, Verdict::Pass);
    assert!((transitions..4 * transitions).contains(&report.counts.generated));
}

#[test]
fn deep_bugs_take_under_a_twentieth_of_the_steps_of_uniform_walks() {
    // Rounded down from the means that `compare_with_uniform_walks` measures.
    for (position, uniform_steps) in [(1, 2_000_000), (7, 20_000_000)] {
        let (model, bug, setup, property, _) = BUGS[position];
        let run = run_of(model, bug, setup, property);
        for seed in 0..20 {
            let steps = uniform_steps / 20;
            violation(check(&run, Search::Guided { seed, steps }), property);
        }
    }
}

#[test]
#[ignore = "measures the figures in docs/simulation.md, and takes minutes"]
fn compare_with_uniform_walks() {
    println!(
        "| Bug | Uniform, mean of 10 | Guided, mean of 100 | Guided, worst | Trace | Shrunk | Shortest |"
    );
    for (model, bug, setup, property, fewest) in BUGS {
        let run = run_of(model, bug, setup, property);
        let caught = |report: Report| (report.counts.generated, violation(report, property));
        let uniform: Vec<_> = (0..10).map(|seed| caught(uniform(&run, seed)).0).collect();
        let (guided, found): (Vec<_>, Vec<_>) =
            (0..100).map(|seed| caught(guided(&run, seed))).unzip();
        let shrunk = found[..20]
            .iter()
            .map(|found| cmc_engine::shrink(&run, found, Controls::default()));
        println!(
            "| {model} {bug} | {} | {} | {} | {} | {:.1} | {fewest} |",
            uniform.iter().sum::<u128>() / 10,
            guided.iter().sum::<u128>() / 100,
            guided.iter().max().unwrap(),
            found[..20].iter().map(chosen_steps).sum::<usize>() / 20,
            shrunk.map(|it| chosen_steps(&it)).sum::<usize>() as f64 / 20.0,
        );
    }
}
