//! Makes the trace of a random walk short enough to read.
//!
//! First it leaves out stretches of actions, halving their length down to one, for as long as the
//! same failure remains. That cannot find another order of events, so it then searches breadth
//! first for a shorter way from a few points of what is left.

use std::time::Duration;

use cmc_heap::Identity;

use super::Controls;
use crate::check::Moment;
use crate::env::names_a_message;
use crate::explore::{BoxedExplorer, Choice, explorer};
use crate::failure::Failure;
use crate::monitor::Monitor;
use crate::sandbox::TwinLink;
use crate::search::{Ending, Job, Threads, ordered};
use crate::space::{Space, World};
use crate::{Action, Limit, Limits, Net, PropertyKind, Run, Tuning, Verdict, Violation};

/// Steps that leaving out may spend. It bounds the work on a long trace, alike on every run.
const MOST_STEPS: u64 = 5_000_000;
/// States that each search for a shorter way may visit.
const MOST_STATES: u64 = 100_000;
/// Only a core whose steps are very slow, or hang, takes this long.
const MOST_TIME: Duration = Duration::from_secs(20);

/// An action, named so that it can be found again after others are left out.
#[derive(Clone)]
struct Taken {
    action: Action,
    /// The message, where its sender and receiver do not tell it from others.
    body: Option<Vec<u8>>,
    before: World,
}

struct Shrinker<'a> {
    job: &'a Job<'a>,
    explorer: BoxedExplorer<'a>,
    choices: Vec<Choice>,
    steps: u64,
    best: Violation,
    /// The actions of `best`, up to any fair run.
    taken: Vec<Taken>,
}

/// The same violation, with a trace that is no longer and usually far shorter.
pub fn shrink(run: &Run, violation: &Violation, controls: Controls) -> Violation {
    let limits = Limits {
        max_states: Some(MOST_STATES),
        time: Some(MOST_TIME),
        ..Limits::default()
    };
    let monitor = Monitor::new(&limits, controls.stop, None);
    // Only the twin can repeat a failure that only it saw.
    let twin = controls
        .twin
        .filter(|_| violation.kind == PropertyKind::Engine);
    let link = twin.map(|twin| TwinLink::new(twin, &monitor).waiting());
    let job = Job {
        run,
        tuning: &Tuning::DEFAULT,
        limits: &limits,
        monitor: &monitor,
        twin: link.as_ref(),
        threads: &Threads::new(1),
        workers: 1,
        retracing: false,
        identity: Identity::Layout,
        takes_fair_runs: true,
        compares_mutant: false,
        group: None,
    };
    let space = job.space();
    let mut shrinker = Shrinker {
        job: &job,
        explorer: explorer(&space),
        choices: Vec::new(),
        steps: 0,
        best: violation.clone(),
        taken: Vec::new(),
    };
    // At a limit, the best trace so far stands.
    let _ = Limit::catch(|| {
        if shrinker.adopt(violation) {
            shrinker.leave_out();
            shrinker.find_shorter_way(&space);
        }
    });
    Violation {
        seed: violation.seed,
        ..shrinker.best
    }
}

impl Shrinker<'_> {
    /// Takes over a violation's trace, if it does lead to the failure.
    fn adopt(&mut self, violation: &Violation) -> bool {
        let (Some(trace), Ok(initial)) = (&violation.trace, self.explorer.initial()) else {
            return false;
        };
        let chosen = violation
            .fair_from
            .map_or(trace.len(), |depth| depth as usize - 1);
        let exact = |&action: &Action| Taken {
            action,
            body: None,
            before: initial,
        };
        let wanted: Vec<_> = trace[..chosen].iter().map(exact).collect();
        self.attempt(0, initial, &wanted)
    }

    fn leave_out(&mut self) {
        let mut stretch = self.taken.len().div_ceil(2);
        while stretch > 0 {
            let (before, mut start) = (self.taken.len(), 0);
            while start + stretch < self.taken.len() {
                if self.steps > MOST_STEPS || self.job.monitor.check(Default::default).is_err() {
                    return;
                }
                let rest = self.taken[start + stretch..].to_vec();
                if !self.attempt(start, self.taken[start].before, &rest) {
                    start += stretch;
                }
            }
            if stretch > 1 || self.taken.len() == before {
                stretch /= 2;
            }
        }
    }

    fn find_shorter_way(&mut self, space: &Space) {
        for quarters in 0..4 {
            let kept = self.taken.len() * quarters / 4;
            let Some(steps) = (self.taken.len() - kept).checked_sub(1) else {
                return;
            };
            let prefix: Vec<_> = self.taken[..kept].iter().map(|it| it.action).collect();
            match ordered::search(self.job, space, &prefix, Some(steps as u32)).ending {
                Ending::Decided(Verdict::Violation(found)) if self.is_same_failure(&found) => {
                    self.adopt(&found);
                    return self.leave_out();
                }
                Ending::Decided(Verdict::Pass) => return,
                _ => {}
            }
        }
    }

    /// Follows the first `kept` actions, which lead to `world`, with those of `wanted` that are
    /// enabled in their turn. If that fails in the same way, it becomes the best trace.
    fn attempt(&mut self, kept: usize, world: World, wanted: &[Taken]) -> bool {
        let mut taken = Vec::new();
        let Err(failure) = self.follow(world, wanted, &mut taken) else {
            return false;
        };
        let actions = self.taken[..kept].iter().chain(&taken).map(|it| it.action);
        let found = failure.reached_by(actions.collect());
        let same = self.is_same_failure(&found);
        if same {
            self.taken.splice(kept.., taken);
            self.best = found;
        }
        same
    }

    fn follow(
        &mut self,
        mut world: World,
        wanted: &[Taken],
        taken: &mut Vec<Taken>,
    ) -> Result<(), Failure> {
        self.explorer
            .visit(&world, Moment::default(), &mut self.choices)?;
        for step in wanted {
            self.steps += 1;
            if let Some((choice, body)) = self.find(&world, step) {
                taken.push(Taken {
                    action: choice.action,
                    body,
                    before: world,
                });
                world = self.explorer.take(&world, choice)?;
                self.explorer
                    .visit(&world, Moment::default(), &mut self.choices)?;
            }
        }
        Ok(())
    }

    fn find(&mut self, world: &World, wanted: &Taken) -> Option<(Choice, Option<Vec<u8>>)> {
        let (run, action) = (self.job.run, wanted.action);
        let mut choices = self.choices.iter().copied();
        if !names_a_message(run, action) {
            return Some((choices.find(|choice| choice.action == action)?, None));
        }
        let mut on_route = choices
            .filter(|choice| choice.action.without_index() == action.without_index())
            .peekable();
        let first = *on_route.peek()?;
        if run.budgets().net == Net::Fifo {
            return Some((first, None));
        }
        let mut network = self.explorer.snapshot(world).network;
        let choice = on_route.find(|choice| match &wanted.body {
            Some(body) => network[choice.action.index() as usize].body == *body,
            None => choice.action == action,
        })?;
        Some((
            choice,
            Some(network.swap_remove(choice.action.index() as usize).body),
        ))
    }

    /// All rules of the engine are one property, so there the reasons must agree but for numbers.
    fn is_same_failure(&self, found: &Violation) -> bool {
        let words = |why: &str| why.replace(|c: char| c.is_ascii_digit(), "");
        found.property == self.best.property
            && (found.kind != PropertyKind::Engine || words(&found.why) == words(&self.best.why))
    }
}
