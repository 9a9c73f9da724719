//! A typed core and its properties, presented to the engine as the `CmcModel` of `cmc.h`.

use core::ffi::c_char;
use core::fmt::Display;
use core::marker::PhantomData;
use std::boxed::Box;
use std::ffi::CString;
use std::string::String;
use std::vec::Vec;

use cmc_sys::{CmcCore, CmcModel, CmcProp, CmcPropKind};

use crate::{Core, Data, Exported, NodeId, Rename, RequestId, Settings};

#[allow(unsafe_code)]
mod callbacks;
#[allow(unsafe_code)]
mod foreign;
#[allow(unsafe_code)]
mod library;
#[allow(unsafe_code)]
mod outputs;
#[allow(unsafe_code)]
mod properties;
#[allow(unsafe_code)]
mod symmetry;
#[allow(unsafe_code)]
mod world;

use foreign::Fail;
pub use library::{run_main, state_fields};
pub use properties::{Outcome, judge};
pub use world::{Action, World};

/// A core, the environment that it runs in, and the properties that it must have.
///
/// Each function given here is a plain `fn` or a closure that captures nothing, and depends on
/// its arguments alone. A property returns an [`Outcome`]: a `bool`, or a `Result` that says why.
#[must_use]
pub struct Model<C> {
    core: CmcCore,
    properties: Vec<CmcProp>,
    /// The fields of the model but for its core and its properties.
    model: CmcModel,
    ignored: Vec<String>,
    marker: PhantomData<C>,
}

/// A name as C wants it. Like the model, it lives for as long as the process.
fn leak_name(name: &str) -> *const c_char {
    let name = CString::new(name).expect("a name has no NUL character");
    name.into_raw()
}

impl<C: Exported<Config: Settings>> Model<C> {
    fn with_core(name: &str, core: CmcCore) -> Self {
        Self {
            core: CmcCore {
                name: leak_name(name),
                ..core
            },
            properties: Vec::new(),
            model: CmcModel::default(),
            ignored: Vec::new(),
            marker: PhantomData,
        }
    }

    /// A model of so many nodes, from 1 to 8, with a network, timers, disks, crashes and clients.
    pub fn new<F>(name: &str, _nodes: F) -> Self
    where
        F: Fn(&C::Config) -> NodeId + Copy + Sync + 'static,
    {
        let mut core = callbacks::core::<C>();
        core.nnodes = Some(callbacks::nodes::<C, F>);
        Self::with_core(name, core)
    }

    /// A model of one lone state with no environment, as in a TLA+ specification.
    ///
    /// `actions` lists what may happen in a state, by calling its last argument. Each is a request
    /// of at most 8 bytes, which the core gets as [`Event::Request`](crate::Event::Request).
    pub fn direct<F>(name: &str, _actions: F) -> Self
    where
        F: Fn(&C::Config, &C, &mut dyn FnMut(C::Request)) + Copy + Sync + 'static,
    {
        const {
            let fits = C::Request::IS_FIXED && C::Request::SIZE <= 8;
            assert!(fits, "a direct action has a fixed size of at most 8 bytes");
        }
        let mut core = callbacks::core::<C>();
        core.direct_actions = Some(callbacks::direct_actions::<C, F>);
        core.describe_action = Some(callbacks::describe_action::<C>);
        Self::with_core(name, core)
    }

    /// Says which nodes take requests. By default all do.
    pub fn clients<F>(mut self, _takes_requests: F) -> Self
    where
        F: Fn(&C::Config, NodeId) -> bool + Copy + Sync + 'static,
    {
        self.core.clients = Some(callbacks::node_flag::<C, F>);
        self
    }

    /// Says which nodes may crash. By default all may.
    pub fn crashable<F>(mut self, _may_crash: F) -> Self
    where
        F: Fn(&C::Config, NodeId) -> bool + Copy + Sync + 'static,
    {
        self.core.crashable = Some(callbacks::node_flag::<C, F>);
        self
    }

    /// Says what each node is asked; its requests are numbered from 0. Turns on the request log.
    pub fn requests<F>(mut self, _request: F) -> Self
    where
        F: Fn(&C::Config, NodeId, RequestId) -> C::Request + Copy + Sync + 'static,
    {
        self.core.request = Some(callbacks::request::<C, F>);
        self
    }

    /// Gives each node a class, for a check that has `symmetry = true`. Nodes of one class are
    /// interchangeable, but for class 0, whose nodes stay in place.
    pub fn symmetry<F>(mut self, _classes: F) -> Self
    where
        F: Fn(&C::Config) -> Vec<u8> + Copy + Sync + 'static,
        C: Rename + Core<Durable: Rename, Message: Rename, Record: Rename, Reply: Rename>,
    {
        self.core.symmetry = Some(symmetry::classes::<C, F>);
        self.core.permute = Some(symmetry::permute::<C>);
        self.core.permute_bytes = Some(symmetry::permute_bytes::<C>);
        self
    }

    /// Gives the line that a trace shows for a node. By default a flat core is shown with `Debug`,
    /// and the fields of a heap core are named from debug information.
    pub fn describe<F, R>(mut self, _describe: F) -> Self
    where
        F: Fn(&C) -> R + Copy + Sync + 'static,
        R: Display,
    {
        self.core.describe = Some(callbacks::describe_with::<C, F, R>);
        self
    }

    /// Leaves fields of a heap core, each written as `Type.field`, out of a state's identity. The
    /// checker tests that they steer nothing.
    pub fn ignore(mut self, fields: &[&str]) -> Self {
        self.ignored.extend(fields.iter().map(|&it| it.into()));
        self
    }

    /// Lets a heap core leave memory behind that nothing points to.
    pub fn allow_leaks(mut self) -> Self {
        self.core.allow_leaks = true;
        self
    }

    /// Keeps a value that is part of the world and that no node sees, for properties to read with
    /// [`World::history_variable`]. `update` changes it after each action.
    ///
    /// It starts as the value whose encoding is zeros: 0, `false`, `None`, an empty `ArrayVec` or an
    /// enum's first variant. A model has one, so make it a struct to keep several things.
    pub fn history_variable<H: Data>(
        self,
        update: impl Fn(&World<C>, &Action<C>, &World<C>, &mut H) + Copy + Sync + 'static,
    ) -> Self {
        const {
            assert!(
                H::IS_FIXED && H::SIZE > 0,
                "a history variable has a fixed size, above 0"
            )
        };
        assert!(
            self.model.history.is_none(),
            "a model has only one history variable"
        );
        assert!(
            H::decode(&std::vec![0; H::SIZE]).is_some(),
            "a history variable starts as zeros, which are no `{}`",
            core::any::type_name::<H>()
        );
        self.with_history(update)
    }

    /// As [`history_variable`](Self::history_variable), for a value that names nodes in a model
    /// that has a [`symmetry`](Self::symmetry).
    pub fn symmetric_history_variable<H: Data + Rename>(
        mut self,
        update: impl Fn(&World<C>, &Action<C>, &World<C>, &mut H) + Copy + Sync + 'static,
    ) -> Self {
        self.model.permute_history = Some(symmetry::permute_history::<H>);
        self.history_variable(update)
    }

    fn with_history<F, H: Data>(mut self, _update: F) -> Self
    where
        F: Fn(&World<C>, &Action<C>, &World<C>, &mut H) + Copy + Sync + 'static,
    {
        self.model.history_size = H::SIZE;
        self.model.describe_history = Some(callbacks::describe_history::<H>);
        self.model.history = Some(properties::update_history::<C, F, H>);
        self
    }

    fn state_property<F, R>(mut self, kind: CmcPropKind, name: &str, _property: F) -> Self
    where
        F: Fn(&World<C>) -> R + Copy + Sync + 'static,
        R: Outcome,
    {
        self.properties.push(CmcProp {
            kind,
            name: leak_name(name),
            state: Some(properties::of_state::<C, F, R>),
            action: None,
        });
        self
    }

    /// Adds a property that is true in every state.
    pub fn invariant<R: Outcome>(
        self,
        name: &str,
        property: impl Fn(&World<C>) -> R + Copy + Sync + 'static,
    ) -> Self {
        self.state_property(cmc_sys::CMC_INV, name, property)
    }

    /// Adds a property that is true in some state, which shows that the search gets that far.
    pub fn witness<R: Outcome>(
        self,
        name: &str,
        property: impl Fn(&World<C>) -> R + Copy + Sync + 'static,
    ) -> Self {
        self.state_property(cmc_sys::CMC_WITNESS, name, property)
    }

    /// Adds a property that is true wherever nothing more can happen.
    pub fn quiescent<R: Outcome>(
        self,
        name: &str,
        property: impl Fn(&World<C>) -> R + Copy + Sync + 'static,
    ) -> Self {
        self.state_property(cmc_sys::CMC_QUIESCENT, name, property)
    }

    /// Adds a property that comes true on every fair behaviour, once faults and requests stop.
    pub fn eventually<R: Outcome>(
        self,
        name: &str,
        property: impl Fn(&World<C>) -> R + Copy + Sync + 'static,
    ) -> Self {
        self.state_property(cmc_sys::CMC_EVENTUALLY, name, property)
    }

    /// Adds a property of every transition: the world before, the action, and the world after.
    pub fn action<F, R>(mut self, name: &str, _property: F) -> Self
    where
        F: Fn(&World<C>, &Action<C>, &World<C>) -> R + Copy + Sync + 'static,
        R: Outcome,
    {
        self.properties.push(CmcProp {
            kind: cmc_sys::CMC_ACTION_PROP,
            name: leak_name(name),
            state: None,
            action: Some(properties::of_action::<C, F, R>),
        });
        self
    }

    /// Has the properties added so far checked whichever others a check selects.
    pub fn always_checked(mut self) -> Self {
        self.model.nalways = self.properties.len() as _;
        self
    }

    /// The model as the engine takes it. A panic in any callback is passed to `fail`.
    #[doc(hidden)]
    pub fn leak(self, fail: Fail) -> &'static CmcModel {
        let mut core = self.core;
        if !self.ignored.is_empty() {
            core.ignore = leak_name(&self.ignored.join(","));
        }
        let are_empty = C::Request::IS_FIXED && C::Request::SIZE == 0;
        assert!(
            are_empty || core.request.is_some() || core.direct_actions.is_some(),
            "the core's requests carry data, so its model must make them with `Model::requests`",
        );
        foreign::report_panics_to(fail);
        Box::leak(Box::new(CmcModel {
            name: core.name,
            core: Box::leak(Box::new(core)),
            nprops: self.properties.len() as _,
            props: self.properties.leak().as_ptr(),
            ..self.model
        }))
    }
}
