//! `Data` for the types that live on a heap.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;

use crate::data::{Data, Reader, Sink, append, derived};

/// Implements `Data` for a type whose size varies.
macro_rules! varying {
    ($({$($generics:tt)*})? $type:ty, $write:expr, $read:expr) => {
        derived!($({$($generics)*})? $type);
        impl$(<$($generics)*>)? Data for $type {
            // Neither depends on a parameter, so that a type can contain itself.
            const SIZE: usize = 0;
            const IS_FIXED: bool = false;

            fn write(&self, _: &mut [u8]) {
                unreachable!("the type is not fixed")
            }

            fn read(_: &[u8]) -> Option<Self> {
                None
            }

            fn write_varying(&self, sink: &mut dyn Sink) {
                let write: fn(&Self, &mut dyn Sink) = $write;
                write(self, sink);
            }

            fn read_varying(reader: &mut Reader<'_>) -> Option<Self> {
                let read: fn(&mut Reader<'_>) -> Option<Self> = $read;
                read(reader)
            }
        }
    };
}
pub(crate) use varying;

fn write_length(length: usize, sink: &mut dyn Sink) {
    let length = u32::try_from(length).expect("a collection has under 2^32 items");
    append(&length, sink);
}

pub fn write_bytes(bytes: &[u8], sink: &mut dyn Sink) {
    write_length(bytes.len(), sink);
    sink.grow(bytes.len()).copy_from_slice(bytes);
}

pub fn read_bytes<'a>(reader: &mut Reader<'a>) -> Option<&'a [u8]> {
    let length = reader.value::<u32>()?;
    reader.bytes.split_off(..length as usize)
}

/// An item with no bytes is given one, so that the work of decoding is bounded by the input.
fn write_items<I: ExactSizeIterator>(
    items: I,
    sink: &mut dyn Sink,
    write: impl Fn(I::Item, &mut dyn Sink),
) {
    write_length(items.len(), sink);
    for item in items {
        let before = sink.size();
        write(item, sink);
        if sink.size() == before {
            sink.grow(1);
        }
    }
}

/// `len` finds a map or set that has merged two items.
fn read_items<T: Data, All: FromIterator<T>>(
    reader: &mut Reader<'_>,
    len: fn(&All) -> usize,
) -> Option<All> {
    let count = reader.value::<u32>()? as usize;
    let item = |_| {
        let before = reader.bytes.len();
        let item = reader.nested()?;
        if reader.bytes.len() == before {
            reader.value::<u8>()?;
        }
        Some(item)
    };
    let all: Option<All> = (0..count).map(item).collect();
    all.filter(|all| len(all) == count)
}

fn write_entry<K: Data, V: Data>((key, value): (&K, &V), sink: &mut dyn Sink) {
    append(key, sink);
    append(value, sink);
}

varying!(
    String,
    |text, sink| write_bytes(text.as_bytes(), sink),
    |reader| Some(str::from_utf8(read_bytes(reader)?).ok()?.into())
);
varying!(
    Box<str>,
    |text, sink| write_bytes(text.as_bytes(), sink),
    |reader| reader.value::<String>().map(Into::into)
);
varying!(
    {T: Data} Box<T>,
    |value, sink| append::<T>(value, sink),
    |reader| reader.nested().map(Box::new)
);
varying!(
    {T: Data} Box<[T]>,
    |items, sink| write_items(items.iter(), sink, append),
    |reader| reader.value::<Vec<T>>().map(Into::into)
);
varying!(
    {T: Data} Vec<T>,
    |items, sink| write_items(items.iter(), sink, append),
    |reader| read_items::<T, _>(reader, Self::len)
);
varying!(
    {T: Data} VecDeque<T>,
    |items, sink| write_items(items.iter(), sink, append),
    |reader| read_items::<T, _>(reader, Self::len)
);
varying!(
    {T: Data + Ord} BTreeSet<T>,
    |items, sink| write_items(items.iter(), sink, append),
    |reader| read_items::<T, _>(reader, Self::len)
);
varying!(
    {K: Data + Ord, V: Data} BTreeMap<K, V>,
    |map, sink| write_items(map.iter(), sink, write_entry),
    |reader| read_items::<(K, V), _>(reader, Self::len)
);

#[cfg(any(feature = "std", feature = "model"))]
mod hashed {
    use core::hash::{BuildHasher, Hash};
    use std::collections::{HashMap, HashSet};

    use super::*;

    /// Writes the items in the order of their encodings, which equal tables share.
    fn write_sorted<I: Iterator>(
        items: I,
        sink: &mut dyn Sink,
        write: impl Fn(I::Item, &mut dyn Sink),
    ) {
        let mut encodings = Vec::from_iter(items.map(|item| {
            let mut bytes = Vec::new();
            write(item, &mut bytes);
            bytes
        }));
        encodings.sort_unstable();
        write_items(encodings.iter(), sink, |bytes, sink| {
            sink.grow(bytes.len()).copy_from_slice(bytes);
        });
    }

    varying!(
        {T: Data + Eq + Hash, S: BuildHasher + Default} HashSet<T, S>,
        |items, sink| write_sorted(items.iter(), sink, append),
        |reader| read_items::<T, _>(reader, Self::len)
    );
    varying!(
        {K: Data + Eq + Hash, V: Data, S: BuildHasher + Default} HashMap<K, V, S>,
        |map, sink| write_sorted(map.iter(), sink, write_entry),
        |reader| read_items::<(K, V), _>(reader, Self::len)
    );
}
