//! The text of `harness/LAW.c`.

use std::fmt::Write;
use std::path::PathBuf;

use super::{Accepted, shim};
use crate::files;
use crate::law::{FORMAT, Law, Malloc, PROVENANCE};
use crate::task::{Expected, Property};

/// The file in `harness/svcomp/` that holds the task's text.
pub(super) fn text_file(name: &str, task: &Accepted) -> String {
    crate::law::text_file(name, &task.input_name)
}

fn is_preprocessed(task: &Accepted) -> bool {
    task.input_name.ends_with(".i")
}

pub(super) fn render(
    name: &str,
    harness: PathBuf,
    task: &Accepted,
    malloc: Malloc,
) -> (Law, String) {
    // Many tasks that are true for other properties shift into the sign bit, so only a verdict on overflow speaks for shifts.
    let mut properties = task.task.properties.iter();
    let checks_shifts = task.property == Property::NoOverflow
        || properties.any(|listed| {
            listed.property == Ok(Property::NoOverflow) && listed.verdict != Expected::Unknown
        });
    let law = Law {
        name: name.to_owned(),
        harness,
        property: task.property,
        task_verdict: task.task_verdict,
        expected: task.expected,
        data_model: task.data_model,
        malloc,
        checks_shifts,
        input_file: comment_text(&task.input_name),
        input_sha256: task.input_sha256.clone(),
        task_sha256: task.task.sha256.clone(),
    };
    let clauses: String = law
        .claim()
        .iter()
        .map(|clause| format!(" *   - {clause}\n"))
        .collect();
    let provenance: String = provenance(&law, task)
        .iter()
        .map(|(key, value)| format!(" * {key}: {}\n", comment_text(value)))
        .collect();
    let predefined = if is_preprocessed(task) {
        "#undef i386\n#undef linux\n#undef unix\n"
    } else {
        ""
    };
    let text = format!(
        "/* Law {name}: {scope}, no execution of the task\n{clauses} */\n\n\
         {PROVENANCE}\n{provenance} */\n\n\
         #define CMC_SV_MALLOC_MAY_FAIL {may_fail}\n#define CMC_SV_MEMCLEANUP {memcleanup}\n{wants}\
         #include \"svcomp/svcomp_env.h\"\n#include \"svcomp/svcomp_libc.h\"\n\n\
         {predefined}{renames}#define main cmc_task_main\n#include \"svcomp/{text_file}\"\n#undef main\n\n\
         int main(void)\n{{\n    cmc_task_main();\n    cmc_sv_finish(CMC_SV_ENDED);\n    return 0;\n}}\n",
        scope = law.scope(),
        may_fail = u8::from(malloc == Malloc::MayFail),
        memcleanup = u8::from(task.property == Property::ValidMemcleanup),
        wants = task.wiring.wants,
        renames = task.wiring.renames,
        text_file = text_file(name, task),
    );
    (law, text)
}

fn provenance(law: &Law, task: &Accepted) -> Vec<(String, String)> {
    let mut fields = Vec::new();
    let mut add =
        |key: &str, value: &dyn ToString| fields.push((key.to_owned(), value.to_string()));
    let malloc = law.malloc.to_string();
    let words = [
        &task.origin.label,
        "--property",
        &task.property_name,
        "--law",
        &law.name,
        "--malloc",
        &malloc,
    ];
    let arguments = shlex::Quoter::new()
        .allow_nul(true)
        .join(words)
        .unwrap_or_default();

    add("law format", &FORMAT);
    add(
        "importer",
        &concat!("cargo-cmc ", env!("CARGO_PKG_VERSION")),
    );
    add(
        "regenerate",
        &format!("cargo cmc import-svcomp {arguments}"),
    );
    if let Some(checkout) = &task.origin.checkout {
        add("upstream", &checkout.upstream.as_deref().unwrap_or("none"));
        add("commit", &checkout.commit);
    }
    add("task definition", &task.origin.label);
    add("task definition sha256", &law.task_sha256);
    add("input file", &task.input_name);
    add("input file sha256", &law.input_sha256);
    add("property", &law.property);
    add("property file sha256", &task.property_sha256);
    add("data model", &law.data_model);
    add("malloc", &malloc);
    add(
        "shift overflow",
        &if law.checks_shifts {
            "claimed"
        } else {
            "not claimed"
        },
    );
    for listed in task
        .task
        .properties
        .iter()
        .filter(|listed| listed.verdict != Expected::Unknown)
    {
        let subproperty = listed
            .subproperty
            .as_ref()
            .map(|name| format!(" ({name})"))
            .unwrap_or_default();
        add(
            "task lists",
            &format!("{} is {}{subproperty}", listed.name, listed.verdict),
        );
    }
    add("task's verdict", &law.task_verdict);
    add("law's expected verdict", &law.expected);
    for (edit, count) in [
        ("failing check opens reach_error", task.edits.error_checks),
        (
            "reach_error defined by the shim",
            usize::from(task.wiring.defines_error_function),
        ),
        ("assert() expansion made a conditional", task.edits.asserts),
        (
            "__PRETTY_FUNCTION__ made __func__",
            task.edits.pretty_functions,
        ),
        ("asm label made optional", task.edits.asm_labels),
        ("__cdecl__ attribute dropped", task.edits.cdecls),
    ] {
        add(&format!("edit, {edit}"), &count);
    }
    for names in task.own_functions.chunks(6) {
        add("task defines", &names.join(" "));
    }
    add(
        &format!("svcomp/{} sha256", text_file(&law.name, task)),
        &files::sha256(&task.text),
    );
    for header in shim::headers() {
        add(&format!("svcomp/{} sha256", header.name), &header.sha256);
    }
    fields
}

/// Percent-encodes what could end a comment or a line, or join the next line to it.
fn comment_text(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        if c.is_control() || "*\\?%".contains(c) || c.is_whitespace() && c != ' ' {
            c.encode_utf8(&mut [0; 4])
                .bytes()
                .for_each(|byte| _ = write!(safe, "%{byte:02X}"));
        } else {
            safe.push(c);
        }
    }
    safe
}
