//! A counterexample as a test suite in Test-Comp's exchange format 1.1.

use quick_xml::escape::escape;

use super::Counterexample;
use crate::law::Law;
use crate::runner::Failure;
use crate::task::DataModel;

fn document(root: &str, attributes: &str, children: &str) -> String {
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n\
         <!DOCTYPE {root} PUBLIC \"+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN\" \
         \"https://sosy-lab.org/test-format/{root}-1.1.dtd\">\n<{root}{attributes}>\n{children}</{root}>\n"
    )
}

fn element(name: &str, text: &str) -> String {
    format!("  <{name}>{}</{name}>\n", escape(text))
}

pub(super) fn test_case(found: &Counterexample) -> String {
    // The format cannot make an allocation fail.
    let covers_error = found.failure == Failure::ReachError && !found.needs_failed_allocation();
    let inputs: String = found
        .inputs()
        .map(|value| element("input", &value))
        .collect();
    document(
        "testcase",
        if covers_error {
            " coversError=\"true\""
        } else {
            ""
        },
        &inputs,
    )
}

pub(super) fn metadata(law: &Law) -> String {
    let children = [
        ("sourcecodelang", "C"),
        ("producer", concat!("cargo-cmc ", env!("CARGO_PKG_VERSION"))),
        (
            "specification",
            "COVER( init(main()), FQL(COVER EDGES(@CALL(reach_error))) )",
        ),
        ("programfile", &law.input_file),
        ("programhash", &law.input_sha256),
        ("entryfunction", "main"),
        (
            "architecture",
            if law.data_model == DataModel::Ilp32 {
                "32bit"
            } else {
                "64bit"
            },
        ),
        ("creationtime", &format!("{:.0}", jiff::Timestamp::now())),
    ];
    document(
        "test-metadata",
        "",
        &children.map(|(name, text)| element(name, text)).concat(),
    )
}
