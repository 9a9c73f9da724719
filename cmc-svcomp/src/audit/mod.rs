//! The audit: a translation of a law into C that checks whatever the language leaves open.
//!
//! It is an allow-list. The translator parses and types the law itself, and writes out only what it understands,
//! in terms of the objects in `c/audit`. Anything else is an [`Obstacle`], and the law gets no proof.

mod attributes;
mod body;
mod calls;
mod conversions;
mod declarations;
mod declarators;
mod eva;
mod eva_limits;
mod expressions;
mod globals;
mod initializers;
mod layout;
mod library;
mod literals;
mod operators;
mod order;
mod places;
mod program;
mod scope;
mod specifiers;
mod statements;
mod tokens;
mod translator;
mod types;
mod value;

use std::fmt;
use std::rc::Rc;

use crate::task::DataModel;
use translator::Translator;

/// Enough for the deepest nesting that the translator accepts, in an unoptimised build.
const STACK_BYTES: usize = 256 << 20;

/// A law in the audit's terms.
pub(crate) struct Translation {
    pub code: String,
    /// The first construct whose checks are made only as the audit runs, so that Eva would pass over them.
    pub beyond_eva: Option<String>,
}

/// A construct that is not understood, and its line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Obstacle(Rc<str>);

type Result<T> = std::result::Result<T, Obstacle>;

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Translates a preprocessed law, or says what in it is not understood.
pub(crate) fn translate(
    preprocessed: &[u8],
    model: DataModel,
    checks_shifts: bool,
) -> std::result::Result<Translation, String> {
    // A character for each byte, as a task need not be UTF-8.
    let text: String = preprocessed.iter().copied().map(char::from).collect();
    let work = || {
        tokens::split(&text)
            .and_then(|tokens| Translator::new(tokens, model, checks_shifts).program())
            .map_err(|obstacle| format!("the audit does not understand {obstacle}"))
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work)
            .map_err(|error| format!("the audit could not start: {error}"))?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
