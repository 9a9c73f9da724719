//! Cores whose objects another build system makes.

use crate::project::{CRASH, Project, repository};

fn project(keys: &str) -> Project {
    let project = Project::tickets(&["objects = [\"core.o\"]\n", keys, CRASH].concat());
    project.write(
        "include/cmc.h",
        std::fs::read(repository().join("cmc-sys/include/cmc.h")).unwrap(),
    );
    project
}

const COMPILE: &str = "cc -O2 -fPIC -Iinclude -c src/core.c";

#[test]
fn the_object_itself_is_checked() {
    let project = project("");
    project.run("check").exits(3).says("cannot find `core.o`");
    project.shell(COMPILE);
    let hash = cmc_build::files::sha256(std::fs::read(project.path("core.o")).unwrap());
    project.run("check").exits(0).says(&hash);
    // Only the twin can tell that these are not its sources.
    project.shell(&format!("{COMPILE} -DBUG=2"));
    project
        .run("check --prop Given")
        .exits(1)
        .says("instrumented twin");
}

#[test]
fn an_object_older_than_a_source_or_its_header_is_refused() {
    let project = project("cflags = [\"-MMD\"]\n");
    project.shell(&format!("{COMPILE}; touch -t 202001010000 core.o"));
    project
        .run("check")
        .exits(3)
        .says("`core.o` is older than `src/core.c`");
    project.shell("touch -t 201901010000 src/core.c");
    project
        .run("check")
        .exits(3)
        .says("older than `include/core.h`");
}

#[test]
fn without_sources_a_pass_must_be_asked_for() {
    let project = project("");
    project.shell(&format!("{COMPILE} && ar rcs libcore.a core.o"));
    project.replace("Cargo.toml", "core.o", "libcore.a");
    project.replace("Cargo.toml", "sources = [\"src/core.c\"]", "# none");
    project.run("check").exits(2).says("sources = false");
    project.replace("Cargo.toml", "# none", "sources = false");
    project.run("check").exits(0);
}

#[test]
fn build_commands_make_the_core_and_its_variants() {
    let project = project(&format!(
        "build = [\"sh\", \"-c\", \"{COMPILE}\"]\n\
         [package.metadata.cmc.bugs]\n\
         made = {{ violates = \"Unique\", objects = [\"bug.o\"], build = [\"sh\", \"-c\", \"{COMPILE} -DBUG=1 -o bug.o\"] }}\n\
         defined = {{ violates = \"Unique\", define = \"BUG=1\" }}\n"
    ));
    assert_eq!(project.json("").exits(0).names("bug"), ["defined", "made"]);
    project.replace("Cargo.toml", "\"BUG=1\"", "\"BUGG=1\"");
    project.run("bugs defined").exits(1).says("not-planted");
    project.replace("Cargo.toml", "[\"bug.o\"]", "[\"core.o\"]");
    project
        .run("bugs made")
        .exits(3)
        .says("would replace the shipping objects");
    project.replace("Cargo.toml", "cc -O2", "echo no rule; false");
    project.run("check").exits(3).says("no rule");
}

#[test]
fn a_core_table_laid_out_by_libcmc_is_refused() {
    let project = project("");
    // Such a table ends at `clients`. What follows it here would crash if taken for two more hooks.
    project.replace(
        "tests/model.c",
        "static const CmcCore core = {",
        "extern const CmcCore core;\nstatic const CmcCore unused = {",
    );
    let model = project.read("tests/model.c");
    project.write(
        "tests/model.c",
        model
            .replace("static void cfg_default", "void cfg_default")
            .replace("static void init", "void init")
            .replace("static int ", "int "),
    );
    project.write(
        "table.c",
        "void cfg_default(), cfg_set(), nnodes(), init(), tickets_step(), tickets_store(), clients();\n\
         const void *const core[15] = {\"tickets\", (void *)4, (void *)1, (void *)1, cfg_default, cfg_set,\n\
             nnodes, init, tickets_step, tickets_store, 0, 0, 0, 0, clients};\n\
         const void *const after[2] = {(void *)8, clients};\n",
    );
    project.shell(&format!("{COMPILE} && cc -O0 -fPIC -c table.c"));
    project.replace(
        "Cargo.toml",
        "objects =",
        "model-libs = [\"table.o\"]\nobjects =",
    );
    project.run("check").exits(3).says("with another cmc.h");
}
