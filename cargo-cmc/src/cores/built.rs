//! Cores and variants that are built, with their libraries made on demand.

use std::sync::OnceLock;
use std::thread;
use std::time::Instant;

use cmc_build::manifest::{Bug, Core, Language};
use cmc_build::purity::Finding;
use cmc_build::{Builder, Built, Edits, Identity, Library, LineCounts, Result, SourceFile};

use crate::session::Session;
use crate::worker::{self, Describe, ModelFacts, Programs};
use crate::workspace::{Package, Workspace};

/// The shipping code of a core, or one variant. Each part is built when first asked for.
pub struct Code {
    built: Box<dyn Built>,
    library: OnceLock<Result<Library>>,
    twin: OnceLock<Result<Option<Library>>>,
}

impl Code {
    fn new(built: Box<dyn Built>) -> Self {
        Self {
            built,
            library: OnceLock::new(),
            twin: OnceLock::new(),
        }
    }

    pub fn identity(&self) -> &Identity {
        self.built.identity()
    }

    /// What the purity scan finds. No search may run unless that is nothing.
    pub fn scan(&self) -> Result<Vec<Finding>> {
        self.built.scan()
    }

    /// The library, with its twin if that is wanted and the core has one.
    pub fn programs(&self, with_twin: bool) -> Result<Programs> {
        let library = self.library.get_or_init(|| self.built.library()).clone()?;
        Ok(Programs {
            library,
            twin: if with_twin { self.twin()? } else { None },
            mutant: None,
        })
    }

    /// Does `work`, and meanwhile builds the twin if it is wanted and a job is free.
    pub fn while_building_twin<R>(
        &self,
        session: &Session,
        wanted: bool,
        work: impl FnOnce() -> R,
    ) -> R {
        thread::scope(|scope| {
            if wanted && session.jobs.share() > 1 {
                scope.spawn(|| self.twin());
            }
            work()
        })
    }

    /// How often the twin has run each line, if it was built and counts them.
    pub fn line_counts(&self) -> Result<Option<LineCounts>> {
        match self.twin.get() {
            Some(Ok(Some(_))) => self.built.line_counts(),
            _ => Ok(None),
        }
    }

    fn twin(&self) -> Result<Option<Library>> {
        self.twin.get_or_init(|| self.built.twin()).clone()
    }
}

/// A core whose shipping code is built.
pub struct BuiltCore<'a> {
    pub package: &'a Package,
    /// Its position in the manifest's cores.
    pub index: usize,
    pub shipping: Code,
    builder: Box<dyn Builder>,
    models: OnceLock<Result<Vec<ModelFacts>>>,
}

impl<'a> BuiltCore<'a> {
    pub fn new(
        session: &Session,
        workspace: &Workspace,
        package: &'a Package,
        index: usize,
    ) -> Result<Self> {
        let started = Instant::now();
        let core = &package.manifest.cores[index];
        let (shipping, builder) =
            session
                .shell
                .while_busy("Building", &format!("core {}", core.name), || {
                    let builder = super::builder(session, workspace, package, core)?;
                    Result::<_>::Ok((Code::new(builder.build(None)?), builder))
                })?;
        let (name, profile) = (&core.name, &session.options.profile);
        if shipping.identity().compiled {
            let seconds = started.elapsed().as_secs_f64();
            session.shell.status(
                "Compiled",
                format_args!("core {name} ({profile}) in {seconds:.2}s"),
            );
        } else if session.shell.is_verbose() {
            session
                .shell
                .status("Fresh", format_args!("core {name} ({profile})"));
        }
        Ok(Self {
            package,
            index,
            shipping,
            builder,
            models: OnceLock::new(),
        })
    }

    pub fn core(&self) -> &'a Core {
        &self.package.manifest.cores[self.index]
    }

    /// Whether it has objects alone, and does not say that it means to.
    pub fn lacks_sources(&self) -> bool {
        matches!(&self.core().language, Language::C(c) if c.sources.is_empty() && !c.sources_waived)
    }

    /// Builds the variant with a bug planted.
    pub fn variant(&self, bug: &Bug) -> Result<Code> {
        self.builder.build(Some(bug)).map(Code::new)
    }

    /// The files that it is compiled from, with those of the named Rust crates.
    pub fn sources(&self, crates: &[String]) -> Result<Vec<SourceFile>> {
        self.builder.sources(crates)
    }

    /// Builds it with other contents in some of those files.
    pub fn edited(&self, edits: &Edits) -> Result<Code> {
        self.builder.build_edited(edits).map(Code::new)
    }

    /// Links and loads the model to list what it holds.
    pub fn models(&self, session: &Session) -> Result<&[ModelFacts]> {
        let describe = || {
            let programs = self.shipping.programs(false);
            for warning in self.builder.take_warnings() {
                session
                    .shell
                    .warn(format_args!("the compiler says:\n{warning}"));
            }
            worker::ask(session, &programs?, &self.core().name, &Describe)
        };
        self.models
            .get_or_init(describe)
            .as_deref()
            .map_err(Clone::clone)
    }
}
