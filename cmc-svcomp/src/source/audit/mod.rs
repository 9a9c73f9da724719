//! The build of a law that sees the results which C leaves open, and what keeps it from seeing them.

mod values;

use std::collections::{BTreeSet, HashMap, HashSet};

use tree_sitter::Node;

use super::facts::function_name;
use super::instrument::{is_local_declaration, report_stack_use};
use super::{Edit, Source, declarators, declared, operations, parts, walk};

const PRELUDE: &str = "const int cmc_audited = 1; int cmc_runner_declared(const volatile void *, unsigned long, int);\
    void cmc_runner_no_value(void), cmc_runner_gone(const void *), cmc_runner_moved(unsigned long, unsigned long);\n";

/// These hide code from the sanitizers, or run it after the run has ended.
const UNSEEN_ATTRIBUTES: [&str; 4] = ["destructor", "no_address_safety", "no_sanitize", "optimize"];

/// The law with each local variable reported to the runner too, so that it sees any read of memory that
/// was never written. An error says why it could miss one.
pub(crate) fn for_audit(source: &Source, unseen_readers: &[String]) -> Result<Vec<u8>, String> {
    let mut edits = vec![Edit::insert(0, PRELUDE)];
    let lengths = report_stack_use(source, &mut edits);
    let mut obstacle = None;
    let (mut calls, mut parameters) = (BTreeSet::new(), HashMap::new());
    let (mut bit_fields, mut used_fields) = (HashSet::new(), HashSet::new());
    source.walk(|node, ancestors| {
        let parent = ancestors.last().map_or("", Node::kind);
        match node.kind() {
            "declaration" if is_local_declaration(source, node, ancestors) => {
                obstacle = obstacle
                    .take()
                    .or(report_variables(source, node, &mut edits).err());
            }
            "function_definition" => match node.child_by_field_name("body") {
                Some(body) if !body.has_error() => {
                    report_missing_values(source, node, body, &mut edits)
                }
                _ => {
                    obstacle = Some(
                        "a function uses syntax that the audit of memory cannot read".to_owned(),
                    )
                }
            },
            "ERROR" if source.text(node).contains('{') => {
                obstacle = Some("it uses syntax that the audit of memory cannot read".to_owned())
            }
            "compound_literal_expression" if operations::is_lasting_literal(node, ancestors) => {
                obstacle = Some(
                    "the audit of memory cannot follow a pointer to a compound literal".to_owned(),
                )
            }
            "attribute_specifier" => {
                if let Some(name) = UNSEEN_ATTRIBUTES
                    .iter()
                    .find(|&name| source.text(node).contains(name))
                {
                    obstacle = Some(format!(
                        "the audit of memory cannot follow the attribute `{name}`"
                    ));
                }
                return false;
            }
            "call_expression" => {
                let [callee, arguments] =
                    ["function", "arguments"].map(|field| node.child_by_field_name(field));
                calls.extend(
                    callee
                        .zip(arguments)
                        .map(|(callee, arguments)| (source.text(callee), arity(source, arguments))),
                );
            }
            "parameter_list"
                if ancestors
                    .iter()
                    .rev()
                    .find(|outer| !outer.kind().ends_with("declarator"))
                    .is_some_and(|outer| outer.kind() == "function_definition") =>
            {
                let name = ancestors
                    .last()
                    .and_then(|function| function.child_by_field_name("declarator"));
                parameters.extend(name.map(|name| (source.text(name), arity(source, node))));
            }
            "bitfield_clause" => {
                bit_fields.extend(node.prev_named_sibling().map(|name| source.text(name)))
            }
            "field_identifier" if parent == "field_expression" => {
                _ = used_fields.insert(source.text(node))
            }
            "identifier" if parent != "function_declarator" => {
                let name = source.text(node).trim_start_matches("__builtin_");
                if unseen_readers.iter().any(|reader| reader == name)
                    && !prints_only_values(source, name, ancestors)
                {
                    obstacle = Some(format!(
                        "the audit of memory cannot see what {name}() reads"
                    ));
                }
            }
            _ => {}
        }
        true
    });
    // Without a prototype this compiles, and the missing parameters hold whatever was there.
    if let Some((name, _)) = calls
        .iter()
        .find(|(name, given)| parameters.get(name).is_some_and(|wanted| wanted > given))
    {
        return Err(format!(
            "{name}() is called with fewer arguments than it has parameters"
        ));
    }
    match (obstacle, bit_fields.intersection(&used_fields).min()) {
        (Some(obstacle), _) => Err(obstacle),
        (None, Some(field)) => Err(format!(
            "the audit of memory follows bytes, and `{field}` is a bit-field"
        )),
        (None, None) => {
            operations::each_evaluated(source, &lengths, |node, ancestors| {
                values::watch(source, node, ancestors, &mut edits);
            });
            Ok(source.edited(edits))
        }
    }
}

/// How many arguments or fixed parameters a list has.
fn arity(source: &Source, list: Node) -> usize {
    parts(list)
        .iter()
        .filter(|&&part| part.is_named() && !matches!(source.text(part), "void" | "..."))
        .count()
}

/// `int a, b = a;` becomes `int a, (*m1)[cmc_runner_declared(&a, ..)], b = a, (*m2)[..];`. Taking the address has the
/// sanitizer report each access, and the variable length makes a jump past the declaration an error.
fn report_variables(
    source: &Source,
    declaration: Node,
    edits: &mut Vec<Edit>,
) -> Result<(), String> {
    let registers = parts(declaration)
        .into_iter()
        .filter(|&part| source.text(part) == "register");
    edits.extend(registers.map(|keyword| Edit::replace(keyword, "")));
    for declarator in declarators(declaration) {
        let item = declared(declarator)
            .ok_or("a declaration has a form that the audit of memory cannot read")?;
        if item.function.is_some() {
            continue;
        }
        let (name, at) = (source.text(item.name), declarator.end_byte());
        let value = declarator.child_by_field_name("value");
        if value.is_some_and(|value| reads(source, value, name)) {
            return Err(format!("`{name}` is read in its own initialiser"));
        }
        let unwritten = u8::from(value.is_none());
        let mut marks = format!(
            ", *(*cmc_mark_{at})[cmc_runner_declared(&{name}, sizeof {name}, {unwritten})]"
        );
        // The sanitizer does not see the end of a variable array's life.
        if !item.computed_lengths().is_empty() {
            marks += &format!(
                ", *cmc_span_{at}[2] __attribute__((cleanup(cmc_runner_gone))) = \
                 {{(void *)&{name}, (void *)(&{name} + !__builtin_constant_p(sizeof {name}))}}"
            );
        }
        edits.push(Edit::after(declarator, marks));
    }
    Ok(())
}

fn reads(source: &Source, expression: Node, name: &str) -> bool {
    let mut found = false;
    walk(expression, |node, _| {
        found |= node.kind() == "identifier" && source.text(node) == name;
        node.kind() != "sizeof_expression"
    });
    found
}

fn report_missing_values(source: &Source, definition: Node, body: Node, edits: &mut Vec<Edit>) {
    let is_pointer = definition
        .child_by_field_name("declarator")
        .and_then(declared)
        .is_some_and(|item| item.is_pointer);
    let is_void = !is_pointer
        && definition
            .child_by_field_name("type")
            .is_some_and(|kind| source.text(kind) == "void");
    if is_void || function_name(source, definition).is_some_and(|(name, _)| name == "cmc_task_main")
    {
        return;
    }
    edits.push(Edit::insert(body.end_byte() - 1, "cmc_runner_no_value();"));
    walk(body, |node, _| {
        if node.kind() == "return_statement" && parts(node).len() == 2 {
            edits.push(Edit::replace(node, "cmc_runner_no_value();"));
        }
        true
    });
}

/// Whether this use of `name` is a call that prints a literal, with no conversion that follows a pointer.
fn prints_only_values(source: &Source, name: &str, ancestors: &[Node]) -> bool {
    let arguments = ancestors
        .last()
        .and_then(|call| call.child_by_field_name("arguments"));
    let format = arguments
        .and_then(|arguments| arguments.named_child(0))
        .filter(|first| first.kind() == "string_literal");
    let follows_pointer = |conversion: &str| {
        conversion
            .trim_start_matches(|c| !"diouxXeEfFgGaAcpsSn".contains(c))
            .starts_with(['s', 'S', 'n'])
    };
    matches!(name, "printf" | "puts")
        && format.is_some_and(|format| !source.text(format).split('%').skip(1).any(follows_pointer))
}
