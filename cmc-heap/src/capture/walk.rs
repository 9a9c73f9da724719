//! Walks all that a node can reach, marks what is live, and spells out its value as a *key*.
//!
//! Rust copies padding and dead payloads from the stack, so its values are read by their types.
//! Where a type is not known or not understood, every byte counts. C's types cannot be trusted,
//! since any pointer may be cast, so they only serve to find the ignored fields.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::marks::{DATA, IGNORED_SHIFT, Marks, POINTER};
use super::sides::{Byte, Sides, Word};
use crate::WORD;
use crate::arena::{ROOT, Side};
use crate::runs::common_prefix;
use crate::types::{Contents, Ignored, Kind, Memory, Number, Pointer, Type, Types};

/// Deeper values are rare, and would overflow the stack.
const DEEPEST: usize = 1000;

/// How some memory counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Value,
    /// It is kept, and is no part of the value, like a vector's capacity.
    Bookkeeping,
    /// The user has left it out.
    Ignored,
    /// Only its key is wanted, to sort by. Pointers are not followed.
    Sorting,
}

/// What the bytes of a key stand for.
enum Token {
    Data,
    Junk,
    Mixed,
    Pointer,
    Dangling,
    Count,
}

/// A block, or a value in one, that a pointer leads to.
struct Target {
    block: usize,
    /// With an offset, the type of the value there. Without, only what C says of the block.
    of: Option<Arc<Type>>,
    offset: Option<usize>,
    mode: Mode,
}

/// A block, the offset and size of a value in it unless all is meant, and how that counts.
type Visit = (usize, Option<(usize, usize)>, Mode);

pub struct Walk<'a> {
    sides: Sides<'a>,
    types: Option<&'a mut Types>,
    ignored: &'a Ignored,
    pub marks: &'a mut Marks,
    pub key: Vec<u8>,
    /// The blocks that pointers of the value lead to, numbered in the order in which they are met.
    numbers: HashMap<usize, usize>,
    seen: HashSet<Visit>,
    waiting: VecDeque<Target>,
    /// What the pointers in the C block at hand lead to, by their offsets.
    pointees: HashMap<usize, Pointer>,
    /// Whether the value at hand is no part of a struct with a raw pointer, whose numbers may be
    /// lengths that cannot safely be changed.
    is_plainly_owned: bool,
    /// Whether C's pointers hand their types on to their blocks, which takes time.
    pub follows_c_types: bool,
    /// Something that differs between the sides and must not, with its field if that is known.
    /// The innermost name comes first.
    pub divergence: Option<Vec<String>>,
    /// The block and the offset of the first byte that came from an address.
    pub first_computed: Option<(usize, usize)>,
}

impl<'a> Walk<'a> {
    pub fn new(
        sides: Sides<'a>,
        types: Option<&'a mut Types>,
        ignored: &'a Ignored,
        marks: &'a mut Marks,
    ) -> Self {
        marks.clear(sides.blocks().len());
        let (key, numbers, mut seen, waiting, pointees): (_, _, HashSet<_>, _, _) =
            Default::default();
        // The caller walks the root, in its two parts.
        seen.insert((ROOT, None, Mode::Value));
        Self {
            sides,
            types,
            ignored,
            marks,
            key,
            numbers,
            seen,
            waiting,
            pointees,
            is_plainly_owned: true,
            follows_c_types: !ignored.is_empty(),
            divergence: None,
            first_computed: None,
        }
    }

    #[inline]
    fn emit(&mut self, mode: Mode, token: Token, number: usize, bytes: &[u8]) {
        if matches!(mode, Mode::Value | Mode::Sorting) {
            let mut rest = number << 3 | token as usize;
            while rest >= 0x80 {
                self.key.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            self.key.push(rest as u8);
            self.key.extend_from_slice(bytes);
        }
    }

    pub fn count(&mut self, mode: Mode, number: usize) {
        self.emit(mode, Token::Count, 0, &[]);
        self.emit(mode, Token::Count, number, &[]);
    }

    #[inline]
    fn mark(&mut self, block: usize, bytes: Range<usize>, mark: u8, mode: Mode) {
        if mode != Mode::Sorting {
            let mark = mark << (IGNORED_SHIFT * u8::from(mode == Mode::Ignored));
            let marks = self
                .marks
                .of(block, self.sides.arenas[0].bytes_of(block).len());
            marks[bytes].iter_mut().for_each(|it| *it |= mark);
        }
    }

    /// Walks what pointers have led to so far, and so on.
    pub fn finish(&mut self) {
        while let Some(Target {
            block,
            of,
            offset,
            mode,
        }) = self.waiting.pop_front()
        {
            let size = self.sides.blocks()[block].size;
            match of.as_ref().zip(offset) {
                Some((of, offset)) => self.value(of, block, offset, mode, 0),
                None => {
                    self.count(mode, size);
                    self.c_block(block, 0..size, of, mode);
                }
            }
        }
    }

    /// Walks part of a block, which C says is an array of some type.
    pub fn c_block(
        &mut self,
        block: usize,
        Range { mut start, end }: Range<usize>,
        of: Option<Arc<Type>>,
        mode: Mode,
    ) {
        let (size, mut ignored) = (self.sides.blocks()[block].size, Vec::new());
        let of = of
            .filter(|it| (1..=size).contains(&it.size))
            .or_else(|| self.ignored.owner_of_size(size));
        if let Some(of) = of.as_ref().filter(|_| self.follows_c_types) {
            // What is left over may be a flexible array, so only an exact fit is repeated.
            let count = if size.is_multiple_of(of.size) {
                size / of.size
            } else {
                1
            };
            (0..count).for_each(|it| self.survey(of, block, it * of.size, false, &mut ignored));
        }
        for part in ignored
            .into_iter()
            .filter(|it| (start..end).contains(&it.start))
            .collect::<Vec<_>>()
        {
            self.c_bytes(block, start..part.start, of.as_deref(), mode);
            start = part.end.min(end);
            self.bytes(block, part.start..start, Mode::Ignored, true);
        }
        self.c_bytes(block, start..end, of.as_deref(), mode);
        self.pointees.clear();
    }

    /// Finds the pointers and the ignored fields of a C value.
    fn survey(
        &mut self,
        of: &Type,
        block: usize,
        offset: usize,
        is_ignored: bool,
        ignored: &mut Vec<Range<usize>>,
    ) {
        match &of.kind {
            Kind::Number(Number::Signed | Number::Unsigned) if is_ignored => {
                self.add_counter(block, offset, of.size)
            }
            Kind::Pointer(pointer) => _ = self.pointees.insert(offset, *pointer),
            Kind::Array(element, count) => {
                (0..*count).for_each(|it| {
                    self.survey(
                        element,
                        block,
                        offset + it * element.size,
                        is_ignored,
                        ignored,
                    )
                });
            }
            _ => {
                for member in of.members() {
                    let (start, is_named) = (offset + member.offset, self.ignored.has(of, member));
                    ignored
                        .extend((is_named && !is_ignored).then(|| start..start + member.of.size));
                    self.survey(&member.of, block, start, is_ignored || is_named, ignored);
                }
            }
        }
    }

    pub fn add_counter(&mut self, block: usize, offset: usize, len: usize) {
        if !self.marks.counters.contains(&[block, offset, len]) {
            self.marks.counters.push([block, offset, len]);
        }
    }

    /// Walks bytes of no known type. With `follows`, the whole block behind each pointer is walked
    /// too. Returns the least innocent reason for which the sides differ, with its offset.
    pub fn bytes(
        &mut self,
        block: usize,
        Range { mut start, end }: Range<usize>,
        mode: Mode,
        follows: bool,
    ) -> (Byte, usize) {
        let [rising, falling] = self.sides.bytes(block).map(|it| &it[..end]);
        let (mut worst, mut junk) = ((Byte::Junk, 0), 0);
        while start < end {
            let same = common_prefix(&rising[start..], &falling[start..]);
            // A pointer's lowest bytes may be the same by chance.
            let mut starts =
                (start + same).saturating_sub(WORD - 1).max(start)..(start + same + 1).min(end);
            let word =
                starts.find_map(
                    |at| match self.sides.classify([&rising[at..], &falling[at..]]) {
                        _ if start + same == end => None,
                        Word::Other => None,
                        word => Some((at, word)),
                    },
                );
            let data = start..word.as_ref().map_or(start + same, |it| it.0);
            let byte = (word.is_none() && data.is_empty()).then(|| self.sides.byte(block, start));
            worst = worst.max((byte.unwrap_or(Byte::Junk), start));
            if let Some(byte) = byte.filter(|&it| it != Byte::Mixed) {
                // The last bytes of a run of junk may begin a pointer.
                let pairs = rising[start..].iter().zip(&falling[start..]);
                let run = pairs.take_while(|(a, b)| {
                    byte == Byte::Junk && [**a, **b] == Side::BOTH.map(Side::junk)
                });
                let len = run.count().saturating_sub(2).max(1);
                (junk, start) = (junk + len, start + len);
                continue;
            } else if junk != 0 {
                self.emit(mode, Token::Junk, std::mem::take(&mut junk), &[]);
            }
            if !data.is_empty() {
                self.emit(mode, Token::Data, data.len(), &rising[data.clone()]);
                self.mark(block, data.clone(), DATA, mode);
            }
            start = data.end;
            match word {
                Some((_, Word::Pointer(target, inside))) => {
                    let of = self
                        .pointees
                        .get(&start)
                        .and_then(|it| it.to)
                        .filter(|_| inside == 0);
                    let of = of.zip(self.types.as_mut()).map(|(of, types)| types.get(of));
                    self.pointer(target, inside, mode, follows.then_some((of, None)));
                }
                Some((_, Word::Divergent)) => {
                    worst = (Byte::Computed, start);
                    self.first_computed.get_or_insert((block, start));
                    self.divergence.get_or_insert_default();
                }
                Some(_) => self.emit(mode, Token::Dangling, 0, &[]),
                None if byte.is_none() => continue,
                None => {
                    self.emit(mode, Token::Mixed, 0, &[rising[start], falling[start]]);
                    self.mark(block, start..start + 1, DATA, mode);
                    start += 1;
                    continue;
                }
            }
            self.mark(block, start..start + 1, POINTER, mode);
            start += WORD;
        }
        if junk != 0 {
            self.emit(mode, Token::Junk, junk, &[]);
        }
        worst
    }

    /// Walks bytes of a C value, which may hold anything but a number that came from an address.
    pub fn c_bytes(&mut self, block: usize, bytes: Range<usize>, of: Option<&Type>, mode: Mode) {
        if let (Byte::Computed, offset) = self.bytes(block, bytes, mode, true) {
            self.first_computed.get_or_insert((block, offset));
            let path = self.divergence.get_or_insert_default();
            if path.is_empty() {
                path.extend(of.into_iter().flat_map(|of| of.path_to(offset % of.size)));
            }
        }
    }

    fn pointer(
        &mut self,
        block: usize,
        inside: usize,
        mode: Mode,
        follow: Option<(Option<Arc<Type>>, Option<usize>)>,
    ) {
        let next = self.numbers.len();
        let number = if mode == Mode::Value {
            *self.numbers.entry(block).or_insert(next)
        } else {
            0
        };
        self.emit(mode, Token::Pointer, number, &[]);
        self.emit(mode, Token::Pointer, inside, &[]);
        if let Some((of, offset)) = follow.filter(|_| mode != Mode::Sorting) {
            let value = offset.zip(of.as_ref().map(|it| it.size));
            if self.seen.insert((block, value, mode)) {
                self.waiting.push_back(Target {
                    block,
                    of,
                    offset,
                    mode,
                });
            }
        }
    }

    /// Walks a Rust value.
    pub fn value(&mut self, of: &Type, block: usize, offset: usize, mode: Mode, depth: usize) {
        let (place, all) = (offset..offset + of.size, self.sides.bytes(block));
        let bytes = all.map(|it| &it[place.clone()]);
        match &of.kind {
            _ if of.size == 0 => {}
            Kind::Number(number) => {
                if self.bytes(block, place, mode, true).0 != Byte::Junk && mode != Mode::Sorting {
                    self.divergence.get_or_insert_default();
                } else if mode == Mode::Ignored
                    && matches!(number, Number::Signed | Number::Unsigned)
                    && bytes[0] == bytes[1]
                    && self.is_plainly_owned
                {
                    self.add_counter(block, offset, of.size);
                }
            }
            Kind::Pointer(Pointer {
                to: Some(to),
                is_safe,
            }) if let (Word::Pointer(target, inside), Some(types)) =
                (self.sides.classify(bytes), &mut self.types) =>
            {
                let (to, size) = (types.get(*to), self.sides.blocks()[target].size);
                // A raw pointer is believed if it is to a whole block that has the size of its struct.
                let is_believed = match is_safe {
                    true => inside + to.size <= size,
                    false => {
                        (inside, to.size) == (0, size)
                            && matches!(to.kind, Kind::Struct(..) | Kind::Variants(..))
                    }
                };
                self.mark(block, offset..offset + 1, POINTER, mode);
                self.pointer(
                    target,
                    inside,
                    mode,
                    Some(if is_believed {
                        (Some(to), Some(inside))
                    } else {
                        (None, None)
                    }),
                );
            }
            Kind::Array(element, count)
                if depth < DEEPEST && !matches!(element.kind, Kind::Number(_)) =>
            {
                (0..*count).for_each(|it| {
                    self.value(element, block, offset + it * element.size, mode, depth + 1)
                });
            }
            Kind::Variants(..)
                if let [Some((variant, tag)), Some((other, _))] =
                    bytes.map(|it| of.variant(it))
                    && std::ptr::eq(variant, other)
                    && variant.offset + variant.of.size <= of.size
                    && depth < DEEPEST =>
            {
                match tag {
                    Some(tag) => {
                        _ = self.bytes(
                            block,
                            offset + tag.offset..offset + tag.offset + tag.of.size,
                            mode,
                            false,
                        )
                    }
                    None => self.count(mode, 0),
                }
                self.value(&variant.of, block, offset + variant.offset, mode, depth + 1);
            }
            Kind::Struct(..) if depth < DEEPEST => {
                self.structure(of, block, offset, mode, depth + 1)
            }
            _ => _ = self.bytes(block, place, mode, true),
        }
    }

    fn structure(&mut self, of: &Type, block: usize, offset: usize, mode: Mode, depth: usize) {
        let (sides, at) = (self.sides, self.sides.blocks()[block].start + offset);
        let bookkeeping = if mode == Mode::Value {
            Mode::Bookkeeping
        } else {
            mode
        };
        if let Some(contents) = self
            .types
            .as_mut()
            .and_then(|types| Contents::of(types, &sides, of, at))
        {
            return self.container(&contents, of, mode, depth);
        }
        // A pointer to a slice or a trait object has the type of a pointer to one element.
        if of
            .members()
            .iter()
            .any(|it| ["data_ptr", "vtable"].contains(&&*it.name))
        {
            self.bytes(block, offset..offset + of.size, mode, true);
            return;
        }
        let name = of.base_name();
        let is_counted = ["ArcInner", "RcInner", "RcBox"].contains(&name);
        let is_dropped =
            is_counted && of.find("strong").and_then(|it| sides.word(at + it.0)) == Some(0);
        let has_raw_pointer = |it: &Type| {
            matches!(
                it.kind,
                Kind::Pointer(Pointer { is_safe: false, .. }) | Kind::Bytes
            ) || it.base_name() == "NonNull"
        };
        let was_plainly_owned = self.is_plainly_owned;
        self.is_plainly_owned &=
            mode != Mode::Ignored || !of.members().iter().any(|it| has_raw_pointer(&it.of));
        for member in of.members() {
            let (start, is_count) = (
                offset + member.offset,
                is_counted && ["strong", "weak"].contains(&&*member.name),
            );
            let had_divergence = self.divergence.is_some();
            if is_count || ["RandomState", "CachedSize"].contains(&name) {
                if mode != Mode::Sorting {
                    self.bytes(block, start..start + member.of.size, bookkeeping, true);
                }
            } else if self.ignored.has(of, member) {
                if mode != Mode::Sorting {
                    self.value(&member.of, block, start, Mode::Ignored, depth);
                }
            } else if !is_dropped {
                self.value(&member.of, block, start, mode, depth);
            }
            if let Some(path) = self.divergence.as_mut().filter(|_| !had_divergence) {
                path.push(member.name.clone());
            }
        }
        self.is_plainly_owned = was_plainly_owned;
    }

    fn container(&mut self, contents: &Contents, of: &Type, mode: Mode, depth: usize) {
        let sides = self.sides;
        for &(at, len) in contents
            .bookkeeping
            .iter()
            .filter(|_| mode != Mode::Sorting)
        {
            // `Bytes` has a pointer to its count of references, which no element leads to.
            let (follows, mode) = (
                of.name == "Bytes",
                if mode == Mode::Value {
                    Mode::Bookkeeping
                } else {
                    mode
                },
            );
            if let Some((block, offset)) = sides.locate(at)
                && self.bytes(block, offset..offset + len, mode, follows).0 != Byte::Junk
            {
                self.divergence.get_or_insert_default();
            }
        }
        let width = contents.types.len();
        self.count(mode, contents.vtable.unwrap_or(contents.parts.len()));
        if let Some((at, len)) = contents.bytes {
            self.count(mode, len);
            match sides.locate(at) {
                Some((block, offset)) => _ = self.bytes(block, offset..offset + len, mode, true),
                None if len == 0 => {}
                None => self.emit(
                    mode,
                    Token::Data,
                    len,
                    &sides.rest(at).unwrap_or_default()[..len],
                ),
            }
        }
        let mut elements = Vec::from_iter(contents.parts.chunks(width));
        if contents.is_unordered
            && matches!(mode, Mode::Value | Mode::Sorting)
            && elements.len() > 1
        {
            elements.sort_by_cached_key(|element| {
                let start = self.key.len();
                self.element(contents, element, Mode::Sorting, depth);
                self.key.split_off(start)
            });
        }
        elements
            .into_iter()
            .for_each(|element| self.element(contents, element, mode, depth));
    }

    fn element(&mut self, contents: &Contents, parts: &[usize], mode: Mode, depth: usize) {
        for (of, &at) in contents.types.iter().zip(parts).filter(|it| it.0.size != 0) {
            match self.sides.locate(at) {
                Some((block, offset)) => self.value(of, block, offset, mode, depth),
                // It is a constant of the program.
                None => self.count(mode, at),
            }
        }
    }
}
