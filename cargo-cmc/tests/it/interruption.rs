//! Ctrl-C, SIGKILL and a reader that leaves.
#![cfg(target_os = "linux")]

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::project::{Project, Ran};

const ENDLESS: &str =
    "[package.metadata.cmc.checks.endless]\nexhaustive = false\nwalks = 1_000_000_000_000\n";

/// The workers and twins that are running in a project's folder.
fn children(project: &Project) -> usize {
    let folder = project.path("").canonicalize().unwrap();
    let processes = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .map(|entry| entry.path());
    let ours = processes.filter(|process| {
        process
            .join("cwd")
            .read_link()
            .is_ok_and(|cwd| cwd == folder)
    });
    let words = ours.filter_map(|process| std::fs::read_to_string(process.join("cmdline")).ok());
    words.filter(|words| words.contains("\0__")).count()
}

#[track_caller]
fn wait_until(mut is_so: impl FnMut() -> bool) {
    let mut polls = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(20)));
    assert!(polls.any(|_| is_so()));
}

/// Starts a run, and waits until its search is under way.
fn searching(project: &Project, mut command: Command) -> Child {
    let mark =
        "{ if (cmc_nreplies(w)) fclose(fopen(\"searching\", \"w\")); return cmc_nreplies(w) > 0; }";
    project.replace("tests/model.c", "{ return cmc_nreplies(w) > 0; }", mark);
    let run = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until(|| project.path("searching").exists());
    run
}

#[test]
fn a_signal_reports_how_far_the_search_got() {
    for signal in [Signal::INT, Signal::TERM] {
        let project = Project::tickets(ENDLESS);
        let run = searching(
            &project,
            project.command("check --junit junit.xml --message-format json"),
        );
        // As `timeout` does. Two that are pending at once would count as one.
        for _ in 0..2 {
            kill_process(Pid::from_child(&run), signal).unwrap();
            std::thread::sleep(Duration::from_millis(1));
        }
        let output = run.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(signal.as_raw()));
        let ran = Ran::from(output).says("interrupted after");
        assert_eq!(ran.event("check")["verdict"], "incomplete");
        assert_eq!(ran.event("summary")["exit_code"], 2);
        assert!(
            project
                .read("junit.xml")
                .trim_end()
                .ends_with("</testsuites>")
        );
        assert_eq!(children(&project), 0);
    }
}

#[test]
fn jobs_are_borrowed_from_make_and_given_back_even_after_a_signal() {
    for (free, left) in [(5, 3), (1, 0)] {
        let project = Project::tickets(ENDLESS);
        let make = jobserver::Client::new(free).unwrap();
        let mut command = project.command("check -j 3");
        make.configure_make(&mut command);
        let run = searching(&project, command);
        let during = make.available().unwrap();
        kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
        run.wait_with_output().unwrap();
        assert_eq!((during, make.available().unwrap()), (left, free));
    }
}

#[test]
fn a_signal_stops_a_build_command() {
    let project = Project::tickets(
        "objects = \"core.o\"\nbuild = [\"sh\", \"-c\", \": >building; exec sleep 900\"]\n",
    );
    let mut run = project.command("check").spawn().unwrap();
    wait_until(|| project.path("building").exists());
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
    assert_eq!(run.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn a_later_signal_ends_a_run_that_will_not_stop() {
    let stubborn = "trap '' TERM; : >building; while test -e building; do sleep 0.1; done";
    let project = Project::tickets(&format!(
        "objects = 'core.o'\nbuild = ['sh', '-c', {stubborn:?}]\n"
    ));
    let mut run = project.command("check").spawn().unwrap();
    wait_until(|| project.path("building").exists());
    let process = Pid::from_child(&run);
    wait_until(|| {
        kill_process(process, Signal::INT).unwrap();
        run.try_wait().unwrap().is_some()
    });
    assert_eq!(run.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
}

#[test]
fn a_killed_run_leaves_no_child_lock_or_report() {
    let project = Project::tickets(ENDLESS);
    project.shell("echo an earlier pass | tee junit.xml kept.info; ln -s kept.info link.info");
    let command = project.command("check --junit junit.xml --coverage=link.info");
    let mut run = searching(&project, command);
    assert!(children(&project) > 0);
    run.kill().unwrap();
    run.wait().unwrap();
    wait_until(|| children(&project) == 0);
    assert!(!project.path("junit.xml").exists());
    assert_eq!(project.read("link.info"), "");
    project.run("check --walks 10").exits(0);
}

#[test]
fn a_closed_pipe_stops_the_run_quietly_and_not_with_0() {
    let project = Project::tickets(ENDLESS);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Ran::of(
        project
            .command("check --message-format json")
            .stdout(writer),
    )
    .exits(2)
    .never_says("error");
    assert_eq!(children(&project), 0);
}
