//! Which worlds could be on a cycle, judged from the nodes' steps alone.
//!
//! A step on a cycle of worlds is on a cycle of its node's states, and its event is caused by
//! another step on that cycle. Dropping the steps that fail either test, again and again, leaves
//! none at all for most protocols, and little but their timers for the rest.

use std::cell::RefCell;

use cmc_sys::{CMC_EV_FLUSHED, CMC_EV_RECV, CMC_EV_TIMER, CMC_EV_WAKE};
use cmc_sys::{
    CMC_OUT_PERSIST, CMC_OUT_PERSIST_SYNC, CMC_OUT_REPLY, CMC_OUT_SEND, CMC_OUT_SET_TIMER,
    CMC_OUT_WAKE,
};
use hashbrown::HashSet;

use super::components::components;
use crate::env::{
    BodyId, ChannelId, Cost, Emitted, Environment, Input, Local, OutputsId, StateId, bits,
};
use crate::model::MAX_NODES;
use crate::sandbox::Call;
use crate::space::{ActorSpace, Cell, Space, World};
use crate::store::Id;
use crate::{ActionKind, Timing};

/// What a step leaves for a later one, at the node that the later one is at.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    Message { src: u8, body: BodyId },
    Timer(u8),
    Wake(u8),
    Write(BodyId),
}

#[derive(Clone, Copy)]
struct Step {
    input: Input,
    to: StateId,
    cause: Cause,
    outputs: OutputsId,
}

/// What the steps that are left do.
#[derive(Default)]
struct Recurring {
    causes: HashSet<(u8, Cause)>,
    states: HashSet<(u8, StateId)>,
}

pub struct Recurrence<'a> {
    pub(super) space: &'a ActorSpace<'a>,
    all: Recurring,
    /// Of the cycles on which no timer fires that waits for work.
    hurried: Recurring,
    /// For each node and cell, whether it is admitted and whether it is a seed, once that is known.
    cells: RefCell<Vec<Vec<Option<[bool; 2]>>>>,
}

/// What lets a call be made, unless a budget pays for it.
fn cause_of_call(env: &Environment, input: Input) -> Option<Cause> {
    Some(match u32::from(input.kind) {
        CMC_EV_RECV => Cause::Message {
            src: input.src(),
            body: input.body()?,
        },
        CMC_EV_TIMER if env.globals.cost(ActionKind::Fire, input.arg) == Cost::FREE => {
            Cause::Timer(input.arg)
        }
        CMC_EV_WAKE => Cause::Wake(input.arg),
        kind if kind == CMC_EV_FLUSHED || input.kind == Call::APPLY_PERSIST => {
            Cause::Write(input.body()?)
        }
        _ => return None,
    })
}

/// The steps that are on a cycle of their node's states, and that leave the log as it is.
fn first_candidates(env: &Environment) -> Vec<Step> {
    let calls = || {
        env.steps
            .all_calls()
            .filter(|it| cause_of_call(env, it.0).is_some())
    };
    // States are numbered as they are found, so each cycle has a step that does not go up.
    let mut spans = [(u32::MAX, 0); MAX_NODES];
    for (input, to) in calls().filter(|(input, to)| to.number() <= input.state.number()) {
        let span = &mut spans[input.node()];
        *span = (span.0.min(to.number()), span.1.max(input.state.number()));
    }
    let mut calls = Vec::from_iter(calls().filter(|(input, to)| {
        let (lowest, highest) = spans[input.node()];
        lowest <= input.state.number() && to.number() <= highest
    }));
    calls.sort_unstable_by_key(|(input, _)| (input.node(), input.state.number()));
    keep_on_cycles(&mut calls, |&call| call);
    let mut stepper = env.steps.stepper();
    let steps = calls.into_iter().filter_map(|(input, to)| {
        let outputs = env.steps.outputs_of(&mut stepper, (input, to));
        let is_reply = |it: &Emitted| u32::from(it.kind) == CMC_OUT_REPLY;
        let cause = cause_of_call(env, input)?;
        (!env.steps.outputs.get(outputs).iter().any(is_reply)).then_some(Step {
            input,
            to,
            cause,
            outputs,
        })
    });
    steps.collect()
}

fn cause_of(node: u8, output: &Emitted, with_untimed: bool) -> Option<(u8, Cause)> {
    Some(match output.kind.into() {
        CMC_OUT_SEND => (
            output.dst as u8,
            Cause::Message {
                src: node,
                body: output.body,
            },
        ),
        CMC_OUT_SET_TIMER if with_untimed || output.body != BodyId::default() => {
            (node, Cause::Timer(output.arg as u8))
        }
        CMC_OUT_WAKE => (node, Cause::Wake(output.arg as u8)),
        CMC_OUT_PERSIST | CMC_OUT_PERSIST_SYNC => (node, Cause::Write(output.body)),
        _ => return None,
    })
}

/// Keeps the steps that are on a cycle of their node's states. They must be sorted by those.
fn keep_on_cycles<T: Copy>(steps: &mut Vec<T>, call: impl Fn(&T) -> (Input, StateId) + Copy) {
    let from = |it: &T| call(it).0.state.number();
    let to = |it: &T| call(it).1.number();
    let mut kept = Vec::new();
    for own in steps.chunk_by(|a, b| call(a).0.node() == call(b).0.node()) {
        let count = own
            .iter()
            .map(|it| from(it).max(to(it)) as usize + 1)
            .max()
            .unwrap_or(0);
        let mut firsts = vec![own.len(); count + 1];
        for (position, step) in own.iter().enumerate().rev() {
            firsts[from(step) as usize] = position;
        }
        let component = components(count, |state| {
            let onward = own[firsts[state as usize]..].iter();
            onward.take_while(move |it| from(it) == state).map(to)
        });
        let is_on_cycle = |it: &&T| component[from(it) as usize] == component[to(it) as usize];
        kept.extend(own.iter().filter(is_on_cycle));
    }
    *steps = kept;
}

impl Step {
    fn node(&self) -> u8 {
        self.input.node() as u8
    }
}

impl Recurring {
    /// Drops steps until all that are left pass both tests.
    fn of(env: &Environment, steps: &mut Vec<Step>, with_untimed: bool) -> Self {
        loop {
            env.context.enforce_limits();
            keep_on_cycles(steps, |it| (it.input, it.to));
            let causes_of = |step: &Step| {
                let (node, outputs) = (step.node(), env.steps.outputs.get(step.outputs));
                outputs
                    .iter()
                    .filter_map(move |it| cause_of(node, it, with_untimed))
            };
            let (causes, before) = (
                HashSet::from_iter(steps.iter().flat_map(causes_of)),
                steps.len(),
            );
            steps.retain(|it| causes.contains(&(it.node(), it.cause)));
            if steps.len() == before {
                let states = steps.iter().map(|it| (it.node(), it.input.state)).collect();
                return Self { causes, states };
            }
        }
    }

    fn has_channel(&self, env: &Environment, src: usize, dst: usize, channel: ChannelId) -> bool {
        let (src, mut entries) = (src as u8, env.channels.entries(channel).iter());
        entries.all(|it| {
            self.causes
                .contains(&(dst as u8, Cause::Message { src, body: it.body }))
        })
    }

    /// A fair cycle deals with all that is pending, and then brings it about again.
    fn has_local(&self, env: &Environment, node: usize, local: Local, with_timers: bool) -> bool {
        let pending = env.locals.pending(local);
        let timers = bits(pending.timers & !pending.timed)
            .filter(|_| with_timers)
            .map(Cause::Timer);
        let writes = pending.writes.iter().map(|&it| Cause::Write(it));
        let mut causes = timers
            .chain(writes)
            .chain(bits(pending.wakes).map(Cause::Wake));
        let is_settled =
            pending.resets == 0 && pending.unreachable.parted == 0 && !pending.is_unstarted;
        is_settled && causes.all(|it| self.causes.contains(&(node as u8, it)))
    }

    fn has_cell(&self, env: &Environment, node: usize, cell: &Cell, with_timers: bool) -> bool {
        let receives = cell.channels.iter().any(|&it| it != ChannelId::default());
        (!receives || self.states.contains(&(node as u8, cell.local.state)))
            && self.has_local(env, node, cell.local, with_timers)
            && (cell.channels.iter().enumerate())
                .all(|(src, &it)| self.has_channel(env, src, node, it))
    }
}

impl<'a> Recurrence<'a> {
    /// `None` if no property speaks of cycles, or the steps so far make none. No thread may be adding any.
    pub fn of(space: &'a Space<'a>) -> Option<Self> {
        let space = &*space.cache()?.space;
        let env = Some(&space.env).filter(|it| it.run.checks_cycles())?;
        let mut steps = first_candidates(env);
        let all = Some(Recurring::of(env, &mut steps, true)).filter(|it| !it.states.is_empty())?;
        let hurried = Recurring::of(env, &mut steps, env.run.budgets().timing == Timing::Any);
        Some(Self {
            space,
            all,
            hurried,
            cells: vec![Vec::new(); env.run.nodes()].into(),
        })
    }

    fn judge(&self, world: &World, question: usize) -> bool {
        let (env, mut cells) = (&self.space.env, self.cells.borrow_mut());
        cells
            .iter_mut()
            .zip(world.cells)
            .enumerate()
            .all(|(node, (known, id))| {
                known.resize(known.len().max(id.number() as usize + 1), None);
                known[id.number() as usize].get_or_insert_with(|| {
                    let cell = self.space.cells.get(node, id);
                    let is_admitted = self.all.has_cell(env, node, &cell, true);
                    [
                        is_admitted,
                        is_admitted && self.hurried.has_cell(env, node, &cell, false),
                    ]
                })[question]
            })
    }

    /// Whether a world could be on a fair cycle.
    pub fn admits(&self, world: &World) -> bool {
        self.judge(world, 0)
    }

    /// Whether it also has no work under way, or only work that might never end. Each fair cycle has
    /// such a world, and only there can a timer fire that waits for work.
    pub fn is_seed(&self, world: &World) -> bool {
        self.judge(world, 1)
    }

    /// Whether a seed can have a channel.
    pub fn seeds_with_channel(&self, src: usize, dst: usize, channel: ChannelId) -> bool {
        self.hurried.has_channel(&self.space.env, src, dst, channel)
    }

    /// Whether a seed can have a local.
    pub fn seeds_with_local(&self, node: usize, local: Local) -> bool {
        let env = &self.space.env;
        self.all.has_local(env, node, local, true)
            && self.hurried.has_local(env, node, local, false)
    }
}
