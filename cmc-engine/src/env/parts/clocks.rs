//! Zones, and what actions do to them.

use bytemuck::{Pod, Zeroable};

use crate::Zone;
use crate::store::{Lists, ids};

ids! {
    /// The default has no timers.
    ZoneId,
    /// What one action does to the timers that have durations, all at one moment. The default is nothing.
    ClockOpsId,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ClockOp {
    /// The node, and the timer's number.
    timer: [u8; 2],
    fires: u16,
    /// With 0, the timer is removed.
    duration: u32,
}

impl ClockOp {
    pub fn fire(node: usize, timer: u8) -> Self {
        Self {
            fires: 1,
            ..Self::set(node, timer, 0)
        }
    }

    /// The same, on another node's timer.
    pub fn at(self, node: u8) -> Self {
        let timer = [node, self.timer[1]];
        Self { timer, ..self }
    }

    pub fn set(node: usize, timer: u8, duration: u32) -> Self {
        Self {
            timer: [node as u8, timer],
            fires: 0,
            duration,
        }
    }
}

pub struct Clocks {
    zones: Lists<ZoneId>,
    pub ops: Lists<ClockOpsId, ClockOp>,
    drift: u16,
}

impl Clocks {
    pub fn new(drift: u16) -> Self {
        Self {
            zones: Lists::default(),
            ops: Lists::default(),
            drift,
        }
    }

    pub fn zone(&self, zone: ZoneId) -> Zone {
        Zone::of_words(self.zones.get(zone))
    }

    pub fn intern(&self, zone: &Zone) -> ZoneId {
        self.zones.intern(&zone.to_words())
    }

    /// The zone after an action. Not cached.
    pub fn after(&self, zone: ZoneId, ops: ClockOpsId) -> ZoneId {
        if ops == ClockOpsId::default() {
            return zone;
        }
        let mut zone = self.zone(zone);
        for op in self.ops.get(ops) {
            match (op.fires, op.duration) {
                (1, _) => zone.fire(op.timer),
                (_, 0) => zone.cancel(op.timer),
                (_, duration) => zone.set(op.timer, Zone::span(duration, self.drift)),
            }
        }
        zone.let_time_pass();
        self.intern(&zone)
    }
}
