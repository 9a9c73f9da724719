//! Real processes on loopback, with real disks and SIGKILL.

use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::thread::sleep;
use std::time::Duration;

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

    fn signal(&self, id: usize, signal: i32) {
        let process = self.nodes[id].as_ref().unwrap().id();
        // SAFETY: the call takes no pointer, and the process is a child that is not yet reaped.
        assert_eq!(unsafe { libc::kill(process as i32, signal) }, 0);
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

/// A stopped cluster of one, and the frames of its log: a vote, and three values for one key.
fn three_writes() -> (Cluster, Vec<Vec<u8>>) {
    let mut cluster = Cluster::new(1);
    cluster.start_all();
    for value in ["first", "second", "third"] {
        cluster.write(&["put", "key", value]);
    }
    cluster.kill(0);
    let log = fs::read(cluster.log(0)).unwrap();
    let (mut rest, mut frames) = (&log[..], Vec::new());
    while let [_, _, _, _, _, low, high, ..] = *rest {
        let len = 7 + usize::from(u16::from_le_bytes([low, high]));
        frames.push(rest.split_off(..len).unwrap().to_vec());
    }
    assert_eq!(frames.len(), 4);
    (cluster, frames)
}

/// The node finds this value in this log, and a later write survives another restart.
fn assert_recovers(cluster: &mut Cluster, log: &[u8], value: &str) {
    fs::write(cluster.log(0), log).unwrap();
    cluster.start_all();
    assert_eq!(cluster.ask(&["get", "key"]).as_deref(), Ok(value));
    cluster.write(&["put", "key", "later"]);
    cluster.kill(0);
    cluster.start_all();
    assert_eq!(cluster.ask(&["get", "key"]).as_deref(), Ok("later"));
    cluster.kill(0);
}

#[test]
fn a_torn_last_write_is_dropped() {
    let (mut cluster, frames) = three_writes();
    let mut log = frames.concat();
    let value = log.windows(5).position(|text| text == b"third").unwrap();
    assert_recovers(&mut cluster, &log[..value + 2], "second");
    // The file may grow before its contents arrive, and then only the checksum tells.
    log[value + 2..].fill(0);
    assert_recovers(&mut cluster, &log, "second");
}

#[test]
fn a_write_that_overtook_a_lost_one_is_dropped() {
    let (mut cluster, mut frames) = three_writes();
    frames[3][4] = 0; // The last two now share a batch.
    assert_recovers(&mut cluster, &frames.concat(), "third");
    frames[2].fill(0);
    assert_recovers(&mut cluster, &frames.concat(), "first");
}

#[test]
fn damage_that_no_crash_explains_is_refused() {
    let (cluster, frames) = three_writes();
    let mut flipped = frames.clone();
    flipped[1][40] ^= 1;
    for (content, complaint) in [
        (flipped.concat(), "damaged at byte 31"),
        ([&frames[..2], &frames[3..]].concat().concat(), "damaged"),
        (b"my notes".to_vec(), "other kind"),
    ] {
        fs::write(cluster.log(0), &content).unwrap();
        let refusal = text(cluster.server(0).output().unwrap()).unwrap_err();
        assert!(refusal.contains(complaint), "{refusal}");
        assert_eq!(fs::read(cluster.log(0)).unwrap(), content);
    }
}

#[test]
fn a_failed_write_stops_the_node_and_is_not_acknowledged() {
    let mut cluster = Cluster::new(1);
    // A file of 1 KiB has room for a vote and three entries, and a part of the fourth.
    let mut limited = Command::new("bash");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 1; exec "$0" serve 0 "$1""#]);
    limited.arg(env!("CARGO_BIN_EXE_raft")).arg(cluster.log(0));
    limited.env("RAFT_NODES", &cluster.addresses);
    cluster.nodes[0] = Some(limited.stderr(Stdio::piped()).spawn().unwrap());
    let failed = (1..9).find(|n| cluster.ask(&["put", "key", &n.to_string()]).is_err());
    assert_eq!(failed, Some(4));
    let node = cluster.nodes[0].take().unwrap();
    let complaint = text(node.wait_with_output().unwrap()).unwrap_err();
    assert!(complaint.contains("cannot write the log"), "{complaint}");

    cluster.start_all();
    assert_eq!(cluster.ask(&["get", "key"]).as_deref(), Ok("3"));
}

#[test]
fn a_node_that_hears_nobody_starts_no_term() {
    let mut cluster = Cluster::new(3);
    cluster.start(0, &[]);
    sleep(Duration::from_millis(2500)); // At least two election timeouts.
    assert_eq!(fs::read(cluster.log(0)).unwrap(), b"");
    cluster.start(1, &[]);
    cluster.write(&["put", "key", "value"]);
}

/// Asks one node for `key`, where the client would go on to others.
fn send_read(address: &str) -> TcpStream {
    let read = br#"{"Client":{"Get":{"key":"key"}}}"#;
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(&[read.len() as u8, 0]).unwrap();
    stream.write_all(read).unwrap();
    stream
}

fn is_served(mut stream: TcpStream) -> bool {
    let (mut answer, patience) = (Vec::new(), Duration::from_secs(1));
    stream.set_read_timeout(Some(patience)).unwrap();
    _ = stream.read_to_end(&mut answer);
    String::from_utf8_lossy(&answer).contains("Done")
}

#[test]
fn a_leader_reads_alone_until_its_lease_ends() {
    let mut cluster = Cluster::new(2);
    cluster.start_all();
    let lease = Duration::from_millis(450);
    // On a loaded machine the lease may end before the read comes.
    let read_alone = (0..10).any(|_| {
        sleep(lease);
        // This is a read, so it starts a new lease.
        let leader: usize = cluster.ask(&["leader"]).unwrap().parse().unwrap();
        let address = cluster.addresses.split(',').nth(leader).unwrap();
        cluster.signal(1 - leader, libc::SIGSTOP);
        let served = is_served(send_read(address));
        sleep(lease);
        assert!(!is_served(send_read(address)));
        cluster.signal(1 - leader, libc::SIGCONT);
        served
    });
    assert!(read_alone);
}

#[test]
fn a_leader_that_was_paused_during_its_lease_serves_no_stale_read() {
    let mut cluster = Cluster::new(3);
    cluster.start_all();
    cluster.write(&["put", "key", "old"]);
    // This is a read, so it leaves a lease running.
    let leader: usize = cluster.ask(&["leader"]).unwrap().parse().unwrap();
    cluster.signal(leader, libc::SIGSTOP);

    // A client would wait long for the paused node, so it gets another's address in that place.
    let mut addresses = Vec::from_iter(cluster.addresses.split(',').map(String::from));
    let paused = addresses[leader].clone();
    addresses[leader] = addresses[(leader + 1) % 3].clone();
    cluster.addresses = addresses.join(",");
    cluster.write(&["put", "key", "new"]);

    // With the others gone, only its clock can tell it that the lease has ended.
    cluster.kill((leader + 1) % 3);
    cluster.kill((leader + 2) % 3);
    let read = send_read(&paused);
    cluster.signal(leader, libc::SIGCONT);
    assert!(!is_served(read));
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
