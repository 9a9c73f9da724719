//! `cmc_build::build()`, and that `cargo cmc` checks what it links.

use std::fs;
use std::path::Path;

use cmc_build::files::sha256;
use object::read::archive::ArchiveFile;

use crate::product::Product;
use crate::project::{CRASH, FORGETS, Project, Ran, has, repository};

const BUILD: &str = "build --release";
const CFLAGS: &str = "-fno-inline";
const IMPURE: &str = "static int received; s->spare[0] = received++;";

fn tickets(name: &str, features: &str, script: &str) -> Product {
    let project = Project::empty();
    let path = repository().join("cmc-build");
    let tables = format!(
        "{CRASH}{FORGETS}[workspace]\n\
         [build-dependencies]\ncmc-build = {{ path = {path:?}, features = [{features}] }}\n"
    );
    project.add_tickets(".", name, &tables);
    project.write("build.rs", format!("fn main() {{ {script}; }}"));
    Product::new(project)
}

/// Builds the product, and hashes the one object in the archive that it links.
fn shipped(product: &Product, cflags: &str) -> String {
    let mut build = product.command("build --release --message-format json");
    let scripts = Ran::of(build.env("CFLAGS", cflags)).exits(0);
    let scripts = scripts.events("build-script-executed");
    let script = scripts
        .iter()
        .find(|it| it["linked_libs"][0] == "static=cmc_office");
    let folder = Path::new(script.unwrap()["out_dir"].as_str().unwrap());
    let bytes = fs::read(folder.join("libcmc_office.a")).unwrap();
    let members: Vec<_> = ArchiveFile::parse(&*bytes).unwrap().members().collect();
    assert_eq!(members.len(), 1);
    sha256(members[0].as_ref().unwrap().data(&*bytes).unwrap())
}

fn checked(product: &Product) -> String {
    let mut check = product.command("cmc check --message-format json");
    let scan = Ran::of(check.env("CFLAGS", CFLAGS)).exits(0).event("scan");
    scan["sha256"].as_str().unwrap().to_owned()
}

#[test]
fn the_checked_bytes_are_the_linked_ones_after_any_edit() {
    let product = tickets("same-bytes", "", "cmc_build::build()");

    let first = checked(&product);
    assert_eq!(shipped(&product, CFLAGS), first);
    let mut again = product.command("build --release -v");
    Ran::of(again.env("CFLAGS", CFLAGS)).says("Fresh same-bytes");

    product.0.replace("include/core.h", "spare[2]", "spare[4]");
    let second = shipped(&product, CFLAGS);
    assert_ne!(second, first);
    assert_eq!(checked(&product), second);

    // Cargo cannot see a change that comes with an old time.
    product.0.replace("include/core.h", "spare[4]", "spare[2]");
    product.0.shell("touch -d 2001-01-01 include/core.h");
    assert_eq!(checked(&product), first);
    assert_eq!(shipped(&product, CFLAGS), first);
}

#[test]
fn two_checkouts_with_one_target_directory_each_check_their_own_core() {
    let [first, second] = [(); 2].map(|()| tickets("twice", "", "cmc_build::build()"));
    second.0.replace("src/core.c", "s->issued = s->stored;", "");
    first.cargo("cmc check").exits(0);
    second.cargo("cmc check").exits(1);
}

#[test]
fn an_impure_core_fails_the_build_and_the_gate() {
    let product = tickets("impure", "", "cmc_build::build()");
    product.0.replace("src/core.c", "/* on receive */", IMPURE);
    for _ in 0..2 {
        let build = product.cargo(BUILD).exits(101);
        build.says("src/core.c:31: `received` is a writable variable");
    }
    let gate = product.cargo("cmc --message-format json").exits(1);
    assert_eq!(gate.event("purity")["line"], 31);
    assert!(gate.events("check").is_empty());

    product.0.replace("src/core.c", IMPURE, "not C");
    product.cargo(BUILD).exits(101).says("could not compile");
    product.cargo("cmc").exits(3).says("could not compile");
}

#[test]
fn no_history_or_environment_plants_a_bug() {
    let product = tickets("unplanted", "", "cmc_build::build()");
    let clean = shipped(&product, "");
    product.cargo("cmc check --bug forgets").exits(1);
    assert_eq!(shipped(&product, ""), clean);
    assert_eq!(shipped(&product, "-DBUG=1"), clean);

    product.0.write("plant.h", "#define BUG (1)\n");
    product.0.script("wrapper", "exec cc \"$@\" -DBUG=1");
    let wrapper = product.0.path("wrapper");
    for (name, value) in [("CFLAGS", Path::new("-include plant.h")), ("CC", &wrapper)] {
        let build = Ran::of(product.command(BUILD).env(name, value));
        build.exits(101).says("would plant a bug");
    }
    product
        .0
        .replace("Cargo.toml", "include =", "cflags = [\"-DBUG\"]\ninclude =");
    product.cargo(BUILD).exits(101).says("would plant a bug");
}

#[test]
fn the_gates_run_in_the_build_on_request() {
    let product = tickets("gated", "", "cmc_build::build()");
    let gated = |args| Ran::of(product.command(args).env("CMC_GATES", "1"));
    gated(BUILD).exits(0);

    product
        .0
        .replace("src/core.c", "s->issued = s->stored;", "");
    product.cargo(BUILD).exits(0);
    // The command reports the violation itself, and its build does not count as one that passed.
    gated("cmc check").exits(1);
    gated(BUILD).exits(101).says("Unique");
}

#[test]
fn bindings_declare_the_core_to_its_glue() {
    if !has("clang") {
        return;
    }
    let script = r#"cmc_build::Build::new().bindings("office", "include/core.h").run()"#;
    let product = tickets("bound", "\"bindgen\"", script);
    let project = &product.0;
    project.replace("Cargo.toml", "include =", "msg-max = 64\ninclude =");
    project.write(
        "src/lib.rs",
        r#"include!(concat!(env!("OUT_DIR"), "/office.rs"));"#,
    );
    let main = r#"use bound::*;
        fn main() {
            let (mut state, mut out) = (TicketsState::default(), CmcOut::default());
            let event = CmcEvent { kind: CMC_EV_CLIENT as u8, ..Default::default() };
            let cfg = &TicketsCfg { stride: 7 } as *const _ as _;
            unsafe { tickets_step(cfg, 0, &raw mut state as _, &event, &mut out) };
            println!("ticket {} of {}", out.o[0].body[0], out.o[0].body.len());
        }"#;
    project.write("src/main.rs", main);
    product
        .cargo("run --release")
        .exits(0)
        .says("ticket 7 of 64");
}
