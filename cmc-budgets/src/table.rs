//! The table of budgets.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::Timeouts;
use crate::values::*;

/// Calls a macro with the table, followed by any other tokens.
///
/// A row has the field, its type, its key in a manifest, its key in a replay file, its default,
/// its [`Role`](crate::Role) and its description. Replay files list the keys in this order, which starts with
/// libcmc's.
#[macro_export]
macro_rules! with_table {
    ($callback:ident $($rest:tt)*) => {
        $callback! {[
            (clients, u8, "clients", "client", "1", Amount, "Requests for each node that takes them")
            (drops, u8, "drops", "drop", "0", Amount, "Lost messages or connections in one behaviour")
            (dups, u8, "dups", "dup", "0", Amount, "Repeated messages in one behaviour; needs the bag network")
            (crashes, u8, "crashes", "crash", "0", Amount, "Crashes in one behaviour, over all nodes")
            (net_cap, u8, "net-cap", "net", "255", Cap, "Entries in the whole network; passing it is a violation")
            (persist_cap, u8, "persist-cap", "persist", "255", Cap, "Pending writes at one node; passing it is a violation")
            (reply_cap, u8, "reply-cap", "reply", "255", Cap, "Entries in the reply log; passing it is a violation")
            (net, Net, "net", "mode", "fifo", Setting, "Ordered connections, or datagrams in any order")
            (live_steps, NonZeroU32, "live-steps", "live", "1000", Cap, "Steps that a fair run may take to reach its goal")
            (resets, u8, "resets", "resets", "0", Amount, "Connections that are reset in one behaviour, even while idle; needs the fifo network")
            (timeouts, Timeouts, "timeouts", "timeouts", "any", Setting, "Timer firings in one behaviour, over all nodes: a total, or a list with a number for each timer")
            (partitions, u8, "partitions", "partitions", "0", Amount, "Times in one behaviour that the nodes fall into two groups, until the partition heals")
            (downs, u8, "downs", "downs", "0", Amount, "Nodes that stop for good")
            (cuts, u8, "cuts", "cuts", "0", Amount, "Links that lose everything in one direction, for good")
            (disk, Disk, "disk", "disk", "ordered", Setting, "Whether a crash keeps a prefix of the pending writes, or any of them")
            (torn_writes, u8, "torn-writes", "torn-writes", "0", Amount, "Crashes in one behaviour at which a pending write is cut short")
            (sector, Sector, "sector", "sector", "1", Setting, "Bytes that a disk writes whole; a torn write keeps a multiple of it")
            (failed_writes, u8, "failed-writes", "failed-writes", "0", Amount, "Writes in one behaviour that fail and are lost")
            (drift, u16, "drift", "drift", "0", Setting, "Thousandths by which a clock may run fast or slow, for timers that have durations")
            (timing, Timing, "timing", "timing", "timely", Setting, "Whether liveness may assume that an untimed timer waits for the work under way")
        ] $($rest)*}
    };
}

macro_rules! define {
    ([$(($field:ident, $type:ty, $name:literal, $in_replay:literal, $default:literal, $role:ident, $about:literal))*]) => {
        /// A value for each key of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Budgets {
            $(#[doc = $about] pub $field: $type,)*
        }

        /// The defaults of a manifest.
        impl Default for Budgets {
            fn default() -> Self {
                Self { $($field: Value::parse($default).expect("the default is valid"),)* }
            }
        }
    };
}
with_table!(define);

impl Budgets {
    /// The defaults of libcmc, which has low caps.
    pub fn libcmc() -> Self {
        Self {
            net_cap: 8,
            persist_cap: 2,
            reply_cap: 8,
            ..Self::default()
        }
    }

    /// Whether `live-steps` is below its default, which says that each goal must be met that soon.
    pub fn lowers_live_steps(&self) -> bool {
        self.live_steps < Self::default().live_steps
    }

    /// A key that makes no sense beside the others, and why.
    pub fn conflict(&self) -> Option<(&'static str, &'static str)> {
        let rules = [
            (
                self.dups > 0 && self.net == Net::Fifo,
                "dups",
                "needs `net = \"bag\"`: a connection never repeats a message",
            ),
            (
                self.resets > 0 && self.net == Net::Bag,
                "resets",
                "needs `net = \"fifo\"`: a bag has no connections",
            ),
            (
                self.torn_writes > 0 && self.crashes == 0,
                "torn-writes",
                "needs `crashes`: a write is torn only at a crash",
            ),
            (
                self.drift >= 1000,
                "drift",
                "must be below 1000, at which a clock would stand still",
            ),
        ];
        let broken = rules.into_iter().find(|rule| rule.0);
        broken.map(|(_, key, why)| (key, why))
    }
}
