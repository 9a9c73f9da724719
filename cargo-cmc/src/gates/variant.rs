//! Building the variant with a bug planted, and deciding whether it may be searched.

use cmc_build::manifest::Bug;
use cmc_build::{Error, Result, suggest};

use super::purity;
use crate::cores::{BuiltCore, Code};
use crate::report::Event;
use crate::session::Session;

/// What to do about [`Variant::NotPlanted`].
pub const SPELLING: &str =
    "check the spelling of its macro or cfg, in the manifest and in the core";

pub enum Variant {
    Pure(Box<Code>),
    /// Its code equals the shipping code.
    NotPlanted,
    /// The findings have been reported. The event for the scan as a whole has not.
    Impure(Box<Event>),
}

impl Variant {
    pub fn build(session: &Session, core: &BuiltCore, bug: &Bug, with_twin: bool) -> Result<Self> {
        let code = core.variant(bug)?;
        if code.identity().code == core.shipping.identity().code {
            return Ok(Self::NotPlanted);
        }
        let findings = code.while_building_twin(session, with_twin, || {
            let findings = code.scan()?;
            match findings.is_empty() {
                true => purity::scan_callbacks(session, core, &code).map(|it| it.findings),
                false => Ok(findings),
            }
        })?;
        if findings.is_empty() {
            return Ok(Self::Pure(code.into()));
        }
        let scan = purity::report_findings(session, &core.package.name, &bug.name, &findings);
        Ok(Self::Impure(scan.into()))
    }
}

/// The variant that `--bug` names. `None` if it is impure, which has then been reported.
pub fn named(
    session: &Session,
    core: &BuiltCore,
    name: &str,
    with_twin: bool,
) -> Result<Option<Code>> {
    let bugs = core.package.manifest.bugs_of(core.core());
    let bug = bugs.clone().find(|bug| *bug.name == name).ok_or_else(|| {
        let core = &core.core().name;
        Error::new(format!("the core `{core}` has no bug named `{name}`"))
            .with_help(suggest(name, bugs.map(|bug| &bug.name)))
    })?;
    match Variant::build(session, core, bug, with_twin)? {
        Variant::Pure(code) => Ok(Some(*code)),
        Variant::NotPlanted => {
            let problem = format!("`{name}` is not planted: its code equals the shipping code");
            Err(Error::new(problem).with_help(SPELLING))
        }
        Variant::Impure(scan) => {
            session.emit(*scan);
            Ok(None)
        }
    }
}
