//! The form in which each kind of action is defined.

use super::draft::Draft;
use super::parts::{Bodies, Pending};
use super::transition::{Fate, Trigger};
use crate::failure::Broken;
use crate::{Action, ActionKind, Budgets, Net, Run};

/// All that is known of one kind of action.
pub struct Rule {
    pub role: Role,
    /// When it is enabled, if its budget allows.
    pub subject: Subject,
    pub budget: Option<Budget>,
    /// What it does.
    pub take: fn(&mut Draft, Trigger) -> Result<(), Broken>,
    /// Its text in libcmc's traces.
    pub text: fn(Action, &Budgets) -> String,
}

/// What an action means to quiescence and to fair runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It finishes work that is under way. A fair run takes these first.
    Work,
    /// A fair run takes these once no work is under way. One that changes nothing leaves a world
    /// quiescent.
    Timer,
    /// A fair run takes none, and a world in which one is enabled is not quiescent.
    Request,
    /// A fair run takes none, and it does not count against quiescence.
    Fault,
}

/// What an action is on.
pub enum Subject {
    /// A message on offer, from a sender for which the receiver has no pending reset. The operand
    /// is the sender.
    Message { fate: Fate, reads: fn(Net) -> Reads },
    /// The node itself.
    Node {
        /// Every operand is below this.
        operands: u32,
        enabled: fn(&Run, &Bodies, usize, &Pending, u8) -> bool,
        /// Why an action is not enabled.
        obstacle: fn(Action) -> String,
    },
}

/// How much the rule of an action on a message needs to know of that message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    /// The message meets its fate, and nothing else happens.
    Nothing,
    Sender,
    Body,
}

/// How many actions of a kind one behaviour may take, over all nodes.
pub struct Budget {
    /// The word for one such action, and for several. With none, people are not shown the budget.
    pub nouns: Option<[&'static str; 2]>,
    /// The limit on actions with an operand.
    pub quota: fn(&Budgets, u8) -> Quota,
    /// Another kind whose budget each such action spends too.
    pub also: Option<ActionKind>,
}

impl Budget {
    pub const fn new(nouns: [&'static str; 2], quota: fn(&Budgets, u8) -> Quota) -> Option<Self> {
        Some(Self {
            nouns: Some(nouns),
            quota,
            also: None,
        })
    }
}

pub enum Quota {
    Unlimited,
    /// For all operands together.
    Shared(u8),
    /// For this operand alone.
    Own(u8),
}

impl Role {
    /// Whether a fair behaviour must take such an action in the end.
    pub fn is_progress(self) -> bool {
        matches!(self, Self::Work | Self::Timer)
    }
}

impl Rule {
    /// What happens to its message, if it is on one.
    #[inline]
    pub fn fate(&self) -> Option<Fate> {
        match self.subject {
            Subject::Message { fate, .. } => Some(fate),
            Subject::Node { .. } => None,
        }
    }

    /// Every operand is below this.
    pub fn operands(&self) -> u32 {
        match self.subject {
            Subject::Message { .. } => cmc_sys::CMC_MAX_NODES,
            Subject::Node { operands, .. } => operands,
        }
    }
}
