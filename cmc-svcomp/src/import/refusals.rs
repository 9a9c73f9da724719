//! Why a task cannot become a law.

use std::path::Path;

use super::shim;
use crate::build::Builder;
use crate::source::Source;
use crate::source::facts::Facts;
use crate::task::{DataModel, Task};

const INPUT_FUNCTIONS: [&str; 15] = [
    "fgets", "fgetc", "getc", "getchar", "fscanf", "scanf", "sscanf", "fread", "read", "recv",
    "recvfrom", "rand", "random", "socket", "getenv",
];

pub(super) fn of_definition(task: &Task) -> Vec<String> {
    let mut reasons = task.problems.clone();
    match task.language.as_deref() {
        Some("C") => {}
        Some(other) => reasons.push(format!("its language is {other}, not C")),
        // Format 1.0 has no options at all, and the missing data model says so.
        None if task.data_model.is_none() => {}
        None => reasons.push("it gives no language under `options`".to_owned()),
    }
    if task.inputs.len() > 1 {
        reasons.push(format!(
            "it has more than one input file ({})",
            task.inputs.len()
        ));
    }
    reasons
}

/// The task's data model, if it can be built here. A task in another language needs none, and gives no reason.
pub(super) fn data_model(task: &Task, builder: &Builder) -> Result<DataModel, Option<String>> {
    let Some(word) = &task.data_model else {
        let is_c = matches!(task.language.as_deref(), None | Some("C"));
        return Err(is_c.then(|| {
            "it gives no data model (`options.data_model`, from format 2.0 on)".to_owned()
        }));
    };
    let model = word
        .parse()
        .map_err(|why| format!("unknown data model: {why}"))?;
    if model == DataModel::Ilp32 && !builder.has_32_bits() {
        return Err(Some("it is ILP32, and the C compiler cannot link with -m32 (on Debian, install gcc-multilib)".to_owned()));
    }
    Ok(model)
}

pub(super) fn parse(bytes: &[u8]) -> Result<Source<'_>, String> {
    if bytes.iter().take(1024).any(|&byte| byte == 0) {
        return Err("it holds zero bytes, so it is binary or UTF-16, and not C".to_owned());
    }
    Source::parse(bytes)
}

/// Only a call of a function that the task does not define counts: preprocessed tasks declare much that they never call.
pub(super) fn of_program(facts: &Facts, input: &Path) -> Vec<String> {
    let outside = facts
        .calls
        .iter()
        .filter(|name| !facts.defines(name) && !shim::provides(name));
    let mut reasons: Vec<_> = outside.filter_map(|name| of_call(name)).collect();
    let mut refuse =
        |applies: bool, reason: &str| reasons.extend(applies.then(|| reason.to_owned()));
    refuse(facts.inline_assembly, "it has inline assembly");
    refuse(facts.int128, "it uses __int128");
    refuse(!facts.functions.contains("main"), "it has no main()");
    refuse(facts.main_takes_arguments, "its main() takes arguments");
    for include in &facts.includes {
        let file = include.trim_matches(['"', '<', '>']);
        let is_beside = include.starts_with('"') && input.with_file_name(file).exists();
        if is_beside || file.starts_with('/') || file.contains("..") {
            reasons.push(format!(
                "it includes {include}, which is a second input file; preprocess it first"
            ));
        }
    }
    reasons
}

fn of_call(name: &str) -> Option<String> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    Some(match name.strip_prefix("__VERIFIER_nondet_") {
        Some("pointer" | "pchar" | "pthread_t" | "int128" | "uint128") => {
            format!("it calls {name}, whose values a law cannot draw")
        }
        _ if starts(&["pthread_", "thrd_", "__VERIFIER_atomic_"]) => {
            format!("it uses threads ({name})")
        }
        _ if starts(&["__VERIFIER_"]) => format!("it calls the unknown function {name}"),
        _ if ["setjmp", "longjmp", "sigsetjmp", "siglongjmp"]
            .contains(&name.trim_start_matches("__builtin").trim_start_matches('_')) =>
        {
            format!("it uses setjmp or longjmp ({name})")
        }
        _ if INPUT_FUNCTIONS.contains(&name.trim_start_matches("__isoc99_")) => {
            format!("it calls the input function {name}")
        }
        _ => return None,
    })
}
