//! The occasions on which properties are judged. Every search reports its worlds here.

use std::iter::once;

use super::findings::{Findings, Moment};
use crate::failure::Failure;
use crate::model::Property;
use crate::sandbox::{Context, PropertySandbox};
use crate::{Action, PropertyKind, Run, Stall};

/// Judges the worlds that have been written to its sandbox.
pub struct Checker<'a> {
    run: &'a Run,
    pub sandbox: PropertySandbox<'a>,
    pub findings: Findings,
}

impl<'a> Checker<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
        Self {
            run,
            sandbox: PropertySandbox::new(run, context),
            findings: Findings::new(run),
        }
    }

    /// For every world: the invariants, and then the witnesses. One that was seen is called all the
    /// same, or whether it crashes would depend on which worker saw it.
    #[inline]
    pub fn enter(&mut self, moment: Moment) -> Result<(), Failure> {
        self.require(PropertyKind::Invariant, Action::default())?;
        for (position, witness) in self
            .run
            .properties_of(PropertyKind::Witness)
            .iter()
            .enumerate()
        {
            if self.holds(witness)? {
                self.findings.witnesses[position].get_or_insert(moment);
            }
        }
        Ok(())
    }

    /// For a quiescent world.
    pub fn rest(&mut self) -> Result<(), Failure> {
        self.findings.saw_quiescence = true;
        self.require(PropertyKind::Quiescent, Action::default())
    }

    /// For a world in which nothing more can happen.
    pub fn stop(&mut self) -> Result<(), Failure> {
        (self.require(PropertyKind::Eventually, Action::default()))
            .map_err(|it| it.stalled(Stall::Stopped))
    }

    /// For every transition.
    #[inline]
    pub fn step(&mut self, action: Action) -> Result<(), Failure> {
        self.require(PropertyKind::Action, action)
    }

    /// Whether [`Self::step`] would pass each of some actions.
    #[inline]
    pub fn allows_all(&mut self, actions: impl Iterator<Item = Action> + Clone) -> bool {
        let properties = self.run.properties_of(PropertyKind::Action);
        matches!(self.sandbox.first_false(properties, actions), Ok(None))
    }

    /// For the worlds of a fair run: whether all eventually properties hold.
    pub fn meets_goal(&mut self) -> Result<bool, Failure> {
        let properties = self.run.properties_of(PropertyKind::Eventually);
        Ok((self
            .sandbox
            .first_false(properties, once(Action::default()))?)
        .is_none())
    }

    /// For the last world of a behaviour that misses its goal.
    pub fn missed_goal(&mut self, stall: Stall) -> Failure {
        let failure = self
            .require(PropertyKind::Eventually, Action::default())
            .err();
        failure.map(|it| it.stalled(stall)).unwrap_or_else(|| {
            Failure::engine("an eventually property gave two answers for one world".to_owned())
        })
    }

    /// Whether a property of one world is true.
    #[inline]
    pub fn holds(&mut self, property: &'a Property) -> Result<bool, Failure> {
        let properties = std::slice::from_ref(property);
        Ok((self
            .sandbox
            .first_false(properties, once(Action::default()))?)
        .is_none())
    }

    /// The failure of a property that has just been found false.
    pub fn failure_of(&self, property: &Property) -> Failure {
        Failure::new(&property.name, property.kind, self.sandbox.reason())
    }

    #[inline]
    fn require(&mut self, kind: PropertyKind, action: Action) -> Result<(), Failure> {
        match (self.sandbox).first_false(self.run.properties_of(kind), once(action))? {
            Some(property) => Err(self.failure_of(property)),
            None => Ok(()),
        }
    }
}
