//! The canonical encoding: equal values have equal bytes, whatever lies in padding or spare room.

use core::fmt::Debug;
use core::marker::PhantomData;
use core::num::{NonZero, Wrapping};
use core::time::Duration;

use arrayvec::{ArrayString, ArrayVec};

/// A value with one encoding of a fixed size, the same on every platform.
///
/// It can only be derived. The checker keeps values as their encodings and the product does not,
/// so one that lost anything would hide bugs. For a type of another crate, see
/// [`Stored`](crate::Stored).
///
/// Numbers are little-endian, fields lie back to back, and an enum starts with one byte for the
/// position of its variant. Room that a value does not use is zero.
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
            reference, heap memory or cell",
    note = "use `cmc_core::ArrayVec<T, N>` for a `Vec`, map or set, `ArrayString<N>` for a \
            `String`, the value itself for \
            a `Box`, and an index for a reference; on a type of your own, add `#[derive(Data)]`",
    note = "keep a type of another crate as `cmc_core::Stored<T, Repr>`"
)]
pub trait Data: Sized + Debug + Derived {
    /// The length of every value's encoding.
    const SIZE: usize;

    /// The parts that lie back to back in the encoding. Empty unless it is a struct or a tuple.
    #[doc(hidden)]
    const FIELDS: &'static [Field] = &[];

    /// Writes into `SIZE` bytes that are zero.
    #[doc(hidden)]
    fn write(&self, bytes: &mut [u8]);

    /// Reads from `SIZE` bytes.
    #[doc(hidden)]
    fn read(bytes: &[u8]) -> Option<Self>;

    /// Overwrites `bytes` with the encoding.
    ///
    /// # Panics
    ///
    /// If their length is not [`SIZE`](Self::SIZE).
    #[inline]
    fn encode(&self, bytes: &mut [u8]) {
        assert!(bytes.len() == Self::SIZE, "the buffer must hold SIZE bytes");
        bytes.fill(0);
        self.write(bytes);
    }

    /// The value that `bytes` hold, or `None` for a wrong length, tag or count. Never panics.
    #[inline]
    fn decode(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == Self::SIZE).then(|| Self::read(bytes))?
    }
}

/// Seals [`Data`], so that an implementation written by hand does not compile.
///
/// # Safety
///
/// Only this module and the derive macro implement it, for encodings that hold every field.
#[diagnostic::on_unimplemented(
    message = "`Data` for `{Self}` must be derived, not written by hand",
    label = "this encoding could lose information, and so hide bugs from the checker",
    note = "remove the `impl`, and add `#[derive(Data)]` to the type",
    note = "keep a field whose type is from another crate as `cmc_core::Stored<T, Repr>`"
)]
#[allow(unsafe_code)]
pub unsafe trait Derived {}

/// Vouches for an encoding in this module.
macro_rules! derived {
    ($({$($generics:tt)*})? $type:ty) => {
        // SAFETY: each of these encodings holds all that safe code can observe of its value.
        #[allow(unsafe_code)]
        unsafe impl$(<$($generics)*>)? Derived for $type {}
    };
}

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
}

derived!({T: Data, E: Data} Result<T, E>);
impl<T: Data, E: Data> Data for Result<T, E> {
    const SIZE: usize = 1 + largest(&[T::SIZE, E::SIZE]);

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

    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        write_items(self, bytes);
    }

    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        read_items::<T, N>(bytes, N)?.into_inner().ok()
    }
}

/// The fewest bytes that hold any length up to `capacity`.
const fn length_size(capacity: usize) -> usize {
    (usize::BITS - capacity.leading_zeros()).div_ceil(8) as usize
}

derived!({T: Data, const N: usize} ArrayVec<T, N>);
impl<T: Data, const N: usize> Data for ArrayVec<T, N> {
    const SIZE: usize = length_size(N) + N * T::SIZE;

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
}

macro_rules! tuples {
    ($(($($type:ident $index:tt)*))*) => {$(
        derived!({$($type: Data),*} ($($type,)*));
        #[allow(unused, clippy::unused_unit)]
        impl<$($type: Data),*> Data for ($($type,)*) {
            const SIZE: usize = 0 $(+ $type::SIZE)*;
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
        }
    )*};
}
tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4));
