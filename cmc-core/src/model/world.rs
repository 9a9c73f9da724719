//! What properties see, with the core's own types.

use core::ffi::c_void;
use core::fmt::{self, Debug};
use core::marker::PhantomData;
use core::ops::Range;
use std::string::String;
use std::vec::Vec;

use cmc_sys::world::WorldRef;
use cmc_sys::{CmcAction, CmcWorld};

use crate::linearizability::{self, Operation};
use crate::storage::{Storage, decode, load};
use crate::{Answer, Core, Data, Exported, NodeId, Sequential};

/// Every node, and the requests and replies so far. Values are decoded as they are asked for.
pub struct World<'a, C> {
    raw: WorldRef<'a>,
    marker: PhantomData<C>,
}

impl<C: Exported> World<'_, C> {
    #[inline]
    #[track_caller]
    fn node(&self, node: NodeId) -> *const c_void {
        let bytes = self.raw.node(node.into());
        bytes.expect("there is no such node").as_ptr().cast()
    }

    /// A node's state in memory: a `C` or, for a heap core, a `&C`. Panics if there is no such node.
    #[inline]
    #[track_caller]
    pub fn state(&self, node: NodeId) -> <C::Storage as Storage<C>>::State<'_> {
        // SAFETY: the engine keeps a node in place for as long as a property runs.
        unsafe { C::Storage::state(self.node(node)) }
    }

    /// Each node's state in memory.
    #[inline]
    pub fn states(&self) -> impl Iterator<Item = <C::Storage as Storage<C>>::State<'_>> {
        self.nodes().map(|node| self.state(node))
    }

    /// What a node has on its disk: a `C::Durable` or, for a heap core, a reference to it. Panics
    /// if there is no such node.
    #[inline]
    #[track_caller]
    pub fn durable(&self, node: NodeId) -> <C::Storage as Storage<C>>::Durable<'_> {
        // SAFETY: as for `state`.
        unsafe { C::Storage::durable(self.node(node)) }
    }
}

impl<C: Core> World<'_, C> {
    /// # Safety
    ///
    /// `world` must be a world of `C`, unchanged while the result lives.
    #[inline]
    pub(super) unsafe fn from_raw(world: *const CmcWorld) -> Self {
        Self {
            // SAFETY: the caller vouches for it.
            raw: unsafe { WorldRef::from_raw(world) },
            marker: PhantomData,
        }
    }

    /// The configuration.
    #[inline]
    pub fn config(&self) -> C::Config {
        // SAFETY: a world of `C` points at its configuration.
        unsafe { load(self.raw.cfg()) }
    }

    /// The nodes' numbers.
    #[inline]
    pub fn nodes(&self) -> Range<NodeId> {
        0..self.raw.nodes() as NodeId
    }

    /// How many requests a node has been given.
    #[inline]
    pub fn requests(&self, node: NodeId) -> usize {
        self.raw.requests(node.into())
    }

    /// Whether a node has stopped for good. It keeps its last state.
    #[inline]
    pub fn is_down(&self, node: NodeId) -> bool {
        self.raw.is_down(node.into())
    }

    /// Whether all that one node sends to another is lost for good.
    #[inline]
    pub fn is_cut(&self, from: NodeId, to: NodeId) -> bool {
        self.raw.is_cut(from.into(), to.into())
    }

    /// The value of the model's [history variable](crate::Model::history_variable).
    ///
    /// # Panics
    ///
    /// If the model has none, or one whose size is not that of an `H`.
    #[inline]
    #[track_caller]
    pub fn history_variable<H: Data>(&self) -> H {
        let value = H::decode(self.raw.history());
        value.expect("the model has no `Model::history_variable` of this type")
    }

    /// Every reply so far and the node that gave it, oldest first.
    #[inline]
    pub fn replies(&self) -> impl ExactSizeIterator<Item = (NodeId, C::Reply)> {
        (0..self.raw.reply_count()).map(|index| {
            let reply = self.raw.reply(index).expect("it is below the count");
            (reply.node as NodeId, decode(reply.body))
        })
    }

    /// The request log, by node and then by number.
    ///
    /// # Panics
    ///
    /// If the model has no [`requests`](crate::Model::requests), and so keeps no log.
    #[track_caller]
    pub fn history(&self) -> Vec<Operation<C::Request, C::Reply>> {
        assert!(
            self.raw.has_request_log(),
            "the request log is kept only for a model with `Model::requests`"
        );
        Vec::from_iter(linearizability::history(self.raw).map(|op| op.map(decode, decode)))
    }

    /// Whether the replies are those of `object`, had each request taken effect at one moment
    /// between its start and its reply. Panics as [`history`](Self::history) does.
    #[track_caller]
    pub fn linearizable<S: Sequential>(&self, object: S) -> Result<(), String>
    where
        C::Request: Into<S::Request>,
        C::Reply: Into<S::Reply>,
    {
        self.linearizable_as(object, Into::into, |reply| Answer::Done(reply.into()))
    }

    /// As [`linearizable`](Self::linearizable), where the model says what each request is to the
    /// object, and what each reply means: a result, a refusal or an unknown outcome.
    #[track_caller]
    pub fn linearizable_as<S: Sequential>(
        &self,
        object: S,
        request: impl Fn(C::Request) -> S::Request,
        reply: impl Fn(C::Reply) -> Answer<S::Reply>,
    ) -> Result<(), String> {
        let history = self.history().into_iter();
        linearizability::check_answers(
            &object,
            history.map(|op| op.map(&request, &reply)).collect(),
        )
    }

    #[inline]
    pub(super) fn action(&self, action: CmcAction) -> Action<C> {
        if self.raw.is_direct() {
            return Action::Direct(unpack_action(action));
        }
        let [kind, node, operand, ..] = action.to_be_bytes();
        let (from, to) = (operand, node);
        match kind.into() {
            cmc_sys::CMC_A_DELIVER => Action::Deliver { from, to },
            cmc_sys::CMC_A_DROP | cmc_sys::CMC_A_BREAK => Action::Drop { from, to },
            cmc_sys::CMC_A_DUP => Action::Duplicate { from, to },
            cmc_sys::CMC_A_FIRE => Action::Fire(node, operand),
            cmc_sys::CMC_A_FLUSH => Action::Flush(node),
            cmc_sys::CMC_A_WAKE => Action::Wake(node, operand),
            cmc_sys::CMC_A_CLIENT => Action::Request(node),
            cmc_sys::CMC_A_CRASH => Action::Crash(node),
            cmc_sys::CMC_A_RESET => Action::Reset(node, operand),
            cmc_sys::CMC_A_START => Action::Start(node),
            cmc_sys::CMC_A_TEAR => Action::Tear(node),
            cmc_sys::CMC_A_FAIL => Action::FailWrite(node),
            cmc_sys::CMC_A_DOWN => Action::Down(node),
            cmc_sys::CMC_A_CUT => Action::Cut {
                from: node,
                to: operand,
            },
            cmc_sys::CMC_A_PARTITION => Action::Partition(operand),
            cmc_sys::CMC_A_HEAL => Action::Heal,
            kind => panic!("this version of cmc-core knows no action of kind {kind}"),
        }
    }
}

/// What the environment did in one transition.
#[non_exhaustive]
#[allow(missing_docs, reason = "`from` and `to` need no words")]
pub enum Action<C: Core> {
    /// Handed a message to its receiver.
    Deliver { from: NodeId, to: NodeId },
    /// Lost a message or, on the fifo network, the connection.
    Drop { from: NodeId, to: NodeId },
    /// Repeated a message.
    Duplicate { from: NodeId, to: NodeId },
    /// Fired a node's timer with this number.
    Fire(NodeId, u8),
    /// Completed a node's oldest pending write.
    Flush(NodeId),
    /// Ran a node's waiter with this number.
    Wake(NodeId, u8),
    /// Gave a node a request.
    Request(NodeId),
    /// Crashed and restarted a node, and tore no write. See [`crashed`](Self::crashed).
    Crash(NodeId),
    /// Told the first node that its connection to the second was reset.
    Reset(NodeId, NodeId),
    /// Took an action of a [direct](crate::Model::direct) model.
    Direct(C::Request),
    /// Started a node whose [`start`](Core::start) makes a choice. Other starts are no actions.
    Start(NodeId),
    /// Crashed and restarted a node, and cut one of its pending writes short.
    Tear(NodeId),
    /// Failed the write that a flush would have completed.
    FailWrite(NodeId),
    /// Stopped a node for good.
    Down(NodeId),
    /// Made one direction of a link lose everything for good.
    Cut { from: NodeId, to: NodeId },
    /// Parted some nodes from node 0 and the rest. Bit `n` is set if node `n` is one of them.
    Partition(u8),
    /// Ended the partition.
    Heal,
}

impl<C: Core> Action<C> {
    /// The node that crashed and restarted, with or without a torn write.
    pub fn crashed(&self) -> Option<NodeId> {
        match *self {
            Self::Crash(node) | Self::Tear(node) => Some(node),
            _ => None,
        }
    }
}

// Derived, this would ask the core itself to be `Debug`.
impl<C: Core> Debug for Action<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Deliver { from, to } => write!(f, "Deliver {{ from: {from}, to: {to} }}"),
            Self::Drop { from, to } => write!(f, "Drop {{ from: {from}, to: {to} }}"),
            Self::Duplicate { from, to } => write!(f, "Duplicate {{ from: {from}, to: {to} }}"),
            Self::Fire(node, timer) => write!(f, "Fire({node}, {timer})"),
            Self::Flush(node) => write!(f, "Flush({node})"),
            Self::Wake(node, waiter) => write!(f, "Wake({node}, {waiter})"),
            Self::Request(node) => write!(f, "Request({node})"),
            Self::Crash(node) => write!(f, "Crash({node})"),
            Self::Reset(node, peer) => write!(f, "Reset({node}, {peer})"),
            Self::Direct(request) => write!(f, "Direct({request:?})"),
            Self::Start(node) => write!(f, "Start({node})"),
            Self::Tear(node) => write!(f, "Tear({node})"),
            Self::FailWrite(node) => write!(f, "FailWrite({node})"),
            Self::Down(node) => write!(f, "Down({node})"),
            Self::Cut { from, to } => write!(f, "Cut {{ from: {from}, to: {to} }}"),
            Self::Partition(group) => write!(f, "Partition({group:#b})"),
            Self::Heal => write!(f, "Heal"),
        }
    }
}

/// A direct action's first byte, an enum's tag, becomes its kind. Kinds count from 1.
const FIRST_KIND: CmcAction = 1 << 56;

#[inline]
pub(super) fn pack_action<T: Data>(request: &T) -> CmcAction {
    let mut bytes = [0; 8];
    request.write(&mut bytes[..T::SIZE]);
    CmcAction::from_be_bytes(bytes).wrapping_add(FIRST_KIND)
}

#[inline]
pub(super) fn unpack_action<T: Data>(action: CmcAction) -> T {
    decode(&action.wrapping_sub(FIRST_KIND).to_be_bytes())
}
