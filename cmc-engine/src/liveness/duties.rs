//! A *duty* is a delivery, flush, wake, reset or timer that is pending. A behaviour is *fair* if it
//! leaves none pending for ever.

use smallvec::SmallVec;

use crate::env::{BodyId, Local, Pending, Role};
use crate::space::{ActorSpace, World, snapshot};
use crate::{Action, ActionKind, Net, Timing};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Duty {
    node: u8,
    kind: ActionKind,
    operand: u8,
    /// In a bag, each message is a duty by itself.
    body: BodyId,
}

/// How an action stands to the work under way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// It is part of that work.
    Work,
    /// It is a timer that may fire at any point of it.
    Racing,
    /// It is a timer that waits for it.
    Waiting,
}

fn pace(space: &ActorSpace, local: Local, kind: ActionKind, operand: u8) -> Pace {
    if kind.rule().role == Role::Work {
        return Pace::Work;
    }
    let Pending { timed, overdue, .. } = space.env.locals.pending(local);
    match space.env.run.budgets().timing {
        _ if overdue >> operand & 1 != 0 => Pace::Work,
        Timing::Timely if timed >> operand & 1 == 0 => Pace::Waiting,
        _ => Pace::Racing,
    }
}

/// The duty that an enabled action does, unless it is a fault or a request.
pub fn duty_of(space: &ActorSpace, world: &World, action: Action) -> Option<(Duty, Pace)> {
    let kind = action.kind().filter(|it| it.rule().role.is_progress())?;
    let (node, operand) = (action.node(), action.operand());
    let body = (space.env.run.budgets().net == Net::Bag)
        .then(|| snapshot::message_of(space, world, action));
    let duty = Duty {
        node: node as u8,
        kind,
        operand,
        body: body.flatten().unwrap_or_default(),
    };
    Some((
        duty,
        pace(
            space,
            space.cells.get(node, world.cells[node]).local,
            kind,
            operand,
        ),
    ))
}

/// A duty counts while its node is blocked, and when its budget has run out. A timer that has a
/// duration counts only when it is due.
pub fn duties(space: &ActorSpace, world: &World) -> SmallVec<[(Duty, Pace); 16]> {
    let (env, mut all) = (&space.env, SmallVec::new());
    let zone = env.globals.clocks.zone(env.globals.zone(world.global));
    for node in 0..env.run.nodes() {
        let cell = space.cells.get(node, world.cells[node]);
        let mut add = |kind, operand, body| {
            let duty = Duty {
                node: node as u8,
                kind,
                operand,
                body,
            };
            all.push((duty, pace(space, cell.local, kind, operand)));
        };
        for (src, channel) in (0..).zip(cell.channels) {
            for entry in env.channels.offered(channel) {
                let body = Some(entry.body).filter(|_| env.run.budgets().net == Net::Bag);
                add(ActionKind::Deliver, src, body.unwrap_or_default());
            }
        }
        let unblocked = Pending {
            held: None,
            overdue: 0,
            ..env.locals.pending(cell.local)
        };
        let triggers = [cell.local, env.locals.intern(cell.local.state, &unblocked)]
            .map(|it| env.triggers(node, it));
        for (trigger, cost) in triggers.into_iter().flatten() {
            let is_due = |timer| zone.due().any(|it| it == [node as u8, timer]);
            if trigger.kind.rule().role.is_progress() && cost.timed().is_none_or(is_due) {
                add(trigger.kind, trigger.operand, BodyId::default());
            }
        }
    }
    all
}

/// Duties that have been pending in each of some worlds, and that none of some actions has done.
pub struct Owed(SmallVec<[Duty; 16]>);

impl Owed {
    pub fn at(space: &ActorSpace, world: &World, counts: impl Fn(Pace) -> bool) -> Self {
        Self(
            duties(space, world)
                .into_iter()
                .filter(|it| counts(it.1))
                .map(|it| it.0)
                .collect(),
        )
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn has(&self, duty: Duty) -> bool {
        self.0.contains(&duty)
    }

    pub fn take(&mut self, duty: Duty) {
        self.0.retain(|it| *it != duty);
    }

    pub fn visit(&mut self, space: &ActorSpace, world: &World) {
        if !self.0.is_empty() {
            let pending = duties(space, world);
            self.0.retain(|duty| pending.iter().any(|it| it.0 == *duty));
        }
    }

    /// Whether a world lacks one of them.
    pub fn lapses_in(&self, space: &ActorSpace, world: &World) -> bool {
        let mut rest = Self(self.0.clone());
        rest.visit(space, world);
        rest.len() < self.len()
    }
}
