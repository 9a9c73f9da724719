//! The C core behind a safe interface. These declarations mirror `core/raft.h`.

use std::ffi::{c_int, c_void};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cmc_sys::outputs::{BODY_OFFSET, OutputLayout};
use cmc_sys::*;

/// As `msg-max` in Cargo.toml.
const LAYOUT: OutputLayout = OutputLayout {
    msg_max: 1024,
    ..OutputLayout::DEFAULT
};
const MAX_NODES: usize = 7;
const ASK_NODE: u32 = 0xffff_ff00;
const LOG_FULL: u32 = 0xffff_fffe;
const UNKNOWN: u32 = 0xffff_ffff;
/// As in the check `lease`. Leases are safe only if all nodes agree on it.
const LOYALTY_MILLISECONDS: u32 = 500;

/// Four entries fill a message.
pub const COMMAND_SIZE: usize = 244;
pub const TICKETS: usize = 256;
pub const TIMERS: usize = 4;
pub const ELECTION_TIMER: usize = 0;

#[repr(C)]
struct Cfg {
    nodes: u32,
    candidates: u32,
    last_term: u32,
    log_capacity: u32,
    command_size: u32,
    batch: u32,
    tickets: u32,
    heartbeats: u32,
    pre_vote: u32,
    loyalty: u32,
}

unsafe extern "C" {
    safe fn raft_state_size(cfg: &Cfg) -> usize;
    fn raft_step(cfg: &Cfg, node: c_int, state: *mut c_void, event: &CmcEvent, out: *mut CmcOut);
    fn raft_read_record(cfg: &Cfg, state: *mut c_void, body: *const u8, len: u16) -> c_int;
    fn raft_committed(cfg: &Cfg, state: *const c_void, index: u32) -> *const [u8; COMMAND_SIZE];
}

pub enum Event<'a> {
    Restart,
    Message(usize, &'a [u8]),
    Timer(usize),
    Flushed,
    Wake,
    Request(u8, &'a [u8]),
    Reset(usize),
}

pub enum Output {
    Send(usize, Vec<u8>),
    /// With no duration, any delay is safe.
    SetTimer(usize, Option<Duration>),
    CancelTimer(usize),
    Persist(Vec<u8>),
    Wake,
    Reply(u8, Outcome),
}

pub enum Outcome {
    /// The committed log now includes the write, or all that the read must see.
    Committed,
    AskNode(usize),
    LogFull,
    Unknown,
}

/// What the core makes of a record on the disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Applied,
    /// Its bytes are not those that were written.
    Torn,
    /// It builds on a record that is lost.
    Orphaned,
}

pub struct Raft {
    cfg: Cfg,
    id: c_int,
    /// Words, for alignment. The system gives it memory only as the log reaches each page.
    state: Vec<u32>,
    out: Vec<u32>,
}

impl Raft {
    pub fn new(id: usize, nodes: usize, log_capacity: u32) -> Result<Self> {
        ensure!(
            nodes <= MAX_NODES,
            "a cluster has at most {MAX_NODES} nodes"
        );
        ensure!(
            id < nodes,
            "the ids of {nodes} nodes go from 0 to {}",
            nodes - 1
        );
        let cfg = Cfg {
            nodes: nodes as u32,
            candidates: nodes as u32,
            last_term: u32::MAX,
            log_capacity,
            command_size: COMMAND_SIZE as u32,
            batch: u32::MAX,
            tickets: TICKETS as u32,
            heartbeats: 1,
            pre_vote: 1,
            loyalty: LOYALTY_MILLISECONDS,
        };
        Ok(Self {
            state: vec![0; raft_state_size(&cfg).div_ceil(4)],
            out: vec![0; LAYOUT.size().div_ceil(4)],
            id: id as c_int,
            cfg,
        })
    }

    /// Takes note of a record that is on the disk.
    pub fn read_record(&mut self, record: &[u8]) -> Result<Reading> {
        let (state, len) = (self.state.as_mut_ptr().cast(), record.len().try_into()?);
        // SAFETY: the state has the size that the core asked for, and the core tests the record.
        match unsafe { raft_read_record(&self.cfg, state, record.as_ptr(), len) } {
            0 => Ok(Reading::Applied),
            1 => Ok(Reading::Torn),
            2 => Ok(Reading::Orphaned),
            _ => bail!("it holds more entries than --capacity allows"),
        }
    }

    pub fn committed(&self, index: u32) -> Option<&[u8; COMMAND_SIZE]> {
        // SAFETY: the result is null or lies within the state, which stays borrowed.
        unsafe { raft_committed(&self.cfg, self.state.as_ptr().cast(), index).as_ref() }
    }

    pub fn step(&mut self, event: Event) -> Vec<Output> {
        let (kind, src, arg, body): (_, _, _, &[u8]) = match event {
            Event::Restart => (CMC_EV_RESTART, 0, 0, &[]),
            Event::Message(peer, body) => (CMC_EV_RECV, peer, 0, body),
            Event::Timer(timer) => (CMC_EV_TIMER, 0, timer as u32, &[]),
            Event::Flushed => (CMC_EV_FLUSHED, 0, 0, &[]),
            Event::Wake => (CMC_EV_WAKE, 0, 0, &[]),
            Event::Request(ticket, body) => (CMC_EV_CLIENT, 0, ticket.into(), body),
            Event::Reset(peer) => (CMC_EV_CONN_RESET, peer, 0, &[]),
        };
        assert!(src < self.cfg.nodes as usize);
        if body.len() > LAYOUT.msg_max {
            return Vec::new();
        }
        let event = CmcEvent {
            kind: kind as u8,
            src: src as u8,
            len: body.len() as u16,
            arg,
            action: 0,
            body: body.as_ptr(),
        };
        let out = self.out.as_mut_ptr().cast::<CmcOut>();
        // SAFETY: both buffers have the sizes that the core was built for, and it reads only
        // `len` bytes of a body. It fills in the first `n` outputs.
        unsafe {
            ((*out).n, (*out).overflow) = (0, 0);
            raft_step(
                &self.cfg,
                self.id,
                self.state.as_mut_ptr().cast(),
                &event,
                out,
            );
            assert_eq!((*out).overflow, 0, "the core lost an output");
            let slots = (0..(*out).n as usize).map(|index| out.byte_add(LAYOUT.offset(index)));
            let outputs = slots.map(|slot| {
                let head = &*slot.cast::<CmcOutput>();
                let body = slot.cast::<u8>().add(BODY_OFFSET);
                output(head, std::slice::from_raw_parts(body, head.len.into()))
            });
            outputs.collect()
        }
    }
}

fn output(head: &CmcOutput, body: &[u8]) -> Output {
    match head.kind.into() {
        CMC_OUT_SEND => Output::Send(head.dst.into(), body.into()),
        CMC_OUT_SET_TIMER => Output::SetTimer(
            head.arg as usize,
            (head.dur > 0).then(|| Duration::from_millis(head.dur.into())),
        ),
        CMC_OUT_CANCEL_TIMER => Output::CancelTimer(head.arg as usize),
        CMC_OUT_PERSIST => Output::Persist(body.into()),
        CMC_OUT_WAKE => Output::Wake,
        CMC_OUT_REPLY => Output::Reply(
            head.dst,
            match head.arg {
                UNKNOWN => Outcome::Unknown,
                LOG_FULL => Outcome::LogFull,
                ASK_NODE.. => Outcome::AskNode((head.arg - ASK_NODE) as usize),
                _ => Outcome::Committed,
            },
        ),
        kind => unreachable!("the checker allows no output of kind {kind}"),
    }
}
