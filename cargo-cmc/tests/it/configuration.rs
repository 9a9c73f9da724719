//! The checked build is configured as the shipped one is, wherever Cargo takes a setting from.

use std::fs;

use crate::project::{CRASH, Project, Ran, has, repository};

const CONFIG: &str = ".cargo/config.toml";
const ROOT: &str = "Cargo.toml";
const KERNEL: &str = "kernel/src/lib.rs";
const KERNEL_SCRIPT: &str = "kernel/build.rs";
const PRODUCT: &str = "product/Cargo.toml";

/// Answers before its write is on disk if `HASTY`, which any of several settings turns on.
const STORE: &str = r#"#![no_std]
#![allow(unexpected_cfgs)]
use cmc_core::{Context, Core, Data, Event, NodeId, RequestId};

const HASTY: bool = cfg!(any(feature = "hasty", from_script, panic = "abort"))
    || !cfg!(feature = "sync")
    || middle::HASTY
    || option_env!("hasty-store").is_some();

#[derive(Data, Debug)]
pub struct Store;

impl Core for Store {
    type Config = ();
    type Durable = bool;
    type Message = ();
    type Record = RequestId;
    type Request = ();
    type Reply = u8;
    fn init(_: &(), _: NodeId) -> Self { Store }
    fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
        match event {
            Event::Request { id, .. } => { cx.persist(id); if HASTY { cx.reply(id, 1) } }
            Event::Flushed(id) if !HASTY => cx.reply(id, 1),
            _ => {}
        }
    }
    fn apply(_: &(), _: NodeId, disk: &mut bool, _: &RequestId) { *disk = true }
}
cmc_core::export!(Store);
"#;

const MODEL: &str = r#"use cmc_core::Model;
cmc_core::models!(store);
fn store() -> Model<kernel::Store> {
    Model::<kernel::Store>::new("store", |_| 1)
        .invariant("Stored", |world| world.replies().len() == 0 || world.durable(0))
}"#;

/// `product` uses the core in `kernel`, which uses `middle`, which uses `leaf`. `tool` is beside them.
fn store() -> Project {
    let project = Project::empty();
    let cmc_core = repository().join("cmc-core");
    let kernel = format!(
        "[features]\ndefault = ['sync']\nsync = []\nhasty = []\n\
         [dependencies]\nmiddle.path = '../middle'\n\
         cmc-core = {{ path = {cmc_core:?}, default-features = false }}\n"
    );
    let product = "[package.metadata.cmc.cores.store]\ncrate = 'kernel'\nmodel = 'model.rs'\n\
                   [dependencies]\nkernel = { path = '../kernel' }\n";
    let tool = "[dependencies]\nkernel = { path = '../kernel', features = ['hasty'] }\n";
    let leaf = "#![no_std] pub const HASTY: bool = cfg!(feature = \"hasty\");";
    let unbuilt = "compile_error!(\"only the core and what it needs are built\");";
    for (name, tables, code) in [
        ("kernel", &*kernel, STORE),
        (
            "middle",
            "[dependencies]\nleaf.path = '../leaf'\n",
            "#![no_std] pub use leaf::*;",
        ),
        ("leaf", "[features]\nhasty = []\n", leaf),
        ("product", product, unbuilt),
        ("tool", tool, unbuilt),
    ] {
        let package = format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n");
        project.write(&format!("{name}/Cargo.toml"), package + tables);
        project.write(&format!("{name}/src/lib.rs"), code);
    }
    project.write(KERNEL_SCRIPT, "fn main() {}");
    project.write("product/model.rs", MODEL);
    let members = "['kernel', 'middle', 'leaf', 'product', 'tool']";
    let workspace = "resolver = '2'\ndefault-members = ['product']\n";
    project.write(
        ROOT,
        format!("[workspace]\nmembers = {members}\n{workspace}"),
    );
    // The versions that are downloaded already.
    fs::copy(repository().join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
    project.write(CONFIG, "net.offline = true\n");
    project
}

/// Runs the command while each file has more text at its end, or `new` in place of `old`.
fn with(project: &Project, edits: &[(&str, &str, &str)], args: &str) -> Ran {
    let before: Vec<_> = edits.iter().map(|(file, ..)| project.read(file)).collect();
    for &(file, old, new) in edits {
        match old {
            "" => project.write(file, project.read(file) + new),
            _ => project.replace(file, old, new),
        }
    }
    let ran = project.run(args);
    for ((file, ..), text) in edits.iter().zip(before) {
        project.write(file, text);
    }
    ran
}

#[test]
fn a_rust_core_is_checked_as_cargo_builds_it() {
    let project = store();
    let check = |edits: &[(&str, &str, &str)]| with(&project, edits, "check --no-twin");
    let is_hasty =
        |edits: &[(&str, &str, &str)]| drop(check(edits).exits(1).says("Stored is violated"));
    project.run("check").exits(0);

    // Features, from the other packages of the build.
    let all = project.run("check --no-twin --workspace").exits(1);
    let repeat = all.stderr.lines().last().unwrap().trim();
    (project
        .run(repeat.strip_prefix("cargo cmc ").unwrap())
        .exits(1))
    .says("Stored is violated");
    project.run("check --no-twin -p product -p tool").exits(1);
    is_hasty(&[(ROOT, "['product']", "['product', 'tool']")]);
    is_hasty(&[(
        PRODUCT,
        "",
        "leaf = { path = '../leaf', features = ['hasty'] }",
    )]);
    let hasty_kernel = "kernel = { path = '../kernel', features = ['hasty'] }";
    let table = |name: &str| format!("[{name}]\n{hasty_kernel}");
    is_hasty(&[(PRODUCT, "", &table("target.'cfg(unix)'.dependencies"))]);

    // A virtual workspace that names no resolver has the first, under which more features leak.
    let first_resolver = (ROOT, "resolver = '2'\n", "");
    is_hasty(&[
        first_resolver,
        (PRODUCT, "l' }", "l', default-features = false }"),
    ]);
    let dev = table("dev-dependencies");
    is_hasty(&[first_resolver, (PRODUCT, "", &dev)]);
    let apart = [dev, table("build-dependencies")].join("\n");
    with(&project, &[(PRODUCT, "", &apart)], "check").exits(0);

    // The product's target is not this machine's.
    let cross = (CONFIG, "", "build.target = 'thumbv7em-none-eabi'\n");
    let bare = table("target.'cfg(target_os = \"none\")'.dependencies");
    (check(&[cross, (PRODUCT, "", &bare)]).exits(3)).says("`kernel` has the features");

    // What a build script sees, and what the compiler does.
    let script = r#"{ let is = |name, value| std::env::var(name).unwrap() == value;
        if is("DEBUG", "false") && is("OPT_LEVEL", "3") { println!("cargo::rustc-cfg=from_script") } }"#;
    is_hasty(&[(KERNEL_SCRIPT, "{}", script)]);
    is_hasty(&[(CONFIG, "", "env.hasty-store = '1'\n")]);
    let assertions = "[profile.release.package.'kernel@1.0.0']\ndebug-assertions = true\n";
    let if_asserting = (KERNEL, "from_script", "debug_assertions");
    is_hasty(&[if_asserting, (CONFIG, "", assertions)]);

    project.write(
        "patched/src/lib.rs",
        "#![no_std] pub const HASTY: bool = true;",
    );
    let leaf = project.read("leaf/Cargo.toml");
    project.write("patched/Cargo.toml", leaf.replace("1.0.0", "2.0.0"));
    is_hasty(&[
        ("middle/Cargo.toml", "leaf.path = '../leaf'", "leaf = '2'"),
        (ROOT, "", "exclude = ['patched']\n"),
        (CONFIG, "", "patch.crates-io.leaf.path = 'patched'\n"),
    ]);

    // A panic that aborts is told as one that unwinds is.
    let abort = (ROOT, "", "[profile.release]\npanic = 'abort'\nlto = true\n");
    let panic = (KERNEL, "{ cx.reply(id, 1) }", "{ panic!(\"hasty {id}\") }");
    (check(&[abort, panic]).exits(1))
        .says("panicked at kernel/src/lib.rs:23:")
        .says("hasty 0");

    // Cargo cannot see a change to a dependency that comes with an old time.
    check(&[]).exits(2);
    project.replace("leaf/src/lib.rs", "cfg!", "!cfg!");
    project.shell("touch -d 2001-01-01 leaf/src/lib.rs");
    is_hasty(&[]);

    let broken = check(&[("leaf/src/lib.rs", "", "const BROKEN: u8 = ();")]);
    broken
        .exits(3)
        .says("mismatched types")
        .never_says("exit status");
}

#[test]
fn a_c_core_without_a_build_script_has_the_profile_and_variables_of_one() {
    let project = Project::tickets(CRASH);
    project.write("site/site.h", "");
    let small =
        "#if defined __OPTIMIZE_SIZE__ || __has_include(<site.h>)\n#define BUG 1\n#endif\n#include";
    project.replace("include/core.h", "#include", small);
    project.write(CONFIG, "");
    let inherited = "[profile.release.package.tickets]\nopt-level = 's'\n\
                     [profile.dist]\ninherits = 'release'\nopt-level = 2\n";
    for (file, text, args) in [
        (CONFIG, "profile.release.opt-level = 's'", ""),
        (
            CONFIG,
            "profile.tiny = { inherits = 'dev', opt-level = 'z' }",
            "--profile tiny",
        ),
        (
            ROOT,
            "[profile.release.package.'tickets@0.1.0']\nopt-level = 's'",
            "",
        ),
        (ROOT, inherited, "--profile dist"),
        (CONFIG, "env.CFLAGS = '-DBUG=1'", ""),
        (
            CONFIG,
            "env.CPATH = { value = 'site', relative = true }",
            "",
        ),
    ] {
        let ran = with(
            &project,
            &[(file, "", text)],
            &format!("check --no-twin {args}"),
        );
        ran.exits(1).says("Unique");
    }
    project.run("check").exits(0);
    assert!(!project.path("Cargo.lock").exists());
}

#[test]
fn a_precompiled_header_is_an_input() {
    if !has("gcc") {
        return;
    }
    let project = Project::tickets(&["compiler = 'gcc'\n", CRASH].concat());
    project.write("src/site.h", "");
    project.replace("src/core.c", "#include", "#include \"site.h\"\n#include");
    project.run("check").exits(0);
    // The header itself stays empty, so only its precompiled form can plant the bug.
    for (bug, status) in [(1, 1), (0, 0), (1, 1)] {
        project.write("other.h", format!("#define BUG {bug}\n"));
        project.shell("gcc -O3 -g -fPIC -xc-header other.h -o src/site.h.gch");
        project.run("check").exits(status);
    }
}

#[test]
fn cflags_keep_their_warnings() {
    let project = Project::tickets(CRASH);
    let check = || {
        Ran::of(
            project
                .command("check --no-twin")
                .env("CFLAGS", "-Wall -Werror"),
        )
    };
    let strict = "-Wall -Werror=format-security";
    Ran::of(project.command("check").env("CFLAGS", strict)).exits(0);
    project.replace("src/core.c", "/* on receive */", "{ int idle; }");
    check().exits(3).says("unused variable");
    project.run("check").exits(0).never_says("unused");
}

#[test]
fn flags_for_the_core_alone_spare_the_model() {
    let keys = "core-cflags = ['-DCORE_ALONE']\ncflags = ['-nostdlib']\n";
    let project = Project::tickets(&[keys, CRASH].concat());
    for (file, test) in [("src/core.c", "ifndef"), ("tests/model.c", "ifdef")] {
        let guard = format!("#{test} CORE_ALONE\n#error wrong flags\n#endif\n");
        project.write(file, guard + &project.read(file));
    }
    project.run("check").exits(0);

    if has("gcc") {
        project.replace(ROOT, "'-nostdlib']", "'-fwhole-program']\ncompiler = 'gcc'");
        let visible = "\n__attribute__((externally_visible)) void tickets_";
        let core = project.read("src/core.c");
        project.write("src/core.c", core.replace("\nvoid tickets_", visible));
        project.run("check").exits(0);
    }
}
