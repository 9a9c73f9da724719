//! A type for each kind of id, so that one cannot be looked up in the table of another.

use bytemuck::Pod;

/// The number that a table has given to a value. It depends on the order in which workers added
/// values, so no result may depend on it, and it means nothing to another process.
pub trait Id: Pod + Eq {
    #[inline(always)]
    fn of(number: u32) -> Self {
        bytemuck::cast(number)
    }

    #[inline(always)]
    fn number(self) -> u32 {
        bytemuck::cast(self)
    }
}

/// For a table that keeps its ids to itself.
impl Id for u32 {}

/// Defines types of [`Id`]. The default of each is the id of its table's first value.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),+ $(,)?) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name(u32);

        impl $crate::store::Id for $name {}
    )+};
}
pub(crate) use ids;
