//! What Sequence Paxos promises.

use adapter::{Command, SERVERS, Server};
use cmc_core::{Model, World};
use omnipaxos::util::LogEntry;

cmc_core::models!(log);

fn log() -> Model<Server> {
    Model::<Server>::new("log", |_| SERVERS)
        .clients(|config, server| config.is_candidate(server))
        .describe(|server| {
            let leader = server.paxos.get_current_leader();
            format!("leader {leader:?}, decided {:?}", decided(server))
        })
        .invariant("Agreement", agreement)
        .invariant("ReadsAreChosen", reads_are_chosen)
        .invariant("SendsOnlyToMembers", |world| {
            let stranger = world.states().find_map(|server| server.stranger);
            stranger.map_or(Ok(()), |pid| Err(format!("{pid} is not in the cluster")))
        })
        .witness("AllDecide", |world| {
            world.states().all(|it| !decided(it).is_empty())
        })
}

/// The commands below the decided index.
fn decided(server: &Server) -> Vec<Command> {
    called_decided(server.paxos.read_decided_suffix(0))
}

fn called_decided(entries: Option<Vec<LogEntry<Command>>>) -> Vec<Command> {
    let command = |entry| match entry {
        LogEntry::Decided(command) => Some(command),
        _ => None,
    };
    entries.into_iter().flatten().map_while(command).collect()
}

/// No two servers decide different commands at one index.
fn agreement(world: &World<Server>) -> Result<(), String> {
    let mut logs = Vec::from_iter(world.states().map(decided));
    logs.sort_by_key(Vec::len);
    match logs.windows(2).find(|pair| !pair[1].starts_with(&pair[0])) {
        Some(pair) => Err(format!("{:?} and {:?} were decided", pair[0], pair[1])),
        None => Ok(()),
    }
}

/// What a read calls decided is in the logs of a majority.
fn reads_are_chosen(world: &World<Server>) -> bool {
    let accepted = |server: &Server| {
        let entries = server.paxos.read_entries(..).into_iter().flatten();
        Vec::from_iter(entries.map_while(|entry| match entry {
            LogEntry::Decided(command) | LogEntry::Undecided(command) => Some(command),
            _ => None,
        }))
    };
    world.states().all(|server| {
        let read = called_decided(server.paxos.read_entries(..));
        let holders = world.states().filter(|it| accepted(it).starts_with(&read));
        2 * holders.count() > world.nodes().len()
    })
}
