//! The lines of each core that no check reached.

use std::collections::BTreeMap;
use std::fmt::Write;

use cmc_build::{Error, LineCounts, Result, files};
use serde::Serialize;

use super::Request;
use crate::cores::BuiltCore;
use crate::plan::PlannedCheck;
use crate::report::{DEFAULT_LCOV, Event, Reason};
use crate::session::Session;
use crate::status::Status;
use crate::workspace::{Workspace, shorten};

/// For each file, without `-v`.
const MOST_RANGES: usize = 20;

#[derive(Serialize)]
struct Fields {
    lines: usize,
    reached: usize,
    /// For each file, the numbers of the lines that were not.
    unreached: BTreeMap<String, Vec<u32>>,
}

/// Reports on each core that was searched, and writes the lcov file if one was asked for.
pub fn report(
    session: &Session,
    workspace: &Workspace,
    request: &Request,
    cores: &[BuiltCore],
    checks: &[PlannedCheck],
) -> Result<()> {
    // After a violation, lines are unreached because the search stopped.
    if request.lcov.is_none() && session.reporter.status() > Status::Incomplete {
        return Ok(());
    }
    let mut all = LineCounts::new();
    // The same goes for a check that expects one.
    let counted = checks
        .iter()
        .filter(|it| request.lcov.is_some() || it.check.violates.is_none());
    for core in cores
        .iter()
        .filter(|&core| counted.clone().any(|it| std::ptr::eq(it.core, core)))
    {
        match core.shipping.line_counts() {
            Ok(Some(counts)) => {
                session.emit(event(session, core, &counts));
                for (file, lines) in counts {
                    let total = all.entry(file).or_default();
                    lines
                        .into_iter()
                        .for_each(|(line, count)| *total.entry(line).or_default() += count);
                }
            }
            Ok(None) => {}
            Err(error) if request.lcov.is_some() => return Err(error),
            Err(error) => {
                let help = miette::Diagnostic::help(&error).map(|help| format!("; {help}"));
                session
                    .shell
                    .warn(format_args!("{error}{}", help.unwrap_or_default()));
            }
        }
    }
    let Some(path) = request.lcov else {
        return Ok(());
    };
    if all.is_empty() && !checks.is_empty() {
        return Err(Error::new("there is no line coverage to write").with_help(
            "it comes from the instrumented twin of a Rust core, or of a C core that has `sources`",
        ));
    }
    let path = path.map_or_else(|| workspace.out_dir.join(DEFAULT_LCOV), Into::into);
    files::write(&path, lcov(&all))?;
    session.shell.status("Wrote", shorten(&path).display());
    Ok(())
}

fn event(session: &Session, core: &BuiltCore, counts: &LineCounts) -> Event {
    let all = || counts.values().flat_map(BTreeMap::values);
    let (lines, reached) = (all().count(), all().filter(|&&count| count > 0).count());
    let message = format!("the checks reached {reached} of {lines} lines");
    let mut event = Event::new(
        Reason::Coverage,
        &core.package.name,
        &core.core().name,
        Status::Pass,
        message,
    );
    event.verb = Some("Measured");
    let mut unreached = BTreeMap::new();
    for (file, lines) in counts {
        let mut ranges = unreached_ranges(lines);
        if ranges.is_empty() {
            continue;
        }
        if ranges.len() > MOST_RANGES && !session.shell.is_verbose() {
            ranges.truncate(MOST_RANGES);
            ranges.push("... (-v lists all)".to_owned());
        }
        event.add_line(format!(
            "not reached in {}: {}",
            shorten(file).display(),
            ranges.join(", ")
        ));
        let numbers = lines
            .iter()
            .filter(|(_, count)| **count == 0)
            .map(|(line, _)| *line);
        unreached.insert(file.display().to_string(), numbers.collect());
    }
    event.with_fields(&Fields {
        lines,
        reached,
        unreached,
    })
}

/// Lines with no code do not break a range.
fn unreached_ranges(lines: &BTreeMap<u32, u64>) -> Vec<String> {
    let lines: Vec<_> = lines.iter().collect();
    let range = |run: &[(&u32, &u64)]| match run {
        [] => None,
        [(only, _)] => Some(only.to_string()),
        [(first, _), .., (last, _)] => Some(format!("{first}-{last}")),
    };
    lines
        .split(|(_, count)| **count > 0)
        .filter_map(range)
        .collect()
}

fn lcov(counts: &LineCounts) -> String {
    let mut text = String::new();
    for (file, lines) in counts {
        let _ = writeln!(text, "TN:\nSF:{}", file.display());
        for (line, count) in lines {
            let _ = writeln!(text, "DA:{line},{count}");
        }
        let hit = lines.values().filter(|&&count| count > 0).count();
        let _ = writeln!(text, "LF:{}\nLH:{hit}\nend_of_record", lines.len());
    }
    text
}
