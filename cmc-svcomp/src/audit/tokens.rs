//! Splits preprocessed C into tokens, each with the line that it came from.

use super::{Obstacle, Result};
use crate::words::lists;

/// Longest first.
const PUNCTUATORS: [&str; 22] = [
    "...", "<<=", ">>=", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "*=",
    "/=", "%=", "+=", "-=", "&=", "^=", "|=",
];
/// GNU C also spells these with two underscores before them, or before and after.
const RESPELLED: [&str; 8] = [
    "asm",
    "const",
    "inline",
    "restrict",
    "signed",
    "typeof",
    "volatile",
    "attribute",
];
const KEYWORDS: &str = "asm auto break case char const continue default do double else enum extern float for goto if \
    inline int long register restrict return short signed sizeof static struct switch typedef typeof union unsigned void \
    volatile while __attribute__ __thread _Alignas _Atomic _Bool _Complex _Noreturn _Static_assert _Thread_local";

#[derive(Clone, Copy, Default)]
pub(super) struct Token<'a> {
    /// Empty at the end of the text.
    pub text: &'a str,
    file: &'a str,
    line: u32,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text
            .starts_with(|c: char| is_in_word(c) && !c.is_ascii_digit())
            && !lists(KEYWORDS, self.text)
    }

    pub fn is_number(&self) -> bool {
        is_number(self.text)
    }

    /// As `file.c:12`, in characters that need no escape in a C string.
    pub fn location(&self) -> String {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        format!("{}:{}", self.file.replace(|c| !is_plain(c), "_"), self.line)
    }

    pub fn obstacle(&self, construct: impl std::fmt::Display) -> Obstacle {
        Obstacle(format!("{construct} at {}", self.location()).into())
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

fn is_number(text: &str) -> bool {
    text.strip_prefix('.')
        .unwrap_or(text)
        .starts_with(|c: char| c.is_ascii_digit())
}

pub(super) fn split(text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut here = Token::default();
    for line in text.split('\n') {
        here.line = here.line.saturating_add(1);
        let mut rest = line.trim_ascii();
        if let Some(directive) = rest.strip_prefix('#') {
            follow(directive.trim_ascii(), &mut here)?;
            continue;
        }
        while !rest.is_empty() {
            let (text, after) = rest.split_at(token_length(rest));
            rest = after.trim_ascii_start();
            let stem = text
                .strip_prefix("__")
                .map(|stem| stem.strip_suffix("__").unwrap_or(stem));
            let text = match stem {
                Some("extension") if text == "__extension__" => continue,
                Some("attribute") => "__attribute__",
                Some(stem) if RESPELLED.contains(&stem) => stem,
                _ => text,
            };
            tokens.push(Token { text, ..here });
        }
    }
    tokens.push(here);
    Ok(tokens)
}

/// A line marker moves `here`. Of pragmas, only those about warnings change nothing.
fn follow<'a>(directive: &'a str, here: &mut Token<'a>) -> Result<()> {
    let (number, rest) = directive.split_once(' ').unwrap_or((directive, ""));
    if let Ok(line) = number.parse::<u32>() {
        let path = rest.rsplit_once('"').map_or("", |(path, _)| path);
        here.file = path.rsplit(['/', '"']).next().unwrap_or(path);
        here.line = line.saturating_sub(1);
    } else if !["pragma GCC diagnostic", "pragma clang diagnostic"]
        .iter()
        .any(|harmless| directive.starts_with(harmless))
    {
        return Err(here.obstacle(format_args!("`#{}`", directive.escape_debug())));
    }
    Ok(())
}

fn token_length(text: &str) -> usize {
    let first = text.chars().next().unwrap_or_default();
    let mut previous = '\0';
    let end = if first == '"' || first == '\'' {
        let mut is_escaped = true;
        let closing = text.find(|c| {
            let closes = c == first && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            closes
        });
        closing.map(|at| at + 1)
    } else if is_number(text) {
        text.find(|c| {
            let is_sign = "+-".contains(c) && "eEpP".contains(previous);
            previous = c;
            !(is_in_word(c) || c == '.' || is_sign)
        })
    } else if is_in_word(first) {
        text.find(|c| !is_in_word(c))
    } else {
        let long = PUNCTUATORS.iter().find(|&long| text.starts_with(long));
        Some(long.map_or(first.len_utf8(), |long| long.len()))
    };
    end.unwrap_or(text.len())
}
