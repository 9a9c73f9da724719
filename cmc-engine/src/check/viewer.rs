//! A *view* is all that a property can see of a world.

use super::checker::Checker;
use crate::env::{Environment, LogId, VisibleId};
use crate::model::MAX_NODES;
use crate::store::ValueBuffer;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct View {
    pub log: LogId,
    /// Zero past the last node.
    pub visible: [VisibleId; MAX_NODES],
}

/// Writes views out as raw worlds for a [`Checker`], changing only what differs from the last.
pub struct Viewer<'a> {
    env: &'a Environment<'a>,
    pub checker: Checker<'a>,
    shown: [Option<View>; 2],
    /// For each node.
    buffers: Vec<ValueBuffer>,
}

impl<'a> Viewer<'a> {
    pub fn new(env: &'a Environment<'a>) -> Self {
        Self {
            env,
            checker: Checker::new(env.run, env.context),
            shown: [None; 2],
            buffers: (0..env.run.nodes())
                .map(|_| ValueBuffer::default())
                .collect(),
        }
    }

    /// Makes `view` the checker's world, or with `after`, its world after an action.
    pub fn show(&mut self, view: &View, after: bool) -> &mut Checker<'a> {
        let (env, layout) = (self.env, self.env.run.layout());
        let shown = self.shown[usize::from(after)].replace(*view);
        let world = self.checker.sandbox.world_mut(after);
        for (node, buffer) in self.buffers.iter_mut().enumerate() {
            if shown
                .as_ref()
                .is_none_or(|it| it.visible[node] != view.visible[node])
            {
                let (state, requests) = env.locals.split(view.visible[node]);
                let state = env.steps.states[node].read(state, buffer);
                world[node * layout.state_size..][..state.len()].copy_from_slice(state);
                world[layout.requests_at + node] = requests;
            }
        }
        if shown.is_none_or(|it| it.log != view.log) {
            let mut replies = 0;
            for entry in env.logs.logs.get(view.log) {
                if !entry.is_reply() {
                    let slot =
                        usize::from(entry.node) * layout.clients + usize::from(entry.request);
                    world[layout.made_after_at + slot] = replies as u8;
                    continue;
                }
                let body = env.bodies.get(entry.body);
                (env.run.long_bodies).write_reply(layout, world, replies, entry.node, body);
                if env.run.has_request_log() {
                    world[layout.answers_at + replies] = entry.request;
                }
                replies += 1;
            }
            world[layout.replies_at] = replies as u8;
        }
        &mut self.checker
    }
}
