//! Functions that, for the check only, are the model's.

use crate::project::{CRASH, FORGETS, Project, has, repository};

const CORE: &str = "src/core.c";
const MODEL: &str = "tests/model.c";
/// With the core's own, every ticket has the same number. A compiler inlines it if it may.
const OWN: &str = "int stride(void) { return 0; }";
const MODELS: &str = "int stride(void) { return 1; }";

/// The ticket office, which gets its stride from a function that is replaced.
fn project(keys: &str, definition: &str) -> Project {
    let project = Project::tickets(&["replace = [\"stride\"]\n", keys, CRASH].concat());
    project.replace(CORE, "/* helpers */", definition);
    project.replace(CORE, "((const TicketsCfg *)cfg)->stride", "stride()");
    project.replace(
        MODEL,
        "static int nnodes",
        &format!("{MODELS}\nstatic int nnodes"),
    );
    project
}

#[test]
fn a_function_of_libc_is_replaced_by_a_pure_one() {
    let project = project("", "#include <stdlib.h>");
    for file in ["Cargo.toml", CORE] {
        project.replace(file, "stride", "rand");
    }
    project
        .run("check")
        .exits(3)
        .says("lists `rand`, but the model does not define it");
    project.replace(MODEL, MODELS, "int rand(void) { return 1; }");
    let check = project
        .json("check")
        .exits(0)
        .says("replaced: rand")
        .event("check");
    assert_eq!(check["replaced"][0], "rand");

    project.replace(MODEL, "return 1; }", "static int calls; return ++calls; }");
    project
        .run("check")
        .exits(1)
        .says("`rand` uses the writable static");
}

#[test]
fn the_cores_own_function_is_replaced_in_its_own_file() {
    for compiler in ["gcc", "clang"].into_iter().filter(|it| has(it)) {
        let project = project(&format!("compiler = \"{compiler}\"\n{FORGETS}"), OWN);
        project.run("").exits(0).says("replaced: stride");
        project.replace("Cargo.toml", "replace =", "# replace =");
        project.replace(MODEL, MODELS, "");
        project
            .run("check")
            .exits(1)
            .says("ticket 0 was given twice");
    }
}

#[test]
fn what_only_a_replaced_function_does_is_not_judged() {
    let impure = "int rand(void);\nstatic int calls;\n\
        int stride(void) { __asm__ volatile(\"nop\"); return rand() + calls++; }";
    let project = project("", impure);
    project.run("check").exits(0);
    project.replace(
        CORE,
        "/* on receive */",
        "calls += s->issued; s->spare[0] = calls;",
    );
    project
        .run("purity")
        .exits(1)
        .says("`calls` is a writable variable");
}

#[test]
fn a_function_that_no_linker_can_replace_is_refused() {
    let inline = format!("extern int stride(void);\ninline __attribute__((always_inline)) {OWN}");
    for compiler in ["gcc", "clang"].into_iter().filter(|it| has(it)) {
        for definition in [&format!("static {OWN}"), &inline, "#define stride() 0"] {
            let project = project(&format!("compiler = \"{compiler}\"\n"), definition);
            project.run("check").exits(3).says("be replaced");
        }
    }
    let project = project("", OWN);
    project.replace("Cargo.toml", "\"stride\"", "\"stride()\"");
    project
        .run("list")
        .exits(3)
        .says("is not a function's symbol");
}

#[test]
fn a_ready_made_function_is_replaced_unless_it_may_be_inlined() {
    let project = project("objects = [\"libcore.a\"]\n", OWN);
    let header = repository().join("cmc-sys/include/cmc.h");
    project.write("include/cmc.h", std::fs::read(header).unwrap());
    let check = |flags: &str| {
        project.shell(&format!(
            "gcc {flags} -Iinclude -c src/*.c && ar rcs libcore.a *.o"
        ));
        project.run("check")
    };
    check("-O2 -g -fPIC").exits(0);
    for flags in [
        "-O2 -fPIC",
        "-O2 -g -fPIE",
        "-O2 -g -fPIC -fvisibility=hidden",
    ] {
        check(flags)
            .exits(3)
            .says("cannot replace `stride`")
            .says("inlined");
    }

    project.replace(CORE, OWN, "int stride(void);");
    project.write("src/stride.c", OWN);
    project.replace("Cargo.toml", "sources = [", "sources = [\"src/stride.c\", ");
    check("-O2 -fPIC -fvisibility=hidden").exits(0);
}
