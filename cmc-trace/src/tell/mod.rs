//! Runs a behaviour through the real code, and notes what each step did.

mod flights;
mod naming;
mod words;

use cmc_engine::{Action, ActionKind, Effects, Event, Net, Output, Run, Snapshot, Violation};

use crate::description::one_line;
use crate::layout::Layouts;
use crate::story::{Answer, Failure, Node, Step, Story};
use flights::Flights;
use naming::{Described, Naming};

/// An action, and what came of it unless it broke a rule of the engine.
struct Taken {
    action: Action,
    outcome: Option<(Effects, Snapshot)>,
}

impl Story {
    /// Tells the behaviour that ends in a violation.
    pub fn of_violation(run: &Run, layouts: &Layouts, violation: &Violation) -> Self {
        let mut story = Self::tell(run, layouts, violation.trace.as_deref().unwrap_or_default());
        story.failure = Some(Failure {
            property: one_line(&violation.property),
            kind: violation.kind,
            why: one_line(&violation.why),
        });
        story.fair_after = violation
            .fair_from
            .map(|depth| depth.saturating_sub(1) as usize);
        story
    }

    /// Tells a behaviour, up to and including any action that cannot be completed.
    pub fn tell(run: &Run, layouts: &Layouts, trace: &[Action]) -> Self {
        let Ok(mut cursor) = cmc_engine::Cursor::new(run) else {
            // There is not even an initial state, as `init` breaks a rule.
            return Teller::new(run, Naming::new(run, layouts, false), Snapshot::default())
                .finish();
        };
        let initial = cursor.snapshot();
        let mut behaviour = Vec::new();
        for &action in trace {
            let outcome = cursor.take(action).ok().map(|it| (it, cursor.snapshot()));
            let completed = outcome.is_some();
            behaviour.push(Taken { action, outcome });
            if !completed {
                break;
            }
        }

        let naming = Naming::new(
            run,
            layouts,
            behaviour.iter().all(Taken::could_flush_an_image),
        );
        let mut teller = Teller::new(run, naming, initial);
        behaviour.into_iter().for_each(|taken| teller.add(taken));
        teller.finish()
    }
}

impl Taken {
    fn could_flush_an_image(&self) -> bool {
        let Some((
            Effects {
                event: Some(Event::Flushed(record)),
                ..
            },
            after,
        )) = &self.outcome
        else {
            return true;
        };
        after.nodes[self.action.node()].state.starts_with(record)
    }
}

struct Teller<'a> {
    run: &'a Run,
    naming: Naming<'a>,
    world: Snapshot,
    states: Vec<Described>,
    messages: Flights,
    writes: Flights,
    replies: Vec<Answer>,
    steps: Vec<Step>,
}

impl<'a> Teller<'a> {
    fn new(run: &'a Run, mut naming: Naming<'a>, world: Snapshot) -> Self {
        let nodes = world.nodes.iter().enumerate();
        let states = nodes
            .map(|(at, node)| naming.state(at, &node.state))
            .collect();
        let mut teller = Self {
            run,
            naming,
            world,
            states,
            messages: Flights::default(),
            writes: Flights::default(),
            replies: Vec::new(),
            steps: Vec::new(),
        };
        let results = teller.started();
        teller.push(Step {
            words: "the initial state".to_owned(),
            label: "start".to_owned(),
            results,
            ..Step::default()
        });
        teller
    }

    /// Tells what the nodes' start events have left under way in the initial world.
    fn started(&mut self) -> Vec<String> {
        let world = self.world.clone();
        let sends = world.network.iter().flat_map(|it| {
            std::iter::repeat_n(
                (it.src, Output::Send(it.dst, it.body.clone())),
                it.copies.into(),
            )
        });
        let writes = world.nodes.iter().enumerate().flat_map(|(node, it)| {
            it.writes
                .iter()
                .map(move |it| (node, Output::Persist(it.clone())))
        });
        let replies = world
            .replies
            .iter()
            .map(|it| (it.node, Output::Reply(it.clone())));
        let mut results = Vec::new();
        for (node, output) in sends.chain(writes).chain(replies) {
            let mut step = Step {
                node,
                ..Step::default()
            };
            self.outputs(&mut step, &[output]);
            results.extend(step.results.iter().map(|it| format!("node {node} {it}")));
        }
        results
    }

    fn add(&mut self, Taken { action, outcome }: Taken) {
        let mut step = match action.kind().filter(|_| !self.run.is_direct()) {
            Some(kind) => {
                let effects = outcome.as_ref().map(|(effects, _)| effects.clone());
                self.environment_step(kind, action, &effects.unwrap_or_default())
            }
            None => {
                let words = one_line(&cmc_engine::describe_action(self.run, action));
                Step {
                    label: words.clone(),
                    words,
                    ..Step::default()
                }
            }
        };
        match outcome {
            Some((effects, after)) => self.complete(&mut step, &effects, after),
            None => step.results.push("the step does not complete".to_owned()),
        }
        self.push(step);
    }

    /// Tells what the environment does before the core runs.
    fn environment_step(&mut self, kind: ActionKind, action: Action, effects: &Effects) -> Step {
        let (now, node, operand) = (self.steps.len(), action.node(), action.operand());
        let route = (usize::from(operand), node);
        let entry = self.world.network.get(action.index() as usize);
        let entry = entry.filter(|_| kind.has_index());
        let body = entry.map(|it| it.body.as_slice()).unwrap_or_default();
        let message = entry.map(|_| self.naming.message(body)).unwrap_or_default();
        let before = self.world.nodes.get(node).cloned().unwrap_or_default();
        let (durable, pending) = before.writes.split_at(before.durable_writes.into());
        let mut results = Vec::new();

        let (words, label) = match kind {
            ActionKind::Deliver => {
                self.messages.end(now, route, body, false);
                (
                    format!("node {node} receives {message} from node {operand}"),
                    message,
                )
            }
            ActionKind::Drop if self.run.setup().budgets.net == Net::Bag => {
                self.messages.end(now, route, body, true);
                let words =
                    format!("the network loses {message} from node {operand} to node {node}");
                (words, format!("loses {message}"))
            }
            ActionKind::Drop | ActionKind::Break => (
                format!("the connection between nodes {operand} and {node} breaks"),
                format!("link to {operand} breaks"),
            ),
            ActionKind::Dup => {
                self.messages.repeat(route, body);
                let words =
                    format!("the network repeats {message} from node {operand} to node {node}");
                (words, format!("repeats {message}"))
            }
            ActionKind::Start => (format!("node {node} starts"), "start".to_owned()),
            ActionKind::Fire => (
                format!("timer {operand} fires at node {node}"),
                format!("timer {operand}"),
            ),
            ActionKind::Flush if before.held.is_none() && !durable.is_empty() => {
                let record = self.naming.record(&durable[0]);
                (
                    format!("node {node} learns that {record} is on disk"),
                    "on disk".to_owned(),
                )
            }
            ActionKind::Flush => {
                // A blocking write takes those before it along.
                let count = if before.held.is_some() {
                    pending.len()
                } else {
                    1
                };
                let records = Vec::from_iter(pending.iter().take(count).map(|record| {
                    self.writes.end(now, (node, node), record, false);
                    self.naming.record(record)
                }));
                (
                    format!("node {node} finishes writing {}", records.join(" and ")),
                    "on disk".to_owned(),
                )
            }
            ActionKind::Wake => (
                format!("waiter {operand} runs at node {node}"),
                format!("waiter {operand}"),
            ),
            ActionKind::Client => {
                let number = before.requests;
                let label = match &effects.event {
                    Some(Event::Client(_, Some(body))) if !body.is_empty() => {
                        format!("request {number}: {}", self.naming.request(body))
                    }
                    _ => format!("request {number}"),
                };
                (format!("node {node} gets client {label}"), label)
            }
            ActionKind::Crash | ActionKind::Tear | ActionKind::Down => {
                let kept = cmc_engine::kept_writes(&self.run.setup().budgets, operand);
                for (position, record) in pending.iter().enumerate() {
                    let fate = match effects.tear {
                        Some(tear) if tear.write == position => {
                            format!("is torn after {} of its {} bytes", tear.len, record.len())
                        }
                        _ if kept.contains(&position) => "reaches the disk first".to_owned(),
                        _ => "is lost".to_owned(),
                    };
                    self.writes
                        .end(now, (node, node), record, !kept.contains(&position));
                    results.push(format!(
                        "its write of {} {fate}",
                        self.naming.record(record)
                    ));
                }
                match kind {
                    ActionKind::Down => (format!("node {node} stops for good"), "down".to_owned()),
                    _ => (
                        format!("node {node} crashes and restarts"),
                        "crash".to_owned(),
                    ),
                }
            }
            ActionKind::Fail => {
                let record = if before.held.is_some() {
                    pending.last()
                } else {
                    pending.first()
                };
                let record = record.map(Vec::as_slice).unwrap_or_default();
                self.writes.end(now, (node, node), record, true);
                (
                    format!("node {node} fails to write {}", self.naming.record(record)),
                    "write fails".to_owned(),
                )
            }
            ActionKind::Cut => (
                format!("from now on, all that node {node} sends to node {operand} is lost"),
                format!("cut off from {operand}"),
            ),
            ActionKind::Partition => {
                let group = words::numbered("node", words::members(operand)).unwrap_or_default();
                (
                    format!("a partition parts {group} from the others"),
                    format!("partition: {group}"),
                )
            }
            ActionKind::Heal => ("the partition heals".to_owned(), "healed".to_owned()),
            ActionKind::Reset => (
                format!("node {node} learns that its connection to node {operand} was reset"),
                format!("reset from {operand}"),
            ),
        };
        Step {
            kind: Some(kind),
            node,
            words,
            label,
            results,
            ..Step::default()
        }
    }

    /// Tells what the core did, and moves on to the world after.
    fn complete(&mut self, step: &mut Step, effects: &Effects, after: Snapshot) {
        let (now, node) = (self.steps.len(), step.node);
        if after.nodes[node].state != self.states[node].bytes {
            let state = self.naming.state(node, &after.nodes[node].state);
            step.changes = self.naming.changes(&self.states[node], &state);
            self.states[node] = state;
        }
        if !self.run.is_direct() {
            self.outputs(step, &effects.outputs);
            self.timers(step, effects, after.nodes[node].timers);
        }
        for lost in self.messages.lose_missing(now, &after.network) {
            let (text, src, dst) = (lost.text, lost.src, lost.dst);
            let why = if lost.start == now {
                ", as their connection is broken"
            } else {
                ""
            };
            step.results
                .push(format!("{text} from node {src} to node {dst} is lost{why}"));
        }
        self.world = after;
    }

    fn outputs(&mut self, step: &mut Step, outputs: &[Output]) {
        let (now, node) = (self.steps.len(), step.node);
        let is_broadcast = |a: &Output, b: &Output| matches!((a, b), (Output::Send(_, a), Output::Send(_, b)) if a == b);
        for run in outputs.chunk_by(is_broadcast) {
            let result = match &run[0] {
                Output::Send(_, body) => {
                    let text = self.naming.message(body);
                    let receivers = run.iter().filter_map(|output| match output {
                        Output::Send(dst, _) => Some(*dst),
                        _ => None,
                    });
                    for dst in receivers.clone() {
                        self.messages.start(now, (node, dst), body, &text);
                    }
                    words::numbered("node", receivers).map(|to| format!("sends {text} to {to}"))
                }
                Output::Persist(record) => {
                    let text = self.naming.record(record);
                    self.writes.start(now, (node, node), record, &text);
                    Some(format!("starts writing {text}"))
                }
                Output::PersistSync(record) => {
                    let text = self.naming.record(record);
                    self.writes.start(now, (node, node), record, &text);
                    Some(format!("starts writing {text}, and waits for that"))
                }
                Output::Chose(answer, answers) => {
                    Some(format!("chooses {answer}, from 0 to {}", answers - 1))
                }
                Output::Reply(reply) => {
                    let text = self.naming.reply(reply);
                    let result = format!("replies {text}");
                    self.replies.push(Answer {
                        step: now,
                        node,
                        text,
                    });
                    Some(result)
                }
                Output::Wake(waiter) => Some(format!("wakes waiter {waiter}")),
                Output::SetTimer(..) | Output::CancelTimer(_) => None,
            };
            step.results.extend(result);
        }
    }

    /// Many cores set their timers afresh in every step, so only a difference is told.
    fn timers(&self, step: &mut Step, effects: &Effects, after: u16) {
        let before = self.world.nodes[step.node].timers;
        let before = match effects.event {
            Some(Event::Timer(fired)) => before & !(1 << fired),
            Some(Event::Restart) => 0,
            _ => before,
        };
        for (verb, timers) in [("sets", after & !before), ("cancels", before & !after)] {
            let timers = words::numbered("timer", words::members(timers));
            step.results
                .extend(timers.map(|timers| format!("{verb} {timers}")));
        }
    }

    fn push(&mut self, step: Step) {
        let nodes = self.states.iter().zip(&self.world.nodes);
        let nodes = nodes.map(|(state, node)| Node {
            state: state.position,
            pending: words::pending(node),
        });
        self.steps.push(Step {
            nodes: nodes.collect(),
            network: self.messages.under_way(),
            faults_left: words::faults_left(&self.world),
            ..step
        });
    }

    fn finish(self) -> Story {
        let (setup, direct) = (self.run.setup(), self.run.is_direct());
        let subject = [
            Some(format!("model {}", one_line(self.run.model().name()))),
            (!setup.cfg.is_empty()).then(|| one_line(&setup.cfg)),
            (!direct).then(|| words::budgets(&setup.budgets)),
        ];
        let (states, rows, warnings) = self.naming.finish();
        Story {
            subject: subject.into_iter().flatten().collect(),
            failure: None,
            warnings,
            direct,
            steps: self.steps,
            fair_after: None,
            states,
            rows,
            messages: self.messages.all,
            writes: self.writes.all,
            replies: self.replies,
        }
    }
}
