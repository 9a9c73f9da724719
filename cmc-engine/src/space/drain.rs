//! A bound on how long work under way can go on, with no timer, request or fault.
//!
//! A delivery, flush, wake or reset uses one event up and may cause others. If, over all steps
//! seen, no event can cause itself, then each event has a weight, the most steps that it can
//! lead to, and no world takes more steps to drain than the weights of its events add up to.

use cmc_sys::{CMC_EV_CONN_RESET, CMC_EV_FLUSHED, CMC_EV_RECV, CMC_EV_WAKE};
use hashbrown::{HashMap, HashSet};

use super::actors::ActorSpace;
use crate::env::{BodyId, ChannelId, Emitted, Environment, Input, Local, OutputsId, bits};

/// Longer chains of causes are taken for cycles, which also bounds the recursion.
const LONGEST_CHAIN: u32 = 500;

/// An input with its state left out.
fn event(node: usize, kind: u32, src: u8, arg: u8, body: Option<BodyId>) -> Input {
    Input::new(kind, src, arg, body).at(node, Default::default())
}

fn caused(
    node: u8,
    &Emitted {
        kind,
        dst,
        arg,
        body,
    }: &Emitted,
) -> Option<Input> {
    match kind.into() {
        cmc_sys::CMC_OUT_SEND => Some(event(dst.into(), CMC_EV_RECV, node, 0, Some(body))),
        cmc_sys::CMC_OUT_PERSIST | cmc_sys::CMC_OUT_PERSIST_SYNC => {
            Some(event(node.into(), CMC_EV_FLUSHED, 0, 0, Some(body)))
        }
        cmc_sys::CMC_OUT_WAKE => Some(event(node.into(), CMC_EV_WAKE, 0, arg as u8, None)),
        _ => None,
    }
}

struct Weights<'a> {
    env: &'a Environment<'a>,
    /// The outputs that each event has had.
    outputs: HashMap<Input, HashSet<OutputsId>>,
    known: HashMap<Input, u64>,
}

impl Weights<'_> {
    fn of(&mut self, event: Input, chain: u32) -> Option<u64> {
        if let Some(&weight) = self.known.get(&event) {
            return Some(weight);
        } else if chain == LONGEST_CHAIN {
            return None;
        }
        let mut heaviest = 0;
        for outputs in self.outputs.get(&event).cloned().unwrap_or_default() {
            let outputs = self.env.steps.outputs.get(outputs).iter();
            heaviest = heaviest.max(self.total(
                outputs.filter_map(|it| caused(event.node() as u8, it)),
                chain + 1,
            )?);
        }
        self.known.insert(event, heaviest.checked_add(1)?);
        Some(heaviest + 1)
    }

    fn at_node(&mut self, node: usize, local: Local) -> Option<u64> {
        let pending = self.env.locals.pending(local);
        let flushes =
            (pending.writes.iter()).map(|&it| event(node, CMC_EV_FLUSHED, 0, 0, Some(it)));
        let wakes = bits(pending.wakes).map(|waiter| event(node, CMC_EV_WAKE, 0, waiter, None));
        let resets = bits(pending.resets).map(|peer| event(node, CMC_EV_CONN_RESET, peer, 0, None));
        let start = (pending.is_unstarted).then(|| event(node, cmc_sys::CMC_EV_START, 0, 0, None));
        let held = self
            .env
            .steps
            .outputs
            .get(pending.held.unwrap_or_default())
            .iter();
        let held = held.filter_map(|it| caused(node as u8, it));
        self.total(
            flushes.chain(wakes).chain(resets).chain(start).chain(held),
            0,
        )
    }

    fn in_channel(&mut self, node: usize, src: u8, channel: ChannelId) -> Option<u64> {
        let deliveries = self.env.channels.entries(channel).iter().flat_map(|entry| {
            std::iter::repeat_n(
                event(node, CMC_EV_RECV, src, 0, Some(entry.body)),
                entry.copies as usize,
            )
        });
        self.total(deliveries, 0)
    }

    fn total(&mut self, mut events: impl Iterator<Item = Input>, chain: u32) -> Option<u64> {
        events.try_fold(0u64, |sum, event| sum.checked_add(self.of(event, chain)?))
    }
}

/// The bound for all worlds made of known cells, if there is one. No thread may be adding any.
pub fn longest_drain(ActorSpace { env, cells, .. }: &ActorSpace) -> Option<u64> {
    let (outputs, known) = Default::default();
    let mut weights = Weights {
        env,
        outputs,
        known,
    };
    for (input, outputs) in env.steps.all_calls()? {
        let event = input.at(input.node(), Default::default()).with_outcome(0);
        weights.outputs.entry(event).or_default().insert(outputs);
    }
    let mut longest = 0u64;
    for (node, table) in cells.tables.iter().enumerate() {
        // Channels and pendings are far fewer than the cells that are made of them.
        let (mut of_channel, mut of_pending, mut heaviest) = (HashMap::new(), HashMap::new(), 0);
        for cell in table.ids().map(|id| cells.get(node, id)) {
            let at_node = of_pending.entry(cell.local.pending);
            let mut weight = (*at_node.or_insert_with(|| weights.at_node(node, cell.local)))?;
            for (src, channel) in (0..)
                .zip(cell.channels)
                .filter(|it| it.1 != ChannelId::default())
            {
                let more = of_channel.entry((src, channel));
                weight = weight.checked_add(
                    (*more.or_insert_with(|| weights.in_channel(node, src, channel)))?,
                )?;
            }
            heaviest = heaviest.max(weight);
        }
        longest = longest.checked_add(heaviest)?;
    }
    Some(longest)
}
