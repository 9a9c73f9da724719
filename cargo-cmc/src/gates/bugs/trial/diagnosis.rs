//! The further searches that tell why a bug was missed.

use std::time::Duration;

use cmc_budgets::{KEYS, Key, Role};
use cmc_build::Result;
use cmc_engine::{Budgets, Net, PropertyKind, Report, Search, Verdict};

use super::{Trial, finished};
use crate::gates::bugs::miss::{Cause, Miss};
use crate::gates::{growth, search::search};
use crate::plan::Subject;
use crate::shell::counted;
use crate::worker::{Explored, Programs};

/// The limits of each search that only looks for advice.
const PROBE_STATES: u64 = 500_000;
const PROBE_TIME: Duration = Duration::from_secs(5);

impl Trial<'_> {
    /// Why the exhaustive search found no violation.
    pub(super) fn explain_miss(&self, searched: &Explored) -> Result<Miss> {
        let states = counted(searched.report.counts.distinct, "state");
        if let Verdict::Incomplete(limit) = searched.report.verdict {
            let what = format!("after {states}, the search");
            let mut miss = Miss::at_limit(limit, &what, "make the space smaller");
            let kind = Search::Exhaustive(self.subject.engine);
            let growth = growth::explain(&kind, limit, searched);
            miss.message
                .extend(growth.iter().map(|it| format!("\n{it}")));
            return Ok(miss);
        }
        let Miss { cause, message } = self.explain_pass(&searched.report)?;
        let (property, scope) = (&self.bug.violates, self.subject.scope());
        let lead =
            format!("the search found no violation of {property} in all {states} at {scope}");
        Ok(Miss::new(cause, format!("{lead}\n{message}")))
    }

    fn explain_pass(&self, report: &Report) -> Result<Miss> {
        let property = &*self.bug.violates;
        if report.unevaluated.contains(property) {
            let message = "it was never evaluated, since no state is quiescent\n\
                let the core come to rest, or name another property in `violates`";
            return Ok(Miss::new(Cause::NotEvaluated, message));
        }
        let is_reached = self.takes_effect()?;
        // Larger budgets only give a witness more ways to be reached.
        if report.witnesses.iter().any(|it| it.name == *property) {
            if !is_reached {
                return Ok(Miss::unnoticed(false, property));
            }
            let message = "the planted code was reached, and so is the witness\n\
                narrow the witness, or lower the bug's budgets to close the other ways to it";
            return Ok(Miss::new(Cause::WitnessReached, message));
        }
        if let Some(scope) = self.budgets_that_catch()? {
            let reach = if is_reached { "" } else { "never " };
            let message = format!(
                "the planted code was {reach}reached, and the budgets are too small: it is caught at {scope}"
            );
            return Ok(Miss::new(Cause::Budgets, message));
        }
        if is_reached && let Some(other) = self.other_objection()? {
            let message = format!(
                "the planted code was reached, and {property} does not object, but {other} does\n\
                 write `violates = {other:?}`, or strengthen {property}"
            );
            return Ok(Miss::new(Cause::OtherProperty, message));
        }
        Ok(Miss::unnoticed(is_reached, property))
    }

    /// Whether the bug changes the result of any step, in a variant whose search has passed.
    ///
    /// The shipping code takes the twin's place, so the engine compares each step with it.
    pub fn takes_effect(&self) -> Result<bool> {
        let programs = Programs {
            twin: Some(self.subject.core.shipping.programs(false)?.library),
            ..self.programs.clone()
        };
        let mut task = self
            .subject
            .explore(Search::Exhaustive(self.subject.engine));
        // The same space has been searched to its end, and half an answer would mislead.
        task.limits.time = None;
        match search(self.session, &programs, &self.bug.name, &task) {
            Ok(explored) => Ok(*finished(&explored.report.verdict)? != Verdict::Pass),
            // The shipping code cannot even take the variant's states or settings.
            Err(_) => Ok(true),
        }
    }

    /// Budgets a little larger that catch the bug, with the keys to raise.
    fn budgets_that_catch(&self) -> Result<Option<String>> {
        if self.subject.model.is_direct {
            return Ok(None);
        }
        let own = self.subject.setup.budgets;
        let mut subject = self.subject.clone();
        for budgets in larger(own, subject.check.budgets.environment) {
            subject.setup.budgets = budgets;
            if self.objection(&subject)?.as_ref() == Some(&*self.bug.violates) {
                let changed = KEYS.iter().filter(|key| key.differs(&budgets, &own));
                let keys = changed.map(|key| format!("`{}`", key.name));
                return Ok(Some(format!(
                    "{}\nraise {}; `cargo cmc bugs --suggest` finds the smallest that do",
                    subject.scope(),
                    Vec::from_iter(keys).join(", ")
                )));
            }
        }
        Ok(None)
    }

    /// Another of the model's properties that the bug breaks.
    fn other_objection(&self) -> Result<Option<String>> {
        let all = self.subject.model.properties.iter();
        let others = all.filter(|it| it.kind != PropertyKind::Witness);
        let mut subject = self.subject.clone();
        subject.setup.properties = Some(others.map(|it| it.name.clone()).collect());
        self.objection(&subject)
    }

    /// The model's property that fails in a short search with the bug, if none does without it.
    fn objection(&self, subject: &Subject) -> Result<Option<String>> {
        let mut task = subject.explore(Search::Exhaustive(subject.engine));
        task.limits.max_states = Some(PROBE_STATES);
        task.limits.time = Some(task.limits.time.map_or(PROBE_TIME, |it| it.min(PROBE_TIME)));
        let violation = |programs: &Programs| {
            let explored = search(self.session, programs, &self.bug.name, &task)?;
            Result::<_>::Ok(match finished(&explored.report.verdict)? {
                Verdict::Violation(violation) => Some(violation.clone()),
                _ => None,
            })
        };
        let variant = Programs {
            twin: None,
            ..self.programs.clone()
        };
        let found = violation(&variant)?.filter(|it| it.kind != PropertyKind::Engine);
        let shipping = subject.core.shipping.programs(false)?;
        Ok(match found {
            Some(found) if violation(&shipping)?.is_none() => Some(found.property),
            _ => None,
        })
    }
}

/// Budgets to try in place of a bug's `own`, those that change the least first.
fn larger(own: Budgets, of_check: Budgets) -> Vec<Budgets> {
    let raised = |budgets: Budgets, key: &Key| {
        key.with_amount(budgets, key.amount(&budgets).saturating_add(1))
    };
    let mut all = Vec::from_iter(Key::with_role(Role::Amount).map(|key| raised(own, key)));
    all.extend((of_check != own).then_some(of_check));
    let common = [[1, 1, 0], [1, 1, 1], [2, 2, 2]].map(|[clients, crashes, drops]| Budgets {
        clients: own.clients.saturating_add(clients),
        crashes: own.crashes.saturating_add(crashes),
        drops: own.drops.saturating_add(drops),
        ..own
    });
    let on_bag = |budgets| Budgets {
        net: Net::Bag,
        ..budgets
    };
    let (mut all, unfit): (Vec<_>, Vec<_>) = all
        .into_iter()
        .chain(common)
        .partition(|it| it.conflict().is_none());
    all.extend(
        unfit
            .into_iter()
            .map(on_bag)
            .filter(|it| it.conflict().is_none()),
    );
    all
}
