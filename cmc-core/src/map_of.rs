//! A ready-made map with keys and values of any type.

use core::fmt::Debug;
use core::hash::{BuildHasher, BuildHasherDefault, Hash};
use std::collections::BTreeMap;
use std::hash::DefaultHasher;

use crate::sequential::{RegisterOf, Sequential, ValueOp, ValueReply};

/// A key-value map, by default empty. A request is a key and what to do with it.
///
/// `None` is the value of a key that is absent, so writing it removes the key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MapOf<K, V>(pub BTreeMap<K, V>);

impl<K, V> Default for MapOf<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K, V> Sequential for MapOf<K, V>
where
    K: Clone + Debug + Ord + Hash,
    V: Clone + Debug + Eq + Hash,
{
    type Request = (K, ValueOp<Option<V>>);
    type Reply = ValueReply<Option<V>>;

    fn apply(&mut self, (key, op): &Self::Request) -> Self::Reply {
        let mut register = RegisterOf(self.0.remove(key));
        let reply = register.apply(op);
        self.0.extend(register.0.map(|value| (key.clone(), value)));
        reply
    }

    /// Keys that share a hash are checked together, which costs only time.
    fn part((key, _): &Self::Request) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(key)
    }
}
