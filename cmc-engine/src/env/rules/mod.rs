//! The rule of each kind of action. `docs/environment.md` says the same in words.

mod clients;
mod disk;
mod network;
mod network_faults;
mod node_faults;
mod time;

pub use node_faults::kept_writes;

use super::rule::{Role, Rule};
use crate::{Action, ActionKind, Run};

/// Whether an action of a run has a message's index in the network.
pub fn names_a_message(run: &Run, action: Action) -> bool {
    !run.is_direct() && action.kind().is_some_and(ActionKind::has_index)
}

impl ActionKind {
    #[inline]
    pub(crate) fn rule(self) -> &'static Rule {
        match self {
            Self::Deliver => &network::DELIVER,
            Self::Reset => &network::RESET,
            Self::Start => &time::START,
            Self::Fire => &time::FIRE,
            Self::Wake => &time::WAKE,
            Self::Flush => &disk::FLUSH,
            Self::Client => &clients::CLIENT,
            Self::Drop => &network_faults::DROP,
            Self::Dup => &network_faults::DUP,
            Self::Break => &network_faults::BREAK,
            Self::Cut => &network_faults::CUT,
            Self::Partition => &network_faults::PARTITION,
            Self::Heal => &network_faults::HEAL,
            Self::Crash => &node_faults::CRASH,
            Self::Tear => &node_faults::TEAR,
            Self::Fail => &node_faults::FAIL,
            Self::Down => &node_faults::DOWN,
        }
    }

    /// Whether it names a message by its index in the network.
    #[inline]
    pub fn has_index(self) -> bool {
        self.rule().fate().is_some()
    }

    /// Whether it is something that goes wrong.
    pub fn is_fault(self) -> bool {
        self.rule().role == Role::Fault
    }

    /// If it has a budget that people know of, the word for one such action and for several.
    pub fn nouns(self) -> Option<[&'static str; 2]> {
        self.rule().budget.as_ref()?.nouns
    }
}
