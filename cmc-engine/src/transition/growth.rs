//! Which parts of the world made a space large.

use hashbrown::HashSet;

use super::Rules;
use super::cells::Cells;
use super::steps::StateBuffer;
use crate::Growth;

/// Roughly the most bytes of states, and the most cells, that are looked at for each node.
const SAMPLE_BYTES: usize = 16 << 20;
const SAMPLE_CELLS: u32 = 1 << 18;

impl Rules<'_> {
    /// The growth of each node's state, and of the log.
    pub fn growth(&self) -> Vec<Growth> {
        let size = self.run.state_size();
        let mut buffer = StateBuffer::new(self.run);
        let of_node = |node| {
            let count = self.states(node).len();
            let mut seen = vec![[0u64; 4]; size];
            let stride = (count as usize * size / SAMPLE_BYTES) | 1;
            for state in self.states(node).numbers().step_by(stride) {
                for (seen, &byte) in seen
                    .iter_mut()
                    .zip(self.read_state(node, state, &mut buffer))
                {
                    seen[usize::from(byte / 64)] |= 1 << (byte % 64);
                }
            }
            let values = |seen: &[u64; 4]| seen.iter().map(|bits| bits.count_ones() as u16).sum();
            Growth::Node {
                node,
                values: count.into(),
                byte_values: seen.iter().map(values).collect(),
            }
        };
        let mut parts: Vec<_> = (0..self.run.nodes()).map(of_node).collect();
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
