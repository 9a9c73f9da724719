//! Finding the outcome of one mutant.

use cmc_build::Result;
use cmc_engine::Action;
use cmc_mutate::{Mutant, has_compile_error};
use cmc_trace::Story;

use super::schemata::Schemata;
use crate::cores::BuiltCore;
use crate::gates::bugs::PURITY_PROPERTY;
use crate::gates::{Request, growth};
use crate::session::Session;
use crate::worker::mutants::{
    Baseline, Difference, Fate, FirstDifference, Parts, Test, Trial, TryMutant,
};
use crate::worker::{self, Programs, Tell};

pub(super) enum Judgement {
    Caught {
        property: String,
        test: Option<String>,
    },
    Missed {
        test: String,
        divergence: Option<Box<Divergence>>,
    },
    /// With whether any step comes to its code, if that is known.
    Same(Option<bool>),
    Unviable(String),
    Incomplete {
        test: String,
        reason: String,
    },
}

/// One behaviour, whose last step is the first that differs.
pub(super) struct Divergence {
    pub mutant: Story,
    pub original: Story,
}

pub(super) struct Judge<'a> {
    pub session: &'a Session,
    pub request: &'a Request<'a>,
    pub core: &'a BuiltCore<'a>,
    pub tests: &'a [(Test, Baseline)],
    pub schemata: &'a Schemata,
}

impl Judge<'_> {
    pub fn judge(&self, index: usize, mutant: &Mutant) -> Result<Judgement> {
        if let Some(switched) = self.schemata.get(index) {
            return self.try_to_catch(mutant, &switched.programs, Some(&switched.parts));
        }
        let alone = || {
            let code = self.core.edited(&mutant.edits())?;
            if !code.scan()?.is_empty() {
                let property = PURITY_PROPERTY.to_owned();
                return Ok(Judgement::Caught {
                    property,
                    test: None,
                });
            }
            self.try_to_catch(mutant, &code.programs(self.request.wants_twin())?, None)
        };
        alone().or_else(|error| {
            let said = error.to_string();
            let first = said.lines().find(|it| has_compile_error(it)).ok_or(error)?;
            let words = first.split_once(": error").map_or(first, |(_, rest)| rest);
            Ok(Judgement::Unviable(format!(
                "it does not compile: error{words}"
            )))
        })
    }

    fn try_to_catch(
        &self,
        mutant: &Mutant,
        programs: &Programs,
        parts: Option<&[Parts]>,
    ) -> Result<Judgement> {
        let trials = self
            .tests
            .iter()
            .enumerate()
            .map(|(index, (test, baseline))| Trial {
                test: test.clone(),
                baseline: baseline.clone(),
                parts: parts.map(|it| it[index].clone()),
            });
        let name = |test: usize| self.tests[test].0.name.clone();
        let fate = worker::ask(
            self.session,
            programs,
            &mutant.name(),
            &TryMutant(trials.collect()),
        )?;
        let suspects = match fate {
            Fate::Survived(suspects) => suspects,
            Fate::Unviable(reason) => return Ok(Judgement::Unviable(reason)),
            Fate::Caught { test, property } => {
                return Ok(Judgement::Caught {
                    property,
                    test: Some(name(test)),
                });
            }
            Fate::Incomplete { test, limit } => {
                let reason = limit.map_or(
                    "never comes to rest, for its quiescent properties",
                    growth::cause,
                );
                return Ok(Judgement::Incomplete {
                    test: name(test),
                    reason: reason.to_owned(),
                });
            }
        };

        let shipping = self.core.shipping.programs(false)?;
        let beside_shipping = Programs {
            twin: Some(shipping.library.clone()),
            ..programs.clone()
        };
        let is_reached = parts.map(|it| it.iter().any(|it| !it.is_empty()));
        let mut untraced = Judgement::Same(is_reached);
        for (index, differs) in suspects {
            let (test, task) = (name(index), FirstDifference(self.tests[index].0.clone()));
            untraced = match worker::ask(self.session, &beside_shipping, &mutant.name(), &task) {
                Ok(Difference::After(trace)) => {
                    let divergence = self.tell(&task.0, [programs, &shipping], trace).ok();
                    return Ok(Judgement::Missed { test, divergence });
                }
                // The shipping code may be unable to take the mutant's states at all.
                _ if differs => Judgement::Missed {
                    test,
                    divergence: None,
                },
                Ok(Difference::Unknown) if matches!(untraced, Judgement::Same(_)) => {
                    let reason =
                        "passes, but cannot be compared with the shipping code within its limits";
                    Judgement::Incomplete {
                        test,
                        reason: reason.to_owned(),
                    }
                }
                result => result.map(|_| untraced)?,
            };
        }
        Ok(untraced)
    }

    fn tell(
        &self,
        test: &Test,
        [mutant, original]: [&Programs; 2],
        trace: Vec<Action>,
    ) -> Result<Box<Divergence>> {
        let task = Tell {
            model: test.model.clone(),
            setup: test.setup.clone(),
            trace,
        };
        Ok(Box::new(Divergence {
            mutant: worker::ask(self.session, mutant, &test.name, &task)?,
            original: worker::ask(self.session, original, &test.name, &task)?,
        }))
    }
}
