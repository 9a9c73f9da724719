//! An input that fails a law, and the files in which it is kept.

mod replay;
mod test_comp;

use std::fmt;
use std::path::{Path, PathBuf};

pub use replay::{Replay, Replayed};

use crate::error::Error;
use crate::files;
use crate::law::Law;
use crate::runner::{Draw, Failure, Kind, Ran, Request, flag};

/// An input that fails a law.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// How it fails.
    pub failure: Failure,
    /// Where or why, if that is known. It may be empty.
    pub detail: String,
    pub(crate) draws: Vec<Draw>,
    pub(crate) fill: u8,
    pub(crate) steps: u64,
}

impl Counterexample {
    pub(crate) fn of(ran: &Ran, failure: Failure) -> Self {
        let has_failed_allocation = ran.draws.iter().any(|draw| draw.is_failed_allocation());
        let draws = ran
            .draws
            .iter()
            .copied()
            .filter(|draw| has_failed_allocation || draw.kind() != Kind::Allocation);
        Self {
            failure,
            detail: ran.detail.to_owned(),
            draws: draws.collect(),
            fill: ran.request.fill,
            steps: ran.steps,
        }
    }

    /// The request that runs exactly `tape`.
    pub(crate) fn request(tape: &[Draw], fill: u8) -> Request {
        let allocations = if tape.iter().any(|draw| draw.kind() == Kind::Allocation) {
            flag::ALLOCATIONS_FAIL
        } else {
            0
        };
        Request {
            flags: flag::KEEP_DRAWS | allocations,
            fill,
            ..Request::default()
        }
    }

    /// Whether an allocation fails in it. Tasks' verdicts assume that none does.
    pub fn needs_failed_allocation(&self) -> bool {
        self.draws.iter().any(|draw| draw.is_failed_allocation())
    }

    /// The values of the nondet calls, in call order, as C literals.
    pub fn inputs(&self) -> impl Iterator<Item = String> {
        self.draws
            .iter()
            .filter(|draw| draw.kind() != Kind::Allocation)
            .map(|draw| draw.literal())
    }

    /// Saves it in `folder` as a replay file, whose path is returned, and as a Test-Comp suite in `test-suite/`.
    pub fn save(&self, law: &Law, folder: &Path) -> Result<PathBuf, Error> {
        let path = folder.join(format!("{}.replay", law.name));
        files::write(&path, replay::text(self, law).as_bytes())?;
        files::write(
            &folder.join("test-suite/testcase-1.xml"),
            test_comp::test_case(self).as_bytes(),
        )?;
        files::write(
            &folder.join("test-suite/metadata.xml"),
            test_comp::metadata(law).as_bytes(),
        )?;
        Ok(path)
    }
}

/// The failure and the first inputs, on one line.
impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 16;
        write!(f, "{}", self.failure)?;
        if !self.detail.is_empty() {
            write!(f, " ({})", self.detail.escape_debug())?;
        }
        match self.inputs().count() {
            0 => write!(f, " with no input")?,
            count => {
                write!(
                    f,
                    " on input {}",
                    self.inputs().take(SHOWN).collect::<Vec<_>>().join(" ")
                )?;
                if count > SHOWN {
                    write!(f, " and {} more", count - SHOWN)?;
                }
            }
        }
        if self.fill != 0 {
            write!(
                f,
                ", with new heap blocks holding bytes of {:#04x}",
                self.fill
            )?;
        }
        if self.needs_failed_allocation() {
            write!(f, ", after a failed allocation")?;
        }
        Ok(())
    }
}
