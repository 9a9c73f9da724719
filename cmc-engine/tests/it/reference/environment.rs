//! Which actions are enabled, and what each does.

use cmc_engine::{Budgets, Disk, Net};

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
                // It is no action, and takes no time.
                self.act(&mut world, start, &mut |_| 0)?;
            }
        }
        world.clocks.tick_any_number_of_times();
        Ok(world)
    }

    /// The answers of each way in which an action's choices can go, up to one that breaks a rule.
    pub(super) fn outcomes(&self, world: &World, action: u64) -> Vec<Vec<usize>> {
        if !self.protocol.chooses() && (unpack(action).0 != TEAR || self.protocol.shape().direct) {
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
            partitions: self.budgets.partitions,
            downs: self.budgets.downs,
            cuts: self.budgets.cuts,
            torn_writes: self.budgets.torn_writes,
            failed_writes: self.budgets.failed_writes,
            parted: 0,
            cut: Default::default(),
            clocks: Default::default(),
            history: 0,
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
            if world.nodes[dst].takes_events() {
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
            }
            for (timer, pays) in world.firable(id) {
                if (!pays || world.may_fire(timer)) && !world.is_early(id, timer) {
                    offer(FIRE, timer);
                }
            }
            if node.held.is_some() {
                offer(FLUSH, 0);
            } else if node.takes_events() {
                if !node.writes.is_empty() || !node.unheard.is_empty() {
                    offer(FLUSH, 0);
                }
                node.wakes.iter().for_each(|&waiter| offer(WAKE, waiter));
                node.resets.iter().for_each(|&peer| offer(RESET, peer));
                if shape.clients >> id & 1 == 1 && node.requests < self.budgets.clients {
                    offer(CLIENT, 0);
                }
            }
            self.offer_faults(world, id, &mut offer);
            if id == 0 && world.parted != 0 {
                offer(HEAL, 0);
            }
        }
        let each = |action| {
            (0..self.outcomes(world, action).len() as u64).map(move |it| action | it << 32)
        };
        Ok(actions.into_iter().flat_map(each).collect())
    }

    fn offer_faults(&self, world: &World, id: usize, offer: &mut dyn FnMut(u8, u8)) {
        let (shape, node) = (self.protocol.shape(), &world.nodes[id]);
        let can_stop = shape.crashable >> id & 1 == 1 && !node.is_unstarted && !node.is_down;
        let writes = node.writes.len() * usize::from(shape.durable_size > 0);
        let most = if self.budgets.disk == Disk::Ordered {
            writes
        } else {
            (1 << writes.min(8)) - 1
        };
        let crashes = (0..=most as u8).filter(|_| can_stop && world.crashes > 0);
        let peers = (0..shape.nodes)
            .filter(|&peer| peer != id && !node.is_down && !world.nodes[peer].is_down);
        crashes.clone().for_each(|kept| offer(CRASH, kept));
        (peers.clone().filter(|&peer| peer > id && world.resets > 0))
            .for_each(|peer| offer(BREAK, peer as u8));
        (crashes.filter(|&kept| world.torn_writes > 0 && !self.tears(node, kept).is_empty()))
            .for_each(|kept| offer(TEAR, kept));
        let flushes = node.held.is_some()
            || node.takes_events() && node.unheard.is_empty() && !node.writes.is_empty();
        if flushes && world.failed_writes > 0 {
            offer(FAIL, 0);
        }
        if can_stop && world.downs > 0 {
            offer(DOWN, 0);
        }
        (peers.filter(|&peer| world.cuts > 0 && !world.cut.contains(&(id, peer))))
            .for_each(|peer| offer(CUT, peer as u8));
        if id == 0 && world.parted == 0 && world.partitions > 0 {
            (1..1u16 << (shape.nodes - 1)).for_each(|others| offer(PARTITION, (others << 1) as u8));
        }
    }

    fn keeps(&self, kept: u8, write: usize) -> bool {
        match self.budgets.disk {
            Disk::Ordered => write < kept.into(),
            Disk::Unordered => write < 8 && kept >> write & 1 == 1,
        }
    }

    /// Each write that a crash could tear, with each length that it could be left with.
    fn tears(&self, node: &Node, kept: u8) -> Vec<(usize, usize)> {
        let mut tears = Vec::new();
        for (write, record) in node.writes.iter().enumerate() {
            let is_followed = self.budgets.disk == Disk::Ordered && self.keeps(kept, write + 1);
            let lens =
                (1..record.len()).filter(|len| len % self.budgets.sector.0.get() as usize == 0);
            tears.extend(
                lens.filter(|_| self.keeps(kept, write) && !is_followed)
                    .map(|len| (write, len)),
            );
        }
        tears
    }

    /// The world after an enabled action.
    pub fn apply(&self, before: &World, action: u64) -> Result<World, Broken> {
        let outcomes = self.outcomes(before, action & !OUTCOME);
        let outcome =
            usize::from((action >> 32) as u8) * usize::from(!self.protocol.shape().direct);
        let mut answers = outcomes[outcome].iter();
        self.apply_choosing(before, action, &mut |_| *answers.next().unwrap())
    }

    fn apply_choosing(&self, before: &World, action: u64, choose: Choose) -> Result<World, Broken> {
        let mut after = before.clone();
        self.act(&mut after, action, choose)?;
        if after.clocks != before.clocks {
            after.clocks.tick_any_number_of_times();
        }
        if self.protocol.shape().has_history {
            after.history =
                (self.protocol).history(&before.view(), action >> 40 << 40, &after.view());
        }
        Ok(after)
    }

    pub(super) fn act(&self, world: &mut World, action: u64, choose: Choose) -> Result<(), Broken> {
        let shape = self.protocol.shape();
        if shape.direct {
            return self.step(world, choose, 0, Event::Direct(action));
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
                world.tell_of_reset(id, peer);
                world.tell_of_reset(peer, id);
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
                if !world.nodes[id].overdue.remove(&operand) {
                    for at in [0, 1 + peer] {
                        world.timeouts[at] = world.timeouts[at].map(|left| left - 1);
                    }
                }
                if world.clocks.has((id, operand)) {
                    world.clocks.fire((id, operand));
                }
                if world.nodes[id].held.is_some() {
                    world.nodes[id].overdue.insert(operand);
                } else {
                    world.nodes[id].timers.remove(&operand);
                    self.step(world, choose, id, Event::Timer(operand))?;
                }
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
            TEAR => {
                world.torn_writes -= 1;
                let tears = self.tears(&world.nodes[id], operand);
                let (write, len) = tears[choose(tears.len())];
                world.nodes[id].writes[write].truncate(len);
                self.crash(world, choose, id, operand)?;
            }
            FAIL => {
                world.failed_writes -= 1;
                let node = &mut world.nodes[id];
                let record = if node.held.take().is_some() {
                    node.writes.pop().unwrap()
                } else {
                    node.writes.remove(0)
                };
                self.step(world, choose, id, Event::WriteFailed(&record))?;
            }
            DOWN => {
                world.downs -= 1;
                self.stop(world, id);
                world.nodes[id].is_down = true;
                world.network.retain(|message| message.dst != id);
            }
            CUT => {
                world.cuts -= 1;
                world.cut.insert((id, peer));
                world
                    .network
                    .retain(|message| (message.src, message.dst) != (id, peer));
            }
            PARTITION | HEAL => {
                world.partitions -= u8::from(kind == PARTITION);
                world.parted |= operand;
                for (a, b) in (0..shape.nodes).flat_map(|a| (0..shape.nodes).map(move |b| (a, b))) {
                    if world.are_parted(a, b) {
                        world.empty_channels(a, b);
                        self.is_fifo().then(|| world.tell_of_reset(a, b));
                    }
                }
                world.parted = operand;
            }
            _ => unreachable!("no such action is ever enabled"),
        }
        Ok(())
    }

    fn crash(&self, world: &mut World, choose: Choose, id: usize, kept: u8) -> Result<(), Broken> {
        world.crashes -= 1;
        let node = &mut world.nodes[id];
        require(
            self.budgets.disk == Disk::Ordered || node.writes.len() <= 8,
            "too many unordered writes",
        )?;
        for write in 0..node.writes.len() {
            match self.keeps(kept, write) {
                true => self.write_oldest(node)?,
                false => node.writes.remove(0),
            };
        }
        node.state[self.protocol.shape().durable_size..].fill(0);
        self.stop(world, id);
        self.step(world, choose, id, Event::Restart)
    }

    /// Ends all that is pending at a node, and its connections.
    fn stop(&self, world: &mut World, id: usize) {
        let Node {
            state,
            requests,
            made_after,
            timers,
            ..
        } = std::mem::take(&mut world.nodes[id]);
        world.nodes[id] = Node {
            state,
            requests,
            made_after,
            ..Node::default()
        };
        timers
            .into_iter()
            .for_each(|timer| world.clocks.cancel((id, timer)));
        if !self.own_messages_survive_a_crash {
            world.empty_channels(id, id);
        }
        for peer in 0..world.nodes.len() {
            if self.is_fifo() && peer != id {
                world.empty_channels(id, peer);
                world.tell_of_reset(peer, id);
            }
        }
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
        let is_lost = |dst: usize| {
            world.nodes[dst].is_down || world.cut.contains(&(id, dst)) || world.are_parted(id, dst)
        };
        let is_lost =
            matches!(output, Output::Send { dst, .. } if dst < shape.nodes && is_lost(dst));
        let node = &mut world.nodes[id];
        match output {
            Output::Send { dst, body } => {
                require(dst < shape.nodes, "no such node")?;
                if !is_lost && !node.resets.contains(&(dst as u8)) {
                    self.send(&mut world.network, id, dst, body)?;
                }
            }
            Output::SetTimer(timer) | Output::SetTimed(timer, _) | Output::CancelTimer(timer) => {
                require(timer < 16, "no such timer")?;
                node.overdue.remove(&timer);
                node.timers.remove(&timer);
                world.clocks.cancel((id, timer));
                node.timers
                    .extend((output != Output::CancelTimer(timer)).then_some(timer));
                if let Output::SetTimed(_, duration) = output {
                    world.clocks.set((id, timer), duration, self.budgets.drift);
                }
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
