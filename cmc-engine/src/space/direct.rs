//! The worlds of a model that lists its own actions. No step repeats, so none is cached.

use crate::Run;
use crate::sandbox::Context;
use crate::store::{Pieces, Tree};

/// Interns the pieces of the state, which are a world's cells.
pub struct DirectSpace<'a> {
    pub run: &'a Run,
    pub context: Context<'a>,
    /// The length of the state, padded to an even number of 32-bit words.
    pub words: usize,
    pub pieces: Pieces,
}

impl<'a> DirectSpace<'a> {
    pub fn new(run: &'a Run, context: Context<'a>) -> Self {
        let words = run.state_size().div_ceil(8) * 2;
        let pieces = Pieces::new(words, Tree::leaf_for(words));
        Self {
            run,
            context,
            words,
            pieces,
        }
    }
}
