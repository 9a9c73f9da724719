//! Runs users' code so that whatever it does, the process survives to report it.

mod call;
mod fault;
mod fenced;
mod isolation;
mod recovery;
mod stack;
mod turn;

pub use call::{
    Guard, JunkSeries, call_within, cmc_guard_abandon, fail, has_failed, is_in_call,
    is_in_users_code, is_overdue, last_callback, on_junk, reported, set_callback, shielded,
};
pub use fault::{Fault, place_of_call};
pub use fenced::{Block, Fenced};
pub use isolation::in_own_process;
pub use recovery::{earlier_crash, is_recovering, is_scout, recovering};
pub use stack::on_stack;
