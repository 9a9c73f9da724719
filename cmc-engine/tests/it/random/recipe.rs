//! The traits of one random core.

use cmc_engine::PropertyKind;

use super::{Dice, Flaw};
use crate::protocol::{Property, Shape};

const fn property(id: usize, name: &'static str, kind: PropertyKind) -> Property {
    Property { id, name, kind }
}

/// Two of each kind, since their order decides which is reported.
pub const PROPERTIES: [Property; 10] = [
    property(0, "Invariant0", PropertyKind::Invariant),
    property(1, "Invariant1", PropertyKind::Invariant),
    property(2, "Action0", PropertyKind::Action),
    property(3, "ActionByIndex", PropertyKind::Action),
    property(4, "Witness0", PropertyKind::Witness),
    property(5, "Witness1", PropertyKind::Witness),
    property(6, "Quiescent0", PropertyKind::Quiescent),
    property(7, "Quiescent1", PropertyKind::Quiescent),
    property(8, "ErrandsDone", PropertyKind::Eventually),
    property(9, "Eventually1", PropertyKind::Eventually),
];

/// What a node waits for after a request. The goal `ErrandsDone` is that none still waits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Errand {
    None,
    Timer,
    Wake,
    Flush,
    /// An answer from the next node, which faults can lose.
    Answer,
}

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub seed: u64,
    pub shape: Shape,
    /// The values that a node's visible variable takes.
    pub phases: u8,
    /// How long a chain of messages and writes a request starts.
    pub energy: u8,
    /// How many timers, wakes, resets and restarts may each start a chain, per life of a node.
    pub fuel: u8,
    /// The most outputs drawn for a step.
    pub fanout: u8,
    /// How often each kind is drawn: send, self-send, set, cancel, persist, wake, reply.
    pub weights: [u8; 7],
    /// How many different bodies there are for each energy.
    pub alphabet: u8,
    pub errand: Errand,
    /// Whether an errand must succeed twice.
    pub long_errand: bool,
    /// The odds that a message with no energy left is passed on anyway, which makes cycles.
    pub echoes: u16,
    /// The odds that a timer or waiter re-arms itself for free.
    pub rearms: u16,
    /// Whether states keep a digest of their history, so that few steps repeat.
    pub remembers: bool,
    /// The odds that a call breaks an engine rule.
    pub misbehaves: u16,
    /// The odds that a step makes a choice, and that a write blocks.
    pub chooses: u16,
    pub blocks: u16,
    /// Whether three of the timers mostly have durations.
    pub keeps_time: bool,
    /// For a core that claims symmetry.
    pub flaw: Option<Flaw>,
    /// For each property, the odds that it is false (a witness: true) of a view. 0 is never.
    pub odds: [u16; PROPERTIES.len()],
}

impl Recipe {
    pub fn new(seed: u64) -> Self {
        let dice = &mut Dice::new(("recipe", seed));
        let shape = draw_shape(dice);
        let remembers = dice.one_in(8);
        let cyclic = !remembers && dice.one_in(3);
        let mut weights = [
            dice.pick(&[3, 6, 9]),
            dice.pick(&[0, 1, 3]),
            dice.pick(&[0, 1, 2]),
            dice.pick(&[0, 1]),
            dice.pick(&[0, 2, 3]),
            dice.pick(&[0, 0, 1, 2]),
            dice.pick(&[0, 1, 3]),
        ];
        let mut errand = dice.pick(&[
            Errand::None,
            Errand::None,
            Errand::None,
            Errand::Timer,
            Errand::Timer,
            Errand::Timer,
            Errand::Wake,
            Errand::Flush,
            Errand::Answer,
        ]);
        if !shape.has_apply_persist {
            weights[4] = 0;
            errand = Errand::Timer;
        }
        let mut recipe = Self {
            chooses: 0,
            blocks: 0,
            keeps_time: false,
            flaw: None,
            seed,
            shape,
            phases: dice.pick(&[1, 2, 2, 3, 5]),
            energy: dice.pick(&[1, 2, 2, 3]),
            fuel: dice.pick(&[0, 0, 1, 1, 2]),
            fanout: dice.pick(&[1, 2, 2, 3]),
            weights,
            alphabet: dice.pick(&[1, 2, 4]),
            errand,
            long_errand: dice.one_in(3),
            echoes: if cyclic { dice.pick(&[0, 1, 1, 2]) } else { 0 },
            rearms: if cyclic { dice.pick(&[0, 1, 2]) } else { 0 },
            remembers,
            misbehaves: if dice.one_in(7) {
                dice.pick(&[30, 120])
            } else {
                0
            },
            odds: draw_odds(dice),
        };
        if !shape.direct && dice.one_in(3) {
            recipe.shape.starts = shape.nodes <= 4 && dice.one_in(2);
            recipe.blocks = dice.pick(&[0, 1, 2]);
            recipe.chooses = if recipe.misbehaves == 0 {
                dice.pick(&[0, 2, 5])
            } else {
                0
            };
        }
        if !shape.direct && shape.nodes <= 3 {
            recipe.shape.has_history = dice.one_in(8);
            recipe.keeps_time = dice.one_in(5);
            recipe.weights[2] += 4 * u8::from(recipe.keeps_time);
        }
        recipe
    }

    /// Turns it into a core of `symmetric.rs`.
    pub fn make_symmetric(&mut self, flaw: Option<Flaw>) {
        let dice = &mut Dice::new(("symmetry", self.seed));
        let classes: &[u8] = dice.pick(&[
            &[1, 1][..],
            &[1, 1, 1],
            &[0, 1, 1],
            &[1, 0, 1],
            &[0, 1, 1, 1],
            &[1, 2, 1, 2],
            &[0, 1, 1, 1, 1],
            &[1, 0, 2, 1, 2, 2],
        ]);
        let shape = &mut self.shape;
        shape.classes[..classes.len()].copy_from_slice(classes);
        let like = |node: usize| {
            let members = (0..classes.len())
                .filter(|&it| it == node || classes[it] == classes[node] && classes[it] != 0);
            members.map(|it| 1 << it).sum()
        };
        (shape.nodes, shape.clients, shape.crashable) =
            (classes.len(), like(0), like(dice.below(classes.len())));
        (shape.state_size, shape.durable_size) = (super::symmetric::STATE_SIZE, 1);
        (shape.has_apply_persist, shape.has_request_log) = (true, false);
        shape.starts &= classes.len() <= 3;
        self.keeps_time &= classes.len() <= 3;
        (self.flaw, self.energy) = (flaw, self.energy.max(2));
        // No claim of symmetry can go with a property that reads the index of a message.
        self.odds[3] = 0;
        if dice.one_in(4) {
            (self.echoes, self.rearms, self.odds[9], self.odds[7]) =
                (1, 1, dice.pick(&[0, 5]), dice.pick(&[0, 9]));
        }
        if flaw == Some(Flaw::Property) {
            self.odds[0] = 10;
        }
    }
}

fn draw_shape(dice: &mut Dice) -> Shape {
    let direct = dice.one_in(10);
    let nodes = dice.pick(&[1, 2, 2, 2, 2, 3, 3, 3, 4, 5, 6, 7, 8]);
    let nodes = if direct { 1 } else { nodes };
    let durable_size = dice.pick(&[0, 1, 1, 3, 40]);
    // Few nodes take requests or crash in a large cluster, or its space would be too large.
    let mut some_nodes = || match nodes {
        ..=3 if dice.one_in(2) => u8::MAX,
        _ => 1 << dice.below(nodes) | 1 << dice.below(nodes),
    };
    let (clients, crashable) = (some_nodes(), some_nodes());
    let (msg_max, out_max) = match dice.below(12) {
        0 => (1024, 16),
        1 => (45, 20),
        _ => (32, 16),
    };
    Shape {
        nodes,
        state_size: durable_size + dice.pick(&[6, 6, 7, 8, 13, 64, 65, 700]),
        durable_size,
        msg_max,
        out_max,
        clients,
        crashable,
        has_apply_persist: durable_size > 0 || dice.one_in(2),
        has_request_log: !direct && dice.one_in(4),
        direct,
        starts: false,
        on_heap: false,
        has_history: false,
        classes: [0; 8],
    }
}

/// Half of the cores get properties that hold. The rest get a few that rarely fail, so that
/// failures lie deep and compete to be the first.
fn draw_odds(dice: &mut Dice) -> [u16; PROPERTIES.len()] {
    let faulty = dice.one_in(2);
    PROPERTIES.map(|property| {
        let fails = faulty && dice.one_in(3);
        match property.kind {
            PropertyKind::Witness if fails => dice.pick(&[0, 50, 400]),
            PropertyKind::Witness => dice.pick(&[1, 2, 4]),
            _ if !fails => 0,
            PropertyKind::Invariant => dice.pick(&[40, 200, 1000]),
            PropertyKind::Action => dice.pick(&[150, 800, 5000]),
            _ => dice.pick(&[3, 10, 50]),
        }
    })
}
