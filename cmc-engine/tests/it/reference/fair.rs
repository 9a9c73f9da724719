//! The two fair schedules, on which eventually properties are judged.

use cmc_engine::{ENGINE_PROPERTY, PropertyKind};
use hashbrown::HashSet;

use super::Reference;
use super::world::*;

/// How the fair runs from one state went.
pub enum Fairness {
    /// The state meets the goal, or one of the schedules does.
    Reached,
    /// Neither does; this is what the first did.
    Missed {
        property: &'static str,
        steps: Vec<u64>,
    },
}

/// Why a schedule stopped.
#[derive(PartialEq)]
enum Stop {
    Goal,
    Stuck,
    EndlessDrain,
    BrokenRule,
}

struct FairRun<'a> {
    rules: &'a Reference<'a>,
    world: World,
    steps: Vec<u64>,
}

impl Reference<'_> {
    pub(super) fn run_fairly(&self, start: &World) -> Fairness {
        if self.first_false(PropertyKind::Eventually, start).is_none() {
            return Fairness::Reached;
        }
        let new_run = || FairRun {
            rules: self,
            world: start.clone(),
            steps: Vec::new(),
        };
        let mut first = new_run();
        let property = match first.repeat(FairRun::drain_then_fire) {
            Stop::Goal => return Fairness::Reached,
            Stop::EndlessDrain if new_run().repeat(FairRun::round_robin) == Stop::Goal => {
                return Fairness::Reached;
            }
            Stop::BrokenRule => ENGINE_PROPERTY,
            Stop::EndlessDrain | Stop::Stuck => first.unmet().expect("the goal was missed"),
        };
        let steps = first.steps;
        Fairness::Missed { property, steps }
    }
}

impl FairRun<'_> {
    fn unmet(&self) -> Option<&'static str> {
        let rules = self.rules;
        rules.first_false(PropertyKind::Eventually, &self.world)
    }

    /// A round that takes no step ends where it began, so one test covers both ways to be stuck.
    fn repeat(&mut self, round: fn(&mut Self) -> Result<(), Stop>) -> Stop {
        let mut starts = HashSet::new();
        while starts.insert(self.world.clone()) {
            if let Err(stop) = round(self) {
                return stop;
            }
        }
        Stop::Stuck
    }

    fn enabled(&self, wanted: impl Fn(Parts) -> bool) -> Vec<u64> {
        let mut actions = self.rules.enabled(&self.world).expect("not direct mode");
        actions.retain(|&action| action & OUTCOME == 0 && wanted(unpack(action)));
        actions
    }

    fn take(&mut self, action: u64) -> Result<(), Stop> {
        if self.steps.len() == self.rules.budgets.live_steps.get() as usize {
            let fires = unpack(action).0 == FIRE;
            return Err(if fires {
                Stop::Stuck
            } else {
                Stop::EndlessDrain
            });
        }
        self.steps.push(action);
        let next = self.rules.apply(&self.world, action);
        self.world = next.map_err(|_| Stop::BrokenRule)?;
        self.unmet().map(drop).ok_or(Stop::Goal)
    }

    /// Takes an action that has no network index, if it is enabled.
    fn take_if_enabled(&mut self, action: u64) -> Result<(), Stop> {
        if self.enabled(|parts| parts == unpack(action)).is_empty() {
            return Ok(());
        }
        self.take(action)
    }

    fn drain(&mut self) -> Result<(), Stop> {
        let drains =
            |(kind, ..): Parts| matches!(kind, DELIVER | START | FLUSH | WAKE | RESET | HEAL);
        while let Some(&action) = self.enabled(drains).first() {
            self.take(action)?;
        }
        (0..self.world.nodes.len()).try_for_each(|node| self.require_timeouts(node))
    }

    /// Running out of timeouts is no failure of the core.
    fn require_timeouts(&self, node: usize) -> Result<(), Stop> {
        (!self.world.lacks_timeouts(node))
            .then_some(())
            .ok_or(Stop::Goal)
    }

    fn drain_then_fire(&mut self) -> Result<(), Stop> {
        self.drain()?;
        for timer in self.enabled(|(kind, ..)| kind == FIRE) {
            self.take_if_enabled(timer)?;
            self.drain()?;
        }
        Ok(())
    }

    fn round_robin(&mut self) -> Result<(), Stop> {
        let nodes = self.world.nodes.len();
        for node in 0..nodes {
            self.require_timeouts(node)?;
            for src in 0..nodes {
                self.deliver_each_once(node, src as u8)?;
            }
            for group in [START, FLUSH, WAKE, RESET, HEAL, FIRE] {
                for action in self.enabled(|(kind, at, ..)| (kind, at) == (group, node)) {
                    self.take_if_enabled(action)?;
                }
            }
        }
        Ok(())
    }

    /// Indexes move as messages come and go, so entries are remembered by content.
    fn deliver_each_once(&mut self, dst: usize, src: u8) -> Result<(), Stop> {
        let on_channel = |(kind, to, from, _)| (kind, to, from) == (DELIVER, dst, src);
        let body = |world: &World, action| world.network[unpack(action).3].body.clone();
        let offered = self.enabled(on_channel).into_iter();
        let entries: Vec<_> = offered.map(|action| body(&self.world, action)).collect();
        for entry in entries {
            let mut offered = self.enabled(on_channel).into_iter();
            let delivery = offered.find(|&action| body(&self.world, action) == entry);
            delivery.map_or(Ok(()), |delivery| self.take(delivery))?;
        }
        Ok(())
    }
}
