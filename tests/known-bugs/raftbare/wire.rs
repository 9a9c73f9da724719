//! The library's messages have no encoding, so they are copied to types that have.

use cmc_core::{Data, NodeId};
use raftbare::{ClusterConfig, LogEntries, LogEntry, LogIndex, LogPosition};
use raftbare::{Message, MessageHeader, MessageSeqNo, Term};

#[derive(Data, Debug)]
pub struct Packet {
    term: u64,
    seqno: u64,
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
        entries: Vec<Entry>,
    },
    Appended(Position),
}

#[derive(Data, Debug)]
enum Entry {
    Term(u64),
    Voters(Vec<u64>),
    Command,
}

impl Packet {
    pub fn new(message: &Message) -> Self {
        let position = |at: &LogPosition| (at.term.get(), at.index.get());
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
                entries: entries.iter().map(Entry::new).collect(),
            },
            Message::AppendEntriesReply { last_position, .. } => {
                Body::Appended(position(last_position))
            }
        };
        Self {
            term: message.term().get(),
            seqno: message.seqno().get(),
            body,
        }
    }

    pub fn open(self, from: NodeId) -> Message {
        let header = MessageHeader {
            from: raftbare::NodeId::new(from.into()),
            term: Term::new(self.term),
            seqno: MessageSeqNo::new(self.seqno),
        };
        let position = |(term, index)| LogPosition {
            term: Term::new(term),
            index: LogIndex::new(index),
        };
        match self.body {
            Body::RequestVote(last) => Message::RequestVoteCall {
                header,
                last_position: position(last),
            },
            Body::Vote(vote_granted) => Message::RequestVoteReply {
                header,
                vote_granted,
            },
            Body::Append {
                commit,
                after,
                entries,
            } => Message::AppendEntriesCall {
                header,
                commit_index: LogIndex::new(commit),
                entries: LogEntries::from_iter(
                    position(after),
                    entries.into_iter().map(Entry::open),
                ),
            },
            Body::Appended(last) => Message::AppendEntriesReply {
                header,
                last_position: position(last),
            },
        }
    }
}

impl Entry {
    fn new(entry: LogEntry) -> Self {
        match entry {
            LogEntry::Term(term) => Self::Term(term.get()),
            LogEntry::ClusterConfig(config) => {
                Self::Voters(config.voters.iter().map(|id| id.get()).collect())
            }
            LogEntry::Command => Self::Command,
        }
    }

    fn open(self) -> LogEntry {
        match self {
            Self::Term(term) => LogEntry::Term(Term::new(term)),
            Self::Voters(ids) => LogEntry::ClusterConfig(ClusterConfig {
                voters: ids.into_iter().map(raftbare::NodeId::new).collect(),
                ..ClusterConfig::new()
            }),
            Self::Command => LogEntry::Command,
        }
    }
}
