//! Numbers that are off by one, and truth values that are the other.

use tree_sitter::Node;

use super::Found;
use crate::Genre;
use crate::mutant::Shape;
use crate::syntax::field;

pub(super) fn visit(node: Node, out: &mut Found) {
    let (text, mut site) = (out.source.text_of(node), node.byte_range());
    let (written, others) = match node.kind() {
        "true" | "false" | "boolean_literal" => {
            let is_true = text.eq_ignore_ascii_case("true");
            let other = (!is_true).to_string();
            let is_upper = text.starts_with(char::is_uppercase);
            (
                &*text,
                vec![if is_upper {
                    other.to_uppercase()
                } else {
                    other
                }],
            )
        }
        "number_literal" | "integer_literal" => (&*text, neighbours(&text, out.source.is_rust)),
        // The value of a `#define`, with any comment after it.
        "preproc_arg" => {
            let value = text.split("//").next().unwrap_or_default().trim_end();
            site.end = site.start + value.len();
            (value, neighbours(value, false))
        }
        _ => return,
    };
    let Some(parent) = node.parent().filter(|&it| is_a_value(node, it, out)) else {
        return;
    };
    let context = std::iter::successors(Some(parent), Node::parent).find(|it| {
        !["argument_list", "arguments", "parenthesized_expression"].contains(&it.kind())
    });
    for other in others {
        let mut change = format!("use `{other}` for `{written}`");
        change.extend(
            context
                .filter(|_| node != out.item.body)
                .map(|it| format!(" in {}", out.source.quote(it))),
        );
        out.replace_bytes(
            site.clone(),
            Shape::Expression,
            other,
            Genre::Constant,
            change,
        );
    }
}

/// Whether a literal is one that the code computes with, and no label, length or field's name.
fn is_a_value(literal: Node, parent: Node, out: &Found) -> bool {
    let is = |name| field(parent, name) == Some(literal);
    match parent.kind() {
        "case_statement" | "match_pattern" | "negative_literal" | "bitfield_clause" => false,
        // This is how C says that all is zero.
        "initializer_list" => out.source.text_of(parent).replace(' ', "") != "{0}",
        // `do .. while (0)` and `while (1)`.
        "parenthesized_expression" => !parent
            .parent()
            .is_some_and(|it| field(it, "condition") == Some(parent)),
        _ => !is("field") && !is("length") && !is("pattern"),
    }
}

/// The integers on either side of one, written in the same way. None is below 0, or needs more bits.
fn neighbours(literal: &str, is_rust: bool) -> Vec<String> {
    let unsigned = literal.trim_start_matches(['-', '+']);
    let (prefix, radix) = match unsigned.get(..2).map(str::to_lowercase).as_deref() {
        Some("0x") => (2, 16),
        Some("0o") => (2, 8),
        Some("0b") => (2, 2),
        Some(start)
            if !is_rust
                && start.starts_with('0')
                && start.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            (1, 8)
        }
        _ => (0, 10),
    };
    let (prefix, rest) = literal.split_at(literal.len() - unsigned.len() + prefix);
    let end = rest.find(|c: char| !c.is_digit(radix) && c != '_');
    let (digits, suffix) = rest.split_at(end.unwrap_or(rest.len()));
    let is_suffix = suffix.chars().all(|c| c.is_ascii_alphanumeric())
        && !suffix.starts_with(['e', 'E', 'f', 'F', 'p', 'P']);
    let Some(value) = u128::from_str_radix(&digits.replace('_', ""), radix)
        .ok()
        .filter(|_| is_suffix)
    else {
        return Vec::new();
    };
    let is_too_wide = |it: &u128| [8, 16, 32, 64].iter().any(|bits| *it == 1 << bits);
    let values = [
        value.checked_add(1).filter(|it| !is_too_wide(it)),
        value.checked_sub(1),
    ];
    let write = |value: u128| match radix {
        16 => format!("{prefix}{value:x}{suffix}"),
        8 => format!("{prefix}{value:o}{suffix}"),
        2 => format!("{prefix}{value:b}{suffix}"),
        _ => format!("{prefix}{value}{suffix}"),
    };
    values.into_iter().flatten().map(write).collect()
}
