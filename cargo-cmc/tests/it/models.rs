//! What is asked of a model's own files: pure hooks, a cfg with no way out, and one table.

use crate::project::{CRASH, FORGETS, Project, Ran};

const MODEL: &str = "tests/model.c";
const CORE_TABLE: &str = "static const CmcCore core";
const RETURN: &str = "return cmc_main(argc, argv, entries, sizeof entries / sizeof *entries);";
const STEP: &str = "(const void *c, int n, void *s, const CmcEvent *e, CmcOut *o)";

/// Runs the command on the ticket office's model, with more definitions and more fields in its
/// `CmcCore`, which replace any of the same name.
fn with_hooks(project: &Project, definitions: &str, fields: &str, args: &str) -> Ran {
    let model = include_str!("../fixtures/tickets/model.c")
        .replace(CORE_TABLE, &format!("{definitions}\n{CORE_TABLE}"))
        .replace("= clients,", &format!("= clients, {fields}"));
    project.write(MODEL, model);
    project.json(args)
}

#[test]
fn each_hook_that_the_engine_reuses_is_held_to_purity() {
    let project = Project::tickets("");
    let hooks = [
        ("step", "void", STEP, "tickets_step(c, n, s, e, o);"),
        ("init", "void", "(const void *c, int n, void *s)", ""),
        (
            "apply_persist",
            "void",
            "(const void *c, int n, void *d, const uint8_t *b, uint16_t l)",
            "",
        ),
        (
            "direct_actions",
            "int",
            "(const void *c, const void *s, CmcAction *a, int m)",
            "return 0;",
        ),
        ("clients", "int", "(const void *c, int n)", "return 1;"),
        ("crashable", "int", "(const void *c, int n)", "return 1;"),
        (
            "request",
            "int",
            "(const void *c, int n, int i, uint8_t *b)",
            "return 0;",
        ),
        (
            "describe",
            "void",
            "(const void *c, int n, const void *s, FILE *f)",
            "",
        ),
    ];
    let definitions = hooks.map(|(hook, result, parameters, rest)| {
        format!("int in_{hook};\nstatic {result} my_{hook}{parameters} {{ in_{hook}++; {rest} }}\n")
    });
    let fields = hooks.map(|(hook, ..)| format!(".{hook} = my_{hook},"));
    let ran = with_hooks(&project, &definitions.concat(), &fields.concat(), "check").exits(1);

    let findings = ran.events("purity");
    assert_eq!(findings.len(), 7, "{findings:?}");
    for ((hook, ..), finding) in hooks.iter().zip(findings) {
        let message = format!("`my_{hook}` uses the writable static `in_{hook}`");
        assert_eq!(finding["message"], message);
        assert!(finding["file"].as_str().unwrap().ends_with(MODEL));
    }
    assert!(ran.events("check").is_empty());
}

#[test]
fn a_step_is_followed_through_helpers_tables_and_variants() {
    let project = Project::tickets(&[CRASH, FORGETS].concat());
    let wrapping = |helpers: &str, statement: &str, args| {
        let wrapper = format!(
            "{helpers}\nstatic void wrap{STEP} {{ {statement}; tickets_step(c, n, s, e, o); }}"
        );
        with_hooks(&project, &wrapper, ".step = wrap", args)
    };
    let table = "static int a(void) { return 0; }\nstatic int b(void) { return rand(); }\n\
                 static int (*const table[])(void) = {a, b};";
    wrapping(table, "table[n]()", "check")
        .exits(1)
        .says("`rand`");
    wrapping("", "*(void **)s = malloc(1)", "check")
        .exits(1)
        .says("`malloc`");
    let own_strlen = "int calls; size_t strlen(const char *s) { return calls++; }";
    wrapping(own_strlen, "*(char *)s = strlen(s)", "check")
        .exits(1)
        .says("`calls`");

    let only_in_bug = "if (n > 1) cmc_fail(\"no such node\");\n#if BUG\nrand();\n#endif\n";
    let ran = wrapping("", only_in_bug, "").exits(1);
    assert_eq!(ran.event("check")["status"], "pass");
    assert_eq!(ran.event("bug")["property"], "cmc:purity");

    // The scan has no code to read for a function of a library.
    with_hooks(&project, "", ".crashable = (void *)rand", "check")
        .exits(1)
        .says("the `crashable` of the model `tickets` points to no function");
}

#[test]
fn hooks_are_traced_whatever_the_linker_is_told() {
    let project =
        Project::tickets("cflags = [\"-s\"]\nmodel-libs = [\"-Wl,--wrap=tickets_step\"]\n");
    let wrapping = |statement: &str| {
        let wrappers = format!(
            "void __real_tickets_step{STEP};\n\
             void __wrap_tickets_step{STEP} {{ {statement}; __real_tickets_step(c, n, s, e, o); }}\n\
             static void wrap{STEP} {{ tickets_step(c, n, s, e, o); }}"
        );
        with_hooks(&project, &wrappers, ".step = wrap", "check")
    };
    wrapping("").exits(0);
    wrapping("rand()")
        .exits(1)
        .says("`__wrap_tickets_step` uses `rand`");
}

#[test]
fn what_the_cfg_points_to_is_held_to_purity() {
    let project = Project::tickets("");
    let passing = |definitions: &str, pointer: &str| {
        let hooks = format!(
            "{definitions}\nstatic void put(void *c, const void *p) {{ ((const void **)c)[1] = p; }}\n\
             static void start(void *c) {{ cfg_default(c); put(c, {pointer}); }}\n\
             static int set(void *c, const char *k, const char *v) {{ put(c, rand); return 0; }}"
        );
        with_hooks(
            &project,
            &hooks,
            ".cfg_size = 16, .cfg_default = start, .cfg_set = set",
            "check",
        )
    };
    let ops = |body: &str| {
        format!(
            "int count; static int f(void) {{ {body} }}\nstatic int (*const ops[])(void) = {{0, f}};"
        )
    };
    passing(&ops("return count++;"), "f")
        .exits(1)
        .says("`f` uses the writable static `count`");
    passing(&ops("return count++;"), "ops + 1")
        .exits(1)
        .says("`count`");
    passing("static char scratch[9];", "scratch + 3")
        .exits(1)
        .says("`scratch` is a writable variable");
    passing("", "malloc(9)")
        .exits(1)
        .says("the pointer at byte 8 of the cfg");
    passing("", "\"a name\"").exits(0);
    passing(&ops("return 4;"), "ops").exits(0);
    project
        .run("check --cfg dice=on")
        .exits(3)
        .says("the pointer at byte 8 of the cfg");
}

#[test]
fn a_property_is_pure_only_if_all_that_it_reaches_is() {
    let project = Project::tickets("");
    let helpers = "static int order(const void *a, const void *b) { return *(char *)a - *(char *)b; }\n\
        int seen; static char *scratch; int (*hook)(void);\n\
        static int counted(const void *a, const void *b) { return seen++; }\n\
        static uint32_t apply(const void *c, void *s, const uint8_t *b, uint16_t l) { return seen; }\n\
        static const CmcSequential object = {1, apply};\n";
    let properties = [
        (
            "Sorts",
            "char *p = calloc(9, 1); snprintf(p, 9, \"%d\", cmc_nnodes(w)); qsort(p, 9, 1, order); free(p)",
        ),
        ("Reads", "return !seen"),
        ("Points", "if (!scratch) scratch = malloc(1); *scratch = 1"),
        ("Compares", "qsort(y, 0, 1, counted)"),
        ("Calls", "return !hook || hook()"),
        ("Applies", "return cmc_linearizable(w, &object, y)"),
        ("Splits", "strtok(y->msg, \" \")"),
    ];
    let definitions = properties.map(|(name, body)| {
        format!("static bool {name}(const CmcWorld *w, CmcWhy *y) {{ {body}; return true; }}\n")
    });
    let rows = properties.map(|(name, _)| format!("CMC_INVARIANT({name}, {name}),"));
    let table = "static const CmcProp props[] = {";
    let ready_made = "CMC_INVARIANT(Register, cmc_linearizable_register),";
    let more = [
        helpers,
        &definitions.concat(),
        table,
        &rows.concat(),
        ready_made,
    ];
    project.replace(MODEL, table, &more.concat());
    project
        .run("check -v --prop Unique")
        .exits(0)
        .says("take turns: Reads, Points, Compares, Calls, Applies, Splits\n");
}

#[test]
fn a_main_that_would_call_cmc_main_again_is_refused() {
    let project = Project::tickets("");
    let ending = |code: &str| {
        let model = include_str!("../fixtures/tickets/model.c");
        let tables = "const CmcModelEntry e[] = {{\"one\", &model}, {\"two\", &model}};\n\
                      #define RUN(i) cmc_main(argc, argv, e + i, 1)\n";
        project.write(MODEL, model.replace(RETURN, &[tables, code].concat()));
        project.run("check")
    };
    for code in [
        "return RUN(0) || RUN(1);",
        "for (int i = 0; i < 2; i++) RUN(i);",
    ] {
        ending(code)
            .exits(3)
            .says("calls `cmc_main` again, for `two`");
    }
    ending("RUN(0); abort();").exits(3).says("crashes");
    ending("int status = RUN(0); puts(\"all is well\"); exit(status);")
        .exits(0)
        .never_says("all is well");
}

#[test]
fn a_model_that_no_check_searches_is_named() {
    let project = Project::tickets(&format!("{CRASH}model = \"tickets\"\n"));
    project.replace(MODEL, "&model}}", "&model}, {\"spare\", &model}}");
    project
        .run("check")
        .exits(0)
        .says("no check searches the model `spare`")
        .never_says("the model `tickets`");
}
