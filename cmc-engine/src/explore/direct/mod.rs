//! The explorer for a model that lists its own actions.

mod words;

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};

use super::explorer::{Batch, BoxedExplorer, Choice, Explorer};
use super::successors::Successors;
use crate::check::{Checker, Findings, Moment, View};
use crate::failure::{Broken, Failure};
use crate::sandbox::{AllSteps, Call, CoreSandbox, each_output};
use crate::space::{DirectSpace, World};
use crate::{Action, Effects, Event, NodeSnapshot, PropertyKind, Run, Snapshot};
use words::Words;

pub struct DirectExplorer<'a> {
    run: &'a Run,
    space: &'a DirectSpace<'a>,
    sandbox: CoreSandbox<'a>,
    checker: Checker<'a>,
    /// The world whose state is in `state`.
    loaded: Option<World>,
    state: Vec<u32>,
    next_state: Vec<u32>,
    steps: AllSteps,
    /// The quick way for a small state.
    words: Option<Words<'a>>,
    advanced: usize,
}

/// The world of a state. Only what differs from `like`, a world with its state, is looked up.
fn intern(
    space: &DirectSpace,
    bytes: &[u8],
    buffer: &mut [u32],
    like: Option<(&World, &[u32])>,
) -> World {
    let mut world = World::default();
    cast_slice_mut(buffer)[..bytes.len()].copy_from_slice(bytes);
    let like = like.map(|(world, state)| (&world.fields()[1..], state));
    (space.pieces).intern(buffer, like, &mut world.fields_mut()[1..]);
    world
}

impl<'a> DirectExplorer<'a> {
    pub fn new(space: &'a DirectSpace<'a>) -> Self {
        let (run, pairs) = (space.run, space.pieces.pairs());
        Self {
            run,
            space,
            sandbox: CoreSandbox::new(run, space.context),
            checker: Checker::new(run, space.context),
            loaded: None,
            state: vec![0; space.words],
            next_state: vec![0; space.words],
            steps: AllSteps::default(),
            words: pairs.map(|pairs| Words::new(pairs, run.state_size())),
            advanced: 0,
        }
    }

    fn load(&mut self, world: &World) {
        let held = self.loaded.replace(*world);
        let held = held.as_ref().map(|held| &held.fields()[1..]);
        match &self.words {
            Some(words) => words.read(world, &mut self.state),
            None => (self.space.pieces).read(&world.fields()[1..], held, &mut self.state),
        }
    }

    fn show(&mut self, world: &World, after: bool) -> &mut Checker<'a> {
        self.load(world);
        let state = &cast_slice(&self.state)[..self.run.state_size()];
        self.checker.sandbox.world_mut(after)[..state.len()].copy_from_slice(state);
        &mut self.checker
    }

    fn call(&mut self, world: &World, call: Call) -> Result<(), Broken> {
        self.load(world);
        (self.sandbox).call(call, &cast_slice(&self.state)[..self.run.state_size()], &[])
    }

    /// [`Explorer::advance`] with one guard for all steps of a world, or `None` if the core did
    /// anything out of the ordinary.
    fn advance_quickly(
        &mut self,
        worlds: &[World],
        depth: u32,
        successors: &mut Successors,
    ) -> Result<Option<u64>, Failure> {
        let (size, judges) = (self.run.state_size(), self.run.checks(PropertyKind::Action));
        let mut generated = 0;
        for (parent, world) in worlds.iter().enumerate() {
            self.enter(world, Moment::at_depth(depth))?;
            if !self.sandbox.take_all_steps(&self.state, &mut self.steps)? {
                return Ok(None);
            }
            generated += self.steps.len() as u64;
            if self.steps.len() == 0 {
                self.checker.rest()?;
            }
            if let Some(words) = &mut self.words {
                words.add_successors(parent, world, self.steps.edits(), successors);
                if !judges {
                    continue;
                }
            }
            for (action, padded) in self.steps.steps() {
                let state = &cast_slice(padded)[..size];
                if self.words.is_none() && state != &cast_slice::<_, u8>(&self.state)[..size] {
                    let after = intern(
                        self.space,
                        state,
                        &mut self.next_state,
                        Some((world, &self.state)),
                    );
                    successors.push_world(parent, world, &after);
                }
                if judges {
                    self.checker.sandbox.world_mut(true)[..size].copy_from_slice(state);
                    self.checker.step(action)?;
                }
            }
        }
        Ok(self.sandbox.stayed_in_state().then_some(generated))
    }
}

impl<'a> Explorer<'a> for DirectExplorer<'a> {
    fn sibling(&self) -> BoxedExplorer<'a> {
        Box::new(Self::new(self.space))
    }

    fn initial(&mut self) -> Result<World, Failure> {
        self.sandbox.call(
            Call::new(0, Call::INIT),
            &vec![0; self.run.state_size()],
            &[],
        )?;
        Ok(intern(
            self.space,
            self.sandbox.state(),
            &mut self.next_state,
            None,
        ))
    }

    fn enter(&mut self, world: &World, moment: Moment) -> Result<(), Failure> {
        self.show(world, false).enter(moment)
    }

    fn list(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        self.call(world, Call::new(0, Call::DIRECT_ACTIONS))?;
        let judged = !self.run.checks(PropertyKind::Action);
        let actions = self.sandbox.outputs().chunks_exact(size_of::<Action>());
        choices.extend(actions.map(|bytes| Choice {
            action: Action(pod_read_unaligned(bytes)),
            step: Default::default(),
            judged,
        }));
        Ok(())
    }

    fn expand(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        let earlier = choices.len();
        self.list(world, choices)?;
        if choices.len() == earlier {
            self.show(world, false).rest()?;
        }
        Ok(())
    }

    fn apply(&mut self, world: &World, choice: Choice) -> Result<World, Failure> {
        self.call(world, Call::direct(choice.action.0))?;
        let kinds = cmc_sys::CMC_OUT_SEND..=cmc_sys::CMC_OUT_PERSIST_SYNC;
        if let Some((header, _)) = each_output(self.sandbox.outputs())
            .find(|(header, _)| !kinds.contains(&header.kind.into()))
        {
            return Err(
                format!("step emitted an output of the unknown kind {}", header.kind).into(),
            );
        }
        let like = Some((world, &self.state[..]));
        Ok(intern(
            self.space,
            self.sandbox.state(),
            &mut self.next_state,
            like,
        ))
    }

    fn judge(&mut self, before: &World, choice: Choice, after: &World) -> Result<(), Failure> {
        if choice.judged {
            return Ok(());
        }
        self.show(after, true);
        self.show(before, false).step(choice.action)
    }

    fn advance(
        &mut self,
        Batch { worlds, .. }: Batch,
        depth: u32,
        successors: &mut Successors,
    ) -> Result<u64, Failure> {
        self.advanced += worlds.len();
        let _turn = self.run.core_guard().take_turn();
        if self.advanced > self.space.context.tuning.careful_worlds
            && let Some(generated) = self.advance_quickly(worlds, depth, successors)?
        {
            return Ok(generated);
        }
        successors.clear();
        self.advance_one_by_one(worlds, depth, successors)
    }

    fn view(&self, world: &World) -> View {
        View {
            log: Default::default(),
            visible: bytemuck::cast(world.cells),
        }
    }

    fn snapshot(&mut self, world: &World) -> Snapshot {
        self.load(world);
        let state = cast_slice(&self.state)[..self.run.state_size()].to_vec();
        Snapshot {
            nodes: vec![NodeSnapshot {
                state,
                ..NodeSnapshot::default()
            }],
            ..Snapshot::default()
        }
    }

    fn restore(&mut self, snapshot: &Snapshot) -> World {
        intern(
            self.space,
            &snapshot.nodes[0].state,
            &mut self.next_state,
            None,
        )
    }

    fn effects(&mut self, _: &World, action: Action) -> Effects {
        Effects {
            event: Some(Event::Direct(action)),
            ..Effects::default()
        }
    }

    fn findings(&self) -> &Findings {
        &self.checker.findings
    }
}
