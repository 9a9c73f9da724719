//! Questions about a syntax tree. The grammars of C and Rust name most nodes alike.

use std::borrow::Cow;
use std::ops::Range;

use cargo_platform::CfgExpr;
use tree_sitter::Node;

use crate::Source;

/// How deep code may nest and still be mutated. Each level repeats the text of those within it.
const DEEPEST: usize = 200;
/// Descriptions cut code off after this many characters.
const QUOTE_LENGTH: usize = 60;

/// Calls that only watch the code. A mistake in one is no mistake in the protocol.
const OBSERVERS: [&str; 6] = [
    "assert",
    "static_assert",
    "_Static_assert",
    "printf",
    "fprintf",
    "snprintf",
];

/// A function, or a named constant.
pub(crate) struct Item<'a> {
    pub source: &'a Source,
    /// With its type, for a method.
    pub name: String,
    pub body: Node<'a>,
    /// Whether the compiler may have to evaluate it.
    pub is_constant: bool,
}

impl Item<'_> {
    /// The name by which it is called.
    pub fn bare_name(&self) -> &str {
        self.name.rsplit("::").next().unwrap_or_default()
    }
}

pub(crate) fn field<'a>(node: Node<'a>, name: &str) -> Option<Node<'a>> {
    node.child_by_field_name(name)
}

/// Without comments and attributes.
pub(crate) fn children(node: Node) -> Vec<Node> {
    let is_code = |it: &Node| !it.is_extra() && it.kind() != "attribute_item";
    node.named_children(&mut node.walk())
        .filter(is_code)
        .collect()
}

pub(crate) fn unparenthesized(mut node: Node) -> Node {
    while node.kind() == "parenthesized_expression"
        && let [inner] = children(node)[..]
    {
        node = inner;
    }
    node
}

/// The statements of a block, or of a `case`.
pub(crate) fn statements(node: Node) -> Vec<Node> {
    match node.kind() {
        "block" | "compound_statement" => children(node),
        "case_statement" => children(node).split_off(field(node, "value").map_or(0, |_| 1)),
        _ => Vec::new(),
    }
}

pub(crate) fn is_declaration(node: Node) -> bool {
    matches!(node.kind(), "declaration" | "let_declaration")
}

/// Whether a statement is a `return`, a `break` or the like.
pub(crate) fn is_jump(statement: Node) -> bool {
    let node = match statement.kind() {
        "expression_statement" => statement.named_child(0).unwrap_or(statement),
        _ => statement,
    };
    let word = node.kind().split('_').next().unwrap_or_default();
    ["return", "break", "continue", "goto"].contains(&word)
}

impl Source {
    pub(crate) fn text_of(&self, node: Node) -> Cow<'_, str> {
        self.slice(node.byte_range())
    }

    pub(crate) fn slice(&self, bytes: Range<usize>) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.text[bytes])
    }

    /// A node's code on one line, without its comments.
    pub(crate) fn one_line(&self, node: Node) -> String {
        let (mut line, mut from) = (String::new(), node.start_byte());
        for comment in self
            .all_within(node, |_| true)
            .filter(|it| it.kind().ends_with("comment"))
        {
            line += &self.slice(from..comment.start_byte().max(from));
            from = comment.end_byte().max(from);
        }
        line += &self.slice(from..node.end_byte().max(from));
        Vec::from_iter(line.lines().map(str::trim)).join(" ")
    }

    /// A node's code for a description.
    pub(crate) fn quote(&self, node: Node) -> String {
        let line = self.one_line(node);
        let words = Vec::from_iter(line.trim_end_matches(';').split_whitespace()).join(" ");
        match words.char_indices().nth(QUOTE_LENGTH) {
            Some((end, _)) => format!("`{}..`", &words[..end]),
            None => format!("`{words}`"),
        }
    }

    /// The node and those below it in the order of the text, without what `enters` refuses.
    fn all_within<'a>(
        &self,
        node: Node<'a>,
        enters: impl Fn(Node<'a>) -> bool,
    ) -> impl Iterator<Item = Node<'a>> {
        let mut waiting = vec![(node, 0)];
        std::iter::from_fn(move || {
            let (node, depth) = waiting.pop()?;
            let below = Vec::from_iter(node.named_children(&mut node.walk()));
            let below = below
                .into_iter()
                .rev()
                .filter(|&it| depth < DEEPEST && enters(it));
            waiting.extend(below.map(|it| (it, depth + 1)));
            Some(node)
        })
    }

    /// The nodes of some code that run when it does.
    pub(crate) fn code_within<'a>(&'a self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        self.all_within(node, |it| {
            let kind = it.kind();
            let is_apart = kind.ends_with("_item")
                || kind.ends_with("_type")
                || kind.ends_with("_pattern") && kind != "match_pattern"
                || kind.starts_with("preproc_")
                || matches!(
                    kind,
                    "ERROR"
                        | "token_tree"
                        | "type_arguments"
                        | "const_block"
                        | "sizeof_expression"
                        | "type_descriptor"
                        | "array_declarator"
                        | "subscript_designator"
                        | "struct_specifier"
                        | "enum_specifier"
                        | "gnu_asm_expression"
                );
            let is_observer = self
                .callee(it)
                .is_some_and(|name| OBSERVERS.contains(&&*name));
            !is_apart && !is_observer && self.is_compiled(it)
        })
    }

    /// The last name in what a call calls.
    pub(crate) fn callee(&self, call: Node) -> Option<Cow<'_, str>> {
        self.last_name(field(call, "function").filter(|_| call.kind() == "call_expression")?)
    }

    /// `c` in `a->b.c`, `&c` or `a::c`.
    pub(crate) fn last_name(&self, mut node: Node) -> Option<Cow<'_, str>> {
        while !node.kind().ends_with("identifier") || node.kind() == "scoped_identifier" {
            node = ["field", "name", "argument", "function"]
                .iter()
                .find_map(|it| field(node, it))
                .or(children(node)
                    .pop()
                    .filter(|_| node.named_child_count() == 1))?;
        }
        Some(self.text_of(node))
    }

    /// Whether no `#[cfg]` or `#[test]` before a Rust node takes it away.
    fn is_compiled(&self, node: Node) -> bool {
        if !self.is_rust {
            return true;
        }
        let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
        // The attributes of an arm or a field's value are within it.
        let inner = Vec::from_iter(
            node.named_child(0)
                .filter(|_| matches!(node.kind(), "match_arm" | "field_initializer")),
        );
        let attributes = before.take_while(|it| it.is_extra() || it.kind() == "attribute_item");
        (attributes.chain(inner))
            .filter(|it| it.kind() == "attribute_item")
            .all(|attribute| {
                let text = attribute
                    .named_child(0)
                    .map(|it| self.one_line(it))
                    .unwrap_or_default();
                let condition = text
                    .strip_prefix("cfg")
                    .and_then(|it| it.trim().strip_prefix('(')?.strip_suffix(')'));
                let condition = condition.and_then(|it| it.parse::<CfgExpr>().ok());
                text != "test" && condition.is_none_or(|it| it.matches(&self.cfgs))
            })
    }

    /// The functions and named constants that are compiled.
    pub(crate) fn items(&self) -> Vec<Item<'_>> {
        let nodes = self.all_within(self.tree.root_node(), |it| self.is_compiled(it));
        nodes.filter_map(|node| self.item(node)).collect()
    }

    fn item<'a>(&'a self, node: Node<'a>) -> Option<Item<'a>> {
        let is_static = |it: Node| {
            it.parent()
                .is_some_and(|it| it.kind() == "translation_unit")
                || self.text_of(it).starts_with("static")
        };
        let (body, is_constant) = match node.kind() {
            "function_definition" => (field(node, "body")?, false),
            "function_item" => {
                let head = self.slice(node.start_byte()..field(node, "name")?.start_byte());
                (
                    field(node, "body")?,
                    head.split_whitespace().any(|it| it == "const"),
                )
            }
            "const_item" | "static_item" | "enumerator" | "preproc_def" => {
                (field(node, "value")?, true)
            }
            "init_declarator" if node.parent().is_some_and(is_static) => {
                // A table would have a build for each of its numbers.
                (
                    field(node, "value").filter(|it| it.kind() != "initializer_list")?,
                    true,
                )
            }
            _ => return None,
        };
        if body.kind() == "array_expression" {
            return None;
        }
        let declarators = std::iter::successors(Some(node), |&it| field(it, "declarator"));
        let name = self.text_of(field(node, "name").or(declarators.last())?);
        let owner = node
            .parent()
            .and_then(|it| it.parent())
            .filter(|it| it.kind() == "impl_item");
        let owner = owner
            .and_then(|it| field(it, "type"))
            .map(|it| field(it, "type").unwrap_or(it));
        Some(Item {
            source: self,
            name: owner.map_or(name.to_string(), |it| {
                format!("{}::{name}", self.one_line(it))
            }),
            body,
            is_constant,
        })
    }

    /// Whether a Rust expression must have the type `()` where it stands, or has its value dropped.
    pub(crate) fn is_in_unit_position(&self, mut node: Node) -> bool {
        while let Some(parent) = node.parent() {
            let is_last = || children(parent).last() == Some(&node);
            match parent.kind() {
                "expression_statement" if self.text_of(parent).ends_with(';') => return true,
                "block" if !is_last() => return true,
                "function_item" => return field(parent, "return_type").is_none(),
                "for_expression" | "while_expression" | "loop_expression" => return is_last(),
                "if_expression" if field(parent, "condition") == Some(node) => return false,
                "if_expression" if field(parent, "alternative").is_none() => return true,
                "match_expression" | "match_arm" if !is_last() => return false,
                "expression_statement"
                | "block"
                | "if_expression"
                | "else_clause"
                | "match_expression"
                | "match_block"
                | "match_arm" => node = parent,
                _ => return false,
            }
        }
        false
    }
}
