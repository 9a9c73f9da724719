//! Stepping through one behaviour by hand, with no property checked.

use crate::explore::{BoxedExplorer, Choice, Explorer, explorer};
use crate::failure::Failure;
use crate::sandbox::Context;
use crate::space::{Space, World};
use crate::{Action, Effects, Run, Snapshot};

self_cell::self_cell!(
    struct Walk<'a> {
        owner: Space<'a>,
        #[not_covariant]
        dependent: BoxedExplorer,
    }
);

/// Why a cursor cannot move.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StepError {
    /// The action is not enabled in the current world.
    #[error("the action is not enabled")]
    NotEnabled,
    /// The core breaks a rule of the engine.
    #[error("{0}")]
    Broken(String),
}

impl From<Failure> for StepError {
    fn from(failure: Failure) -> Self {
        Self::Broken(failure.untraced().why)
    }
}

/// A position in a behaviour.
pub struct Cursor<'a> {
    walk: Walk<'a>,
    world: World,
}

impl<'a> Cursor<'a> {
    /// A cursor at the initial world, unless `init` breaks a rule of the engine.
    pub fn new(run: &'a Run) -> Result<Self, StepError> {
        let mut walk = Walk::new(Space::new(run, Context::NONE), |space| explorer(space));
        let world = walk.with_dependent_mut(|_, explorer| explorer.initial())?;
        Ok(Self { walk, world })
    }

    fn with<R>(&mut self, work: impl FnOnce(&mut dyn Explorer, &World) -> R) -> R {
        (self.walk).with_dependent_mut(|_, explorer| work(&mut **explorer, &self.world))
    }

    fn choices(&mut self) -> Result<Vec<Choice>, StepError> {
        let mut choices = Vec::new();
        self.with(|explorer, world| explorer.list(world, &mut choices))?;
        Ok(choices)
    }

    fn choice(&mut self, action: Action) -> Result<Choice, StepError> {
        self.choices()?
            .into_iter()
            .find(|choice| choice.action == action)
            .ok_or(StepError::NotEnabled)
    }

    /// The enabled actions, in order.
    pub fn enabled(&mut self) -> Result<Vec<Action>, StepError> {
        Ok(self.choices()?.iter().map(|choice| choice.action).collect())
    }

    /// What the core would see and do in an action, as far as it gets before breaking a rule.
    pub fn effects(&mut self, action: Action) -> Result<Effects, StepError> {
        self.choice(action)?;
        Ok(self.with(|explorer, world| explorer.effects(world, action)))
    }

    /// Takes an action. After an error the cursor is where it was.
    pub fn take(&mut self, action: Action) -> Result<Effects, StepError> {
        let choice = self.choice(action)?;
        let (after, effects) = self.with(|explorer, world| {
            (
                explorer.apply(world, choice),
                explorer.effects(world, action),
            )
        });
        self.world = after?;
        Ok(effects)
    }

    /// The current world.
    pub fn snapshot(&mut self) -> Snapshot {
        self.with(|explorer, world| explorer.snapshot(world))
    }

    /// Moves to a world that [`Self::snapshot`] gave for the same run.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.world = self.with(|explorer, _| explorer.restore(snapshot));
    }
}
