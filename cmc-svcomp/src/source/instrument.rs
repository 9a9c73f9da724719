//! Additions to a preprocessed law, made on its way to the compiler, for what no compiler flag reports.

use std::collections::{BTreeSet, HashSet};

use tree_sitter::Node;

use super::facts::function_name;
use super::{Edit, Source, declarators, declared, has_storage, operations};

/// A variable's red zone comes after it, so the first of the law's own needs one of these before it.
const PRELUDE: &str = "long cmc_runner_array_length(long long, int), cmc_runner_enter(void); void cmc_runner_leave(long *);\
    char cmc_first_data[1] = {1}, cmc_first_zero[1] = {0}; const char cmc_first_constant[1] = {1};\n";

/// The law as it is searched. With `every_overflow`, none is folded away, which makes the build slower.
pub(crate) fn for_search(source: &Source, every_overflow: bool) -> Vec<u8> {
    let mut edits = Vec::new();
    let lengths = report_stack_use(source, &mut edits);
    if every_overflow {
        operations::isolate(source, &lengths, &mut edits);
    }
    source.edited(edits)
}

/// Tells the runner each variable array's length, and when blocks from `alloca` die. Returns the lengths' ids.
fn report_stack_use(source: &Source, edits: &mut Vec<Edit>) -> HashSet<usize> {
    edits.push(Edit::insert(0, PRELUDE));
    let mut lengths = HashSet::new();
    source.walk(|node, ancestors| {
        if is_local_declaration(source, node, ancestors) {
            lengths.extend(report_lengths(source, node, edits));
        } else if node.kind() == "function_definition" && ancestors.len() == 1 {
            report_return(source, node, edits);
        }
        true
    });
    lengths
}

/// The text of each different number and character constant.
pub(crate) fn constants(source: &Source) -> Vec<String> {
    let mut found = BTreeSet::new();
    source.walk(|node, _| {
        if matches!(node.kind(), "number_literal" | "char_literal") {
            found.insert(source.text(node));
        }
        true
    });
    found.into_iter().map(str::to_owned).collect()
}

fn is_local_declaration(source: &Source, node: Node, ancestors: &[Node]) -> bool {
    let in_block = |parent: &Node| parent.kind().ends_with("_statement");
    node.kind() == "declaration"
        && ancestors.last().is_some_and(in_block)
        && !has_storage(source, node, &["static", "extern"])
}

fn report_lengths(source: &Source, declaration: Node, edits: &mut Vec<Edit>) -> Vec<usize> {
    let mut ids = Vec::new();
    for item in declarators(declaration).into_iter().filter_map(declared) {
        let lengths = item.computed_lengths();
        for &length in &lengths {
            let text = source.text(length).replace(['\r', '\n'], " ");
            let before = format!(
                "__builtin_choose_expr(__builtin_constant_p({text}), ({text}), cmc_runner_array_length(("
            );
            edits.extend(Edit::around(
                length,
                before,
                format!("), {}))", lengths.len()),
            ));
            ids.push(length.id());
        }
    }
    ids
}

fn report_return(source: &Source, definition: Node, edits: &mut Vec<Edit>) {
    let allocates = |body: &Node| {
        ["cmc_sv_allocate", "cmc_task_alloca"]
            .iter()
            .any(|name| source.text(*body).contains(name))
    };
    let is_shim = function_name(source, definition)
        .is_some_and(|(name, _)| name.starts_with("cmc_shim_") || name.starts_with("cmc_sv_"));
    let body = definition.child_by_field_name("body");
    if let Some(body) = body.filter(|body| !is_shim && allocates(body)) {
        edits.push(Edit::insert(
            body.start_byte() + 1,
            "long cmc_frame __attribute__((cleanup(cmc_runner_leave))) = cmc_runner_enter();",
        ));
    }
}
