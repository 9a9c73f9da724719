//! The rules that only C text shows: `assembly`, `stamp`, `out`, and part of `address`.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::finding::distinct;
use super::tokens::{Token, tokens};
use super::{Finding, Rule};
use crate::manifest::Allowances;
use crate::{Error, Result, tool};

const STAMPS: [&str; 3] = ["__TIME__", "__DATE__", "__TIMESTAMP__"];
/// Starts the string that each of `STAMPS` is redefined as. `-Wdate-time` would do, were it not
/// that a flag or a pragma can silence it.
const STAMP_MARK: &str = "cmc-stamp:";
/// What `cmc.h` calls `CmcOut.o` under `CMC_HIDE_OUTPUTS`.
const HIDDEN_OUTPUTS: &str = "cmc_hidden_outputs";

/// Scans a C source or header, with all that it includes.
///
/// `compiler` has the core's flags, and no input, output or `-c`. In a header, macros count even
/// if nothing expands them.
pub fn scan_source(compiler: &Command, source: &Path) -> Result<Vec<Finding>> {
    scan_source_with(compiler, source, &Allowances::default())
}

/// As [`scan_source`], for a core with these allowances.
pub(crate) fn scan_source_with(
    compiler: &Command,
    source: &Path,
    allowances: &Allowances,
) -> Result<Vec<Finding>> {
    let is_header = source.extension().is_some_and(|ending| ending == "h");
    let mut preprocess = pass(compiler, "-E");
    preprocess.args(STAMPS.map(|name| format!("-D{name}=\"{STAMP_MARK}{name}\"")));
    preprocess.args(is_header.then_some("-dD")).arg(source);
    let output = tool::output(&mut preprocess)?;
    let text = String::from_utf8_lossy(&output.stdout);
    let tokens = tokens(&text, is_header).filter(|_| output.status.success());
    let goal = format!("preprocess `{}`", source.display());
    let tokens = tokens.ok_or_else(|| tool::failure(&preprocess, &output, &goal))?;
    let tokens = without_replaced(tokens, allowances);

    let mut findings = Vec::new();
    let mut may_use_outputs = false;
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..index], &tokens[index + 1..]);
        findings.extend(judge(before, token, after).map(|(rule, message)| Finding {
            rule,
            message,
            file: Some(token.file.to_path_buf()),
            line: Some(token.line),
            call_path: Vec::new(),
            help: None,
        }));
        // A member follows `.` or `->`, or the comma in `offsetof`.
        may_use_outputs |= token.text == "o"
            && !is_in_cmc_h(token)
            && before
                .last()
                .is_some_and(|t| matches!(t.text, "." | ">" | ","));
    }
    let mentions = |word| tokens.iter().any(|token| token.text == word);
    if may_use_outputs && mentions("CmcOut") {
        if !mentions(HIDDEN_OUTPUTS) {
            let message = format!("`{}` includes another cmc.h than ours", source.display());
            return Err(Error::new(message)
                .with_help("remove that copy: uses of `out->o` cannot be found through it"));
        }
        findings.extend(uses_of_outputs(compiler, source)?);
    }
    // Text does not show what a model can reach, so a library is judged by its machine code.
    findings.retain(|finding| !allowances.heap || finding.rule == Rule::Out);
    let directory = compiler.get_current_dir().unwrap_or(Path::new(""));
    let findings = findings.into_iter();
    Ok(distinct(findings.map(|found| found.compiled_in(directory))))
}

/// Leaves out the bodies of the functions that the model replaces.
fn without_replaced<'a>(mut tokens: Vec<Token<'a>>, allowances: &Allowances) -> Vec<Token<'a>> {
    let (mut depth, mut is_replaced, mut previous) = (0_usize, false, "");
    tokens.retain(|token| {
        match (token.text, depth) {
            ("(", 0) => is_replaced |= allowances.replaces(previous),
            (";", 0) => is_replaced = false,
            ("}", 0 | 1) => (depth, is_replaced) = (0, false),
            ("{", _) => depth += 1,
            ("}", _) => depth -= 1,
            _ => {}
        }
        previous = token.text;
        !is_replaced || depth == 0
    });
    tokens
}

/// The user's compiler, set to stop after `stage` and to say nothing but errors, in English.
fn pass(compiler: &Command, stage: &str) -> Command {
    let mut command = Command::new(compiler.get_program());
    // These would drop the line markers, keep comments, or stop at the first error.
    let unwanted = ["-P", "-C", "-CC", "-Wfatal-errors"];
    command.args(
        compiler
            .get_args()
            .filter(|arg| !unwanted.iter().any(|flag| arg == flag)),
    );
    for (name, value) in compiler.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    if let Some(directory) = compiler.get_current_dir() {
        command.current_dir(directory);
    }
    command
        .args([
            stage,
            "-w",
            "-DCMC_HIDE_OUTPUTS",
            "-fdiagnostics-color=never",
        ])
        .env("LC_ALL", "C");
    command
}

fn is_in_cmc_h(token: &Token) -> bool {
    token.file.ends_with("cmc.h")
}

fn judge(before: &[Token], token: &Token, after: &[Token]) -> Option<(Rule, String)> {
    // The compiler's own list of macros holds the redefinitions.
    let is_predefined = || token.file.to_string_lossy().starts_with('<');
    if let Some((_, rest)) = token.text.split_once(STAMP_MARK)
        && !is_predefined()
    {
        let name = STAMPS.iter().find(|name| rest.starts_with(**name))?;
        return Some((Rule::Stamp, stamp(name)));
    }
    if token.is_system {
        return None;
    }
    let text = token.text;
    Some(match text {
        "asm" | "__asm" | "__asm__" => (Rule::Assembly, "the core has inline assembly".to_owned()),
        "__builtin_return_address" | "__builtin_frame_address" | "__builtin_dwarf_cfa" => (
            Rule::Address,
            format!("`{text}` gives an address that differs from run to run"),
        ),
        HIDDEN_OUTPUTS if !is_in_cmc_h(token) => (Rule::Out, DIRECT_OUTPUT.to_owned()),
        _ if STAMPS.contains(&text) => (Rule::Stamp, stamp(text)),
        ")" => {
            let address = volatile_address(before, after)?;
            let message = format!("the fixed address {address} is used as a volatile pointer");
            (Rule::Address, message)
        }
        _ => return None,
    })
}

const DIRECT_OUTPUT: &str = "the core uses the output array `o` directly";

fn stamp(name: &str) -> String {
    format!("`{name}` makes each build a different core")
}

/// The number in `(volatile T *)NUMBER`, from the tokens on each side of the `)`.
///
/// Machine code shows most fixed addresses, but not one that is kept in a table.
fn volatile_address<'a>(before: &[Token], after: &[Token<'a>]) -> Option<&'a str> {
    if before.last()?.text != "*" {
        return None;
    }
    let mut cast = before
        .iter()
        .rev()
        .take_while(|t| !matches!(t.text, "(" | ")"));
    let number = after.iter().find(|token| token.text != "(")?.text;
    let is_number = number.starts_with(|c: char| c.is_ascii_digit());
    let is_nonzero = number.contains(|c: char| c.is_ascii_hexdigit() && c != '0');
    (is_number && is_nonzero && cast.any(|token| token.text == "volatile")).then_some(number)
}

/// Has the compiler find each use of `CmcOut.o` by its type, as the member now has another name.
fn uses_of_outputs(compiler: &Command, source: &Path) -> Result<Vec<Finding>> {
    let mut check = pass(compiler, "-fsyntax-only");
    let output = tool::output(check.arg(source))?;
    let messages = String::from_utf8_lossy(&output.stderr);
    let findings: Vec<Finding> = messages.lines().filter_map(missing_member).collect();
    if findings.is_empty() && !output.status.success() {
        let goal = format!("compile `{}`", source.display());
        return Err(tool::failure(&check, &output, &goal));
    }
    Ok(findings)
}

/// Reads `FILE:LINE:COLUMN: error: ... 'o' ...`, as gcc and clang both write it.
fn missing_member(message: &str) -> Option<Finding> {
    let (place, text) = message.split_once(": error: ")?;
    let mut place = place.rsplitn(3, ':').skip(1);
    let (line, file) = (place.next()?.parse().ok()?, place.next()?);
    let is_about_member = text.contains("'o'") && text.contains("CmcOut");
    is_about_member.then(|| Finding {
        rule: Rule::Out,
        message: DIRECT_OUTPUT.to_owned(),
        file: Some(PathBuf::from(file)),
        line: Some(line),
        call_path: Vec::new(),
        help: None,
    })
}
