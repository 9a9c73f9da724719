//! How many values each field of a node's state took in a search.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use cmc_engine::{Growth, Shown};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::value::field_path;

/// A named part of a node's state. An array, a union or an enum is one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its path, such as `disk.term`.
    pub name: String,
    /// Where it lies, counted from the lowest bit of the state's first byte.
    pub bits: Range<usize>,
}

/// A field that took more than one value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VariedField {
    name: String,
    values: usize,
    /// Whether only some of the states were counted, so that it may have taken more.
    is_sampled: bool,
}

impl fmt::Display for VariedField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bound = if self.is_sampled { "at least " } else { "" };
        write!(f, "{} ({bound}{})", self.name, self.values)
    }
}

/// The fields that varied in a part of the world, the most varied first. Only a node has any.
///
/// With no `fields`, each byte counts as one.
pub fn varied_fields(part: &Growth, fields: &[Field]) -> Vec<VariedField> {
    let Growth::Node {
        values: states,
        varied,
        sample,
        shown,
        ..
    } = part
    else {
        return Vec::new();
    };
    let count = |field: &Field| {
        let values = count_values(&field.bits, varied, sample);
        (values > 1).then(|| VariedField {
            name: field.name.clone(),
            values,
            is_sampled: ((sample.len() / varied.len()) as u64) < *states,
        })
    };
    let byte = |at: &usize| Field {
        name: format!("byte[{at}]"),
        bits: at * 8..at * 8 + 8,
    };
    let mut found: Vec<_> = match fields {
        _ if !shown.is_empty() => varied_in_heaps(shown, *states),
        [] => varied.iter().filter_map(|at| count(&byte(at))).collect(),
        _ => fields.iter().filter_map(count).collect(),
    };
    found.sort_by_key(|field| std::cmp::Reverse(field.values));
    found
}

/// The same for nodes with heaps, of which some of `states` are shown. A list is one field.
fn varied_in_heaps(shown: &[Shown], states: u64) -> Vec<VariedField> {
    fn add(path: String, value: &Shown, all: &mut BTreeMap<String, HashSet<String>>) {
        match value {
            Shown::Fields(variant, fields) if variant.is_empty() => {
                (fields.iter()).for_each(|(name, it)| add(field_path(&path, name), it, all));
            }
            _ => _ = all.entry(path).or_default().insert(value.to_string()),
        }
    }
    let mut all = BTreeMap::new();
    shown.iter().for_each(|it| add(String::new(), it, &mut all));
    let is_sampled = (shown.len() as u64) < states;
    let varied = all.into_iter().filter(|it| it.1.len() > 1);
    Vec::from_iter(varied.map(|(name, values)| VariedField {
        name,
        values: values.len(),
        is_sampled,
    }))
}

/// How many different values some bits have in a sample, whose rows hold the bytes at `varied`.
fn count_values(bits: &Range<usize>, varied: &[usize], sample: &[u8]) -> usize {
    let first = varied.partition_point(|at| at * 8 + 8 <= bits.start);
    let end = varied.partition_point(|at| at * 8 < bits.end);
    if first >= end {
        return 1;
    }
    // A bit-field shares its bytes with its neighbours.
    let mask = |at: &usize| {
        let own = (0..8).filter(|bit| bits.contains(&(at * 8 + bit)));
        own.map(|bit| 1 << bit).sum()
    };
    let masks: Vec<u8> = varied[first..end].iter().map(mask).collect();
    let rows = sample.chunks_exact(varied.len());
    let masked = rows.flat_map(|row| row[first..end].iter().zip(&masks));
    let values: Vec<u8> = masked.map(|(byte, mask)| byte & mask).collect();
    HashSet::from_iter(values.chunks_exact(masks.len())).len()
}
