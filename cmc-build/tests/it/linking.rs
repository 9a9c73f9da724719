//! The purity scan takes sections, symbols and relocations as a linker does.

use std::path::PathBuf;

use cmc_build::purity::{Rule, Scan, scan_objects};

use crate::tools::{Folder, is_installed};

fn rules(objects: &[PathBuf]) -> Vec<Rule> {
    let findings = scan_objects(objects).unwrap();
    findings.iter().map(|found| found.rule).collect()
}

#[test]
fn startup_code_is_known_by_its_sections_name_or_type() {
    let folder = Folder::new();
    for section in [
        r#".init,"ax""#,
        r#".fini,"ax""#,
        r#".ctors.65535,"a""#,
        r#"".CRT$XCU","a""#,
        r#"early,"a",%init_array"#,
    ] {
        let text = format!(".section {section}\nhook: .long 0\n");
        let object = folder.object("cc -g0", "hook.s", &text);
        assert_eq!(rules(&[object]), [Rule::Init], "{section}");
    }
}

#[test]
fn a_strong_definition_in_the_core_replaces_a_weak_one_in_any_order() {
    let folder = Folder::new();
    let weak = "__attribute__((weak)) int limit(void) { return 1; }\n\
        int step(void) { return limit(); }";
    let weak = folder.object("cc", "weak.c", weak);
    let strong = folder.object("cc", "strong.c", "int limit(void) { return 2; }");
    assert_eq!(rules(&[weak.clone(), strong.clone()]), []);
    assert_eq!(rules(&[strong, weak.clone()]), []);
    assert_eq!(rules(&[weak]), [Rule::Call]);
}

#[test]
fn an_absolute_symbol_is_a_fixed_address() {
    let folder = Folder::new();
    let step = "extern int device; int step(void) { return device; }";
    let device = ".globl device\n.set device, 0x4000\n";
    let objects = [("step.c", step), ("device.s", device)];
    let objects = objects.map(|(name, text)| folder.object("cc", name, text));
    assert_eq!(rules(&objects), [Rule::Address]);
}

#[test]
fn a_relocation_with_no_symbol_is_a_fixed_address_unless_it_does_nothing() {
    if !is_installed("clang") {
        return;
    }
    let folder = Folder::new();
    let scan = |text| rules(&[folder.object("clang --target=x86_64 -g0", "step.s", text)]);
    assert_eq!(scan("step: call 0x4000\n"), [Rule::Address]);
    assert_eq!(scan("step: .reloc ., R_X86_64_NONE, 0\nret\n"), []);
}

#[test]
fn a_call_into_another_section_leads_to_the_right_function() {
    if !is_installed("clang") {
        return;
    }
    let folder = Folder::new();
    let text = r#"
        #define COLD __attribute__((section(".text.cold"))) static
        COLD int before(void) { return 1; }
        COLD int peek(int *at) { return *at; }
        COLD int after(void) { return 2; }
        int step(void) { return before() + peek((int *)0x4000) + after(); }"#;
    for target in ["x86_64", "aarch64"] {
        let object = folder.object(&format!("clang --target={target}"), "step.c", text);
        assert_eq!(rules(&[object]), [Rule::Address], "{target}");
    }
}

#[test]
fn a_variable_is_reported_once_where_it_is_defined() {
    let folder = Folder::new();
    for kind in ["int", "_Thread_local int"] {
        let text = format!("{kind} count;\nint step(void) {{ return count++; }}");
        let object = folder.object("cc -fno-common", "step.c", &text);
        let findings = scan_objects(&[object]).unwrap();
        // aarch64 reads the thread pointer with an instruction of its own.
        let findings = findings.iter().filter(|it| it.rule != Rule::Instruction);
        let places: Vec<_> = findings.map(|it| (it.rule, it.line)).collect();
        assert_eq!(places, [(Rule::Data, Some(1))], "{kind}");
    }
    let by_hand = "void *__tls_get_addr(void *); static void *id(void *it) { return it; }\n\
        const int key = 1; void *step(void) { return __tls_get_addr(id((void *)&key)); }";
    assert_eq!(
        rules(&[folder.object("cc", "step.c", by_hand)]),
        [Rule::Call]
    );
}

#[test]
fn rust_may_not_use_a_common_variable_of_a_dependency() {
    let folder = Folder::new();
    let core = "extern \"C\" { static count: i32; }\n\
        #[no_mangle] pub fn step() -> i32 { unsafe { count } }";
    let scan = Scan {
        files: &[folder.rlib("shared.rs", "-O", core)],
        dependencies: &[folder.object("cc -fcommon", "count.c", "int count;")],
        ..Scan::default()
    };
    assert_eq!(scan.run().unwrap()[0].rule, Rule::Data);
}

#[test]
fn an_object_from_rustc_is_scanned_from_its_entry_points() {
    let folder = Folder::new();
    let core = "pub static mut GLUE: u8 = 0; #[no_mangle] pub fn step() {}";
    folder.rlib("loose.rs", "--emit=obj", core);
    assert_eq!(rules(&[folder.0.path().join("loose.o")]), []);
}
