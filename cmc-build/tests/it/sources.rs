//! What the purity scan finds in C text.

use std::fs;

use cmc_build::purity::{Rule, scan_source};

use crate::tools::{Folder, compiler, is_installed};

#[test]
fn source_lines_are_right_however_the_file_was_saved() {
    let folder = Folder::new();
    let text = "\u{feff}#include <cmc.h>\r\n/* é */\r\nvoid step(CmcOut *out) {\r\n\
        \t__asm__(\"\");\r\n\tout->o[0].arg = __TIME__[0];\r\n}";
    let source = folder.file("core.c", text);
    for cc in ["cc -P -Werror", "clang"]
        .into_iter()
        .filter(|cc| is_installed(cc))
    {
        let findings = scan_source(&compiler(cc), &source).unwrap();
        let places: Vec<_> = findings.iter().map(|f| (f.rule, f.line.unwrap())).collect();
        let expected = [(Rule::Assembly, 4), (Rule::Stamp, 5), (Rule::Out, 5)];
        assert_eq!(places, expected, "{cc}");
        assert!(findings.iter().all(|f| f.file.as_ref() == Some(&source)));
    }
}

#[test]
fn a_header_is_judged_by_its_macros_too() {
    let folder = Folder::new();
    let pure = folder.file("pure.h", "#include <cmc.h>\n#define TWICE(x) ((x) * 2)\n");
    let impure = folder.file("impure.h", "\n#define PAUSE() __asm__(\"pause\")\n");
    for cc in ["cc", "clang"].into_iter().filter(|cc| is_installed(cc)) {
        assert_eq!(scan_source(&compiler(cc), &pure).unwrap(), []);
        let findings = scan_source(&compiler(cc), &impure).unwrap();
        assert_eq!((findings.len(), findings[0].line), (1, Some(2)));
    }
}

#[test]
fn a_source_that_cannot_be_judged_is_refused() {
    let folder = Folder::new();
    folder.file("cmc.h", "typedef struct { int o[4]; } CmcOut;");
    let foreign = "#include \"cmc.h\"\nvoid step(CmcOut *out) { out->o[0] = 1; }";
    let pure = folder.file("pure.c", "int x;");
    for (cc, source) in [
        ("cc", folder.file("foreign.c", foreign)),
        ("cc", folder.file("broken.c", "#include \"missing.h\"")),
        ("true", pure.clone()),
        ("no-such-compiler", pure),
    ] {
        assert!(scan_source(&compiler(cc), &source).is_err(), "{source:?}");
    }
}

#[test]
fn only_what_the_text_means_is_a_finding() {
    if !is_installed("gcc") {
        return;
    }
    let folder = Folder::new();
    fs::create_dir(folder.0.path().join("system")).unwrap();
    folder.file("system/pause.h", "#define PAUSE() __asm__(\"\")\n");
    for (name, text, rule) in [
        ("stamp.h", "#define BUILT __DATE__", Some(Rule::Stamp)),
        (
            "digits.c",
            "int n = 1'000; asm(\"\"); int m = 2'000;",
            Some(Rule::Assembly),
        ),
        (
            "decimal.c",
            "void *p = (volatile int *)4444;",
            Some(Rule::Address),
        ),
        ("null.c", "void *p = (volatile int *)0x0;", None),
        (
            "system.c",
            "#include <pause.h>\nvoid f(void) { PAUSE(); }",
            None,
        ),
    ] {
        let mut gcc = compiler("gcc -std=gnu2x -isystem");
        gcc.arg(folder.0.path().join("system"));
        let findings = scan_source(&gcc, &folder.file(name, text)).unwrap();
        assert_eq!(findings.first().map(|found| found.rule), rule, "{text}");
    }
}
