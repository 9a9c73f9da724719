//! What a core is: a pure function from a state and an event to a new state and outputs.

use core::fmt::{self, Debug};

use crate::Data;

/// A node's number, counted from 0.
pub type NodeId = u8;

/// Names a client's request at one node, so that a reply can say what it answers.
///
/// The checker never gives a node the same one twice, even across crashes. Nor may the glue.
pub type RequestId = u64;

/// One node of a protocol. The implementing type is its state in memory, which a crash loses.
///
/// Use `()` for the types that a protocol has no need of. The state and the durable part must be
/// [`Data`] of a fixed size, unless the core is [exported](crate::export) with `heap`.
pub trait Core: Sized + 'static {
    /// What every node is told at the start. It has a fixed size of at most 256 bytes.
    type Config: Data;
    /// What survives a crash. Only [`apply`](Self::apply) changes it.
    type Durable: Default + 'static;
    /// What nodes send each other. At most 1 MiB.
    type Message: Data;
    /// One write to the disk. At most 1 MiB.
    type Record: Data;
    /// What a client asks. At most 1 MiB.
    type Request: Data;
    /// What a client is told. At most 1 MiB.
    type Reply: Data;

    /// The most outputs that the checker allows one step, from 16 to 4096. A heap core always
    /// has 4096.
    const MAX_OUTPUTS: usize = 16;

    /// Whether each node begins with [`start`](Self::start).
    const STARTS: bool = false;

    /// The state of a process that has just started, be it the first time or after a crash.
    fn init(config: &Self::Config, id: NodeId) -> Self;

    /// The durable part of a node whose disk is empty.
    fn init_durable(_config: &Self::Config, _id: NodeId) -> Self::Durable {
        Self::Durable::default()
    }

    /// The first step of a node that has never run, if [`STARTS`](Self::STARTS) is set. After a
    /// crash, the node gets [`Event::Restart`] instead.
    fn start(&mut self, _cx: &mut Context<'_, Self>) {}

    /// Handles one event.
    fn step(&mut self, event: Event<Self>, cx: &mut Context<'_, Self>);

    /// Changes the durable part by a record that has reached the disk.
    fn apply(config: &Self::Config, id: NodeId, durable: &mut Self::Durable, record: &Self::Record);

    /// Changes the durable part by the first bytes of a record's encoding, which are all that a
    /// crash let reach the disk. Leave it empty if the glue drops such a record by its checksum.
    ///
    /// # Panics
    ///
    /// By default, since only the core's author knows what recovery makes of those bytes.
    fn apply_torn(
        _config: &Self::Config,
        _id: NodeId,
        _durable: &mut Self::Durable,
        _bytes: &[u8],
    ) {
        panic!("a record is torn, and the core has no `Core::apply_torn` to recover from that")
    }

    /// The step after a write has failed, in place of [`Event::Flushed`]. The record is lost. If
    /// the write blocked, so are the outputs that waited for it.
    fn write_failed(&mut self, _record: Self::Record, _cx: &mut Context<'_, Self>) {}
}

/// What a step is told.
#[derive(Clone, PartialEq, Eq)]
pub enum Event<C: Core> {
    /// A message arrived.
    Message {
        /// The sender.
        from: NodeId,
        /// What it sent.
        message: C::Message,
    },
    /// A timer fired, and is no longer set.
    Timer(u8),
    /// The oldest pending record reached the disk, and has been applied to the durable part.
    Flushed(C::Record),
    /// A wake that this node asked for.
    Wake(u8),
    /// A client asks something.
    Request {
        /// What to name in the reply.
        id: RequestId,
        /// What it asks.
        request: C::Request,
    },
    /// The node crashed. Its state is fresh from [`Core::init`]; timers and wakes are gone.
    Restart,
    /// The connection to this peer was reset, and messages on it may be lost.
    ConnectionReset(NodeId),
}

/// What a step asks of its glue. See the methods of [`Context`].
#[derive(Clone, PartialEq, Eq)]
pub enum Output<C: Core> {
    /// Send a message.
    Send {
        /// The receiver.
        to: NodeId,
        /// What to send.
        message: C::Message,
    },
    /// Give [`Event::Timer`] after a while.
    SetTimer(u8),
    /// Forget a timer.
    CancelTimer(u8),
    /// Append a record to the disk, and give [`Event::Flushed`] once it is safe there.
    Persist(C::Record),
    /// Give [`Event::Wake`] soon.
    Wake(u8),
    /// Answer a client.
    Reply {
        /// The request that is answered.
        id: RequestId,
        /// The answer.
        reply: C::Reply,
    },
}

// Derived, these would ask the core itself to be `Debug`.
impl<C: Core> Debug for Event<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message { from, message } => {
                write!(f, "Message {{ from: {from}, message: {message:?} }}")
            }
            Self::Timer(timer) => write!(f, "Timer({timer})"),
            Self::Flushed(record) => write!(f, "Flushed({record:?})"),
            Self::Wake(waiter) => write!(f, "Wake({waiter})"),
            Self::Request { id, request } => {
                write!(f, "Request {{ id: {id}, request: {request:?} }}")
            }
            Self::Restart => write!(f, "Restart"),
            Self::ConnectionReset(peer) => write!(f, "ConnectionReset({peer})"),
        }
    }
}

impl<C: Core> Debug for Output<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Send { to, message } => write!(f, "Send {{ to: {to}, message: {message:?} }}"),
            Self::SetTimer(timer) => write!(f, "SetTimer({timer})"),
            Self::CancelTimer(timer) => write!(f, "CancelTimer({timer})"),
            Self::Persist(record) => write!(f, "Persist({record:?})"),
            Self::Wake(waiter) => write!(f, "Wake({waiter})"),
            Self::Reply { id, reply } => write!(f, "Reply {{ id: {id}, reply: {reply:?} }}"),
        }
    }
}

/// What a step calls, in a product. A closure is enough for a core that has only outputs.
pub trait Glue<C: Core> {
    /// Carries out an output, now or later.
    fn output(&mut self, output: Output<C>);

    /// Gives a random number below `n`, for [`Context::choose`].
    fn choose(&mut self, n: usize) -> usize {
        panic!("the core chooses among {n}, so it needs `Node::step_with` and `Glue::choose`")
    }

    /// Appends a record to the disk, for `Context::persist_sync`. Returns once it is safe there,
    /// and so are the records of all earlier outputs.
    fn persist_sync(&mut self, _record: &C::Record) {
        panic!("the core's write blocks, so it needs `Node::step_with` and `Glue::persist_sync`")
    }

    /// In place of [`persist_sync`](Self::persist_sync), for glue that goes on after a failed
    /// write. Tells whether the record is on the disk. If not, the [`Node`](crate::Node) drops the
    /// step's later outputs, and runs [`Core::write_failed`].
    fn try_persist_sync(&mut self, record: &C::Record) -> bool {
        self.persist_sync(record);
        true
    }

    /// Starts a timer afresh, for [`Context::set_timer_for`]. Once it has run out, the node must
    /// get its [`Event::Timer`] before any other event.
    fn set_timer_for(&mut self, _timer: u8, _duration: u32) {
        panic!(
            "the core's timer has a duration, so it needs `Node::step_with` and `Glue::set_timer_for`"
        )
    }
}

impl<C: Core, F: FnMut(Output<C>)> Glue<C> for F {
    fn output(&mut self, output: Output<C>) {
        self(output);
    }
}

/// What a step may read, and where its outputs go. Outputs take effect in order.
pub struct Context<'a, C: Core> {
    pub(crate) config: &'a C::Config,
    pub(crate) id: NodeId,
    pub(crate) durable: &'a C::Durable,
    pub(crate) glue: &'a mut dyn Glue<C>,
}

impl<'a, C: Core> Context<'a, C> {
    /// The configuration.
    pub fn config(&self) -> &'a C::Config {
        self.config
    }

    /// This node's number.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// What is on the disk. Records that are still pending are not part of it.
    pub fn durable(&self) -> &'a C::Durable {
        self.durable
    }

    /// Sends a message. One to this node itself uses the network like any other.
    pub fn send(&mut self, to: NodeId, message: C::Message) {
        self.glue.output(Output::Send { to, message });
    }

    /// Sets a timer, numbered below 16. To the checker it may fire at any moment.
    pub fn set_timer(&mut self, timer: u8) {
        self.glue.output(Output::SetTimer(timer));
    }

    /// Sets a timer that fires once `duration` has passed on this node's clock, in a unit of the
    /// core's choice. With 0, it is the same as [`set_timer`](Self::set_timer).
    pub fn set_timer_for(&mut self, timer: u8, duration: u32) {
        match duration {
            0 => self.set_timer(timer),
            _ => self.glue.set_timer_for(timer, duration),
        }
    }

    /// Cancels a timer, if it is set.
    pub fn cancel_timer(&mut self, timer: u8) {
        self.glue.output(Output::CancelTimer(timer));
    }

    /// Starts a write. Writes finish in order, and a crash keeps any prefix of those pending, or on
    /// an unordered disk any of them.
    pub fn persist(&mut self, record: C::Record) {
        self.glue.output(Output::Persist(record));
    }

    /// Writes a record, and blocks until it and all earlier writes are on the disk.
    ///
    /// Later outputs and the node's next event wait for it, and a crash may come meanwhile. No
    /// [`Event::Flushed`] follows, and [`durable`](Self::durable) has it from the next step on.
    #[cfg(any(feature = "alloc", feature = "model"))]
    pub fn persist_sync(&mut self, record: C::Record) {
        self.glue.persist_sync(&record);
    }

    /// Gives a number below `n`, which is at least 1. The checker searches every answer, and
    /// allows one step 8 choices with 256 outcomes in all.
    pub fn choose(&mut self, n: usize) -> usize {
        self.glue.choose(n)
    }

    /// Asks for a later step, for a waiter numbered below 8.
    pub fn wake(&mut self, waiter: u8) {
        self.glue.output(Output::Wake(waiter));
    }

    /// Answers a request that this node was given.
    pub fn reply(&mut self, id: RequestId, reply: C::Reply) {
        self.glue.output(Output::Reply { id, reply });
    }
}
