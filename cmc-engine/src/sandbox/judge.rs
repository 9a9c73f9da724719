//! Calls a model's properties.

use std::iter::once;

use cmc_sys::{CmcWhy, CmcWorld};

use super::fault::Fault;
use super::guard::{has_failed, last_callback, set_callback};
use super::{Fenced, Oversight, is_recovering};
use crate::failure::Failure;
use crate::model::{Property, Test};
use crate::store::exhausted;
use crate::{Action, PropertyKind, Run};

/// A raw world that the engine can write and properties cannot. Only what differs from the last
/// world is written, so one stray write would damage all that follow.
struct ShownWorld {
    ours: Fenced,
    theirs: Option<Fenced>,
}

impl ShownWorld {
    fn new(len: usize) -> Self {
        // A scout would write to shared memory too. By then the verdict is a violation anyway.
        if is_recovering() {
            let (ours, theirs) = (Fenced::new(len), None);
            return Self { ours, theirs };
        }
        let [ours, theirs] = Fenced::with_read_only_alias(len).unwrap_or_else(|_| exhausted());
        let theirs = Some(theirs);
        Self { ours, theirs }
    }

    fn theirs(&self) -> &Fenced {
        self.theirs.as_ref().unwrap_or(&self.ours)
    }
}

/// One worker's pair of raw worlds, and the means to ask properties about them.
pub struct Judge<'a> {
    run: &'a Run,
    oversight: Oversight<'a>,
    /// The world that state properties see, and the one after an action.
    worlds: [ShownWorld; 2],
    /// A `CmcWorld` for each, which cannot be written either.
    handles: Fenced,
    why: Fenced,
}

impl<'a> Judge<'a> {
    pub fn new(run: &'a Run, oversight: Oversight<'a>) -> Self {
        let worlds = [(); 2].map(|()| ShownWorld::new(run.world_size()));
        let mut handles = Fenced::new(size_of::<[CmcWorld; 2]>());
        let pair = worlds.each_ref().map(|world| CmcWorld {
            run: run.as_raw(),
            bytes: world.theirs().as_ptr(),
        });
        let to = handles.bytes_mut().as_mut_ptr().cast::<[CmcWorld; 2]>();
        // SAFETY: the buffer has this size, and is aligned for it.
        unsafe { to.write(pair) };
        handles.freeze();
        Self {
            run,
            oversight,
            worlds,
            handles,
            why: Fenced::new(size_of::<CmcWhy>()),
        }
    }

    /// The world that state properties see, or with `after`, the one after an action.
    #[inline]
    pub fn world_mut(&mut self, after: bool) -> &mut [u8] {
        self.worlds[usize::from(after)].ours.bytes_mut()
    }

    /// The first of some properties that is false for some of the actions. Only an action
    /// property looks at those. One guard covers all calls, as it costs more than most of them.
    #[inline]
    fn first_false_of(
        &mut self,
        properties: &'a [Property],
        actions: impl Iterator<Item = Action> + Clone,
    ) -> Result<Option<&'a Property>, Failure> {
        self.oversight.enforce_limits();
        let before = self.handles.as_ptr().cast::<CmcWorld>();
        let (after, why) = (before.wrapping_add(1), self.why.bytes_mut().as_mut_ptr());
        let ran = self.run.property_guard().call(|| {
            for (position, property) in properties.iter().enumerate() {
                set_callback(position);
                for action in actions.clone() {
                    // SAFETY: these are raw worlds of this run, and `Model` vouches for the test.
                    let holds = unsafe {
                        *why = 0;
                        match property.test {
                            Test::State(test) => test(before, why.cast()),
                            Test::Action(test) => test(before, action.0, after, why.cast()),
                        }
                    };
                    if !holds || has_failed() {
                        return;
                    }
                }
            }
            set_callback(properties.len());
        });
        match ran {
            Ok(()) => Ok(properties.get(last_callback())),
            Err(fault) => Err(self.blame(properties, &fault)),
        }
    }

    #[cold]
    fn blame(&self, properties: &[Property], fault: &Fault) -> Failure {
        let name = &properties[last_callback().min(properties.len() - 1)].name;
        let worlds = || self.worlds.iter().map(ShownWorld::theirs);
        let deed = fault.deed(|address| {
            if worlds().any(|it| it.contains(address)) || self.handles.contains(address) {
                Some("wrote to the world, which it may only read")
            } else if worlds().any(|it| it.is_near(address)) {
                Some("read or wrote outside the world")
            } else if self.why.is_near(address) {
                Some("wrote past the end of its CmcWhy")
            } else {
                self.run.explain_access(address)
            }
        });
        Failure::engine(format!("the property {name} {deed}{}", fault.place()))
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
        let text = self.why.bytes().split(|&byte| byte == 0).next();
        String::from_utf8_lossy(text.unwrap_or_default()).into_owned()
    }
}
