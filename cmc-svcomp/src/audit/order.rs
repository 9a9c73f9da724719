//! Operands that C evaluates in no fixed order.
//!
//! A conflict over a register is seen here. One over memory is seen as the audit runs, by `c/audit/order.c`.

use std::fmt::Write;

use super::Result;
use super::translator::Translator;
use super::value::{Effects, Value};

/// Operands that have been evaluated.
#[derive(Default)]
pub(super) struct Operands<'a> {
    /// The statements that evaluate them.
    pub evaluation: String,
    /// Each without effects. Unless they are held, each must be used exactly once.
    pub values: Vec<Value<'a>>,
    pub effects: Effects<'a>,
}

/// What the operation does with its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Once,
    /// It needs them held in variables.
    Held,
    /// It also stores this many bytes where the first points.
    Stores(u64),
}

impl<'a> Operands<'a> {
    /// The operation, whose `result` is computed from `values`.
    pub fn with(mut self, mut result: Value<'a>) -> Value<'a> {
        if !self.evaluation.is_empty() {
            result.code = format!("({{ {}{}; }})", self.evaluation, result.code);
            result.constant = None;
        }
        self.effects.add(&result.effects);
        Value {
            effects: self.effects,
            ..result
        }
    }

    pub fn codes(&self) -> String {
        let codes: Vec<_> = self.values.iter().map(|value| &*value.code).collect();
        codes.join(", ")
    }
}

impl<'a> Translator<'a> {
    pub fn unordered(&mut self, mut values: Vec<Value<'a>>, used: Use) -> Result<Operands<'a>> {
        let mut effects = Effects::default();
        for Value { effects: own, .. } in &values {
            if !own.registers_written.is_disjoint(&effects.registers_read)
                || !own
                    .registers_written
                    .is_disjoint(&effects.registers_written)
                || !own.registers_read.is_disjoint(&effects.registers_written)
            {
                return self.refuse_unsequenced();
            }
            effects.add(own);
        }
        let count =
            |is: fn(&Effects) -> bool| values.iter().filter(|value| is(&value.effects)).count();
        let stored = match used {
            Use::Stores(size) if effects.writes_memory => Some(size),
            _ => None,
        };
        let touching = count(|effects| effects.touches_memory());
        let is_watched = stored.is_some() || effects.changes_memory() && touching > 1;
        let may_hide_failure = !effects.calls.is_empty() && count(|effects| effects.may_fail) > 1;
        if is_watched || may_hide_failure {
            self.note_open_order(&effects, is_watched);
        }

        let mut evaluation = String::new();
        if is_watched || may_hide_failure || used != Use::Once {
            if is_watched {
                _ = write!(evaluation, "cmc_audit_operands({touching}); ");
            }
            // A call may end the run, so calls come after the operands that could fail first.
            let mut pending: Vec<_> = values
                .iter_mut()
                .filter(|value| value.constant.is_none())
                .collect();
            pending.sort_by_key(|value| !value.effects.calls.is_empty());
            for value in pending {
                if is_watched && value.effects.touches_memory() {
                    evaluation += "cmc_audit_operand(); ";
                }
                let held = self.fresh("operand");
                _ = write!(
                    evaluation,
                    "{} {held} = {}; ",
                    value.ty.spelling(),
                    value.code
                );
                *value = Value::new(held, value.ty.clone());
            }
            if let Some(size) = stored {
                _ = write!(
                    evaluation,
                    "cmc_audit_assigns({}, {size}); ",
                    values[0].code
                );
            }
            if is_watched {
                evaluation += "cmc_audit_operands_end(); ";
            }
        }
        for value in &mut values {
            value.effects = Effects::default();
        }
        Ok(Operands {
            evaluation,
            values,
            effects,
        })
    }

    pub fn refuse_unsequenced<T>(&self) -> Result<T> {
        self.refuse("a variable that is changed and used in no fixed order of evaluation")
    }
}
