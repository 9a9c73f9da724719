//! The parts that a world is made of, each interned in a table of its own.

mod bodies;
mod calls;
mod channels;
mod classes;
mod clocks;
mod locals;
mod logs;
mod steps;

pub use bodies::{Bodies, BodyId};
pub use calls::{Emitted, Input, OutputsId, StateId, next_answers, order_sends};
pub use channels::{ChannelId, Channels, Entry};
pub use clocks::{ClockOp, ClockOpsId, Clocks, ZoneId};
pub use locals::{Local, Locals, Mark, Pending, Reception, VisibleId, bits};
pub use logs::{AppendId, LogEntry, LogId, Logged, Logs};
pub use steps::{Stepper, Steps};
