//! `cargo cmc purity`: the first gate alone, on a package or on loose files.

use std::path::PathBuf;
use std::time::Instant;

use cmc_build::purity::LooseFiles;
use miette::IntoDiagnostic;

use crate::cores::BuiltCore;
use crate::report::Reason;
use crate::session::Session;
use crate::workspace::Workspace;
use crate::{gates, interrupt};

#[derive(clap::Args)]
pub struct Args {
    /// The .o, .a, .rlib, .c and .h files of one core [default: the package's cores]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A function that must exist, and from which Rust is scanned [default: each #[no_mangle] one]
    #[arg(long = "entry", value_name = "SYMBOL", requires = "files")]
    entries: Vec<String>,
    /// A folder to search for headers
    #[arg(short = 'I', value_name = "DIR", requires = "files")]
    include: Vec<String>,
    /// A macro to define, as NAME or NAME=VALUE
    #[arg(short = 'D', value_name = "MACRO", requires = "files")]
    defines: Vec<String>,
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    if args.files.is_empty() {
        return scan_packages(session);
    }
    let started = Instant::now();
    let include = args.include.iter().map(|folder| format!("-I{folder}"));
    let defines = args.defines.iter().map(|define| format!("-D{define}"));
    let loose = LooseFiles {
        files: &args.files,
        entries: &args.entries,
        flags: &Vec::from_iter(include.chain(defines)),
        host: env!("CMC_HOST"),
    };
    let findings = loose.scan(tempfile::tempdir().into_diagnostic()?.path())?;

    let names = Vec::from_iter(args.files.iter().map(|file| file.to_string_lossy()));
    let mut event = gates::purity::report_findings(session, "", &names.join(" "), &findings);
    event.seconds = started.elapsed().as_secs_f64();
    session.emit(event);
    Ok(())
}

fn scan_packages(session: &Session) -> miette::Result<()> {
    let workspace = Workspace::open(session)?;
    let packages = workspace.packages.iter();
    let cores: Vec<_> = packages
        .flat_map(|package| (0..package.manifest.cores.len()).map(move |index| (package, index)))
        .collect();
    if cores.is_empty() {
        miette::bail!(
            help = "`cargo cmc init` adds one, or name the files to scan",
            "there is no core to scan"
        );
    }
    session.jobs.map(&cores, |&(package, index)| {
        let core = BuiltCore::new(session, &workspace, package, index);
        let scanned = core.and_then(|core| gates::purity::scan_core(session, &core));
        // Ctrl-C reaches the compiler too.
        if let (Err(error), false) = (scanned, interrupt::requested()) {
            let name = &package.manifest.cores[index].name;
            session.emit(package.locate(package.error(Reason::Error, name, &error), name));
        }
    });
    Ok(())
}
