//! Cores that allocate, keep pointers and use statics.

use crate::program::{Finished, Program};

fn sets(flags: &str, args: &str) -> Finished {
    Program::fixture("sets", flags).run(args)
}

#[test]
fn a_protocol_has_the_same_states_however_it_keeps_its_sets() {
    let check = "--prop Spread --crashes 1 --persist-cap 3";
    let flat = sets("-O2", &format!("--model flat {check}"));
    let distinct = flat.exits(0).value("distinct").unwrap();
    for flags in ["-O0 -g", "-O2"] {
        for form in ["flat", "list", "array", "static"] {
            for engine in ["explicit", "symbolic"] {
                let args = format!("--model heap --cfg form={form} --engine {engine} {check}");
                sets(flags, &args).exits(0).has("distinct", &distinct);
            }
        }
    }
}

#[test]
fn a_crash_keeps_what_the_durable_part_reaches_and_nothing_else() {
    for form in ["list", "array", "static"] {
        let args = format!("--model heap --cfg form={form} --prop Heard --persist-cap 3");
        sets("-O2", &args).exits(0);
        sets("-O2", &format!("{args} --crashes 1")).violates("Heard", 3);
    }
}

#[test]
fn a_trace_names_fields_through_pointers() {
    let args = "--model heap --cfg form=list --prop Heard --crashes 1";
    sets("-O0 -g", args).says("first={number=0 next=null");
}

#[test]
fn a_trace_sees_through_a_handle_and_shows_no_address() {
    Program::fixture("handles", "-O0 -g")
        .run("--model m --all-props")
        .violates("Unchosen", 2)
        .says("server={term=2 ")
        .says("_=[&]");
}

fn faults(case: &str, search: &str) -> Finished {
    let flags = "-O0 -g -Wno-use-after-free";
    Program::fixture("heap_faults", flags).run(&format!(
        "--model m --all-props --clients 2 --cfg case={case} {search}"
    ))
}

#[test]
fn an_ignored_counter_makes_no_states() {
    faults("none", "").exits(0).has("distinct", 3);
}

#[test]
fn each_misuse_of_a_heap_is_named() {
    let cases = [
        ("leak", "leaked a block of 8 bytes"),
        ("past-end", "wrote past the end of a block of 8 bytes"),
        ("before-start", "wrote before the start of a block"),
        ("double-free", "double free at "),
        ("write-freed", "use after free"),
        ("read-freed", "uninitialised or freed"),
        ("read-freed-later", "use after free at "),
        ("address", "left the field `hash` different"),
        ("order", "goes by an address"),
        ("padding", "at byte 37 of a body of 40"),
        ("clock", "called time, which reads the clock, at "),
        ("thread", "called pthread_create, which starts a thread"),
        ("durable", "durable rule"),
        ("endless", "limit of 16 MiB"),
        ("steers", "a field that is ignored steers step"),
    ];
    for (case, words) in cases {
        for search in ["", "--engine symbolic", "--simulate"] {
            let finished = faults(case, search);
            finished.exits(1).has("property", "cmc:engine");
            assert!(finished.why().contains(words), "no {words:?} in {finished}");
        }
    }
}

#[test]
fn an_ignored_field_that_steers_at_one_value_only_is_noticed() {
    faults("steers-once", "")
        .exits(1)
        .says("a field that is ignored steers step");
}

#[test]
fn a_property_may_neither_change_a_heap_nor_read_what_is_ignored() {
    faults("property-writes", "")
        .violates("cmc:engine", 1)
        .says("the property Fine changed");
    faults("property-reads", "")
        .violates("cmc:engine", 1)
        .says("ignored steers the property Fine");
}
