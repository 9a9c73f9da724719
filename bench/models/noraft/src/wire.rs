//! The library's messages have no encoding, so they are copied to types that have.

use cmc_core::{Data, NodeId};
use noraft::{LogEntries, LogEntry, LogIndex, LogPosition, Message, Term};

#[derive(Data, Debug)]
pub struct Packet {
    term: u64,
    body: Body,
}

/// A term and an index.
type Position = (u64, u64);

#[derive(Data, Debug)]
enum Body {
    RequestVote(Position),
    Vote(bool),
    Append {
        commit: u64,
        after: Position,
        /// An entry starts a term, or is a command.
        entries: Vec<Option<u64>>,
    },
    Appended(Position),
}

impl Packet {
    pub fn new(message: &Message) -> Self {
        let position = |at: &LogPosition| (at.term.get(), at.index.get());
        let entry = |entry| match entry {
            LogEntry::Term(term) => Some(term.get()),
            LogEntry::Command => None,
            LogEntry::ClusterConfig(_) => unreachable!("the cluster never changes"),
        };
        let body = match message {
            Message::RequestVoteCall { last_position, .. } => {
                Body::RequestVote(position(last_position))
            }
            Message::RequestVoteReply { vote_granted, .. } => Body::Vote(*vote_granted),
            Message::AppendEntriesCall {
                commit_index,
                entries,
                ..
            } => Body::Append {
                commit: commit_index.get(),
                after: position(&entries.prev_position()),
                entries: entries.iter().map(entry).collect(),
            },
            Message::AppendEntriesReply { last_position, .. } => {
                Body::Appended(position(last_position))
            }
        };
        Self {
            term: message.term().get(),
            body,
        }
    }

    pub fn open(self, from: NodeId) -> Message {
        let (from, term) = (noraft::NodeId::new(from.into()), Term::new(self.term));
        let position = |(term, index)| LogPosition {
            term: Term::new(term),
            index: LogIndex::new(index),
        };
        let entry = |term: Option<u64>| {
            term.map(Term::new)
                .map_or(LogEntry::Command, LogEntry::Term)
        };
        match self.body {
            Body::RequestVote(last) => Message::RequestVoteCall {
                from,
                term,
                last_position: position(last),
            },
            Body::Vote(vote_granted) => Message::RequestVoteReply {
                from,
                term,
                vote_granted,
            },
            Body::Append {
                commit,
                after,
                entries,
            } => Message::AppendEntriesCall {
                from,
                term,
                commit_index: LogIndex::new(commit),
                entries: LogEntries::from_iter(position(after), entries.into_iter().map(entry)),
            },
            Body::Appended(last) => Message::AppendEntriesReply {
                from,
                term,
                last_position: position(last),
            },
        }
    }
}
