//! Stepping through one behaviour by hand, with no property checked.

use crate::failure::Failure;
use crate::sandbox::Oversight;
use crate::walk::{BoxedWalker, Choice, Space, Walker, World};
use crate::{Action, Effects, Run, Snapshot};

self_cell::self_cell!(
    struct Walk<'a> {
        owner: Space<'a>,
        #[not_covariant]
        dependent: BoxedWalker,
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

impl Run {
    /// A cursor at the initial world, unless `init` breaks a rule of the engine.
    pub fn cursor(&self) -> Result<Cursor<'_>, StepError> {
        let mut walk = Walk::new(Space::new(self, Oversight::default()), |space| {
            space.walker()
        });
        let world = walk.with_dependent_mut(|_, walker| walker.initial())?;
        Ok(Cursor { walk, world })
    }
}

impl Cursor<'_> {
    fn with<R>(&mut self, use_walker: impl FnOnce(&mut dyn Walker, &World) -> R) -> R {
        self.walk
            .with_dependent_mut(|_, walker| use_walker(&mut **walker, &self.world))
    }

    fn choices(&mut self) -> Result<Vec<Choice>, StepError> {
        let mut choices = Vec::new();
        self.with(|walker, world| walker.list(world, &mut choices))?;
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
        Ok(self.with(|walker, world| walker.effects(world, action)))
    }

    /// Takes an action. After an error the cursor is where it was.
    pub fn take(&mut self, action: Action) -> Result<Effects, StepError> {
        let choice = self.choice(action)?;
        let (after, effects) =
            self.with(|walker, world| (walker.apply(world, choice), walker.effects(world, action)));
        self.world = after?;
        Ok(effects)
    }

    /// The current world.
    pub fn snapshot(&mut self) -> Snapshot {
        self.with(|walker, world| walker.snapshot(world))
    }

    /// Moves to a world that [`Self::snapshot`] gave for the same run.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.world = self.with(|walker, _| walker.restore(snapshot));
    }
}
