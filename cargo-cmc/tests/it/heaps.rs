//! C cores with `heap = true`.

use serde_json::json;

use crate::product::Product;
use crate::project::{CRASH, Project, Ran, repository};

const LIBRARY: &str = "src/queue.c";
const MODEL: &str = "tests/model.c";
const SOURCES: &str = "sources = [\"src/queue.c\"]";
const TWICE: &str =
    "[package.metadata.cmc.bugs.twice]\ndefine = \"BUG=1\"\nviolates = \"Falling\"\n";

/// `tables` goes at the end of the core's table.
fn queue(tables: &str) -> Project {
    let project = Project::empty();
    let manifest = format!(
        "[workspace]\n[package]\nname = \"queue\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\
         [package.metadata.cmc.checks.four]\nclients = 4\n\
         [package.metadata.cmc.cores.queue]\n{SOURCES}\ninclude = [\"src\"]\n\
         model = [\"{MODEL}\"]\nheap = true\n{tables}"
    );
    project.write("Cargo.toml", manifest);
    project.write("src/lib.rs", "");
    project.write(LIBRARY, include_str!("../fixtures/queue/queue.c"));
    project.write("src/queue.h", include_str!("../fixtures/queue/queue.h"));
    project.write(MODEL, include_str!("../fixtures/queue/model.c"));
    project
}

fn on_push(project: &Project, statement: &str) {
    project.replace(LIBRARY, "/* on push */", statement);
}

#[test]
fn a_library_passes_every_gate_and_its_bug_replays() {
    let project = queue(TWICE);
    let ran = project.json("").exits(0);
    assert_eq!(ran.event("check")["distinct"], 5);
    let bug = ran.event("bug");
    assert_eq!(
        (&bug["outcome"], &bug["trace_len"]),
        (&json!("caught"), &json!(3))
    );
    assert!(ran.event("coverage")["reached"].as_u64() > Some(10));

    let replay = format!("replay '{}'", bug["replay"].as_str().unwrap());
    project.run(&replay).exits(0);
    project
        .run(&format!("{replay} --bug twice"))
        .exits(1)
        .says("1 follows 1");
}

#[test]
fn a_pass_names_what_was_replaced_ignored_and_allowed() {
    let project = queue("defines = [\"BUG=2\"]\n");
    on_push(&project, "last_number += rand();");
    project.replace(MODEL, "/* replacements */", "int rand(void) { return 1; }");
    project
        .run("purity")
        .exits(1)
        .says("which `replace` does not list");

    project.replace("Cargo.toml", "heap =", "replace = \"rand\"\nheap =");
    let leak = project.json("check").exits(1).event("check");
    assert!(leak["why"].as_str().unwrap().contains("leak"), "{leak}");
    assert_eq!(leak["property"], "cmc:engine");

    project.replace(
        "Cargo.toml",
        "heap =",
        "allow-leaks = true\nignore = [\"Queue.pushes\"]\nheap =",
    );
    let ran = project.json("check").exits(0);
    let check = ran
        .says("replaced: rand; ignored: Queue.pushes; leaks are allowed")
        .event("check");
    assert_eq!(
        json!([check["replaced"], check["ignored"], check["allow_leaks"]]),
        json!([["rand"], ["Queue.pushes"], true])
    );
}

#[test]
fn an_archive_is_checked_without_what_its_unused_parts_need() {
    let project = queue("objects = [\"libqueue.a\"]\n");
    project.replace("Cargo.toml", SOURCES, "sources = false");
    // As a distribution builds it: for executables, with one section of code and no source lines.
    let build = "cc -O2 -fPIE -c src/queue.c && ar rcs libqueue.a queue.o";
    project.shell(build);
    assert_eq!(project.json("check").exits(0).event("check")["distinct"], 5);
    project.shell(&build.replace("-O2", "-O2 -DBUG=1"));
    project.run("check").exits(1).says("1 follows 1");

    on_push(&project, "queue_save(queue, \"log\");");
    project.shell(&build.replace("-O2", "-O2 -fno-inline"));
    project
        .run("purity")
        .exits(1)
        .says("uses `fopen` from outside the core, in `queue_save`");
}

#[test]
fn an_adapter_has_a_twin_and_planted_bugs_beside_an_archive() {
    let project = queue(&format!(
        "archives = \"queue\"\nreplace = \"getenv\"\n{TWICE}"
    ));
    project.run("").exits(3).says("cannot find `libqueue.a`");
    project.replace(
        "Cargo.toml",
        "archives = \"queue",
        "archives = \"libqueue.a",
    );
    project.replace("Cargo.toml", SOURCES, "sources = \"src/adapter.c\"");
    on_push(&project, "last_number += !!getenv(\"SKIP\");");
    project.shell("cc -O2 -fPIE -c src/queue.c && ar rcs libqueue.a queue.o");
    project.write(
        "src/adapter.c",
        "#include \"queue.h\"\nvoid offer(Queue *queue)\n{\nqueue_push(queue);\n\
         #if BUG\nqueue->first->number = 1;\n#endif\n}\n",
    );
    project.replace(MODEL, "queue_push(", "offer(");
    project.replace(
        MODEL,
        "/* replacements */",
        "void offer(Queue *queue);\nchar *getenv(const char *name) { return 0; }",
    );
    let ran = project.json("").exits(0);
    assert_eq!(ran.event("check")["distinct"], 5);
    assert_eq!(ran.event("bug")["outcome"], "caught");
    // Counting lines needs the real `getenv`.
    let coverage = ran.event("coverage");
    assert!(coverage["reached"].as_u64() > Some(1), "{coverage}");

    let overflow = "{\nvolatile int most = 2147483647;\nmost++;\n";
    project.replace("src/adapter.c", "{\n", overflow);
    project.run("check").exits(1).says("instrumented twin");
}

#[test]
fn only_what_a_callback_reaches_is_judged() {
    let project = queue("");
    on_push(
        &project,
        "static __thread char text[20]; snprintf(text, 20, \"%f\", last_number / 3.0); \
         last_number += strtol(text, 0, 10); /* on push */",
    );
    project.replace(
        MODEL,
        "    return cmc_main",
        "if (argc > 9) queue_save(0, \"\");\nreturn cmc_main",
    );
    project.run("purity").exits(0);

    // Through a table, and a function that has no symbol of its own in a relocation.
    project.replace(
        LIBRARY,
        "static int last_number;",
        "static int last_number;\nstatic int ticks(void) { return __builtin_ia32_rdtsc(); }\n\
         int (*clocks[])(void) = {ticks};",
    );
    project.run("purity").exits(0);
    on_push(
        &project,
        "last_number += clocks[0]();\nlast_number += time(0);",
    );
    let ran = project
        .json("purity")
        .exits(1)
        .says("define `time` in the model and add it to `replace`");
    let findings = ran.events("purity").into_iter();
    let findings = findings.map(|it| json!([it["rule"], it["line"], it["message"]]));
    assert_eq!(
        Vec::from_iter(findings),
        [
            json!([
                "instruction",
                11,
                "`ticks` reads a clock or counter with `rdtsc`"
            ]),
            json!(["call", 22, "`queue_push` uses `time` from outside the core"]),
        ]
    );
}

#[test]
fn the_models_own_steps_are_judged_too() {
    let project = queue("");
    project.replace(MODEL, "size_t len) {}", "size_t len) { getchar(); }");
    project
        .run("check")
        .exits(1)
        .says("queue.model")
        .says("`store`");
}

#[test]
fn the_manifest_must_say_that_there_is_a_heap() {
    let project = queue("");
    project.replace("Cargo.toml", "heap = true", "");
    let ran = project.run("purity").exits(1);
    ran.says("to give each node a heap").says("own statics");

    let project = Project::tickets(CRASH);
    project.replace(MODEL, ".clients =", ".heap = true, .clients =");
    project.run("check").exits(3).says("needs `heap = true`");
    for key in ["ignore = [\"calls\"]\n", "allow-leaks = true\n"] {
        Project::tickets(key)
            .run("list")
            .exits(3)
            .says("no effect without `heap = true`");
    }
    queue("ignore = [\"a,b\"]")
        .run("list")
        .exits(3)
        .says("is not a static or a `Type.field`");
}

#[test]
fn a_build_script_judges_it_alike_and_ships_nothing_replaced() {
    let path = repository().join("cmc-build");
    let project = queue(&format!(
        "[build-dependencies]\ncmc-build = {{ path = {path:?} }}\n"
    ));
    project.write("build.rs", "fn main() { cmc_build::build(); }");
    project.write(
        "src/main.rs",
        "use queue as _;\nunsafe extern \"C\" { fn stride() -> i32; }\n\
         #[unsafe(no_mangle)] extern \"C\" fn upload() {}\n\
         fn main() { println!(\"stride {}\", unsafe { stride() }); }",
    );
    project.replace(
        LIBRARY,
        "static int last",
        "int stride(void) { return time(0) ? 77 : 0; }\nstatic int last",
    );
    on_push(&project, "last_number += stride();");
    let product = Product::new(project);
    let run = || Ran::of(&mut product.command("run --release"));
    run().exits(101).says("uses `time`");

    product
        .0
        .replace("Cargo.toml", "heap =", "replace = [\"stride\"]\nheap =");
    product.0.replace(
        MODEL,
        "/* replacements */",
        "int stride(void) { return 1; }",
    );
    run().exits(0).says("stride 77");
    Ran::of(&mut product.command("cmc check"))
        .exits(0)
        .says("replaced: stride");
}

#[test]
fn a_thread_or_the_clock_is_refused_at_its_line() {
    let thread =
        "pthread_t thread; pthread_create(&thread, 0, (void *(*)(void *))queue_length, queue);";
    let clock =
        "struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now); last_number += now.tv_nsec;";
    for (statement, function) in [(thread, "pthread_create"), (clock, "clock_gettime")] {
        let project = queue("");
        project.replace(LIBRARY, "#include <time.h>", "#include <pthread.h>");
        on_push(&project, statement);
        let finding = project.json("check").exits(1).event("purity");
        let message = format!("`queue_push` uses `{function}` from outside the core");
        assert_eq!(
            json!([finding["message"], finding["file"], finding["line"]]),
            json!([
                message,
                project.path(LIBRARY),
                project.line_of(LIBRARY, statement)
            ])
        );
    }
}

#[test]
fn a_misuse_of_memory_is_told_and_replays() {
    let leak = "void *volatile lost = malloc(24); lost = 0;";
    let endless = "for (;;) { void *volatile lost = malloc(4096); }";
    let overrun = "volatile char *text = malloc(last_number + 3); text[3] = 0; free((void *)text);";
    let twice = "void *volatile block = malloc(1); free(block); free(block);";
    let peek = "volatile char *text = calloc(last_number + 3, 1); text[3]; free((void *)text);";
    let stale = "char *volatile text = calloc(3, 1); free(text); *(volatile char *)text;";
    for (keys, statement, told) in [
        ("", leak, "leaked a block of 24 bytes"),
        ("allow-leaks = true\n", endless, "past the limit of 16 MiB"),
        ("", overrun, "wrote past the end of a block of 3 bytes"),
        ("", twice, "double free"),
        ("", peek, "reads outside its state, its event or a block"),
        ("", stale, "reads a block that it has freed"),
    ] {
        let project = queue(keys);
        on_push(&project, statement);
        let ran = project.json("check").exits(1).says(told);
        let place = format!("queue.c:{}", project.line_of(LIBRARY, statement));
        let check = ran.event("check");
        ran.says(&place);
        assert_eq!(check["property"], "cmc:engine");
        let replay = format!("replay '{}'", check["replay"].as_str().unwrap());
        project.run(&replay).exits(1).says(told);
    }
}

#[test]
fn the_hash_of_an_address_is_told_with_its_place() {
    for (target, place) in [
        ("queue->pushes", "of its state"),
        ("last_number", "the static `last_number`"),
        ("item->number", "allocated at src/queue.c:14"),
    ] {
        let project = queue("");
        let hash = format!("{target} += (unsigned long)item * 2654435761u >> 7;");
        project.replace(LIBRARY, "queue->pushes++;", &hash);
        let ran = project.run("check").exits(1);
        ran.says("goes by an address").says(place);
    }
}

#[test]
fn the_twin_starts_each_history_with_fresh_statics() {
    let project = queue("");
    let mut model = project.read(MODEL);
    model = model.replace(
        "{ return 1; }\nstatic void init",
        "{ return 2; }\nstatic void init",
    );
    project.write(MODEL, model);
    // Replies carry `last_number`, so the twin would differ if it kept another node's.
    let check = project.json("check --crashes 1").exits(0).event("check");
    assert!(check["distinct"].as_u64() > Some(25), "{check}");
}
