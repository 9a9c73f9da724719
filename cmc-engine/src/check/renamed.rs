//! Under symmetry, one view stands for its whole orbit. So properties are asked about each member,
//! and must answer alike. Testing fewer would miss a property that singles out one node.

use std::iter::once;

use smallvec::SmallVec;

use super::checker::Checker;
use super::viewer::{View, Viewer};
use crate::env::{BodyId, Environment, LogId, Place, Renamer, VisibleId, renamed_action};
use crate::failure::Failure;
use crate::model::{Property, Renaming};
use crate::{Action, PropertyKind};

/// An action, with all that it changes of a view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SeenStep {
    pub action: Action,
    /// Of the action's node.
    pub visible: VisibleId,
    pub log: LogId,
}

impl SeenStep {
    pub fn new(action: Action, after: &View) -> Self {
        Self {
            action: action.without_index().with_outcome(0),
            visible: after.visible[action.node()],
            log: after.log,
        }
    }

    /// The action and the view after it, given the renamed view before it.
    #[inline]
    fn renamed(self, renamer: Renamer, mut view: View) -> (Action, View) {
        let node = self.action.node() as u8;
        view.visible[usize::from(renamer.renaming.node(node))] =
            renamer.visible(node, self.visible);
        view.log = renamer.log(self.log);
        (
            renamed_action(renamer.env.run, self.action, renamer.renaming),
            view,
        )
    }
}

#[inline]
fn renamed(renamer: Renamer, view: &View) -> View {
    let mut new = View {
        log: renamer.log(view.log),
        ..View::default()
    };
    for (node, &visible) in (0..).zip(&view.visible[..renamer.env.run.nodes()]) {
        new.visible[usize::from(renamer.renaming.node(node))] = renamer.visible(node, visible);
    }
    new
}

/// `answers` have the first property that was false, if any.
fn require_same(answers: [Option<&Property>; 2], or: &str) -> Result<(), Failure> {
    let [a, b] = answers.map(|it| it.map(std::ptr::from_ref));
    match answers
        .into_iter()
        .flatten()
        .min_by_key(|it| &raw const **it)
    {
        Some(Property { name, .. }) if a != b => Err(Failure::engine(format!(
            "symmetry: the property {name} gives another answer when nodes of one class are renamed{or}"
        ))),
        _ => Ok(()),
    }
}

/// The set of swaps that `leaves_alone` some value.
fn swaps_that(env: &Environment, leaves_alone: impl Fn(Renamer) -> bool) -> u8 {
    let swaps = env.symmetry.iter().flat_map(|it| it.group.generators());
    (0..)
        .zip(swaps)
        .map(|(bit, it)| u8::from(leaves_alone(env.renamer(it))) << bit)
        .sum()
}

impl<'a> Viewer<'a> {
    /// Has `visit` look at each renaming of a view, the view itself first. Of renamings that differ
    /// only by the swaps in `idle`, which must leave the view alone, it gets one.
    #[inline]
    fn each_renaming(
        &mut self,
        view: &View,
        idle: u8,
        mut visit: impl FnMut(&mut Self, &'a Renaming, &View) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let env = self.env;
        let group = env.symmetry.as_ref().expect("symmetry is on").group;
        self.renamed.resize(group.size(), *view);
        for renaming in group
            .renamings()
            .iter()
            .filter(|it| it.reversed & idle == 0)
        {
            let new = group.last_swap(renaming).map_or(*view, |(before, swap)| {
                renamed(env.renamer(swap), &self.renamed[before])
            });
            self.renamed[renaming.number as usize] = new;
            visit(self, renaming, &new)?;
        }
        Ok(())
    }

    /// Requires some properties of one kind to answer alike on a view's whole orbit.
    pub fn require_alike(
        &mut self,
        view: &View,
        properties: &'a [Property],
    ) -> Result<(), Failure> {
        let (Some(_), [first, ..]) = (&self.env.symmetry, properties) else {
            return Ok(());
        };
        // A property of any other kind may take those before it for granted.
        let together = if first.kind == PropertyKind::Witness {
            1
        } else {
            properties.len()
        };
        let mut own = SmallVec::<[_; 4]>::new();
        let idle = swaps_that(self.env, |swap| renamed(swap, view) == *view);
        self.each_renaming(view, idle, |viewer, _, view| {
            let sandbox = &mut viewer.show(view, false).sandbox;
            for (position, properties) in properties.chunks(together).enumerate() {
                let answer = sandbox.first_false(properties, once(Action::default()))?;
                match own.get(position) {
                    Some(&own) => require_same([own, answer], "")?,
                    None => own.push(answer),
                }
            }
            Ok(())
        })
    }

    /// Has `ask` judge each renaming of some steps from a view. It is told the step's position.
    #[inline]
    pub fn each_renamed_step(
        &mut self,
        view: &View,
        steps: &[SeenStep],
        mut ask: impl FnMut(&mut Checker<'a>, usize, Action) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let (env, idle) = (
            self.env,
            swaps_that(self.env, |it| renamed(it, view) == *view),
        );
        let idle_for = |step: &SeenStep| {
            let mut own = (
                step.action,
                View {
                    log: step.log,
                    ..*view
                },
            );
            own.1.visible[step.action.node()] = step.visible;
            let is_idle = |swap: Renamer| {
                idle >> swap.renaming.swaps[0] & 1 != 0 && step.renamed(swap, *view) == own
            };
            swaps_that(env, is_idle)
        };
        let each_idle = SmallVec::<[u8; 32]>::from_iter(steps.iter().map(idle_for));
        let idle = each_idle.iter().fold(idle, |all, it| all & it);
        self.each_renaming(view, idle, |viewer, renaming, before| {
            viewer.show(before, false);
            for (position, step) in steps.iter().enumerate() {
                if renaming.reversed & each_idle[position] == 0 {
                    let (action, after) = step.renamed(env.renamer(renaming), *before);
                    ask(viewer.show(&after, true), position, action)?;
                }
            }
            Ok(())
        })
    }

    /// Requires action properties to answer alike on a step's whole orbit. Renaming reorders the
    /// network, so a message may have any index below `in_flight`.
    pub fn require_step_alike(
        &mut self,
        view: &View,
        step: SeenStep,
        in_flight: u32,
    ) -> Result<(), Failure> {
        let (properties, mut own) = (self.env.run.properties_of(PropertyKind::Action), None);
        let (indexes, or) = match step.action.kind().is_some_and(|kind| kind.has_index()) {
            true => (
                in_flight,
                ", or with the index in the network that the message then has",
            ),
            false => (1, ""),
        };
        self.each_renamed_step(view, &[step], |checker, _, action| {
            (0..indexes).try_for_each(|index| {
                let answer =
                    (checker.sandbox).first_false(properties, once(action.with_index(index)))?;
                require_same([*own.get_or_insert(answer), answer], or)
            })
        })
    }

    /// Requires each renaming of a step to give the renamed form of its new history.
    pub(super) fn require_history_alike(
        &mut self,
        view: &View,
        step: SeenStep,
        history: BodyId,
    ) -> Result<(), Failure> {
        let env = self.env;
        let Some(symmetry) = &env.symmetry else {
            return Ok(());
        };
        symmetry.learn_body(env, Place::History, history)?;
        // A swap that leaves the step alone may still change a wrong history, so none is idle.
        self.each_renaming(view, 0, |viewer, renaming, before| {
            let renamer = env.renamer(renaming);
            let (action, after) = step.renamed(renamer, *before);
            viewer.show(before, false);
            let found = viewer.show(&after, true).sandbox.next_history(action)?;
            match found == env.bodies.get(renamer.body(Place::History, history)) {
                true => Ok(()),
                false => Err(Failure::engine(
                    "symmetry: with nodes of one class renamed, an action gives another history; \
                     it treats those nodes differently, or some id in it is not renamed"
                        .to_owned(),
                )),
            }
        })
    }
}
