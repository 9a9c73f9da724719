//! Statements and outputs that are left out.

use tree_sitter::Node;

use super::effects::{ANY_WRITE, SEND, TIMER};
use super::{Found, Protocol};
use crate::Genre;
use crate::mutant::Shape;
use crate::syntax::{children, field, is_jump};

pub(super) fn visit(node: Node, protocol: &Protocol, out: &mut Found) {
    let source = out.source;
    let Some(parent) = node.parent() else {
        return;
    };
    let in_block = ["block", "compound_statement"].contains(&parent.kind());
    let is_whole =
        |it: Node| it.kind() == "expression_statement" && source.text_of(it).ends_with(';');
    let nothing = match node.kind() {
        "expression_statement" if is_whole(node) && does_something(node, out) => None,
        "break_statement" | "continue_statement" => None,
        "return_statement" if node.named_child_count() == 0 => None,
        _ if source.is_rust
            && is_action(node)
            && !is_whole(parent)
            && source.is_in_unit_position(node) =>
        {
            Some("()")
        }
        _ => return leave_out_output(node, protocol, out),
    };
    // Forcing the condition does the same, or the branch has to end in it.
    let block = if in_block { parent } else { node };
    let owner = block.parent().map(|it| it.kind()).unwrap_or_default();
    let is_alone = !in_block || children(parent).len() == 1;
    if is_jump(node) && (owner == "let_declaration" || is_alone && owner.starts_with("if_")) {
        return;
    }
    let has_attribute = node
        .prev_named_sibling()
        .is_some_and(|it| it.kind() == "attribute_item");
    let (shape, with) = match nothing {
        Some(unit) => (Shape::Expression, unit),
        None if in_block && !has_attribute => (Shape::Statements, ""),
        None => (Shape::Statements, "{}"),
    };
    let change = format!("remove {}", source.quote(node));
    out.replace(
        node,
        shape,
        with.to_owned(),
        genre(node, protocol, out),
        change,
    );
}

fn is_action(node: Node) -> bool {
    let kinds = [
        "call_expression",
        "assignment_expression",
        "compound_assignment_expr",
    ];
    kinds.contains(&node.kind())
}

/// Whether a statement is more than a cast to `void`, an assertion or a line of a log.
fn does_something(statement: Node, out: &Found) -> bool {
    let mut code = out.source.code_within(statement).skip(1).peekable();
    let kind = code.peek().map(|it| it.kind()).unwrap_or_default();
    let is_effect = |it: Node| is_action(it) || it.kind() == "update_expression";
    // A `return` with a value is the end of a branch that has no other.
    kind != "macro_invocation"
        && (is_jump(statement) && code.nth(1).is_none()
            || !is_jump(statement) && code.any(is_effect))
}

fn genre(node: Node, protocol: &Protocol, out: &Found) -> Genre {
    match protocol.effects.of(out.source, node) {
        0 if protocol.restores(node) && !is_jump(node) => Genre::Restore,
        SEND => Genre::Send,
        TIMER => Genre::Timer,
        kinds if kinds != 0 && kinds & !ANY_WRITE == 0 => Genre::Write,
        _ => Genre::Statement,
    }
}

/// An output whose address is kept cannot be removed. So the slot for an overflow is filled instead.
fn leave_out_output(call: Node, protocol: &Protocol, out: &mut Found) {
    let source = out.source;
    let is_statement = call
        .parent()
        .is_some_and(|it| ["expression_statement", "field_expression"].contains(&it.kind()));
    if source.callee(call).is_some_and(|it| it == "cmc_out_push")
        && !is_statement
        && let Some(&[outputs, kind]) = field(call, "arguments").map(children).as_deref()
    {
        let with = format!("(&({})->sink)", source.one_line(outputs));
        let change = format!("leave out the output {}", source.quote(kind));
        out.replace(
            call,
            Shape::Expression,
            with,
            genre(call, protocol, out),
            change,
        );
    }
}
