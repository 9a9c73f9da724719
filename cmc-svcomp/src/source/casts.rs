//! The grammar does not know which names are types, so it can take `(a) - b` for a cast, or the reverse, and then
//! group the operands wrongly.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{Source, declarators, declared, parts};

/// The text with each misread part changed, within its own bytes, to one that can be read in only the right way.
pub(super) fn unambiguous(source: &Source) -> Option<String> {
    let (mut types, mut values) = (HashSet::new(), HashSet::new());
    let (mut read_as_types, mut read_as_values) = (Vec::new(), Vec::new());
    source.walk(|node, ancestors| {
        match (node.kind(), ancestors.last().map_or("", Node::kind)) {
            ("type_definition", _) => {
                let items = declarators(node).into_iter().filter_map(declared);
                types.extend(items.map(|item| source.text(item.name)));
            }
            ("type_identifier", "type_descriptor") => read_as_types.push(node),
            ("parenthesized_expression", parent) if parent != "sizeof_expression" => {
                if let [_, name, _] = parts(node)[..] {
                    read_as_values.push((node, name));
                }
            }
            ("identifier", parent) if parent != "parenthesized_expression" => {
                values.insert(source.text(node));
            }
            _ => {}
        }
        true
    });

    let mut text = None;
    let mut overwrite = |node: Node, with: String| {
        text.get_or_insert_with(|| source.masked.clone())
            .replace_range(node.byte_range(), &with);
    };
    for name in read_as_types {
        if values.contains(source.text(name)) && !types.contains(source.text(name)) {
            overwrite(name, "1".repeat(name.byte_range().len()));
        }
    }
    for (cast, name) in read_as_values {
        let is_name = name.kind() == "identifier";
        if is_name && (types.contains(source.text(name)) || source.text(name) == "_Bool") {
            // `~` binds as tightly as a cast.
            overwrite(
                cast,
                "~".to_owned() + &" ".repeat(cast.byte_range().len() - 1),
            );
        }
    }
    text
}
