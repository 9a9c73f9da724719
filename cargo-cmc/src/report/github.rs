//! GitHub Actions: annotations, and the step's summary.

use std::cmp::Reverse;
use std::env;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use cmc_build::{Error, Result};

use super::{Event, Reason, Summary};
use crate::cli::When;
use crate::shell::Shell;
use crate::status::Status;

/// GitHub shows no more annotations of one level for a step.
const MOST_ANNOTATIONS: usize = 10;
/// The runner cuts an annotation's message at this length.
const MESSAGE_LENGTH: usize = 4096;
/// GitHub drops a step's whole summary if it is larger.
const SUMMARY_BYTES: u64 = 1 << 20;

pub(super) fn is_wanted(when: When) -> bool {
    match when {
        When::Auto => env::var("GITHUB_ACTIONS").is_ok_and(|it| !matches!(&*it, "" | "false")),
        when => when == When::Always,
    }
}

/// The runner reads commands from stderr as well as stdout, where they would spoil the JSON.
pub(super) fn annotate(shell: &Shell, events: &[Event], json: bool) {
    // A failed scan is annotated by its findings.
    let shown = |event: &&Event| event.reason != Reason::Scan || event.status != Status::Fail;
    let ranked = worst_first(events).into_iter().filter(shown);
    let (errors, warnings): (Vec<_>, Vec<_>) = ranked
        .filter(|event| event.status != Status::Pass)
        .partition(|event| event.status != Status::Incomplete);
    for (level, events) in [("error", errors), ("warning", warnings)] {
        for event in events.into_iter().take(MOST_ANNOTATIONS) {
            let line = annotation(level, event);
            if json {
                shell.data_err(&line)
            } else {
                shell.data_out(&line)
            }
        }
    }
}

fn annotation(level: &str, event: &Event) -> String {
    let mut properties = Vec::new();
    if let Some(file) = event.file.as_deref().map(in_repository) {
        properties.push(format!("file={}", escape_property(&file.to_string_lossy())));
        properties.extend(event.line.map(|line| format!("line={line}")));
    }
    properties.push(format!("title={}", escape_property(&event.title())));
    let repeat = event
        .repeat
        .as_ref()
        .map(|command| format!("\nto repeat: {command}"))
        .unwrap_or_default();
    let room = MESSAGE_LENGTH.saturating_sub(repeat.len());
    let kept = &event.message[..event.message.floor_char_boundary(room)];
    let message = escape_data(&format!("{kept}{repeat}"));
    format!("::{level} {}::{message}", properties.join(","))
}

fn in_repository(file: &Path) -> PathBuf {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let workspace =
        env::var_os("GITHUB_WORKSPACE").and_then(|it| Path::new(&it).canonicalize().ok());
    // A workflow may check the repository out into a folder of its workspace. The `.git` of a
    // submodule is a file.
    let checkout = (file.ancestors().find(|folder| folder.join(".git").is_dir()))
        .filter(|it| workspace.as_ref().is_none_or(|all| it.starts_with(all)));
    let roots = [
        checkout.map(Path::to_owned),
        workspace,
        env::current_dir().ok(),
    ];
    let inside = (roots.iter().flatten()).find_map(|root| file.strip_prefix(root).ok());
    inside.unwrap_or(&file).to_owned()
}

fn escape_data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

pub(super) fn append_step_summary(events: &[Event], summary: &Summary) -> Result<()> {
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|it| !it.is_empty()) else {
        return Ok(());
    };
    if events.is_empty() {
        return Ok(());
    }
    let path = Path::new(&path);
    let used = path.metadata().map_or(0, |file| file.len());
    let room = SUMMARY_BYTES.saturating_sub(used + 100) as usize;
    let mut text = format!(
        "### cargo cmc: {summary}\n\n| Result | Package | What | Details |\n|---|---|---|---|\n"
    );
    for (shown, event) in worst_first(events).into_iter().enumerate() {
        let status = format!("{:?}", event.status).to_lowercase();
        let cells = [&status, &event.package, &event.title(), &event.message];
        let row = format!(
            "| {} |\n",
            cells.map(|cell| escape_markdown(cell)).join(" | ")
        );
        if text.len() + row.len() > room {
            text += &format!("\n{} more did not fit.\n", events.len() - shown);
            break;
        }
        text += &row;
    }
    let file = OpenOptions::new().create(true).append(true).open(path);
    (file.and_then(|mut file| writeln!(file, "{text}"))).map_err(Error::io("write", path))
}

fn escape_markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' => "<br>".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '@' | '#' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

fn worst_first(events: &[Event]) -> Vec<&Event> {
    let mut events: Vec<_> = events.iter().collect();
    events.sort_by_key(|event| Reverse(event.status));
    events
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_leaves_room_for_its_command() {
        let mut event = Event::new(Reason::Check, "p", "c", Status::Fail, "é".repeat(5000));
        event.repeat = Some("cargo cmc check c".to_owned());
        let line = annotation("error", &event).replace("%0A", "\n");
        let (_, message) = line.rsplit_once("::").unwrap();
        assert!(
            message.len() <= MESSAGE_LENGTH && message.ends_with("é\nto repeat: cargo cmc check c")
        );
    }
}
