//! Renames whole worlds, by every permutation in turn.

use std::collections::BTreeSet;

use hashbrown::HashSet;

use super::{Reference, World};
use crate::protocol::Output;

impl Reference<'_> {
    /// Each permutation that keeps the nodes in their classes, as the new name of each.
    pub fn renamings(&self) -> Vec<Vec<u8>> {
        let shape = self.protocol.shape();
        (0..shape.nodes).fold(vec![Vec::new()], |starts, old| {
            let may_be = |new: usize| {
                new == old || shape.classes[new] == shape.classes[old] && shape.classes[old] != 0
            };
            let longer = starts.into_iter().flat_map(|start: Vec<u8>| {
                let names =
                    (0..shape.nodes as u8).filter(|&it| may_be(it.into()) && !start.contains(&it));
                Vec::from_iter(names.map(|new| [&start[..], &[new]].concat()))
            });
            longer.collect()
        })
    }

    pub fn renamed(&self, world: &World, to: &[u8]) -> World {
        let (mut new, name) = (world.clone(), |node: usize| usize::from(to[node]));
        let rename_body = |body: &mut Vec<u8>| self.protocol.permute_body(to, body);
        for (id, node) in world.nodes.iter().enumerate() {
            let mut node = node.clone();
            self.protocol.permute(to, &mut node.state);
            node.resets = BTreeSet::from_iter(node.resets.iter().map(|&it| to[usize::from(it)]));
            node.writes
                .iter_mut()
                .chain(&mut node.unheard)
                .for_each(rename_body);
            for outputs in node.held.iter_mut() {
                for output in outputs.iter_mut() {
                    if let Output::Send { dst, .. } = output {
                        *dst = name(*dst);
                    }
                    if let Output::Send { body, .. }
                    | Output::Persist(body)
                    | Output::PersistSync(body) = output
                    {
                        rename_body(body);
                    }
                }
                // No node can tell in which order messages to different peers were sent.
                for together in outputs.split_mut(|it| matches!(it, Output::PersistSync(_))) {
                    together.sort_by_key(|it| match it {
                        Output::Send { dst, .. } => Some(*dst),
                        _ => None,
                    });
                }
            }
            new.nodes[name(id)] = node;
        }
        for message in &mut new.network {
            (message.src, message.dst) = (name(message.src), name(message.dst));
            rename_body(&mut message.body);
        }
        let is_bag = self.budgets.net == cmc_engine::Net::Bag;
        (new.network).sort_by_key(|it| (it.dst, it.src, is_bag.then(|| it.body.clone())));
        new.replies
            .iter_mut()
            .for_each(|it| it.node = name(it.node));
        let is_parted =
            |node: usize| world.are_parted(node, to.iter().position(|&it| it == 0).unwrap());
        new.parted = (0..to.len())
            .map(|node| u8::from(is_parted(node)) << to[node])
            .sum();
        new.cut = world.cut.iter().map(|&(a, b)| (name(a), name(b))).collect();
        new.clocks.rename(name);
        new
    }

    /// One world of each orbit among some worlds, unless they lack a renaming of one.
    pub fn one_of_each_orbit<'w>(&self, worlds: &'w [World]) -> Option<Vec<&'w World>> {
        let renamings = self.renamings();
        let all = HashSet::<_>::from_iter(worlds.iter().map(|it| self.renamed(it, &renamings[0])));
        let (mut seen, mut firsts) = (HashSet::new(), Vec::new());
        for world in worlds {
            if !seen.contains(&self.renamed(world, &renamings[0])) {
                firsts.push(world);
                seen.extend(renamings.iter().map(|to| self.renamed(world, to)));
            }
        }
        (seen == all).then_some(firsts)
    }
}
