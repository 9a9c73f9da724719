//! Comparisons that are slightly wrong, and conditions that do not count.

use tree_sitter::Node;

use super::Found;
use crate::Genre;
use crate::mutant::Shape;
use crate::syntax::{children, field, unparenthesized};

/// Each operator, with another boundary if it has one, and with the other direction.
const COMPARISONS: [(&str, Option<&str>, &str); 6] = [
    ("<", Some("<="), ">"),
    ("<=", Some("<"), ">="),
    (">", Some(">="), "<"),
    (">=", Some(">"), "<="),
    ("==", None, "!="),
    ("!=", None, "=="),
];

pub(super) fn visit(node: Node, out: &mut Found) {
    match node.kind() {
        "binary_expression" => _ = binary(node, out),
        "let_chain" => (children(node).into_iter()).for_each(|it| drop_operand(it, true, out)),
        "if_statement" | "if_expression" | "conditional_expression" | "match_pattern" => {
            force(node, &[true, false], out);
        }
        // A loop that never ends is caught by any check.
        "while_statement" | "while_expression" | "for_statement" | "do_statement" => {
            force(node, &[false], out);
        }
        _ => {}
    }
}

fn operator(node: Node) -> Option<&'static str> {
    let is_binary = node.kind() == "binary_expression";
    field(node, "operator")
        .filter(|_| is_binary)
        .map(|it| it.kind())
        .and_then(|kind| {
            let known = COMPARISONS.iter().map(|it| it.0).chain(["&&", "||"]);
            known.into_iter().find(|it| *it == kind)
        })
}

fn binary(node: Node, out: &mut Found) -> Option<()> {
    let (written, sides) = (
        operator(node)?,
        [field(node, "left")?, field(node, "right")?],
    );
    let Some(&(_, boundary, direction)) = COMPARISONS.iter().find(|it| it.0 == written) else {
        let operands = sides
            .into_iter()
            .filter(|&it| operator(it) != Some(written));
        operands.for_each(|it| drop_operand(it, written == "&&", out));
        return Some(());
    };
    let [left, right] = sides.map(|it| out.source.one_line(it));
    for (genre, other) in [
        (Genre::Boundary, boundary),
        (Genre::Direction, Some(direction)),
    ] {
        if let Some(other) = other {
            let change = format!("use `{other}` in {}", out.source.quote(node));
            let with = format!("{left} {other} {right}");
            out.replace(node, Shape::Expression, with, genre, change);
        }
    }
    Some(())
}

/// Whether a condition has no meaning in the protocol that a constant could take away.
fn is_fixed(condition: Node, out: &Found) -> bool {
    let text = out.source.text_of(condition);
    condition.kind().starts_with("let_")
        || condition.kind().ends_with("_literal")
        || ["true", "false"].contains(&&*text)
        || text.trim_start_matches('!').starts_with("cfg!")
}

fn truth(value: bool, out: &Found) -> String {
    match out.source.is_rust {
        true => value.to_string(),
        false => u8::from(value).to_string(),
    }
}

fn drop_operand(operand: Node, neutral: bool, out: &mut Found) {
    if !is_fixed(operand, out) {
        let change = format!(
            "drop {} from the condition",
            out.source.quote(unparenthesized(operand))
        );
        let with = truth(neutral, out);
        out.replace(operand, Shape::Condition, with, Genre::HalfDropped, change);
    }
}

fn force(branch: Node, values: &[bool], out: &mut Found) {
    let Some(condition) = field(branch, "condition").map(unparenthesized) else {
        return;
    };
    // The parser was shown a keyword where the source has a macro.
    let is_macro = branch.kind().ends_with("_statement")
        && branch
            .child(0)
            .is_some_and(|it| it.kind() != out.source.text_of(it));
    let quote = out.source.quote(condition);
    if condition.kind().starts_with("let_") {
        // What it binds is needed by the body, so only the body can go.
        if let (Some(body), None) = (field(branch, "consequence"), field(branch, "alternative")) {
            let change = format!("make {quote} false");
            out.replace(
                body,
                Shape::Statements,
                "{}".to_owned(),
                Genre::Forced,
                change,
            );
        }
    } else if !is_macro && !is_fixed(condition, out) {
        for &value in values {
            let (with, change) = (truth(value, out), format!("make {quote} {value}"));
            out.replace(condition, Shape::Condition, with, Genre::Forced, change);
        }
    }
}
