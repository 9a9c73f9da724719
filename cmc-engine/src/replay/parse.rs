//! Reads a replay's text. Unlike libcmc it skips only comments and blank lines, since a file
//! whose steps were skipped would pass while testing nothing.

use std::collections::BTreeMap;
use std::str::FromStr;

use cmc_budgets::KEYS;

use super::{Context, FAIR_RUN_LINE, FIRST_LINE, FORMAT, Message, Origin, ReplayFile, Step};
use crate::env::allowance;
use crate::{Action, ActionKind, Allowance, Budgets};

/// What is wrong with a replay's text, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct SyntaxError {
    /// The line, counted from 1.
    pub line: usize,
    /// The cause.
    pub reason: String,
}

const LIBCMC_KEYWORDS: [&str; 3] = ["model", "cfg", "env"];
const OUR_KEYWORDS: [&str; 10] = [
    "format",
    "package",
    "core",
    "entry",
    "check",
    "bug",
    "properties",
    "violates",
    "determinism",
    "steps",
];

/// What follows a keyword, and the number of its line.
#[derive(Clone, Copy)]
struct Value<'a> {
    line: usize,
    text: &'a str,
}

/// A file's lines, sorted by their keywords.
#[derive(Default)]
struct Lines<'a> {
    header: BTreeMap<&'a str, Value<'a>>,
    /// Each `act` line, with the `message` line before it.
    steps: Vec<(Value<'a>, Option<Value<'a>>)>,
    fair_after: Option<usize>,
    last: usize,
}

impl FromStr for ReplayFile {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let lines = Lines::sort(text)?;
        let model = lines.required("model")?.name()?;
        let cfg = lines.required("cfg")?.text.to_owned();
        let budgets = lines.get("env").map(Value::budgets).transpose()?;
        let context = lines.context()?;
        let mut spent = BTreeMap::new();
        let steps = lines.steps.iter().map(|&(act, message)| {
            let step = act.step(message)?;
            if let Some(budgets) = &budgets {
                check_environment_step(&step, context.is_some())
                    .and_then(|()| spend(step.action, budgets, &mut spent))
                    .or_else(|why| act.fail(why))?;
            } else if let Some(message) = message {
                return message.fail("a message needs an `env` line, and the file has none");
            }
            Ok(step)
        });
        Ok(Self {
            model,
            cfg,
            budgets,
            steps: steps.collect::<Result<_, _>>()?,
            context,
            fair_after: lines.fair_after.filter(|&at| at < lines.steps.len()),
        })
    }
}

impl<'a> Lines<'a> {
    fn sort(text: &'a str) -> Result<Self, SyntaxError> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let numbered = (1..).zip(text.lines().map(str::trim));
        let mut rest = numbered.filter(|(_, text)| !text.is_empty());
        let (line, first) = rest.next().unwrap_or((1, ""));
        Value { line, text: first }.check_first_line()?;

        let mut lines = Self {
            last: line,
            ..Self::default()
        };
        let mut message = None;
        for (line, text) in rest {
            lines.last = line;
            if text == FAIR_RUN_LINE {
                lines.fair_after = Some(lines.steps.len());
            }
            if text.starts_with('#') {
                continue;
            }
            let (keyword, text) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            let text = text.trim_start();
            let value = Value { line, text };
            if keyword == "act" {
                lines.steps.push((value, message.take()));
            } else if message.is_some() {
                break;
            } else if keyword == "message" {
                message = Some(value);
            } else {
                lines.add_header(keyword, value)?;
            }
        }
        match message {
            Some(message) => message.fail("an `act` line must follow this message"),
            None => Ok(lines),
        }
    }

    fn add_header(&mut self, keyword: &'a str, value: Value<'a>) -> Result<(), SyntaxError> {
        if !LIBCMC_KEYWORDS.contains(&keyword) && !OUR_KEYWORDS.contains(&keyword) {
            return value.fail(format!("no line of a replay starts {}", quote(keyword)));
        }
        // Checked at once, as a later format may have lines that this release cannot read.
        if keyword == "format" {
            let format: u32 = value.number("the format", 1, u32::MAX)?;
            if format > FORMAT {
                return value.fail(format!(
                    "the file has format {format} and this release reads up to {FORMAT}: \
                     update cargo-cmc"
                ));
            }
        }
        match self.header.insert(keyword, value) {
            Some(earlier) => value.fail(format!("line {} is `{keyword}` too", earlier.line)),
            None => Ok(()),
        }
    }

    fn get(&self, keyword: &str) -> Option<Value<'a>> {
        self.header.get(keyword).copied()
    }

    fn required(&self, keyword: &str) -> Result<Value<'a>, SyntaxError> {
        self.get(keyword).ok_or_else(|| SyntaxError {
            line: self.last,
            reason: format!("the file ends with no `{keyword}` line"),
        })
    }

    fn context(&self) -> Result<Option<Context>, SyntaxError> {
        let has_ours = OUR_KEYWORDS.iter().any(|&key| self.get(key).is_some())
            || self.steps.iter().any(|(_, message)| message.is_some());
        if !has_ours {
            return Ok(None);
        }
        self.required("format")?;
        let gate = self.required("determinism")?;
        let count = self.required("steps")?;
        let (promised, found) = (count.number("`steps`", 0, u32::MAX)?, self.steps.len());
        if promised as usize != found {
            return count.fail(format!(
                "the file should have {promised} steps and has {found}: it was cut short, or \
                 edited without correcting this line"
            ));
        }
        let name = |keyword| self.get(keyword).map(Value::name).transpose();
        Ok(Some(Context {
            origin: Origin {
                package: name("package")?,
                core: name("core")?,
                entry: name("entry")?,
                check: name("check")?,
                bug: name("bug")?,
            },
            properties: self.get("properties").map(Value::names),
            violates: name("violates")?,
            determinism: match gate.text {
                "on" => true,
                "off" => false,
                _ => return gate.expected("`on` or `off`"),
            },
        }))
    }
}

impl Value<'_> {
    fn fail<T>(self, reason: impl Into<String>) -> Result<T, SyntaxError> {
        Err(SyntaxError {
            line: self.line,
            reason: reason.into(),
        })
    }

    fn expected<T>(self, what: &str) -> Result<T, SyntaxError> {
        self.fail(format!("expected {what}, found {}", quote(self.text)))
    }

    fn check_first_line(self) -> Result<(), SyntaxError> {
        if self.text.split_whitespace().eq(FIRST_LINE.split(' ')) {
            Ok(())
        } else if self.text.is_empty() {
            self.fail("the file is empty")
        } else {
            self.expected(&format!("`{FIRST_LINE}`, in UTF-8 with LF or CRLF endings"))
        }
    }

    fn name(self) -> Result<String, SyntaxError> {
        match self.text {
            "" => self.fail("the name is missing"),
            name => Ok(name.to_owned()),
        }
    }

    fn names(self) -> Vec<String> {
        let names = self.text.split(',').map(str::trim);
        names
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect()
    }

    fn number(self, what: &str, min: u32, max: u32) -> Result<u32, SyntaxError> {
        match self.text.parse() {
            Ok(number) if (min..=max).contains(&number) => Ok(number),
            _ => self.expected(&format!("a number from {min} to {max} for {what}")),
        }
    }

    fn budgets(self) -> Result<Budgets, SyntaxError> {
        let mut items = BTreeMap::new();
        for item in self.text.split_whitespace() {
            let Some((key, text)) = item.split_once('=') else {
                return Value { text: item, ..self }.expected("`key=value`");
            };
            if items.insert(key, Value { text, ..self }).is_some() {
                return self.fail(format!("{} is given twice", quote(key)));
            }
        }
        let mut budgets = Budgets::default();
        for key in KEYS {
            let name = key.in_replay;
            match items
                .remove(name)
                .map(|value| (value, key.parse(value.text)))
            {
                Some((_, Some(change))) => budgets = budgets.with([&change]),
                Some((value, None)) => {
                    return value.expected(&format!("{} for `{name}`", key.expected));
                }
                None if key.is_in_libcmc() => {
                    return self.fail(format!("the `env` line lacks `{name}=`"));
                }
                None => {}
            }
        }
        match items.keys().next() {
            Some(key) => self.fail(format!("the `env` line has no item {}", quote(key))),
            None => Ok(budgets),
        }
    }

    /// Splits off the comment.
    fn commented(self) -> (Self, String) {
        let (text, comment) = self.text.split_once('#').unwrap_or((self.text, ""));
        let text = text.trim_end();
        (Self { text, ..self }, comment.trim_start().to_owned())
    }

    fn step(self, message: Option<Value<'_>>) -> Result<Step, SyntaxError> {
        let (digits, text) = self.commented();
        let mut packed = [0; 8];
        if hex::decode_to_slice(digits.text, &mut packed).is_err() {
            return digits.expected("an action of 16 hexadecimal digits");
        }
        Ok(Step {
            action: Action(u64::from_be_bytes(packed)),
            text,
            message: message.map(Value::message).transpose()?,
        })
    }

    fn message(self) -> Result<Message, SyntaxError> {
        let (digits, text) = self.commented();
        let body = match hex::decode(digits.text) {
            Ok(body) if !body.is_empty() => body,
            _ if digits.text == "empty" => Vec::new(),
            _ => return digits.expected("a message's bytes in hexadecimal, or `empty`"),
        };
        Ok(Message { body, text })
    }
}

/// Refuses what no environment could have done. Taken for a step that a fix has disabled, it
/// would hide the damage to the file.
fn check_environment_step(step: &Step, has_messages: bool) -> Result<(), String> {
    let action = step.action;
    let impossible = || format!("{:016x} is no action of the environment", action.0);
    let kind = action.kind().ok_or_else(impossible)?;
    let index = if kind.has_index() { action.index() } else { 0 };
    if action.with_outcome(0) != Action::new(kind, action.node(), action.operand(), index)
        || action.node() >= cmc_sys::CMC_MAX_NODES as usize
        || u32::from(action.operand()) >= kind.rule().operands()
        || index > u32::from(u8::MAX)
    {
        return Err(impossible());
    }
    match (kind.has_index(), &step.message) {
        (true, None) if has_messages => Err("a `message` line must come before this action".into()),
        (false, Some(_)) => Err("this action takes no message, and one comes before it".into()),
        _ => Ok(()),
    }
}

/// Refuses a step that the file's own budgets do not allow, for the same reason.
fn spend(
    action: Action,
    budgets: &Budgets,
    spent: &mut BTreeMap<(u8, Option<u8>), u32>,
) -> Result<(), String> {
    let Some(Allowance {
        kind,
        operand,
        amount,
    }) = action.kind().and_then(|kind| match kind {
        // Each node has its own.
        ActionKind::Client => Some(Allowance {
            kind,
            operand: Some(action.node() as u8),
            amount: budgets.clients,
        }),
        _ => allowance(budgets, kind, action.operand()),
    })
    else {
        return Ok(());
    };
    let spent = spent.entry((kind as u8, operand)).or_default();
    *spent += 1;
    if *spent > amount.into() {
        let noun = kind.nouns().map_or("requests", |nouns| nouns[1]);
        return Err(format!(
            "this step is beyond the file's own budget of {noun}, which is {amount}"
        ));
    }
    Ok(())
}

/// Quotes text from the file, short and with no control characters.
fn quote(text: &str) -> String {
    const SHOWN: usize = 40;
    let start: String = text.chars().take(SHOWN).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", start.escape_debug())
}
