//! Turns a core's bytes into text: by its own hooks, or else by its debug information.

use std::collections::HashMap;

use cmc_engine::{Reply, Run};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::description::{self, one_line};
use crate::layout::Layouts;
use crate::story::{Change, Row, State};
use crate::value::Value;

pub(super) struct Naming<'a> {
    run: &'a Run,
    layouts: &'a Layouts,
    /// Whether a record as large as the durable part simply replaces it.
    records_are_images: bool,
    /// Why a hook failed, once one has. It is not called again, as it may hang each time.
    state_hook_failure: Option<String>,
    message_hook_failure: Option<String>,
    data_hook_failure: Option<String>,
    messages: HashMap<Vec<u8>, String>,
    states: IndexSet<State, RandomState>,
    rows: IndexSet<Row, RandomState>,
}

/// A node's state, with what it takes to compare it with the next.
pub(super) struct Described {
    pub bytes: Vec<u8>,
    /// Its position among the story's states.
    pub position: usize,
    value: Value,
}

impl<'a> Naming<'a> {
    pub fn new(run: &'a Run, layouts: &'a Layouts, records_are_images: bool) -> Self {
        Self {
            run,
            layouts,
            records_are_images,
            state_hook_failure: None,
            message_hook_failure: None,
            data_hook_failure: None,
            messages: HashMap::new(),
            states: IndexSet::default(),
            rows: IndexSet::default(),
        }
    }

    pub fn state(&mut self, node: usize, bytes: &[u8]) -> Described {
        let hook = || cmc_engine::Describer(self.run).state(node, bytes);
        let own = call(hook, &mut self.state_hook_failure).map(|text| description::parse(&text));
        let description = own.as_ref().map(|value| value.text.clone());
        let value = own.unwrap_or_else(|| self.fields(self.layouts, bytes));
        let (mut rows, mut row) = (Vec::new(), Row::default());
        value.rows(&mut |name, value| {
            name.clone_into(&mut row.name);
            value.clone_into(&mut row.value);
            let known = self.rows.get_index_of(&row);
            rows.push(known.unwrap_or_else(|| self.rows.insert_full(row.clone()).0));
        });
        Described {
            bytes: bytes.to_vec(),
            position: self.states.insert_full(State { description, rows }).0,
            value,
        }
    }

    fn fields(&self, layouts: &Layouts, state: &[u8]) -> Value {
        match cmc_engine::Describer(self.run).fields(state) {
            Some(shown) => Value::from(&shown),
            None if self.run.has_heap() => Value::plain("(a heap of no known type)"),
            None => layouts.state(state),
        }
    }

    /// A step that changed what a hook leaves out must not look as if it did nothing.
    pub fn changes(&self, before: &Described, after: &Described) -> Vec<Change> {
        let mut changes = after.value.changes_since(&before.value);
        for read in [self.layouts, &Layouts::default()] {
            if changes.is_empty() {
                changes = self
                    .fields(read, &after.bytes)
                    .changes_since(&self.fields(read, &before.bytes));
            }
        }
        changes
    }

    pub fn message(&mut self, body: &[u8]) -> String {
        if let Some(known) = self.messages.get(body) {
            return known.clone();
        }
        let own = call(
            || cmc_engine::Describer(self.run).message(body),
            &mut self.message_hook_failure,
        );
        let text = own.map_or_else(|| self.layouts.message(body), |text| one_line(&text));
        self.messages.insert(body.to_vec(), text.clone());
        text
    }

    pub fn record(&mut self, body: &[u8]) -> String {
        let own = call(
            || cmc_engine::Describer(self.run).record(body),
            &mut self.data_hook_failure,
        );
        own.map_or_else(
            || self.layouts.record(body, self.records_are_images),
            |text| one_line(&text),
        )
    }

    pub fn history(&mut self, bytes: &[u8]) -> String {
        let own = call(
            || cmc_engine::Describer(self.run).history(bytes),
            &mut self.data_hook_failure,
        );
        own.map_or_else(|| crate::layout::hex(bytes), |text| one_line(&text))
    }

    pub fn request(&mut self, body: &[u8]) -> String {
        let own = call(
            || cmc_engine::Describer(self.run).request(body),
            &mut self.data_hook_failure,
        );
        own.map_or_else(|| self.layouts.request(body), |text| one_line(&text))
    }

    pub fn reply(&mut self, reply: &Reply) -> String {
        let own = call(
            || cmc_engine::Describer(self.run).reply(&reply.body),
            &mut self.data_hook_failure,
        );
        let value = match (own, reply.value()) {
            (Some(text), _) => one_line(&text),
            _ if reply.body.len() != size_of::<u32>() => self.layouts.reply(&reply.body),
            (None, small @ ..256) => small.to_string(),
            // A large result is usually several fields packed together.
            (None, large) => format!("{large} ({large:#x})"),
        };
        match reply.request {
            Some(request) => format!("{value} to request {request}"),
            None => value,
        }
    }

    /// The states and rows that were met, and why any hook failed.
    pub fn finish(self) -> (Vec<State>, Vec<Row>, Vec<String>) {
        let failures = self
            .state_hook_failure
            .iter()
            .chain(&self.message_hook_failure)
            .chain(&self.data_hook_failure);
        let failures = failures.map(|text| one_line(text)).collect();
        (
            self.states.into_iter().collect(),
            self.rows.into_iter().collect(),
            failures,
        )
    }
}

fn call(
    hook: impl FnOnce() -> Option<Result<String, String>>,
    failure: &mut Option<String>,
) -> Option<String> {
    if failure.is_some() {
        return None;
    }
    let text = hook()?.map_err(|why| *failure = Some(why)).ok()?;
    (!text.trim().is_empty()).then_some(text)
}
