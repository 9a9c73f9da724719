//! Runs a behaviour through the real code, and notes what each step did.

mod actions;
mod clocks;
mod ending;
mod flights;
mod naming;
mod words;

use cmc_engine::{Action, ActionKind, Effects, Event, Output, Run, Snapshot, Violation};

use crate::description::one_line;
use crate::layout::Layouts;
use crate::story::{Answer, Node, Step, Story};
use actions::Moment;
use clocks::Clocks;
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
        ending::add(&mut story, run, violation);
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
    clocks: Clocks,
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
            clocks: Clocks::new(run.setup().budgets.drift, &world),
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
                let moment = Moment {
                    now: self.steps.len(),
                    budgets: &self.run.setup().budgets,
                    world: &self.world,
                    naming: &mut self.naming,
                    messages: &mut self.messages,
                    writes: &mut self.writes,
                };
                moment.tell(kind, action, &effects.unwrap_or_default())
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
        if step.kind == Some(ActionKind::Fire)
            && let Some(timer) = (self.clocks).fire(self.steps.len(), step.node, action.operand())
        {
            step.words += &format!(" ({})", words::setting(timer));
        }
        match outcome {
            Some((effects, after)) => self.complete(&mut step, &effects, after),
            None => step.results.push("the step does not complete".to_owned()),
        }
        self.push(step);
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
            (self.clocks).update(now, node, &effects.outputs, after.nodes[node].timed);
            self.timers(step, effects, after.nodes[node].timers);
        }
        for lost in self.messages.lose_missing(now, &after.network) {
            let (text, src, dst) = (lost.text, lost.src, lost.dst);
            let why = match lost.start == now {
                true => words::obstacle(after.nodes[src].unreachable, dst),
                false => String::new(),
            };
            step.results
                .push(format!("{text} from node {src} to node {dst} is lost{why}"));
        }
        if after.history != self.world.history {
            let [old, new] = [&self.world, &after].map(|it| self.naming.history(&it.history));
            step.results
                .push(format!("the history goes from {old} to {new}"));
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

    /// Many cores set their timers afresh in every step, so only a difference is told. With a duration,
    /// that moves the deadline, and so is one.
    fn timers(&self, step: &mut Step, effects: &Effects, after: u16) {
        let before = self.world.nodes[step.node].timers;
        let before = match effects.event {
            Some(Event::Timer(fired)) => before & !(1 << fired),
            Some(Event::Restart) => 0,
            _ if step.kind == Some(ActionKind::Down) => 0,
            _ => before,
        };
        let mut untold = after & !before;
        for (number, timer) in self.clocks.running_at(step.node) {
            if timer.start == self.steps.len() {
                untold &= !(1 << number);
                (step.results).push(format!("sets timer {number} for {}", timer.duration));
            }
        }
        for (verb, timers) in [("sets", untold), ("cancels", before & !after)] {
            let timers = words::numbered("timer", words::members(timers));
            step.results
                .extend(timers.map(|timers| format!("{verb} {timers}")));
        }
    }

    fn push(&mut self, step: Step) {
        let nodes = self.states.iter().zip(&self.world.nodes);
        let nodes = nodes.enumerate().map(|(index, (state, node))| Node {
            state: state.position,
            pending: words::pending(node, self.clocks.running_at(index)),
        });
        self.steps.push(Step {
            nodes: nodes.collect(),
            network: self.messages.under_way(),
            history: (!self.world.history.is_empty())
                .then(|| self.naming.history(&self.world.history)),
            faults_left: words::faults_left(&self.world),
            ..step
        });
    }

    fn finish(mut self) -> Story {
        let (times, mut shown) = (self.clocks.times(self.steps.len()), None);
        for (number, (step, time)) in self.steps.iter_mut().zip(&times).enumerate() {
            if number > 0 && shown.replace(time) != Some(time) {
                step.headings.push(format!("at time {time}"));
            }
            step.time = Some(time.clone());
        }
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
            cycle_after: None,
            states,
            rows,
            messages: self.messages.all,
            writes: self.writes.all,
            replies: self.replies,
        }
    }
}
