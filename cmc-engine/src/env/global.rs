//! The *global* part of a world, which belongs to no node: the budgets left, the log and the zone.

use std::fmt;

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::SmallVec;

use super::parts::{BodyId, Clocks, LogId, Logs, ZoneId, bits};
use super::rule::Quota;
use super::transition::{Change, Cost};
use crate::failure::Broken;
use crate::store::{Id, Records, ids};
use crate::{ActionKind, Allowance, Budgets, Run};

/// The words of a record before the budgets left: its log, its mode, its faultless form and its zone.
const HEADER: usize = 4;

ids!(GlobalId, ModeId);

/// The allowance that an action draws on, unless it is free.
pub fn allowance(budgets: &Budgets, kind: ActionKind, operand: u8) -> Option<Allowance> {
    let (operand, amount) = match (kind.rule().budget.as_ref()?.quota)(budgets, operand) {
        Quota::Unlimited => return None,
        Quota::Shared(amount) => (None, amount),
        Quota::Own(amount) => (Some(operand), amount),
    };
    Some(Allowance {
        kind,
        operand,
        amount,
    })
}

/// Each allowance that some budgets give, but for those of no action at all.
pub fn allowances(budgets: &Budgets) -> Vec<Allowance> {
    let of_kind = |&kind: &ActionKind| {
        (0..kind.rule().operands()).filter_map(move |it| allowance(budgets, kind, it as u8))
    };
    let mut all = Vec::from_iter(ActionKind::ALL.iter().flat_map(of_kind));
    all.dedup();
    all.retain(|it| it.amount != 0);
    all
}

/// As in "2 drops".
impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let nouns = self.kind.nouns().unwrap_or_default();
        write!(
            f,
            "{} {}",
            self.amount,
            nouns[usize::from(self.amount != 1)]
        )?;
        (self.operand).map_or(Ok(()), |timer| write!(f, " of timer {timer}"))
    }
}

/// The set of costs that a world allows. It is all that the global part has to say of which actions
/// are enabled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode([u32; 8]);

impl Mode {
    #[inline]
    pub fn allows(&self, cost: Cost) -> bool {
        self.0[usize::from(cost.0 / 32)] >> (cost.0 % 32) & 1 != 0
    }

    pub fn costs(self) -> impl Iterator<Item = Cost> {
        (0..8).flat_map(move |word| {
            bits(self.0[usize::from(word)]).map(move |bit| Cost(word * 32 + bit))
        })
    }
}

impl FromIterator<Cost> for Mode {
    fn from_iter<T: IntoIterator<Item = Cost>>(costs: T) -> Self {
        let mut mode = Self::default();
        costs
            .into_iter()
            .for_each(|it| mode.0[usize::from(it.0 / 32)] |= 1 << (it.0 % 32));
        mode
    }
}

pub struct Globals {
    budgets: Budgets,
    /// The one that pays for `Cost(n)` is at position n - 1.
    pub allowances: Vec<Allowance>,
    pub clocks: Clocks,
    judges_liveness: bool,
    records: Records<GlobalId>,
    /// The first is that in which only free actions are allowed.
    modes: Records<ModeId>,
}

impl Globals {
    pub fn new(run: &Run) -> Self {
        let free = Mode::from_iter([Cost::FREE]).0;
        let (allowances, modes) = (allowances(run.budgets()), Records::new(free.len()));
        modes.intern(&free);
        Self {
            budgets: *run.budgets(),
            judges_liveness: run.checks_cycles(),
            records: Records::new(HEADER + allowances.len().div_ceil(4)),
            clocks: Clocks::new(run.budgets().drift),
            allowances,
            modes,
        }
    }

    /// The allowance that pays for an action.
    pub fn cost(&self, kind: ActionKind, operand: u8) -> Cost {
        allowance(&self.budgets, kind, operand).map_or(Cost::FREE, |wanted| {
            let position = self.allowances.iter().position(|it| *it == wanted);
            position.map_or(Cost::NEVER, |position| Cost(position as u8 + 1))
        })
    }

    /// The cost without any need to be due.
    pub fn payment(&self, cost: Cost) -> Cost {
        cost.timed()
            .map_or(cost, |timer| self.cost(ActionKind::Fire, timer))
    }

    /// The positions of the allowances that a cost is taken from.
    fn spent(&self, cost: Cost) -> impl Iterator<Item = usize> {
        let position = |cost: Cost| Some(usize::from(cost.0.checked_sub(1)?));
        std::iter::successors(position(self.payment(cost)), move |&it| {
            position(self.cost(
                self.allowances.get(it)?.kind.rule().budget.as_ref()?.also?,
                0,
            ))
        })
    }

    pub fn initial(&self, log: LogId) -> GlobalId {
        let left = Vec::from_iter(self.allowances.iter().map(|it| it.amount));
        self.intern(log, ZoneId::default(), &left)
    }

    /// `left` has an amount for each allowance.
    pub fn intern(&self, log: LogId, zone: ZoneId, left: &[u8]) -> GlobalId {
        let times = self.clocks.zone(zone);
        let costs = (0..=left.len() as u8)
            .map(Cost)
            .chain(times.due().map(Cost::of_timed));
        let mode = Mode::from_iter(
            costs.filter(|&cost| self.spent(cost).all(|it| left.get(it) > Some(&0))),
        );
        let keep = |(it, &left): (&Allowance, _)| if it.kind.is_fault() { 0 } else { left };
        let faultless = SmallVec::<[u8; 32]>::from_iter(self.allowances.iter().zip(left).map(keep));
        let faultless = (self.judges_liveness && *faultless != *left)
            .then(|| self.intern(log, zone, &faultless));

        let mut words = SmallVec::<[u32; 12]>::from_elem(0, HEADER + left.len().div_ceil(4));
        words[0] = log.number();
        words[1] = self.modes.intern(&mode.0).number();
        words[2] = faultless.map_or(0, |it| it.number() + 1);
        words[3] = zone.number();
        cast_slice_mut(&mut words[HEADER..])[..left.len()].copy_from_slice(left);
        self.records.intern(&words)
    }

    #[inline(always)]
    pub fn log_and_mode(&self, global: GlobalId) -> (LogId, ModeId) {
        let words = self.records.get(global);
        (LogId::of(words[0]), ModeId::of(words[1]))
    }

    #[inline]
    pub fn mode(&self, mode: ModeId) -> Mode {
        Mode(self.modes.get(mode).try_into().expect("it was a mode"))
    }

    /// The same with no fault left, which is how liveness is judged.
    #[inline]
    pub fn without_faults(&self, global: GlobalId) -> GlobalId {
        (self.records.get(global)[2].checked_sub(1)).map_or(global, GlobalId::of)
    }

    pub fn zone(&self, global: GlobalId) -> ZoneId {
        ZoneId::of(self.records.get(global)[3])
    }

    /// The amount left of each allowance.
    pub fn left(&self, global: GlobalId) -> &[u8] {
        &cast_slice(&self.records.get(global)[HEADER..])[..self.allowances.len()]
    }

    pub fn with_log(&self, global: GlobalId, log: LogId) -> GlobalId {
        self.intern(log, self.zone(global), self.left(global))
    }

    /// A *stage* is a global part but for its zone and its history. Budgets are only spent and the
    /// rest of the log only grows, so no behaviour comes back to a stage that it has left.
    pub fn stage(&self, global: GlobalId, logs: &Logs) -> GlobalId {
        let log = logs.with_history(self.log_and_mode(global).0, BodyId::default());
        self.intern(log, ZoneId::default(), self.left(global))
    }

    /// The global part after a change that its mode allows, with the same history. Not cached.
    pub fn after(&self, global: GlobalId, change: Change, logs: &Logs) -> Result<GlobalId, Broken> {
        let mut left = SmallVec::<[u8; 32]>::from_slice(self.left(global));
        self.spent(change.cost)
            .for_each(|position| left[position] -= 1);
        let log = logs.appended(self.log_and_mode(global).0, change.append)?;
        Ok(self.intern(
            log,
            self.clocks.after(self.zone(global), change.clocks),
            &left,
        ))
    }
}
