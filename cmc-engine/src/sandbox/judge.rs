//! Calls a model's properties.

use std::iter::once;
use std::sync::atomic::{AtomicUsize, Ordering};

use cmc_sys::{CmcWhy, CmcWorld};

use super::Fenced;
use super::guard::{Patience, guarded, has_failed};
use super::statics::Watch;
use crate::failure::Failure;
use crate::model::{Property, Test};
use crate::{Action, PropertyKind, Run};

/// One worker's pair of raw worlds, and the means to ask properties about them.
pub struct Judge<'a> {
    run: &'a Run,
    /// The world that state properties see, and the one after an action.
    worlds: [Fenced; 2],
    why: CmcWhy,
    /// For each property of the model, as some are called far less often than others.
    watches: Vec<Watch>,
}

impl<'a> Judge<'a> {
    pub fn new(run: &'a Run) -> Self {
        Self {
            run,
            worlds: [(); 2].map(|()| Fenced::new(run.world_size())),
            why: CmcWhy::default(),
            watches: vec![Watch::default(); run.model().properties().len()],
        }
    }

    /// The world that state properties see, or with `after`, the one after an action.
    #[inline]
    pub fn world_mut(&mut self, after: bool) -> &mut [u8] {
        self.worlds[usize::from(after)].bytes_mut()
    }

    /// The first of some properties that is false for some of the actions. Only an action
    /// property looks at those. One guard covers all calls, as it costs more than most of them.
    #[inline]
    fn first_false_of(
        &mut self,
        properties: &'a [Property],
        actions: impl Iterator<Item = Action> + Clone,
    ) -> Result<Option<&'a Property>, Failure> {
        let [before, after] = self.worlds.each_ref().map(|world| CmcWorld {
            run: self.run.as_raw(),
            bytes: world.bytes().as_ptr(),
        });
        // Atomic, so that it is up to date when a fault leaves the loop.
        let (statics, passed) = (self.run.statics(), AtomicUsize::new(0));
        let ran = guarded(Patience::Model, || {
            for (position, property) in properties.iter().enumerate() {
                let watch = &mut self.watches[property.position];
                for action in actions.clone() {
                    self.why.msg[0] = 0;
                    let (why, watching) = (&raw mut self.why, watch.begin(statics));
                    // SAFETY: the worlds are raw worlds of this run, and `Model` vouches for the test.
                    let holds = unsafe {
                        match property.test {
                            Test::State(test) => test(&before, why),
                            Test::Action(test) => test(&before, action.0, &after, why),
                        }
                    };
                    if watching {
                        watch.end(statics);
                    }
                    if !holds || has_failed() {
                        return;
                    }
                }
                passed.store(position + 1, Ordering::Relaxed);
            }
        });
        let suspect = properties.get(passed.into_inner());
        match ran {
            Ok(()) => Ok(suspect),
            Err(fault) => {
                let name = suspect
                    .or(properties.last())
                    .map_or("", |property| &property.name);
                Err(Failure::engine(format!("the property {name} {fault}")))
            }
        }
    }

    /// Whether a property is true.
    #[inline]
    pub fn holds(&mut self, property: &'a Property, action: Action) -> Result<bool, Failure> {
        let first_false = self.first_false_of(std::slice::from_ref(property), once(action))?;
        Ok(first_false.is_none())
    }

    /// Whether every selected action property is true of each action.
    #[inline]
    pub fn allows_all(&mut self, actions: impl Iterator<Item = Action> + Clone) -> bool {
        let properties = self.run.properties_of(PropertyKind::Action);
        matches!(self.first_false_of(properties, actions), Ok(None))
    }

    /// The first selected property of a kind that is false.
    #[inline]
    pub fn first_false(
        &mut self,
        kind: PropertyKind,
        action: Action,
    ) -> Result<Option<&'a Property>, Failure> {
        match self.run.properties_of(kind) {
            [] => Ok(None),
            properties => self.first_false_of(properties, once(action)),
        }
    }

    /// Fails with [`Self::first_false`].
    #[inline]
    pub fn require(&mut self, kind: PropertyKind, action: Action) -> Result<(), Failure> {
        match self.first_false(kind, action)? {
            Some(property) => Err(Failure::new(&property.name, kind, self.reason())),
            None => Ok(()),
        }
    }

    #[cold]
    fn reason(&self) -> String {
        let bytes: &[u8] = bytemuck::cast_slice(&self.why.msg);
        let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        String::from_utf8_lossy(text).into_owned()
    }
}
