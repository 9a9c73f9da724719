//! Where `cmc_main` differs from libcmc on purpose, as `docs/libcmc.md` lists.
//! Misbehaving callbacks have a module of their own.

use std::fs;
use std::process::Command;

use crate::program::{Finished, Program, finish};

/// Billions of states.
const HUGE: &str = "--model paxos --inv Agreement --net bag --crashes 2 --drops 3 --dups 2 \
                    --net-cap 128 --persist-cap 32 --engine explicit";

fn rules(args: &str) -> Finished {
    Program::conformance("rules", "0").run(&format!("--model rules {args}"))
}

fn progress(args: &str) -> Finished {
    Program::fixture("progress", "").run(&format!("--model progress {args}"))
}

#[test]
fn a_crash_removes_the_nodes_messages_to_itself() {
    for net in ["fifo", "bag"] {
        let cfg = "scenario=self,never=R-a,some=h0:R-C0a0";
        rules(&format!("--all-props --cfg {cfg} --crashes 1 --net {net}")).exits(0);
    }
}

#[test]
fn a_crash_budget_does_not_hide_a_stuck_core() {
    for crashes in 0..3 {
        let args = format!("--prop AnsweredAtRest --cfg case=stuck --crashes {crashes}");
        progress(&args).violates("AnsweredAtRest", 2);
    }
}

#[test]
fn an_endless_exchange_starves_no_timer() {
    progress("--prop AnsweredInTheEnd --cfg case=chatter").exits(0);
}

#[test]
fn when_both_schedules_miss_the_goal_the_first_is_reported() {
    let finished = progress("--prop AnsweredInTheEnd --cfg case=gossip --live-steps 10");
    finished.violates("AnsweredInTheEnd", 12).has("depth", 2);
}

#[test]
fn naming_a_property_that_is_always_checked_selects_nothing_more() {
    rules("--prop BannedTimer --cfg never=h0").exits(0);
    rules("--prop BannedTimer --cfg scenario=idle,ban=1").violates("BannedTimer", 3);
}

#[test]
fn a_bad_number_is_an_error_that_names_its_flag() {
    for args in [
        "--clients two",
        "--clients 1x",
        "--crashes 256",
        "--drops 4294967296",
        "--net-cap -1",
        "--live-steps 0",
        "--max-states 1e6",
        "--time soon",
        "--time -1",
        "--time nan",
        "--workers 0",
        "--max-memory lots",
        "--dfs 0",
        "--walks 1e6 --simulate",
        "--walks 0 --simulate",
        "--seed 18446744073709551616 --simulate",
    ] {
        let flag = args.split(' ').next().unwrap();
        rules(&format!("--all-props {args}")).exits(3).says(flag);
    }
}

#[test]
fn no_setting_is_dropped() {
    let padding = "senders=1,".repeat(60);
    rules(&format!("--all-props --cfg {padding}never=h1:a0")).violates("Never", 3);
    rules("--all-props --inv Nevre").exits(3).says("Nevre");
    rules("--all-props --depth 2").exits(3).says("--depth");
}

#[test]
fn a_model_with_no_property_is_an_error() {
    Program::fixture("progress", "")
        .run("--model bare --all-props")
        .exits(3);
}

#[test]
fn an_unreadable_replay_line_is_an_error() {
    let (folder, program) = (tempfile::tempdir().unwrap(), Program::fixture("relay", ""));
    let run = |args| program.run_in(folder.path(), args);
    run("--model relay --inv I --trace-out good").exits(1);
    let good = fs::read_to_string(folder.path().join("good")).unwrap();
    for garbled in ["act zz", "act 0", "atc 07"] {
        fs::write(
            folder.path().join("bad"),
            good.replacen("act 07", garbled, 1),
        )
        .unwrap();
        run("--inv T --replay bad").exits(3).says("error: bad:");
    }
}

#[test]
fn a_walks_last_state_is_checked() {
    rules("--all-props --cfg scenario=idle,rest=T1 --simulate --depth 2").violates("AtRest", 2);
}

#[test]
fn a_record_needs_somewhere_to_go() {
    let finished = progress("--all-props --cfg case=forgetful");
    finished.violates("cmc:engine", 2).says("apply_persist");
}

#[test]
fn no_collision_estimate_is_printed() {
    let finished = rules("--all-props");
    assert!(
        !finished.exits(0).stdout.contains("collision"),
        "{finished}"
    );
}

#[test]
fn a_time_limit_ends_every_search() {
    for search in ["", "--dfs 1000", "--simulate --walks 1000000000000"] {
        let finished =
            Program::conformance("paxos", "0").run(&format!("{HUGE} --time 0.1 {search}"));
        finished
            .exits(2)
            .says("INCOMPLETE (no violation found): time limit");
    }
}

#[test]
fn a_time_limit_ends_a_long_fair_run() {
    progress(
        "--prop AnsweredInTheEnd --cfg case=gossip --live-steps 4000000000 --time 0.2 --dfs 9",
    )
    .exits(2)
    .says("time limit");
}

#[test]
fn a_memory_limit_is_incomplete_with_the_depth_covered() {
    let program = Program::conformance("paxos", "0");
    for search in ["--workers 1", "--workers 2", "--dfs 1000"] {
        // The kernel refuses more than the cap, so a search that ignored its limit would fail.
        let script = format!("ulimit -d 300000 && exec \"$0\" {HUGE} --max-memory 24M {search}");
        let finished = finish(Command::new("sh").args(["-c", &script]).arg(program.path()));
        finished.exits(2).says("INCOMPLETE").says("memory");
        let depth: u32 = finished.value("depth").unwrap().parse().unwrap();
        assert!(depth >= 5, "{finished}");
    }
}

#[test]
fn the_report_is_the_same_for_any_number_of_workers() {
    for (bug, args) in [
        ("0", "--max-states 40000"),
        ("1", ""),
        ("4", ""),
        ("1", "--simulate --walks 20000"),
    ] {
        let program = Program::conformance("raft", bug);
        let run = |workers| {
            program.run(&format!(
                "--model raft --all-props --net-cap 12 {args} --workers {workers}"
            ))
        };
        let alone = run(1);
        for workers in [2, 2, 13] {
            assert_eq!(run(workers).repeatable(), alone.repeatable());
        }
    }
}

#[test]
fn help_is_not_an_error() {
    Program::fixture("relay", "")
        .run("--help")
        .exits(0)
        .says("--crashes");
}

#[test]
fn a_pass_says_what_it_did_not_cover() {
    let sampled = rules("--all-props --simulate --walks 7");
    sampled
        .exits(0)
        .says("No error found in 7 walks (not exhaustive).");
    rules("--prop AtRest --cfg scenario=cycle")
        .exits(0)
        .says("AtRest");
}
