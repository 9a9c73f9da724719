//! The canonical encoding: equal values have equal bytes, whatever lies in padding or spare room.

#[cfg(any(feature = "alloc", feature = "model"))]
use alloc::vec::Vec;
use core::fmt::Debug;
use core::marker::PhantomData;
use core::num::{NonZero, Wrapping};
use core::time::Duration;

use arrayvec::{ArrayString, ArrayVec};

/// A value with one encoding, the same on every platform.
///
/// It can only be derived. The checker keeps values as their encodings and the product does not,
/// so one that lost anything would hide bugs. For a type of another crate, see
/// [`Stored`](crate::Stored) and `Encoded`.
///
/// Numbers are little-endian, fields lie back to back, and an enum starts with one byte for the
/// position of its variant. Room that a value does not use is zero.
///
/// A type that holds a `String`, a `Box` or a collection is not [fixed](Self::IS_FIXED), and its
/// values take only the room that they need. A collection starts with four bytes for its length.
///
/// ```
/// use cmc_core::{ArrayVec, Data};
///
/// #[derive(Data, Debug, PartialEq)]
/// enum Message {
///     Vote(Option<u8>),
///     Append { term: u16, entries: ArrayVec<u8, 2> },
/// }
///
/// let mut bytes = [0xff; Message::SIZE];
/// Message::Vote(Some(4)).encode(&mut bytes);
/// assert_eq!(bytes, [0, 1, 4, 0, 0, 0]);
/// assert_eq!(Message::decode(&bytes), Some(Message::Vote(Some(4))));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a core's state, messages or records",
    label = "has no canonical encoding",
    note = "the checker copies and compares these as bytes, so they can hold no pointer, \
            reference or cell; on a type of your own, add `#[derive(Data)]`",
    note = "the state and `Durable` of a core that is named in `export!(MyCore, heap)` can be any type",
    note = "`String`, `Vec`, `Box` and `BTreeMap` need the `alloc` feature of cmc-core, and \
            `HashMap` needs `std`; without a heap, use `cmc_core::ArrayVec` and `ArrayString`",
    note = "keep a type of another crate as `cmc_core::Serde<T>`, `Encoded<T, Codec>` or \
            `Stored<T, Repr>`"
)]
pub trait Data: Sized + Debug + Derived {
    /// The length of every value's encoding. It means nothing unless the type is fixed.
    const SIZE: usize;

    /// Whether every value's encoding has the same length.
    const IS_FIXED: bool = true;

    /// The parts that lie back to back in the encoding. Empty unless it is a struct or a tuple.
    #[doc(hidden)]
    const FIELDS: &'static [Field] = &[];

    /// Writes into `SIZE` bytes that are zero.
    #[doc(hidden)]
    fn write(&self, bytes: &mut [u8]);

    /// Reads from `SIZE` bytes.
    #[doc(hidden)]
    fn read(bytes: &[u8]) -> Option<Self>;

    /// Takes the place of `write` if the type is not fixed.
    #[doc(hidden)]
    fn write_varying(&self, _sink: &mut dyn Sink) {
        unreachable!("the type is fixed")
    }

    /// Takes the place of `read` if the type is not fixed.
    #[doc(hidden)]
    fn read_varying(_reader: &mut Reader<'_>) -> Option<Self> {
        unreachable!("the type is fixed")
    }

    /// The encoding, for a type of any size.
    #[cfg(any(feature = "alloc", feature = "model"))]
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        append(self, &mut bytes);
        bytes
    }

    /// Overwrites `bytes` with the encoding. It compiles only for a fixed type.
    ///
    /// # Panics
    ///
    /// If their length is not [`SIZE`](Self::SIZE).
    #[inline]
    fn encode(&self, bytes: &mut [u8]) {
        const { assert!(Self::IS_FIXED, "this type's size varies; use `to_bytes`") };
        assert!(bytes.len() == Self::SIZE, "the buffer must hold SIZE bytes");
        bytes.fill(0);
        self.write(bytes);
    }

    /// The value that `bytes` hold, or `None` for a wrong length, tag or count. Never panics.
    ///
    /// It also refuses a key that is repeated, and boxes or collections nested over 128 deep.
    #[inline]
    fn decode(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader { bytes, depth: 0 };
        reader.value().filter(|_| reader.bytes.is_empty())
    }
}

/// Where an encoding of any length goes.
pub trait Sink {
    /// Adds so many zeros, and returns them.
    fn grow(&mut self, count: usize) -> &mut [u8];

    /// How many bytes it holds.
    fn size(&self) -> usize;
}

#[cfg(any(feature = "alloc", feature = "model"))]
impl Sink for Vec<u8> {
    fn grow(&mut self, count: usize) -> &mut [u8] {
        let start = self.len();
        self.resize(start + count, 0);
        &mut self[start..]
    }

    fn size(&self) -> usize {
        self.len()
    }
}

/// Adds a value's encoding to a sink.
#[inline]
pub fn append<T: Data>(value: &T, sink: &mut dyn Sink) {
    if T::IS_FIXED {
        value.write(sink.grow(T::SIZE));
    } else {
        value.write_varying(sink);
    }
}

/// What is left of an encoding.
pub struct Reader<'a> {
    pub(crate) bytes: &'a [u8],
    depth: usize,
}

impl Reader<'_> {
    /// Keeps bytes from a network from overflowing the stack.
    const MAX_DEPTH: usize = 128;

    /// Reads the next value.
    #[inline]
    pub fn value<T: Data>(&mut self) -> Option<T> {
        if T::IS_FIXED {
            T::read(self.bytes.split_off(..T::SIZE)?)
        } else {
            T::read_varying(self)
        }
    }

    /// Reads the next value, through which a type may contain itself.
    pub fn nested<T: Data>(&mut self) -> Option<T> {
        if self.depth == Self::MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = self.value();
        self.depth -= 1;
        value
    }
}

/// Seals [`Data`], so that an implementation written by hand does not compile.
///
/// # Safety
///
/// Only this crate and the derive macro implement it, for encodings that hold every field.
#[diagnostic::on_unimplemented(
    message = "`Data` for `{Self}` must be derived, not written by hand",
    label = "this encoding could lose information, and so hide bugs from the checker",
    note = "remove the `impl`, and add `#[derive(Data)]` to the type",
    note = "keep a field whose type is from another crate as `cmc_core::Stored<T, Repr>`"
)]
#[allow(unsafe_code)]
pub unsafe trait Derived {}

/// Vouches for an encoding in this crate.
macro_rules! derived {
    ($({$($generics:tt)*})? $type:ty) => {
        // SAFETY: each of these encodings holds all that safe code can observe of its value.
        #[allow(unsafe_code)]
        unsafe impl$(<$($generics)*>)? $crate::data::Derived for $type {}
    };
}
#[cfg(any(feature = "alloc", feature = "model"))]
pub(crate) use derived;

/// A named part of an encoding.
#[derive(Debug)]
pub struct Field {
    /// Its name, or its position in a tuple.
    pub name: &'static str,
    /// Its length in bytes.
    pub size: usize,
    /// Its own parts.
    pub fields: &'static [Field],
}

impl Field {
    /// A field of type `T`.
    pub const fn of<T: Data>(name: &'static str) -> Self {
        Self {
            name,
            size: T::SIZE,
            fields: T::FIELDS,
        }
    }
}

/// The largest of some sizes.
pub const fn largest(mut sizes: &[usize]) -> usize {
    let mut largest = 0;
    while let [first, rest @ ..] = sizes {
        if *first > largest {
            largest = *first;
        }
        sizes = rest;
    }
    largest
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        derived!($number);
        impl Data for $number {
            const SIZE: usize = size_of::<Self>();

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                bytes.copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn read(bytes: &[u8]) -> Option<Self> {
                bytes.try_into().ok().map(Self::from_le_bytes)
            }
        }
    )*};
}
numbers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64);

/// Encodes a type as another that it converts to and from.
macro_rules! encode_as {
    ($({$($generics:tt)*})? $type:ty => $stored:ty, $to:expr, $from:expr) => {
        derived!($({$($generics)*})? $type);
        impl$(<$($generics)*>)? Data for $type {
            const SIZE: usize = <$stored>::SIZE;

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                let to: fn(&Self) -> $stored = $to;
                to(self).write(bytes);
            }

            #[inline]
            fn read(bytes: &[u8]) -> Option<Self> {
                <$stored>::read(bytes).and_then($from)
            }
        }
    };
}
encode_as!(bool => u8, |&b| b.into(), |n| (n < 2).then_some(n == 1));
encode_as!(char => u32, |&c| c.into(), char::from_u32);
encode_as!(usize => u64, |&n| n as u64, |n| n.try_into().ok());
encode_as!(isize => i64, |&n| n as i64, |n| n.try_into().ok());
encode_as!(NonZero<u8> => u8, |n| n.get(), Self::new);
encode_as!(NonZero<u16> => u16, |n| n.get(), Self::new);
encode_as!(NonZero<u32> => u32, |n| n.get(), Self::new);
encode_as!(NonZero<u64> => u64, |n| n.get(), Self::new);
encode_as!({T: Data + Copy} Wrapping<T> => T, |n| n.0, |n| Some(Self(n)));
encode_as!(Duration => (u64, u32), |d| (d.as_secs(), d.subsec_nanos()), |(secs, nanos)| {
    (nanos < 1_000_000_000).then(|| Self::new(secs, nanos))
});
encode_as!({const N: usize} ArrayString<N> => ArrayVec<u8, N>, |s| s.bytes().collect(), |bytes| {
    Self::from(str::from_utf8(&bytes).ok()?).ok()
});
encode_as!({T: ?Sized} PhantomData<T> => (), |_| (), |()| Some(Self));

/// Writes a value at an offset.
#[inline]
fn write_at<T: Data>(value: &T, bytes: &mut [u8], offset: usize) {
    value.write(&mut bytes[offset..][..T::SIZE]);
}

/// Reads a value at an offset.
#[inline]
fn read_at<T: Data>(bytes: &[u8], offset: usize) -> Option<T> {
    T::read(&bytes[offset..][..T::SIZE])
}

derived!({T: Data} Option<T>);
impl<T: Data> Data for Option<T> {
    const SIZE: usize = 1 + T::SIZE;
    const IS_FIXED: bool = T::IS_FIXED;

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        if let Some(value) = self {
            bytes[0] = 1;
            write_at(value, bytes, 1);
        }
    }

    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        match bytes[0] {
            0 => Some(None),
            1 => read_at(bytes, 1).map(Some),
            _ => None,
        }
    }

    fn write_varying(&self, sink: &mut dyn Sink) {
        append(&self.is_some(), sink);
        self.iter().for_each(|value| append(value, sink));
    }

    fn read_varying(reader: &mut Reader<'_>) -> Option<Self> {
        match reader.value()? {
            false => Some(None),
            true => reader.value().map(Some),
        }
    }
}

derived!({T: Data, E: Data} Result<T, E>);
impl<T: Data, E: Data> Data for Result<T, E> {
    const SIZE: usize = 1 + largest(&[T::SIZE, E::SIZE]);
    const IS_FIXED: bool = T::IS_FIXED && E::IS_FIXED;

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        bytes[0] = self.is_err().into();
        match self {
            Ok(value) => write_at(value, bytes, 1),
            Err(error) => write_at(error, bytes, 1),
        }
    }

    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        match bytes[0] {
            0 => read_at(bytes, 1).map(Ok),
            1 => read_at(bytes, 1).map(Err),
            _ => None,
        }
    }

    fn write_varying(&self, sink: &mut dyn Sink) {
        append(&self.is_err(), sink);
        match self {
            Ok(value) => append(value, sink),
            Err(error) => append(error, sink),
        }
    }

    fn read_varying(reader: &mut Reader<'_>) -> Option<Self> {
        match reader.value()? {
            false => reader.value().map(Ok),
            true => reader.value().map(Err),
        }
    }
}

#[inline]
fn write_items<T: Data>(items: &[T], bytes: &mut [u8]) {
    for (index, item) in items.iter().enumerate() {
        write_at(item, bytes, index * T::SIZE);
    }
}

#[inline]
fn read_items<T: Data, const N: usize>(bytes: &[u8], count: usize) -> Option<ArrayVec<T, N>> {
    if count > N {
        return None;
    }
    let mut items = ArrayVec::new();
    for index in 0..count {
        items.push(read_at(bytes, index * T::SIZE)?);
    }
    Some(items)
}

derived!({T: Data, const N: usize} [T; N]);
impl<T: Data, const N: usize> Data for [T; N] {
    const SIZE: usize = N * T::SIZE;
    const IS_FIXED: bool = T::IS_FIXED;

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        write_items(self, bytes);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        read_items::<T, N>(bytes, N)?.into_inner().ok()
    }

    fn write_varying(&self, sink: &mut dyn Sink) {
        self.iter().for_each(|item| append(item, sink));
    }

    fn read_varying(reader: &mut Reader<'_>) -> Option<Self> {
        let items: Option<ArrayVec<T, N>> = (0..N).map(|_| reader.value()).collect();
        items?.into_inner().ok()
    }
}

/// The fewest bytes that hold any length up to `capacity`.
const fn length_size(capacity: usize) -> usize {
    (usize::BITS - capacity.leading_zeros()).div_ceil(8) as usize
}

derived!({T: Data, const N: usize} ArrayVec<T, N>);
impl<T: Data, const N: usize> Data for ArrayVec<T, N> {
    const SIZE: usize = length_size(N) + N * T::SIZE;
    const IS_FIXED: bool = T::IS_FIXED;

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        let (length, items) = bytes.split_at_mut(const { length_size(N) });
        length.copy_from_slice(&self.len().to_le_bytes()[..length.len()]);
        write_items(self, items);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        let (length, items) = bytes.split_at(const { length_size(N) });
        let mut count = [0; size_of::<usize>()];
        count[..length.len()].copy_from_slice(length);
        read_items(items, usize::from_le_bytes(count))
    }

    fn write_varying(&self, sink: &mut dyn Sink) {
        append(&(self.len() as u32), sink);
        self.iter().for_each(|item| append(item, sink));
    }

    fn read_varying(reader: &mut Reader<'_>) -> Option<Self> {
        let count = reader.value::<u32>().filter(|&count| count as usize <= N)?;
        (0..count).map(|_| reader.value()).collect()
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt)*))*) => {$(
        derived!({$($type: Data),*} ($($type,)*));
        #[allow(unused, clippy::unused_unit)]
        impl<$($type: Data),*> Data for ($($type,)*) {
            const SIZE: usize = 0 $(+ $type::SIZE)*;
            const IS_FIXED: bool = true $(&& $type::IS_FIXED)*;
            const FIELDS: &'static [Field] = &[$(Field::of::<$type>(stringify!($index))),*];

            #[inline]
            fn write(&self, bytes: &mut [u8]) {
                $(let (head, bytes) = bytes.split_at_mut($type::SIZE);
                self.$index.write(head);)*
            }

            #[inline]
            fn read(mut bytes: &[u8]) -> Option<Self> {
                Some(($($type::read(bytes.split_off(..$type::SIZE)?)?,)*))
            }

            fn write_varying(&self, sink: &mut dyn Sink) {
                $(append(&self.$index, sink);)*
            }

            fn read_varying(reader: &mut Reader<'_>) -> Option<Self> {
                Some(($(reader.value::<$type>()?,)*))
            }
        }
    )*};
}
tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4));
