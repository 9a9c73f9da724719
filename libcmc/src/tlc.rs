//! The part of a TLC configuration file that has a meaning here: constants and property names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

const MOST_BYTES: u64 = 1 << 20;

/// Sections that would change what TLC checks, and that have no counterpart here.
const UNSUPPORTED: [&str; 9] = [
    "CONSTRAINT",
    "CONSTRAINTS",
    "ACTION_CONSTRAINT",
    "ACTION_CONSTRAINTS",
    "SYMMETRY",
    "VIEW",
    "ALIAS",
    "POSTCONDITION",
    "CHECK_DEADLOCK",
];

#[derive(Debug, Default, PartialEq)]
pub struct TlcFile {
    /// Each as `key=value`.
    pub settings: Vec<String>,
    pub properties: Vec<String>,
}

enum Section {
    None,
    Constants,
    Properties,
    /// Names the behaviour, which the core stands for.
    Behaviour,
}

pub fn load(path: &Path) -> Result<TlcFile, String> {
    let mut text = String::new();
    let read =
        File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_string(&mut text));
    match read {
        Ok(bytes) if bytes as u64 > MOST_BYTES => {
            Err(format!("it is larger than {MOST_BYTES} bytes"))
        }
        Ok(_) => parse(&text),
        Err(error) => Err(error.to_string()),
    }
    .map_err(|problem| format!("{}: {problem}", path.display()))
}

pub fn parse(text: &str) -> Result<TlcFile, String> {
    let text = text.trim_start_matches('\u{feff}');
    let mut file = TlcFile::default();
    let mut section = Section::None;
    for (number, line) in (1..).zip(without_comments(text)?.lines()) {
        let mut line = line.trim();
        let first = line.split_whitespace().next().unwrap_or_default();
        let opened = match first {
            "CONSTANT" | "CONSTANTS" => Some(Section::Constants),
            "INVARIANT" | "INVARIANTS" | "PROPERTY" | "PROPERTIES" => Some(Section::Properties),
            "SPECIFICATION" | "INIT" | "NEXT" => Some(Section::Behaviour),
            _ if UNSUPPORTED.contains(&first) => {
                return Err(format!("line {number}: {first} is not supported"));
            }
            _ => None,
        };
        if let Some(opened) = opened {
            (section, line) = (opened, line[first.len()..].trim_start());
        }
        match (&section, line.split_once('=')) {
            _ if line.is_empty() => {}
            (Section::Constants, parts) => {
                let setting = setting(parts.unwrap_or_default());
                let setting = setting.map_err(|why| format!("line {number}: `{line}` {why}"))?;
                file.settings.push(setting);
            }
            (Section::Properties, _) if line.contains('"') => {
                return Err(format!(
                    "line {number}: write the names in `{line}` without quotes"
                ));
            }
            (Section::Properties, _) => {
                let names = line.split(|c: char| c == ',' || c.is_whitespace());
                file.properties
                    .extend(names.filter(|name| !name.is_empty()).map(String::from));
            }
            (Section::Behaviour, None) if !line.contains(char::is_whitespace) => {
                section = Section::None
            }
            (Section::Behaviour | Section::None, _) => {
                return Err(format!(
                    "line {number}: `{line}` is not under CONSTANTS, INVARIANTS or PROPERTIES"
                ));
            }
        }
    }
    Ok(file)
}

/// TLC lets a line go on after a value, and a core that reads a number would ignore the rest.
fn setting((key, value): (&str, &str)) -> Result<String, &'static str> {
    let (key, value) = (key.trim(), value.trim().trim_end_matches(',').trim_end());
    if key.is_empty() || key.contains('"') || value.is_empty() {
        return Err("is not of the form name = value");
    }
    let ends_word = |c: char| c.is_whitespace() || c == ',';
    let mut depth = 0;
    let mut in_string = false;
    for c in value.chars() {
        match c {
            '=' => return Err("holds more than one setting; give each a line"),
            ',' if in_string => return Err("has a comma in a string, which no setting can hold"),
            '"' => in_string = !in_string,
            _ if in_string => {}
            '{' => depth += 1,
            '}' => depth -= 1,
            _ if depth <= 0 && ends_word(c) => return Err("goes on after its value"),
            _ => {}
        }
    }
    if key.contains(ends_word) {
        Err("holds more than one name; give each setting a line")
    } else if depth != 0 || in_string {
        Err("has a set or a string that does not end on its line")
    } else {
        // A comma would end the setting.
        Ok(format!("{key}={}", value.replace(',', " ")))
    }
}

/// Keeps line breaks, so that line numbers stay right.
fn without_comments(mut text: &str) -> Result<String, String> {
    let mut kept = String::new();
    let (mut depth, mut in_string) = (0usize, false);
    while let Some(next) = text.chars().next() {
        in_string = depth == 0 && (in_string != (next == '"')) && !matches!(next, '\r' | '\n');
        let taken = if in_string {
            kept.push(next);
            next.len_utf8()
        } else if text.starts_with("(*") {
            // A comment parts the words on its two sides.
            kept.push(' ');
            depth += 1;
            2
        } else if depth > 0 && text.starts_with("*)") {
            depth -= 1;
            2
        } else if depth == 0 && text.starts_with("\\*") {
            text.find(['\r', '\n']).unwrap_or(text.len())
        } else {
            if next == '\r' && !text.starts_with("\r\n") {
                kept.push('\n');
            } else if depth == 0 || next == '\n' {
                kept.push(next);
            }
            next.len_utf8()
        };
        text = &text[taken..];
    }
    if depth > 0 {
        Err("a comment that starts with (* never ends".to_owned())
    } else {
        Ok(kept)
    }
}
