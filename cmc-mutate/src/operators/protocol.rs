//! The mistakes that are a protocol's own: a send that does not wait for its write, and a field that
//! a restart does not restore.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use tree_sitter::Node;

use super::Found;
use super::effects::{ANY_WRITE, BLOCKING_WRITE, Effects, SEND, WRITE};
use crate::mutant::Shape;
use crate::syntax::{Item, children, field, is_declaration, is_jump, statements};
use crate::{Genre, Source};

/// What is known of a core as a whole.
pub(super) struct Protocol<'a> {
    pub effects: Effects,
    /// The handlers of a finished write that send something.
    on_flush: Vec<Handler<'a>>,
    /// The nodes that run only after a restart.
    on_restart: HashSet<usize>,
    /// For each name, the fields that the code reads or writes through it.
    fields: BTreeMap<String, BTreeSet<String>>,
}

/// The code for one kind of event.
struct Handler<'a> {
    source: &'a Source,
    code: Vec<Node<'a>>,
    /// In Rust, the name that it gives the event's record.
    binding: Option<String>,
}

impl<'a> Protocol<'a> {
    pub fn new(items: &[Item<'a>]) -> Self {
        let all = || {
            (items.iter())
                .flat_map(|it| it.source.code_within(it.body).map(|node| (it.source, node)))
        };
        let handlers =
            |event| all().filter_map(move |(source, node)| Handler::at(source, node, event));
        let effects = Effects::new(items);
        let sends = |it: &Handler| {
            it.code
                .iter()
                .any(|&node| effects.of(it.source, node) & SEND != 0)
        };

        let (mut on_restart, mut fields) = (HashSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        for handler in handlers(["CMC_EV_RESTART", "Restart"]) {
            on_restart.extend(handler.nodes().map(|it| it.id()));
        }
        let mut only_on_restart = BTreeMap::new();
        for (source, node) in all() {
            if let Some(callee) = source.callee(node) {
                *only_on_restart.entry(callee).or_insert(true) &= on_restart.contains(&node.id());
            }
            if let Some((owner, name)) = field_access(source, node) {
                fields.entry(owner).or_default().insert(name);
            }
        }
        for item in items
            .iter()
            .filter(|it| only_on_restart.get(it.bare_name()) == Some(&true))
        {
            on_restart.extend(item.source.code_within(item.body).map(|it| it.id()));
        }
        Self {
            on_flush: handlers(["CMC_EV_FLUSHED", "Flushed"])
                .filter(sends)
                .collect(),
            effects,
            on_restart,
            fields,
        }
    }

    pub fn restores(&self, node: Node) -> bool {
        self.on_restart.contains(&node.id())
    }

    pub fn visit(&self, node: Node, out: &mut Found) {
        let block = statements(node);
        for (position, &write) in block.iter().enumerate() {
            let is_simple = is_declaration(write)
                || write.kind() == "expression_statement"
                    && out.source.text_of(write).ends_with(';');
            match self.effects.of(out.source, write) {
                kinds if kinds & BLOCKING_WRITE != 0 && kinds & SEND == 0 => {
                    _ = self.send_first(&block[position..], out)
                }
                WRITE if is_simple && !out.source.is_rust => {
                    _ = self.flush_after(&block[position..], out)
                }
                _ => {}
            }
        }
        if out.source.is_rust && out.source.callee(node).is_some_and(|it| it == "persist") {
            self.flush_within(node, out);
        }
        if self.restores(node) {
            self.lose_fields(node, out);
        }
    }

    /// Moves the first send of some statements before the blocking write that they start with.
    fn send_first(&self, block: &[Node], out: &mut Found) -> Option<()> {
        let (source, effects) = (out.source, |it: &Node| self.effects.of(out.source, *it));
        let first = block.iter().position(|it| effects(it) & SEND != 0)?;
        // In C, the statements that fill an output in follow the one that makes it.
        let fills =
            |it: &&Node| effects(it) == 0 && !is_jump(**it) && it.kind() == "expression_statement";
        let is_push = source.text_of(block[first]).contains("cmc_out_push");
        let more = block[first + 1..]
            .iter()
            .take_while(|it| is_push && fills(it));
        let moved = &block[..first + 1 + more.count()];
        let (before, send) = moved.split_at(first);
        let last = send
            .last()
            .filter(|&&it| !is_jump(it) && effects(&send[0]) & ANY_WRITE == 0)?;
        let mut lines = Vec::from_iter(send.iter().chain(before).map(|&it| source.one_line(it)));
        if !lines[send.len() - 1].ends_with([';', '}']) {
            lines[send.len() - 1].push(';');
        }
        let shape = match moved.iter().any(|&it| is_declaration(it)) {
            true => Shape::Fixed,
            false => Shape::Statements,
        };
        let change = format!(
            "move {} before {}",
            source.quote(send[0]),
            source.quote(block[0])
        );
        let site = block[0].start_byte()..last.end_byte();
        out.replace_bytes(site, shape, lines.join(" "), Genre::EarlySend, change);
        Some(())
    }

    /// In C, handles the flush of the write that some statements start with at their end.
    fn flush_after(&self, block: &[Node], out: &mut Found) -> Option<()> {
        let last = *block.iter().take_while(|&&it| !is_jump(it)).last()?;
        for handler in self.usable_handlers(out).filter(|_| !is_declaration(last)) {
            let with = format!("{} {{ {} }}", out.source.one_line(last), handler.text());
            out.replace(
                last,
                Shape::Statements,
                with,
                Genre::EarlySend,
                early(block[0], out),
            );
        }
        Some(())
    }

    /// In Rust, handles the flush of a record before the call that writes it.
    fn flush_within(&self, call: Node, out: &mut Found) -> Option<()> {
        let record = *children(field(call, "arguments")?).first()?;
        let [record, persist] =
            [record, field(call, "function")?].map(|it| out.source.one_line(it));
        for handler in self.usable_handlers(out) {
            let (name, code) = (
                handler.binding.as_deref().unwrap_or("record"),
                handler.text(),
            );
            let with = format!("{{ let {name} = {record}; {code}; {persist}({name}) }}");
            out.replace(
                call,
                Shape::Expression,
                with,
                Genre::EarlySend,
                early(call, out),
            );
        }
        Some(())
    }

    /// Those whose variables the function at hand has too.
    fn usable_handlers(&self, out: &Found) -> impl Iterator<Item = &Handler<'a>> + use<'_, 'a> {
        let function = out.item.body.parent().unwrap_or(out.item.body);
        let known = variables(out.source, out.source.code_within(function));
        self.on_flush.iter().filter(move |handler| {
            let mut own = BTreeSet::from_iter(handler.binding.clone());
            let declared = handler
                .nodes()
                .filter_map(|it| field(it, "declarator").or(field(it, "pattern")));
            own.extend(variables(handler.source, declared));
            let needed = variables(handler.source, handler.nodes());
            needed
                .iter()
                .all(|it| known.contains(it) || own.contains(it))
        })
    }

    /// Where a restart copies a whole struct, each of its fields is cleared again in turn.
    fn lose_fields(&self, node: Node, out: &mut Found) -> Option<()> {
        let source = out.source;
        let lose = |what: &str| format!("lose `{what}` after a restart");
        if ["field_initializer", "initializer_pair"].contains(&node.kind()) {
            let name = source.one_line(field(node, "field").or(field(node, "designator"))?);
            let with = if source.is_rust {
                "Default::default()"
            } else {
                "0"
            };
            let value = field(node, "value").filter(|it| !it.kind().ends_with("literal"))?;
            out.replace(
                value,
                Shape::Expression,
                with.to_owned(),
                Genre::Restore,
                lose(&name),
            );
        }
        let action = node
            .named_child(0)
            .filter(|_| node.kind() == "expression_statement")?;
        let (target, is_pointer) = match source.callee(action).as_deref() {
            Some("memcpy" | "memmove") => (*children(field(action, "arguments")?).first()?, true),
            Some("clone_from") => (field(field(action, "function")?, "value")?, false),
            _ => (
                field(action, "left").filter(|_| action.kind() == "assignment_expression")?,
                false,
            ),
        };
        let text = source.one_line(target);
        let prefix = match (text.strip_prefix('&'), text.strip_prefix('*')) {
            (Some(place), _) => format!("{place}."),
            (_, Some(pointer)) if source.is_rust => format!("{pointer}."),
            (_, Some(pointer)) => format!("{pointer}->"),
            _ if is_pointer => format!("{text}->"),
            _ => format!("{text}."),
        };
        for name in self.fields.get(&*source.last_name(target)?)? {
            let (place, statement) = (format!("{prefix}{name}"), source.one_line(node));
            let with = match source.is_rust {
                true => format!("{statement} {place} = Default::default();"),
                false => format!("{{ {statement} memset(&{place}, 0, sizeof {place}); }}"),
            };
            out.replace(node, Shape::Statements, with, Genre::Restore, lose(&place));
        }
        Some(())
    }
}

fn early(write: Node, out: &Found) -> String {
    format!("send before {} is flushed", out.source.quote(write))
}

/// `b` and `c` in `a.b.c`, unless that is a method.
fn field_access(source: &Source, node: Node) -> Option<(String, String)> {
    let is_called = node.parent().and_then(|it| field(it, "function")) == Some(node);
    let owner = field(node, "argument").or(field(node, "value"));
    let owner = owner.filter(|_| node.kind() == "field_expression" && !is_called)?;
    Some((
        source.last_name(owner)?.into(),
        source.text_of(field(node, "field")?).into(),
    ))
}

/// The names in some nodes, but for those of functions, constants and types.
fn variables<'a>(source: &Source, nodes: impl Iterator<Item = Node<'a>>) -> BTreeSet<String> {
    let is_variable = |it: &Node| {
        let is_apart = |parent: Node| {
            field(parent, "function") == Some(*it) || parent.kind() == "scoped_identifier"
        };
        ["identifier", "self"].contains(&it.kind()) && !it.parent().is_some_and(is_apart)
    };
    let names = nodes
        .filter(is_variable)
        .map(|it| source.text_of(it).into_owned());
    names
        .filter(|it| !it.starts_with(char::is_uppercase))
        .collect()
}

impl<'a> Handler<'a> {
    /// The handler that a `case`, an `if` or an arm is, given the event's names in C and in Rust.
    fn at(source: &'a Source, node: Node<'a>, [in_c, in_rust]: [&str; 2]) -> Option<Self> {
        let mut binding = None;
        let mut code = match node.kind() {
            "case_statement" if source.text_of(field(node, "value")?) == in_c => {
                let cases = std::iter::successors(Some(node), Node::next_named_sibling);
                cases.map(statements).find(|it| !it.is_empty())?
            }
            "if_statement"
                if source
                    .one_line(field(node, "condition")?)
                    .replace(' ', "")
                    .contains(&format!("=={in_c}")) =>
            {
                vec![field(node, "consequence")?]
            }
            "match_arm" | "if_expression" => {
                let test = source.one_line(field(node, "pattern").or(field(node, "condition"))?);
                let (_, rest) = test.split_once(&format!("Event::{in_rust}"))?;
                let name = rest
                    .strip_prefix('(')
                    .and_then(|it| Some(it.split_once(')')?.0));
                binding = name
                    .filter(|&it| it != "_" && it != "..")
                    .map(str::to_owned);
                vec![field(node, "value").or(field(node, "consequence"))?]
            }
            _ => return None,
        };
        while let [block] = code[..]
            && block.kind() == "compound_statement"
        {
            code = children(block);
        }
        code.retain(|&it| !is_jump(it));
        Some(Self {
            source,
            code,
            binding,
        })
    }

    fn nodes(&self) -> impl Iterator<Item = Node<'a>> {
        self.code.iter().flat_map(|&it| self.source.code_within(it))
    }

    fn text(&self) -> String {
        Vec::from_iter(self.code.iter().map(|&it| self.source.one_line(it))).join(" ")
    }
}
