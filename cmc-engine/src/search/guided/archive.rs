//! The states that walks have reached, what is still untried at each, and how to get back there.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use hashbrown::{HashMap, HashSet};

use super::Random;
use crate::Action;
use crate::check::View;
use crate::space::World;
use crate::store::Id;

/// Past this many states, or actions that lead to them, the search starts afresh.
const CAPACITY: usize = 1 << 18;

/// What was new about a state when it was found. The less it takes to show, the rarer it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum News {
    /// One node's state, with these faults used and these replies given.
    Node,
    /// Likewise, the states of two nodes together.
    Pair,
    /// One node with all that is pending at it.
    Cell,
    /// The states of all nodes together.
    View,
    /// Only the whole world.
    World,
}

/// A state that has been reached.
struct Place {
    world: World,
    /// The last action of the way there, in the trail.
    last: u32,
    steps: u32,
    /// Where its actions are in `tried`, and how many of them are not yet.
    actions: Range<usize>,
    untried: usize,
}

pub struct Archive {
    cells: usize,
    places: Vec<Place>,
    numbers: HashMap<World, usize, FixedState>,
    /// Hashes of the parts of worlds that have been seen.
    sights: HashSet<u64, FixedState>,
    /// For each kind of [`News`], the places that may still have an untried action.
    open: [Vec<usize>; News::World as usize + 1],
    tried: Vec<bool>,
    /// A tree of actions: each with the position of the one before it. The first is no action.
    trail: Vec<(u32, Action)>,
    /// The current behaviour: its part in the trail, the actions since, and its length.
    last: u32,
    recent: Vec<Action>,
    steps: usize,
}

impl Archive {
    pub fn new(cells: usize) -> Self {
        Self {
            cells,
            places: Vec::new(),
            numbers: HashMap::default(),
            sights: HashSet::default(),
            open: Default::default(),
            tried: Vec::new(),
            trail: vec![(0, Action::default())],
            last: 0,
            recent: Vec::new(),
            steps: 0,
        }
    }

    pub fn is_full(&self) -> bool {
        self.places.len().max(self.trail.len() / 8) >= CAPACITY
    }

    /// Goes back to the initial state.
    pub fn start_afresh(&mut self) {
        self.recent.clear();
        (self.last, self.steps) = (0, 0);
    }

    /// Goes back to a place with an untried action, if any is left. Each kind of news is as
    /// likely as another, so a place that had a rare kind gets many more walks.
    pub fn go_back(&mut self, random: &mut Random) -> Option<World> {
        loop {
            let kinds = self.open.iter().filter(|open| !open.is_empty()).count();
            let open = self
                .open
                .iter_mut()
                .filter(|open| !open.is_empty())
                .nth(random.below(kinds))?;
            let position = random.below(open.len());
            let place = &self.places[open[position]];
            if place.untried == 0 {
                open.swap_remove(position);
                continue;
            }
            self.recent.clear();
            (self.last, self.steps) = (place.last, place.steps as usize);
            return Some(place.world);
        }
    }

    /// Notes that the current behaviour has reached a world with so many actions, and returns
    /// the place's number, with its news if it is new.
    pub fn arrive(
        &mut self,
        world: &World,
        actions: usize,
        view: impl FnOnce() -> View,
    ) -> (usize, Option<News>) {
        let number = *self.numbers.entry(*world).or_insert(self.places.len());
        if number < self.places.len() {
            return (number, None);
        }
        for action in self.recent.drain(..) {
            self.trail.push((self.last, action));
            self.last = self.trail.len() as u32 - 1;
        }
        self.places.push(Place {
            world: *world,
            last: self.last,
            steps: self.steps as u32,
            actions: self.tried.len()..self.tried.len() + actions,
            untried: actions,
        });
        self.tried.resize(self.tried.len() + actions, false);
        let news = self.news(world, &view());
        self.open[news as usize].push(number);
        (number, Some(news))
    }

    /// Which of a place's actions have been taken, unless all have.
    pub fn tried(&self, place: usize) -> Option<&[bool]> {
        let place = &self.places[place];
        (place.untried > 0).then(|| &self.tried[place.actions.clone()])
    }

    pub fn mark_tried(&mut self, place: usize, position: usize) {
        let place = &mut self.places[place];
        place.untried -= 1;
        self.tried[place.actions.start + position] = true;
    }

    pub fn take(&mut self, action: Action) {
        self.recent.push(action);
        self.steps += 1;
    }

    /// The number of actions in the current behaviour.
    pub fn steps(&self) -> usize {
        self.steps
    }

    pub fn behaviour(&self) -> Vec<Action> {
        let earlier = |&at: &u32| Some(self.trail[at as usize].0);
        let positions = std::iter::successors(Some(self.last), earlier).take_while(|&at| at != 0);
        let mut actions: Vec<_> = positions.map(|at| self.trail[at as usize].1).collect();
        actions.reverse();
        actions.extend(&self.recent);
        actions
    }

    fn news(&mut self, world: &World, view: &View) -> News {
        let mut rarest = News::World;
        let mut sight = |news: News, parts: &[u32]| {
            let is_new = self
                .sights
                .insert(FixedState::default().hash_one((news, parts)));
            rarest = if is_new { rarest.min(news) } else { rarest };
            is_new
        };
        let (global, fields) = (world.global.number(), &world.fields()[1..=self.cells]);
        for (node, &cell) in (0..).zip(fields) {
            sight(News::Cell, &[node, cell]);
        }
        let cells = bytemuck::cast(view.visible);
        if sight(News::View, World { cells, ..*world }.fields()) {
            let states = (0..).zip(view.visible.map(Id::number)).take(self.cells);
            for (node, state) in states.clone() {
                sight(News::Node, &[global, node, state]);
                for (other, other_state) in states.clone().take(node as usize) {
                    sight(News::Pair, &[global, node, state, other, other_state]);
                }
            }
        }
        rarest
    }
}
