//! Where a machine passes arguments and keeps a function's frame.

use super::Machine;
use super::instruction::{Expression, Instruction, Memory, Register};
use super::values::Slot;

/// What a machine's calling convention says, in register numbers.
pub(super) struct Convention {
    pub pointer_size: u8,
    pub arguments: &'static [u8],
    /// The stack pointer and the frame pointer.
    pub frame: [u8; 2],
}

impl Convention {
    pub fn of(machine: Machine) -> Self {
        let (pointer_size, arguments, frame): (_, &[u8], _) = match machine {
            Machine::X86_64 => (8, &[7, 6, 2, 1, 8, 9], [4, 5]),
            Machine::I386 => (4, &[], [4, 5]),
            Machine::Aarch64 => (8, &[0, 1, 2, 3, 4, 5, 6, 7], [31, 29]),
        };
        Self {
            pointer_size,
            arguments,
            frame,
        }
    }

    pub fn is_frame(&self, register: Option<Register>) -> bool {
        register.is_some_and(|register| self.frame.contains(&register.number))
    }

    pub fn slot(&self, place: &Memory) -> Option<Slot> {
        let is_slot = self.is_frame(place.base) && place.index.is_none() && !place.is_relative;
        is_slot.then_some(Slot {
            base: place.base?.number,
            start: place.displacement,
            size: place.size,
        })
    }

    /// Whether this lets other code reach the stack frame.
    pub fn exposes_frame(&self, instruction: &Instruction) -> bool {
        let Some((to, expression)) = instruction.assigns else {
            return false;
        };
        let from = match expression {
            Expression::Copy(from) | Expression::Sum(from, _) => from.register(),
            Expression::AddressOf(place) => place.base,
            _ => None,
        };
        self.is_frame(from) && !self.is_frame(to.register())
    }
}
