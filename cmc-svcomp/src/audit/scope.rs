//! What the names in one block mean.

use std::collections::HashMap;
use std::rc::Rc;

use super::Obstacle;
use super::types::Type;

#[derive(Clone)]
pub(super) enum Binding {
    Typedef(Type),
    Enumerator(i128),
    Unknown(Obstacle),
    Variable(Variable),
    /// A function or variable with linkage. A declaration in a block gives it a type of its own.
    Global(Option<Type>),
}

#[derive(Clone)]
pub(super) struct Variable {
    /// Its name in the translation.
    pub name: Rc<str>,
    pub ty: Type,
    /// It is a scalar whose address is never taken, so it needs no object.
    pub is_register: bool,
}

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub names: HashMap<&'a str, Binding>,
    pub tags: HashMap<&'a str, Type>,
    /// Those that end with the scope.
    pub variables: Vec<Variable>,
}
