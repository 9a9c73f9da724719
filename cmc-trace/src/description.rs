//! Finds the fields in what a describe hook printed.
//!
//! A hook may print anything. `name=value`, `name: value` and brackets, which cover C habits and
//! Rust's `Debug`, become parts. All other text is kept as it is.

use crate::value::{Parts, Value};

/// Text nested deeper than this is kept whole.
const MAX_DEPTH: usize = 32;
/// Looking further for the end of a name would take quadratic time on `[][][]..`.
const MAX_NAME_BYTES: usize = 128;

/// Makes a core's text safe for one line of a terminal.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        for c in word.chars() {
            if c.is_control() {
                line.push_str(&format!("\\x{:02x}", u32::from(c)));
            } else {
                line.push(c);
            }
        }
    }
    line
}

pub(crate) fn parse(description: &str) -> Value {
    let text = one_line(description);
    let mut reader = Reader { text: &text, at: 0 };
    let parts = match reader.items(None, 0) {
        Some(mut items) if items.len() == 1 && items[0].name.is_none() => {
            return items.remove(0).value;
        }
        Some(items) => Parts::Fields(reader.fields(items)),
        None => Parts::None,
    };
    Value {
        parts,
        ..Value::plain(text)
    }
}

struct Item<'a> {
    name: Option<&'a str>,
    value: Value,
    start: usize,
    end: usize,
}

/// Each method gives `None` where the brackets do not balance.
struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip(&mut self, skipped: impl Fn(char) -> bool) {
        self.at = self.text.len() - self.rest().trim_start_matches(skipped).len();
    }

    fn items(&mut self, close: Option<char>, depth: usize) -> Option<Vec<Item<'a>>> {
        let mut items = Vec::new();
        loop {
            self.skip(is_separator);
            match self.rest().chars().next() {
                next if next == close => return Some(items),
                None | Some(')' | ']' | '}') => return None,
                Some(_) => {}
            }
            let name = self.name();
            let start = self.at;
            let value = self.value(depth)?;
            let end = self.at;
            items.push(Item {
                name,
                value,
                start,
                end,
            });
        }
    }

    fn name(&mut self) -> Option<&'a str> {
        let rest = &self.rest()[..self.rest().floor_char_boundary(MAX_NAME_BYTES)];
        let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_.-[]".contains(c));
        let name = &rest[..rest.len() - after.len()];
        // `next[0]=1` has a name with brackets, and `[a=1]` a name inside them.
        if name.starts_with('[') || name.matches('[').count() != name.matches(']').count() {
            return None;
        }
        let sign = [" = ", "=", ": "]
            .into_iter()
            .find(|sign| !name.is_empty() && after.starts_with(sign))?;
        self.at += name.len() + sign.len();
        Some(name)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        let start = self.at;
        self.word();
        let head = &self.text[start..self.at];
        if self.rest().starts_with(" {") && head.starts_with(char::is_uppercase) {
            self.at += 1;
        }
        let close = match self.rest().chars().next() {
            Some('(') => ')',
            Some('[') => ']',
            Some('{') => '}',
            _ => return Some(Value::plain(head)),
        };
        if depth == MAX_DEPTH {
            return None;
        }
        self.at += 1;
        let items = self.items(Some(close), depth + 1)?;
        self.at += 1;
        let parts = if items.iter().any(|item| item.name.is_some()) {
            Parts::Fields(self.fields(items))
        } else {
            Parts::Elements(items.into_iter().map(|item| item.value.into()).collect())
        };
        Some(Value {
            head: head.to_owned(),
            parts,
            ..Value::plain(&self.text[start..self.at])
        })
    }

    fn word(&mut self) {
        if let Some(inside) = self.rest().strip_prefix('"') {
            let mut escaped = false;
            let end = inside.find(|c| {
                let closes = c == '"' && !escaped;
                escaped = c == '\\' && !escaped;
                closes
            });
            self.at += end.map_or(inside.len() + 1, |end| end + 2);
        }
        self.skip(|c| !is_separator(c) && !"()[]{}".contains(c));
    }

    /// Joins neighbours that have no name, since `3` means little without `term` before it.
    fn fields(&self, items: Vec<Item<'_>>) -> Vec<(String, Value)> {
        let mut joined: Vec<Item<'_>> = Vec::new();
        for item in items {
            match joined.last_mut() {
                Some(last) if last.name.is_none() && item.name.is_none() => last.end = item.end,
                _ => joined.push(item),
            }
        }
        let field = |item: Item<'_>| {
            let text = &self.text[item.start..item.end];
            let name = item.name.unwrap_or_default().to_owned();
            if text.len() == item.value.text.len() {
                (name, item.value)
            } else {
                (name, Value::plain(text))
            }
        };
        joined.into_iter().map(field).collect()
    }
}

fn is_separator(c: char) -> bool {
    matches!(c, ' ' | ',' | ';')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::parse;

    fn changes(before: &str, after: &str) -> String {
        let changes = parse(after).changes_since(&parse(before));
        let texts: Vec<_> = changes.iter().map(ToString::to_string).collect();
        texts.join("; ")
    }

    #[test]
    fn only_what_changed_is_named() {
        let cases = [
            (
                "follower commit=0 mem={term=0 log=[]} disk={term=0 log=[]}",
                "leader commit=0 mem={term=1 log=[1:10]} disk={term=0 log=[]}",
                "follower -> leader; mem.term: 0 -> 1; mem.log: [] -> [1:10]",
            ),
            (
                "State { n: 1, phase: Idle, name: \"a, }\", seen: None }",
                "State { n: 1, phase: Busy { on: 2 }, name: \"a, }\", seen: Some(3) }",
                "phase: Idle -> Busy { on: 2 }; seen: None -> Some(3)",
            ),
            ("in term 3 x=1", "in term 4 x=1", "in term 3 -> in term 4"),
            (
                "a = 1\nb = 2\n",
                "a = 1\nc = 3\n",
                "c: 3 (new); b: 2 (gone)",
            ),
            ("n[0]=1 n[1]=1", "n[0]=1 n[1]=2", "n[1]: 1 -> 2"),
            ("x=1 :)", "x=2 :)", "x=1 :) -> x=2 :)"),
            ("x=1", "x=\u{1b}c", "x: 1 -> \\x1bc"),
        ];
        for (before, after, expected) in cases {
            assert_eq!(changes(before, after), expected);
        }
    }

    #[test]
    fn deep_nesting_is_kept_whole() {
        let text = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
        let mut values = Vec::new();
        parse(&text).rows(&mut |_, value| values.push(value.to_owned()));
        assert_eq!(values, [text]);
    }

    #[test]
    fn a_long_run_of_brackets_is_read_in_one_pass() {
        let text = format!("a={}", "[]".repeat(100_000));
        assert_eq!(parse(&text).text, text);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_change_goes_unreported(
            before in r#"[aAé1=:, "\\(){}\[\]]{0,24}"#,
            after in r#"[aAé1=:, "\\(){}\[\]]{0,24}"#,
        ) {
            let (before, after) = (parse(&before), parse(&after));
            prop_assert_eq!(after.changes_since(&before).is_empty(), before.text == after.text);
        }
    }
}
