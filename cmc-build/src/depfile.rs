//! Reading the make rule in which a compiler lists the files that it read.

use std::path::{Path, PathBuf};

/// The files of the first rule. Their names start from `root`.
pub(crate) fn files(rules: &[u8], root: &Path) -> Vec<PathBuf> {
    let names = prerequisites(&String::from_utf8_lossy(rules));
    names.iter().map(|name| root.join(name)).collect()
}

/// The variables that `rustc` lists for `env!` and `option_env!`, set or not.
pub(crate) fn variables(rules: &[u8]) -> Vec<String> {
    let name = |line: &str| Some(line.strip_prefix("# env-dep:")?.split('=').next()?.into());
    let rules = String::from_utf8_lossy(rules);
    rules.lines().filter_map(name).collect()
}

fn prerequisites(rules: &str) -> Vec<String> {
    let list = rules.split_once(": ").map_or("", |(_, list)| list);
    let mut names = vec![String::new()];
    let mut chars = list.chars().peekable();
    while let Some(c) = chars.next() {
        let literal = match c {
            '\n' => break,
            ' ' | '\t' => None,
            '\\' if chars.next_if_eq(&'\n').is_some() => None,
            '\\' => chars
                .next_if(|c| matches!(c, ' ' | '\t' | '#' | ':'))
                .or(Some(c)),
            '$' => chars.next_if_eq(&'$').or(Some(c)),
            _ => Some(c),
        };
        match (literal, names.last_mut()) {
            (Some(c), Some(name)) => name.push(c),
            _ => names.push(String::new()),
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn names_come_back_as_a_compiler_was_given_them(
            names in prop::collection::vec("[a-zé/.:$# ]{1,12}", 0..6),
            separator in prop::sample::select(&[" ", " \\\n ", " \\\n  "][..]),
        ) {
            let escape = |name: &String| name.replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ");
            let escaped: Vec<_> = names.iter().map(escape).collect();
            let rules = format!("object: {}\n\nphony.h:\n", escaped.join(separator));
            prop_assert_eq!(super::prerequisites(&rules), names);
        }
    }
}
