//! Write a protocol core in safe `no_std` Rust, ship it, and model-check it with `cargo cmc`.
//!
//! - A **core** implements [`Core`] over types that derive [`Data`], and is named in [`export!`].
//!   With a heap, its state can be any type, such as a node of another crate.
//! - The product's **glue** drives it through a [`Node`].
//! - A **model** is a [`Model`] with properties over a [`World`], and is named in [`models!`].
//!
//! ```
//! use cmc_core::{Context, Core, Data, Event, Model, Node, NodeId, Output, RequestId};
//!
//! /// Counts requests, and answers each once its count is on disk.
//! #[derive(Data, Debug)]
//! pub struct Counter {
//!     count: u8,
//! }
//!
//! impl Core for Counter {
//!     type Config = ();
//!     type Durable = u8;
//!     type Message = ();
//!     type Record = (RequestId, u8);
//!     type Request = ();
//!     type Reply = u8;
//!
//!     fn init(_: &(), _: NodeId) -> Self {
//!         Self { count: 0 }
//!     }
//!
//!     fn step(&mut self, event: Event<Self>, cx: &mut Context<Self>) {
//!         match event {
//!             Event::Request { id, .. } => {
//!                 self.count += 1;
//!                 cx.persist((id, self.count));
//!             }
//!             Event::Flushed((id, count)) => cx.reply(id, count),
//!             Event::Restart => self.count = *cx.durable(),
//!             _ => {}
//!         }
//!     }
//!
//!     fn apply(_: &(), _: NodeId, durable: &mut u8, record: &(RequestId, u8)) {
//!         *durable = record.1;
//!     }
//! }
//!
//! cmc_core::export!(Counter);
//!
//! // The glue.
//! let mut node = Node::<Counter>::new((), 0);
//! let mut outputs = Vec::new();
//! node.step(Event::Request { id: 7, request: () }, |output| outputs.push(output));
//! assert!(matches!(outputs[..], [Output::Persist((7, 1))]));
//!
//! // The model.
//! let model = Model::<Counter>::new("counter", |_| 1).invariant("CountsRise", |world| {
//!     world.replies().map(|(_, count)| count).is_sorted_by(|a, b| a < b)
//! });
//! ```
#![no_std]
#![deny(unsafe_code)]

// `cargo cmc` turns `model` on without Cargo, and so without the features that it implies.
#[cfg(any(feature = "alloc", feature = "model"))]
extern crate alloc;
extern crate self as cmc_core;
#[cfg(any(feature = "std", feature = "model"))]
extern crate std;

#[cfg(any(feature = "alloc", feature = "model"))]
mod collections;
mod data;
#[cfg(any(feature = "alloc", feature = "model"))]
mod encoded;
mod export;
#[cfg(feature = "model")]
pub mod linearizability;
#[cfg(feature = "model")]
mod map_of;
#[cfg(feature = "model")]
mod model;
mod node;
mod protocol;
mod rename;
mod sequential;
mod settings;
#[allow(unsafe_code)]
mod storage;
mod stored;
#[cfg(any(feature = "alloc", feature = "model"))]
mod writes;

pub use arrayvec::{ArrayString, ArrayVec};
pub use cmc_derive::{Data, Rename, Settings};
pub use data::Data;
#[cfg(any(feature = "alloc", feature = "model"))]
pub use encoded::{Codec, Encoded};
#[cfg(feature = "serde")]
pub use encoded::{Postcard, Serde};
pub use export::Exported;
#[cfg(feature = "model")]
pub use map_of::MapOf;
#[cfg(feature = "model")]
pub use model::{Action, Model, Outcome, World};
pub use node::Node;
pub use protocol::{Context, Core, Event, Glue, NodeId, Output, RequestId};
pub use rename::{Rename, Renaming};
pub use sequential::{Answer, Map, MapOp, Register, RegisterOp, Sequential};
pub use sequential::{RegisterOf, ValueOp, ValueReply};
pub use settings::Settings;
pub use storage::Flat;
pub use stored::Stored;

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::data::{Derived, Field, Reader, Sink, append, largest};
    #[cfg(feature = "model")]
    pub use crate::model::{judge, run_main, state_fields};
    pub use crate::rename::{OfNumbers, as_node};
    pub use crate::storage::Root;
}
