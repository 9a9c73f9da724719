//! A random core whose nodes are interchangeable within their classes. Each step is drawn from how
//! nodes stand to each other, and never from their names. It can be given one flaw.

use cmc_engine::PropertyKind;

use super::{Dice, PROPERTIES, Recipe};
use crate::protocol::{Event, Output, View};

/// A way in which the claim of symmetry is false.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// A few steps go another way at the last node.
    Step,
    /// They go another way for a message from the last node.
    Sender,
    /// `permute` overlooks a field.
    State,
    /// `permute_msg` does nothing.
    Body,
    /// A few properties answer otherwise for what the last node holds.
    Property,
    Start,
}

// Places in the state. An id is stored plus one, so that 0 is nobody.
const VOTE: usize = 0;
const PHASE: usize = 1;
const PARTNER: usize = 2;
const HEARD: usize = 3;
const FUEL_SPENT: usize = 4;
pub const STATE_SIZE: usize = 5;

fn rename(id: &mut u8, to: &[u8]) {
    *id = id
        .checked_sub(1)
        .map_or(0, |node| to[usize::from(node)] + 1);
}

impl Recipe {
    fn is_last(&self, flaw: Flaw, node: usize) -> bool {
        self.flaw == Some(flaw) && node == self.shape.nodes - 1
    }

    /// What tells a node from the others of its class is left out.
    fn role(&self, node: usize) -> (u8, usize) {
        match self.shape.classes[node] {
            0 => (0, node),
            class => (class, 0),
        }
    }

    /// All that can be said of some ids without naming any.
    fn pattern<const N: usize>(&self, ids: [u8; N]) -> [(Option<(u8, usize)>, usize); N] {
        let first = |id| ids.iter().position(|&it| it == id).unwrap();
        ids.map(|id| {
            (
                id.checked_sub(1).map(|node| self.role(node.into())),
                first(id),
            )
        })
    }

    pub(super) fn init_symmetric(&self, node: usize, state: &mut [u8]) {
        state[PHASE] = self.is_last(Flaw::Start, node).into();
    }

    pub(super) fn step_symmetrically(
        &self,
        node: usize,
        state: &mut [u8],
        event: Event,
        choose: &mut dyn FnMut(usize) -> usize,
    ) -> Vec<Output> {
        let (src, body) = match event {
            Event::Recv { src, body } => (Some(src), body),
            Event::Reset { peer } => (Some(peer), &[][..]),
            Event::Flushed(body) | Event::WriteFailed(body) => (None, body),
            _ => (None, &[][..]),
        };
        let id = |node: usize| node as u8 + 1;
        let mut known = [
            id(node),
            src.map_or(0, id),
            body.get(1).map_or(0, |&it| it),
            state[PARTNER],
            state[VOTE],
        ];
        let has_heard = known.map(|id| id != 0 && state[HEARD] >> (id - 1) & 1 != 0);
        let kind = std::mem::discriminant(&event);
        let dice = &mut Dice::new((
            self.seed,
            self.pattern(known),
            has_heard,
            state[PHASE],
            kind,
            body.first(),
        ));
        let is_flawed =
            self.is_last(Flaw::Step, node) || src.is_some_and(|it| self.is_last(Flaw::Sender, it));
        if dice.one_in(4) && is_flawed {
            dice.byte();
        }
        let peers = Vec::from_iter((0..self.shape.nodes).filter(|&it| it != node));
        if dice.one_in(self.chooses) {
            known[2] = id(peers[choose(peers.len())]);
        }
        let energy = match event {
            Event::Client { .. } => self.energy,
            Event::Recv { .. } | Event::Flushed(_) => body[0],
            _ if state[FUEL_SPENT] < self.fuel => {
                state[FUEL_SPENT] += 1;
                1
            }
            _ => 0,
        };
        match dice.below(5) {
            0 => state[PHASE] = dice.byte() % self.phases,
            1 => state[PARTNER] = dice.pick(&known),
            2 => state[HEARD] |= src.map_or(0, |src| 1 << src),
            _ => {}
        }
        let Some(energy) = energy.checked_sub(1) else {
            return match event {
                Event::Recv { src: dst, body } if dice.one_in(self.echoes) => {
                    vec![Output::Send {
                        dst,
                        body: body.into(),
                    }]
                }
                Event::Timer(timer) if dice.one_in(self.rearms) => vec![Output::SetTimer(timer)],
                _ => Vec::new(),
            };
        };
        let mut outputs = Vec::new();
        for _ in 0..=dice.below(self.fanout.min(2).into()) {
            let body = vec![energy, dice.pick(&[0, 0, known[0], known[1], known[3]])];
            let send = |dst: usize| Output::Send {
                dst,
                body: body.clone(),
            };
            match dice.below(9) {
                0..=2 => outputs.extend(dice.pick(&known).checked_sub(1).map(|it| send(it.into()))),
                3 | 4 => {
                    let class = self.shape.classes[dice.below(self.shape.nodes)];
                    let wanted = |&&it: &&usize| {
                        self.shape.classes[it] == class && state[HEARD] >> it & 1 == 0
                    };
                    outputs.extend(peers.iter().filter(wanted).map(|&it| send(it)));
                }
                5 if dice.one_in(self.blocks) => outputs.insert(0, Output::PersistSync(body)),
                5 => outputs.push(Output::Persist(body)),
                6 if self.keeps_time => outputs.push(Output::SetTimed(0, dice.pick(&[1, 2]))),
                6 => outputs.push(Output::SetTimer(0)),
                7 => outputs.push(Output::Wake(0)),
                // Nodes start in the order of their numbers, which their replies would show.
                _ if matches!(event, Event::Start) => {}
                _ => outputs.push(Output::Reply {
                    request: 0,
                    value: state[PHASE].into(),
                }),
            }
        }
        outputs
    }

    /// A torn record has no id.
    pub(super) fn apply_symmetrically(&self, state: &mut [u8], record: &[u8]) {
        state[VOTE] = record.get(1).map_or(0, |&it| it);
    }

    pub(super) fn rename_state(&self, to: &[u8], state: &mut [u8]) {
        rename(&mut state[VOTE], to);
        if self.flaw != Some(Flaw::State) {
            rename(&mut state[PARTNER], to);
        }
        state[HEARD] = (0..self.shape.nodes)
            .map(|it| (state[HEARD] >> it & 1) << to[it])
            .sum();
    }

    pub(super) fn rename_body(&self, to: &[u8], body: &mut [u8]) {
        if self.flaw != Some(Flaw::Body) {
            rename(&mut body[1], to);
        }
    }

    /// What a property of this core goes by: a view, with the nodes in no order.
    pub(super) fn digest(&self, id: usize, view: &View) -> impl std::hash::Hash + use<> {
        let of_node = |(node, state): (usize, &&[u8])| {
            let ids = self.pattern([node as u8 + 1, state[PARTNER], state[VOTE]]);
            let is_flawed = self.is_last(Flaw::Property, node) && state[PHASE] == 1;
            let is_flawed = is_flawed && PROPERTIES[id].kind != PropertyKind::Eventually;
            (
                ids,
                state[PHASE],
                state[HEARD].count_ones(),
                view.down.contains(&node),
                is_flawed,
            )
        };
        let mut nodes = Vec::from_iter(view.states.iter().enumerate().map(of_node));
        nodes.sort_unstable();
        (nodes, view.replies.len(), view.cut.len(), view.history)
    }
}
