//! A *view* is all that a property can see of a world.

use super::checker::Checker;
use super::renamed::SeenStep;
use crate::Action;
use crate::env::{Environment, LogId, Logged, VisibleId};
use crate::failure::Failure;
use crate::model::MAX_NODES;
use crate::store::RecentValues;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct View {
    pub log: LogId,
    /// Zero past the last node.
    pub visible: [VisibleId; MAX_NODES],
}

/// Writes views out as raw worlds for a [`Checker`], changing only what differs from the last.
pub struct Viewer<'a> {
    pub(super) env: &'a Environment<'a>,
    pub checker: Checker<'a>,
    shown: [Option<View>; 2],
    /// For each node.
    states: Vec<RecentValues>,
    /// Under symmetry, what each renaming makes of the view in hand.
    pub(super) renamed: Vec<View>,
}

impl<'a> Viewer<'a> {
    pub fn new(env: &'a Environment<'a>) -> Self {
        Self {
            env,
            checker: Checker::new(env.run, env.context),
            shown: [None; 2],
            renamed: Vec::new(),
            states: (0..env.run.nodes())
                .map(|_| RecentValues::new(env.run.state_size()))
                .collect(),
        }
    }

    /// Makes `view` the checker's world, or with `after`, its world after an action.
    pub fn show(&mut self, view: &View, after: bool) -> &mut Checker<'a> {
        let (env, layout) = (self.env, self.env.run.layout());
        let shown = self.shown[usize::from(after)].replace(*view);
        let world = self.checker.sandbox.world_mut(after);
        for (node, recent) in self.states.iter_mut().enumerate() {
            if shown
                .as_ref()
                .is_none_or(|it| it.visible[node] != view.visible[node])
            {
                let (state, requests) = env.locals.split(view.visible[node]);
                let state = recent.read(&env.steps.states[node], state);
                world[node * layout.state_size..][..state.len()].copy_from_slice(state);
                world[layout.requests_at + node] = requests;
            }
        }
        if shown.is_none_or(|it| it.log != view.log) {
            let mut replies = 0;
            if layout.faults_at != 0 {
                world[layout.faults_at..][..=layout.nodes].fill(0);
            }
            for entry in env.logs.logs.get(view.log) {
                match entry.read() {
                    Logged::History(body) => world[layout.history_at..][..layout.history_size]
                        .copy_from_slice(env.bodies.get(body)),
                    Logged::Down { node } => world[layout.faults_at] |= 1 << node,
                    Logged::Cut { node, peer } => {
                        world[layout.faults_at + 1 + usize::from(node)] |= 1 << peer
                    }
                    Logged::Request { node, number } => {
                        let slot = usize::from(node) * layout.clients + usize::from(number);
                        world[layout.made_after_at + slot] = replies as u8;
                    }
                    Logged::Reply { node, number, body } => {
                        (env.run.long_bodies).write_reply(
                            layout,
                            world,
                            replies,
                            node,
                            env.bodies.get(body),
                        );
                        if env.run.has_request_log() {
                            world[layout.answers_at + replies] = number;
                        }
                        replies += 1;
                    }
                }
            }
            world[layout.replies_at] = replies as u8;
        }
        &mut self.checker
    }

    /// The log after an action, with its new history. That of `after` still has the old one.
    pub fn log_after(
        &mut self,
        before: &View,
        action: Action,
        after: &View,
    ) -> Result<LogId, Failure> {
        let (env, action) = (self.env, action.without_index().with_outcome(0));
        self.show(before, false);
        let history = self.show(after, true).sandbox.next_history(action)?;
        let history = env.bodies.intern(history);
        self.require_history_alike(before, SeenStep::new(action, after), history)?;
        Ok(env.logs.with_history(after.log, history))
    }
}
