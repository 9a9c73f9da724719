//! Calls a model's properties.

use cmc_heap::{Heaps, Variation};
use cmc_sys::{CmcWhy, CmcWorld};

use super::Context;
use super::heap::IGNORED_FIELD;
use crate::failure::Failure;
use crate::guard::{Fault, Fenced, has_failed, is_recovering, last_callback, set_callback};
use crate::model::{NodeHeaps, Property, Test};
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
    history: Fenced,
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
            history: Fenced::new(run.layout().history_size),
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
        match &self.run.heaps {
            None => self.ask(properties, actions),
            Some(heaps) => self.ask_with_heaps(heaps, properties, actions),
        }
    }

    /// The properties open the nodes that they look at, and must leave them as they were.
    fn ask_with_heaps(
        &mut self,
        shared: &NodeHeaps,
        properties: &'a [Property],
        actions: impl Iterator<Item = Action> + Clone,
    ) -> Result<Option<&'a Property>, Failure> {
        let _turn = self.run.property_guard().take_turn();
        let mut heaps = shared.heaps.lock();
        let mut ask = |properties, variation| {
            heaps.variation = variation;
            let answer = shared.lending(&mut heaps, || self.ask(properties, actions.clone()));
            heaps.variation = Variation::None;
            let has_counters = heaps.has_open_counters();
            (answer, heaps.close(), has_counters)
        };
        let (answer, is_intact, has_counters) = ask(properties, Variation::None);
        if !is_intact {
            let mut each = properties.chunks(1);
            let culprit = each
                .find(|it| !ask(it, Variation::None).1)
                .unwrap_or(properties);
            return Err(Failure::engine(format!(
                "the property {} changed the memory of a node",
                culprit[0].name
            )));
        }
        // The one that is false goes last, so that its reason stays.
        for (position, property) in properties.iter().enumerate().take_while(|_| has_counters) {
            let (Ok(first), one) = (&answer, &properties[position..=position]) else {
                break;
            };
            let is_false = first.is_some_and(|it| std::ptr::eq(it, property));
            let variations = Variation::OTHERS
                .into_iter()
                .chain(is_false.then_some(Variation::None));
            if variations
                .into_iter()
                .any(|it| !ask(one, it).0.is_ok_and(|it| it.is_some() == is_false))
            {
                return Err(Failure::engine(format!(
                    "{IGNORED_FIELD} the property {}",
                    property.name
                )));
            } else if is_false {
                break;
            }
        }
        answer
    }

    #[inline]
    fn ask(
        &mut self,
        properties: &'a [Property],
        actions: impl Iterator<Item = Action> + Clone,
    ) -> Result<Option<&'a Property>, Failure> {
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
            Err(fault) => {
                let name = &properties[last_callback().min(properties.len() - 1)].name;
                Err(self.blame(&format!("the property {name}"), &fault))
            }
        }
    }

    /// The history after an action, which leads from the first world to the second.
    pub fn next_history(&mut self, action: Action) -> Result<&[u8], Failure> {
        let (run, layout) = (self.run, self.run.layout());
        let update = run
            .model()
            .history
            .expect("the model keeps a history")
            .update;
        self.context.enforce_limits();
        let (before, _turn) = (
            self.handles.as_ptr().cast::<CmcWorld>(),
            run.property_guard().take_turn(),
        );
        let bytes = self.history.bytes_mut();
        bytes.copy_from_slice(
            &self.worlds[0].ours.bytes()[layout.history_at..][..layout.history_size],
        );
        // SAFETY: these are raw worlds of this run, and `Model` vouches for the callback.
        let ran = (run.property_guard())
            .call(|| unsafe { update(before, action.0, before.add(1), bytes.as_mut_ptr()) });
        let is_intact = run.heaps.as_ref().is_none_or(|it| it.heaps.lock().close());
        ran.map_err(|fault| self.blame("history", &fault))?;
        match (is_intact, self.history.take_damage()) {
            (false, _) => Err(Failure::engine(
                "history changed the memory of a node".to_owned(),
            )),
            (_, true) => Err(Failure::engine(
                "history wrote outside its bytes".to_owned(),
            )),
            _ => Ok(self.history.bytes()),
        }
    }

    #[cold]
    fn blame(&self, callback: &str, fault: &Fault) -> Failure {
        let worlds = || self.worlds.iter().map(ShownWorld::theirs);
        let deed = fault.deed(|address| {
            if worlds().any(|it| it.contains(address)) || self.handles.contains(address) {
                Some("wrote to the read-only world")
            } else if worlds().any(|it| it.is_near(address)) {
                Some("read or wrote outside the world")
            } else if self.history.is_near(address) {
                Some("wrote outside its bytes")
            } else if self.why.is_near(address) {
                Some("wrote past the end of its CmcWhy")
            } else if self.run.has_heap() && Heaps::is_dangling(address) {
                Some("made a use after free")
            } else {
                self.run.explain_access(address)
            }
        });
        Failure::engine(format!("{callback} {deed}{}", fault.place()))
    }

    /// What the last property gave as its reason.
    #[cold]
    pub fn reason(&self) -> String {
        let text = self.why.bytes().split(|&byte| byte == 0).next();
        String::from_utf8_lossy(text.unwrap_or_default()).into_owned()
    }
}
