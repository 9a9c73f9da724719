//! The *global* part of a world, which belongs to no node: the budgets left, and the log.

use std::fmt;

use bytemuck::{cast_slice, cast_slice_mut};
use smallvec::SmallVec;

use super::parts::{LogId, Logs, bits};
use super::rule::Quota;
use super::transition::{Change, Cost};
use crate::failure::Broken;
use crate::store::{Id, Records, ids};
use crate::{ActionKind, Allowance, Budgets, PropertyKind, Run};

/// The words of a record before the budgets left: its log, its mode and its faultless form.
const HEADER: usize = 3;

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

/// The set of costs that a world can still pay. It is all that the global part has to say of which
/// actions are enabled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode(pub u32);

impl Mode {
    #[inline]
    pub fn allows(self, cost: Cost) -> bool {
        self.0 >> cost.0 & 1 != 0
    }

    pub fn costs(self) -> impl Iterator<Item = Cost> {
        bits(self.0).map(Cost)
    }
}

pub struct Globals {
    budgets: Budgets,
    /// The one that pays for `Cost(n)` is at position n - 1.
    pub allowances: Vec<Allowance>,
    has_fair_runs: bool,
    records: Records<GlobalId>,
    /// The first is that in which only free actions are allowed.
    modes: Records<ModeId>,
}

impl Globals {
    pub fn new(run: &Run) -> Self {
        let (allowances, modes) = (allowances(run.budgets()), Records::new(1));
        modes.intern(&[1 << Cost::FREE.0]);
        Self {
            budgets: *run.budgets(),
            has_fair_runs: run.checks(PropertyKind::Eventually),
            records: Records::new(HEADER + allowances.len().div_ceil(4)),
            allowances,
            modes,
        }
    }

    pub fn cost(&self, kind: ActionKind, operand: u8) -> Cost {
        allowance(&self.budgets, kind, operand).map_or(Cost::FREE, |wanted| {
            let position = self.allowances.iter().position(|it| *it == wanted);
            position.map_or(Cost::NEVER, |position| Cost(position as u8 + 1))
        })
    }

    pub fn initial(&self) -> GlobalId {
        let left = Vec::from_iter(self.allowances.iter().map(|it| it.amount));
        self.intern(LogId::default(), &left)
    }

    /// `left` has an amount for each allowance.
    pub fn intern(&self, log: LogId, left: &[u8]) -> GlobalId {
        let paid = (1..).zip(left).filter(|&(_, &left)| left != 0);
        let mode = paid.fold(1 << Cost::FREE.0, |mode, (cost, _)| mode | 1 << cost);
        let keep = |(it, &left): (&Allowance, _)| if it.kind.is_fault() { 0 } else { left };
        let faultless = Vec::from_iter(self.allowances.iter().zip(left).map(keep));
        let faultless =
            (self.has_fair_runs && faultless != left).then(|| self.intern(log, &faultless));

        let mut words = SmallVec::<[u32; 12]>::from_elem(0, HEADER + left.len().div_ceil(4));
        words[0] = log.number();
        words[1] = self.modes.intern(&[mode]).number();
        words[2] = faultless.map_or(0, |it| it.number() + 1);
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
        Mode(self.modes.get(mode)[0])
    }

    /// The same with no fault left, from which a fair run starts.
    #[inline]
    pub fn without_faults(&self, global: GlobalId) -> GlobalId {
        (self.records.get(global)[2].checked_sub(1)).map_or(global, GlobalId::of)
    }

    /// The amount left of each allowance.
    pub fn left(&self, global: GlobalId) -> &[u8] {
        &cast_slice(&self.records.get(global)[HEADER..])[..self.allowances.len()]
    }

    /// The global part after a change that its mode allows. Not cached.
    pub fn after(&self, global: GlobalId, change: Change, logs: &Logs) -> Result<GlobalId, Broken> {
        let mut left = self.left(global).to_vec();
        if let Some(position) = change.cost.0.checked_sub(1) {
            left[usize::from(position)] -= 1;
        }
        Ok(self.intern(
            logs.appended(self.log_and_mode(global).0, change.append)?,
            &left,
        ))
    }
}
