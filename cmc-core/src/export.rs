//! The one way into a core, which the product and the checker share.

use crate::storage::Storage;
use crate::{Context, Core, Data, Event, NodeId};

/// A core that [`export!`](crate::export) has given entry points.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an exported core",
    note = "implement `Core` for it, and add `cmc_core::export!({Self});` in the same crate"
)]
pub trait Exported: Core {
    /// How the checker keeps a node: [`Flat`](crate::Flat), or on a heap.
    type Storage: Storage<Self>;

    #[doc(hidden)]
    fn enter_init(config: &Self::Config, id: NodeId) -> Self;
    #[doc(hidden)]
    fn enter_init_durable(config: &Self::Config, id: NodeId) -> Self::Durable;
    #[doc(hidden)]
    fn enter_start(&mut self, cx: &mut Context<'_, Self>);
    #[doc(hidden)]
    fn enter_step(&mut self, event: Event<Self>, cx: &mut Context<'_, Self>);
    #[doc(hidden)]
    fn enter_apply(
        config: &Self::Config,
        id: NodeId,
        to: &mut Self::Durable,
        record: &Self::Record,
    );
    #[doc(hidden)]
    fn enter_apply_torn(config: &Self::Config, id: NodeId, to: &mut Self::Durable, bytes: &[u8]);
    #[doc(hidden)]
    fn enter_write_failed(&mut self, record: Self::Record, cx: &mut Context<'_, Self>);
}

/// Applies a record as the disk has it. No encoding starts with another, so a torn one never decodes.
#[inline]
pub fn apply_bytes<C: Exported>(config: &C::Config, id: NodeId, to: &mut C::Durable, bytes: &[u8]) {
    match C::Record::decode(bytes) {
        Some(record) => C::enter_apply(config, id, to, &record),
        None => C::enter_apply_torn(config, id, to, bytes),
    }
}

/// Compiles a [`Core`] once, in its own crate, behind entry points that are never inlined.
///
/// The purity scan starts from them, and both the checker and [`Node`] call them. Name a generic
/// core through a type alias.
///
/// With `export!(MyCore, heap)`, the core may allocate, and its state and durable part need not be
/// [`Data`](crate::Data). That needs the `alloc` feature.
#[macro_export]
macro_rules! export {
    ($core:ident) => {
        const _: () = ::core::assert!(
            <$core as $crate::Data>::IS_FIXED
                && <<$core as $crate::Core>::Durable as $crate::Data>::IS_FIXED
                && <<$core as $crate::Core>::Message as $crate::Data>::IS_FIXED
                && <<$core as $crate::Core>::Record as $crate::Data>::IS_FIXED
                && <<$core as $crate::Core>::Request as $crate::Data>::IS_FIXED
                && <<$core as $crate::Core>::Reply as $crate::Data>::IS_FIXED,
            ::core::concat!(
                "a type of this core holds a `String`, `Box` or collection, which needs a heap; ",
                "write `export!(",
                ::core::stringify!($core),
                ", heap)`, and `heap = true` in the core's table",
            ),
        );
        $crate::export!(@entries $core, $crate::Flat, "");
    };
    ($core:ident, heap) => {
        $crate::export!(@entries $core, $crate::__private::Root<Self>, "_on_heap");
    };
    (@entries $core:ident, $storage:ty, $suffix:literal) => {
        const _: () = ::core::assert!(
            ::core::option_env!("CMC_COMPILING_MODEL").is_none(),
            "a core in a model's file is neither shipped nor scanned; move it to the library",
        );

        impl $crate::Exported for $core {
            type Storage = $storage;

            #[inline(never)]
            #[unsafe(export_name = $crate::__entry_name!($core, "init", $suffix))]
            fn enter_init(config: &Self::Config, id: $crate::NodeId) -> Self {
                <Self as $crate::Core>::init(config, id)
            }

            #[inline(never)]
            #[unsafe(export_name = $crate::__entry_name!($core, "init_durable", $suffix))]
            fn enter_init_durable(config: &Self::Config, id: $crate::NodeId) -> Self::Durable {
                <Self as $crate::Core>::init_durable(config, id)
            }

            #[inline(never)]
            #[unsafe(export_name = $crate::__entry_name!($core, "start", $suffix))]
            fn enter_start(&mut self, cx: &mut $crate::Context<'_, Self>) {
                <Self as $crate::Core>::start(self, cx)
            }

            #[inline(never)]
            #[unsafe(export_name = $crate::__entry_name!($core, "step", $suffix))]
            fn enter_step(
                &mut self,
                event: $crate::Event<Self>,
                cx: &mut $crate::Context<'_, Self>,
            ) {
                <Self as $crate::Core>::step(self, event, cx)
            }

            #[inline(never)]
            #[unsafe(export_name = $crate::__entry_name!($core, "apply", $suffix))]
            fn enter_apply(
                config: &Self::Config,
                id: $crate::NodeId,
                to: &mut Self::Durable,
                record: &Self::Record,
            ) {
                <Self as $crate::Core>::apply(config, id, to, record)
            }

            #[inline(never)]
            #[unsafe(export_name = $crate::__entry_name!($core, "apply_torn", $suffix))]
            fn enter_apply_torn(
                config: &Self::Config,
                id: $crate::NodeId,
                to: &mut Self::Durable,
                bytes: &[u8],
            ) {
                <Self as $crate::Core>::apply_torn(config, id, to, bytes)
            }

            #[inline(never)]
            #[unsafe(export_name = $crate::__entry_name!($core, "write_failed", $suffix))]
            fn enter_write_failed(
                &mut self,
                record: Self::Record,
                cx: &mut $crate::Context<'_, Self>,
            ) {
                <Self as $crate::Core>::write_failed(self, record, cx)
            }
        }
    };
}

/// An entry point's symbol. The version lets a product link two releases of one core, and the
/// suffix tells the purity scan which cores have a heap.
#[doc(hidden)]
#[macro_export]
macro_rules! __entry_name {
    ($core:ident, $function:literal, $suffix:literal) => {
        ::core::concat!(
            "cmc_entry_",
            ::core::env!("CARGO_CRATE_NAME"),
            "_",
            ::core::env!("CARGO_PKG_VERSION_MAJOR"),
            "_",
            ::core::env!("CARGO_PKG_VERSION_MINOR"),
            "_",
            ::core::stringify!($core),
            "_",
            $function,
            $suffix,
        )
    };
}
