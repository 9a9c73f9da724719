//! Puts representatives in the place of a batch's successors.

use std::array::from_fn;

use bytemuck::Zeroable;

use super::summary::each_node;
use crate::explore::successors::{FieldChange, Successors};
use crate::model::MAX_NODES;
use crate::space::{Reducer, Sorting, World};
use crate::store::{BranchlessVec, Id};

#[derive(Clone, Copy, Zeroable)]
struct Unreduced {
    world: World,
    sorting: Sorting,
}

#[derive(Default)]
pub struct Reduction {
    worlds: BranchlessVec<Unreduced>,
    /// Positions of the worlds in which nodes tie.
    tied: BranchlessVec<u32>,
}

impl Reduction {
    pub fn reduce<const N: usize>(
        &mut self,
        reducer: Reducer,
        parents: &[World],
        successors: &mut Successors,
    ) {
        self.gather(parents, successors);
        self.sort::<N>(reducer);
        self.rename::<N>(reducer, successors);
        for &position in &*self.tied {
            let world = &mut self.worlds[position as usize].world;
            if let Some(least) = reducer.break_ties(world) {
                (*world, successors.list[position as usize].sleep_set) =
                    (least, Default::default());
            }
        }
        self.scatter::<N>(parents, successors);
    }

    #[inline(never)]
    fn gather(&mut self, parents: &[World], successors: &Successors) {
        self.worlds.clear();
        let all = self.worlds.grow(successors.list.len());
        for (it, successor) in all.iter_mut().zip(&*successors.list) {
            let (parent, field) = (
                &parents[usize::from(successor.parent)],
                usize::from(successor.field),
            );
            it.world = *parent;
            it.world.fields_mut()[field] = parent.fields()[field] ^ successor.difference;
        }
        for change in &*successors.changes {
            let world = &mut all[change.successor as usize].world;
            world.fields_mut()[change.field as usize] ^= change.difference;
        }
    }

    #[inline(never)]
    fn sort<const N: usize>(&mut self, reducer: Reducer) {
        for it in &mut *self.worlds {
            it.sorting = reducer.sorting(&reducer.signatures(&it.world.fields()[..=N]), N);
        }
    }

    #[inline(never)]
    fn rename<const N: usize>(&mut self, reducer: Reducer, successors: &mut Successors) {
        self.tied.clear();
        let mut tied = self.tied.fill(self.worlds.len());
        let pairs = self.worlds.iter_mut().zip(&mut *successors.list);
        for (position, (it, successor)) in (0..).zip(pairs) {
            let renaming = reducer.symmetry.group.renaming(it.sorting.renaming);
            let (global, mut cells) = (reducer.image(0, it.world.fields()[0], renaming), [0; N]);
            each_node::<N>(
                #[inline(always)]
                |node| cells[node] = reducer.image(1 + node, it.world.fields()[1 + node], renaming),
            );
            it.world.global = Id::of(global);
            each_node::<N>(|node| {
                it.world.cells[usize::from(renaming.to[node]) % MAX_NODES] = Id::of(cells[node])
            });
            successor.sleep_set =
                (successor.sleep_set).renamed(successor.field.wrapping_sub(1), renaming);
            tied.offer(position, it.sorting.has_ties);
        }
    }

    #[inline(never)]
    fn scatter<const N: usize>(&self, parents: &[World], successors: &mut Successors) {
        successors.changes.clear();
        let changes = successors
            .changes
            .grow(self.worlds.len() * N)
            .as_chunks_mut::<N>()
            .0;
        let pairs = self.worlds.iter().zip(&mut *successors.list).zip(changes);
        for (position, ((it, successor), changes)) in (0..).zip(pairs) {
            let parent = &parents[usize::from(successor.parent)];
            let difference = |field: usize| parent.fields()[field] ^ it.world.fields()[field];
            (successor.field, successor.difference) = (0, difference(0));
            *changes = from_fn(|node| FieldChange {
                difference: difference(1 + node),
                field: 1 + node as u32,
                successor: position,
            });
        }
    }
}
