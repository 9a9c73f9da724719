//! Compiling the mutants into as few libraries as will build and behave.

use std::collections::BTreeMap;

use cmc_build::{Error, Result};
use cmc_mutate::{Mutant, Schema, has_compile_error};

use crate::cores::{BuiltCore, Code};
use crate::gates::Request;
use crate::interrupt;
use crate::session::Session;
use crate::worker::mutants::{Baseline, Parts, Survey, Test};
use crate::worker::{self, Programs};

/// The mutants that share a build. Any other needs one of its own.
#[derive(Default)]
pub(super) struct Schemata {
    /// Kept for their files.
    builds: Vec<Code>,
    switched: BTreeMap<usize, Switched>,
}

pub(super) struct Switched {
    pub programs: Programs,
    /// For each test, the calls that come to the mutant's code.
    pub parts: Vec<Parts>,
}

impl Schemata {
    pub fn get(&self, mutant: usize) -> Option<&Switched> {
        self.switched.get(&mutant)
    }
}

enum Attempt {
    Built(Box<Code>, Vec<Switched>),
    /// The groups to try in its place.
    Failed(Vec<Vec<usize>>),
}

pub(super) fn build(
    session: &Session,
    request: &Request,
    core: &BuiltCore,
    tests: &[(Test, Baseline)],
    mutants: &[Mutant],
) -> Result<Schemata> {
    // Switches in a header that the model includes would slow the properties of every mutant.
    let switchable = (0..mutants.len()).filter(|&it| mutants[it].can_be_switched());
    let (shared, own): (Vec<_>, Vec<_>) =
        switchable.partition(|&it| mutants[it].source.is_in_model);
    let (mut groups, mut schemata) = (vec![own, shared], Schemata::default());
    let attempt = |group: &Vec<usize>| {
        let schema = Schema::new(&Vec::from_iter(group.iter().map(|&it| &mutants[it])));
        let halves = || {
            Attempt::Failed(
                group
                    .chunks(group.len().div_ceil(2))
                    .filter(|_| group.len() > 1)
                    .map(Vec::from)
                    .collect(),
            )
        };
        let compile = || {
            let code = core.edited(&schema.edits)?;
            let programs = code.programs(request.wants_twin())?;
            Result::<_>::Ok((code.scan()?.is_empty(), programs, code))
        };
        let (programs, code) = match compile().map_err(|it| (it.to_string(), it)) {
            Ok((true, programs, code)) => (programs, code),
            Ok((false, ..)) => return Ok(halves()),
            Err((said, error)) if !has_compile_error(&said) => return Err(error),
            Err((said, _)) => {
                let blamed = schema.blame(&said);
                let rest = group
                    .iter()
                    .enumerate()
                    .filter(|(number, _)| !blamed.contains(number));
                return Ok(if blamed.is_empty() {
                    halves()
                } else {
                    Attempt::Failed(vec![rest.map(|it| *it.1).collect()])
                });
            }
        };
        let survey = Survey {
            tests: tests.iter().map(|it| it.0.clone()).collect(),
            mutants: group.len() as u32,
        };
        let Ok(mut by_test) = worker::ask(session, &programs, "the mutants", &survey) else {
            return Ok(halves());
        };
        let switched = (0..survey.mutants).map(|number| Switched {
            programs: Programs {
                mutant: Some(number),
                ..programs.clone()
            },
            parts: by_test
                .iter_mut()
                .map(|it| std::mem::take(&mut it[number as usize]))
                .collect(),
        });
        Ok(Attempt::Built(code.into(), switched.collect()))
    };
    loop {
        groups.retain(|group| !group.is_empty());
        if interrupt::requested() {
            return Err(Error::new("interrupted"));
        } else if groups.is_empty() {
            return Ok(schemata);
        }
        let attempts = session.jobs.map(&groups, attempt);
        for (group, attempt) in std::mem::take(&mut groups).into_iter().zip(attempts) {
            match attempt? {
                Attempt::Built(code, switched) => {
                    schemata.builds.push(*code);
                    schemata.switched.extend(group.into_iter().zip(switched));
                }
                Attempt::Failed(smaller) => groups.extend(smaller),
            }
        }
    }
}
