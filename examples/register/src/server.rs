//! One replica. It turns datagrams, connections and time into events, and carries out the core's
//! outputs. Every decision is the core's.

use std::collections::{BTreeMap, VecDeque};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cmc_core::{Data, Event, Node, NodeId, Output, RequestId};
use register_core::{Config, Message, Replica, Request};

use crate::client::{self, MAX_BYTES, PATIENCE};
use crate::log::Log;

const RESEND_AFTER: Duration = Duration::from_millis(100);
/// Clients that may wait at once. The oldest is hung up on first.
const MAX_CLIENTS: usize = 128;

enum Input {
    Peer(NodeId, Message),
    Client(TcpStream, Request),
}

struct Glue {
    replicas: Vec<SocketAddr>,
    socket: UdpSocket,
    log: Log,
    /// Events that the core has asked for, and that are ready.
    ready: VecDeque<Event<Replica>>,
    timers: BTreeMap<u8, Instant>,
    clients: BTreeMap<RequestId, TcpStream>,
}

pub fn serve(id: NodeId, log: &Path, replicas: Vec<SocketAddr>) -> Result<()> {
    let address = *replicas.get(usize::from(id)).with_context(|| {
        format!(
            "--id must be below the number of replicas, {}",
            replicas.len()
        )
    })?;
    let (log, records) = Log::open(log).with_context(|| format!("cannot use {}", log.display()))?;
    let unavailable = || format!("cannot listen on {address}");
    let socket = UdpSocket::bind(address).with_context(unavailable)?;
    let listener = TcpListener::bind(address).with_context(unavailable)?;

    let (inputs, inbox) = mpsc::sync_channel(1024);
    let (peer_socket, peers, peer_inputs) = (socket.try_clone()?, replicas.clone(), inputs.clone());
    thread::spawn(move || listen_to_peers(&peer_socket, &peers, &peer_inputs));
    thread::spawn(move || listen_to_clients(&listener, &inputs));

    let config = Config {
        replicas: replicas.len().try_into()?,
        resends: (PATIENCE.as_millis() / RESEND_AFTER.as_millis()).try_into()?,
        ..Config::default()
    };
    let mut outputs = Vec::new();
    let mut node = Node::<Replica>::recover(config, id, records, |output| outputs.push(output));
    let mut glue = Glue {
        replicas,
        socket,
        log,
        ready: VecDeque::new(),
        timers: BTreeMap::new(),
        clients: BTreeMap::new(),
    };
    // A random start keeps this process's ids apart from those of its earlier lives.
    let mut last_id = fastrand::u64(..1 << 63);
    println!("replica {id} is listening on {address}");

    loop {
        for output in outputs.drain(..) {
            glue.carry_out(output)?;
        }
        let event = match glue.next_event() {
            Ok(event) => event,
            Err(wait) => match inbox.recv_timeout(wait) {
                Ok(Input::Peer(from, message)) => Event::Message { from, message },
                Ok(Input::Client(stream, request)) => {
                    last_id += 1;
                    glue.admit(last_id, stream);
                    Event::Request {
                        id: last_id,
                        request,
                    }
                }
                Err(RecvTimeoutError::Timeout) => continue,
                Err(error) => return Err(error.into()),
            },
        };
        node.step(event, |output| outputs.push(output));
    }
}

impl Glue {
    /// An event that is due, or how long until one will be.
    fn next_event(&mut self) -> Result<Event<Replica>, Duration> {
        if let Some(event) = self.ready.pop_front() {
            return Ok(event);
        }
        let first = self.timers.iter().min_by_key(|&(_, due)| due);
        let (&timer, due) = first.ok_or(Duration::MAX)?;
        if let Some(wait) = due.checked_duration_since(Instant::now()) {
            return Err(wait);
        }
        self.timers.remove(&timer);
        Ok(Event::Timer(timer))
    }

    fn admit(&mut self, id: RequestId, client: TcpStream) {
        if self.clients.len() == MAX_CLIENTS {
            self.clients.pop_first();
        }
        self.clients.insert(id, client);
    }

    fn carry_out(&mut self, output: Output<Replica>) -> Result<()> {
        match output {
            Output::Send { to, message } => {
                // One that cannot be sent is a lost message, which the core copes with.
                _ = self
                    .socket
                    .send_to(&message.to_bytes(), self.replicas[usize::from(to)]);
            }
            Output::SetTimer(timer) => _ = self.timers.insert(timer, Instant::now() + RESEND_AFTER),
            Output::CancelTimer(timer) => _ = self.timers.remove(&timer),
            Output::Persist(record) => {
                self.log.append(&record).context("cannot write the log")?;
                self.ready.push_back(Event::Flushed(record));
            }
            Output::Wake(waiter) => self.ready.push_back(Event::Wake(waiter)),
            Output::Reply { id, reply } => {
                if let Some(stream) = self.clients.remove(&id) {
                    // A client that is slow to read must not hold up the replica.
                    thread::spawn(move || client::send(&stream, &reply));
                }
            }
        }
        Ok(())
    }
}

fn listen_to_peers(socket: &UdpSocket, replicas: &[SocketAddr], inputs: &SyncSender<Input>) {
    let mut datagram = vec![0; MAX_BYTES];
    loop {
        if let Ok((length, sender)) = socket.recv_from(&mut datagram)
            && let Some(from) = replicas.iter().position(|&replica| replica == sender)
            && let Some(message) = Message::decode(&datagram[..length])
        {
            _ = inputs.send(Input::Peer(from as NodeId, message));
        }
    }
}

fn listen_to_clients(listener: &TcpListener, inputs: &SyncSender<Input>) {
    for stream in listener.incoming().flatten() {
        let inputs = inputs.clone();
        thread::spawn(move || {
            if let Ok(request) = client::receive(&stream) {
                _ = inputs.send(Input::Client(stream, request));
            }
        });
    }
}
