//! Depth-first search to a bound. A state met again nearer the start is explored again.

use super::world_set::WorldSet;
use super::{Ending, Job, Outcome};
use crate::failure::Failure;
use crate::walk::{BoxedWalker, Choice, Moment, Space, World};
use crate::{Action, Limit, Progress};

/// A state on the current path. Its choices end where the next frame's start.
struct Frame {
    world: World,
    first_choice: usize,
    next_choice: usize,
}

struct DepthFirst<'a> {
    job: &'a Job<'a>,
    walker: BoxedWalker<'a>,
    bound: u32,
    seen: WorldSet,
    least_depths: Vec<u32>,
    frames: Vec<Frame>,
    choices: Vec<Choice>,
    generated: u128,
    deepest: u32,
    was_cut: bool,
}

pub fn search(job: &Job, space: &Space, bound: u32) -> Outcome {
    let mut search = DepthFirst {
        job,
        walker: space.walker(),
        bound,
        seen: WorldSet::new(space),
        least_depths: Vec::new(),
        frames: Vec::new(),
        choices: Vec::new(),
        generated: 1,
        deepest: 0,
        was_cut: false,
    };
    let result = search.run();
    let counts = search.counts();
    Outcome::new(result, counts, search.walker.findings().clone())
}

impl DepthFirst<'_> {
    fn counts(&self) -> Progress {
        Progress {
            distinct: self.seen.len() as u128,
            generated: self.generated,
            depth: Some(self.deepest),
            ..Progress::default()
        }
    }

    fn run(&mut self) -> Result<(), Ending> {
        let start = self
            .walker
            .initial()
            .map_err(|failure| self.violation(failure))?;
        self.visit(start)?;
        while let Some(frame) = self.frames.last_mut() {
            let Some(&choice) = self.choices.get(frame.next_choice) else {
                self.choices.truncate(frame.first_choice);
                self.frames.pop();
                continue;
            };
            frame.next_choice += 1;
            let world = frame.world;
            let after = self
                .walker
                .apply(&world, choice)
                .map_err(|failure| self.violation(failure))?;
            self.generated += 1;
            self.walker
                .judge(&world, choice, &after)
                .map_err(|failure| self.violation(failure))?;
            if self.generated.is_multiple_of(64) {
                self.job.monitor.check(|| self.counts())?;
            }
            self.visit(after)?;
        }
        if self.was_cut {
            Err(Limit::Depth.into())
        } else {
            Ok(())
        }
    }

    fn visit(&mut self, world: World) -> Result<(), Ending> {
        let depth = self.frames.len() as u32 + 1;
        let (number, is_new) = self.seen.insert(&world);
        if is_new {
            self.least_depths.push(depth);
            self.walker
                .enter(&world, Moment::at_depth(depth))
                .map_err(|failure| self.violation(failure))?;
        } else if self.least_depths[number] <= depth {
            return Ok(());
        }
        self.least_depths[number] = depth;
        self.deepest = self.deepest.max(depth);
        if self
            .job
            .limits
            .max_states
            .is_some_and(|most| self.seen.len() as u64 > most)
            && !self.job.retracing
        {
            return Err(Limit::States.into());
        }
        let first_choice = self.choices.len();
        self.walker
            .expand(&world, &mut self.choices)
            .map_err(|failure| self.violation(failure))?;
        if depth >= self.bound && self.choices.len() > first_choice {
            self.was_cut = true;
            self.choices.truncate(first_choice);
        }
        self.frames.push(Frame {
            world,
            first_choice,
            next_choice: first_choice,
        });
        Ok(())
    }

    fn violation(&self, failure: Failure) -> Ending {
        let taken = |frame: &Frame| -> Action { self.choices[frame.next_choice - 1].action };
        failure
            .reached_by(self.frames.iter().map(taken).collect())
            .into()
    }
}
