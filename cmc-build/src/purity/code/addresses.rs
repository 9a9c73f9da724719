//! Follows constants through a function's registers and stack, to find those used as addresses.
//!
//! An address is fixed only if no part of it can be a pointer on any path. So a large offset from
//! an argument is never a fault, and an address that is loaded from the state is never found.

use std::collections::{BTreeMap, BTreeSet};

use super::convention::Convention;
use super::instruction::{
    Callee, Destination, Expression, Flow, Instruction, Memory, Operand, Register,
};
use super::values::{State, Value, is_large};
use super::{Call, Machine, Summary, fixed_address};
use crate::purity::Rule;

/// More constants than this on the stack are a table, and would make each block slow to copy.
const MAX_SLOTS: usize = 64;

struct Function<'a> {
    convention: Convention,
    instructions: &'a [Instruction],
    frame_is_exposed: bool,
    /// The index of the first instruction of each block.
    leaders: BTreeSet<usize>,
}

/// Finds a function's fixed addresses, its calls, and the arguments that it uses as pointers.
pub(super) fn follow(machine: Machine, instructions: &[Instruction]) -> Summary {
    let convention = Convention::of(machine);
    let mut function = Function {
        frame_is_exposed: instructions.iter().any(|i| convention.exposes_frame(i)),
        convention,
        instructions,
        leaders: BTreeSet::from([0]),
    };
    for (index, instruction) in instructions.iter().enumerate() {
        if !matches!(instruction.flow, Flow::Next | Flow::Call(_)) {
            let target = function.jump_target(instruction);
            function
                .leaders
                .extend(target.into_iter().chain([index + 1]));
        }
    }
    function.leaders.remove(&instructions.len());

    let mut summary = Summary::default();
    let always_run = function.before_first_branch();
    for (leader, mut state) in function.settle() {
        for index in function.block(leader) {
            function.judge(index, &state, always_run.contains(&leader), &mut summary);
            function.execute(&instructions[index], &mut state);
        }
    }
    summary
}

impl Function<'_> {
    fn block(&self, leader: usize) -> std::ops::Range<usize> {
        let next = self.leaders.range(leader + 1..).next();
        leader..next.copied().unwrap_or(self.instructions.len())
    }

    fn jump_target(&self, instruction: &Instruction) -> Option<usize> {
        let (Flow::Jump(to) | Flow::Branch(to)) = instruction.flow else {
            return None;
        };
        let Destination::Direct(Callee::Offset(offset)) = to else {
            return None;
        };
        let found = self
            .instructions
            .binary_search_by_key(&offset, |i| i.bytes.start);
        found.ok()
    }

    /// The blocks that every call of the function runs.
    fn before_first_branch(&self) -> BTreeSet<usize> {
        let mut blocks = BTreeSet::new();
        let mut next = self.leaders.first().copied();
        while let Some(leader) = next
            && blocks.insert(leader)
        {
            let end = self.block(leader).end;
            let last = &self.instructions[end - 1];
            next = match last.flow {
                Flow::Next | Flow::Call(_) => self.leaders.get(&end).copied(),
                Flow::Jump(_) => self.jump_target(last),
                _ => None,
            };
        }
        blocks
    }

    /// What holds at the start of each block, on every path to it.
    fn settle(&self) -> BTreeMap<usize, State> {
        let mut states = BTreeMap::new();
        // A block that no jump names is reached through a table, or by unwinding.
        for &root in &self.leaders {
            if states.contains_key(&root) {
                continue;
            }
            let mut state = State::UNKNOWN;
            if root == 0 {
                for (index, &number) in (0..).zip(self.convention.arguments) {
                    state.registers[usize::from(number)] = Value::Argument(index);
                }
            }
            states.insert(root, state);
            let mut pending = BTreeSet::from([root]);
            while let Some(leader) = pending.pop_first() {
                let (block, mut state) = (self.block(leader), states[&leader].clone());
                for instruction in &self.instructions[block.clone()] {
                    self.execute(instruction, &mut state);
                }
                let last = &self.instructions[block.end - 1];
                let goes_on = matches!(last.flow, Flow::Next | Flow::Call(_) | Flow::Branch(_));
                let next = Some(block.end).filter(|&end| goes_on && end < self.instructions.len());
                for successor in next.into_iter().chain(self.jump_target(last)) {
                    let is_new = !states.contains_key(&successor);
                    let known = states.entry(successor).or_insert_with(|| state.clone());
                    if is_new || known.merge(&state) {
                        pending.insert(successor);
                    }
                }
            }
        }
        states
    }

    /// A value as `size` bytes hold it. Fewer bytes than a pointer's cannot hold one.
    fn fit(&self, value: Value, size: u8) -> Value {
        match value {
            _ if size >= 8 => value,
            _ if size < 4 => Value::Near(0),
            Value::Exactly(number) => Value::Exactly(number & 0xffff_ffff),
            Value::Near(number) if is_large(number as i32 as u64) => {
                Value::Near(number & 0xffff_ffff)
            }
            Value::Near(_) => Value::Near(0),
            _ if size < self.convention.pointer_size => Value::Near(0),
            _ => value,
        }
    }

    fn read(&self, operand: Operand, state: &State) -> Value {
        match operand {
            Operand::Register(register) => {
                self.fit(state.registers[usize::from(register.number)], register.size)
            }
            Operand::Constant(number) => Value::Exactly(number),
            Operand::Memory(place) => {
                let slot = self.convention.slot(&place);
                slot.map_or(Value::Unknown, |slot| state.slot(slot))
            }
            Operand::Integer => Value::Near(0),
            Operand::Linked(offset) => Value::Linked(offset),
            Operand::Unknown => Value::Unknown,
        }
    }

    fn address(&self, place: &Memory, state: &State) -> Value {
        if place.is_relative {
            return Value::Unknown;
        }
        let part = |register: Option<Register>| {
            register.map_or(Value::Exactly(0), |r| {
                self.read(Operand::Register(r), state)
            })
        };
        let index = part(place.index).times(place.scale);
        let sum = part(place.base)
            .plus(index.unwrap_or(Value::Near(0)))
            .plus(Value::Exactly(place.displacement as u64));
        self.fit(sum, self.convention.pointer_size)
    }

    fn evaluate(&self, expression: Expression, state: &State) -> Value {
        let read = |operand| self.read(operand, state);
        match expression {
            Expression::Copy(from) => read(from),
            Expression::Sum(a, b) => read(a).plus(read(b)),
            Expression::Product(a, factor) => read(a).times(factor).unwrap_or(Value::Unknown),
            Expression::Either(a, b) => read(a).or(read(b)),
            Expression::AddressOf(place) => self.address(&place, state),
            Expression::Insert(register, bits, shift) => match read(Operand::Register(register)) {
                Value::Exactly(rest) => {
                    Value::Exactly(rest & !(0xffff << shift) | u64::from(bits) << shift)
                }
                _ => Value::Unknown,
            },
        }
    }

    fn execute(&self, instruction: &Instruction, state: &mut State) {
        let result = (instruction.assigns).map(|(to, value)| (to, self.evaluate(value, state)));

        let mut clobbers = instruction.clobbers;
        let mut writes_elsewhere = false;
        if matches!(instruction.flow, Flow::Call(_)) {
            // Not even saved registers are kept: after a call that never returns comes other code.
            state.registers = State::UNKNOWN.registers;
            (clobbers, writes_elsewhere) = (0, true);
        }
        for place in instruction
            .accesses
            .iter()
            .filter(|_| !instruction.only_reads)
        {
            match self.convention.slot(place) {
                Some(new) => state.slots.retain(|(old, _)| {
                    old.base != new.base
                        || old.start >= new.start + i64::from(new.size)
                        || new.start >= old.start + i64::from(old.size)
                }),
                None if self.convention.is_frame(place.base) => state.slots.clear(),
                None => writes_elsewhere = true,
            }
        }
        if writes_elsewhere && self.frame_is_exposed {
            state.slots.clear();
        }
        state
            .slots
            .retain(|(slot, _)| clobbers & 1 << slot.base == 0);
        while clobbers != 0 {
            state.registers[clobbers.trailing_zeros() as usize] = Value::Unknown;
            clobbers &= clobbers - 1;
        }

        match result {
            Some((Operand::Register(to), value)) if to.size >= 4 => {
                state.registers[usize::from(to.number)] = self.fit(value, to.size);
            }
            Some((Operand::Memory(to), value)) if state.slots.len() < MAX_SLOTS => {
                let slot = self
                    .convention
                    .slot(&to)
                    .filter(|_| value != Value::Unknown);
                state
                    .slots
                    .extend(slot.map(|slot| (slot, self.fit(value, to.size))));
            }
            _ => {}
        }
    }

    fn judge(&self, index: usize, state: &State, always_runs: bool, summary: &mut Summary) {
        let instruction = &self.instructions[index];
        let offset = instruction.bytes.start;
        let destination = match instruction.flow {
            Flow::Call(to) | Flow::Jump(to) | Flow::Branch(to) => Some(to),
            _ => None,
        };
        let destination = destination.map(|to| match to {
            Destination::Computed(operand) => match self.read(operand, state) {
                Value::Linked(offset) => Destination::Direct(Callee::Relocation(offset)),
                _ => to,
            },
            Destination::Direct(_) => to,
        });

        let mut used = Vec::new();
        // Where gcc proves a pointer null, it keeps a few accesses and puts a trap after them.
        let mut next = self.instructions[index..]
            .iter()
            .take(16)
            .map(|next| next.flow);
        if !matches!(
            next.find(|flow| !matches!(flow, Flow::Next)),
            Some(Flow::Trap)
        ) {
            for place in &instruction.accesses {
                let base = place.base.map(|r| self.read(Operand::Register(r), state));
                if base != Some(Value::Exactly(0)) || place.index.is_some() {
                    used.push((self.address(place, state), base.is_none()));
                }
            }
        }
        if let Some(Destination::Computed(to)) = destination {
            used.push((self.read(to, state), false));
        }
        for (address, is_literal) in used {
            match (address, address.number()) {
                (_, Some(number)) if is_large(number) || is_literal && number != 0 => {
                    summary
                        .faults
                        .push((offset, Rule::Address, fixed_address(number)));
                }
                (Value::Argument(n), _) if always_runs => summary.pointer_arguments.push(n),
                _ => {}
            }
        }

        if let Some(Destination::Direct(callee)) = destination
            && self.jump_target(instruction).is_none()
        {
            let mut call = Call {
                offset,
                callee,
                constants: Vec::new(),
                forwarded: Vec::new(),
            };
            let always_made = always_runs && !matches!(instruction.flow, Flow::Branch(_));
            for (theirs, &number) in (0..).zip(self.convention.arguments) {
                let value = state.registers[usize::from(number)];
                match (value, value.number()) {
                    (_, Some(number)) if is_large(number) => call.constants.push((theirs, number)),
                    (Value::Argument(ours), _) if always_made => {
                        call.forwarded.push((theirs, ours))
                    }
                    _ => {}
                }
            }
            summary.calls.push(call);
        }
    }
}
