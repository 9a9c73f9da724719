//! Which laws Eva may prove. It sees the law itself, so none of the audit's run-time checks are made for it.

use std::fmt::Display;

use super::translator::Translator;
use super::value::{Effects, Place};

impl<'a> Translator<'a> {
    /// The shim's own code is known to be right.
    pub fn note_beyond_eva(&mut self, construct: impl Display) {
        if self.eva.obstacle.is_none() && !self.body.is_shim() {
            self.eva.obstacle = Some(self.obstacle(construct));
        }
    }

    pub fn note_pointer_to(&mut self, place: Place) {
        if !place.is_named {
            self.note_beyond_eva(
                "an address that is computed from a pointer, or by an index into a part",
            );
        } else if place.is_part && self.eva.pointer_to_part.is_none() {
            self.eva.pointer_to_part = Some(self.obstacle("a pointer into a member or a row"));
        }
    }

    /// For the initializer that was read from `start` on. Eva takes its variable to be written already.
    pub fn note_own_initializer(&mut self, name: &str, start: usize) {
        let texts = self.tokens[start..self.position]
            .iter()
            .map(|token| token.text);
        let texts: Vec<_> = texts.filter(|text| !matches!(*text, "(" | "*")).collect();
        if texts
            .windows(2)
            .any(|pair| pair[1] == name && !matches!(pair[0], "sizeof" | "." | "->"))
        {
            self.note_beyond_eva("a variable that is named in its own initializer");
        }
    }

    pub fn note_open_order(&mut self, effects: &Effects<'a>, may_conflict: bool) {
        let construct = "operands whose order of evaluation may matter";
        if may_conflict && effects.writes_memory {
            self.note_beyond_eva(construct);
        } else if !self.body.is_shim() {
            self.eva
                .open_orders
                .push((self.obstacle(construct), effects.calls.clone()));
        }
    }
}
