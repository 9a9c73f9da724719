//! Checks a saved behaviour: exactly, or as a test that its bug stays fixed.

use serde::{Deserialize, Serialize};

use super::{ReplayFile, Resolved};
use crate::{Controls, Limits, Report, Run, Search, Verdict, check};

/// What came of running a saved behaviour.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replayed {
    /// How far the behaviour could be followed.
    pub resolved: Resolved,
    /// How many further steps were searched in every way; 0 if none needed to be.
    pub continued: u32,
    /// The verdict on both parts.
    pub report: Report,
}

impl ReplayFile {
    /// Checks a saved behaviour as libcmc does: it is an error if the file was recorded with
    /// another setup, or if a step cannot be taken.
    pub fn check_exactly(&self, run: &Run, controls: Controls) -> Report {
        let resolved = self.require_same_run(run).and_then(|()| self.resolve(run));
        let Resolved { actions, blocked } = match resolved {
            Ok(resolved) => resolved,
            Err(error) => return Report::of_error(error),
        };
        let mut report = check(run, &Search::Replay(actions), &Limits::default(), controls);
        if let (Verdict::Pass, Some(blocked)) = (&report.verdict, blocked) {
            report.verdict = Verdict::Error(blocked.to_string());
        }
        report
    }

    /// Checks a saved behaviour. Where it cannot go on, as is usual once its bug is fixed, this
    /// searches every continuation for as many steps as were left.
    ///
    /// A quiescent property says nothing until a state is quiescent. So if the file names one, the
    /// search is deepened until it has been evaluated or no state is left.
    pub fn check(
        &self,
        run: &Run,
        limits: &Limits,
        controls: Controls,
    ) -> Result<Replayed, String> {
        let resolved = self.resolve(run)?;
        let search = |steps| {
            let prefix = resolved.actions.clone();
            let search = match steps {
                0 => Search::Replay(prefix),
                _ => Search::Continue { prefix, steps },
            };
            check(run, &search, limits, controls)
        };
        let untested = |report: &Report| {
            let named = |name: &String| Some(name.as_str()) == self.violates();
            report.verdict == Verdict::Pass && report.unevaluated.iter().any(named)
        };
        let mut continued = resolved
            .blocked
            .as_ref()
            .map_or(0, |it| it.steps_left as u32);
        let mut report = search(continued);
        while untested(&report) {
            let states = report.counts.distinct;
            continued = continued.saturating_mul(2).max(1);
            report = search(continued);
            if report.counts.distinct == states {
                break;
            }
        }
        Ok(Replayed {
            resolved,
            continued,
            report,
        })
    }
}
