//! What the purity scan reads, what it refuses, and how it tells a finding.

use std::fs;
use std::mem::offset_of;
use std::process::Command;

use cmc_build::purity::{Rule, Scan, scan_objects};
use object::elf::SectionHeader64;
use object::read::elf::ElfFile64;
use object::{Endianness, Object};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::tools::{Folder, compiler, is_installed, run};

const CLOCK: &str = "long time(long *);\nlong now(void) { return time(0); }\n";
const STEP: &str = "long now(void);\nvoid step(long *s) { *s = now(); }\n";

#[test]
fn objects_of_one_core_may_call_each_other() {
    let folder = Folder::new();
    let step = folder.object("cc", "step.c", STEP);
    let now = folder.object("cc", "now.c", "long now(void) { return 4; }");
    assert_eq!(scan_objects(&[step.clone(), now]).unwrap(), []);
    assert_eq!(scan_objects(&[step]).unwrap()[0].rule, Rule::Call);
}

#[test]
fn a_static_function_does_not_define_a_name_for_other_objects() {
    let folder = Folder::new();
    let hidden = "static long now(void) { return 4; } long other(void) { return now(); }";
    let objects = [("step.c", STEP), ("other.c", hidden)];
    let objects = objects.map(|(name, text)| folder.object("cc", name, text));
    assert_eq!(scan_objects(&objects).unwrap().len(), 1);
}

#[test]
fn a_finding_in_an_archive_has_its_line_and_call_path() {
    let folder = Folder::new();
    let objects = [("step.c", STEP), ("clock.c", CLOCK)];
    let objects = objects.map(|(name, text)| folder.object("cc -O2", name, text));
    for mode in ["rc", "rcT"] {
        let findings = scan_objects(&[folder.archive(mode, &objects)]).unwrap();
        let [found] = &findings[..] else {
            panic!("{findings:?}")
        };
        assert_eq!(found.message, "`now` uses `time` from outside the core");
        assert_eq!(found.file, Some(folder.0.path().join("clock.c")));
        assert_eq!(found.line, Some(2));
        assert_eq!(found.call_path, ["step", "now"]);
    }
}

#[test]
fn without_debug_information_a_finding_names_the_object() {
    let folder = Folder::new();
    let object = [folder.object("cc -g0", "clock.c", CLOCK)];
    let found = &scan_objects(&object).unwrap()[0];
    assert_eq!((found.file.as_ref(), found.line), (object.first(), None));
}

#[test]
fn what_cannot_be_read_is_refused() {
    let folder = Folder::new();
    let pure = folder.object("cc", "pure.c", "void step(void) {}");
    let text = folder.file("notes.txt", "not an object");
    let bytes = fs::read(&pure).unwrap();
    let library = folder.0.path().join("linked.so");
    run(compiler("cc -shared -o").arg(&library).arg(&pure));
    let stripped = folder.object("cc", "stripped.c", CLOCK);
    run(Command::new("strip").arg(&stripped));

    let mut refused = vec![
        (folder.0.path().join("missing.o"), "cannot read"),
        (folder.file("empty.o", ""), "not an ELF object"),
        (folder.file("cut.o", &bytes[..bytes.len() - 9]), "damaged"),
        (folder.file("empty.a", "!<arch>\n"), "no object"),
        (folder.archive("rc", &[pure.clone(), text]), "notes.txt"),
        (library, "linked"),
        (stripped, "stripped"),
        (folder.object("cc -flto", "lto.c", CLOCK), "link-time"),
    ];
    if is_installed("clang") {
        let riscv = folder.object("clang --target=riscv64", "riscv.c", CLOCK);
        let bitcode = folder.object("clang -flto", "bitcode.c", CLOCK);
        let big_endian = folder.object("clang --target=aarch64_be", "big.c", CLOCK);
        refused.push((big_endian, "Aarch64"));
        refused.extend([(riscv, "Riscv64"), (bitcode, "link-time")]);
    }
    for (file, reason) in refused {
        let error = scan_objects(&[pure.clone(), file]).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
    assert!(scan_objects(&[]).is_err());
}

#[test]
fn relocations_that_cannot_be_read_do_not_pass_for_none() {
    let folder = Folder::new();
    let bytes = fs::read(folder.object("cc", "clock.c", CLOCK)).unwrap();
    let elf = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let table = elf.section_by_name(".rela.text").unwrap();
    let header = std::ptr::from_ref(table.elf_section_header()).addr() - bytes.as_ptr().addr();
    type Header = SectionHeader64<Endianness>;
    for (field, byte) in [
        (offset_of!(Header, sh_size), 23),
        (offset_of!(Header, sh_link), 0),
        (offset_of!(Header, sh_info), 0),
    ] {
        let mut bytes = bytes.clone();
        bytes[header + field] = byte;
        let error = scan_objects(&[folder.file("damaged.o", bytes)]).unwrap_err();
        assert!(error.to_string().contains("damaged"), "{error}");
    }
}

#[test]
fn a_damaged_object_never_panics() {
    let folder = Folder::new();
    let text = format!("{CLOCK}static int n; int step(int *s) {{ return n += s[n] + now(); }}");
    let bytes = fs::read(folder.object("cc -O1", "core.c", &text)).unwrap();
    let mut runner = TestRunner::new(Config {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    });
    let changes = prop::collection::vec((0..bytes.len(), any::<u8>()), 1..12);
    let result = runner.run(&changes, |changes| {
        let mut bytes = bytes.clone();
        for (index, byte) in changes {
            bytes[index] = byte;
        }
        let _ = scan_objects(&[folder.file("damaged.o", bytes)]);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn rust_is_followed_into_its_dependencies_from_its_entry_points() {
    let folder = Folder::new();
    let ids =
        "static mut N: u32 = 0;\n#[inline(never)] pub fn next() -> u32 { unsafe { N += 1; N } }";
    let core =
        "#[no_mangle] pub fn step() -> u32 {\n ids::next() + 1 }\n#[no_mangle] pub fn init() {}";
    let dependencies = &[folder.rlib("ids.rs", "-O", ids)];
    let files = &[folder.rlib("counter.rs", "-O -g --extern ids", core)];
    let from = |entries: &[&str]| {
        let entries: Vec<_> = entries.iter().map(|&entry| entry.to_owned()).collect();
        let scan = Scan {
            files,
            dependencies,
            entries: &entries,
            target_libdir: None,
            ..Scan::default()
        };
        scan.run()
    };

    assert_eq!(from(&["init"]).unwrap(), []);
    let found = &from(&[]).unwrap()[0];
    assert_eq!((found.rule, found.line), (Rule::Data, Some(2)));
    assert_eq!(found.call_path, ["step", "ids::next"]);
    assert_eq!(from(&["ids::next"]).unwrap().len(), 1);
    let mistyped = from(&["init", "stepp"]);
    assert!(mistyped.unwrap_err().to_string().contains("`stepp`"));
    let unexported = scan_objects(dependencies);
    assert!(unexported.unwrap_err().to_string().contains("no_mangle"));
}

#[test]
fn one_line_of_rust_is_not_reported_once_for_each_thing_in_std() {
    let folder = Folder::new();
    let core = "#[no_mangle] pub fn step(n: u32) { println!(\"{}\", n.to_string()); }";
    for flags in ["-O", "-O -g"] {
        let findings = scan_objects(&[folder.rlib("noisy.rs", flags, core)]).unwrap();
        assert!((1..=2).contains(&findings.len()), "{findings:#?}");
        assert!(findings.iter().all(|it| it.rule == Rule::Call));
        assert!(findings.iter().all(|it| it.message.starts_with("`step`")));
    }
}
