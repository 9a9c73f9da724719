//! What has been noted in a law that may keep Eva from proving it.

use std::collections::{BTreeSet, HashMap};

use super::Obstacle;

#[derive(Default)]
pub(super) struct EvaLimits<'a> {
    pub obstacle: Option<Obstacle>,
    /// Eva keeps a pointer within its whole variable only, so a law must not have both of these.
    pub pointer_to_part: Option<Obstacle>,
    pub indexes_pointer: bool,
    /// Eva takes one order of evaluation, which will do if the functions that are called in it are pure.
    pub open_orders: Vec<(Obstacle, BTreeSet<&'a str>)>,
    /// What each function calls, if it has no loop and writes no memory itself.
    pub plain_functions: HashMap<&'a str, BTreeSet<&'a str>>,
}

impl EvaLimits<'_> {
    pub fn first_obstacle(self) -> Option<Obstacle> {
        let mut pure = BTreeSet::new();
        loop {
            let known = pure.len();
            for (&name, callees) in &self.plain_functions {
                if callees.is_subset(&pure) {
                    pure.insert(name);
                }
            }
            if pure.len() == known {
                break;
            }
        }
        let mut open_orders = self.open_orders.into_iter();
        self.obstacle
            .or(self.pointer_to_part.filter(|_| self.indexes_pointer))
            .or(open_orders
                .find(|(_, calls)| !calls.is_subset(&pure))
                .map(|(obstacle, _)| obstacle))
    }
}
