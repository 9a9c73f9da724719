//! Real inputs for each target, from the repository where it has some.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use cmc_core::Data;
use cmc_engine::replay::{Origin, ReplayFile};
use cmc_engine::{Calls, Controls, Difference, Engine, Limits, Run, Search, Twin, capi};

use crate::targets::engine::Datagram;
use crate::targets::svcomp::TASK;
use crate::toy;

type Samples = Vec<Vec<u8>>;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn files(pattern: &str) -> Samples {
    let root = glob::Pattern::escape(repository().to_str().unwrap());
    let paths = glob::glob(&format!("{root}/{pattern}")).unwrap();
    paths.map(|path| fs::read(path.unwrap()).unwrap()).collect()
}

fn texts<const N: usize>(texts: [&str; N]) -> Samples {
    texts.map(Vec::from).into()
}

/// What the C compiler makes of a small core.
fn compiled(flags: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut cc = Command::new("cc");
    cc.current_dir(repository()).args(flags.split(' '));
    cc.args(["-Icmc-sys/include", "examples/make/lock.c", "-o"]);
    assert!(
        cc.arg(folder.path().join("out"))
            .status()
            .unwrap()
            .success()
    );
    fs::read(folder.path().join("out")).unwrap()
}

fn toy_run() -> Run {
    toy::MODEL.with(|model| Run::new(model, &toy::setup()).unwrap())
}

pub fn replay() -> Samples {
    let run = toy_run();
    let (mut cursor, mut trace) = (cmc_engine::Cursor::new(&run).unwrap(), Vec::new());
    while let Some(&action) = cursor.enabled().unwrap().first() {
        trace.push(action);
        if cursor.take(action).is_err() {
            break;
        }
    }
    let ours = ReplayFile::record(&run, Origin::default(), &trace);
    let mut libcmcs = ReplayFile {
        context: None,
        fair_after: Some(1),
        ..ours.clone()
    };
    libcmcs
        .steps
        .iter_mut()
        .for_each(|step| step.message = None);
    texts([
        &ours.to_string(),
        &libcmcs.to_string(),
        &ours.to_string().replace("fifo", "bag"),
    ])
}

pub fn tlc_cfg() -> Samples {
    texts([
        "\\* Three nodes.\nSPECIFICATION Spec\nCONSTANTS\n    N = 3 (* or (* more *) *)\n    \
        Values = {a, b}\n    Name = \"x y\"\n\nINVARIANTS\n    TypeOK, Agreement\nPROPERTY Ends\n",
    ])
}

pub fn arguments() -> Samples {
    let lines = [
        "--model toy --all-props --cfg a=1,b=2 --clients 2 --net bag --dups 1 --det --time 1.5",
        "--prop Holds --simulate --walks 9 --depth 5 --seed 3 --max-memory 1G --workers=2 --quiet",
        "--inv Holds --dfs 7 --net-cap 3 --persist-cap 1 --live-steps 9 --engine symbolic --max-states 5",
    ];
    lines.map(|line| line.replace(' ', "\n").into()).into()
}

/// The worlds of one behaviour.
pub fn raw_world() -> Samples {
    let (mut worlds, mut actions) = (Vec::new(), [0; 64]);
    // SAFETY: each pointer is as `cmc.h` asks.
    unsafe {
        let run = toy::c_run();
        let mut world = vec![0; capi::cmc_world_size(run)];
        capi::cmc_world_init(run, world.as_mut_ptr());
        while capi::cmc_enabled(run, world.as_ptr(), actions.as_mut_ptr(), 64) > 0
            && capi::cmc_apply(run, world.as_mut_ptr(), actions[0]) == 0
        {
            worlds.push([&world[..], &[1, 2, 3]].concat());
        }
        capi::cmc_run_free(run);
    }
    worlds
}

pub fn twin_batch() -> Samples {
    struct Recorder(Mutex<Samples>);
    impl Twin for Recorder {
        fn first_difference(
            &self,
            calls: &Calls,
            _: &dyn Fn(),
        ) -> Result<Option<Difference>, String> {
            self.0.lock().unwrap().push(calls.as_bytes().to_vec());
            Ok(None)
        }
    }
    let recorder = Recorder(Mutex::default());
    let controls = Controls {
        twin: Some(&recorder),
        ..Controls::default()
    };
    cmc_engine::check(
        &toy_run(),
        &Search::Exhaustive(Engine::Explicit),
        &Limits::default(),
        controls,
    );
    recorder.0.into_inner().unwrap()
}

pub fn data() -> Samples {
    let encode = |value: Datagram| {
        let mut bytes = vec![0; Datagram::SIZE];
        value.encode(&mut bytes);
        bytes
    };
    let name = "né".try_into().unwrap();
    vec![
        encode(Datagram::Flags(true, Some('é'), Err(-1))),
        encode(Datagram::Text {
            name,
            age: Default::default(),
        }),
        encode(Datagram::Lists(
            [Some(1), None, Some(3)].into(),
            [(7, true); 2],
        )),
    ]
}

pub fn manifest() -> Samples {
    [
        files("examples/*/Cargo.toml"),
        files("tests/conformance/*/Cargo.toml"),
    ]
    .concat()
}

pub fn depfile() -> Samples {
    vec![
        compiled("-MM -MP"),
        b"a.o: my\\ file.c cost$$.h \\\n no\\#1.h\n".into(),
    ]
}

pub fn tokens() -> Samples {
    let text = compiled("-E -dD");
    vec![
        text[..1000].into(),
        [b"# 1 \"caf\\303\\251.c\" 1 3\n", &text[text.len() - 2000..]].concat(),
    ]
}

pub fn object() -> Samples {
    vec![
        compiled("-c -O2"),
        compiled("-c -O0 -g -fstack-protector-all"),
    ]
}

pub fn debug_info() -> Samples {
    vec![compiled(
        "-g -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro",
    )]
}

pub fn description() -> Samples {
    texts([
        "leader commit=0 mem={term=1 log=[1:10]} next[0]=1\0follower commit=1 mem={term=1 log=[]} next[0]=2",
        "State { n: 1, phase: Idle, name: \"a, }\" }\0State { n: 1, phase: Busy { on: 2 }, seen: Some(3) }",
    ])
}

pub fn sanitizer_log() -> Samples {
    texts([
        "./core.c:9:12: runtime error: load of address 0x7ffd0000a010 with insufficient space\n",
        "READ of size 4 at 0x6020 thread T0\n    #0 0x7f00 in __asan_memcpy (libasan.so)\n    \
         #1 0x7f10 in step ./core.c:9\nSUMMARY: AddressSanitizer: heap-buffer-overflow core.c:9\n",
    ])
}

pub fn partition() -> Samples {
    texts(["hash:2/3", "slice:10/10"])
}

pub fn task() -> Samples {
    let beside = |task: Vec<u8>| {
        let lines = String::from_utf8(task).unwrap();
        let lines = lines.lines().map(|line| match line.split_once(':') {
            Some((key @ "input_files", _)) => format!("{key}: ['t*.c']\n"),
            Some((key @ "  - property_file", _)) => format!("{key}: t.prp\n"),
            _ => format!("{line}\n"),
        });
        lines.collect::<String>().replace("ILP32", "LP64").into()
    };
    let real = files("tests/svcomp/*.yml").into_iter().map(beside);
    real.chain(texts([TASK])).collect()
}

pub fn property() -> Samples {
    files("tests/svcomp/properties/*.prp")
}

pub fn set() -> Samples {
    texts(["# Every task.\n*.yml\n\n  t.y[a-z]l\n", ".*\n.\n"])
}

pub fn c_source() -> Samples {
    [files("tests/svcomp/*.c"), files("tests/svcomp/*.i")].concat()
}

pub fn law() -> Samples {
    files("tests/svcomp-format-1/harness/*.c")
}

pub fn law_replay() -> Samples {
    texts([
        "# cmc law replay v1\nlaw = \"t\"\nfailure = \"reach_error\"\nheap-fill = 255\ndraws = [\n    \
        \"i8 -128\",\n    \"allocation fails\",\n    \"f32 0x7fc00001\",\n    \"f64 -1e300\",\n    \"u64 7\",\n]\n",
    ])
}
