//! What a task defines, declares and calls.

use std::collections::{BTreeSet, HashMap, HashSet};

use tree_sitter::Node;

use super::{Source, declarators, declared, has_storage, parts};

#[derive(Default)]
pub(crate) struct Facts {
    pub functions: BTreeSet<String>,
    /// Variables, types and constants at file scope.
    pub other_definitions: HashSet<String>,
    /// Functions that it declares, and whatever it names outside a function, which must be declared too.
    pub declared: HashSet<String>,
    /// Names that are called. A call through a variable or parameter is not among them.
    pub calls: BTreeSet<String>,
    /// Names that stand in an expression or a macro.
    pub mentions: HashSet<String>,
    /// What follows each `#include`.
    pub includes: Vec<String>,
    pub main_takes_arguments: bool,
    pub inline_assembly: bool,
    pub int128: bool,
    /// A macro makes names, so any name may be in use.
    pub pastes_tokens: bool,
    macros: HashMap<String, String>,
    /// The mentions that have not been looked up in `macros`.
    new_mentions: Vec<String>,
}

impl Facts {
    pub fn of(source: &Source) -> Self {
        let mut facts = Self::default();
        facts.gather(source);
        let macro_names: HashSet<_> = facts.macros.keys().cloned().collect();
        // The grammar leaves a macro's body unparsed. Each one that is used is parsed as a function's.
        loop {
            let used = facts
                .new_mentions
                .drain(..)
                .filter_map(|name| facts.macros.remove(&name));
            let text: String = used
                .map(|body| format!("void cmc_macro(void) {{ {body}\n; }}\n"))
                .collect();
            facts.pastes_tokens |= text.contains("##");
            match Source::parse(text.as_bytes()) {
                Ok(bodies) if !text.is_empty() => facts.gather(&bodies),
                _ => break,
            }
        }
        facts.functions.remove("cmc_macro");
        facts.calls.retain(|name| !macro_names.contains(name));
        facts
    }

    /// Whether `name` is the task's own.
    pub fn defines(&self, name: &str) -> bool {
        self.functions.contains(name) || self.other_definitions.contains(name)
    }

    fn gather(&mut self, source: &Source) {
        let mut function_end = 0;
        let mut locals = HashSet::new();
        let mut disabled = 0..0;
        source.walk(|node, ancestors| {
            if !node.is_named() || disabled.contains(&node.start_byte()) {
                return false;
            }
            let in_function = node.start_byte() < function_end;
            let field = |name| node.child_by_field_name(name);
            match node.kind() {
                "identifier" | "type_identifier" => {
                    let name = source.text(node);
                    self.int128 |= matches!(name, "__int128" | "__int128_t" | "__uint128_t");
                    if !in_function {
                        self.declared.insert(name.to_owned());
                    }
                    let parent = ancestors.last().map_or("", Node::kind);
                    let declares = matches!(
                        parent,
                        "function_declarator" | "preproc_def" | "preproc_function_def"
                    );
                    if !declares && !self.mentions.contains(name) {
                        self.mentions.insert(name.to_owned());
                        self.new_mentions.push(name.to_owned());
                    }
                }
                "call_expression" => {
                    if let Some(callee) =
                        field("function").filter(|callee| callee.kind() == "identifier")
                    {
                        let name = source.text(callee);
                        if !locals.contains(name) && !self.calls.contains(name) {
                            self.calls.insert(name.to_owned());
                        }
                    }
                }
                "function_definition" => {
                    if !in_function {
                        function_end = node.end_byte();
                        locals.clear();
                    }
                    self.define_function(source, node);
                }
                "declaration" | "parameter_declaration" | "type_definition" => {
                    let defines = !in_function
                        && node.kind() != "parameter_declaration"
                        && !has_storage(source, node, &["extern"]);
                    for item in declarators(node).into_iter().filter_map(declared) {
                        let name = source.text(item.name);
                        if item.function.is_some() && node.kind() == "declaration" {
                            self.declared.insert(name.to_owned());
                        } else if in_function {
                            locals.insert(name);
                        } else if defines {
                            self.other_definitions.insert(name.to_owned());
                        }
                    }
                }
                "enumerator" if !in_function => self
                    .other_definitions
                    .extend(field("name").map(|name| source.text(name).to_owned())),
                "gnu_asm_expression" => self.inline_assembly |= !is_asm_label(ancestors),
                "preproc_include" => self
                    .includes
                    .extend(field("path").map(|path| source.text(path).to_owned())),
                "preproc_def" | "preproc_function_def" => {
                    if let (Some(name), Some(value)) = (field("name"), field("value")) {
                        let body = self.macros.entry(source.text(name).to_owned()).or_default();
                        body.extend([source.text(value), "\n;"]);
                    }
                    return false;
                }
                "preproc_if"
                    if field("condition")
                        .is_some_and(|condition| source.text(condition) == "0") =>
                {
                    disabled = node.start_byte() + 1
                        ..field("alternative").map_or(node.end_byte(), |other| other.start_byte());
                }
                _ => {}
            }
            true
        });
    }

    fn define_function(&mut self, source: &Source, definition: Node) {
        let Some((name, function)) = function_name(source, definition) else {
            return;
        };
        if name == "main" {
            let parameters =
                function.and_then(|function| function.child_by_field_name("parameters"));
            let parameters = parameters.map(parts).unwrap_or_default();
            self.main_takes_arguments |= parameters
                .iter()
                .any(|&part| part.is_named() && source.text(part) != "void");
        }
        self.functions.insert(name.to_owned());
    }
}

/// The name that a function definition defines, and its function declarator.
pub(super) fn function_name<'s>(
    source: &'s Source,
    definition: Node<'s>,
) -> Option<(&'s str, Option<Node<'s>>)> {
    let item = declared(definition.child_by_field_name("declarator")?)?;
    Some((source.text(item.name), item.function))
}

/// An `asm` among these ancestors names a symbol, and is no code.
pub(super) fn is_asm_label(ancestors: &[Node]) -> bool {
    ancestors.last().is_some_and(|parent| {
        matches!(
            parent.kind(),
            "declaration" | "function_declarator" | "init_declarator"
        )
    })
}
