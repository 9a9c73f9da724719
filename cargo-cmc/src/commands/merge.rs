//! `cargo cmc merge`: one verdict from the JSON of every shard.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use cmc_build::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::gates::check;
use crate::report::{Event, Reason, Shard, Summary};
use crate::session::Session;
use crate::status::Status;

const SIZE_LIMIT: u64 = 64 << 20;
const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// What each shard printed with --message-format json
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

struct Output<'a> {
    path: &'a Path,
    events: Vec<Event>,
    summary: Summary,
}

pub fn run(session: &Session, args: &Args) -> miette::Result<()> {
    let outputs = args
        .files
        .iter()
        .map(|path| read(path))
        .collect::<Result<Vec<_>>>()?;
    let all = || outputs.iter().flat_map(|output| &output.events);
    let packages: BTreeSet<_> = all()
        .map(|event| &event.package)
        .filter(|it| !it.is_empty())
        .collect();
    session.reporter.set_several_packages(packages.len() > 1);

    // Every shard scans the cores, and takes part in each simulation. Coverage of a part says little.
    let mut results = BTreeMap::<_, Vec<&Event>>::new();
    for event in all().filter(|event| event.reason != Reason::Coverage) {
        let detail = (!event.reason.is_case()).then_some((&event.file, event.line, &event.message));
        results
            .entry((event.reason, &event.package, &event.name, detail))
            .or_default()
            .push(event);
    }
    results
        .values()
        .filter_map(|parts| join(parts))
        .for_each(|event| session.emit(event));

    for Output {
        path,
        events,
        summary,
    } in &outputs
    {
        if events.iter().all(|event| event.status < summary.status)
            && summary.status != Status::Pass
        {
            let message = format!(
                "`{}` is from a run that ended with status {}",
                path.display(),
                summary.exit_code
            );
            session.emit(Event::new(Reason::Error, "", "", summary.status, message));
        }
    }
    Ok(require_whole(&outputs)?)
}

fn read(path: &Path) -> Result<Output<'_>> {
    let name = path.display();
    let mut text = String::new();
    let file = File::open(path).map_err(Error::io("read", path))?;
    file.take(SIZE_LIMIT + 1)
        .read_to_string(&mut text)
        .map_err(Error::io("read", path))?;
    if text.len() as u64 > SIZE_LIMIT {
        return Err(Error::new(format!(
            "`{name}` is over the limit of {} MiB",
            SIZE_LIMIT >> 20
        )));
    }
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    let mut lines: Vec<(&str, usize)> = lines.filter(|(line, _)| !line.trim().is_empty()).collect();
    let help =
        "give it all that `cargo cmc --message-format json` wrote to stdout, and nothing else";
    let last = lines
        .pop()
        .and_then(|(line, _)| serde_json::from_str::<Summary>(line).ok());
    let summary = last.ok_or_else(|| {
        Error::new(format!(
            "`{name}` does not end with a summary, so its shard did not finish"
        ))
        .with_help(help)
    })?;
    if summary.version != Summary::VERSION {
        return Err(Error::new(format!(
            "`{name}` is in format {}, from another release",
            summary.version
        )));
    }
    let parse = |(line, number): (&str, usize)| {
        Event::from_json(line).map_err(|cause| {
            Error::new(format!("{name}:{number}: not a result: {cause}")).with_help(help)
        })
    };
    let events = lines.into_iter().map(parse).collect::<Result<Vec<_>>>()?;
    if events.len() != summary.events {
        let (found, written) = (events.len(), summary.events);
        return Err(Error::new(format!(
            "`{name}` has {found} results, but its shard wrote {written}"
        ))
        .with_help(help));
    }
    Ok(Output {
        path,
        events,
        summary,
    })
}

/// One result from its parts in several shards.
fn join(parts: &[&Event]) -> Option<Event> {
    fn field<T: DeserializeOwned + Default>(event: &Event, name: &str) -> T {
        event.field(name).unwrap_or_default()
    }
    let mut event = (*parts.iter().rev().max_by_key(|part| part.status)?).clone();
    let is_sample = field::<String>(&event, "verdict") == "sampled";
    if parts.len() == 1 || !is_sample || event.status != Status::Pass {
        return Some(event);
    }
    let total = |name| {
        parts
            .iter()
            .map(|part| field::<u64>(part, name))
            .fold(0, u64::saturating_add)
    };
    let (walks, generated) = (total("walks"), total("generated"));
    let cut_walks = total("cut_walks");
    let depth = parts.iter().map(|part| field::<u32>(part, "depth")).max();
    let mut unreached: Vec<String> = field(&event, "unreached");
    unreached.retain(|name| {
        parts
            .iter()
            .all(|part| field::<Vec<String>>(part, "unreached").contains(name))
    });

    event.message = format!(
        "{walks} walks, {generated} steps in {} shards; not exhaustive",
        parts.len()
    );
    event.seconds = parts.iter().map(|part| part.seconds).sum();
    let quiescent: Vec<String> = (parts.iter())
        .flat_map(|part| field::<Vec<String>>(part, "unevaluated"))
        .collect();
    let (unevaluated, witnesses): (Vec<_>, Vec<_>) =
        unreached.iter().partition(|name| quiescent.contains(name));
    if !unreached.is_empty() {
        event.message = format!("no shard's walks reached {}", unreached.join(", "));
        let (status, verdict) = match witnesses.is_empty() {
            true => (Status::Incomplete, "incomplete"),
            false => (Status::Fail, "violation"),
        };
        event.status = status;
        event = event.with_fields(&json!({"verdict": verdict, "property": witnesses.first()}));
    }
    if let Some(line) = check::cut_walks(cut_walks, walks) {
        event.add_line(line);
    }
    Some(event.with_fields(&json!({
        "walks": walks,
        "cut_walks": cut_walks,
        "generated": generated,
        "depth": depth,
        "unreached": unreached,
        "unevaluated": unevaluated,
    })))
}

/// Fails unless the outputs are all the shards of one run, each once.
fn require_whole(outputs: &[Output]) -> Result<()> {
    let mut seen = BTreeMap::new();
    let mut first: Option<(&Path, &Shard)> = None;
    for Output { path, summary, .. } in outputs {
        let name = path.display();
        let Some(shard) = &summary.shard else {
            return Err(Error::new(format!(
                "`{name}` is from a run that never reached its checks or bugs"
            )));
        };
        let (first_path, first) = *first.get_or_insert((path, shard));
        let split = |shard: &Shard| (shard.partition.scheme, shard.partition.count);
        if split(shard) != split(first) || shard.plan != first.plan {
            return Err(Error::new(format!(
                "`{name}` and `{}` are not shards of one run",
                first_path.display()
            ))
            .with_help(
                "every shard needs the same command, code, manifest, replays, compiler and N",
            ));
        }
        if let Some(other) = seen.insert(shard.partition.index, path) {
            return Err(Error::new(format!(
                "`{name}` and `{}` are both shard {}",
                other.display(),
                shard.partition
            )));
        }
    }
    let count = first.map_or(0, |(_, shard)| shard.partition.count);
    let absent = (1..=count)
        .filter(|index| !seen.contains_key(index))
        .take(MOST_LISTED);
    let absent: Vec<_> = absent.map(|index| format!("{index}/{count}")).collect();
    match absent.is_empty() {
        true => Ok(()),
        false => Err(
            Error::new(format!("shards are missing: {}", absent.join(", ")))
                .with_help("pass the JSON of every shard"),
        ),
    }
}
