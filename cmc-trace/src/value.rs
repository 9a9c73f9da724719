//! A description as a tree of named parts, so that two can be compared part by part.

use std::collections::HashMap;
use std::fmt::Write;
use std::rc::Rc;

use cmc_engine::Shown;

use crate::story::Change;

/// Text up to this many bytes reads better whole than in parts.
const SHORT: usize = 44;
/// How many plain elements of a long list share a row.
const ELEMENTS_IN_A_ROW: usize = 16;

/// Some data, described.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Value {
    /// The whole description.
    pub text: String,
    /// The name before its brackets, such as a type or a variant.
    pub head: String,
    pub parts: Parts,
    /// Whether all its bytes are known to be zero, as in an unused slot of an array.
    pub blank: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Parts {
    #[default]
    None,
    /// Words that have no name of their own are a field with an empty name.
    Fields(Vec<(String, Value)>),
    /// Shared, since a step seldom changes more than one of a long list.
    Elements(Vec<Rc<Value>>),
}

impl From<&Shown> for Value {
    fn from(shown: &Shown) -> Self {
        let (head, parts) = match shown {
            Shown::Text(_) => Default::default(),
            Shown::Fields(head, fields) => {
                let fields = fields.iter().map(|(name, it)| (name.clone(), it.into()));
                (head.clone(), Parts::Fields(fields.collect()))
            }
            Shown::Elements(all) => {
                let all = all.iter().map(|it| Rc::new(it.into()));
                (String::new(), Parts::Elements(all.collect()))
            }
        };
        Self {
            head,
            parts,
            ..Self::plain(shown.to_string())
        }
    }
}

impl Value {
    pub fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn is_record(&self) -> bool {
        matches!(self.parts, Parts::Fields(_))
    }

    /// The smallest parts that differ from `before` and still make sense alone.
    pub fn changes_since(&self, before: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        compare("", Some(before), Some(self), &mut changes);
        changes
    }

    /// Gives `row` the name and the value of each row of a table that shows all of it.
    pub fn rows(&self, row: &mut impl FnMut(&str, &str)) {
        self.rows_at(&mut String::new(), row);
    }

    fn rows_at(&self, path: &mut String, row: &mut impl FnMut(&str, &str)) {
        let (long, own) = (self.text.len() > SHORT, path.len());
        match &self.parts {
            // A short element of a list stays whole, or a log would take a row for each number.
            Parts::Fields(fields) if long || !path.ends_with(']') => {
                if !self.head.is_empty() {
                    row(path, &self.head);
                }
                for (name, field) in fields {
                    field.rows_at(&mut field_path(path, name), row);
                }
            }
            Parts::Elements(all) if long && all.iter().any(|one| one.parts != Parts::None) => {
                if !self.head.is_empty() {
                    row(path, &self.head);
                }
                for (index, element) in all.iter().enumerate().filter(|(_, one)| !one.blank) {
                    let _ = write!(path, "[{index}]");
                    element.rows_at(path, row);
                    path.truncate(own);
                }
            }
            Parts::Elements(all) if long && all.len() > ELEMENTS_IN_A_ROW => {
                let starts = (0..).step_by(ELEMENTS_IN_A_ROW);
                for (start, run) in starts.zip(all.chunks(ELEMENTS_IN_A_ROW)) {
                    if run.iter().any(|one| !one.blank) {
                        let texts: Vec<_> = run.iter().map(|one| one.text.as_str()).collect();
                        row(&format!("{path}[{start}..]"), &texts.join(" "));
                    }
                }
            }
            _ => row(path, &self.text),
        }
    }
}

pub(crate) fn field_path(parent: &str, name: &str) -> String {
    if parent.is_empty() || name.is_empty() {
        format!("{parent}{name}")
    } else {
        format!("{parent}.{name}")
    }
}

fn compare(path: &str, before: Option<&Value>, after: Option<&Value>, changes: &mut Vec<Change>) {
    let text = |value: Option<&Value>| value.map(|value| value.text.clone());
    let found = changes.len();
    if let (Some(old), Some(new)) = (before, after) {
        if old.text == new.text {
            return;
        }
        let long = old.text.len().max(new.text.len()) > SHORT;
        match (&old.parts, &new.parts) {
            _ if old.head != new.head => {}
            // A slot that is filled or cleared is one event, however many fields it has.
            _ if old.blank != new.blank && path.ends_with(']') => {}
            (Parts::Fields(old), Parts::Fields(new)) => compare_fields(path, old, new, changes),
            (Parts::Elements(old), Parts::Elements(new))
                if long || old.len() == new.len() && old.iter().any(|it| it.is_record()) =>
            {
                for index in 0..old.len().max(new.len()) {
                    let [old, new] = [old, new].map(|all| all.get(index).map(Rc::as_ref));
                    if old.map(|one| &one.text) != new.map(|one| &one.text) {
                        compare(&format!("{path}[{index}]"), old, new, changes);
                    }
                }
            }
            _ => {}
        }
    }
    if changes.len() == found {
        changes.push(Change {
            name: path.to_owned(),
            before: text(before),
            after: text(after),
        });
    }
}

/// Pairs fields by name, and those of one name in order.
fn compare_fields(
    path: &str,
    old: &[(String, Value)],
    new: &[(String, Value)],
    changes: &mut Vec<Change>,
) {
    let mut unpaired: HashMap<&str, Vec<usize>> = HashMap::new();
    for (position, (name, _)) in old.iter().enumerate().rev() {
        unpaired.entry(name).or_default().push(position);
    }
    for (name, after) in new {
        let position = unpaired.get_mut(name.as_str()).and_then(Vec::pop);
        let before = position.map(|position| &old[position].1);
        if before.is_none_or(|before| before.text != after.text) {
            compare(&field_path(path, name), before, Some(after), changes);
        }
    }
    let mut gone: Vec<usize> = unpaired.into_values().flatten().collect();
    gone.sort_unstable();
    for (name, before) in gone.into_iter().map(|position| &old[position]) {
        compare(&field_path(path, name), Some(before), None, changes);
    }
}
