//! What a random core does.
//!
//! Spaces stay finite because every chain of effects runs out of energy: a message or record
//! carries what is left in its first byte.

use cmc_engine::PropertyKind;

use super::recipe::Errand;
use super::{Dice, PROPERTIES, Recipe};
use crate::protocol::{Event, Output, Protocol, Shape, View};

// Places in the volatile part. The phase is its last byte.
const FUEL_SPENT: usize = 0;
const ERRANDS_LEFT: usize = 1;
const UNANSWERED: usize = 2;
const HISTORY: [usize; 2] = [3, 4];

// Errands have a timer, a waiter and bodies of their own.
const ERRAND_TIMER: u8 = 9;
const ERRAND_WAITER: u8 = 4;
const QUESTION: &[u8] = &[0xf0];
const ANSWER: &[u8] = &[0xf1];

const TIMERS: [u8; 3] = [0, 1, 15];
const WAITERS: [u8; 2] = [0, 7];

impl Recipe {
    /// Bodies differ in length alone, in their last byte alone, and in sign.
    fn body(&self, dice: &mut Dice, energy: u8) -> Vec<u8> {
        match dice.below(self.alphabet.into()) {
            0 if energy == 0 => vec![],
            0 => vec![energy],
            1 => vec![energy, 0],
            2 => vec![energy, 0x80],
            _ => {
                let mut longest = vec![0; self.shape.msg_max];
                longest[0] = energy;
                longest[self.shape.msg_max - 1] = dice.byte() & 1;
                longest
            }
        }
    }

    fn draw_output(
        &self,
        dice: &mut Dice,
        node: usize,
        energy: u8,
        unanswered: &mut u8,
    ) -> Option<Output> {
        let repeated = |(kind, &weight)| std::iter::repeat_n(kind, usize::from(weight));
        let kinds: Vec<usize> = self.weights.iter().enumerate().flat_map(repeated).collect();
        let body = self.body(dice, energy);
        let nodes = self.shape.nodes;
        let other = (node + 1 + dice.below((nodes - 1).max(1))) % nodes;
        Some(match dice.pick(&kinds) {
            0 => Output::Send { dst: other, body },
            1 => Output::Send { dst: node, body },
            2 => Output::SetTimer(dice.pick(&TIMERS)),
            3 => Output::CancelTimer(dice.pick(&TIMERS)),
            4 => Output::Persist(body),
            5 => Output::Wake(dice.pick(&WAITERS)),
            _ => {
                // Without a request log, the number must be ignored.
                let mut request = dice.byte();
                if self.shape.has_request_log {
                    request = unanswered.checked_ilog2()? as u8;
                    *unanswered ^= 1 << request;
                }
                let value = dice.pick(&[0, 0x8000_0001]);
                Output::Reply { request, value }
            }
        })
    }

    fn start_errand(&self, node: usize) -> Option<Output> {
        Some(match self.errand {
            Errand::None => return None,
            Errand::Timer => Output::SetTimer(ERRAND_TIMER),
            Errand::Wake => Output::Wake(ERRAND_WAITER),
            Errand::Flush => Output::Persist(ANSWER.into()),
            Errand::Answer => Output::Send {
                dst: (node + 1) % self.shape.nodes,
                body: QUESTION.into(),
            },
        })
    }

    /// Handles the event if it belongs to an errand.
    fn run_errand(&self, node: usize, left: &mut u8, event: Event) -> Option<Vec<Output>> {
        match event {
            Event::Recv {
                src: dst,
                body: QUESTION,
            } => {
                let body = ANSWER.into();
                Some(vec![Output::Send { dst, body }])
            }
            Event::Recv { body: ANSWER, .. }
            | Event::Flushed(ANSWER)
            | Event::Timer(ERRAND_TIMER)
            | Event::Wake(ERRAND_WAITER) => {
                *left = left.saturating_sub(1);
                Some(Vec::from_iter(
                    self.start_errand(node).filter(|_| *left > 0),
                ))
            }
            _ => None,
        }
    }

    /// An output that replaces the event's cause, and so can go on for ever.
    fn keep_going(&self, dice: &mut Dice, event: Event) -> Option<Output> {
        match event {
            Event::Recv { src, body } if dice.one_in(self.echoes) => Some(Output::Send {
                dst: src,
                body: body.into(),
            }),
            Event::Timer(timer) if dice.one_in(self.rearms) => {
                Some(Output::SetTimer(dice.pick(&[timer, timer, timer, 0])))
            }
            Event::Wake(waiter) if dice.one_in(self.rearms) && dice.one_in(2) => {
                Some(Output::Wake(waiter))
            }
            _ => None,
        }
    }

    /// Does what may break an engine rule, depending on the shape and the world.
    fn misbehave(&self, dice: &mut Dice, state: &mut [u8], outputs: &mut Vec<Output>) {
        let send = |dst, len| Output::Send {
            dst,
            body: vec![0; len],
        };
        match dice.below(if self.shape.direct { 2 } else { 9 }) {
            0 => state[0] ^= 1,
            1 => outputs.resize(self.shape.out_max + dice.below(2), Output::CancelTimer(2)),
            2 => outputs.push(send(self.shape.nodes, 0)),
            3 => outputs.push(send(0, self.shape.msg_max + 1)),
            4 => outputs.push(Output::SetTimer(16)),
            5 => outputs.push(Output::CancelTimer(16)),
            6 => outputs.push(Output::Wake(8)),
            7 => outputs.push(Output::Persist(vec![])),
            _ => outputs.push(Output::Reply {
                request: dice.byte() & 1,
                value: 0,
            }),
        }
    }

    fn dice_for(&self, id: usize, view: &View) -> Dice {
        match self.shape.is_symmetric() {
            true => Dice::new((self.seed, id, self.digest(id, view))),
            false => Dice::new((self.seed, id, view)),
        }
    }

    /// For an action property, or with no `id` for the history.
    fn dice_for_step(&self, id: Option<usize>, before: &View, action: u64, after: &View) -> Dice {
        match (self.shape.is_symmetric(), id) {
            (true, _) => {
                let views = [before, after].map(|it| self.digest(id.unwrap_or(2), it));
                let kind = action >> if id.is_some() { 24 } else { 56 };
                Dice::new((self.seed, id, views, kind))
            }
            (false, Some(id)) => Dice::new((self.seed, id, before, action, after)),
            (false, None) => Dice::new((self.seed, before, action, after)),
        }
    }

    /// Direct actions move one of a few counters, which lie at both ends of the state.
    fn step_directly(&self, state: &mut [u8], action: u64) -> Vec<Output> {
        let volatile = &mut state[self.shape.durable_size..];
        let dice = &mut Dice::new((self.seed, &*volatile, action));
        let counter = dice.pick(&[0, 1, 2, volatile.len() - 1]);
        let top = self.phases + self.energy + 2;
        volatile[counter] = match volatile[counter] + dice.pick(&[0, 1, 1, 2]) {
            next if self.echoes > 0 => next % top,
            next => next.min(top),
        };
        let mut outputs = vec![Output::SetTimer(0); dice.below(2)];
        if dice.one_in(self.misbehaves * 8) {
            self.misbehave(dice, state, &mut outputs);
        }
        outputs
    }
}

impl Protocol for Recipe {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn init(&self, node: usize, state: &mut [u8]) {
        if self.shape.is_symmetric() {
            return self.init_symmetric(node, state);
        }
        let dice = &mut Dice::new((self.seed, node));
        state[state.len() - 1] = dice.byte() % self.phases;
        state[..self.shape.durable_size].fill(dice.byte() & 1);
    }

    fn step(&self, node: usize, state: &mut [u8], event: Event) -> Vec<Output> {
        self.step_choosing(node, state, event, &mut |_| 0)
    }

    fn chooses(&self) -> bool {
        self.chooses != 0
    }

    fn step_choosing(
        &self,
        node: usize,
        state: &mut [u8],
        event: Event,
        choose: &mut dyn FnMut(usize) -> usize,
    ) -> Vec<Output> {
        if let Event::Direct(action) = event {
            return self.step_directly(state, action);
        } else if self.shape.is_symmetric() {
            return self.step_symmetrically(node, state, event, choose);
        }
        let (durable, volatile) = state.split_at_mut(self.shape.durable_size);
        if let Some(outputs) = self.run_errand(node, &mut volatile[ERRANDS_LEFT], event) {
            return outputs;
        }
        let phase = volatile.len() - 1;
        let dice = &mut Dice::new((self.seed, node, durable.last(), volatile[phase], event));
        let own = &mut Dice::new(("more", self.seed, node, volatile[phase], event));
        if own.one_in(self.chooses) {
            let first = choose(own.pick(&[1, 2, 3]));
            let second = if first == 1 { choose(2) } else { 0 };
            *dice = Dice::new((dice.byte(), first, second));
        }
        let mut outputs = Vec::new();
        let energy = match event {
            Event::Client { number, .. } => {
                volatile[UNANSWERED] |= u8::from(self.shape.has_request_log) << number;
                outputs.extend(self.start_errand(node));
                volatile[ERRANDS_LEFT] = outputs.len() as u8 * (1 + u8::from(self.long_errand));
                self.energy
            }
            Event::Recv { body, .. } | Event::Flushed(body) => body.first().copied().unwrap_or(0),
            Event::Start => 1,
            _ if volatile[FUEL_SPENT] < self.fuel => {
                volatile[FUEL_SPENT] += 1;
                1
            }
            _ => 0,
        };
        if energy == 0 {
            outputs.extend(self.keep_going(dice, event));
        } else {
            for _ in 0..=dice.below(self.fanout.into()) {
                outputs.extend(self.draw_output(dice, node, energy - 1, &mut volatile[UNANSWERED]));
            }
        }
        for output in &mut outputs {
            if let Output::SetTimer(timer) = *output
                && self.keeps_time
                && (timer == 0 && node < 2 || (node, timer) == (0, 1))
                && !own.one_in(8)
            {
                *output = Output::SetTimed(timer, own.pick(&[1, 2]));
            }
            if let Output::Persist(record) = output
                && self.errand != Errand::Flush
                && own.one_in(self.blocks)
            {
                *output = Output::PersistSync(record.clone());
            }
        }
        if !dice.one_in(3) {
            volatile[phase] = dice.byte() % self.phases;
        }
        if self.remembers {
            let digest = &mut Dice::new((&*volatile, event));
            HISTORY.iter().for_each(|&at| volatile[at] = digest.byte());
        }
        if dice.one_in(self.misbehaves) {
            self.misbehave(dice, state, &mut outputs);
        }
        outputs
    }

    fn apply_persist(&self, state: &mut [u8], record: &[u8]) {
        if self.shape.is_symmetric() {
            return self.apply_symmetrically(state, record);
        }
        let durable = self.shape.durable_size;
        let dice = &mut Dice::new((self.seed, &state[..durable], record));
        if let Some(last) = state[..durable].last_mut() {
            *last = dice.byte() % 3;
        }
        if dice.one_in(self.misbehaves) {
            state[durable + HISTORY[0]] ^= 1;
        }
    }

    fn holds(&self, id: usize, view: &View) -> bool {
        let odds = self.odds[id];
        let drawn = odds > 0 && self.dice_for(id, view).one_in(odds);
        let waits = |state: &&[u8]| state[self.shape.durable_size + ERRANDS_LEFT] > 0;
        match PROPERTIES[id] {
            property if property.kind == PropertyKind::Witness => drawn,
            property if property.name == "ErrandsDone" && !self.shape.is_symmetric() => {
                !view.states.iter().any(waits)
            }
            _ => !drawn,
        }
    }

    fn allows(&self, id: usize, before: &View, action: u64, after: &View) -> bool {
        let odds = self.odds[id];
        let index = action as u32;
        let seen = match PROPERTIES[id].name {
            // True wherever an engine that forgot the index would look.
            "ActionByIndex" if index == 0 => return true,
            "ActionByIndex" => action,
            _ => action >> 32,
        };
        odds == 0
            || !self
                .dice_for_step(Some(id), before, seen, after)
                .one_in(odds)
    }

    fn history(&self, before: &View, action: u64, after: &View) -> u8 {
        let dice = &mut self.dice_for_step(None, before, action, after);
        if dice.one_in(4) {
            dice.byte() % 3
        } else {
            before.history
        }
    }

    fn permute(&self, to: &[u8], state: &mut [u8]) {
        self.rename_state(to, state);
    }

    fn permute_body(&self, to: &[u8], body: &mut [u8]) {
        self.rename_body(to, body);
    }

    fn request(&self, node: usize, number: u8) -> Vec<u8> {
        let dice = &mut Dice::new((self.seed, node, number));
        vec![dice.byte(); dice.pick(&[0, 1, 32])]
    }

    fn direct_actions(&self, state: &[u8]) -> Option<Vec<u64>> {
        let dice = &mut Dice::new((self.seed, state));
        let count = if dice.one_in(12) {
            0
        } else {
            2 + dice.below(5)
        };
        let choices = [0, 1, 4 << 56, 8 << 56, 0xc8 << 56 | 7 << 32, u64::MAX];
        let actions = (0..count).map(|_| dice.pick(&choices)).collect();
        (!dice.one_in(self.misbehaves * 8)).then_some(actions)
    }
}
