//! Real processes on loopback, with real disks and SIGKILL.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Output};

use tempfile::TempDir;

struct Cluster {
    addresses: String,
    folder: TempDir,
    nodes: Vec<Option<Child>>,
}

impl Cluster {
    fn new(size: usize) -> Self {
        let listeners =
            Vec::from_iter((0..size).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()));
        let addresses = listeners
            .iter()
            .map(|l| l.local_addr().unwrap().to_string());
        Self {
            addresses: Vec::from_iter(addresses).join(","),
            folder: tempfile::tempdir().unwrap(),
            nodes: Vec::from_iter((0..size).map(|_| None)),
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_raft"));
        command.env("RAFT_NODES", &self.addresses);
        command
    }

    fn log(&self, id: usize) -> PathBuf {
        self.folder.path().join(format!("node {id}.log"))
    }

    fn server(&self, id: usize) -> Command {
        let mut command = self.command();
        command.args(["serve", &id.to_string()]).arg(self.log(id));
        command
    }

    fn start(&mut self, id: usize, flags: &[&str]) {
        self.nodes[id] = Some(self.server(id).args(flags).spawn().unwrap());
    }

    fn start_all(&mut self) {
        (0..self.nodes.len()).for_each(|id| self.start(id, &[]));
    }

    /// `Child::kill` sends SIGKILL.
    fn kill(&mut self, id: usize) {
        if let Some(mut node) = self.nodes[id].take() {
            node.kill().unwrap();
            node.wait().unwrap();
        }
    }

    fn kill_all(&mut self) {
        (0..self.nodes.len()).for_each(|id| self.kill(id));
    }

    fn ask(&self, args: &[&str]) -> Result<String, String> {
        text(self.command().args(args).output().unwrap())
    }

    /// A loaded machine can unseat a leader at any time, which leaves a write in doubt.
    fn write(&self, args: &[&str]) {
        let acknowledged = (0..10).any(|_| self.ask(args).is_ok());
        assert!(acknowledged, "{args:?} is never acknowledged");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.kill_all();
    }
}

fn text(output: Output) -> Result<String, String> {
    let trimmed = |bytes| String::from_utf8_lossy(bytes).trim_end().to_owned();
    match output.status.success() {
        true => Ok(trimmed(&output.stdout)),
        false => Err(trimmed(&output.stderr)),
    }
}

#[test]
fn every_acknowledged_write_survives_killed_leaders() {
    let mut cluster = Cluster::new(3);
    cluster.start_all();
    let mut written = Vec::new();
    let mut write_some = |cluster: &Cluster| {
        for _ in 0..10 {
            let (key, value) = (
                format!("key {}", written.len()),
                format!("é{}", written.len()),
            );
            cluster.write(&["put", &key, &value]);
            written.push((key, value));
        }
    };
    for _ in 0..3 {
        write_some(&cluster);
        let leader = cluster.ask(&["leader"]).unwrap().parse().unwrap();
        cluster.kill(leader);
        write_some(&cluster);
        cluster.start(leader, &[]);
    }
    write_some(&cluster);
    cluster.write(&["put", "gone", "soon"]);
    cluster.write(&["delete", "gone"]);

    // What the disks of any majority hold is enough.
    cluster.kill_all();
    cluster.start(1, &[]);
    cluster.start(2, &[]);
    for (key, value) in written {
        assert_eq!(cluster.ask(&["get", &key]), Ok(value));
    }
    assert!(
        cluster
            .ask(&["get", "gone"])
            .unwrap_err()
            .contains("no such key")
    );
}

#[test]
fn clients_at_once_each_read_their_own_writes() {
    let mut cluster = Cluster::new(3);
    cluster.start_all();
    std::thread::scope(|scope| {
        for client in 0..12 {
            let (cluster, key) = (&cluster, client.to_string());
            scope.spawn(move || {
                for value in ["a", "b", &"c".repeat(239)] {
                    cluster.write(&["put", &key, value]);
                    assert_eq!(cluster.ask(&["get", &key]).as_deref(), Ok(value));
                }
            });
        }
    });
    let refusal = cluster.ask(&["put", "key", &"c".repeat(239)]).unwrap_err();
    assert!(refusal.contains("241 bytes"), "{refusal}");
}

#[test]
fn a_full_log_refuses_writes_until_its_capacity_is_raised() {
    let mut cluster = Cluster::new(1);
    cluster.start(0, &["--capacity", "32"]);
    let refusal = (0..33).find_map(|n| cluster.ask(&["put", "key", &n.to_string()]).err());
    assert!(refusal.unwrap().contains("full"));
    cluster.kill(0);
    let lowered = cluster
        .server(0)
        .args(["--capacity", "16"])
        .output()
        .unwrap();
    assert!(text(lowered).unwrap_err().contains("--capacity"));
    cluster.start(0, &[]);
    assert_eq!(cluster.ask(&["get", "key"]).as_deref(), Ok("29"));
    cluster.write(&["put", "key", "more"]);
}

#[test]
fn a_torn_last_write_is_dropped_and_other_damage_is_refused() {
    let mut cluster = Cluster::new(1);
    cluster.start_all();
    cluster.write(&["put", "key", "value"]);
    cluster.kill(0);
    let whole = fs::read(cluster.log(0)).unwrap();
    let mut log = fs::File::options()
        .append(true)
        .open(cluster.log(0))
        .unwrap();
    log.write_all(&whole[..20]).unwrap();
    cluster.start_all();
    assert_eq!(cluster.ask(&["get", "key"]).as_deref(), Ok("value"));
    cluster.kill(0);

    let mut damaged = whole;
    damaged[15] ^= 1;
    for (content, complaint) in [(&damaged[..], "damaged"), (b"my notes", "other kind")] {
        fs::write(cluster.log(0), content).unwrap();
        let refusal = text(cluster.server(0).output().unwrap()).unwrap_err();
        assert!(refusal.contains(complaint), "{refusal}");
        assert_eq!(fs::read(cluster.log(0)).unwrap(), content);
    }
}

/// The README's session, on free ports and with the program that is built already.
#[test]
fn the_readmes_session_survives_its_leader() {
    let (_, page) = include_str!("../README.md")
        .split_once("## Run it")
        .unwrap();
    let session = page.split("```").nth(1).unwrap().lines().skip(1);
    let is_setup = |line: &&str| line.starts_with("cargo ") || line.starts_with("export ");
    let session = Vec::from_iter(session.skip_while(is_setup)).join("\n");
    let script =
        format!("set -e; PATH=${{0%/*}}:$PATH; trap 'kill -9 $(jobs -rp)' EXIT\n{session}");

    let cluster = Cluster::new(3);
    let mut bash = Command::new("bash");
    bash.args(["-c", &script, env!("CARGO_BIN_EXE_raft")]);
    bash.env("RAFT_NODES", &cluster.addresses);
    let output = bash.current_dir(&cluster.folder).output().unwrap();
    assert!(output.stdout.ends_with(b"blue\n"), "{output:?}");
}
