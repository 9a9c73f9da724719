//! The translator's state: where it is among the tokens, and what names mean there.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::rc::Rc;

use super::body::Body;
use super::eva_limits::EvaLimits;
use super::globals::Global;
use super::scope::{Binding, Scope};
use super::tokens::Token;
use super::types::{Record, Type};
use super::{Obstacle, Result};
use crate::task::DataModel;

/// How deep statements, expressions and types may nest.
pub(super) const MOST_DEPTH: usize = 2000;

#[derive(Default)]
pub(super) struct Translator<'a> {
    pub tokens: Vec<Token<'a>>,
    pub position: usize,
    depth: usize,
    names_made: usize,
    /// The size of a pointer.
    pub word: u64,
    /// Whether a signed `<<` that overflows fails the law.
    pub checks_shifts: bool,
    pub scopes: Vec<Scope<'a>>,
    /// By number. Nothing for one that is not defined.
    pub records: Vec<Option<Result<Rc<Record<'a>>>>>,
    pub descriptors: HashMap<Type, String>,
    pub globals: HashMap<&'a str, Global<'a>>,
    /// The globals that translated code names, in order, each with the position of its first use.
    pub used: Vec<(&'a str, usize)>,
    pub is_used: HashSet<&'a str>,
    /// The functions whose address is taken, each with the type that it was taken with.
    pub pointed_at: Vec<(&'a str, Type)>,
    /// The declarations that go before all functions.
    pub head: String,
    /// The statements that make the static objects, and those that then initialise them.
    pub making: String,
    pub initialising: String,
    pub body: Body<'a>,
    pub eva: EvaLimits<'a>,
}

impl<'a> Translator<'a> {
    pub fn new(tokens: Vec<Token<'a>>, model: DataModel, checks_shifts: bool) -> Self {
        Self {
            tokens,
            checks_shifts,
            word: if model == DataModel::Ilp32 { 4 } else { 8 },
            scopes: vec![Scope::default()],
            ..Self::default()
        }
    }

    pub fn token(&self, ahead: usize) -> Token<'a> {
        self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> &'a str {
        self.token(0).text
    }

    pub fn advance(&mut self) -> &'a str {
        let text = self.peek();
        self.position += usize::from(!text.is_empty());
        text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        self.position += usize::from(is_there);
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            self.unexpected()
        }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        if self.token(0).is_name() {
            Ok(self.advance())
        } else {
            self.unexpected()
        }
    }

    /// Passes over a bracket and all that it holds.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let mut open = 0;
        loop {
            match self.advance() {
                "(" | "[" | "{" => open += 1,
                ")" | "]" | "}" => open -= 1,
                "" => return self.unexpected(),
                _ => {}
            }
            if open <= 0 {
                return Ok(());
            }
        }
    }

    /// An obstacle at the token that was read last.
    pub fn obstacle(&self, construct: impl Display) -> Obstacle {
        self.tokens[self.position.saturating_sub(1)].obstacle(construct)
    }

    pub fn refuse<T>(&self, construct: impl Display) -> Result<T> {
        Err(self.obstacle(construct))
    }

    pub fn unexpected<T>(&self) -> Result<T> {
        Err(self.token(0).obstacle(match self.peek() {
            "" => "the end of the text".to_owned(),
            text => format!(
                "`{}`",
                text.chars()
                    .take(40)
                    .flat_map(char::escape_debug)
                    .collect::<String>()
            ),
        }))
    }

    /// An obstacle if a chain of `length` operators or declarators is too long to be worked on.
    pub fn limit_chain(&self, length: usize) -> Result<()> {
        if self.depth + length > MOST_DEPTH {
            return self.refuse(format_args!("nesting over {MOST_DEPTH} deep"));
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.limit_chain(1)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// A name for the translation that nothing else has.
    pub fn fresh(&mut self, stem: &str) -> String {
        self.names_made += 1;
        format!("{stem}{}", self.names_made)
    }

    pub fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes
            .last_mut()
            .expect("the file's scope is never left")
    }

    pub fn lookup(&self, name: &str) -> Option<&Binding> {
        self.scopes
            .iter()
            .rev()
            .find_map(|scope| scope.names.get(name))
    }
}
