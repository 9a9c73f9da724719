//! Makes a replay file from a behaviour.

use super::{Context, Message, Origin, ReplayFile, Step};
use crate::env::names_a_message;
use crate::{Action, Cursor, Describer, Run, Violation, describe_action};

impl ReplayFile {
    /// Saves the behaviour that ends in `violation`, if it has one.
    pub fn of_violation(run: &Run, origin: Origin, violation: &Violation) -> Option<Self> {
        let mut file = Self::record(run, origin, violation.trace.as_deref()?);
        file.context.as_mut()?.violates = Some(violation.property.clone());
        let fair_after = violation.fair_from.map(|depth| depth as usize - 1);
        file.fair_after = fair_after.filter(|&steps| steps < file.steps.len());
        Some(file)
    }

    /// Saves a behaviour, up to and including the first action that cannot be completed.
    pub fn record(run: &Run, origin: Origin, trace: &[Action]) -> Self {
        let mut cursor = Cursor::new(run).ok();
        let mut namer = MessageNamer::new(run);
        let mut steps = Vec::with_capacity(trace.len());
        for &action in trace {
            let message = names_a_message(run, action).then(|| {
                let mut network = cursor
                    .iter_mut()
                    .flat_map(|cursor| cursor.snapshot().network);
                let entry = network.nth(action.index() as usize);
                let body = entry.map(|entry| entry.body).unwrap_or_default();
                let text = namer.describe(&body).unwrap_or_default();
                Message { body, text }
            });
            let text = describe_action(run, action);
            steps.push(Step {
                action,
                text,
                message,
            });
            // Nothing is needed from the last step, which may be one that never returns.
            if steps.len() == trace.len()
                || cursor.as_mut().is_none_or(|it| it.take(action).is_err())
            {
                break;
            }
        }
        let setup = run.setup();
        Self {
            model: run.model().name().to_owned(),
            cfg: setup.cfg.clone(),
            budgets: (!run.is_direct()).then_some(setup.budgets),
            context: Some(Context {
                origin,
                properties: setup.properties.clone(),
                violates: None,
                determinism: setup.determinism,
            }),
            steps,
            fair_after: None,
        }
    }
}

/// Calls the core's `describe_msg` until it first fails, as it may hang each time.
pub(super) struct MessageNamer<'a>(Option<&'a Run>);

impl<'a> MessageNamer<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self(Some(run))
    }

    pub fn describe(&mut self, body: &[u8]) -> Option<String> {
        let text = Describer(self.0?).message(body).and_then(Result::ok);
        self.0 = self.0.filter(|_| text.is_some());
        text
    }
}
