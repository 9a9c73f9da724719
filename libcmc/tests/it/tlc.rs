//! `--tlc-cfg` files, as people save them.

use std::fs;

use crate::program::{Finished, Program};

const CLEAN: &str = "\\* Two sends overtake each other.\n\
                     SPECIFICATION Spec\n\
                     CONSTANTS\n    scenario = twice\n    never = a0a0\n\n\
                     INVARIANTS\n    AtRest\n    Never\n";

fn run(text: impl AsRef<[u8]>, earlier_args: &str) -> Finished {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("modèle.cfg"), text).unwrap();
    let args = format!("--model rules {earlier_args} --tlc-cfg modèle.cfg");
    Program::conformance("rules", "0").run_in(folder.path(), &args)
}

#[test]
fn every_way_to_save_a_file_gives_the_same_result() {
    let clean = run(CLEAN, "");
    clean.violates("Never", 4);
    for text in [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("    ", "\t").replace(" = ", "\t=\t"),
        CLEAN.replace('\n', "  \n"),
        CLEAN.replace(" = ", "="),
        CLEAN.trim_end().into(),
        CLEAN.replace("Two", "Deux é"),
        CLEAN.replace("Never\n", "Never \\* the one that fails\n"),
        CLEAN.replace("CONSTANTS", "(* a block\ncomment *)\nCONSTANT"),
        CLEAN.replace("INVARIANTS", "PROPERTIES"),
        CLEAN.replace("CONSTANTS\n", "CONSTANTS "),
        CLEAN.replace(
            "INVARIANTS\n    AtRest\n    Never",
            "INVARIANT AtRest\nINVARIANT Never",
        ),
        CLEAN.replace(
            "INVARIANTS\n    AtRest\n    Never",
            "INVARIANTS AtRest Never",
        ),
    ] {
        assert_eq!(run(&text, "").repeatable(), clean.repeatable(), "{text:?}");
    }
}

#[test]
fn the_file_replaces_earlier_settings() {
    run(CLEAN, "--cfg ban=nonsense").violates("Never", 4);
}

#[test]
fn the_commas_of_a_set_become_spaces() {
    let finished = run("CONSTANT\nnever = {a,b}\nINVARIANT\nNever\n", "");
    finished.exits(0).says("never={a b}");
}

#[test]
fn a_string_holds_no_comment() {
    run("CONSTANT never = \"(* \\*\"\nINVARIANT Never\n", "").says("never=\"(* \\*\"");
}

#[test]
fn what_cannot_be_understood_is_an_error() {
    run(CLEAN.replace("Never", "Nevre"), "")
        .exits(3)
        .says("Nevre");
    run(CLEAN.replace("never = a0a0", "never a0a0"), "")
        .exits(3)
        .says("never");
    run(format!("{CLEAN}CONSTRAINT Small\n"), "")
        .exits(3)
        .says("CONSTRAINT");
    for value in [
        "a0a0 ban = 1",
        "a0a0 INVARIANT Goal",
        "",
        "a0(* *)a0",
        "a0,a0",
        "{a0,",
        "a0 {a0}",
        "\"a0",
    ] {
        run(CLEAN.replace("= a0a0", &format!("= {value}")), "")
            .exits(3)
            .says("line 5");
    }
    run("INVARIANT \"Never\"\n", "")
        .exits(3)
        .says("without quotes");
    run("", "").exits(3);
    let told = run("CONSTRAINT Small\n", "");
    assert_eq!(told.exits(3).stderr.lines().count(), 1, "{told}");
    run(CLEAN.to_owned() + &" ".repeat(1 << 20), "")
        .exits(3)
        .says("larger than");
    let utf16 = format!("\u{feff}{CLEAN}");
    let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    run(utf16, "").exits(3).says("UTF-8");
}
