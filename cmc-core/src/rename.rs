//! Giving nodes other names, which is how the checker counts symmetric states as one.

use core::marker::PhantomData;
use core::num::{NonZero, Wrapping};
use core::time::Duration;

use arrayvec::{ArrayString, ArrayVec};

use crate::NodeId;

/// A permutation of the nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Renaming(pub [NodeId; 8]);

impl Renaming {
    /// The new name of a node. A number that no node can have stays as it is.
    pub fn node(&self, old: NodeId) -> NodeId {
        self.0.get(usize::from(old)).copied().unwrap_or(old)
    }

    /// A set that has a bit for each node. The bits that no node can have stay as they are.
    pub fn bits(&self, old: u128) -> u128 {
        let moved = (0..)
            .zip(self.0)
            .map(|(node, new): (u32, _)| (old >> node & 1) << new);
        moved.sum::<u128>() | old >> self.0.len() << self.0.len()
    }

    /// Moves the item of each node to the position of its new name.
    ///
    /// # Panics
    ///
    /// If only some of the nodes that change places have an item.
    pub fn reorder<T>(&self, items: &mut [T]) {
        let mut to = self.0.map(usize::from);
        for position in 0..to.len().min(items.len()) {
            while to[position] != position {
                let target = to[position];
                assert!(
                    target < items.len(),
                    "a `by_node` field has no item for node {target}"
                );
                items.swap(position, target);
                to.swap(position, target);
            }
        }
    }
}

/// A value in which nodes can be renamed. The checker tests each use, so a mistake is reported and
/// hides no bug.
///
/// A number names no node unless the field that holds it says so:
///
/// | Attribute | The field holds |
/// |---|---|
/// | `#[rename(node)]` | A node's id. It may be in an `Option` or a collection, or be a map's key |
/// | `#[rename(bits)]` | A set with a bit for each node |
/// | `#[rename(by_node)]` | An array or a vector with an item for each node. It can go with one of those above |
/// | `#[rename(skip)]` | A value that names no node, and whose type lacks this trait |
///
/// ```
/// use cmc_core::{NodeId, Rename, Renaming};
///
/// #[derive(Rename, Debug, PartialEq)]
/// struct Replica {
///     term: u8,
///     #[rename(node)]
///     leader: Option<NodeId>,
///     #[rename(bits)]
///     votes: u8,
///     #[rename(by_node)]
///     matched: [u8; 3],
/// }
///
/// let mut replica = Replica { term: 1, leader: Some(1), votes: 0b011, matched: [7, 8, 9] };
/// replica.rename(&Renaming([0, 2, 1, 3, 4, 5, 6, 7]));
/// assert_eq!(replica, Replica { term: 1, leader: Some(2), votes: 0b101, matched: [7, 9, 8] });
/// ```
#[diagnostic::on_unimplemented(
    message = "nodes cannot be renamed in `{Self}`",
    note = "on a type of your own, add `#[derive(Rename)]`",
    note = "if a field names no node, add `#[rename(skip)]` to it"
)]
pub trait Rename {
    /// Replaces each node's name by its new one.
    fn rename(&mut self, to: &Renaming);
}

/// What a field does with the numbers that it holds directly, or in collections.
pub type Numbers = fn(&Renaming, u128) -> u128;

/// For `#[rename(node)]`.
pub fn as_node(to: &Renaming, number: u128) -> u128 {
    NodeId::try_from(number).map_or(number, |node| to.node(node).into())
}

/// A type that `#[rename(node)]` and `#[rename(bits)]` can be on.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not made of unsigned numbers",
    note = "`#[rename(node)]` and `#[rename(bits)]` go on a number, or on a collection of numbers"
)]
pub trait OfNumbers {
    /// Changes each number.
    fn change(&mut self, to: &Renaming, how: Numbers);
}

macro_rules! unsigned {
    ($($number:ty)*) => {$(
        impl OfNumbers for $number {
            fn change(&mut self, to: &Renaming, how: Numbers) {
                *self = how(to, *self as u128) as Self;
            }
        }
    )*};
}
unsigned!(u8 u16 u32 u64 u128 usize);

macro_rules! nameless {
    ($($({$($generics:tt)*})? $type:ty),*) => {$(
        impl$(<$($generics)*>)? Rename for $type {
            fn rename(&mut self, _: &Renaming) {}
        }
    )*};
}
nameless!(
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, bool, char
);
nameless!(NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, Duration, {T} Wrapping<T>);
nameless!({const N: usize} ArrayString<N>, {T: ?Sized} PhantomData<T>);

/// Implements both traits for a container of `T`. `$each` calls a function with each item.
macro_rules! container {
    ({$($generics:tt)*} $type:ty $(where {$($bounds:tt)*})?, $each:expr) => {
        impl<T: Rename, $($generics)*> Rename for $type $(where $($bounds)*)? {
            fn rename(&mut self, to: &Renaming) {
                let each: fn(&mut Self, &Renaming, &dyn Fn(&mut T)) = $each;
                each(self, to, &|item| item.rename(to));
            }
        }

        impl<T: OfNumbers, $($generics)*> OfNumbers for $type $(where $($bounds)*)? {
            fn change(&mut self, to: &Renaming, how: Numbers) {
                let each: fn(&mut Self, &Renaming, &dyn Fn(&mut T)) = $each;
                each(self, to, &|item| item.change(to, how));
            }
        }
    };
    ({$($generics:tt)*} $type:ty) => {
        container!({$($generics)*} $type, |all, _, change| all.iter_mut().for_each(change));
    };
}
container!({} Option<T>);
container!({const N: usize} [T; N]);
container!({const N: usize} ArrayVec<T, N>);
container!({E: Rename} Result<T, E>, |result, to, change| match result {
    Ok(value) => change(value),
    Err(error) => error.rename(to),
});

macro_rules! tuples {
    ($(($($type:ident $index:tt)*))*) => {$(
        impl<$($type: Rename),*> Rename for ($($type,)*) {
            fn rename(&mut self, _to: &Renaming) {
                $(self.$index.rename(_to);)*
            }
        }
    )*};
}
tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4));

#[cfg(any(feature = "alloc", feature = "model"))]
mod on_heap {
    use alloc::boxed::Box;
    use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
    use alloc::string::String;
    use alloc::vec::Vec;
    use core::mem::take;
    #[cfg(any(feature = "std", feature = "model"))]
    use {
        core::hash::{BuildHasher, Hash},
        std::collections::{HashMap, HashSet},
    };

    use super::*;

    /// A key cannot be changed where it lies.
    fn rebuild<All, T>(all: &mut All, change: impl Fn(&mut T))
    where
        All: Default + IntoIterator<Item = T> + FromIterator<T>,
    {
        let changed = take(all).into_iter().map(|mut item| {
            change(&mut item);
            item
        });
        *all = changed.collect();
    }

    fn rebuild_map<All, K, V: Rename>(all: &mut All, to: &Renaming, change: &dyn Fn(&mut K))
    where
        All: Default + IntoIterator<Item = (K, V)> + FromIterator<(K, V)>,
    {
        rebuild(all, |(key, value)| {
            change(key);
            value.rename(to);
        });
    }

    nameless!(String, Box<str>);
    container!({} Box<T>, |value, _, change| change(value));
    container!({} Box<[T]>);
    container!({} Vec<T>);
    container!({} VecDeque<T>);
    container!({} BTreeSet<T> where {T: Ord}, |all, _, change| rebuild(all, change));
    container!({V: Rename} BTreeMap<T, V> where {T: Ord}, rebuild_map);
    #[cfg(any(feature = "std", feature = "model"))]
    container!(
        {S: BuildHasher + Default} HashSet<T, S> where {T: Eq + Hash},
        |all, _, change| rebuild(all, change)
    );
    #[cfg(any(feature = "std", feature = "model"))]
    container!({V: Rename, S: BuildHasher + Default} HashMap<T, V, S> where {T: Eq + Hash}, rebuild_map);
}
