//! Follows the timers that have durations, and finds a time for each step.
//!
//! The search keeps only what is known of the deadlines. Each timer of one behaviour bounds the time
//! between two of its steps, and the earliest times that keep all those bounds are the ones shown.

use std::collections::BTreeMap;

use cmc_engine::{Output, Snapshot, Zone};

/// A timer that is running.
#[derive(Clone, Copy)]
pub(super) struct Timer {
    /// The step that set it.
    pub start: usize,
    pub duration: u32,
}

/// A timer that was still running just before the step `end`.
struct Span {
    timer: Timer,
    end: usize,
    /// Whether that step is its firing.
    fired: bool,
}

pub(super) struct Clocks {
    drift: u16,
    /// By node and number.
    running: BTreeMap<(usize, u8), Timer>,
    spans: Vec<Span>,
}

impl Clocks {
    /// With the timers that the nodes set when they start.
    pub fn new(drift: u16, initial: &Snapshot) -> Self {
        let [_, most_for_one] = Zone::span(1, drift);
        let running = initial.zone.timers().map(|([node, number], most)| {
            let duration = (most / most_for_one) as u32;
            ((node.into(), number), Timer { start: 0, duration })
        });
        Self {
            drift,
            running: running.collect(),
            spans: Vec::new(),
        }
    }

    /// A node's timers, each with its number.
    pub fn running_at(&self, node: usize) -> impl Iterator<Item = (u8, Timer)> {
        let own = self.running.range((node, 0)..(node + 1, 0));
        own.map(|(&(_, number), &timer)| (number, timer))
    }

    /// Notes that a timer fires, and returns it if it had a duration.
    pub fn fire(&mut self, step: usize, node: usize, number: u8) -> Option<Timer> {
        self.stop(step, (node, number), true)
    }

    /// Notes what a step has done to its node's timers, of which `timed` are running afterwards.
    pub fn update(&mut self, step: usize, node: usize, outputs: &[Output], timed: u16) {
        for output in outputs {
            if let &Output::SetTimer(number, duration @ 1..) = output {
                self.stop(step, (node, number), false);
                self.running.insert(
                    (node, number),
                    Timer {
                        start: step,
                        duration,
                    },
                );
            }
        }
        for number in (0..u16::BITS as u8).filter(|number| timed >> number & 1 == 0) {
            self.stop(step, (node, number), false);
        }
    }

    fn stop(&mut self, end: usize, key: (usize, u8), fired: bool) -> Option<Timer> {
        let timer = self.running.remove(&key)?;
        self.spans.push(Span { timer, end, fired });
        Some(timer)
    }

    /// The time of each step in the core's own unit, or nothing if no timer had a duration.
    pub fn times(mut self, steps: usize) -> Vec<String> {
        for key in Vec::from_iter(self.running.keys().copied()) {
            self.stop(steps - 1, key, false);
        }
        if self.spans.is_empty() {
            return Vec::new();
        }
        let mut times = vec![0; steps];
        // Bellman and Ford's rounds. A longest path takes each span at most once.
        for _ in 0..=self.spans.len() {
            let before = times.clone();
            self.delay(&mut times);
            if times == before {
                break;
            }
        }
        let unit = (1e6 - f64::from(self.drift).powi(2)) / 1e3;
        let show = |time: i64| {
            let text = format!("{:.3}", time as f64 / unit);
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        };
        times.into_iter().map(show).collect()
    }

    /// Makes steps later, as far as each bound needs given the times so far.
    fn delay(&self, times: &mut [i64]) {
        let bounds = |span: &Span| Zone::span(span.timer.duration, self.drift);
        for span in self.spans.iter().rev() {
            let start = span.timer.start;
            times[start] = times[start].max(times[span.end] - bounds(span)[1]);
        }
        let mut firings = self.spans.iter().filter(|span| span.fired).peekable();
        for step in 1..times.len() {
            times[step] = times[step].max(times[step - 1]);
            if let Some(span) = firings.next_if(|span| span.end == step) {
                times[step] = times[step].max(times[span.timer.start] + bounds(span)[0]);
            }
        }
    }
}
