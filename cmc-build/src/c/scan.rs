//! Putting a C core through the purity scan.

use std::path::{Path, PathBuf};

use super::Compiler;
use super::replace::Code;
use super::sources::Sources;
use crate::manifest::{CCore, Manifest, ManifestPath};
use crate::purity::{Finding, Scan, distinct, scan_source_with};
use crate::{Error, Result, files};

/// The result of scanning a core's shipping code.
pub struct Scanned {
    /// What the core does wrong.
    pub findings: Vec<Finding>,
    /// The model's files and headers, if they decided what was scanned.
    pub model_inputs: Vec<PathBuf>,
}

/// Applies every rule to a C core: its shipping object, and the sources that `compiler` makes that from.
pub fn scan_c_core(
    manifest: &Manifest,
    c: &CCore,
    compiler: &Compiler,
    object: &Path,
) -> Result<Scanned> {
    let code = Code {
        manifest,
        c,
        compiler,
        defines: &[],
        ready_made: c.ready_made.as_ref(),
        object,
    };
    let mut model = match compiler.allowances.heap {
        true => Sources::of_model(c, compiler, &object.with_file_name("")).compile(manifest)?,
        false => Default::default(),
    };
    model
        .inputs
        .retain(|input| !input.starts_with(&compiler.header_dir));
    Ok(Scanned {
        findings: scan(compiler, &code.replaceable()?, &c.sources, &model.paths)?,
        model_inputs: model.inputs,
    })
}

/// `object` is the one that is checked. `model` is empty unless the core has a heap.
pub(super) fn scan(
    compiler: &Compiler,
    object: &Path,
    sources: &[ManifestPath],
    model: &[PathBuf],
) -> Result<Vec<Finding>> {
    let scan = Scan {
        files: &[object.to_owned()],
        allowances: Some(&compiler.allowances),
        model,
        ..Scan::default()
    };
    let mut findings = scan.run()?;
    for (index, source) in sources.iter().enumerate() {
        let source = Path::new(".").join(&**source);
        let mark = object.with_file_name(format!("source-{index}.pure"));
        findings.extend(scan_unless_marked(compiler, &source, &mark)?);
    }
    Ok(distinct(
        findings
            .into_iter()
            .map(|it| it.compiled_in(&compiler.root)),
    ))
}

/// A source in which this very program found nothing is not scanned until its text may differ.
fn scan_unless_marked(compiler: &Compiler, source: &Path, mark: &Path) -> Result<Vec<Finding>> {
    let scanner = files::version(&std::env::current_exe().map_err(Error::new)?)?;
    let recipe = format!("{scanner} {:?}", compiler.allowances);
    let mut findings = Vec::new();
    let marked = compiler.derive(source, &recipe, mark, |command, partial| {
        findings = scan_source_with(&command(), source, &compiler.allowances)?;
        match findings.is_empty() {
            true => files::write(partial, "").map(|()| None),
            false => Err(Error::new("impure")),
        }
    });
    if findings.is_empty() {
        marked?;
    }
    Ok(findings)
}
