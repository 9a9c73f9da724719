//! The model of the form with a heap.

use cmc_core::{Model, World};
use heap_rust::{Heap, name};

cmc_core::models!(heap);

pub fn heap() -> Model<Heap> {
    Model::<Heap>::new("heap", |config| config.nodes)
        .clients(|_, node| node < 2)
        .invariant("AnsweredIsEverywhere", answered_is_everywhere)
        .witness("TwoAnswered", |world| world.replies().len() >= 2)
}

fn answered_is_everywhere(world: &World<Heap>) -> bool {
    let is_everywhere = |item| {
        world
            .nodes()
            .all(|node| world.durable(node).contains(&name(item)))
    };
    world.replies().all(|(_, item)| is_everywhere(item))
}
