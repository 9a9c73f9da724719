//! Running one search beside others, on its share of the cores and the memory.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::RwLock;
use std::time::{Duration, Instant};

use cmc_build::{Error, Result};
use cmc_engine::{Limit, Limits, Verdict};

use crate::interrupt;
use crate::jobs::Jobs;
use crate::session::Session;
use crate::worker::{self, Explore, Explored, Programs};

/// A search starts over if twice the cores come free at this age. A younger one may be about to
/// end, and an older one has too much to lose.
const RESTART_AGE: Range<Duration> = Duration::from_millis(300)..Duration::from_secs(5);

/// Held for writing by a search that needs all the memory.
static MACHINE: RwLock<()> = RwLock::new(());

/// Searches. Whatever else runs beside it, the result is that of a search run alone.
///
/// The verdict is never [`Verdict::Error`]: that is returned as the error.
pub fn search(
    session: &Session,
    programs: &Programs,
    label: &str,
    task: &Explore,
) -> Result<Explored> {
    schedule(&session.jobs, &task.limits, |limits, enough| {
        let task = Explore {
            limits,
            ..task.clone()
        };
        let explored = worker::ask_until(session, programs, label, &task, enough)?;
        match &explored.report.verdict {
            Verdict::Error(reason) => Err(Error::new(reason)),
            &Verdict::Incomplete(limit) => Ok((explored, Some(limit))),
            _ => Ok((explored, None)),
        }
    })
}

/// Calls `attempt` until it ends for a reason of its own. That gets its limits and a test of
/// whether to stop, and says which limit stopped it.
fn schedule<R>(
    jobs: &Jobs,
    fixed: &Limits,
    attempt: impl Fn(Limits, &mut dyn FnMut() -> bool) -> Result<(R, Option<Limit>)>,
) -> Result<R> {
    let limits = |share: usize| {
        let workers = fixed.workers.map_or(share, usize::from);
        let parts = (jobs.count() / share.max(workers)).max(1) as u64;
        Limits {
            workers: NonZeroUsize::new(workers),
            max_memory: fixed.max_memory.or((parts > 1).then(|| memory() / parts)),
            ..fixed.clone()
        }
    };
    let may_restart = fixed.workers.is_none() && fixed.time.is_none();
    loop {
        let turn = MACHINE.read();
        let (share, started) = (jobs.share(), Instant::now());
        let (result, limit) = attempt(limits(share), &mut || {
            may_restart && jobs.share() >= 2 * share && RESTART_AGE.contains(&started.elapsed())
        })?;
        drop(turn);
        match limit {
            _ if interrupt::requested() => return Ok(result),
            Some(Limit::Interrupted) => {}
            Some(Limit::Memory) if fixed.max_memory.is_none() && share < jobs.count() => {
                let _alone = MACHINE.write();
                return Ok(attempt(limits(jobs.count()), &mut || false)?.0);
            }
            _ => return Ok(result),
        }
    }
}

/// Measured once, before any search has taken its part.
pub fn memory() -> u64 {
    static BYTES: std::sync::OnceLock<u64> = std::sync::OnceLock::new();
    *BYTES.get_or_init(cmc_engine::default_max_memory)
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, Mutex};

    use super::*;

    /// The workers and memory of each attempt at two searches that outgrow any limit.
    fn attempts(max_memory: Option<u64>) -> Vec<(usize, Option<u64>)> {
        let jobs = Jobs::new(NonZeroUsize::new(2), None);
        let fixed = Limits {
            max_memory,
            ..Limits::default()
        };
        let (both, given) = (Barrier::new(2), Mutex::new(Vec::new()));
        jobs.map(&[(), ()], |()| {
            let attempt = |limits: Limits, _: &mut dyn FnMut() -> bool| {
                let workers = limits.workers.unwrap().get();
                given.lock().unwrap().push((workers, limits.max_memory));
                match workers {
                    1 => drop(both.wait()),
                    _ => assert!(MACHINE.try_read().is_err(), "another search could start"),
                }
                Ok(((), limits.max_memory.map(|_| Limit::Memory)))
            };
            schedule(&jobs, &fixed, attempt).unwrap();
        });
        given.into_inner().unwrap()
    }

    #[test]
    fn a_search_that_outgrows_its_share_runs_again_alone_unless_the_user_set_the_limit() {
        let (beside, alone) = ((1, Some(memory() / 2)), (2, None));
        assert_eq!(attempts(None), [beside, beside, alone, alone]);
        assert_eq!(attempts(Some(99)), [(1, Some(99)); 2]);
    }
}
