//! Comments that accept mutants.

use std::ops::Range;

use cmc_build::{Error, Result};
use tree_sitter::Node;

use crate::{Mutant, Source};

const MARK: &str = "cmc-accept";

/// Gives each mutant the reason of the nearest comment that covers it.
pub(crate) fn read_comments(source: &Source, mutants: &mut [Mutant]) -> Result<()> {
    let marks = source.text.windows(MARK.len()).enumerate();
    for (at, _) in marks.filter(|(_, word)| *word == MARK.as_bytes()) {
        let node = source
            .tree
            .root_node()
            .descendant_for_byte_range(at, at + 1);
        let is_comment = |it: &Node| {
            it.kind() == "comment"
                || it.kind().ends_with("e_comment")
                || ["block_comment", "preproc_arg"].contains(&it.kind())
        };
        let Some(comment) = std::iter::successors(node, Node::parent).find(is_comment) else {
            continue;
        };
        let words = source.slice(at + MARK.len()..comment.end_byte());
        let words = words.trim_start_matches(':').trim().trim_end_matches("*/");
        let reason = Vec::from_iter(words.split_whitespace().filter(|&it| it != "*")).join(" ");
        if reason.is_empty() {
            let (text, before) = (
                source.slice(0..source.text.len()),
                source.slice(0..at).len(),
            );
            return Err(Error::new(format!("this `{MARK}` gives no reason"))
                .at(&source.path, &text, before..before + MARK.len())
                .with_help(format!("write `{MARK}: why no property should object`")));
        }
        let covered = coverage(source, comment);
        for mutant in mutants
            .iter_mut()
            .filter(|it| covered.contains(&it.site.start))
        {
            mutant.accepted = Some(reason.clone());
        }
    }
    Ok(())
}

/// The line that a comment ends, or else the statement or function that follows it.
fn coverage(source: &Source, comment: Node) -> Range<usize> {
    let line = source.line_around(comment.start_byte());
    if !source.text[line.start..comment.start_byte()]
        .trim_ascii()
        .is_empty()
    {
        return line;
    }
    let mut later = std::iter::successors(comment.next_named_sibling(), Node::next_named_sibling);
    let next = later.find(|it| !it.is_extra() && it.kind() != "attribute_item");
    next.map_or(line, |it| it.byte_range())
}
