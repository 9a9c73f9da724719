//! Which mutants some code has.

use cmc_build::{SourceFile, View};
use cmc_mutate::{Genre, Source};

fn source(view: View, text: &str) -> Source {
    let file = SourceFile {
        path: "/core".into(),
        library: None,
        is_in_model: false,
        view,
    };
    Source::parse(&file, "core".to_owned(), text.into()).unwrap()
}

/// The lines that say `off` are not compiled.
fn c(text: &str) -> Source {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.contains("off"));
    let view = View::C {
        lines: lines.map(|it| it.0).collect(),
        loop_macros: ["EACH".to_owned()].into(),
    };
    source(view, text)
}

fn rust(text: &str) -> Source {
    let cfgs = vec![r#"feature="on""#.to_owned()];
    source(View::Rust { cfgs }, text)
}

/// What each mutant of a genre puts in place of the lines that it changes.
fn changed(source: Source, genre: Genre) -> Vec<String> {
    let sources = [source];
    let mutants = cmc_mutate::mutants(&sources).unwrap();
    let new_lines = |diff: String| {
        let added = diff.lines().skip(2).filter_map(|it| it.strip_prefix('+'));
        Vec::from_iter(added.map(str::trim)).join(" ")
    };
    let wanted = mutants.iter().filter(|it| it.genre == genre);
    wanted.map(|it| new_lines(it.diff())).collect()
}

#[test]
fn conditions_are_mutated_alike_in_both_languages() {
    let in_c = || c("void f(int a) {\nif (a < b && g(a))\nh();\n}");
    let in_rust = || rust("fn f(a: u8) {\nif a < b && g(a)\n{ h() }\n}");
    assert_eq!(changed(in_c(), Genre::Boundary), ["if (a <= b && g(a))"]);
    assert_eq!(changed(in_rust(), Genre::Direction), ["if a > b && g(a)"]);
    assert_eq!(changed(in_c(), Genre::Forced), ["if (1)", "if (0)"]);
    assert_eq!(
        changed(in_rust(), Genre::HalfDropped),
        ["if true && g(a)", "if a < b && true"]
    );
}

#[test]
fn a_number_is_off_by_one_in_its_own_notation() {
    let in_c = c(
        "#define QUORUM 2 // of 3\nvoid f() {\nint a[4] = {0};\nx = 0x10u;\ny = 1.5;\nz = 255;\n}",
    );
    let wanted = [
        "#define QUORUM 3 // of 3",
        "#define QUORUM 1 // of 3",
        "x = 0x11u;",
        "x = 0xfu;",
        "z = 254;",
    ];
    assert_eq!(changed(in_c, Genre::Constant), wanted);
    let in_rust = rust("fn f() {\nlet a = [b.0; 4];\nmatch a { 1 => {} }\nx = 0_u8;\n}");
    assert_eq!(changed(in_rust, Genre::Constant), ["x = 1u8;"]);
}

#[test]
fn code_that_is_not_compiled_or_only_watches_is_left_alone() {
    let in_c =
        c("void f() {\n#ifdef BUG\noff();\n#else\nassert(a < 1);\n#endif\nEACH(r, id)\nn += m;\n}");
    assert_eq!(changed(in_c, Genre::Statement), ["{}"]);
    let in_rust = rust(
        "#[cfg(test)]\nmod tests { fn t() { a(); } }\nfn f() {\n#[cfg(cmc_bug = \"x\")]\nb();\n\
         debug!(\"{}\", c());\n#[cfg(feature = \"on\")]\nd();\n}\nfn g() -> u8 {\nh()\n}",
    );
    assert_eq!(changed(in_rust, Genre::Statement), ["{}"]);
}

#[test]
fn outputs_are_known_through_the_functions_that_make_them() {
    let text = "void tell(O *out) {\nCmcOutput *o = cmc_out_push(out, CMC_OUT_SEND);\n}\n\
        void save(O *out) {\ncmc_out_push(out, CMC_OUT_PERSIST_SYNC);\n}\n\
        void step(O *out) {\nsave(out);\ntell(out);\n}";
    assert_eq!(
        changed(c(text), Genre::Send),
        ["CmcOutput *o = (&(out)->sink);", ""]
    );
    assert_eq!(changed(c(text), Genre::Write).len(), 2);
    assert_eq!(
        changed(c(text), Genre::EarlySend),
        ["tell(out); save(out);"]
    );
    // The order of a step's outputs means nothing unless the write blocks.
    assert!(changed(c(&text.replace("_SYNC", "")), Genre::EarlySend).is_empty());
}

#[test]
fn a_flush_is_handled_early_and_a_restart_loses_each_field() {
    let text = "fn step(&mut self, cx: X) { match event {\n\
        Event::Timer(_) => cx.persist(self.hard.term + self.hard.vote),\n\
        Event::Flushed(it) => cx.send(0, it),\n\
        Event::Restart => { self.hard = cx.durable(); }\n} }";
    let early = "{ let it = self.hard.term + self.hard.vote; cx.send(0, it); cx.persist(it) }";
    assert_eq!(
        changed(rust(text), Genre::EarlySend),
        [format!("Event::Timer(_) => {early},")]
    );
    let lost = changed(rust(text), Genre::Restore);
    assert_eq!(lost.len(), 3);
    assert!(
        lost[2].ends_with("self.hard.vote = Default::default(); }"),
        "{lost:?}"
    );
}

#[test]
fn a_comment_accepts_its_own_line_or_what_follows_it() {
    let text = "void f() {\na(); // cmc-accept: one\nb();\n/* cmc-accept: two,\n * too */\nif (x) {\nc();\n}\nd();\n}";
    let sources = [c(text)];
    let mutants = cmc_mutate::mutants(&sources).unwrap();
    let reasons = Vec::from_iter(
        mutants
            .iter()
            .map(|it| it.accepted.as_deref().unwrap_or("")),
    );
    assert_eq!(reasons, ["one", "", "two, too", "two, too", "two, too", ""]);
    let sources = [rust("// cmc-accept\nfn f() { a(); }")];
    assert!(cmc_mutate::mutants(&sources).is_err_and(|it| it.to_string().contains("no reason")));
}

#[test]
fn deep_or_damaged_code_is_no_panic() {
    let deep = format!(
        "int f() {{ return {}1{}; }}",
        "(".repeat(50_000),
        ")".repeat(50_000)
    );
    assert!(changed(c(&deep), Genre::Constant).is_empty());
    let whole = "#if A\r\nvoid é(int a) { EACH(a, b) if (a < 1 || b) { /* cmc-accept: x */ memcpy(&a, b, 2); } }\r\n";
    for (end, _) in whole.char_indices() {
        for source in [c(&whole[..end]), rust(&whole[..end])] {
            let sources = [source];
            for mutant in cmc_mutate::mutants(&sources).unwrap_or_default() {
                assert!(mutant.diff().contains("\n+"), "{}", mutant.name());
            }
        }
    }
}
