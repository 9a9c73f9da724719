//! The few edits that an import makes to a task's text. None adds or removes a line.

use tree_sitter::Node;

use super::facts::{Facts, function_name, is_asm_label};
use super::{Edit, Source, parts};
use crate::task::ERROR_FUNCTIONS;

/// How often each edit was made.
#[derive(Default)]
pub(crate) struct Counts {
    pub error_checks: usize,
    pub asserts: usize,
    pub pretty_functions: usize,
    pub asm_labels: usize,
    pub cdecls: usize,
}

/// The edited text, and the facts of the task.
pub(crate) fn edit(source: &Source) -> (Vec<u8>, Counts, Facts) {
    let mut cdecls = Vec::new();
    let (mut edits, mut counts) = (Vec::new(), Counts::default());
    // Walking a function's body takes longer than searching its text, and few bodies need an edit.
    let may_need_edit = |node| {
        ["__assert_fail", "__PRETTY_FUNCTION__", "asm", "cdecl"]
            .iter()
            .any(|word| source.text(node).contains(word))
    };
    source.walk(|node, ancestors| {
        match node.kind() {
            "function_definition" => {
                let is_error = function_name(source, node)
                    .is_some_and(|(name, _)| ERROR_FUNCTIONS.contains(&name));
                if let Some(body) = node.child_by_field_name("body").filter(|_| is_error) {
                    edits.push(Edit::insert(
                        body.start_byte() + 1,
                        " cmc_sv_stop(CMC_SV_ERROR);",
                    ));
                    counts.error_checks += 1;
                }
                return ancestors.len() > 1 || may_need_edit(node);
            }
            "parenthesized_expression" => {
                if let Some(found) = assert_expansion(source, node) {
                    edits.extend(found);
                    counts.asserts += 1;
                }
            }
            "identifier" if source.text(node) == "__PRETTY_FUNCTION__" => {
                edits.push(Edit::replace(node, "__func__"));
                counts.pretty_functions += 1;
            }
            "gnu_asm_expression" if is_asm_label(ancestors) => {
                edits.extend(
                    node.child(0)
                        .map(|keyword| Edit::replace(keyword, "CMC_SV_ASM_LABEL")),
                );
                counts.asm_labels += 1;
            }
            "__attribute__" | "identifier" | "type_identifier" => {
                if let Some(length) = cdecl_length(&source.masked[node.start_byte()..]) {
                    let range = node.start_byte()..node.start_byte() + length;
                    let line_ends: String =
                        source.masked[range.clone()].matches(['\r', '\n']).collect();
                    cdecls.push(Edit::new(range, line_ends));
                    counts.cdecls += 1;
                }
            }
            _ => {}
        }
        true
    });
    // The grammar misreads a declaration with `__cdecl__` after its `*`.
    let plainer = (!cdecls.is_empty()).then(|| source.edited(cdecls.clone()));
    let reread = plainer.as_ref().and_then(|text| Source::parse(text).ok());
    edits.extend(cdecls);
    (
        source.edited(edits),
        counts,
        Facts::of(reread.as_ref().unwrap_or(source)),
    )
}

/// `({ if (C) ; else __assert_fail (..); })` becomes `( (C) ? (void) 0 : __assert_fail (..) )`.
fn assert_expansion(source: &Source, expression: Node) -> Option<Vec<Edit>> {
    let block = expression
        .named_child(0)
        .filter(|child| child.kind() == "compound_statement")?;
    let [open, branch, close] = parts(block)[..] else {
        return None;
    };
    let [if_word, _condition, nothing, otherwise] = parts(branch)[..] else {
        return None;
    };
    let [else_word, statement] = parts(otherwise)[..] else {
        return None;
    };
    let [call, semicolon] = parts(statement)[..] else {
        return None;
    };
    let callee = call.child_by_field_name("function")?;
    let tokens = [
        (open, ""),
        (if_word, ""),
        (nothing, "? (void) 0"),
        (else_word, ":"),
        (semicolon, ""),
        (close, ""),
    ];
    let is_assert = if_word.kind() == "if"
        && source.text(nothing) == ";"
        && source.text(callee) == "__assert_fail";
    is_assert.then(|| {
        tokens
            .iter()
            .map(|&(token, text)| Edit::replace(token, text))
            .collect()
    })
}

/// The length of the `__attribute__((__cdecl__))` that `text` starts with. It stands in more places
/// than the grammar knows, so its node cannot be relied on.
fn cdecl_length(text: &str) -> Option<usize> {
    let tokens = ["__attribute__", "(", "(", "__cdecl__", ")", ")"];
    let rest = tokens
        .iter()
        .try_fold(text, |rest, token| rest.trim_start().strip_prefix(token))?;
    Some(text.len() - rest.len())
}
