//! Which actions are enabled, and what each does.

use cmc_engine::{Budgets, Net};

use super::Reference;
use super::world::*;
use crate::protocol::{Event, Output};

/// The engine rule that a core broke.
pub type Broken = &'static str;

type Choose<'a> = &'a mut dyn FnMut(usize) -> usize;

fn require(condition: bool, rule: Broken) -> Result<(), Broken> {
    if condition { Ok(()) } else { Err(rule) }
}

impl Reference<'_> {
    pub(super) fn is_fifo(&self) -> bool {
        self.budgets.net == Net::Fifo
    }

    pub fn initial(&self) -> Result<World, Broken> {
        let mut world = self.unstarted();
        for id in 0..world.nodes.len() {
            let start = pack(START, id, 0, 0);
            if world.nodes[id].is_unstarted && self.outcomes(&world, start).len() == 1 {
                world = self.apply(&world, start)?;
            }
        }
        Ok(world)
    }

    /// The answers of each way in which an action's choices can go, up to one that breaks a rule.
    fn outcomes(&self, world: &World, action: u64) -> Vec<Vec<usize>> {
        if !self.protocol.chooses() {
            return vec![Vec::new()];
        }
        let budgets = Budgets {
            net_cap: u8::MAX,
            reply_cap: u8::MAX,
            ..self.budgets
        };
        let (roomy, mut all, mut open) =
            (Reference { budgets, ..*self }, Vec::new(), vec![Vec::new()]);
        while let Some(answers) = open.pop() {
            let (mut given, mut unanswered) = (answers.iter(), None);
            let result = roomy.apply_choosing(world, action, &mut |bound| {
                given.next().copied().unwrap_or_else(|| {
                    unanswered.get_or_insert(bound);
                    0
                })
            });
            let Some(bound) = unanswered else {
                all.push(answers);
                open.retain(|_| result.is_ok());
                continue;
            };
            open.extend(
                (0..bound)
                    .rev()
                    .map(|answer| [&answers[..], &[answer]].concat()),
            );
        }
        all
    }

    fn unstarted(&self) -> World {
        let shape = self.protocol.shape();
        let mut nodes = vec![Node::default(); shape.nodes];
        for (id, node) in nodes.iter_mut().enumerate() {
            node.state = vec![0; shape.state_size];
            node.is_unstarted = shape.starts;
            self.protocol.init(id, &mut node.state);
        }
        World {
            nodes,
            network: Vec::new(),
            replies: Vec::new(),
            drops: self.budgets.drops,
            dups: self.budgets.dups,
            crashes: self.budgets.crashes,
            resets: self.budgets.resets,
            timeouts: std::array::from_fn(|at| match self.budgets.timeouts {
                cmc_budgets::Timeouts::Total(total) => (at == 0).then_some(total),
                cmc_budgets::Timeouts::Each(limits) => limits[at.checked_sub(1)?],
            }),
        }
    }

    pub fn enabled(&self, world: &World) -> Result<Vec<u64>, Broken> {
        let shape = self.protocol.shape();
        if shape.direct {
            let listed = self.protocol.direct_actions(&world.nodes[0].state);
            return listed.ok_or("a negative count of actions");
        }
        let mut actions = Vec::new();
        for (index, message) in world.network.iter().enumerate() {
            let (dst, src) = (message.dst, message.src as u8);
            let same_channel = |other: &Message| (other.dst, other.src) == (dst, message.src);
            let waits = world.network[..index].iter().any(same_channel)
                || world.nodes[dst].resets.contains(&src);
            if self.is_fifo() && waits {
                continue;
            }
            if world.nodes[dst].held.is_none() && !world.nodes[dst].is_unstarted {
                actions.push(pack(DELIVER, dst, src, index));
            }
            if world.drops > 0 {
                actions.push(pack(DROP, dst, src, index));
            }
            if world.dups > 0 && message.copies < 255 {
                actions.push(pack(DUP, dst, src, index));
            }
        }
        for (id, node) in world.nodes.iter().enumerate() {
            let mut offer = |kind, operand| actions.push(pack(kind, id, operand, 0));
            if node.is_unstarted {
                offer(START, 0);
            } else if node.held.is_some() {
                offer(FLUSH, 0);
            } else {
                let timers = node.timers.iter().filter(|&&timer| world.may_fire(timer));
                timers.for_each(|&timer| offer(FIRE, timer));
                if !node.writes.is_empty() || !node.unheard.is_empty() {
                    offer(FLUSH, 0);
                }
                node.wakes.iter().for_each(|&waiter| offer(WAKE, waiter));
                node.resets.iter().for_each(|&peer| offer(RESET, peer));
                if shape.clients >> id & 1 == 1 && node.requests < self.budgets.clients {
                    offer(CLIENT, 0);
                }
            }
            if shape.crashable >> id & 1 == 1 && world.crashes > 0 && !node.is_unstarted {
                let most = node.writes.len() * usize::from(shape.durable_size > 0);
                (0..=most).for_each(|kept| offer(CRASH, kept as u8));
            }
            if world.resets > 0 {
                (id + 1..shape.nodes).for_each(|peer| offer(BREAK, peer as u8));
            }
        }
        let each = |action| {
            (0..self.outcomes(world, action).len() as u64).map(move |it| action | it << 32)
        };
        Ok(actions.into_iter().flat_map(each).collect())
    }

    /// The world after an enabled action.
    pub fn apply(&self, before: &World, action: u64) -> Result<World, Broken> {
        let outcomes = self.outcomes(before, action & !OUTCOME);
        let outcome = usize::from((action >> 32) as u8) * usize::from(self.protocol.chooses());
        let mut answers = outcomes[outcome].iter();
        self.apply_choosing(before, action, &mut |_| *answers.next().unwrap())
    }

    fn apply_choosing(&self, before: &World, action: u64, choose: Choose) -> Result<World, Broken> {
        let mut after = before.clone();
        let world = &mut after;
        let shape = self.protocol.shape();
        if shape.direct {
            self.step(world, choose, 0, Event::Direct(action))?;
            return Ok(after);
        }
        let (kind, id, operand, index) = unpack(action);
        let peer = usize::from(operand);
        match kind {
            DELIVER => {
                let body = &world.take_copy(index);
                self.step(world, choose, id, Event::Recv { src: peer, body })?;
            }
            DROP | BREAK if self.is_fifo() => {
                world.drops -= u8::from(kind == DROP);
                world.resets -= u8::from(kind == BREAK);
                world.empty_channels(id, peer);
                world.nodes[id].resets.insert(operand);
                world.nodes[peer].resets.insert(id as u8);
            }
            DROP => {
                world.drops -= 1;
                world.take_copy(index);
            }
            DUP => {
                world.dups -= 1;
                world.network[index].copies += 1;
            }
            FIRE => {
                for at in [0, 1 + peer] {
                    world.timeouts[at] = world.timeouts[at].map(|left| left - 1);
                }
                world.nodes[id].timers.remove(&operand);
                self.step(world, choose, id, Event::Timer(operand))?;
            }
            START => {
                world.nodes[id].is_unstarted = false;
                self.step(world, choose, id, Event::Start)?;
            }
            FLUSH if world.nodes[id].held.is_some() => {
                let node = &mut world.nodes[id];
                while !node.writes.is_empty() {
                    let record = self.write_oldest(node)?;
                    node.unheard.push(record);
                }
                node.unheard.pop();
                let held = node.held.take().unwrap_or_default();
                self.carry_out_all(world, id, held)?;
            }
            FLUSH => {
                let record = match &mut world.nodes[id] {
                    node if node.unheard.is_empty() => self.write_oldest(node)?,
                    node => node.unheard.remove(0),
                };
                self.step(world, choose, id, Event::Flushed(&record))?;
            }
            WAKE => {
                world.nodes[id].wakes.remove(&operand);
                self.step(world, choose, id, Event::Wake(operand))?;
            }
            RESET => {
                world.nodes[id].resets.remove(&operand);
                self.step(world, choose, id, Event::Reset { peer })?;
            }
            CLIENT => {
                let number = world.nodes[id].requests;
                world.nodes[id].requests += 1;
                let mut request = None;
                if shape.has_request_log {
                    world.nodes[id].made_after.push(world.replies.len() as u8);
                    request = Some(self.protocol.request(id, number));
                }
                let body = request.as_deref();
                self.step(world, choose, id, Event::Client { number, body })?;
            }
            CRASH => self.crash(world, choose, id, operand)?,
            _ => unreachable!("no such action is ever enabled"),
        }
        Ok(after)
    }

    fn crash(&self, world: &mut World, choose: Choose, id: usize, kept: u8) -> Result<(), Broken> {
        world.crashes -= 1;
        let node = &mut world.nodes[id];
        for _ in 0..kept {
            self.write_oldest(node)?;
        }
        node.state[self.protocol.shape().durable_size..].fill(0);
        node.writes.clear();
        node.unheard.clear();
        node.held = None;
        node.timers.clear();
        node.wakes.clear();
        node.resets.clear();
        if !self.own_messages_survive_a_crash {
            world.empty_channels(id, id);
        }
        for peer in 0..world.nodes.len() {
            if self.is_fifo() && peer != id {
                world.empty_channels(id, peer);
                world.nodes[peer].resets.insert(id as u8);
            }
        }
        self.step(world, choose, id, Event::Restart)
    }

    fn write_oldest(&self, node: &mut Node) -> Result<Vec<u8>, Broken> {
        let durable = self.protocol.shape().durable_size;
        let record = node.writes.remove(0);
        let volatile = node.state[durable..].to_vec();
        self.protocol.apply_persist(&mut node.state, &record);
        require(node.state[durable..] == volatile, "the durable rule")?;
        Ok(record)
    }

    fn step(
        &self,
        world: &mut World,
        choose: Choose,
        id: usize,
        event: Event,
    ) -> Result<(), Broken> {
        let shape = self.protocol.shape();
        let state = &mut world.nodes[id].state;
        let durable = state[..shape.durable_size].to_vec();
        let outputs = self.protocol.step_choosing(id, state, event, choose);
        require(outputs.len() <= shape.out_max, "too many outputs")?;
        require(state[..shape.durable_size] == durable, "the durable rule")?;
        if shape.direct {
            return Ok(());
        }
        // The engine reads every body at once, even of an output that must wait.
        let is_long = |it: &Output| matches!(it, Output::Send { body, .. } | Output::Persist(body) | Output::PersistSync(body) if body.len() > shape.msg_max);
        require(!outputs.iter().any(is_long), "a long body")?;
        self.carry_out_all(world, id, outputs)
    }

    fn carry_out_all(
        &self,
        world: &mut World,
        id: usize,
        outputs: Vec<Output>,
    ) -> Result<(), Broken> {
        for output in outputs {
            let is_logged = self.protocol.shape().has_request_log;
            match (&mut world.nodes[id].held, output) {
                (Some(held), Output::Reply { value, .. }) if !is_logged => {
                    held.push(Output::Reply { request: 0, value })
                }
                (Some(held), output) => held.push(output),
                (None, output) => self.carry_out(world, id, output)?,
            }
        }
        Ok(())
    }

    fn carry_out(&self, world: &mut World, id: usize, output: Output) -> Result<(), Broken> {
        let shape = self.protocol.shape();
        let node = &mut world.nodes[id];
        match output {
            Output::Send { dst, body } => {
                require(dst < shape.nodes, "no such node")?;
                if !node.resets.contains(&(dst as u8)) {
                    self.send(&mut world.network, id, dst, body)?;
                }
            }
            Output::SetTimer(timer) => {
                require(timer < 16, "no such timer")?;
                node.timers.insert(timer);
            }
            Output::CancelTimer(timer) => {
                require(timer < 16, "no such timer")?;
                node.timers.remove(&timer);
            }
            Output::Wake(waiter) => {
                require(waiter < 8, "no such waiter")?;
                node.wakes.insert(waiter);
            }
            Output::Persist(ref record) | Output::PersistSync(ref record) => {
                require(shape.has_apply_persist, "nowhere to persist")?;
                let cap = self.budgets.persist_cap.into();
                require(
                    node.writes.len() + node.unheard.len() < cap,
                    "the persist cap",
                )?;
                node.writes.push(record.clone());
                node.held = matches!(output, Output::PersistSync(_)).then(Vec::new);
            }
            Output::Reply { request, value } => {
                if shape.has_request_log {
                    require(request < node.requests, "a reply to no request")?;
                    require(world.answer(id, request).is_none(), "a second reply")?;
                }
                let cap = self.budgets.reply_cap.into();
                require(world.replies.len() < cap, "the reply cap")?;
                world.replies.push(Reply {
                    node: id,
                    value,
                    request: shape.has_request_log.then_some(request),
                });
            }
        }
        Ok(())
    }

    fn send(
        &self,
        network: &mut Vec<Message>,
        src: usize,
        dst: usize,
        body: Vec<u8>,
    ) -> Result<(), Broken> {
        let equal = |m: &&mut Message| (m.dst, m.src, &m.body) == (dst, src, &body);
        if let Some(entry) = network.iter_mut().find(equal).filter(|_| !self.is_fifo()) {
            entry.copies = entry.copies.checked_add(1).ok_or("too many copies")?;
            return Ok(());
        }
        require(network.len() < self.budgets.net_cap.into(), "the net cap")?;
        network.push(Message {
            dst,
            src,
            body,
            copies: 1,
        });
        if self.is_fifo() {
            // The sort is stable, so each channel stays oldest first.
            network.sort_by_key(|m| (m.dst, m.src));
        } else {
            network.sort_by(|a, b| {
                (a.dst, a.src, a.body.len(), &a.body).cmp(&(b.dst, b.src, b.body.len(), &b.body))
            });
        }
        Ok(())
    }
}
