//! A model as safe Rust, which is how the reference search sees it.

use cmc_engine::PropertyKind;

/// What a step is told.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Event<'a> {
    Recv { src: usize, body: &'a [u8] },
    Timer(u8),
    Flushed(&'a [u8]),
    Wake(u8),
    Client { number: u8, body: Option<&'a [u8]> },
    Restart,
    Reset { peer: usize },
    Direct(u64),
    Start,
    WriteFailed(&'a [u8]),
}

/// What a step asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    Send {
        dst: usize,
        body: Vec<u8>,
    },
    SetTimer(u8),
    /// A timer and its duration.
    SetTimed(u8, u8),
    CancelTimer(u8),
    Persist(Vec<u8>),
    PersistSync(Vec<u8>),
    Wake(u8),
    Reply {
        request: u8,
        value: u32,
    },
}

/// An entry of the request log.
#[derive(Debug, Hash)]
pub struct Request {
    pub made_after: usize,
    /// Its index in the reply log.
    pub answer: Option<usize>,
}

/// All that a property can see.
#[derive(Debug, Hash)]
pub struct View<'a> {
    pub states: Vec<&'a [u8]>,
    pub requests: Vec<usize>,
    pub replies: Vec<(usize, u32)>,
    /// By node and then by number; empty without a request log.
    pub log: Vec<Request>,
    pub down: Vec<usize>,
    pub cut: Vec<(usize, usize)>,
    /// 0 without a history.
    pub history: u8,
}

/// The sizes of a core, and which optional hooks it has.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub nodes: usize,
    pub state_size: usize,
    pub durable_size: usize,
    pub msg_max: usize,
    pub out_max: usize,
    /// A bit for each node that takes requests.
    pub clients: u8,
    /// A bit for each node that may crash.
    pub crashable: u8,
    pub has_apply_persist: bool,
    pub has_request_log: bool,
    pub direct: bool,
    pub starts: bool,
    pub has_history: bool,
    /// Whether the engine sees the state as linked lists.
    pub on_heap: bool,
    /// If any is not 0, the core claims symmetry.
    pub classes: [u8; 8],
}

impl Shape {
    pub fn is_symmetric(&self) -> bool {
        self.classes != [0; 8]
    }
}

/// A property, which its protocol knows by `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Property {
    pub id: usize,
    pub name: &'static str,
    pub kind: PropertyKind,
}

/// A core with its properties.
pub trait Protocol {
    fn shape(&self) -> Shape;
    fn init(&self, node: usize, state: &mut [u8]);
    fn step(&self, node: usize, state: &mut [u8], event: Event) -> Vec<Output>;
    /// Gets the whole state, so that it can break the durable rule.
    fn apply_persist(&self, state: &mut [u8], record: &[u8]);
    fn holds(&self, id: usize, view: &View) -> bool;
    fn allows(&self, id: usize, before: &View, action: u64, after: &View) -> bool;

    /// A step that may ask for a number below a bound.
    fn step_choosing(
        &self,
        node: usize,
        state: &mut [u8],
        event: Event,
        _choose: &mut dyn FnMut(usize) -> usize,
    ) -> Vec<Output> {
        self.step(node, state, event)
    }

    /// Whether any step does.
    fn chooses(&self) -> bool {
        false
    }

    fn history(&self, _before: &View, _action: u64, _after: &View) -> u8 {
        0
    }

    fn permute(&self, _to: &[u8], _state: &mut [u8]) {}

    fn permute_body(&self, _to: &[u8], _body: &mut [u8]) {}

    fn request(&self, _node: usize, _number: u8) -> Vec<u8> {
        Vec::new()
    }

    /// `None` stands for a negative count.
    fn direct_actions(&self, _state: &[u8]) -> Option<Vec<u64>> {
        Some(Vec::new())
    }
}
