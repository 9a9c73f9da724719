//! Checks properties on sets of worlds, calling each once for each different thing it can see.

use foldhash::fast::FixedState;
use indexmap::IndexMap;

use super::diagram::Set;
use super::encoding::{SeenAction, Slice};
use super::meter::{FAILED_CALL, Paused};
use super::ops::{Observation, Projection, Sets, Worlds};
use crate::check::{Findings, Moment, View, Viewer};
use crate::env::{Environment, LogId};
use crate::failure::Failure;
use crate::{Action, PropertyKind, Run};

/// The work of writing out a view.
const VIEW_COST: u64 = 9;

/// The worlds of a slice in which something fails.
#[derive(Clone, Copy, Default)]
pub struct Failing {
    /// The step that leads here is at fault: an invariant is false, or a rule was broken.
    pub on_entry: Set,
    /// A quiescent property is false here, or an action property of a step from here.
    pub on_expansion: Set,
}

/// What is known of the images of one observation under one log.
#[derive(Clone, Copy, Default)]
struct Answers {
    judged: Set,
    failed: Set,
}

/// A path down an image.
#[derive(Clone, Copy)]
struct ImagePath {
    observation: Observation,
    view: View,
    seen: Option<SeenAction>,
}

/// How far a walk of an image came.
#[derive(Default)]
struct Walked {
    failed: Set,
    skipped: Set,
}

pub struct SetChecker<'a> {
    run: &'a Run,
    viewer: Viewer<'a>,
    answers: IndexMap<(LogId, Observation), Answers, FixedState>,
    is_pausing: bool,
    /// The worlds on fair cycles that fail, once they are known. They have no fault left.
    pub on_cycles: Worlds,
    /// The first failure met, which need not be the nearest.
    pub failure: Option<Failure>,
}

impl<'a> SetChecker<'a> {
    pub fn new(env: &'a Environment<'a>) -> Self {
        Self {
            run: env.run,
            viewer: Viewer::new(env),
            answers: IndexMap::default(),
            is_pausing: false,
            on_cycles: Worlds::default(),
            failure: None,
        }
    }

    /// A witness's depth is 0 until it is measured.
    pub fn findings(&mut self) -> &mut Findings {
        &mut self.viewer.checker.findings
    }

    pub fn roots(&mut self) -> impl Iterator<Item = &mut Set> {
        let answers = self.answers.values_mut();
        let answers = answers.flat_map(|answers| [&mut answers.judged, &mut answers.failed]);
        answers.chain(self.on_cycles.roots())
    }

    fn observations(&self, sets: &Sets) -> Vec<Observation> {
        let mut observations = Vec::new();
        if self.run.checks(PropertyKind::Invariant) || self.run.checks(PropertyKind::Witness) {
            observations.push(Observation::Views);
        }
        if self.run.checks(PropertyKind::Quiescent) {
            observations.push(Observation::QuiescentViews);
        }
        if self.run.checks(PropertyKind::Eventually) {
            observations.push(Observation::StoppedViews);
        }
        if self.run.checks(PropertyKind::Action) {
            observations.extend((0..self.run.nodes() as u8).map(Observation::OwnActions));
            for (src, dst) in sets.encoding.order.channels() {
                let (src, dst) = (src as u8, dst as u8);
                observations.push(Observation::MessageActions { src, dst });
            }
        }
        observations
    }

    /// Pauses at the first failure of the search, so that the caller can change its plan.
    pub fn check(&mut self, sets: &mut Sets, slice: Slice, set: Set) -> Result<Failing, Paused> {
        self.ask(sets, slice, set, &self.observations(sets))
    }

    /// Checks the engine's rules and the invariants alone, which is much cheaper.
    pub fn check_views(
        &mut self,
        sets: &mut Sets,
        slice: Slice,
        set: Set,
    ) -> Result<Failing, Paused> {
        self.ask(sets, slice, set, &[Observation::Views])
    }

    fn ask(
        &mut self,
        sets: &mut Sets,
        slice: Slice,
        set: Set,
        observations: &[Observation],
    ) -> Result<Failing, Paused> {
        sets.start_task()?;
        let mut failing = Failing::default();
        let Some((log, mode)) = sets.encoding.log_and_mode(slice) else {
            failing.on_entry = set;
            return Ok(failing);
        };
        let load = sets.heaviest_load(0, set.node);
        if let Err(why) = sets.encoding.env.channels.check_cap(load) {
            sets.encoding.broken.get_or_insert(why);
            failing.on_entry = sets.overloaded(set);
        }
        if !self.on_cycles.0.is_empty() {
            let on_cycles = self.on_cycles.get(sets.encoding.without_faults(slice));
            failing.on_expansion = sets.among(set, on_cycles);
        }
        for &observation in observations {
            let projection = Projection::new(sets, observation, mode);
            let image = sets.image(projection, 0, set);
            let failed = self.judge(sets, log, observation, image)?;
            let sources = sets.sources(projection, 0, set, failed);
            let worlds = match observation {
                Observation::Views => &mut failing.on_entry,
                _ => &mut failing.on_expansion,
            };
            *worlds = sets.forest.union(*worlds, sources);
        }
        Ok(failing)
    }

    /// Judges what is new in an image, and returns all that has ever failed.
    fn judge(
        &mut self,
        sets: &mut Sets,
        log: LogId,
        observation: Observation,
        image: Set,
    ) -> Result<Set, Paused> {
        let mut answers = *self.answers.entry((log, observation)).or_default();
        let new = sets.forest.minus(image, answers.judged);
        if new.is_empty() {
            return Ok(answers.failed);
        }
        let mut path = ImagePath {
            observation,
            view: View {
                log,
                ..View::default()
            },
            seen: None,
        };
        self.is_pausing = false;
        let walked = self.walk(sets, &mut path, 0, new.node);
        let judged = sets.forest.minus(new, walked.skipped);
        answers.judged = sets.forest.union(answers.judged, judged);
        answers.failed = sets.forest.union(answers.failed, walked.failed);
        self.answers.insert((log, observation), answers);
        match self.is_pausing {
            true => Err(Paused),
            false => Ok(answers.failed),
        }
    }

    fn walk(&mut self, sets: &mut Sets, path: &mut ImagePath, rank: usize, image: u32) -> Walked {
        let Some(&node) = sets.encoding.order.nodes.get(rank) else {
            return self.judge_view(sets, path, image);
        };
        let (mut places, mut skipped) = (sets.forest.places(image), None);
        let start = sets.forest.begin();
        while !self.is_pausing
            && let Some(place) = places.next()
        {
            let edge = sets.forest.edge(place);
            let mut visible = edge.value;
            if path.observation.actor() == Some(node) {
                visible = path.seen.insert(sets.encoding.seen(edge.value)).visible[0];
            }
            path.view.visible[node] = sets.encoding.visible_id(node, visible);
            let below = self.walk(sets, path, rank + 1, edge.rest.node);
            sets.forest.push(edge.value, below.failed);
            skipped = self.is_pausing.then_some((edge.value, below.skipped));
        }
        let mut walked = Walked::default();
        if sets.forest.begin() != start {
            walked.failed = sets.forest.finish(start);
        }
        if let Some((value, rest)) = skipped {
            sets.forest.push(value, rest);
            for place in places {
                let edge = sets.forest.edge(place);
                sets.forest.push(edge.value, edge.rest);
            }
            walked.skipped = sets.forest.finish(start);
        }
        walked
    }

    /// Judges the view at the end of a path, with each network index in `floor`.
    fn judge_view(&mut self, sets: &mut Sets, path: &ImagePath, floor: u32) -> Walked {
        let mut checker = self.viewer.show(&path.view, false);
        let acted = path.observation.actor().zip(path.seen);
        if let Some((node, seen)) = acted {
            // A step that breaks a rule has no world after it to judge.
            let Some(log) = sets.encoding.appended(path.view.log, seen.append) else {
                return Walked::default();
            };
            let mut after = path.view;
            after.log = log;
            after.visible[node] = sets.encoding.visible_id(node, seen.visible[1]);
            if self.run.has_history() {
                let action = Action::new(seen.kind, node, seen.operand, 0);
                let Ok(log) = self.viewer.log_after(&path.view, action, &after) else {
                    return Walked::default();
                };
                after.log = log;
            }
            checker = self.viewer.show(&after, true);
        }
        sets.meter.charge(VIEW_COST);
        let (start, mut is_first_failure) = (sets.forest.begin(), false);
        for place in sets.forest.visit(floor) {
            let index = sets.forest.edge(place).value;
            let verdict = match acted {
                Some((node, seen)) => {
                    checker.step(Action::new(seen.kind, node, seen.operand, index))
                }
                None if path.observation == Observation::Views => checker.enter(Moment::default()),
                None if path.observation == Observation::StoppedViews => checker.stop(),
                None => checker.rest(),
            };
            if let Err(failure) = verdict {
                let was_call_broken = failure.kind() == PropertyKind::Engine;
                is_first_failure |= self.failure.is_none();
                self.failure.get_or_insert(failure);
                sets.forest.push(index, Set::END);
                sets.meter.charge(FAILED_CALL * u64::from(was_call_broken));
            }
        }
        self.is_pausing = is_first_failure || sets.go_on().is_err();
        Walked {
            failed: match sets.forest.begin() == start {
                true => Set::EMPTY,
                false => sets.forest.finish(start),
            },
            skipped: Set::EMPTY,
        }
    }

    /// Lowers the depth of each witness that was seen to that of the nearest world of `set` that
    /// satisfies it. The set must have true distances.
    pub fn measure_witnesses(&mut self, sets: &mut Sets, slice: Slice, set: Set, to: &mut [u32]) {
        if let Some((log, mode)) = sets.encoding.log_and_mode(slice)
            && to.iter().any(|&depth| depth > set.weight + 1)
        {
            let projection = Projection::new(sets, Observation::Views, mode);
            let views = sets.image(projection, 0, set);
            let view = View {
                log,
                ..View::default()
            };
            self.lower_depths(sets, view, 0, views, to);
        }
    }

    fn lower_depths(&mut self, sets: &Sets, mut view: View, rank: usize, set: Set, to: &mut [u32]) {
        let depth = set.weight + 1;
        if to.iter().all(|&least| least <= depth) {
            return;
        }
        let Some(&node) = sets.encoding.order.nodes.get(rank) else {
            let checker = self.viewer.show(&view, false);
            for (least, witness) in to
                .iter_mut()
                .zip(self.run.properties_of(PropertyKind::Witness))
            {
                if depth < *least && checker.holds(witness).unwrap_or(false) {
                    *least = depth;
                }
            }
            return;
        };
        for place in sets.forest.visit(set.node) {
            let edge = sets.forest.edge(place);
            view.visible[node] = sets.encoding.visible_id(node, edge.value);
            self.lower_depths(sets, view, rank + 1, edge.rest.plus(set.weight), to);
        }
    }
}
