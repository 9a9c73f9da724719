//! C source, parsed by tree-sitter and edited as bytes.

mod casts;
pub(crate) mod edits;
pub(crate) mod facts;
pub(crate) mod instrument;
mod operations;

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};
use std::time::Duration;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::process::thread_cpu;
use crate::task::DataModel;

/// The largest C file that is read. Its syntax tree takes about 50 times as much.
pub(crate) const MAX_BYTES: u64 = 32 * crate::files::MIB;

/// A parsed C file.
pub(crate) struct Source<'a> {
    bytes: &'a [u8],
    /// What was parsed: the same length as `bytes`, in ASCII and without line markers.
    masked: String,
    tree: Tree,
}

/// Replaces a range of the source, which may be empty.
#[derive(Clone)]
pub(crate) struct Edit {
    range: Range<usize>,
    text: String,
    /// It ends something. Of several in one place, the last to be made is the innermost.
    closes: bool,
}

impl<'a> Source<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let masked = mask(bytes);
        let tree = syntax_tree(&masked)?;
        Ok(Self {
            bytes,
            masked,
            tree,
        })
    }

    /// Parses preprocessed C, in which every type has its definition, so that casts are read as casts.
    pub fn parse_preprocessed(bytes: &'a [u8]) -> Result<Self, String> {
        let mut source = Self::parse(bytes)?;
        if let Some(text) = casts::unambiguous(&source) {
            source.tree = syntax_tree(&text)?;
        }
        Ok(source)
    }

    pub fn text(&self, node: Node) -> &str {
        &self.masked[node.byte_range()]
    }

    /// Visits the nodes in source order, each with its ancestors, outermost first.
    /// `visit` says whether to go on into the node. Nothing recurses, so nesting has no limit.
    pub fn walk<'s>(&'s self, visit: impl FnMut(Node<'s>, &[Node<'s>]) -> bool) {
        walk(self.tree.root_node(), visit);
    }

    /// The source with `edits` made. They must not overlap, and those around a node must precede those within it.
    pub fn edited(&self, edits: Vec<Edit>) -> Vec<u8> {
        let mut edits: Vec<_> = edits.into_iter().enumerate().collect();
        edits.sort_by_key(
            |&(
                made,
                Edit {
                    ref range, closes, ..
                },
            )| { (range.start, range.end, Reverse(closes.then_some(made))) },
        );
        let mut result = Vec::with_capacity(self.bytes.len());
        let mut done = 0;
        for (_, Edit { range, text, .. }) in edits {
            result.extend_from_slice(&self.bytes[done..range.start.max(done)]);
            result.extend_from_slice(text.as_bytes());
            done = range.end.max(done);
        }
        result.extend_from_slice(&self.bytes[done..]);
        result
    }
}

impl Edit {
    fn new(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
            closes: false,
        }
    }

    fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::new(at..at, text)
    }

    fn replace(node: Node, text: impl Into<String>) -> Self {
        Self::new(node.byte_range(), text)
    }

    fn after(node: Node, text: impl Into<String>) -> Self {
        Self {
            closes: true,
            ..Self::insert(node.end_byte(), text)
        }
    }

    fn around(node: Node, before: impl Into<String>, after: impl Into<String>) -> [Self; 2] {
        [
            Self::insert(node.start_byte(), before),
            Self::after(node, after),
        ]
    }
}

/// What the import, the search and the audit each make of some C, with no compiler. For fuzzing.
pub fn rewrites(bytes: &[u8]) -> [Result<Vec<u8>, String>; 3] {
    [
        Source::parse(bytes).map(|source| edits::edit(&source).0),
        Source::parse_preprocessed(bytes).map(|source| instrument::for_search(&source, true)),
        crate::audit::translate(bytes, DataModel::Lp64, true)
            .map(|audited| audited.code.into_bytes()),
    ]
}

fn syntax_tree(text: &str) -> Result<Tree, String> {
    let mut parser = Parser::new();
    parser
        .set_language(&tree_sitter_c::LANGUAGE.into())
        .map_err(|error| error.to_string())?;
    // Recovering from errors can take quadratic time on a file that is not C. C takes a tenth of this.
    let deadline =
        thread_cpu() + Duration::from_secs(2) + Duration::from_micros(3 * text.len() as u64);
    let mut in_time = |_: &ParseState| {
        if thread_cpu() < deadline {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut read = |at, _| text.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options));
    Ok(tree.ok_or("it takes too long to parse as C")?)
}

fn walk<'s>(root: Node<'s>, mut visit: impl FnMut(Node<'s>, &[Node<'s>]) -> bool) {
    let mut cursor = root.walk();
    let mut ancestors = Vec::new();
    loop {
        let node = cursor.node();
        if visit(node, &ancestors) && cursor.goto_first_child() {
            ancestors.push(node);
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
            ancestors.pop();
        }
    }
}

/// A line marker can stand in the middle of an expression, where the grammar allows no directive.
fn mask(bytes: &[u8]) -> String {
    let body = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut masked = " ".repeat(bytes.len() - body.len());
    for line in body.split_inclusive(|&byte| byte == b'\n') {
        let directive = line
            .trim_ascii_start()
            .strip_prefix(b"#")
            .map(<[u8]>::trim_ascii_start);
        let is_marker = directive.is_some_and(|rest| {
            rest.first().is_some_and(u8::is_ascii_digit) || rest.starts_with(b"line")
        });
        masked.extend(line.iter().enumerate().map(|(at, &byte)| match byte {
            b'\r' if line.get(at + 1) != Some(&b'\n') => '\n',
            b'\n' => '\n',
            _ if is_marker => ' ',
            1..=127 => char::from(byte),
            _ => '_',
        }));
    }
    masked
}

/// The children of `node`, without comments.
fn parts(node: Node) -> Vec<Node> {
    node.children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}

/// What a declarator declares.
struct Declared<'s> {
    name: Node<'s>,
    /// The function declarator that is applied to the name itself, if the name is a function's.
    function: Option<Node<'s>>,
    /// The array declarators that are applied to the name itself.
    dimensions: Vec<Node<'s>>,
}

impl<'s> Declared<'s> {
    /// The lengths of its dimensions that are not plain numbers.
    fn computed_lengths(&self) -> Vec<Node<'s>> {
        let lengths = self
            .dimensions
            .iter()
            .filter_map(|array| array.child_by_field_name("size"));
        lengths
            .filter(|length| length.kind() != "number_literal")
            .collect()
    }
}

fn declared(mut declarator: Node) -> Option<Declared> {
    let (mut function, mut dimensions) = (None, Vec::new());
    loop {
        match declarator.kind() {
            // The grammar takes names such as size_t for types wherever they stand.
            "identifier" | "type_identifier" | "primitive_type" => {
                return Some(Declared {
                    name: declarator,
                    function,
                    dimensions,
                });
            }
            "function_declarator" => (function, dimensions) = (Some(declarator), Vec::new()),
            "pointer_declarator" => (function, dimensions) = (None, Vec::new()),
            "array_declarator" => dimensions.push(declarator),
            _ => {}
        }
        let inner = || {
            parts(declarator).into_iter().find(|part| {
                part.kind().ends_with("declarator") || part.kind().ends_with("identifier")
            })
        };
        declarator = declarator
            .child_by_field_name("declarator")
            .or_else(inner)?;
    }
}

fn declarators(declaration: Node) -> Vec<Node> {
    declaration
        .children_by_field_name("declarator", &mut declaration.walk())
        .collect()
}

fn has_storage(source: &Source, declaration: Node, classes: &[&str]) -> bool {
    parts(declaration).iter().any(|&part| {
        part.kind() == "storage_class_specifier" && classes.contains(&source.text(part))
    })
}
