//! A second opinion from Frama-C's Eva, an abstract interpreter. It can prove a law, but its alarms are not counterexamples.

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::build::Builder;
use crate::error::Error;
use crate::files::{self, scratch};
use crate::law::Law;
use crate::process::{MOST_PRINTED, run_tool};
use crate::task::{DataModel, Property};

const FIRST_PRECISION: u32 = 3;
const MOST_PRECISION: u32 = 11;

/// What Eva says of a law, where allocation succeeds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Opinion {
    /// No analysis was asked for.
    NotAsked,
    /// `frama-c` is not on the path.
    NotInstalled,
    /// No execution fails.
    Proved,
    /// It could not rule out these kinds of failure.
    Alarms(Vec<String>),
    /// It gave no answer, for this reason.
    NoAnswer(String),
}

/// Analyses `law` up to `attempts` times, each more precise than the last and given `timeout` of CPU time.
pub fn second_opinion(law: &Law, builder: &Builder, attempts: u32, timeout: Duration) -> Opinion {
    if attempts == 0 {
        return Opinion::NotAsked;
    }
    let Ok(frama_c) = which::which("frama-c") else {
        return Opinion::NotInstalled;
    };
    let unit = builder.preprocess(law).map_err(|error| error.to_string());
    let text = match unit.and_then(|unit| unit.for_eva()) {
        Ok(text) => text,
        Err(why) => return Opinion::NoAnswer(why),
    };
    let mut opinion = Opinion::NotAsked;
    for precision in (FIRST_PRECISION..=MOST_PRECISION)
        .step_by(2)
        .take(attempts as usize)
    {
        match analyse(&frama_c, law, &text, precision, timeout)
            .unwrap_or_else(|error| Opinion::NoAnswer(error.to_string()))
        {
            alarms @ Opinion::Alarms(_) => opinion = alarms,
            Opinion::NoAnswer(_) if opinion != Opinion::NotAsked => break,
            last => return last,
        }
    }
    opinion
}

fn analyse(
    frama_c: &Path,
    law: &Law,
    text: &[u8],
    precision: u32,
    timeout: Duration,
) -> Result<Opinion, Error> {
    let folder = scratch()?;
    files::write(&folder.path().join("eva.c"), include_bytes!("../c/eva.c"))?;
    // Frama-C splits file names at commas and passes them through a shell, so it sees only names of ours.
    files::write(&folder.path().join("law.i"), text)?;

    let mut command = Command::new(frama_c);
    command
        .current_dir(folder.path())
        .env("PWD", folder.path())
        .args(["law.i", "eva.c", "-c11", "-machdep"]);
    command.arg(if law.data_model == DataModel::Ilp32 {
        "gcc_x86_32"
    } else {
        "gcc_x86_64"
    });
    command.args([
        "-eva",
        "-eva-precision",
        &precision.to_string(),
        "-eva-no-alloc-returns-null",
        "-eva-no-print",
        "-eva-no-show-progress",
    ]);
    // NaN, infinities and shifts of negative values are within the law.
    command.args([
        "-warn-special-float",
        "none",
        "-no-warn-left-shift-negative",
        "-eva-msg-key=-initial-state",
    ]);
    // A pointer must not leave its object, even to come back.
    command.args([
        "-warn-invalid-pointer",
        "-eva-warn-undefined-pointer-comparison",
        "all",
    ]);
    command.args(["-then", "-report-csv", "report.csv"]);
    let (status, printed) = run_tool(&mut command, timeout.as_secs_f64().ceil() as u64)?;

    let gave_up = |why: &str| Ok(Opinion::NoAnswer(why.to_owned()));
    if status.code().is_none() {
        return gave_up("timed out");
    } else if printed.contains("recursive call") || printed.contains("Recursive call") {
        return gave_up("stops at recursion");
    } else if !status.success() {
        return gave_up("cannot read the task");
    } else if printed.contains("missing-spec") {
        return gave_up("does not know a function that the task calls");
    }
    let report = files::read(&folder.path().join("report.csv"), 256 * files::MIB)?;
    // The columns are directory, file, line, function, property kind, status and property.
    let report = String::from_utf8_lossy(&report);
    let rows = report
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect::<Vec<_>>())
        .filter(|row| row.len() >= 7);
    // Only a real main may end without a value. Eva follows no path past that, so it would not see a leak there.
    let is_end_of_main = |row: &[&str]| {
        row[3..5] == ["cmc_task_main", "missing_return"]
            && law.property != Property::ValidMemcleanup
    };
    let open = rows.filter(|row| row[5].starts_with("Unknown") || row[5].starts_with("Invalid"));
    let open = open.filter(|row| !is_end_of_main(row));
    let mut alarms: Vec<_> = open
        .map(|row| {
            if row[3] == "cmc_sv_stop" {
                "reach_error or a leak"
            } else {
                row[4]
            }
            .to_owned()
        })
        .collect();
    alarms.sort();
    alarms.dedup();
    if alarms.is_empty() && printed.len() >= MOST_PRINTED as usize {
        return gave_up("printed too much to show that it left nothing out");
    }
    Ok(if alarms.is_empty() {
        Opinion::Proved
    } else {
        Opinion::Alarms(alarms)
    })
}

impl fmt::Display for Opinion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotAsked => write!(f, "not run"),
            Self::NotInstalled => write!(f, "not installed"),
            Self::Proved => write!(f, "proved"),
            Self::Alarms(kinds) => write!(f, "alarms: {}", kinds.join(", ")),
            Self::NoAnswer(why) => write!(f, "no answer: {why}"),
        }
    }
}
