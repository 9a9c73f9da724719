use std::path::Path;
use std::process::Command;

use cmc_engine::{Action, ActionKind, Budgets, Model, Run, Setup};
use cmc_trace::{Detail, Layouts, Story};

/// Whether an optional tool is there. In CI, each must be.
pub fn installed(tool: &str) -> bool {
    let found = Command::new(tool).arg("--version").output().is_ok();
    assert!(found || std::env::var_os("CI").is_none(), "CI needs {tool}");
    if !found {
        eprintln!("skipped: {tool} is not installed");
    }
    found
}

pub struct Core {
    pub run: Run,
    pub layouts: Layouts,
}

impl Core {
    /// Builds a file of `cores/` with `compile`, which is a compiler and its flags.
    pub fn build(name: &str, compile: &str, budgets: Budgets) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("core.so");
        std::fs::write(folder.path().join("cmc.h"), cmc_sys::HEADER).unwrap();
        let mut words = compile.split(' ');
        let mut command = Command::new(words.next().unwrap());
        command
            .args(words)
            .args(["-shared", "-fPIC", "-I"])
            .arg(folder.path());
        command
            .arg(root.join("tests/it/cores").join(name))
            .arg("-o")
            .arg(&path);
        assert!(command.status().unwrap().success());

        // SAFETY: the library is ours, its `model` is a `CmcModel`, and it is never unloaded.
        let model = unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(&path).unwrap()));
            Model::from_raw(*library.get("model").unwrap()).unwrap()
        };
        let run = Run::new(
            &model,
            &Setup {
                budgets,
                ..Setup::default()
            },
        )
        .unwrap();
        let layouts = Layouts::read(&path, &run);
        Self { run, layouts }
    }

    /// Tells the behaviour that takes, each time, the first action of this kind at this node.
    pub fn tell(&self, moves: &[(ActionKind, usize)]) -> Story {
        let mut cursor = cmc_engine::Cursor::new(&self.run).unwrap();
        let take = |&(kind, node): &(ActionKind, usize)| {
            let wanted = |action: &Action| (action.kind(), action.node()) == (Some(kind), node);
            let action = cursor.enabled().unwrap().into_iter().find(wanted).unwrap();
            cursor.take(action).unwrap();
            action
        };
        let trace: Vec<_> = moves.iter().map(take).collect();
        Story::tell(&self.run, &self.layouts, &trace)
    }
}

pub fn text(story: &Story, detail: Detail) -> String {
    anstream::adapter::strip_str(&story.terminal(detail).to_string()).to_string()
}

/// A request at node 0 of `markup.c`, and then deliveries round its ring.
pub fn round_the_ring(steps: usize) -> Vec<(ActionKind, usize)> {
    let deliveries = (1..steps).map(|step| (ActionKind::Deliver, step % 5));
    [(ActionKind::Client, 0)]
        .into_iter()
        .chain(deliveries)
        .collect()
}
