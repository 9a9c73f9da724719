//! Time in whole ticks: every way in which the armed timers could stand, one by one.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// A node and one of its timers.
type Timer = (usize, u8);

/// Each possibility gives the ticks until each timer fires.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clocks(Rc<BTreeSet<BTreeMap<Timer, u8>>>);

impl Hash for Clocks {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.0.len(), self.0.last()).hash(hasher);
    }
}

impl Default for Clocks {
    fn default() -> Self {
        Self(Rc::new([BTreeMap::new()].into()))
    }
}

impl Clocks {
    pub fn has(&self, timer: Timer) -> bool {
        self.0.first().is_some_and(|it| it.contains_key(&timer))
    }

    pub fn is_due(&self, timer: Timer) -> bool {
        self.0.iter().any(|it| it.get(&timer) == Some(&0))
    }

    fn replace_each<I: IntoIterator<Item = BTreeMap<Timer, u8>>>(
        &mut self,
        by: impl FnMut(BTreeMap<Timer, u8>) -> I,
    ) {
        self.0 = Rc::new(self.0.iter().cloned().flat_map(by).collect());
    }

    /// The drifts are those for which a timer's limits are few ticks.
    pub fn set(&mut self, timer: Timer, duration: u8, drift: u16) {
        let (fast, slow) = match drift {
            0 => (1, 1),
            200 => (2, 3),
            500 => (1, 3),
            _ => unreachable!("no other drift is drawn"),
        };
        self.replace_each(|old| {
            (duration * fast..=duration * slow)
                .map(move |ticks| old.clone().into_iter().chain([(timer, ticks)]).collect())
        });
    }

    pub fn cancel(&mut self, timer: Timer) {
        if self.has(timer) {
            self.replace_each(|mut it| it.remove(&timer).map(|_| it));
        }
    }

    pub fn fire(&mut self, timer: Timer) {
        self.replace_each(|mut it| (it.remove(&timer) == Some(0)).then_some(it));
    }

    pub fn rename(&mut self, name: impl Fn(usize) -> usize) {
        let rename = |((node, timer), ticks)| ((name(node), timer), ticks);
        self.replace_each(|it| [it.into_iter().map(rename).collect()]);
    }

    pub fn tick_any_number_of_times(&mut self) {
        let (all, mut open) = (Rc::make_mut(&mut self.0), Vec::new());
        open.extend(all.iter().cloned());
        while let Some(now) = open.pop() {
            let later = now
                .iter()
                .map(|(&timer, left)| Some((timer, left.checked_sub(1)?)));
            let later: Option<BTreeMap<_, _>> = later.collect();
            open.extend(later.filter(|it| all.insert(it.clone())));
        }
    }
}
