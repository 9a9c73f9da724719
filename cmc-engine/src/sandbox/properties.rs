//! Calls a model's properties.

use cmc_sys::{CmcWhy, CmcWorld};

use super::Context;
use crate::failure::Failure;
use crate::guard::{Fault, Fenced, has_failed, is_recovering, last_callback, set_callback};
use crate::model::{Property, Test};
use crate::store::exhausted;
use crate::{Action, Run};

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
pub struct PropertySandbox<'a> {
    run: &'a Run,
    context: Context<'a>,
    /// The world that state properties see, and the one after an action.
    worlds: [ShownWorld; 2],
    /// A `CmcWorld` for each, which cannot be written either.
    handles: Fenced,
    why: Fenced,
}

impl<'a> PropertySandbox<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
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
            context,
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
    pub fn first_false(
        &mut self,
        properties: &'a [Property],
        actions: impl Iterator<Item = Action> + Clone,
    ) -> Result<Option<&'a Property>, Failure> {
        if properties.is_empty() {
            return Ok(None);
        }
        self.context.enforce_limits();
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
                Some("wrote to the read-only world")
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

    /// What the last property gave as its reason.
    #[cold]
    pub fn reason(&self) -> String {
        let text = self.why.bytes().split(|&byte| byte == 0).next();
        String::from_utf8_lossy(text.unwrap_or_default()).into_owned()
    }
}
