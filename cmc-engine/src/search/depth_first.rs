//! Depth-first search to a bound. A state met again nearer the start is explored again.

use super::{Job, Outcome, Stop, require_no_cycle};
use crate::check::Moment;
use crate::explore::{BoxedExplorer, Choice, explorer};
use crate::space::{Space, World, WorldSet};
use crate::{Limit, Progress};

/// A state on the current path. Its choices end where the next frame's start.
struct Frame {
    world: World,
    first_choice: usize,
    next_choice: usize,
}

struct DepthFirst<'a> {
    job: &'a Job<'a>,
    space: &'a Space<'a>,
    explorer: BoxedExplorer<'a>,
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
        space,
        explorer: explorer(space),
        bound,
        seen: WorldSet::new(space.cells()),
        least_depths: Vec::new(),
        frames: Vec::new(),
        choices: Vec::new(),
        generated: 1,
        deepest: 0,
        was_cut: false,
    };
    let result = search.run();
    let taken = |frame: &Frame| search.choices[frame.next_choice - 1].action;
    let result = result.map_err(|stop| stop.after(search.frames.iter().map(taken).collect()));
    let result = result.and_then(|()| {
        require_no_cycle(space, |offer| search.seen.iter().for_each(|it| offer(&it)))
    });
    Outcome::new(result, search.counts(), search.explorer.findings().clone())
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

    fn run(&mut self) -> Result<(), Stop> {
        let start = self.explorer.initial()?;
        self.visit(start)?;
        while let Some(frame) = self.frames.last_mut() {
            let Some(&choice) = self.choices.get(frame.next_choice) else {
                self.choices.truncate(frame.first_choice);
                self.frames.pop();
                continue;
            };
            frame.next_choice += 1;
            let after = self.explorer.apply(&frame.world, choice)?;
            self.generated += 1;
            self.explorer.judge(&frame.world, choice, &after)?;
            if self.generated.is_multiple_of(64) {
                self.job.monitor.check(|| self.counts())?;
            }
            self.visit(after)?;
        }
        (!self.was_cut).then_some(()).ok_or(Limit::Depth.into())
    }

    fn visit(&mut self, world: World) -> Result<(), Stop> {
        let depth = self.frames.len() as u32 + 1;
        let (number, is_new) = self.seen.insert(&self.space.representative(&world));
        if is_new {
            self.least_depths.push(depth);
            self.explorer.enter(&world, Moment::at_depth(depth))?;
        } else if self.least_depths[number] <= depth {
            return Ok(());
        }
        self.least_depths[number] = depth;
        self.deepest = self.deepest.max(depth);
        self.job.check_states(self.seen.len())?;
        let first_choice = self.choices.len();
        self.explorer.expand(&world, &mut self.choices)?;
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
}
