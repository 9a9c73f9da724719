//! A bound on how long work under way can go on, with no timer, request or fault.
//!
//! A delivery, flush, wake or reset uses one event up and may cause others. If, over all steps
//! seen, no event can cause itself, then each event has a weight, the most steps that it can
//! lead to, and no world takes more steps to drain than the weights of its events add up to.

use cmc_sys::{CMC_EV_CONN_RESET, CMC_EV_FLUSHED, CMC_EV_RECV, CMC_EV_WAKE};
use hashbrown::{HashMap, HashSet};

use super::cells::Cells;
use super::local::bits;
use super::steps::{Emitted, Input};
use super::{Local, Rules};

/// Longer chains of causes are taken for cycles, which also bounds the recursion.
const LONGEST_CHAIN: u32 = 500;

/// An input with its state left out.
type Event = Input;

fn event(node: usize, kind: u32, src: u8, arg: u8, body: Option<u32>) -> Event {
    Input {
        src,
        arg,
        body,
        ..Input::new(node, kind as u8, 0)
    }
}

struct Weights<'a> {
    rules: &'a Rules<'a>,
    /// The numbers of the outputs that each event has had.
    outputs: HashMap<Event, HashSet<u32>>,
    known: HashMap<Event, u64>,
}

impl Weights<'_> {
    fn of(&mut self, event: Event, chain: u32) -> Option<u64> {
        if let Some(&weight) = self.known.get(&event) {
            return Some(weight);
        }
        if chain == LONGEST_CHAIN {
            return None;
        }
        let mut heaviest = 0;
        for outputs in self.outputs.get(&event).cloned().unwrap_or_default() {
            let caused = self
                .rules
                .emitted(outputs)
                .filter_map(|output| caused(event.node, output));
            heaviest = heaviest.max(self.total(caused, chain + 1)?);
        }
        self.known.insert(event, heaviest.checked_add(1)?);
        Some(heaviest + 1)
    }

    fn at_node(&mut self, node: usize, local: Local) -> Option<u64> {
        let pending = self.rules.pending(local);
        let flushes = pending
            .writes
            .iter()
            .map(|&record| event(node, CMC_EV_FLUSHED, 0, 0, Some(record)));
        let wakes = bits(pending.wakes).map(|waiter| event(node, CMC_EV_WAKE, 0, waiter, None));
        let resets = bits(pending.resets).map(|peer| event(node, CMC_EV_CONN_RESET, peer, 0, None));
        self.total(flushes.chain(wakes).chain(resets), 0)
    }

    fn in_channel(&mut self, node: usize, src: u8, channel: u32) -> Option<u64> {
        let deliveries = self
            .rules
            .entries(channel)
            .iter()
            .flat_map(|&[packet, copies]| {
                std::iter::repeat_n(
                    event(node, CMC_EV_RECV, src, 0, Some(packet)),
                    copies as usize,
                )
            });
        self.total(deliveries, 0)
    }

    fn total(&mut self, mut events: impl Iterator<Item = Event>, chain: u32) -> Option<u64> {
        events.try_fold(0u64, |sum, event| sum.checked_add(self.of(event, chain)?))
    }
}

fn caused(node: u8, Emitted { kind, dst, value }: Emitted) -> Option<Event> {
    match kind {
        cmc_sys::CMC_OUT_SEND => Some(event(dst.into(), CMC_EV_RECV, node, 0, Some(value))),
        cmc_sys::CMC_OUT_PERSIST => Some(event(node.into(), CMC_EV_FLUSHED, 0, 0, Some(value))),
        cmc_sys::CMC_OUT_WAKE => Some(event(node.into(), CMC_EV_WAKE, 0, value as u8, None)),
        _ => None,
    }
}

impl Cells<'_> {
    /// The bound for all worlds made of known cells, if there is one. No thread may be adding any.
    pub fn longest_drain(&self) -> Option<u64> {
        let rules = &self.rules;
        let mut weights = Weights {
            rules,
            outputs: HashMap::new(),
            known: HashMap::new(),
        };
        for (input, outputs) in rules.all_calls()? {
            weights
                .outputs
                .entry(Input { state: 0, ..input })
                .or_default()
                .insert(outputs);
        }
        let mut longest = 0u64;
        for (node, table) in self.nodes.iter().enumerate() {
            // Channels and pendings are far fewer than the cells that are made of them.
            let (mut of_channel, mut of_pending) = (HashMap::new(), HashMap::new());
            let mut heaviest = 0;
            for number in table.contents.numbers() {
                let cell = self.cell(node, number);
                let mut weight = (*of_pending
                    .entry(cell.local.pending)
                    .or_insert_with(|| weights.at_node(node, cell.local)))?;
                for (src, channel) in (0..)
                    .zip(cell.channels)
                    .filter(|&(_, channel)| channel != 0)
                {
                    let more = of_channel
                        .entry((src, channel))
                        .or_insert_with(|| weights.in_channel(node, src, channel));
                    weight = weight.checked_add((*more)?)?;
                }
                heaviest = heaviest.max(weight);
            }
            longest = longest.checked_add(heaviest)?;
        }
        Some(longest)
    }
}
