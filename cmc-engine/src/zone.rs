//! A *zone* is all that is known of when the armed timers that have durations will fire.
//!
//! It is a state class of Berthomieu and Diaz ("Modeling and Verification of Time Dependent Systems
//! Using Time Petri Nets", 1991): a matrix of bounds on the differences between the present and the
//! timers' deadlines. Each bound is as tight as the others allow, so equal sets have equal matrices.
//! The present is any moment up to the first deadline, so only a timer's own actions change a zone.

use serde::{Deserialize, Serialize};

/// Stands for no bound, and can be added to itself.
const UNBOUNDED: i64 = i64::MAX / 4;

/// When the armed timers that have durations can fire.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Zone {
    /// Each as its node and its number, in order.
    timers: Vec<[u8; 2]>,
    /// The most by which each moment is after each other. The present is first, if there are timers.
    bounds: Vec<Vec<i64>>,
}

impl Zone {
    /// The least and the most time that a duration takes, in a unit that makes both whole numbers.
    /// The core's own unit is (1000 - drift) × (1000 + drift) / 1000 of those.
    pub fn span(duration: u32, drift: u16) -> [i64; 2] {
        [-1, 1].map(|sign| i64::from(duration) * (1000 + sign * i64::from(drift)))
    }

    /// Each timer, as its node and its number, with the most time that it has left.
    pub fn timers(&self) -> impl Iterator<Item = ([u8; 2], i64)> {
        (1..)
            .zip(&self.timers)
            .map(|(moment, &timer)| (timer, self.bounds[moment][0]))
    }

    /// The timers that can be the next to fire.
    pub(crate) fn due(&self) -> impl Iterator<Item = [u8; 2]> {
        let moments = (1..).zip(&self.timers);
        moments
            .filter(|&(moment, _)| self.bounds[0][moment] == 0)
            .map(|(_, &timer)| timer)
    }

    /// Makes the present the deadline of a timer that is due, and removes it.
    pub(crate) fn fire(&mut self, timer: [u8; 2]) {
        if let Ok(position) = self.timers.binary_search(&timer) {
            self.bounds[position + 1][0] = 0;
            self.tighten();
            self.cancel(timer);
        }
    }

    pub(crate) fn cancel(&mut self, timer: [u8; 2]) {
        if let Ok(position) = self.timers.binary_search(&timer) {
            self.timers.remove(position);
            self.bounds.remove(position + 1);
            self.bounds
                .iter_mut()
                .for_each(|row| _ = row.remove(position + 1));
        }
    }

    pub(crate) fn set(&mut self, timer: [u8; 2], [least, most]: [i64; 2]) {
        self.cancel(timer);
        if self.timers.is_empty() {
            self.bounds = vec![vec![0]];
        }
        let moment = self.timers.partition_point(|&it| it < timer) + 1;
        self.timers.insert(moment - 1, timer);
        self.bounds
            .iter_mut()
            .for_each(|row| row.insert(moment, UNBOUNDED));
        self.bounds
            .insert(moment, vec![UNBOUNDED; self.timers.len() + 1]);
        (
            self.bounds[moment][moment],
            self.bounds[moment][0],
            self.bounds[0][moment],
        ) = (0, most, -least);
        self.tighten();
    }

    /// Lets the present be any later moment, up to the first deadline.
    pub(crate) fn let_time_pass(&mut self) {
        match self.timers.is_empty() {
            true => self.bounds.clear(),
            false => self.bounds[0].fill(0),
        }
        self.tighten();
    }

    /// The same with each node's name replaced by the one in `to`.
    pub(crate) fn renamed(&self, to: &[u8]) -> Self {
        let rename = |&[node, timer]: &[u8; 2]| [to[usize::from(node)], timer];
        let mut timers = Vec::from_iter(self.timers.iter().map(rename).zip(1..));
        timers.sort_unstable();
        let present = (!timers.is_empty()).then_some(0);
        let moments = || present.into_iter().chain(timers.iter().map(|it| it.1));
        let row = |later: usize| moments().map(|it| self.bounds[later][it]).collect();
        Self {
            timers: timers.iter().map(|it| it.0).collect(),
            bounds: moments().map(row).collect(),
        }
    }

    /// Floyd and Warshall's shortest paths.
    fn tighten(&mut self) {
        let (bounds, moments) = (&mut self.bounds, 0..self.timers.len() + 1);
        for via in 0..bounds.len() {
            for later in moments.clone() {
                for earlier in moments.clone() {
                    bounds[later][earlier] =
                        bounds[later][earlier].min(bounds[later][via] + bounds[via][earlier]);
                }
            }
        }
    }

    pub(crate) fn to_words(&self) -> Vec<u32> {
        let count = (!self.timers.is_empty()).then_some(self.timers.len() as u32);
        let timers = self.timers.iter().map(|&it| u16::from_le_bytes(it).into());
        let bounds = self
            .bounds
            .iter()
            .flatten()
            .flat_map(|&it| bytemuck::cast::<_, [u32; 2]>(it));
        count.into_iter().chain(timers).chain(bounds).collect()
    }

    pub(crate) fn of_words(words: &[u32]) -> Self {
        let Some((&count, rest)) = words.split_first() else {
            return Self::default();
        };
        let (timers, bounds) = rest.split_at(count as usize);
        let rows = bounds.as_chunks::<2>().0.chunks(timers.len() + 1);
        Self {
            timers: timers.iter().map(|&it| (it as u16).to_le_bytes()).collect(),
            bounds: rows
                .map(|row| row.iter().map(|&it| bytemuck::cast(it)).collect())
                .collect(),
        }
    }
}
