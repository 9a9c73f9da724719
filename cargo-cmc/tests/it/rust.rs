//! Rust cores, starting from the first model in the manual.
//!
//! A cold build takes seconds, so each test makes one package and changes it step by step.

use std::fs;
use std::process::Command;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, SectionKind};

use crate::project::{Project, Ran, repository};

const CORE: &str = "src/lib.rs";
const MODEL: &str = "tests/model.rs";
/// Where a test adds a statement to the core's step.
const STEP: &str = "        match event {";

/// The package of `docs/rust.md`, whose code blocks start by naming their files.
fn mirror() -> Project {
    let project = Project::empty();
    let cmc_core = repository().join("cmc-core");
    let manifest = format!(
        "[workspace]\n[package]\nname = \"mirror\"\nedition = \"2024\"\n[features]\n\
         [dependencies]\ncmc-core = {{ path = {cmc_core:?}, default-features = false }}\n"
    );
    let page = fs::read_to_string(repository().join("docs/rust.md")).unwrap();
    let block = |first_line: &str| {
        let (_, rest) = page.split_once(&format!("\n{first_line}\n")).unwrap();
        rest.split_once("```").unwrap().0
    };
    project.write("Cargo.toml", manifest + block("# Cargo.toml"));
    project.write(CORE, block("// src/lib.rs"));
    let model = ["// tests/model.rs", "// tests/model.rs, continued"];
    project.write(MODEL, model.map(block).concat());
    // The versions that are downloaded already.
    fs::copy(repository().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    project.write(".cargo/config.toml", "net.offline = true\n");
    project
}

/// Runs the command while a file has `new` in place of `old`.
fn with(project: &Project, (file, old, new): (&str, &str, &str), args: &str) -> Ran {
    let before = project.read(file);
    project.replace(file, old, new);
    let ran = project.json(args);
    project.write(file, before);
    ran
}

fn with_statement(project: &Project, statement: &str, args: &str) -> Ran {
    with(project, (CORE, STEP, &format!("{statement}\n{STEP}")), args)
}

fn cargo(project: &Project, args: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(args.split(' ')).args(["--target-dir", "target"]);
    cargo.current_dir(project.path(""));
    cargo
}

/// The instructions of each function, with blanks where the linker puts addresses.
fn functions(rlib: &[u8]) -> Vec<Vec<u8>> {
    let members = ArchiveFile::parse(rlib).unwrap().members();
    let mut functions = Vec::new();
    for file in members.flat_map(|it| object::File::parse(it.unwrap().data(rlib).unwrap())) {
        let code = file.sections().filter(|it| it.kind() == SectionKind::Text);
        functions.extend(code.map(|section| section.data().unwrap().to_vec()));
    }
    functions.sort();
    functions
}

#[test]
fn the_first_model_passes_and_each_mistake_in_it_is_told() {
    let project = mirror();
    assert_eq!(project.json("").exits(0).event("bug")["outcome"], "caught");
    let trace = project.run("check --bug ack-before-fsync").exits(1);
    trace
        .says("42 is not on disk")
        .says("Keep(42)")
        .says("Some(0)");

    // The product has the checked instructions, and never a bug.
    Ran::of(&mut cargo(&project, "build --release")).exits(0);
    let code = |rlib: &str| functions(&fs::read(project.path(rlib)).unwrap());
    let (shipped, dir) = (
        code("target/release/libmirror.rlib"),
        "target/cmc/mirror/build/release/mirror",
    );
    assert!(shipped.concat().len() > 100);
    assert_eq!(shipped, code(&format!("{dir}/libmirror.rlib")));
    assert_ne!(
        shipped,
        code(&format!("{dir}/bugs/ack-before-fsync/libmirror.rlib"))
    );

    let typo = with(
        &project,
        (CORE, "ack-before-fsync", "ack-before-sync"),
        "bugs",
    );
    assert_eq!(typo.exits(1).event("bug")["outcome"], "not-planted");

    let panic = "assert!(self.waiting.is_none(), \"busy {}\", 7);";
    let panic = with_statement(&project, panic, "check").exits(1);
    let panic = panic.says("busy 7").says("src/lib.rs:").event("check");
    assert!(
        panic["property"] == "cmc:engine" && panic["trace_len"] == 4,
        "{panic}"
    );

    // Only the twin sees these.
    let overflow = "core::hint::black_box(cx.id() + 255);";
    with_statement(&project, overflow, "check")
        .exits(1)
        .says("attempt to add with overflow");
    let config = project.read(".cargo/config.toml");
    let unchecked = "build.rustflags = ['-Coverflow-checks=off']\n";
    project.write(".cargo/config.toml", config.clone() + unchecked);
    with_statement(&project, overflow, "check").exits(1);
    project.write(".cargo/config.toml", config);
    let assertion = "debug_assert!(cx.id() == 0, \"not the primary\");";
    with_statement(&project, assertion, "check")
        .exits(1)
        .says("not the primary");

    let clock = "extern crate std; core::hint::black_box(std::time::Instant::now());";
    let findings = with_statement(&project, clock, "check")
        .exits(1)
        .events("purity");
    assert!(
        findings[0]["file"].as_str().unwrap().ends_with(CORE),
        "{findings:?}"
    );

    with_statement(&project, "*cx.durable() = None;", "check")
        .exits(3)
        .says("cannot assign");
    for pointer in ["Option<&'static u8>", "core::cell::Cell<u8>"] {
        let field = format!("pub struct Mirror {{ more: {pointer},");
        let ran = with(&project, (CORE, "pub struct Mirror {", &field), "check");
        ran.exits(3)
            .says("cannot be part of a core's state")
            .says("ArrayVec");
    }
    let growing = "extern crate alloc; #[derive(Data, Debug, Default)]\
        pub struct Mirror { more: Option<alloc::string::String>,";
    let derived = "#[derive(Data, Debug, Default)]\npub struct Mirror {";
    with(&project, (CORE, derived, growing), "check")
        .exits(3)
        .says("export!(Mirror, heap)");
    // Wherever it is used, and whatever its other traits say, no encoding is taken on trust.
    let lossy = "#[derive(Debug, Default)] pub struct Lossy<T>(T);\
        impl<T: Data + Default> Data for Lossy<T> { const SIZE: usize = 0;\
        fn write(&self, _: &mut [u8]) {} fn read(_: &[u8]) -> Option<Self> { Some(Self::default()) } }\
        #[derive(Data, Debug, Default)] pub struct Mirror { more: Option<Lossy<u8>>,";
    with(&project, (CORE, derived, lossy), "check")
        .exits(3)
        .says("`Data` for `Lossy<T>` must be derived");

    // Two fields count through 300 and 7 values, in no step with each other, and a third for ever.
    let core = project.read(CORE);
    let counters = "pub struct Mirror { ticks: u64, clock: Clock,";
    let types = "#[derive(Data, Debug, Default)] struct Clock { term: Term, pair: (bool, u8) }\n\
                 #[derive(Data, Debug, Default)] struct Term(u16);";
    project.write(CORE, core.replace("pub struct Mirror {", counters) + types);
    let tick = "cx.set_timer(0); self.ticks += 1;\
                self.clock.term.0 = (self.ticks % 300) as u16;\
                self.clock.pair.1 = (self.ticks % 7) as u8;";
    with_statement(&project, tick, "check --no-twin --max-states 2000000")
        .exits(2)
        .says("values by field: ticks (")
        .says("), clock.term (300), clock.pair.1 (7), durable (2)");
    project.write(CORE, core);

    let unexported = with(&project, (CORE, "cmc_core::export!(Mirror);", ""), "check");
    unexported.exits(3).says("export!");

    // An edit to the model alone, or to a module of it, is seen.
    project.write("tests/limits.rs", "pub const ANSWERS: usize = 1;");
    project.replace(MODEL, "len() > 0", "len() == limits::ANSWERS");
    project.replace(MODEL, "cmc_core::models!", "mod limits;\ncmc_core::models!");
    project.run("check").exits(0);
    with(&project, ("tests/limits.rs", "1", "2"), "check")
        .exits(1)
        .says("Answered");
    project.write(
        "tests/limits.rs",
        "pub const ANSWERS: usize = 1 + option_env!(\"MORE\").is_some() as usize;",
    );
    project.run("check").exits(0);
    Ran::of(project.command("check").env("MORE", "1")).exits(1);
    let requests = ".requests(|_config, _node, _number| 42)";
    with(&project, (MODEL, requests, ""), "check")
        .exits(3)
        .says("Model::requests");
    with(&project, (MODEL, "cmc_core::models!(mirror);", ""), "check")
        .exits(3)
        .says("models!");

    let stray = project.read(CORE).replace("#![no_std]", "");
    let stray = format!("mod stray {{ {stray} }}\ncmc_core::models!");
    let stray = with(&project, (MODEL, "cmc_core::models!", &stray), "check");
    stray.exits(3).says("neither shipped nor scanned");

    // A model's hooks are scanned, and its properties are pure unless they keep something.
    project.run("check -v").exits(0).never_says("take turns");
    let counter = "static N: std::sync::Mutex<u8> = std::sync::Mutex::new(42); *N.lock().unwrap()";
    let hook = format!(".requests(|_, _, _| {{ {counter} }})");
    let findings = with(&project, (MODEL, requests, &hook), "check").exits(1);
    let findings = findings.says("writable static").events("purity");
    assert!(findings[0]["file"].as_str().unwrap().ends_with(MODEL));
    let properties = format!(
        ".requests(|_, _, id| vec![42; id as usize + 1][0])\
         .invariant(\"Keeps\", |_| {{ {counter} > 0 }})\
         .invariant(\"Hashes\", |it| std::collections::HashSet::<u8>::from_iter(it.nodes()).len() > 0)"
    );
    with(&project, (MODEL, requests, &properties), "check -v")
        .exits(0)
        .says("take turns: Keeps\n");

    // A change that comes with an old time is seen.
    project.replace(CORE, "#[cfg(cmc_bug = \"ack-before-fsync\")]", "");
    project.shell(&format!("touch -d 2001-01-01 {CORE}"));
    project.run("check --no-twin").exits(1);

    let mut planted = cargo(&project, "check");
    planted.env("RUSTFLAGS", "--cfg cmc_bug=\"ack-before-fsync\"");
    Ran::of(&mut planted).exits(101).says("would plant the bug");
}

#[test]
fn a_core_beside_glue_has_the_features_flags_and_dependencies_of_its_product() {
    let project = mirror();
    // A dependency whose build can be counted, and glue in the core's own crate.
    project.write(
        "helper/Cargo.toml",
        "[package]\nname = \"helper\"\nedition = \"2024\"\n[features]\nodd = []\n",
    );
    project.write(
        "helper/src/lib.rs",
        "#![no_std]\n#[inline(never)] pub fn same(n: u8) -> u8 { assert!(!cfg!(feature = \"odd\")); n + 0 }",
    );
    project.replace(
        "Cargo.toml",
        "[dependencies]",
        "hasty = []\n[dependencies]\nhelper.path = \"helper\"",
    );
    project.replace(
        CORE,
        "#![no_std]",
        "pub fn glue() { println!(\"{:?}\", std::env::args()); }",
    );
    project.replace(CORE, "Keep(request)", "Keep(helper::same(request))");
    project.replace(
        CORE,
        "#[cfg(cmc_bug = \"ack-before-fsync\")]",
        "#[cfg(any(cmc_bug = \"ack-before-fsync\", feature = \"hasty\"))]",
    );
    // None of these files compiles without the user's rustflags, and the profile is not one to scan.
    let needs_flag = "#[cfg(not(mine))] compile_error!(\"no rustflags\");\n";
    project.write(CORE, project.read(CORE) + needs_flag);
    project.write(MODEL, project.read(MODEL) + needs_flag);
    project.write("helper/build.rs", ["fn main() {}\n", needs_flag].concat());
    project.write(
        ".cargo/config.toml",
        "net.offline = true\nbuild.rustflags = ['--cfg', 'mine', '-Clink-arg=-s']\n\
         profile.release = { lto = true, panic = 'abort', strip = true }\n",
    );
    let log = project.path("log");
    project.script(
        "log.sh",
        &format!("echo \"$CARGO_CRATE_NAME\" >> {log:?}\nexec \"$@\""),
    );

    project.run("check").exits(0);
    let mut bugs = project.command("bugs");
    Ran::of(bugs.env("RUSTC_WRAPPER", project.path("log.sh"))).exits(0);
    let log = project.read("log");
    assert!(
        log.contains("mirror") && !log.contains("helper") && !log.contains("cmc_core"),
        "{log}"
    );
    project.run("check --features hasty").exits(1);
    project.run("check").exits(0);

    let helper = "helper/src/lib.rs";
    with(&project, (helper, "n + 0", "n + 128 + 128"), "check")
        .exits(1)
        .says("overflow");
    let counter = "static N: core::sync::atomic::AtomicU8 = core::sync::atomic::AtomicU8::new(0);\
                   n + N.fetch_add(1, core::sync::atomic::Ordering::Relaxed)";
    let impure = with(&project, (helper, "n + 0", counter), "purity").exits(1);
    assert_eq!(impure.events("purity")[0]["rule"], "data");

    // In the two-crate layout, the product chooses the core's features.
    project.replace(
        "Cargo.toml",
        "[workspace]",
        "[workspace]\nmembers = ['product']",
    );
    project.write("product/src/main.rs", "fn main() {}");
    project.write(
        "product/Cargo.toml",
        "[package]\nname = 'product'\nedition = '2024'\n[features]\nfast = ['mirror/hasty']\n\
         odd = ['helper/odd']\n\
         [dependencies]\nmirror.path = '..'\nhelper.path = '../helper'\n\
         [package.metadata.cmc.cores.mirror]\ncrate = 'mirror'\nmodel = '../tests/model.rs'\n",
    );
    project.run("check -p product").exits(0);
    project.run("check -p product --features fast").exits(1);
    project.run("check -p product --features odd").exits(1);
    let misspelt = ("product/Cargo.toml", "crate = 'mirror'", "crate = 'miror'");
    with(&project, misspelt, "check -p product")
        .exits(3)
        .says("did you mean `mirror`?");
}

const CLOCK: &str = "let began = std::time::Instant::now(); core::hint::black_box(began);";
const MODELS_CLOCK: &str = "#[unsafe(no_mangle)]\n\
    extern \"C\" fn clock_gettime(_: i32, time: &mut [i64; 2]) -> i32 { *time = [0; 2]; 0 }\n";

fn add_key(project: &Project, key: &str) {
    project.replace("Cargo.toml", "\nmodel =", &format!("\n{key}\nmodel ="));
}

#[test]
fn a_core_may_have_a_heap_and_a_clock_of_the_models() {
    let project = mirror();
    project.replace(CORE, "#![no_std]", "");
    // A core with a heap lends its durable part.
    project.replace(MODEL, "durable(BACKUP)", "durable(BACKUP).clone()");
    let export = ("export!(Mirror)", "export!(Mirror, heap)");
    let undeclared = with(&project, (CORE, export.0, export.1), "check");
    undeclared.exits(3).says("needs `heap = true`");

    project.replace(CORE, STEP, &format!("{CLOCK}\n{STEP}"));
    add_key(&project, "replace = [\"clock_gettime\"]");
    project
        .run("check")
        .exits(3)
        .says("the model does not define it");
    project.write(MODEL, project.read(MODEL) + MODELS_CLOCK);
    project
        .run("check")
        .exits(0)
        .says("replaced: clock_gettime");

    add_key(&project, "heap = true");
    project
        .run("check")
        .exits(3)
        .says("export!(YourCore, heap)");
    project.replace(CORE, export.0, export.1);
    project.replace(
        CORE,
        "#[derive(Data, Debug, Default)]",
        "#[derive(Debug, Default)]",
    );
    project.replace(
        CORE,
        "    waiting:",
        "    seen: std::collections::HashMap<u8, Box<dyn core::fmt::Debug>>,\n    waiting:",
    );
    project.replace(
        CORE,
        "cx.persist(value);",
        "cx.persist(value); self.seen.insert(value, Box::new((value, format!(\"{value}\"))));",
    );
    assert_eq!(project.json("").exits(0).event("bug")["outcome"], "caught");

    let clock = with(
        &project,
        ("Cargo.toml", "replace =", "# replace ="),
        "purity",
    );
    clock
        .exits(1)
        .says("reads the clock")
        .says("define `clock_gettime` in the model");
    let place = format!("{CORE}:{}", project.line_of(CORE, STEP));
    let user = "unsafe extern \"C\" { safe fn getuid() -> u32; } getuid();";
    let address = "self.seen.insert(0, Box::new(self as *const Self as usize % 1000003));";
    let leak = "std::mem::forget(std::hint::black_box(vec![1u8; 24]));";
    for (statement, told, place) in [
        ("_ = std::fs::read(\"a\");", "uses files", &*place),
        ("std::thread::spawn(|| ());", "uses threads", &place),
        (user, "uses `getuid`", &place),
        (address, "goes by an address", "seen"),
        (leak, "leaked a block of 24 bytes", &place),
    ] {
        let ran = with_statement(&project, statement, "check --no-twin");
        ran.exits(1).says(told).says(place);
    }
}
