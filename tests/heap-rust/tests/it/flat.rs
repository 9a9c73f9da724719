//! The model of the flat form.

use cmc_core::{Model, World};
use flat_rust::Flat;

cmc_core::models!(flat);

pub fn flat() -> Model<Flat> {
    Model::<Flat>::new("flat", |config| config.nodes)
        .clients(|_, node| node < 2)
        .invariant("AnsweredIsEverywhere", answered_is_everywhere)
        .witness("TwoAnswered", |world| world.replies().len() >= 2)
}

fn answered_is_everywhere(world: &World<Flat>) -> bool {
    let is_everywhere = |item: u8| {
        world
            .nodes()
            .all(|node| world.durable(node) & 1 << item != 0)
    };
    world.replies().all(|(_, item)| is_everywhere(item))
}
