//! The one thread that runs the core: it turns inputs into events and carries out the outputs.
//! It decides nothing, since only the core is checked.

use std::convert::Infallible;
use std::mem::take;
use std::net::{Shutdown, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::clock::now;
use crate::disk::Disk;
use crate::links::{self, Input, KEEPALIVE, Link};
use crate::raft::{ELECTION_TIMER, Event, Outcome, Output, Raft, Reading, TICKETS, TIMERS};
use crate::store::{self, Store};
use crate::wire::{self, Request, Response};

const HEARTBEAT: Duration = Duration::from_millis(100);
/// This wait begins when a node's loyalty to its leader ends.
const ELECTION_MILLISECONDS: std::ops::Range<u64> = 300..900;
/// Inputs that may share one fsync.
const BATCH: usize = 256;

struct Server {
    id: usize,
    raft: Raft,
    disk: Disk,
    store: Store,
    links: Vec<Option<Link>>,
    /// By ticket.
    clients: Vec<Option<(Request, Sender<Response>)>>,
    /// When each is due.
    timers: [Option<Duration>; TIMERS],
    keepalive: Duration,
    unflushed: Vec<Vec<u8>>,
    woken: bool,
}

pub fn serve(id: usize, nodes: &[SocketAddr], log: &Path, capacity: u32) -> Result<Infallible> {
    let mut raft = Raft::new(id, nodes.len(), capacity)?;
    let disk = Disk::open(log, |record| raft.read_record(record))
        .with_context(|| format!("cannot use the log {}", log.display()))?;
    let (sender, inputs) = mpsc::channel();
    links::start(id, nodes, &sender).with_context(|| format!("cannot listen on {}", nodes[id]))?;
    let mut server = Server {
        id,
        raft,
        disk,
        store: Store::default(),
        links: vec![None; nodes.len()],
        clients: vec![None; TICKETS],
        timers: [None; TIMERS],
        keepalive: now(),
        unflushed: Vec::new(),
        woken: false,
    };
    server.step(Event::Restart);
    loop {
        server.take_inputs(&inputs);
        server.fire_timers();
        // The core does nothing more after a failed write, so the process ends with it.
        server.finish_work().context("cannot write the log")?;
    }
}

impl Server {
    fn take_inputs(&mut self, inputs: &Receiver<Input>) {
        let deadline = self
            .timers
            .into_iter()
            .flatten()
            .fold(self.keepalive, Duration::min);
        let first = inputs.recv_timeout(deadline.saturating_sub(now()));
        for input in first.into_iter().chain(inputs.try_iter()).take(BATCH) {
            self.fire_timers();
            match input {
                // Whatever was sent on the old link, or with none, may be lost.
                Input::Connected(peer, link) => {
                    self.disconnect(peer);
                    self.links[peer] = Some(link);
                    self.step(Event::Reset(peer));
                }
                Input::Message(peer, link, body) => {
                    if self.links[peer]
                        .as_ref()
                        .is_some_and(|live| Arc::ptr_eq(live, &link))
                    {
                        self.step(Event::Message(peer, &body));
                    }
                }
                Input::Request(request, client) => self.admit(request, client),
            }
        }
    }

    fn admit(&mut self, request: Request, client: Sender<Response>) {
        let ticket = self.clients.iter().position(Option::is_none);
        match (store::command(&request), ticket) {
            (Err(error), _) => _ = client.send(Response::Refused(error.to_string())),
            (_, None) => _ = client.send(Response::Elsewhere(None)),
            (Ok(command), Some(ticket)) => {
                self.clients[ticket] = Some((request, client));
                self.step(Event::Request(ticket as u8, &command));
            }
        }
    }

    /// Runs just before every other event. A slow fsync or a paused process would otherwise let the
    /// core serve a read under a lease that has ended.
    fn fire_timers(&mut self) {
        if self.keepalive <= now() {
            self.keepalive = now() + KEEPALIVE;
            (0..self.links.len()).for_each(|peer| self.send(peer, &[]));
        }
        while let Some(timer) = self.most_overdue() {
            self.timers[timer] = None;
            self.step(Event::Timer(timer));
        }
    }

    fn most_overdue(&self) -> Option<usize> {
        let armed = (0..TIMERS).filter_map(|timer| Some((self.timers[timer]?, timer)));
        let (due, timer) = armed.min()?;
        (due <= now()).then_some(timer)
    }

    fn finish_work(&mut self) -> Result<()> {
        while self.woken || !self.unflushed.is_empty() {
            if take(&mut self.woken) {
                self.fire_timers();
                self.step(Event::Wake);
                continue;
            }
            let records = take(&mut self.unflushed);
            self.disk.append(&records)?;
            for record in records {
                self.fire_timers();
                let reading = self.raft.read_record(&record)?;
                ensure!(reading == Reading::Applied, "a record changed in memory");
                self.step(Event::Flushed);
            }
        }
        Ok(())
    }

    fn step(&mut self, event: Event) {
        let outputs = self.raft.step(event);
        while let Some(command) = self.raft.committed(self.store.applied + 1) {
            self.store.apply_next(command);
        }
        for output in outputs {
            match output {
                Output::Send(peer, body) => self.send(peer, &body),
                Output::SetTimer(timer, duration) => {
                    self.timers[timer] = Some(now() + duration.unwrap_or_else(|| delay(timer)));
                }
                Output::CancelTimer(timer) => self.timers[timer] = None,
                Output::Persist(record) => self.unflushed.push(record),
                Output::Wake => self.woken = true,
                Output::Reply(ticket, outcome) => self.reply(ticket, outcome),
            }
        }
    }

    fn reply(&mut self, ticket: u8, outcome: Outcome) {
        let (request, client) = self.clients[usize::from(ticket)]
            .take()
            .expect("the checker allows only one reply to each request");
        // The client may have left.
        _ = client.send(match (outcome, request) {
            (Outcome::Committed, Request::Get { key }) => Response::Done(self.store.get(&key)),
            (Outcome::Committed, Request::Leader) => Response::Done(Some(self.id.to_string())),
            (Outcome::Committed, _) => Response::Done(None),
            (Outcome::AskNode(leader), _) => Response::Elsewhere(Some(leader)),
            (Outcome::LogFull, _) => Response::Refused("the log is full; raise --capacity".into()),
            (Outcome::Unknown, _) => Response::Unknown,
        });
    }

    fn send(&mut self, peer: usize, body: &[u8]) {
        let link = self.links[peer].as_ref();
        if link.is_some_and(|link| wire::write_frame(link, body).is_err()) {
            self.disconnect(peer);
        }
    }

    fn disconnect(&mut self, peer: usize) {
        if let Some(link) = self.links[peer].take() {
            _ = link.shutdown(Shutdown::Both);
        }
    }
}

/// For timers with no duration. Election timeouts vary, so that one node stands before the others.
fn delay(timer: usize) -> Duration {
    match timer {
        ELECTION_TIMER => Duration::from_millis(fastrand::u64(ELECTION_MILLISECONDS)),
        _ => HEARTBEAT,
    }
}
