//! Three real replicas on loopback.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::{TcpListener, UdpSocket};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;

use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_register");

/// Killed with SIGKILL when dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

struct Cluster {
    addresses: Vec<String>,
    folder: TempDir,
}

impl Cluster {
    fn new() -> Self {
        let free = std::iter::repeat_with(|| TcpListener::bind("127.0.0.1:0").unwrap())
            .filter(|listener| UdpSocket::bind(listener.local_addr().unwrap()).is_ok());
        let held: Vec<_> = free.take(3).collect();
        Self {
            addresses: held
                .iter()
                .map(|l| l.local_addr().unwrap().to_string())
                .collect(),
            folder: TempDir::new().unwrap(),
        }
    }

    fn log(&self, id: usize) -> PathBuf {
        self.folder.path().join(format!("{id}.log"))
    }

    fn serve(&self, id: usize) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(["serve", "--id", &id.to_string(), "--log"]);
        command.arg(self.log(id)).args(&self.addresses);
        command
    }

    fn start(&self, id: usize) -> Process {
        let mut process = Process(self.serve(id).stdout(Stdio::piped()).spawn().unwrap());
        let mut line = String::new();
        let mut stdout = BufReader::new(process.0.stdout.take().unwrap());
        stdout.read_line(&mut line).unwrap();
        assert!(line.contains("is listening"), "replica {id} did not start");
        process
    }

    fn ask(&self, args: &[&str]) -> String {
        let output = Command::new(PROGRAM).args(args).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(&self, id: usize, value: &str) {
        self.ask(&["write", &self.addresses[id], value]);
    }

    fn read(&self, id: usize) -> String {
        self.ask(&["read", &self.addresses[id]]).trim().to_owned()
    }
}

#[test]
fn acknowledged_writes_survive_kills_and_damage_is_refused() {
    let cluster = Cluster::new();
    let [first, second, third] = [0, 1, 2].map(|id| cluster.start(id));
    assert_eq!(cluster.read(0), "");
    let longest = "é".repeat(register_core::MAX_VALUE / 2);
    cluster.write(0, &longest);
    assert_eq!(cluster.read(2), longest);

    // A minority may be down, and misses writes.
    drop(third);
    cluster.write(1, "eight");
    cluster.write(0, "seven");

    // Everything dies, and one replica is left with half an entry.
    drop((first, second));
    let mut bytes = fs::read(cluster.log(1)).unwrap();
    bytes.extend_from_within(..20);
    fs::write(cluster.log(1), bytes).unwrap();

    // The replica that missed the writes cannot answer alone. It asks until it has a majority.
    let _third = cluster.start(2);
    let absent_peer = UdpSocket::bind(&cluster.addresses[1]).unwrap();
    absent_peer
        .set_read_timeout(Some(std::time::Duration::from_secs(30)))
        .unwrap();
    let _second = thread::scope(|scope| {
        let read = scope.spawn(|| cluster.read(2));
        absent_peer.recv(&mut [0; 64]).unwrap();
        drop(absent_peer);
        let second = cluster.start(1);
        assert_eq!(read.join().unwrap(), "seven");
        second
    });
    cluster.write(1, "six");
    assert_eq!(cluster.read(2), "six");

    // Damage before the last entry could have lost an acknowledged write.
    let mut bytes = fs::read(cluster.log(0)).unwrap();
    bytes[0] ^= 1;
    fs::write(cluster.log(0), &bytes).unwrap();
    let refusal = cluster.serve(0).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("damaged at byte 0"));
    assert_eq!(fs::read(cluster.log(0)).unwrap(), bytes);
}
