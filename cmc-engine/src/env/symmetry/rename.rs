//! Renames the parts that the environment keeps. The orbits of their states and bodies must be known.

use cmc_sys::{CMC_OUT_PERSIST, CMC_OUT_PERSIST_SYNC, CMC_OUT_REPLY, CMC_OUT_SEND};
use smallvec::SmallVec;

use super::{Place, Symmetry};
use crate::Unreachable;
use crate::env::parts::*;
use crate::env::transition::{Change, LinkOp, Op, Transition};
use crate::env::{Environment, GlobalId};
use crate::model::Renaming;
use crate::store::Id;

/// Where an output's body is kept, if it has one that can name a node.
pub(super) fn place_of(output: &Emitted) -> Option<Place> {
    match output.kind.into() {
        CMC_OUT_SEND => Some(Place::Message),
        CMC_OUT_PERSIST | CMC_OUT_PERSIST_SYNC => Some(Place::Record),
        CMC_OUT_REPLY => Some(Place::Reply),
        _ => None,
    }
}

/// One renaming, applied to the values of one search.
#[derive(Clone, Copy)]
pub struct Renamer<'a> {
    pub env: &'a Environment<'a>,
    pub symmetry: &'a Symmetry<'a>,
    pub renaming: &'a Renaming,
}

impl Renamer<'_> {
    pub fn body(self, place: Place, body: BodyId) -> BodyId {
        self.symmetry.rename(place, body, self.renaming)
    }

    #[inline]
    fn state(self, node: u8, state: StateId) -> StateId {
        (self.symmetry).rename(Place::State { node }, state, self.renaming)
    }

    #[inline]
    pub fn visible(self, node: u8, visible: VisibleId) -> VisibleId {
        let (state, requests) = self.env.locals.split(visible);
        self.env.locals.join(self.state(node, state), requests)
    }

    pub fn local(self, node: u8, local: Local) -> Local {
        let (mut pending, set) = (self.env.locals.pending(local), |it| self.renaming.set(it));
        let Unreachable { down, cut, parted } = pending.unreachable;
        let [down, cut, parted] = [down, cut, parted].map(set);
        pending.unreachable = Unreachable { down, cut, parted };
        pending.resets = set(pending.resets);
        for record in &mut pending.writes {
            *record = self.body(Place::Record, *record);
        }
        pending.held = pending.held.map(|held| self.outputs(held));
        self.env
            .locals
            .intern(self.state(node, local.state), &pending)
    }

    fn outputs(self, outputs: OutputsId) -> OutputsId {
        let mut outputs = self.env.steps.outputs.get(outputs).to_vec();
        for output in &mut outputs {
            let place = place_of(output);
            output.body = place.map_or(output.body, |it| self.body(it, output.body));
            // A send to what is no node is a broken rule, once it is carried out.
            if place == Some(Place::Message) && usize::from(output.dst) < self.env.run.nodes() {
                output.dst = self.renaming.node(output.dst as u8).into();
            }
        }
        order_sends(&mut outputs);
        self.env.steps.outputs.intern(&outputs)
    }

    pub fn channel(self, channel: ChannelId) -> ChannelId {
        (self.env.channels).with_each_body(channel, |body| self.body(Place::Message, body))
    }

    fn entries(self, entries: &[LogEntry]) -> SmallVec<[LogEntry; 16]> {
        let to = |node| self.renaming.node(node);
        let rename = |entry: &LogEntry| match entry.read() {
            Logged::History(body) => Logged::History(self.body(Place::History, body)),
            Logged::Down { node } => Logged::Down { node: to(node) },
            Logged::Cut { node, peer } => Logged::Cut {
                node: to(node),
                peer: to(peer),
            },
            Logged::Request { node, number } => Logged::Request {
                node: to(node),
                number,
            },
            Logged::Reply { node, number, body } => Logged::Reply {
                node: to(node),
                number,
                body: self.body(Place::Reply, body),
            },
        };
        entries.iter().map(rename).map(Into::into).collect()
    }

    #[inline]
    pub fn log(self, log: LogId) -> LogId {
        let (known, number) = (&self.symmetry.logs, self.renaming.number);
        known.get(log.number(), number).map_or_else(
            || {
                let logs = &self.env.logs;
                let renamed = logs.in_order(&mut self.entries(logs.logs.get(log)));
                known.put(log.number(), number, renamed.number());
                renamed
            },
            LogId::of,
        )
    }

    pub fn global(self, global: GlobalId) -> GlobalId {
        let (globals, clocks) = (&self.env.globals, &self.env.globals.clocks);
        let zone = clocks.zone(globals.zone(global)).renamed(&self.renaming.to);
        let log = self.log(globals.log_and_mode(global).0);
        globals.intern(log, clocks.intern(&zone), globals.left(global))
    }

    /// A transition at a node. Its cost is left as it was.
    pub(super) fn transition(self, node: u8, transition: &Transition) -> Transition {
        let (appends, clocks) = (&self.env.logs.appends, &self.env.globals.clocks.ops);
        let rename = |it: &LinkOp| LinkOp {
            src: self.renaming.node(it.src),
            dst: self.renaming.node(it.dst),
            op: match it.op {
                Op::Send(body) => Op::Send(self.body(Place::Message, body)),
                Op::Clear | Op::Mark(_) => it.op,
            },
        };
        let clock_ops = clocks.get(transition.change.clocks).iter();
        let clock_ops = Vec::from_iter(clock_ops.map(|it| it.at(self.renaming.node(node))));
        Transition {
            local: self.local(node, transition.local),
            ops: transition.ops.iter().map(rename).collect(),
            change: Change {
                append: appends.intern(&self.entries(appends.get(transition.change.append))),
                clocks: clocks.intern(&clock_ops),
                ..transition.change
            },
            ..*transition
        }
    }
}
