//! The mistakes that are tried.

mod conditions;
mod constants;
mod effects;
mod protocol;
mod removal;

use std::collections::HashMap;
use std::ops::Range;

use cmc_build::Result;
use tree_sitter::Node;

use crate::mutant::Shape;
use crate::syntax::Item;
use crate::{Genre, Mutant, Source, accept};
use protocol::Protocol;

/// All the mutants of some files, in the order of their text. It fails on an acceptance that has
/// no reason.
pub fn mutants(sources: &[Source]) -> Result<Vec<Mutant<'_>>> {
    let items = Vec::from_iter(sources.iter().flat_map(Source::items));
    let protocol = Protocol::new(&items);
    let mut all = Vec::new();
    for source in sources {
        let mut found = Vec::new();
        for item in items.iter().filter(|it| std::ptr::eq(it.source, source)) {
            let mut out = Found {
                item,
                source,
                mutants: &mut found,
            };
            for node in source.code_within(item.body) {
                conditions::visit(node, &mut out);
                constants::visit(node, &mut out);
                removal::visit(node, &protocol, &mut out);
                protocol.visit(node, &mut out);
            }
        }
        found.sort_by_key(|it| (it.site.start, it.site.end));
        found.dedup_by(|a, b| (&a.site, &a.replacement) == (&b.site, &b.replacement));
        number_repeats(&mut found);
        accept::read_comments(source, &mut found)?;
        all.append(&mut found);
    }
    Ok(all)
}

fn number_repeats(mutants: &mut [Mutant]) {
    let mut counts = HashMap::new();
    for mutant in mutants {
        let count = counts.entry(mutant.lasting_name()).or_insert(0);
        *count += 1;
        if *count > 1 {
            mutant.change += &format!(" ({count})");
        }
    }
}

/// Collects the mutants of one function.
struct Found<'a, 'b> {
    item: &'b Item<'a>,
    source: &'a Source,
    mutants: &'b mut Vec<Mutant<'a>>,
}

impl Found<'_, '_> {
    fn replace(&mut self, node: Node, shape: Shape, with: String, genre: Genre, change: String) {
        if !node.has_error() {
            self.replace_bytes(node.byte_range(), shape, with, genre, change);
        }
    }

    fn replace_bytes(
        &mut self,
        site: Range<usize>,
        shape: Shape,
        with: String,
        genre: Genre,
        change: String,
    ) {
        self.mutants.push(Mutant {
            source: self.source,
            function: self.item.name.clone(),
            genre,
            change,
            accepted: None,
            site,
            replacement: with,
            shape: if self.item.is_constant {
                Shape::Fixed
            } else {
                shape
            },
            scope: self.item.body.byte_range(),
        });
    }
}
