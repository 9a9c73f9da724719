//! The rule of each kind of action. `docs/environment.md` says the same in words.

mod clients;
mod disk;
mod network;
mod network_faults;
mod node_faults;
mod time;

pub use node_faults::kept_writes;

use super::rule::{Role, Rule};
use crate::model::Renaming;
use crate::{Action, ActionKind, Run};

/// Whether an action of a run has a message's index in the network.
pub fn names_a_message(run: &Run, action: Action) -> bool {
    !run.is_direct() && action.kind().is_some_and(ActionKind::has_index)
}

/// The action that does to a renamed world what this one does to the world. Its index is left as it was.
pub fn renamed_action(run: &Run, action: Action, renaming: &Renaming) -> Action {
    use ActionKind::*;
    let (node, operand) = (renaming.node(action.node() as u8), action.operand());
    let kind = action.kind().expect("it is an action of the environment");
    let (node, operand) = match kind {
        Deliver | Drop | Dup | Reset | Cut => (node, renaming.node(operand)),
        Fire | Flush | Wake | Client | Crash | Start | Tear | Fail | Down => (node, operand),
        Break => (
            node.min(renaming.node(operand)),
            node.max(renaming.node(operand)),
        ),
        Partition => match renaming.set(operand) {
            group if group & 1 == 0 => (0, group),
            group => (0, !group & u8::MAX >> (u8::BITS as usize - run.nodes())),
        },
        Heal => (0, 0),
    };
    Action::new(kind, node.into(), operand, action.index())
}

impl ActionKind {
    /// Whether it can call the core.
    pub(crate) fn runs_core(self) -> bool {
        use ActionKind::*;
        !matches!(self, Drop | Dup | Break | Cut | Partition | Heal | Down)
    }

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
