//! Looks at single worlds and their actions. Each view is judged once, by whichever worker is first.

use bytemuck::Zeroable;
use cmc_sys::CMC_MAX_ACTIONS;
use smallvec::SmallVec;

use super::summary::{Reader, Summary};
use crate::check::view_cache::{
    ENTERED, GOAL_KNOWN, GOAL_MET, QUIESCENT_HOLDS, ViewCache, ViewKey,
};
use crate::check::{Checker, Moment, SeenStep, Viewer};
use crate::explore::explorer::Choice;
use crate::failure::Failure;
use crate::space::{Learner, Move, MoveId, Slot, World};
use crate::store::Id;
use crate::{Action, PropertyKind};

pub struct Inspector<'a, const N: usize> {
    pub reader: Reader<'a, N>,
    pub learner: Learner<'a>,
    pub viewer: Viewer<'a>,
    pub views: ViewCache<N>,
}

impl<'a, const N: usize> Inspector<'a, N> {
    pub fn new(reader: Reader<'a, N>, views: ViewCache<N>) -> Self {
        Self {
            reader,
            learner: Learner::new(reader.cache),
            viewer: Viewer::new(reader.env),
            views,
        }
    }

    /// Works out what is not yet known of a world, and holds it to the caps.
    #[inline]
    pub fn summarise(&mut self, world: &World) -> Result<Summary<N>, Failure> {
        let mut summary = Summary::zeroed();
        while !self.reader.summarise(world, &mut summary) {
            self.learn(world)?;
        }
        if summary.is_broken {
            (self.reader.env.channels).check_cap(summary.stats.in_flight())?;
            if summary.stats.moves() > CMC_MAX_ACTIONS {
                return Err(format!("more than {CMC_MAX_ACTIONS} actions are enabled").into());
            }
        }
        Ok(summary)
    }

    #[cold]
    fn learn(&mut self, world: &World) -> Result<(), Failure> {
        self.reader.outline(world)?;
        (self.learner).learn(&SmallVec::<[_; 8]>::from_iter(self.reader.unknown(world)));
        Ok(())
    }

    /// Has properties of some kinds judged by `judge`, unless the view's entry has a flag which says that it was.
    #[inline(always)]
    fn once(
        &mut self,
        view: &ViewKey<N>,
        entry: usize,
        (flag, kinds): (u8, &[PropertyKind]),
        judge: impl FnOnce(&mut Checker) -> Result<u8, Failure>,
    ) -> Result<u8, Failure> {
        let flags = self.views.table.flags(entry);
        if flags & flag != 0 {
            return Ok(flags);
        }
        std::hint::cold_path();
        for &kind in kinds {
            let properties = self.reader.env.run.properties_of(kind);
            self.viewer.require_alike(&view.view(), properties)?;
        }
        let flags = flag | judge(self.viewer.show(&view.view(), false))?;
        self.views.table.add_flags(entry, flags);
        Ok(flags)
    }

    /// Checks invariants and notes witnesses, and returns the view's entry.
    pub fn enter(&mut self, view: &ViewKey<N>, moment: Moment) -> Result<usize, Failure> {
        let entry = self.views.find(view);
        let kinds = &[PropertyKind::Invariant, PropertyKind::Witness];
        self.once(view, entry, (ENTERED, kinds), |it| {
            it.enter(moment).map(|()| 0)
        })?;
        Ok(entry)
    }

    pub fn rest(&mut self, view: &ViewKey<N>, entry: usize) -> Result<(), Failure> {
        let kinds = &[PropertyKind::Quiescent];
        self.once(view, entry, (QUIESCENT_HOLDS, kinds), |it| {
            it.rest().map(|()| 0)
        })
        .map(drop)
    }

    #[inline(always)]
    pub fn meets_goal(&mut self, view: &ViewKey<N>, entry: usize) -> Result<bool, Failure> {
        let judge = |it: &mut Checker| Ok(GOAL_MET * u8::from(it.meets_goal()?));
        let kinds = &[PropertyKind::Eventually];
        Ok(self.once(view, entry, (GOAL_KNOWN, kinds), judge)? & GOAL_MET != 0)
    }

    /// A world's view and its entry.
    #[inline(always)]
    pub fn find(&mut self, world: &World) -> Result<(ViewKey<N>, usize), Failure> {
        let view = self.reader.outline(world)?.view;
        self.views.lookups += 1;
        Ok((view, self.views.find(&view)))
    }

    /// Lists the moves of a world that has a summary: those on messages, and then the others.
    pub fn list(&self, world: &World, judged: bool, choices: &mut Vec<Choice>) {
        let slots: [&Slot; N] = self.reader.slots(world, self.reader.mode(world));
        let mut last = Action::default();
        for part in 0..2 {
            let mut entries_before = 0;
            for slot in slots {
                for step in slot.span().split()[part].clone().map(MoveId::of) {
                    // The outcomes of one action follow each other.
                    let first = self.reader.cache.move_at(step).action(entries_before);
                    let is_same = last.with_outcome(0) == first;
                    last = first.with_outcome(if is_same { last.outcome() + 1 } else { 0 });
                    choices.push(Choice {
                        action: last,
                        step,
                        judged,
                    });
                }
                entries_before += slot.in_flight();
            }
        }
    }

    pub fn apply(&mut self, world: &World, choice: Choice) -> Result<World, Failure> {
        let after = self.after(world, self.reader.cache.move_at(choice.step))?;
        self.reader.outline(&after)?;
        Ok(after)
    }

    /// The world after a move. The net cap may be left to the caller.
    #[inline(always)]
    pub fn after(&mut self, world: &World, step: &Move) -> Result<World, Failure> {
        let (reader, mut after) = (self.reader, *world);
        reader.cache.apply(&mut after, step)?;
        if reader.env.run.has_history() {
            let views = [reader.outline(world)?, reader.outline(&after)?].map(|it| it.view.view());
            let log = self
                .viewer
                .log_after(&views[0], step.action(0), &views[1])?;
            after.global = reader.env.globals.with_log(after.global, log);
        }
        Ok(after)
    }

    pub fn judge(&mut self, before: &World, choice: Choice, after: &World) -> Result<(), Failure> {
        if choice.judged {
            return Ok(());
        }
        let (from, after) = (self.reader.outline(before)?, self.reader.outline(after)?);
        let (before, action, after) = (
            from.view.view(),
            choice.action.with_outcome(0),
            after.view.view(),
        );
        if self.reader.is_symmetric {
            (self.viewer).require_step_alike(
                &before,
                SeenStep::new(action, &after),
                from.in_flight,
            )?;
        }
        self.viewer.show(&before, false);
        self.viewer.show(&after, true).step(action)
    }

    /// Takes and judges each action in order, which tells why a batch found a world amiss.
    #[cold]
    pub fn take_each(&mut self, world: &World) -> Result<(), Failure> {
        let mut choices = Vec::new();
        self.summarise(world)?;
        self.list(world, !self.reader.checks_actions, &mut choices);
        (choices.into_iter()).try_for_each(|it| {
            let after = self.apply(world, it)?;
            self.judge(world, it, &after)
        })
    }
}
