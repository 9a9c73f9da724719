//! Why a bug was missed, and what to do about it.

use cmc_engine::{Limit, Report, Verdict};
use serde::Serialize;

use crate::gates::growth;
use crate::shell::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    MaxStates,
    Time,
    Memory,
    /// The search found it, and the simulation ran out of steps.
    SimSteps,
    /// Larger budgets catch it.
    Budgets,
    /// No step differs from the shipping code's.
    NotReached,
    /// The bug takes effect, and another property than the one named fails.
    OtherProperty,
    /// The bug takes effect, and the property does not object.
    PropertyHolds,
    /// The property is a quiescent one, and no state is quiescent.
    NotEvaluated,
    /// The property is a witness, and is reached all the same.
    WitnessReached,
    /// The search found it, and another way to the same behaviour does not.
    NotRepeated,
}

/// A cause, and the lines that tell it.
pub struct Miss {
    pub cause: Cause,
    pub message: String,
}

impl Miss {
    pub(super) fn new(cause: Cause, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { cause, message }
    }

    /// `what` stopped at a limit. `otherwise` is what would help besides raising it.
    pub fn at_limit(limit: Limit, what: &str, otherwise: &str) -> Self {
        let (cause, key) = match limit {
            Limit::Time => (Cause::Time, "time"),
            Limit::Memory => (Cause::Memory, "--max-memory"),
            _ => (Cause::MaxStates, "max-states"),
        };
        let stopped = growth::cause(limit);
        let message = format!("{what} {stopped}\nraise `{key}`, or {otherwise}");
        Self::new(cause, message)
    }

    /// The search caught the bug, and these walks did not in at most `steps`.
    pub(super) fn by_simulation(walked: &Report, steps: u64) -> Self {
        let taken = counted(walked.counts.generated, "step");
        let lead = format!("the search found it, but the simulation did not in {taken}");
        let waive = "waive this half with `simulate = false`";
        match walked.verdict {
            Verdict::Incomplete(limit) => Self::at_limit(limit, &format!("{lead}, and"), waive),
            _ if walked.counts.generated < steps.into() => Self::new(
                Cause::NotRepeated,
                format!("{lead}, which covered every state\nmore steps would not help; {waive}"),
            ),
            _ => Self::new(
                Cause::SimSteps,
                format!("{lead}\nraise `sim-steps`, lower the bug's budgets, or {waive}"),
            ),
        }
    }

    /// No property failed. `is_reached` says whether the bug changed any step.
    pub fn unnoticed(is_reached: bool, property: &str) -> Self {
        if is_reached {
            let message = format!(
                "the planted code was reached, and {property} does not object\n\
                 strengthen the property, or plant a bug that breaks it"
            );
            return Self::new(Cause::PropertyHolds, message);
        }
        let message = "the planted code was never reached, or changed nothing: every step is as \
            it is without the bug\nlook at the conditions that lead to it, and at the check's `cfg`";
        Self::new(Cause::NotReached, message)
    }
}
