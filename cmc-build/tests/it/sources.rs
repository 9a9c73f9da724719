//! What the purity scan finds in C text.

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
