//! A property that failed, before it is known how the search got there.

use crate::{Action, PropertyKind, Stall, Violation};

/// The property that is violated when a core breaks one of the engine's own rules.
pub const ENGINE_PROPERTY: &str = "cmc:engine";

/// Why a step is a violation of [`ENGINE_PROPERTY`].
pub type Broken = String;

/// Boxed, so that a result which may hold one stays in registers.
#[derive(Clone, Debug)]
pub struct Failure(Box<Violation>);

impl Failure {
    #[cold]
    pub fn new(property: &str, kind: PropertyKind, why: String) -> Self {
        Self(Box::new(Violation {
            property: property.to_owned(),
            kind,
            why,
            trace: None,
            fair_from: None,
            stall: None,
            seed: None,
        }))
    }

    /// A broken rule of the engine.
    #[cold]
    pub fn engine(why: String) -> Self {
        Self::new(ENGINE_PROPERTY, PropertyKind::Engine, why)
    }

    pub fn kind(&self) -> PropertyKind {
        self.0.kind
    }

    pub fn stalled(mut self, stall: Stall) -> Self {
        self.0.stall = Some(stall);
        self
    }

    /// Marks it as met at the end of a fair run with these actions.
    pub fn after_fair_run(mut self, actions: Vec<Action>) -> Self {
        self.0.trace = Some(actions);
        self
    }

    /// Forgets such a run.
    pub fn without_fair_run(mut self) -> Self {
        self.0.trace = None;
        self
    }

    /// The violation, given the actions up to where it was met.
    pub fn reached_by(self, mut actions: Vec<Action>) -> Violation {
        let mut violation = *self.0;
        if let Some(fair_run) = violation.trace {
            violation.fair_from = Some(actions.len() as u32 + 1);
            actions.extend(fair_run);
        }
        violation.trace = Some(actions);
        violation
    }

    /// The violation, where no trace to it could be found.
    pub fn untraced(self) -> Violation {
        Violation {
            trace: None,
            stall: None,
            ..*self.0
        }
    }
}

impl From<Broken> for Failure {
    fn from(broken_rule: Broken) -> Self {
        Self::engine(broken_rule)
    }
}
