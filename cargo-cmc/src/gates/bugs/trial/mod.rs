//! Trying to catch one bug at one setting of the budgets.

mod diagnosis;

use std::num::NonZeroU64;

use cmc_build::manifest::Bug;
use cmc_build::{Error, Result};
use cmc_engine::{Limit, PropertyKind, Search, Stall, Verdict, Violation};

use super::miss::{Cause, Miss};
use super::{Baselines, Judgement, Outcome};
use crate::cores::Code;
use crate::gates::Request;
use crate::gates::counterexample::{self, Saved};
use crate::gates::search::search;
use crate::plan::Subject;
use crate::session::Session;
use crate::shell::counted;
use crate::worker::{Explored, Programs};
use crate::workspace::shorten;

/// The gate gives the same result on every run.
const SIMULATION_SEED: u64 = 0;
/// A simulation's fair runs take fixed schedules, so no number of steps need find a given cycle.
/// It gets this many, and missing one does not count against the bug.
const STEPS_FOR_A_CYCLE: u64 = 1_000_000;

/// A pure variant, ready to be searched.
pub struct Trial<'a> {
    pub(super) session: &'a Session,
    pub(super) subject: &'a Subject<'a>,
    pub(super) bug: &'a Bug,
    pub(super) programs: Programs,
}

impl<'a> Trial<'a> {
    pub fn new(
        session: &'a Session,
        request: &Request,
        subject: &'a Subject,
        bug: &'a Bug,
        code: &Code,
    ) -> Result<Self> {
        Ok(Self {
            session,
            subject,
            bug,
            programs: code.programs(request.wants_twin())?,
        })
    }

    pub fn judge(&self, baselines: &Baselines) -> Result<Judgement> {
        self.judge_from(&self.search()?, baselines)
    }

    /// The exhaustive search of the variant.
    pub fn search(&self) -> Result<Explored> {
        self.run(Search::Exhaustive(self.subject.engine))
    }

    /// Goes on from the result of [`Self::search`].
    pub fn judge_from(&self, searched: &Explored, baselines: &Baselines) -> Result<Judgement> {
        let baseline = baselines.search(self.session, self.subject)?;
        let baseline = baseline
            .as_ref()
            .map_or(&Verdict::Pass, |report| &report.verdict);
        let mut judgement = match (finished(baseline)?, &searched.report.verdict) {
            (Verdict::Violation(violation), _) => return self.baseline_failed(violation),
            (_, Verdict::Violation(violation)) => {
                let (session, subject) = (self.session, self.subject);
                let saved = counterexample::save(session, subject, &self.programs, violation, "")?;
                match self.refute(violation, &saved, baseline, "search")? {
                    Some(judgement) => judgement,
                    None => self.simulate(violation, &saved, baseline)?,
                }
            }
            _ => Judgement::missed(self.bug, "search", self.explain_miss(searched)?),
        };
        judgement.distinct = Some(searched.report.counts.distinct);
        Ok(judgement)
    }

    /// The second half, after the search has caught the bug.
    fn simulate(&self, found: &Violation, saved: &Saved, baseline: &Verdict) -> Result<Judgement> {
        let headline = counterexample::headline(found, saved.trace_len);
        let caught = |how: String| {
            with_files(
                Judgement::new(self.bug, Outcome::Caught, format!("{headline}; {how}")),
                saved,
            )
        };
        let is_cycle = matches!(found.stall, Some(Stall::Cycle(_)));
        let steps = match self.bug.sim_steps.map(NonZeroU64::get) {
            None => return Ok(caught("simulation waived".to_owned())),
            Some(_) if found.kind == PropertyKind::Witness => {
                return Ok(caught("no walk can reach it either".to_owned()));
            }
            Some(steps) if is_cycle => steps.min(STEPS_FOR_A_CYCLE),
            Some(steps) => steps,
        };
        let seed = SIMULATION_SEED;
        let walked = self.run(Search::Guided { seed, steps })?.report;
        let taken = counted(walked.counts.generated, "step");
        let mut judgement = if let Verdict::Violation(violation) = &walked.verdict {
            let saved = counterexample::save(
                self.session,
                self.subject,
                &self.programs,
                violation,
                "simulated",
            )?;
            let refuted = self.refute(violation, &saved, baseline, "simulation")?;
            refuted.unwrap_or_else(|| caught(format!("simulation found it in {taken}")))
        } else if is_cycle {
            caught(format!(
                "simulation, which need not find a cycle, did not in {taken}"
            ))
        } else {
            let miss = Miss::by_simulation(&walked, steps);
            with_files(Judgement::missed(self.bug, "simulation", miss), saved)
        };
        judgement.sim_steps = Some(walked.counts.generated);
        Ok(judgement)
    }

    /// Why a violation of the variant does not count as catching the bug, if it does not.
    fn refute(
        &self,
        found: &Violation,
        saved: &Saved,
        baseline: &Verdict,
        half: &'static str,
    ) -> Result<Option<Judgement>> {
        let wanted = &*self.bug.violates;
        let missed = |miss| Judgement::missed(self.bug, half, miss);
        if found.property != *wanted {
            let lead = format!("the {half} expected {wanted} to fail, but");
            return Ok(Some(self.unexpected(
                Outcome::WrongProperty,
                &lead,
                found,
                saved,
            )));
        }
        if found.trace.is_none() {
            let &Verdict::Incomplete(limit) = baseline else {
                return Ok(None);
            };
            let what =
                format!("nothing shows that {wanted} is reached without the bug: that search");
            let miss = Miss::at_limit(limit, &what, "lower the bug's budgets");
            return Ok(Some(missed(miss)));
        }
        let run_on =
            |programs| counterexample::run_again(self.session, self.subject, programs, saved);
        // Only a rule of the engine can need the twin to fail.
        let mut plain = self.programs.clone();
        plain.twin.take_if(|_| found.kind != PropertyKind::Engine);
        if run_on(&plain)?.as_ref() != Some(wanted) {
            let message = format!(
                "the {half} found it, but its replay does not fail again\n\
                 make {wanted} depend on nothing but the world that it is given"
            );
            return Ok(Some(missed(Miss::new(Cause::NotRepeated, message))));
        }
        // The trace may lie beyond where the baseline's search stopped. On the shipping code it
        // often cannot be followed at all, which is an error that shows it to be the bug's own.
        let shipping = self.subject.core.shipping.programs(false)?;
        if *baseline != Verdict::Pass
            && run_on(&shipping).is_ok_and(|failed| failed.as_ref() == Some(wanted))
        {
            return self.baseline_failed(found).map(Some);
        }
        Ok(None)
    }

    fn baseline_failed(&self, violation: &Violation) -> Result<Judgement> {
        let subject = Subject {
            bug: None,
            ..self.subject.clone()
        };
        let programs = subject.core.shipping.programs(false)?;
        let suffix = format!("without-{}", self.bug.name);
        let saved = counterexample::save(self.session, &subject, &programs, violation, &suffix)?;
        Ok(self.unexpected(
            Outcome::BaselineFailed,
            "even without the bug,",
            violation,
            &saved,
        ))
    }

    fn unexpected(
        &self,
        outcome: Outcome,
        lead: &str,
        violation: &Violation,
        saved: &Saved,
    ) -> Judgement {
        let mut lines = vec![format!(
            "{lead} {}",
            counterexample::headline(violation, saved.trace_len)
        )];
        lines.extend(Some(saved.why.clone()).filter(|why| !why.is_empty()));
        lines.extend(
            saved
                .replay
                .iter()
                .map(|path| format!("replay: {}", shorten(path).display())),
        );
        Judgement {
            property: violation.property.clone(),
            trace: saved.trace.clone(),
            ..with_files(Judgement::new(self.bug, outcome, lines.join("\n")), saved)
        }
    }

    fn run(&self, kind: Search) -> Result<Explored> {
        let mut task = self.subject.explore(kind);
        if matches!(task.search, Search::Guided { .. }) {
            task.limits.max_states = None;
        }
        let explored = search(self.session, &self.programs, &self.bug.name, &task)?;
        finished(&explored.report.verdict)?;
        Ok(explored)
    }
}

/// A search that was interrupted says nothing of the bug.
pub(super) fn finished(verdict: &Verdict) -> Result<&Verdict> {
    match verdict {
        Verdict::Incomplete(Limit::Interrupted) => Err(Error::new("interrupted")),
        _ => Ok(verdict),
    }
}

fn with_files(judgement: Judgement, saved: &Saved) -> Judgement {
    Judgement {
        trace_len: Some(saved.trace_len),
        replay: saved.replay.clone(),
        html: saved.html.clone(),
        ..judgement
    }
}
