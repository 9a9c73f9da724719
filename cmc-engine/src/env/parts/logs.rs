//! The log of replies and, for a core with a `request` hook, of requests among them.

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

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LogEntry {
    is_reply: u16,
    pub node: u8,
    pub request: u8,
    /// Of a reply.
    pub body: BodyId,
}

impl LogEntry {
    /// A reply with this body or, without one, the request itself.
    pub fn new(node: usize, request: u8, reply: Option<BodyId>) -> Self {
        Self {
            is_reply: reply.is_some().into(),
            node: node as u8,
            request,
            body: reply.unwrap_or_default(),
        }
    }

    pub fn is_reply(&self) -> bool {
        self.is_reply != 0
    }

    fn key(&self) -> (u8, u8) {
        (self.node, self.request)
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
            if entry.is_reply() {
                self.check_reply(&entries, entry)?;
                entries.push(entry);
            } else {
                // Only replies order requests, so those since the last reply are kept sorted.
                let comes_first = |other: &LogEntry| other.is_reply() || other.key() < entry.key();
                let after = entries.iter().rposition(comes_first);
                entries.insert(after.map_or(0, |position| position + 1), entry);
            }
        }
        Ok(self.logs.intern(&entries))
    }

    fn check_reply(&self, entries: &[LogEntry], reply: LogEntry) -> Result<(), Broken> {
        let (cap, (node, request)) = (self.reply_cap, reply.key());
        if entries.iter().filter(|entry| entry.is_reply()).count() >= cap {
            return Err(format!("there are more replies than reply-cap {cap}"));
        }
        let problem = match entries.iter().rfind(|entry| entry.key() == reply.key()) {
            _ if !self.has_requests => return Ok(()),
            None => ", which was not made",
            Some(last) if last.is_reply() => " a second time",
            Some(_) => return Ok(()),
        };
        Err(format!(
            "node {node} answered its request {request}{problem}"
        ))
    }
}
