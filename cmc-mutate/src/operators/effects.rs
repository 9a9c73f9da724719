//! Which code sends, writes or sets timers, as far as its names tell.

use std::collections::HashMap;

use heck::ToSnakeCase;
use tree_sitter::Node;

use crate::Source;
use crate::syntax::Item;

/// A set of the bits below.
pub(super) type Kinds = u8;

pub(super) const SEND: Kinds = 1;
pub(super) const TIMER: Kinds = 2;
/// A write whose end is an event.
pub(super) const WRITE: Kinds = 4;
/// A write that later outputs wait for.
pub(super) const BLOCKING_WRITE: Kinds = 8;
pub(super) const ANY_WRITE: Kinds = WRITE | BLOCKING_WRITE;

/// What each function may do, with all that it calls.
pub(super) struct Effects(HashMap<String, Kinds>);

impl Effects {
    pub fn new(items: &[Item]) -> Self {
        let calls = |item: &Item| Vec::from_iter(names(item.source, item.body));
        let calls = Vec::from_iter(items.iter().map(calls));
        let mut effects = Self(
            items
                .iter()
                .map(|it| (it.bare_name().to_owned(), 0))
                .collect(),
        );
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (item, names) in items.iter().zip(&calls) {
                let kinds = names
                    .iter()
                    .fold(0, |all, name| all | effects.of_name(name));
                let known = effects.0.entry(item.bare_name().to_owned()).or_default();
                has_grown |= kinds & !*known != 0;
                *known |= kinds;
            }
        }
        effects
    }

    pub fn of(&self, source: &Source, node: Node) -> Kinds {
        names(source, node).fold(0, |all, name| all | self.of_name(&name))
    }

    fn of_name(&self, name: &str) -> Kinds {
        let words = name.to_snake_case();
        let has = |wanted: &[&str]| words.split('_').any(|it| wanted.contains(&it));
        let said = match () {
            () if has(&["send", "broadcast", "reply"]) => SEND,
            () if has(&["persist", "fsync"]) => ANY_WRITE,
            () if has(&["timer"]) => TIMER,
            () => 0,
        };
        match (name, self.0.get(name)) {
            ("persist" | "CMC_OUT_PERSIST", _) => WRITE,
            // A library calls what it is given to send and to write, and waits for that.
            (_, None) => said & !WRITE,
            // A core's own `send` often has the name of the one that it calls.
            ("send" | "reply", Some(_)) => SEND,
            (_, Some(&found)) if found & said != 0 => found & said,
            (_, Some(&found)) => found,
        }
    }
}

/// The functions that some code calls, and the kinds of output that it names.
fn names<'a>(source: &'a Source, node: Node<'a>) -> impl Iterator<Item = String> {
    source.code_within(node).filter_map(|it| {
        let text = (it.kind() == "identifier").then(|| source.text_of(it));
        let output = text.filter(|it| it.starts_with("CMC_OUT_"));
        output.or(source.callee(it)).map(String::from)
    })
}
