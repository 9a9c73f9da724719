//! Putting a C core through the purity scan.

use std::path::Path;

use super::Compiler;
use crate::manifest::ManifestPath;
use crate::purity::{Finding, distinct, scan_objects, scan_source};
use crate::{Error, Result, files};

/// Applies every rule to a C core: its object, and the sources that `compiler` makes that from.
pub fn scan_c_core(
    compiler: &Compiler,
    object: &Path,
    sources: &[ManifestPath],
) -> Result<Vec<Finding>> {
    let mut findings = scan_objects(&[object.to_owned()])?;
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
    let mut findings = Vec::new();
    let marked = compiler.derive(source, &scanner, mark, |command, partial| {
        findings = scan_source(&command(), source)?;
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
