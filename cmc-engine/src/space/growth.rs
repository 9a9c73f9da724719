//! Which parts of the world made a space large.

use hashbrown::HashSet;

use super::actors::ActorSpace;
use crate::env::Environment;
use crate::store::ValueBuffer;
use crate::{Describer, Growth};

/// The most bytes of states that are read, and the most that are kept, over all nodes. The search
/// has reached a limit by now, so these are small.
const READ_BYTES: usize = 512 << 20;
const KEPT_BYTES: usize = 8 << 20;
/// The most bytes of one state that are kept.
const VARIED_BYTES: usize = 1 << 16;
/// The most states with heaps whose fields are read, over all nodes.
const SHOWN_STATES: usize = 1 << 10;
/// Roughly the most cells that are looked at for each node.
const SAMPLE_CELLS: u32 = 1 << 18;

fn of_node(env: &Environment, node: usize) -> Growth {
    let states = &env.steps.states[node];
    let (size, count) = (env.run.state_size(), states.all().len());
    // An odd stride does not keep in step with a counter's low bits.
    let stride =
        |each: usize, budget: usize| (count as usize * each * env.run.nodes()).div_ceil(budget) | 1;
    let mut buffer = ValueBuffer::default();
    let mut for_each_state = |stride, visit: &mut dyn FnMut(&[u8])| {
        for state in states.all().ids().step_by(stride) {
            visit(states.read(state, &mut buffer));
        }
    };

    if env.run.has_heap() {
        let (mut shown, (varied, sample)) = (Vec::new(), Default::default());
        for_each_state(stride(1, SHOWN_STATES), &mut |state| {
            shown.extend(Describer(env.run).fields(state))
        });
        return Growth::Node {
            node,
            values: count.into(),
            varied,
            sample,
            shown,
        };
    }

    let (mut ever_set, mut always_set) = (vec![0; size], vec![u8::MAX; size]);
    let read_stride = stride(size, READ_BYTES);
    for_each_state(read_stride, &mut |state| {
        for ((ever, always), byte) in ever_set.iter_mut().zip(&mut always_set).zip(state) {
            (*ever, *always) = (*ever | byte, *always & byte);
        }
    });
    let differs = |&at: &usize| ever_set[at] & !always_set[at] != 0;
    let varied: Vec<_> = (0..size).filter(differs).take(VARIED_BYTES).collect();

    let mut sample: Vec<Vec<u8>> = Vec::new();
    let kept_stride = stride(varied.len() + size_of::<Vec<u8>>(), KEPT_BYTES).max(read_stride);
    for_each_state(kept_stride, &mut |state| {
        sample.push(varied.iter().map(|&at| state[at]).collect())
    });
    // The order of ids depends on the workers.
    sample.sort_unstable();
    let sample = sample.concat();
    let values = count.into();
    Growth::Node {
        node,
        values,
        varied,
        sample,
        shown: Vec::new(),
    }
}

/// The growth of each node's state, of the log, and of each channel in use.
pub fn growth(ActorSpace { env, cells, .. }: &ActorSpace) -> Vec<Growth> {
    let mut parts = Vec::from_iter((0..env.run.nodes()).map(|node| of_node(env, node)));
    let values = env.logs.logs.len().into();
    parts.push(Growth::Replies { values });
    for (dst, table) in cells.tables.iter().enumerate() {
        let mut seen = vec![HashSet::new(); env.run.nodes()];
        for cell in (table.ids()).step_by((table.len() / SAMPLE_CELLS) as usize | 1) {
            for (seen, channel) in seen.iter_mut().zip(cells.get(dst, cell).channels) {
                seen.insert(channel);
            }
        }
        let counts = seen.iter().map(|seen| seen.len() as u64).enumerate();
        let used = counts.filter(|&(_, values)| values > 1);
        parts.extend(used.map(|(src, values)| Growth::Channel { src, dst, values }));
    }
    parts
}
