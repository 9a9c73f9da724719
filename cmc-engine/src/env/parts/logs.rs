//! The *log* is what properties see of a world besides its nodes. It has the model's history, then
//! the nodes that are down and the links that are cut, then the replies and, for a core with a
//! `request` hook, the requests among those.

use bytemuck::{Pod, Zeroable};

use super::BodyId;
use crate::Run;
use crate::failure::Broken;
use crate::store::{Lists, ids};

ids! {
    /// The default has no entries.
    LogId,
    /// What one action adds to the log. The default adds nothing.
    AppendId,
}

/// What an entry says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logged {
    History(BodyId),
    Down { node: u8 },
    Cut { node: u8, peer: u8 },
    Request { node: u8, number: u8 },
    Reply { node: u8, number: u8, body: BodyId },
}

/// A [`Logged`], packed. Entries that no reply comes between are in this order.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LogEntry {
    key: [u8; 4],
    body: BodyId,
}

impl From<Logged> for LogEntry {
    fn from(logged: Logged) -> Self {
        let (key, body) = match logged {
            Logged::History(body) => ([0; 4], body),
            Logged::Down { node } => ([1, node, 0, 0], BodyId::default()),
            Logged::Cut { node, peer } => ([2, node, peer, 0], BodyId::default()),
            Logged::Request { node, number } => ([3, node, number, 0], BodyId::default()),
            Logged::Reply { node, number, body } => ([4, node, number, 0], body),
        };
        Self { key, body }
    }
}

impl LogEntry {
    #[inline]
    pub fn read(&self) -> Logged {
        match (self.key, self.body) {
            ([0, ..], body) => Logged::History(body),
            ([1, node, ..], _) => Logged::Down { node },
            ([2, node, peer, _], _) => Logged::Cut { node, peer },
            ([3, node, number, _], _) => Logged::Request { node, number },
            ([_, node, number, _], body) => Logged::Reply { node, number, body },
        }
    }

    fn is_reply(&self) -> bool {
        matches!(self.read(), Logged::Reply { .. })
    }
}

pub struct Logs {
    pub logs: Lists<LogId, LogEntry>,
    pub appends: Lists<AppendId, LogEntry>,
    reply_cap: usize,
    has_requests: bool,
}

impl Logs {
    pub fn new(run: &Run) -> Self {
        Self {
            logs: Lists::default(),
            appends: Lists::default(),
            reply_cap: run.budgets().reply_cap.into(),
            has_requests: run.has_request_log(),
        }
    }

    /// The log after an action. Not cached.
    pub fn appended(&self, log: LogId, append: AppendId) -> Result<LogId, Broken> {
        let mut entries = self.logs.get(log).to_vec();
        for &entry in self.appends.get(append) {
            let after_replies = entries
                .iter()
                .rposition(LogEntry::is_reply)
                .map_or(0, |it| it + 1);
            let from = match entry.read() {
                Logged::Reply { node, number, .. } => {
                    self.check_reply(&entries, node, number)?;
                    entries.len()
                }
                // Only replies order requests.
                Logged::Request { .. } => after_replies,
                _ => 0,
            };
            let before = entries[from..]
                .iter()
                .take_while(|it| it.key < entry.key)
                .count();
            entries.insert(from + before, entry);
        }
        Ok(self.logs.intern(&entries))
    }

    /// The log of some entries, of which only the replies need be in their places.
    pub fn in_order(&self, entries: &mut [LogEntry]) -> LogId {
        for between_replies in entries.split_mut(LogEntry::is_reply) {
            between_replies.sort_by_key(|it| it.key);
        }
        self.logs.intern(entries)
    }

    /// The same log with another history, if it has one.
    pub fn with_history(&self, log: LogId, history: BodyId) -> LogId {
        match self.logs.get(log) {
            [first, rest @ ..] if matches!(first.read(), Logged::History(_)) => self
                .logs
                .intern(&[&[Logged::History(history).into()], rest].concat()),
            _ => log,
        }
    }

    fn check_reply(&self, entries: &[LogEntry], node: u8, number: u8) -> Result<(), Broken> {
        let cap = self.reply_cap;
        if entries.iter().filter(|entry| entry.is_reply()).count() >= cap {
            return Err(format!("there are more replies than reply-cap {cap}"));
        }
        let problem = entries.iter().rev().find_map(|entry| match entry.read() {
            Logged::Reply { .. } if entry.key[1..3] == [node, number] => {
                Some(Some(" a second time"))
            }
            other => (other == Logged::Request { node, number }).then_some(None),
        });
        match problem
            .unwrap_or(Some(", which was not made"))
            .filter(|_| self.has_requests)
        {
            Some(problem) => Err(format!(
                "node {node} answered its request {number}{problem}"
            )),
            None => Ok(()),
        }
    }
}
