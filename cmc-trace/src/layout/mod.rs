//! Names for the bytes of a C core, from its debug information.
//!
//! The interface passes states and messages as untyped bytes, so nothing says which struct is
//! which. That is inferred from sizes, uses and names. A wrong name would mislead more than
//! none, so bytes stay bytes wherever two types fit.

mod dwarf;
mod shape;

use std::path::Path;
use std::rc::Rc;

use cmc_engine::Run;

use crate::Field;
use crate::value::{Parts, Value};
use dwarf::Candidate;
pub(crate) use shape::hex;
use shape::{Kind, Shape};

const STATE_WORDS: &[&str] = &["state", "node", "replica", "server"];
const CFG_WORDS: &[&str] = &["cfg", "conf", "param", "setting", "option"];
const MESSAGE_WORDS: &[&str] = &["msg", "message", "packet", "pkt", "rpc", "wire", "frame"];
const RECORD_WORDS: &[&str] = &["rec", "wal", "entry", "persist", "journal"];
const REQUEST_WORDS: &[&str] = &["req", "command", "cmd"];
const REPLY_WORDS: &[&str] = &["reply", "response", "result"];

/// What is known of a core's types. By default, nothing is.
#[derive(Debug, Default)]
pub struct Layouts {
    state: Option<Rc<Shape>>,
    durable: Option<Rc<Shape>>,
    /// The other types that might travel as bytes.
    others: Vec<Candidate>,
}

impl Layouts {
    /// Reads the shared library that holds a core. Without debug information, bytes stay bytes.
    pub fn read(library: &Path, run: &Run) -> Self {
        let library = std::fs::read(library).unwrap_or_default();
        let mut others = dwarf::candidates(&library).unwrap_or_default();
        let state = find_state(&others, run.root_size());
        others.retain(|one| Some(&one.shape) != state.as_ref() && !one.is_named(CFG_WORDS));
        let first = state.as_ref().and_then(|state| state.members().first());
        let durable = first.map(|member| Rc::clone(&member.shape));
        let durable =
            durable.filter(|it| it.size == run.durable_size() && !it.members().is_empty());
        Self {
            state,
            durable,
            others,
        }
    }

    /// The fields of a node's state, if its type is known.
    pub fn state_fields(&self) -> Vec<Field> {
        let mut fields = Vec::new();
        if let Some(state) = &self.state {
            state.fields("", 0, &mut fields);
        }
        fields
    }

    pub(crate) fn state(&self, bytes: &[u8]) -> Value {
        match &self.state {
            Some(shape) => shape.read(bytes),
            None => untyped_state(bytes),
        }
    }

    pub(crate) fn message(&self, body: &[u8]) -> String {
        let named = || self.others.iter().filter(|one| one.is_named(MESSAGE_WORDS));
        let outermost = named().filter(|one| !named().any(|other| other.wraps(one)));
        let found = only(named().filter(|one| one.shape.size == body.len()))
            // A core with one type of message may send only as much of it as is in use.
            .or_else(|| only(outermost).filter(|one| one.shape.size > body.len()))
            .or_else(|| self.unnamed(body.len()).filter(|_| named().count() == 0));
        describe(found.map(|one| &*one.shape), body)
    }

    /// `is_image` says that records of the durable part's size were seen to replace it.
    pub(crate) fn record(&self, body: &[u8], is_image: bool) -> String {
        let image = self
            .durable
            .as_deref()
            .filter(|it| is_image && it.size == body.len());
        let named = self.named(RECORD_WORDS, body.len()).map(|one| &*one.shape);
        describe(named.or(image), body)
    }

    pub(crate) fn request(&self, body: &[u8]) -> String {
        let found = self.named(REQUEST_WORDS, body.len());
        describe(found.map(|one| &*one.shape), body)
    }

    pub(crate) fn reply(&self, body: &[u8]) -> String {
        let found = self.named(REPLY_WORDS, body.len());
        describe(found.map(|one| &*one.shape), body)
    }

    fn of_size(&self, size: usize) -> impl Iterator<Item = &Candidate> {
        self.others.iter().filter(move |one| one.shape.size == size)
    }

    fn named(&self, words: &[&str], size: usize) -> Option<&Candidate> {
        let named = self.of_size(size).filter(|one| one.is_named(words));
        only(named.filter(|one| !one.is_named(MESSAGE_WORDS)))
    }

    /// The one type of this size that has no other purpose in sight.
    fn unnamed(&self, size: usize) -> Option<&Candidate> {
        let in_state = |one: &Candidate| self.state.iter().any(|state| one.is_part_of(state));
        let unclaimed = |one: &&Candidate| !one.is_named(RECORD_WORDS) && !in_state(one);
        only(self.of_size(size).filter(unclaimed))
    }
}

impl Candidate {
    fn is_named(&self, words: &[&str]) -> bool {
        let name = self.name.to_lowercase();
        words.iter().any(|word| name.contains(word))
    }

    fn is_part_of(&self, whole: &Shape) -> bool {
        whole.holds(&|part| *part == *self.shape)
    }

    fn wraps(&self, other: &Self) -> bool {
        self.shape != other.shape && other.is_part_of(&self.shape)
    }
}

fn find_state(all: &[Candidate], size: usize) -> Option<Rc<Shape>> {
    let fitting = || all.iter().filter(|one| one.shape.size == size);
    let mut rivals: Vec<_> = fitting()
        .filter(|one| !fitting().any(|other| other.wraps(one)))
        .filter(|one| one.changed || one.is_named(STATE_WORDS))
        .filter(|one| one.beside_event || !one.is_named(CFG_WORDS))
        .filter(|one| one.is_named(STATE_WORDS) || !one.is_named(MESSAGE_WORDS))
        .collect();
    let hints: [fn(&Candidate) -> bool; 2] = [|it| it.beside_event, |it| it.is_named(STATE_WORDS)];
    for hint in hints {
        if rivals.iter().any(|one| hint(one)) {
            rivals.retain(|one| hint(one));
        }
    }
    let state = only(rivals.into_iter())?;
    // Nodes in different roles may each read the same bytes as a struct of their own.
    let is_another_role = |one: &Candidate| {
        (one.handled || one.beside_event && one.is_named(STATE_WORDS))
            && one.shape.size <= size
            && !one.is_named(MESSAGE_WORDS)
            && !one.is_part_of(&state.shape)
    };
    (!all.iter().any(is_another_role)).then(|| Rc::clone(&state.shape))
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

/// A body that starts with an enum reads as `VOTE{term=1}`.
fn describe(shape: Option<&Shape>, body: &[u8]) -> String {
    let Some(shape) = shape.filter(|_| !body.is_empty()) else {
        return hex(body);
    };
    let value = shape.read(body);
    let first = shape.members().first();
    match &value.parts {
        Parts::Fields(fields) if first.is_some_and(|it| matches!(it.shape.kind, Kind::Enum(_))) => {
            let rest = fields.iter().skip(1);
            let rest: Vec<_> = rest
                .map(|(name, it)| format!("{name}={}", it.text))
                .collect();
            format!("{}{{{}}}", fields[0].1.text, rest.join(" "))
        }
        _ => value.text,
    }
}

/// A state as an array named `byte`.
fn untyped_state(bytes: &[u8]) -> Value {
    let byte = Shape::new(1, Kind::Unsigned);
    let array = Shape::new(bytes.len(), Kind::Array(byte)).read(bytes);
    let text = array.text.clone();
    Value {
        parts: Parts::Fields(vec![("byte".to_owned(), array)]),
        ..Value::plain(text)
    }
}
