//! Names the fields of a node, through its pointers.

use std::sync::Arc;

use hashbrown::HashSet;

use super::placed::Placed;
use crate::WORD;
use crate::arena::{DANGLING, STATICS};
use crate::process::{Module, Statics};
use crate::types::{Contents, Kind, Memory, Number, Type, Types, unsigned};

/// Past these, a value is shown as `..`.
const DEEPEST: usize = 40;
const MOST_VALUES: usize = 20_000;
const MOST_BYTES: usize = 64;

/// A value for people to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shown {
    /// One with no parts.
    Text(String),
    /// A struct or a map, or a variant with its name.
    Fields(String, Vec<(String, Shown)>),
    /// An array or a list.
    Elements(Vec<Shown>),
}

impl std::fmt::Display for Shown {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Fields(name, fields) => {
                let fields = Vec::from_iter(fields.iter().map(|(name, it)| format!("{name}={it}")));
                write!(f, "{name}{{{}}}", fields.join(" "))
            }
            Self::Elements(all) => write!(
                f,
                "[{}]",
                Vec::from_iter(all.iter().map(Self::to_string)).join(" ")
            ),
        }
    }
}

fn text(text: impl ToString) -> Shown {
    Shown::Text(text.to_string())
}

/// As text if it can be read as such, and otherwise in hexadecimal.
fn of_bytes(bytes: &[u8]) -> Shown {
    let (start, more) = (
        &bytes[..bytes.len().min(MOST_BYTES)],
        if bytes.len() > MOST_BYTES { ".." } else { "" },
    );
    match str::from_utf8(start) {
        Ok(string) if !string.contains(char::is_control) => text(format!("{string:?}{more}")),
        _ => text(format!(
            "<{}{more}>",
            String::from_iter(start.iter().map(|byte| format!("{byte:02x}")))
        )),
    }
}

struct View<'a>(&'a Placed, &'a [Module]);

impl Memory for View<'_> {
    fn rest(&self, address: usize) -> Option<&[u8]> {
        self.0
            .rest(address)
            .or_else(|| self.1.iter().find_map(|it| it.rest(address)))
    }
}

struct Reader<'a> {
    view: &'a View<'a>,
    types: &'a mut Types,
    is_rust: bool,
    /// What has been shown behind a pointer, so that circles end.
    seen: HashSet<(usize, usize)>,
    values: usize,
}

impl Placed {
    pub fn show(&self, types: &mut Types, modules: &[Module], root: &Type, is_rust: bool) -> Shown {
        let (at, view) = (self.root() as usize, &View(self, modules));
        let seen = HashSet::from([(at, root.size)]);
        let shown = Reader {
            view,
            types,
            is_rust,
            seen,
            values: 0,
        }
        .at(root, at, 0);
        match shown {
            // The root of a Rust node holds the durable part and the state.
            Shown::Fields(_, mut parts) if is_rust && parts.len() == 2 => {
                let mut fields = match parts.remove(1) {
                    (_, Shown::Fields(_, fields)) => fields,
                    other => vec![other],
                };
                fields.extend(parts.pop().filter(|it| it.1 != text("()")));
                Shown::Fields(String::new(), fields)
            }
            shown => shown,
        }
    }
}

impl Shown {
    /// Adds a field for each static that the node has changed.
    pub(crate) fn add_statics(
        &mut self,
        placed: &Placed,
        types: &mut Types,
        modules: &[Module],
        statics: &Statics,
        offsets: &[u32],
    ) {
        let (Self::Fields(_, fields), view) = (self, &View(placed, modules)) else {
            return;
        };
        let (mut all, words) = (
            statics.copy.clone(),
            placed
                .rest(placed.blocks[STATICS].start)
                .unwrap_or_default(),
        );
        for (&offset, word) in offsets.iter().zip(words.chunks(WORD)) {
            all[offset as usize..][..WORD].copy_from_slice(word);
        }
        for (name, part) in statics
            .variables
            .iter()
            .filter(|(_, it)| all[it.clone()] != statics.copy[it.clone()])
        {
            let bytes = &all[part.clone()];
            let of = types
                .of_variable(statics.address_of(part.start))
                .filter(|it| it.size == bytes.len());
            let mut reader = Reader {
                view,
                types,
                is_rust: false,
                seen: HashSet::new(),
                values: 0,
            };
            fields.push((
                name.clone(),
                of.map_or_else(|| of_bytes(bytes), |of| reader.value(&of, bytes, 0)),
            ));
        }
    }
}

impl Reader<'_> {
    fn at(&mut self, of: &Type, address: usize, depth: usize) -> Shown {
        match self.view.rest(address).and_then(|it| it.get(..of.size)) {
            _ if of.size == 0 => self.value(of, &[], depth),
            Some(bytes) => self.value(of, bytes, depth),
            None => text("?"),
        }
    }

    fn value(&mut self, of: &Type, bytes: &[u8], depth: usize) -> Shown {
        let (depth, value, unused) = (depth + 1, unsigned(bytes), 128 - 8 * of.size.clamp(1, 16));
        self.values += 1;
        match &of.kind {
            _ if depth > DEEPEST || self.values > MOST_VALUES => text(".."),
            Kind::Number(_) if of.size == 0 => text("()"),
            Kind::Number(Number::Signed) => text((value << unused) as i128 >> unused),
            Kind::Number(Number::Bool) if value < 2 => text(value == 1),
            Kind::Number(Number::Float) if of.size == 4 => text(f32::from_bits(value as u32)),
            Kind::Number(Number::Float) if of.size == 8 => text(f64::from_bits(value as u64)),
            Kind::Number(Number::Character)
                if let Some(it) = char::from_u32(value as u32).filter(|it| !it.is_control()) =>
            {
                text(format!("{it:?}"))
            }
            Kind::Number(_) => text(value),
            Kind::Bits(bits) => text((value % (1 << bits.end)) >> bits.start),
            Kind::Names(names) => names
                .iter()
                .find(|it| it.0 << unused == value << unused)
                .map_or(text(value), |it| text(&it.1)),
            Kind::Pointer(pointer) => {
                let to = pointer.to.map(|it| self.types.get(it));
                self.behind(to.filter(|it| it.size != 0), value as usize, depth)
            }
            Kind::Array(element, _)
                if matches!(element.kind, Kind::Number(Number::Character)) && element.size == 1 =>
            {
                of_bytes(bytes.split(|&it| it == 0).next().unwrap_or_default())
            }
            Kind::Array(element, _) if element.size != 0 => Shown::Elements(
                bytes
                    .chunks_exact(element.size)
                    .map(|it| self.value(element, it, depth))
                    .collect(),
            ),
            Kind::Variants(..) if let Some((variant, _)) = of.variant(bytes) => {
                match self.fields(&variant.of, bytes, depth) {
                    fields if fields.is_empty() => text(&variant.name),
                    mut fields if variant.name == "Some" => fields.remove(0).1,
                    fields => Shown::Fields(variant.name.clone(), fields),
                }
            }
            Kind::Struct(..) => self.structure(of, bytes, depth),
            _ if !self.is_rust && of.size.is_multiple_of(WORD) => self.words(bytes),
            _ => of_bytes(bytes),
        }
    }

    /// A union may hold pointers, whose addresses would differ from run to run.
    fn words(&self, bytes: &[u8]) -> Shown {
        let words = bytes.as_chunks().0.iter().take(MOST_BYTES);
        let show = |&word| match usize::from_ne_bytes(word) {
            word if self.is_address(word) => text("&"),
            word @ 0..10 => text(word),
            word => text(format!("{word:#x}")),
        };
        Shown::Elements(words.map(show).collect())
    }

    fn is_address(&self, word: usize) -> bool {
        let View(placed, modules) = self.view;
        placed.rest(word).is_some()
            || DANGLING.contains(&word)
            || modules.iter().any(|it| it.holds(word))
    }

    fn fields(&mut self, of: &Type, bytes: &[u8], depth: usize) -> Vec<(String, Shown)> {
        let members = of.members().iter().filter(|it| it.of.size != 0);
        Vec::from_iter(members.filter_map(|it| {
            let value = self.value(&it.of, bytes.get(it.offset..)?.get(..it.of.size)?, depth);
            let name = match it.name.trim_start_matches("__") {
                "" => "_",
                name => name,
            };
            Some((name.to_owned(), value))
        }))
    }

    fn structure(&mut self, of: &Type, bytes: &[u8], depth: usize) -> Shown {
        if self.is_rust
            && let Some(contents) = Contents::of(self.types, self.view, of, bytes.as_ptr() as usize)
        {
            return self.container(&contents, depth);
        }
        // These only wrap a value, or hold it beside what no reader needs.
        let inner = match of.base_name() {
            "ArcInner" | "Mutex" | "RwLock" => "data",
            "RcInner" | "RefCell" => "value",
            "HashMap" | "HashSet" if of.members().len() > 1 => "table",
            _ => "",
        };
        let mut fields = self.fields(
            of,
            bytes,
            depth - usize::from(self.is_rust && of.members().len() == 1),
        );
        let is_wrapper = |name: &str| {
            [
                "0", "ptr", "pointer", "value", "v", "vec", "map", "base", "inner",
            ]
            .contains(&name)
        };
        match fields
            .iter()
            .position(|it| it.0 == inner || fields.len() == 1 && is_wrapper(&it.0))
        {
            Some(position) if self.is_rust => fields.swap_remove(position).1,
            _ if fields.is_empty() => text("()"),
            _ => Shown::Fields(String::new(), fields),
        }
    }

    fn container(&mut self, contents: &Contents, depth: usize) -> Shown {
        if let Some((at, len)) = contents.bytes {
            return of_bytes(&self.view.rest(at).unwrap_or_default()[..len]);
        }
        let parts = contents.parts.iter().zip(contents.types.iter().cycle());
        let mut parts = Vec::from_iter(
            parts
                .take(MOST_VALUES)
                .map(|(&at, of)| self.at(of, at, depth)),
        );
        if contents.is_unordered {
            let pair = |it: Shown| match it {
                Shown::Fields(_, pair) if pair.len() == 2 && pair[0].0 == "0" => {
                    Vec::from_iter(pair.into_iter().map(|it| it.1))
                }
                key => vec![key, text("()")],
            };
            parts.sort_by_cached_key(Shown::to_string);
            parts = parts.into_iter().flat_map(pair).collect();
        } else if contents.types.len() == 1 {
            return if contents.vtable.is_some() {
                parts.remove(0)
            } else {
                Shown::Elements(parts)
            };
        }
        let entries = parts.as_chunks().0.iter();
        match entries.clone().all(|[_, value]| *value == text("()")) {
            true => Shown::Elements(entries.map(|[key, _]| key.clone()).collect()),
            false => Shown::Fields(
                String::new(),
                entries
                    .map(|[key, value]| (key.to_string(), value.clone()))
                    .collect(),
            ),
        }
    }

    fn behind(&mut self, to: Option<Arc<Type>>, address: usize, depth: usize) -> Shown {
        let rest = self.view.rest(address);
        let is_owned = self.view.0.rest(address).is_some();
        let is_start = self
            .view
            .0
            .blocks
            .binary_search_by_key(&address, |it| it.start)
            .is_ok();
        // With `typedef void *handle`, a `handle *` may well lead to a struct.
        let words = rest.unwrap_or_default().as_chunks().0.iter();
        let mut words = words.map(|&it| usize::from_ne_bytes(it));
        let is_pointer_or_unset = |it| it == 0 || it == usize::MAX || self.is_address(it);
        let to = to.filter(|to| {
            let is_handle = matches!(to.kind, Kind::Pointer(it) if it.to.is_none());
            self.is_rust || !is_start || !is_handle || words.all(is_pointer_or_unset)
        });
        // C's opaque handles say nothing, but few structs have the size of their block.
        let to = to.or_else(|| {
            self.types
                .only_of_size(rest.filter(|_| is_start && !self.is_rust)?.len())
        });
        match (rest, to) {
            _ if address == 0 => text("null"),
            _ if DANGLING.contains(&address) => text("freed"),
            (Some(bytes), Some(to)) if !self.is_rust && to.name == "char" => {
                of_bytes(bytes.split(|&it| it == 0).next().unwrap_or_default())
            }
            (Some(_), to)
                if !is_owned
                    || !self
                        .seen
                        .insert((address, to.as_ref().map_or(0, |it| it.size))) =>
            {
                text("&")
            }
            (Some(bytes), Some(to))
                if !self.is_rust
                    && is_start
                    && bytes.len() > to.size
                    && bytes.len().is_multiple_of(to.size) =>
            {
                Shown::Elements(
                    bytes
                        .chunks(to.size)
                        .map(|it| self.value(&to, it, depth))
                        .collect(),
                )
            }
            (Some(_), Some(to)) => self.at(&to, address, depth),
            (Some(bytes), None) => text(format!("<{} bytes>", bytes.len())),
            (None, _) => text("&"),
        }
    }
}
