//! The four searches, each made of the same three steps: enter, expand and take.

use cmc_engine::{ENGINE_PROPERTY, PropertyKind};
use hashbrown::HashMap;
use rand_xoshiro::Xoshiro256StarStar;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::Reference;
use super::cycles::Graph;
use super::fair::Fairness;
use super::world::*;
use crate::protocol::Property;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub property: String,
    /// `None` for a witness that was never seen.
    pub trace: Option<Vec<u64>>,
    pub fair_from: Option<u32>,
    pub seed: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Pass,
    Violation(Failure),
    /// The fewest actions after which nothing more can happen, and the goal is not met.
    Stopped(usize),
    /// The way to the first world that is on a fair cycle which violates a property.
    Cycle(Vec<u64>),
    TooManyStates,
    TooDeep,
    NotEnabled,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub ending: Ending,
    pub generated: u128,
    pub distinct: u128,
    pub left: usize,
    pub depth: u32,
    /// The depth at which each witness was first seen.
    pub witnessed: HashMap<&'static str, u32>,
    pub saw_quiescence: bool,
    pub peaks: Peaks,
    /// All of them, after a breadth-first search that found no trace to a failure.
    pub worlds: Vec<World>,
}

struct Searcher<'a> {
    rules: &'a Reference<'a>,
    outcome: Outcome,
    /// The actions that lead to the state in hand.
    path: Vec<u64>,
    seed: Option<u64>,
    takes_fair_runs: bool,
}

impl Reference<'_> {
    pub(super) fn of_kind(&self, kind: PropertyKind) -> impl Iterator<Item = &Property> {
        self.properties.iter().filter(move |p| p.kind == kind)
    }

    pub(super) fn first_false(&self, kind: PropertyKind, world: &World) -> Option<&'static str> {
        let fails = |p: &&Property| !self.protocol.holds(p.id, &world.view());
        self.of_kind(kind).find(fails).map(|p| p.name)
    }

    pub(super) fn is_quiescent(&self, world: &World, enabled: &[u64]) -> bool {
        if self.protocol.shape().direct {
            return enabled.is_empty();
        }
        // A timer counts even when there is no budget left for it, and before it is due.
        let (timeouts, clocks) = Default::default();
        let free = &World {
            timeouts,
            clocks,
            ..world.clone()
        };
        let changes_nothing = |action| {
            let (_, node, timer, _) = unpack(action);
            let outcomes = self.outcomes(free, action & !OUTCOME);
            let (mut after, mut answers) = (
                free.clone(),
                outcomes[usize::from((action >> 32) as u8)].iter(),
            );
            after.clocks = world.clocks.clone();
            after.clocks.cancel((node, timer));
            let is_timed =
                |it: &World| Vec::from_iter((0..16).map(|timer| it.clocks.has((node, timer))));
            self.act(&mut after, action, &mut |_| *answers.next().unwrap())
                .is_ok()
                && is_timed(&after) == is_timed(world)
                && World {
                    clocks: Default::default(),
                    ..after
                } == *free
        };
        self.enabled(free)
            .expect("not direct mode")
            .into_iter()
            .all(|action| match unpack(action).0 {
                FIRE => changes_nothing(action),
                kind => !is_work(action) && kind != CLIENT,
            })
    }

    /// An eventually property that is false in a world where nothing more can happen.
    fn has_stopped_short(&self, world: &World) -> Option<&'static str> {
        self.first_false(PropertyKind::Eventually, world)
            .filter(|_| self.duties(world).is_empty())
    }

    fn search(&self, body: impl FnOnce(&mut Searcher) -> Result<(), Ending>) -> Outcome {
        let mut searcher = Searcher {
            rules: self,
            outcome: Outcome::default(),
            path: Vec::new(),
            seed: None,
            takes_fair_runs: true,
        };
        searcher.outcome.ending = body(&mut searcher).err().unwrap_or(Ending::Pass);
        searcher.outcome
    }

    pub fn breadth_first(&self, max_states: u128) -> Outcome {
        self.search(|searcher| {
            let initial = searcher.start()?;
            searcher.outcome.distinct = 1;
            searcher.takes_fair_runs = self.budgets.live_steps.get() < 1000;
            let (mut numbers, mut paths) = (
                HashMap::<_, _>::from([(initial.clone(), 0)]),
                vec![Vec::new()],
            );
            let mut graph = Graph {
                worlds: vec![initial],
                edges: Vec::new(),
            };
            while let Some(world) = graph.worlds.get(graph.edges.len()).cloned() {
                searcher.path = paths[graph.edges.len()].clone();
                searcher.outcome.left = paths.len() - graph.edges.len() - 1;
                let mut edges = Vec::new();
                for action in searcher.expand(&world)? {
                    let next = searcher.take(&world, action)?;
                    if !numbers.contains_key(&next) {
                        searcher.outcome.distinct += 1;
                        searcher.enter(&next)?;
                        numbers.insert(next.clone(), paths.len());
                        graph.worlds.push(next.clone());
                        paths.push(searcher.path.clone());
                    }
                    edges.extend(is_progress(action).then_some((action, numbers[&next])));
                    searcher.path.pop();
                    searcher.outcome.left = paths.len() - graph.edges.len() - 1;
                }
                graph.edges.push(edges);
                searcher.outcome.left = paths.len() - graph.edges.len();
                if searcher.outcome.distinct >= max_states {
                    return Err(Ending::TooManyStates);
                }
            }
            if let Some(first) = self.first_on_cycle(&graph) {
                return Err(Ending::Cycle(paths.swap_remove(first)));
            }
            searcher.outcome.worlds = graph.worlds;
            searcher.require_witnesses()
        })
    }

    pub fn depth_first(&self, bound: u32, max_generated: u128) -> Outcome {
        self.search(|searcher| {
            let initial = searcher.start()?;
            searcher.outcome.distinct = 1;
            let mut depths = HashMap::<_, _>::from([(initial.clone(), 1)]);
            if searcher.visit(&initial, &mut depths, bound, max_generated)? {
                return Err(Ending::TooDeep);
            } else if let cycle @ Ending::Cycle(_) = self.breadth_first(u128::MAX).ending {
                return Err(cycle);
            }
            searcher.require_witnesses()
        })
    }

    pub fn simulate(&self, seed: u64, walks: u64, depth: u32) -> Outcome {
        self.search(|searcher| {
            for seed in seed..seed + walks {
                let mut random = Xoshiro256StarStar::seed_from_u64(seed);
                searcher.seed = Some(seed);
                let mut world = searcher.start()?;
                loop {
                    let actions = searcher.expand(&world)?;
                    if actions.is_empty() || searcher.depth() >= depth {
                        break;
                    }
                    let choice = random.next_u64() % actions.len() as u64;
                    world = searcher.take(&world, actions[choice as usize])?;
                    searcher.enter(&world)?;
                }
            }
            searcher.require_witnesses()
        })
    }

    pub fn replay(&self, actions: &[u64]) -> Outcome {
        self.search(|searcher| {
            let mut world = searcher.start()?;
            let is_direct = self.protocol.shape().direct;
            let cycle = (1..=actions.len())
                .rev()
                .filter(|_| !is_direct)
                .find_map(|steps| self.failure_of_cycle(actions, steps));
            let last = actions.iter().try_fold(world.clone(), |world, action| {
                self.enabled(&world)
                    .ok()?
                    .contains(action)
                    .then(|| self.apply(&world, *action).ok())?
            });
            searcher.takes_fair_runs =
                cycle.is_none() && last.is_none_or(|it| self.has_stopped_short(&it).is_none());
            for &action in actions {
                if searcher.takes_fair_runs {
                    searcher.check_goal(&world, true)?;
                }
                if !searcher.list(&world)?.contains(&action) {
                    return Err(Ending::NotEnabled);
                }
                world = searcher.take(&world, action)?;
                searcher.enter(&world)?;
            }
            if let Some(property) = cycle {
                return Err(searcher.stall(property));
            }
            let enabled = searcher.list(&world)?;
            searcher.check_rest(&world, &enabled)?;
            searcher.check_goal(&world, false)
        })
    }
}

impl Searcher<'_> {
    fn depth(&self) -> u32 {
        self.path.len() as u32 + 1
    }

    fn fail(&mut self, property: &str, fair_steps: Option<&[u64]>) -> Ending {
        self.outcome.depth = self.depth();
        Ending::Violation(Failure {
            property: property.into(),
            trace: Some([&self.path, fair_steps.unwrap_or_default()].concat()),
            fair_from: fair_steps.map(|_| self.depth()),
            seed: self.seed,
        })
    }

    /// For a path that ends by stopping, or with a cycle.
    fn stall(&mut self, property: &str) -> Ending {
        let unfair = self
            .path
            .iter()
            .rposition(|&it| !is_progress(it))
            .map_or(0, |it| it + 1);
        let rest = self.path.split_off(unfair);
        self.fail(property, Some(&rest))
    }

    fn require(&mut self, kind: PropertyKind, world: &World) -> Result<(), Ending> {
        let failed = self.rules.first_false(kind, world);
        failed.map_or(Ok(()), |property| Err(self.fail(property, None)))
    }

    fn start(&mut self) -> Result<World, Ending> {
        self.path.clear();
        self.outcome.generated += 1;
        let initial = self
            .rules
            .initial()
            .map_err(|_| self.fail(ENGINE_PROPERTY, None))?;
        self.enter(&initial)?;
        Ok(initial)
    }

    fn enter(&mut self, world: &World) -> Result<(), Ending> {
        let depth = self.depth();
        self.outcome.depth = self.outcome.depth.max(depth);
        self.outcome.peaks.include(world);
        self.require(PropertyKind::Invariant, world)?;
        for witness in self.rules.of_kind(PropertyKind::Witness) {
            if self.rules.protocol.holds(witness.id, &world.view()) {
                self.outcome.witnessed.entry(witness.name).or_insert(depth);
            }
        }
        Ok(())
    }

    fn list(&mut self, world: &World) -> Result<Vec<u64>, Ending> {
        let listed = self.rules.enabled(world);
        listed.map_err(|_| self.fail(ENGINE_PROPERTY, None))
    }

    fn check_rest(&mut self, world: &World, enabled: &[u64]) -> Result<(), Ending> {
        if !self.rules.is_quiescent(world, enabled) {
            return Ok(());
        }
        self.outcome.saw_quiescence = true;
        self.require(PropertyKind::Quiescent, world)
    }

    fn check_goal(&mut self, world: &World, with_steps: bool) -> Result<(), Ending> {
        if !self.takes_fair_runs {
            return match self.rules.has_stopped_short(world) {
                Some(_) if with_steps => Err(Ending::Stopped(self.path.len())),
                stopped => stopped.map_or(Ok(()), |it| Err(self.stall(it))),
            };
        }
        match self.rules.run_fairly(world) {
            Fairness::Reached => {}
            Fairness::Missed { property, steps } => {
                return Err(self.fail(property, with_steps.then_some(&steps)));
            }
        }
        Ok(())
    }

    fn expand(&mut self, world: &World) -> Result<Vec<u64>, Ending> {
        let enabled = self.list(world)?;
        self.check_rest(world, &enabled)?;
        self.check_goal(world, true)?;
        Ok(enabled)
    }

    /// Leaves the action on the path.
    fn take(&mut self, before: &World, action: u64) -> Result<World, Ending> {
        let rules = self.rules;
        self.path.push(action);
        let after = rules.apply(before, action);
        let after = after.map_err(|_| self.fail(ENGINE_PROPERTY, None))?;
        self.outcome.generated += 1;
        for property in rules.of_kind(PropertyKind::Action) {
            let seen = if rules.protocol.shape().direct {
                action
            } else {
                action & !OUTCOME
            };
            let (from, to) = (before.view(), after.view());
            if !rules.protocol.allows(property.id, &from, seen, &to) {
                return Err(self.fail(property.name, None));
            }
        }
        Ok(after)
    }

    /// Returns whether the bound cut any behaviour short.
    fn visit(
        &mut self,
        world: &World,
        depths: &mut HashMap<World, u32>,
        bound: u32,
        max_generated: u128,
    ) -> Result<bool, Ending> {
        let actions = self.expand(world)?;
        if self.depth() >= bound {
            return Ok(!actions.is_empty());
        }
        let mut cut = false;
        for action in actions {
            let next = self.take(world, action)?;
            if self.outcome.generated > max_generated {
                return Err(Ending::TooManyStates);
            }
            let (known, depth) = (depths.get(&next).copied(), self.depth());
            if known.is_none() {
                self.outcome.distinct += 1;
                self.enter(&next)?;
            }
            if known.is_none_or(|known| known > depth) {
                depths.insert(next.clone(), depth);
                cut |= self.visit(&next, depths, bound, max_generated)?;
            }
            self.path.pop();
        }
        Ok(cut)
    }

    fn require_witnesses(&self) -> Result<(), Ending> {
        let mut witnesses = self.rules.of_kind(PropertyKind::Witness);
        let unseen = witnesses.find(|p| !self.outcome.witnessed.contains_key(p.name));
        unseen.map_or(Ok(()), |witness| {
            Err(Ending::Violation(Failure {
                property: witness.name.into(),
                trace: None,
                fair_from: None,
                seed: None,
            }))
        })
    }
}
