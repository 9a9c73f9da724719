//! Functions and variables with linkage.

use std::ops::Range;
use std::rc::Rc;

use super::attributes::Attributes;
use super::types::{Signature, Type};

/// A function or variable with linkage.
#[derive(Default)]
pub(super) struct Global<'a> {
    /// The position and type of each declaration at file scope.
    pub declarations: Vec<(usize, Type)>,
    pub attributes: Attributes,
    pub definition: Option<Rc<Definition<'a>>>,
    /// The position of a variable's definition.
    pub defined_at: Option<usize>,
    pub has_initializer: bool,
}

pub(super) struct Definition<'a> {
    /// A function of the shim has another name than the one that it is called by.
    pub name: &'a str,
    pub signature: Rc<Signature>,
    pub parameters: Vec<&'a str>,
    pub tokens: Range<usize>,
}
