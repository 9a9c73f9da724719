//! Which parts of the world made a space large.

use hashbrown::HashSet;

use super::Rules;
use super::cells::Cells;
use super::steps::StateBuffer;
use crate::Growth;

/// The most bytes of states that are read, and the most that are kept, over all nodes. The search
/// has reached a limit by now, so these are small.
const READ_BYTES: usize = 512 << 20;
const KEPT_BYTES: usize = 8 << 20;
/// The most bytes of a state that are kept.
const VARIED_BYTES: usize = 1 << 16;
/// Roughly the most cells that are looked at for each node.
const SAMPLE_CELLS: u32 = 1 << 18;

impl Rules<'_> {
    fn node_growth(&self, node: usize) -> Growth {
        let (size, count) = (self.run.state_size(), self.states(node).len());
        // An odd stride does not keep in step with a counter's low bits.
        let stride = |each: usize, budget: usize| {
            (count as usize * each * self.run.nodes()).div_ceil(budget) | 1
        };
        let mut buffer = StateBuffer::new(self.run);
        let mut for_each_state = |stride, visit: &mut dyn FnMut(&[u8])| {
            for state in self.states(node).numbers().step_by(stride) {
                visit(self.read_state(node, state, &mut buffer));
            }
        };

        let (mut ever_set, mut always_set) = (vec![0; size], vec![u8::MAX; size]);
        let read_stride = stride(size, READ_BYTES);
        for_each_state(read_stride, &mut |state| {
            for ((ever, always), byte) in ever_set.iter_mut().zip(&mut always_set).zip(state) {
                (*ever, *always) = (*ever | byte, *always & byte);
            }
        });
        let differs = |&at: &usize| ever_set[at] & !always_set[at] != 0;
        let varied: Vec<_> = (0..size).filter(differs).take(VARIED_BYTES).collect();

        let mut sample = Vec::new();
        let kept_stride = stride(varied.len(), KEPT_BYTES).max(read_stride);
        for_each_state(kept_stride, &mut |state| {
            sample.extend(varied.iter().map(|&at| state[at]));
        });
        Growth::Node {
            node,
            values: count.into(),
            varied,
            sample,
        }
    }

    /// The growth of each node's state, and of the log.
    pub fn growth(&self) -> Vec<Growth> {
        let nodes = 0..self.run.nodes();
        let mut parts: Vec<_> = nodes.map(|node| self.node_growth(node)).collect();
        parts.push(Growth::Replies {
            values: self.logs.len().into(),
        });
        parts
    }
}

impl Cells<'_> {
    /// As [`Rules::growth`], and that of each channel in use.
    pub fn growth(&self) -> Vec<Growth> {
        let mut parts = self.rules.growth();
        for (dst, table) in self.nodes.iter().enumerate() {
            let mut seen = vec![HashSet::new(); self.nodes.len()];
            let count = table.contents.len();
            for cell in table
                .contents
                .numbers()
                .step_by((count / SAMPLE_CELLS) as usize | 1)
            {
                for (seen, channel) in seen.iter_mut().zip(self.cell(dst, cell).channels) {
                    seen.insert(channel);
                }
            }
            let used = seen.iter().enumerate().filter(|(_, seen)| seen.len() > 1);
            parts.extend(used.map(|(src, seen)| Growth::Channel {
                src,
                dst,
                values: seen.len() as u64,
            }));
        }
        parts
    }
}
