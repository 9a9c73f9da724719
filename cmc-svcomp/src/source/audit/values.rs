//! Passes each value through a variable, so that the audit sees every read, overflow and move of a pointer.
//!
//! A compiler drops a read whose result it does not need, as in `*p * 0`. And the sanitizer looks only at where a
//! pointer ends up, which may be in another object.

use tree_sitter::Node;

use crate::source::operations::{CLOSE, OPEN, user};
use crate::source::{Edit, Source, parts};

const LEFT: &str = "({ __auto_type cmc_l = (";
const RIGHT: &str = "); __auto_type cmc_r = (";

/// A statement that reports a move from `from` to `to`, if `to` is a pointer.
fn moved(from: &str, to: &str) -> String {
    format!(
        "if (__builtin_classify_type({to}) == 5) cmc_runner_moved((unsigned long)({from}), (unsigned long)({to}));"
    )
}

/// Follows [`RIGHT`] and its operand. Either operand of a sum may be the pointer.
fn result(operator: &str) -> String {
    let from = "__builtin_choose_expr(__builtin_classify_type(cmc_l) == 5, cmc_l, cmc_r)";
    let check = matches!(operator, "+" | "-").then(|| moved(from, "cmc_v"));
    format!(
        "); __auto_type cmc_v = cmc_l {operator} cmc_r; {}",
        check.unwrap_or_default()
    )
}

/// The edits for one node that is evaluated.
pub(super) fn watch(source: &Source, node: Node, ancestors: &[Node], edits: &mut Vec<Edit>) {
    if is_read(source, node, ancestors) {
        edits.extend(Edit::around(node, LEFT, "); cmc_l; })"));
    }
    if !node.kind().ends_with("_expression") {
        return;
    }
    match (node.kind(), &parts(node)[..]) {
        ("binary_expression", &[_, operator, _])
            if matches!(operator.kind(), "+" | "-" | "*" | "/" | "<<") =>
        {
            edits.extend(Edit::around(
                node,
                LEFT,
                result(operator.kind()) + " cmc_v; })",
            ));
            edits.push(Edit::replace(operator, RIGHT));
        }
        ("unary_expression", &[operator, _]) if operator.kind() == "-" => {
            edits.extend(Edit::around(node, OPEN, CLOSE));
        }
        ("subscript_expression", &[_, open, _, close]) => edits.extend([
            Edit::insert(node.start_byte(), format!("(*{LEFT}")),
            Edit::replace(open, RIGHT),
            Edit::replace(close, result("+") + " cmc_v; }))"),
        ]),
        ("field_expression", &[whole, operator, _])
            if operator.kind() == "->" || is_reached_by_pointer(whole) =>
        {
            let address = if operator.kind() == "." { "&" } else { "" };
            let end = format!("; {} cmc_v; }}))", moved("cmc_l", "cmc_v"));
            edits.extend(Edit::around(node, format!("(*{LEFT}{address}"), end));
            edits.push(Edit::replace(operator, "); __auto_type cmc_v = &cmc_l->"));
        }
        ("assignment_expression", &[target, operator, _])
            if matches!(operator.kind(), "+=" | "-=" | "*=") =>
        {
            let (start, place) = place_of(source, target);
            let end = format!(
                "); __auto_type cmc_l = ({place}{} {place} = cmc_v; }})",
                result(&operator.kind()[..1])
            );
            edits.extend(Edit::around(node, start, end));
            edits.push(Edit::replace(operator, RIGHT));
        }
        ("update_expression", &[first, second]) => {
            let (target, operator, [before, after]) = match first.is_named() {
                true => (first, second, ["", second.kind()]),
                false => (second, first, [first.kind(), ""]),
            };
            let (start, place) = place_of(source, target);
            let end = format!(
                "); __auto_type cmc_l = {place}; __auto_type cmc_v = {before}{place}{after}; {} cmc_v; }})",
                moved("cmc_l", place)
            );
            edits.extend(Edit::around(node, start, end));
            edits.push(Edit::replace(operator, ""));
        }
        _ => {}
    }
}

/// What goes before a target that is read and then written, and what stands for it afterwards.
/// Taking a parameter's address would put it in memory of which the runner was never told.
fn place_of<'s>(source: &'s Source, target: Node) -> (&'static str, &'s str) {
    match bare(target) {
        name if name.kind() == "identifier" => ("({ (void)(", source.text(name)),
        _ => ("({ __auto_type cmc_p = &(", "(*cmc_p)"),
    }
}

fn bare(mut node: Node) -> Node {
    while let ("parenthesized_expression", &[_, inner, _]) = (node.kind(), &parts(node)[..]) {
        node = inner;
    }
    node
}

/// Whether `node` names memory other than by a variable's name alone.
fn is_reached_by_pointer(node: Node) -> bool {
    let node = bare(node);
    match node.kind() {
        "pointer_expression" => node.child(0).is_some_and(|operator| operator.kind() == "*"),
        kind => matches!(kind, "subscript_expression" | "field_expression"),
    }
}

/// Whether `node` is read for a value that the compiler may find it has no use for.
fn is_read(source: &Source, node: Node, ancestors: &[Node]) -> bool {
    let is_name = node.kind() == "identifier";
    if node.kind() == "parenthesized_expression" || !is_name && !is_reached_by_pointer(node) {
        return false;
    }
    user(ancestors).is_some_and(|user| match user.kind() {
        "binary_expression"
        | "unary_expression"
        | "conditional_expression"
        | "comma_expression" => true,
        // `(void)x` only says that x is unused.
        "cast_expression" => {
            let to = user.child_by_field_name("type");
            !is_name || to.is_none_or(|to| source.text(to) != "void")
        }
        kind => kind.ends_with("_statement"),
    })
}
