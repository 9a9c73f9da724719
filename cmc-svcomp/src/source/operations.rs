//! Finds the operations that are evaluated at run time, and keeps gcc from folding an overflow in them away.
//!
//! Even at `-O0`, gcc turns `x + 1 > x`, `x - y == 0` or `(short)(x * y)` into something that cannot overflow
//! before the sanitizer sees it. It does not look into a statement expression, so each operation is put in one.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{Edit, Source, has_storage, parts};

const OPEN: &str = "({ 0; ";
const CLOSE: &str = "; })";

/// Calls whose arguments must be constants or types, or are not evaluated.
const UNEVALUATED: &str = "_Static_assert __builtin_choose_expr __builtin_classify_type __builtin_constant_p \
    __builtin_frame_address __builtin_object_size __builtin_offsetof __builtin_prefetch __builtin_return_address \
    __builtin_types_compatible_p __builtin_va_arg __builtin_va_start";

/// Visits what the functions evaluate, outermost first. Of arrays' lengths, that is those whose ids are in `lengths`.
fn each_evaluated<'s>(
    source: &'s Source,
    lengths: &HashSet<usize>,
    mut visit: impl FnMut(Node<'s>, &[Node<'s>]),
) {
    source.walk(|node, ancestors| match *ancestors {
        [] | [_] => matches!(node.kind(), "translation_unit" | "function_definition"),
        [.., parent] if must_be_constant(source, node, parent) && !lengths.contains(&node.id()) => {
            false
        }
        _ => {
            visit(node, ancestors);
            true
        }
    });
}

fn must_be_constant(source: &Source, node: Node, parent: Node) -> bool {
    let is_field = |field| parent.child_by_field_name(field) == Some(node);
    let by_kind = match node.kind() {
        "declaration" => has_storage(source, node, &["static", "extern"]),
        "call_expression" => node.child_by_field_name("function").is_some_and(|callee| {
            UNEVALUATED
                .split(' ')
                .any(|name| name == source.text(callee))
        }),
        "type_definition" | "type_descriptor" | "parameter_list" | "sizeof_expression"
        | "alignas_qualifier" => true,
        kind => kind.ends_with("_specifier") || kind.ends_with("_designator"),
    };
    by_kind
        || parent.kind() == "array_declarator" && is_field("size")
        || parent.kind() == "case_statement" && is_field("value")
}

/// Whether `node` is a compound literal that may be pointed at. It would not outlive a statement expression.
fn is_lasting_literal(node: Node, ancestors: &[Node]) -> bool {
    let is_array = || {
        let descriptor = node.child_by_field_name("type");
        descriptor.is_some_and(|it| it.child_by_field_name("declarator").is_some())
    };
    let is_copied = || {
        matches!(
            user(ancestors).map_or("", |user| user.kind()),
            "assignment_expression" | "init_declarator" | "return_statement" | "argument_list"
        )
    };
    node.kind() == "compound_literal_expression" && (is_array() || !is_copied())
}

/// The nearest ancestor that is more than parentheses.
fn user<'s>(ancestors: &[Node<'s>]) -> Option<Node<'s>> {
    let mut outwards = ancestors.iter().rev().copied();
    outwards.find(|outer| outer.kind() != "parenthesized_expression")
}

/// Where some nodes start, in order, so that asking whether another holds one takes no walk.
#[derive(Default)]
struct Starts(Vec<usize>);

impl Starts {
    fn any_in(&self, node: Node) -> bool {
        let first = self.0.partition_point(|&at| at < node.start_byte());
        self.0.get(first).is_some_and(|&at| at < node.end_byte())
    }
}

/// Edits that isolate each operation that can overflow.
pub(super) fn isolate(source: &Source, lengths: &HashSet<usize>, edits: &mut Vec<Edit>) {
    let (mut names, mut fragile) = (Starts::default(), Starts::default());
    source.walk(|node, ancestors| {
        if node.kind() == "identifier" {
            names.0.push(node.start_byte());
        } else if is_lasting_literal(node, ancestors) {
            fragile.0.push(node.start_byte());
        }
        true
    });
    each_evaluated(source, lengths, |node, _| {
        if !node.kind().ends_with("_expression") || node.has_error() || fragile.any_in(node) {
            return;
        }
        match (node.kind(), &parts(node)[..]) {
            ("binary_expression", &[left, operator, _])
                if matches!(operator.kind(), "+" | "-" | "*" | "/" | "<<") =>
            {
                edits.extend(Edit::around(node, OPEN, CLOSE));
                // Constants are folded with each other too.
                if !names.any_in(node) {
                    edits.extend(Edit::around(left, OPEN, CLOSE));
                }
            }
            ("unary_expression", &[operator, operand])
                if operator.kind() == "-" && operand.kind() != "number_literal" =>
            {
                edits.extend(Edit::around(node, OPEN, CLOSE));
            }
            // A product is narrowed to the type of the variable.
            ("assignment_expression", &[left, operator, _])
                if operator.kind() == "*=" && left.kind() == "identifier" =>
            {
                let product = format!("= {OPEN}{} * {OPEN}", source.text(left));
                edits.push(Edit::replace(operator, product));
                edits.push(Edit::after(node, CLOSE.repeat(2)));
            }
            _ => {}
        }
    });
}
