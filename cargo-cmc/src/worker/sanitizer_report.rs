//! One sentence from the log of a twin that died.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

/// What the core did to end the twin.
pub(super) struct Death {
    pub message: String,
    /// As " at FILE:LINE, in FUNCTION".
    pub place: Option<String>,
}

/// What the core did or, as an error, why the twin died through no fault of the core's.
pub(super) fn explain(log: &str, status: ExitStatus) -> Result<Death, String> {
    let undefined = || undefined_behaviour(log).map(|(place, _)| format!(" at {place}"));
    let place = undefined().or_else(|| log.lines().find_map(core_frame));
    let death = |message| Death {
        message,
        place: place.clone(),
    };
    if let Some((place, what)) = undefined_behaviour(log) {
        return Ok(death(format!("undefined behaviour at {place}: {what}")));
    } else if let Some(message) = bad_access(log, place.as_deref().unwrap_or_default()) {
        return Ok(death(message));
    }
    let last_lines: Vec<_> = log.trim().lines().rev().take(5).collect();
    let said = last_lines
        .iter()
        .rev()
        .fold(String::new(), |text, line| text + "\n" + line);
    match status.signal() {
        Some(SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGTRAP) => {
            Ok(death(format!("the step crashed ({status}){said}")))
        }
        _ => Err(format!("it ended ({status}){said}")),
    }
}

/// UBSan prints `FILE:LINE:COLUMN: runtime error: WHAT`.
fn undefined_behaviour(log: &str) -> Option<(&str, String)> {
    let (place, what) = log
        .lines()
        .find_map(|line| line.split_once(": runtime error: "))?;
    Some((place.trim_start_matches("./"), without_addresses(what)))
}

/// ASan prints `READ of size 4 at ..`, a stack, and last `SUMMARY: AddressSanitizer: KIND ..`.
fn bad_access(log: &str, place: &str) -> Option<String> {
    let after = |marker| {
        log.lines()
            .find_map(|line| line.split_once(marker))
            .map(|it| it.1)
    };
    let kind = after("SUMMARY: AddressSanitizer: ")?.split(' ').next()?;
    let verb = |line: &str| match line.split_once(" of size ")?.0 {
        "READ" => Some("reads"),
        "WRITE" => Some("writes"),
        _ => None,
    };
    let what = match (kind, log.lines().find_map(verb)) {
        ("stack-overflow", _) => "overflows its stack".to_owned(),
        ("ABRT" | "ILL", _) => "aborts".to_owned(),
        ("FPE", _) => "divides by zero".to_owned(),
        ("SEGV" | "BUS", _) => "segfaults".to_owned(),
        ("heap-use-after-free", Some(verb)) => format!("{verb} a block that it has freed"),
        ("heap-buffer-overflow", Some(verb)) => {
            format!("{verb} outside its state, its event or a block of its own")
        }
        (_, Some(verb)) if kind.ends_with("flow") => format!("{verb} out of bounds"),
        (_, Some(verb)) if kind.contains("use-after") => format!("{verb} a local that is gone"),
        _ => "misuses memory".to_owned(),
    };
    Some(format!("the step {what}{place} (AddressSanitizer: {kind})"))
}

/// A frame is `#1 0x7f00 in FUNCTION FILE:LINE`. Those of the runtime and our own are skipped.
fn core_frame(line: &str) -> Option<String> {
    let (_, frame) = line.trim_start().strip_prefix('#')?.split_once(" in ")?;
    let (function, place) = frame.split_once(' ')?;
    let foreign = function.starts_with("__")
        || place.starts_with('(')
        || [
            "libsanitizer/",
            "compiler-rt/",
            "/cmc.h:",
            "shim.c:",
            "cmc-heap",
            "process/hooks.c:",
            "/rustc/",
            "/lib/rustlib/src/",
            "sysdeps/",
            "nptl/",
            "stdlib/abort.c",
            "assert/assert.c",
        ]
        .iter()
        .any(|part| place.contains(part));
    (!foreign).then(|| format!(" at {}, in {function}", place.trim_start_matches("./")))
}

/// Addresses differ from run to run, and a reason must not.
fn without_addresses(text: &str) -> String {
    let is_address = |word: &str| word.starts_with("0x") && word.len() > 10;
    let words = text
        .split(' ')
        .map(|word| if is_address(word) { "0x..." } else { word });
    words.collect::<Vec<_>>().join(" ")
}
