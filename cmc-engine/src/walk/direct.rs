//! The walker for a model that lists its own actions. No step repeats, so none is cached.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};

use super::lanes::Lanes;
use super::{Batch, BoxedWalker, Choice, Findings, Moment, Pace, Successors, Walker, World};
use crate::failure::Failure;
use crate::sandbox::{Call, Judge, Oversight, Sandbox, Sweep, each_output};
use crate::store::{Parts, Tree};
use crate::transition::View;
use crate::{Action, Effects, Event, NodeSnapshot, PropertyKind, Run, Snapshot};

/// How many worlds a walker takes with every check on every call, before it starts to sweep.
const CAREFUL_WORLDS: usize = 1 << 10;

fn words_in(run: &Run) -> usize {
    run.state_size().div_ceil(8) * 2
}

/// Numbers the pieces of the state, which are a world's cells.
pub struct DirectSpace<'a> {
    run: &'a Run,
    oversight: Oversight<'a>,
    parts: Parts,
}

impl<'a> DirectSpace<'a> {
    pub fn new(run: &'a Run, oversight: Oversight<'a>) -> Self {
        let words = words_in(run);
        Self {
            run,
            oversight,
            parts: Parts::new(words, Tree::leaf_for(words)),
        }
    }

    pub fn parts(&self) -> usize {
        self.parts.len()
    }
}

pub struct DirectWalker<'a> {
    run: &'a Run,
    space: &'a DirectSpace<'a>,
    parts: &'a Parts,
    sandbox: Sandbox<'a>,
    judge: Judge<'a>,
    /// The world that `state` spells out.
    loaded: Option<World>,
    state: Vec<u32>,
    next_state: Vec<u32>,
    findings: Findings,
    sweep: Sweep,
    /// The quick way for a small state.
    lanes: Option<Lanes<'a>>,
    advanced: usize,
}

impl<'a> DirectWalker<'a> {
    pub fn new(space: &'a DirectSpace<'a>) -> Self {
        let run = space.run;
        let words = vec![0; words_in(run)];
        Self {
            run,
            space,
            parts: &space.parts,
            sandbox: Sandbox::new(run, space.oversight),
            judge: Judge::new(run, space.oversight),
            loaded: None,
            state: words.clone(),
            next_state: words,
            findings: Findings::new(run),
            sweep: Sweep::default(),
            lanes: space
                .parts
                .pairs()
                .map(|pairs| Lanes::new(pairs, run.state_size())),
            advanced: 0,
        }
    }

    fn load(&mut self, world: &World) {
        let held = self.loaded.replace(*world);
        match &self.lanes {
            Some(lanes) => lanes.read(world, &mut self.state),
            None => self.parts.read(
                &world.cells,
                held.as_ref().map(|held| &held.cells[..]),
                &mut self.state,
            ),
        }
    }

    fn show(&mut self, world: &World, after: bool) -> &mut Judge<'a> {
        self.load(world);
        let size = self.run.state_size();
        self.judge.world_mut(after)[..size].copy_from_slice(&cast_slice(&self.state)[..size]);
        &mut self.judge
    }

    fn call(&mut self, world: &World, call: Call) -> Result<(), String> {
        self.load(world);
        self.sandbox
            .call(call, &cast_slice(&self.state)[..self.run.state_size()], &[])
    }

    fn check_quiescent(&mut self, world: &World) -> Result<(), Failure> {
        self.findings.saw_quiescence = true;
        self.show(world, false)
            .require(PropertyKind::Quiescent, Action::default())
    }

    /// [`Walker::advance`] by sweeps, or `None` if the core did anything out of the ordinary.
    fn sweep_all(
        &mut self,
        worlds: &[World],
        pace: Pace,
        successors: &mut Successors,
    ) -> Result<Option<u64>, Failure> {
        let size = self.run.state_size();
        let mut generated = 0;
        for (parent, world) in worlds.iter().enumerate() {
            self.enter(world, Moment::at_depth(pace.depth))?;
            if !self.sandbox.sweep(&self.state, &mut self.sweep)? {
                return Ok(None);
            }
            generated += self.sweep.len() as u64;
            if self.sweep.len() == 0 {
                self.check_quiescent(world)?;
            }
            let judges = self.run.checks(PropertyKind::Action);
            if let Some(lanes) = &mut self.lanes {
                lanes.add_successors(parent, world, self.sweep.edits(), successors);
                if !judges {
                    continue;
                }
            }
            for (action, padded) in self.sweep.steps() {
                let state = &cast_slice(padded)[..size];
                if self.lanes.is_none() && state != &cast_slice(&self.state)[..size] {
                    let mut after = *world;
                    cast_slice_mut(&mut self.next_state)[..size].copy_from_slice(state);
                    self.parts.intern(
                        &self.next_state,
                        Some((&world.cells, &self.state)),
                        &mut after.cells,
                    );
                    successors.push_world(parent, world, &after);
                }
                if judges {
                    self.judge.world_mut(true)[..size].copy_from_slice(state);
                    self.judge.require(PropertyKind::Action, action)?;
                }
            }
        }
        Ok(self.sandbox.swept_cleanly().then_some(generated))
    }

    /// The world that the last call left, which was made on the loaded world if `from_loaded`.
    fn result(&mut self, from_loaded: bool) -> World {
        let state = self.sandbox.state();
        cast_slice_mut(&mut self.next_state)[..state.len()].copy_from_slice(state);
        let like = self.loaded.as_ref().filter(|_| from_loaded);
        let mut world = World::default();
        let like = like.map(|loaded| (&loaded.cells[..], &self.state[..]));
        self.parts.intern(&self.next_state, like, &mut world.cells);
        world
    }
}

impl<'a> Walker<'a> for DirectWalker<'a> {
    fn teammate(&self) -> BoxedWalker<'a> {
        Box::new(Self::new(self.space))
    }

    fn initial(&mut self) -> Result<World, Failure> {
        self.sandbox.call(
            Call::new(0, Call::INIT),
            &vec![0; self.run.state_size()],
            &[],
        )?;
        Ok(self.result(false))
    }

    fn enter(&mut self, world: &World, moment: Moment) -> Result<(), Failure> {
        self.show(world, false);
        self.findings.enter(self.run, &mut self.judge, moment)
    }

    fn list(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        self.call(world, Call::new(0, Call::DIRECT_ACTIONS))?;
        let judged = !self.run.checks(PropertyKind::Action);
        let actions = self.sandbox.outputs().chunks_exact(size_of::<Action>());
        choices.extend(actions.map(|bytes| Choice {
            action: Action(pod_read_unaligned(bytes)),
            step: 0,
            judged,
        }));
        Ok(())
    }

    fn expand(&mut self, world: &World, choices: &mut Vec<Choice>) -> Result<(), Failure> {
        let earlier = choices.len();
        self.list(world, choices)?;
        if choices.len() == earlier {
            self.check_quiescent(world)?;
        }
        Ok(())
    }

    fn check_liveness(&mut self, _: &World) -> Result<(), Failure> {
        // A run of a direct-action model cannot be made with an eventually property.
        Ok(())
    }

    fn apply(&mut self, world: &World, choice: Choice) -> Result<World, Failure> {
        let call = Call {
            action: choice.action.0,
            ..Call::new(0, cmc_sys::CMC_EV_ACTION as u8)
        };
        self.call(world, call)?;
        let kinds = cmc_sys::CMC_OUT_SEND..=cmc_sys::CMC_OUT_REPLY;
        if let Some((header, _)) = each_output(self.sandbox.outputs())
            .find(|(header, _)| !kinds.contains(&header.kind.into()))
        {
            return Err(
                format!("step emitted an output of the unknown kind {}", header.kind).into(),
            );
        }
        Ok(self.result(true))
    }

    fn judge(&mut self, before: &World, choice: Choice, after: &World) -> Result<(), Failure> {
        if choice.judged {
            return Ok(());
        }
        self.show(after, true);
        self.show(before, false)
            .require(PropertyKind::Action, choice.action)
    }

    fn advance(
        &mut self,
        Batch { worlds, .. }: Batch,
        pace: Pace,
        successors: &mut Successors,
    ) -> Result<u64, Failure> {
        self.advanced += worlds.len();
        let _turn = self.run.core_guard().take_turn();
        if self.advanced > CAREFUL_WORLDS
            && let Some(generated) = self.sweep_all(worlds, pace, successors)?
        {
            return Ok(generated);
        }
        successors.clear();
        let mut choices = Vec::new();
        for (parent, world) in worlds.iter().enumerate() {
            let first = choices.len();
            self.enter(world, Moment::at_depth(pace.depth))?;
            self.expand(world, &mut choices)?;
            for &choice in &choices[first..] {
                let after = self.take(world, choice)?;
                if after != *world {
                    successors.push_world(parent, world, &after);
                }
            }
        }
        Ok(choices.len() as u64)
    }

    fn view(&self, world: &World) -> View {
        View {
            log: 0,
            faces: world.cells,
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
        let state = &snapshot.nodes[0].state;
        cast_slice_mut(&mut self.next_state)[..state.len()].copy_from_slice(state);
        let mut world = World::default();
        self.parts.intern(&self.next_state, None, &mut world.cells);
        world
    }

    fn effects(&mut self, _: &World, action: Action) -> Effects {
        Effects {
            event: Some(Event::Direct(action)),
            outputs: Vec::new(),
        }
    }

    fn findings(&self) -> &Findings {
        &self.findings
    }
}
