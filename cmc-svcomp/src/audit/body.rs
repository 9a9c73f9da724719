//! The function that is being translated.

use std::collections::{HashMap, HashSet};

use super::scope::Variable;
use super::types::Type;
use super::value::Effects;

/// What is known of the function that is being translated.
#[derive(Default)]
pub(super) struct Body<'a> {
    pub name: &'a str,
    pub result: Option<Type>,
    /// The names that may have their address taken.
    pub addressed: HashSet<&'a str>,
    /// The declarations of all its variables.
    pub locals: String,
    pub effects: Effects<'a>,
    pub has_loop: bool,
    pub has_variable_array: bool,
    pub calls_alloca: bool,
    /// The loops and switches around the statement, outermost first.
    pub targets: Vec<Target>,
    pub in_expression: bool,
    /// The position of each label, and the variables that are in scope there.
    pub labels: HashMap<&'a str, (usize, Vec<Variable>)>,
    pub gotos: Vec<Goto<'a>>,
}

pub(super) struct Goto<'a> {
    /// The macro that ends the variables which it leaves.
    pub ends: String,
    pub label: &'a str,
    pub position: usize,
    pub variables: Vec<Variable>,
}

pub(super) struct Target {
    /// How many scopes stay open at a `break`.
    pub scopes: usize,
    /// The type of a switch's value. A loop has none.
    pub switched: Option<Type>,
}

impl Body<'_> {
    pub fn is_shim(&self) -> bool {
        self.name.starts_with("cmc_shim_") || self.name.starts_with("cmc_sv_")
    }
}
