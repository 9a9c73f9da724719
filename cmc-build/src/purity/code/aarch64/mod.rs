//! aarch64, by the groups in the "A64 Instruction Set Encoding" chapter of Arm's manual.
//!
//! Every instruction is one word, whose group says which fields name registers. So the rules need
//! no table of instructions, and one that is not followed only clobbers its result.

mod arithmetic;
mod control;
mod memory;

use std::ops::Range;

use super::instruction::{Instruction, Operand, Register};
use crate::purity::elf::Section;

/// The stack pointer or the zero register, depending on the instruction.
const SP_OR_ZERO: u32 = 31;

#[derive(Clone, Copy)]
struct Word {
    bits: u32,
    /// The offset of its relocation, which leaves its immediate unknown.
    patch: Option<u64>,
}

impl Word {
    /// The bits from `high` down to `low`.
    fn field(self, high: u32, low: u32) -> u32 {
        self.bits << (31 - high) >> (31 - high + low)
    }

    fn signed(self, high: u32, low: u32) -> i64 {
        ((self.bits << (31 - high)) as i32 >> (31 - high + low)).into()
    }

    fn bit(self, index: u32) -> bool {
        self.field(index, index) == 1
    }

    /// The register in the five bits from `low` up, where 31 is the stack pointer.
    fn register_or_sp(self, low: u32, size: u8) -> Register {
        let number = self.field(low + 4, low) as u8;
        Register { number, size }
    }

    /// The same, where 31 is the zero register.
    fn register(self, low: u32, size: u8) -> Option<Register> {
        (self.field(low + 4, low) != SP_OR_ZERO).then(|| self.register_or_sp(low, size))
    }

    fn operand(self, low: u32, size: u8) -> Operand {
        (self.register(low, size)).map_or(Operand::Unknown, Operand::Register)
    }
}

/// Where the fields that name registers start. A load or store has its value in `RD`.
const RD: u32 = 0;
const RN: u32 = 5;
const RT2: u32 = 10;
const RM: u32 = 16;

/// The instructions of one function, up to any word that is in no group.
pub(super) fn decode(section: &Section, code: &[u8], range: Range<u64>) -> Vec<Instruction> {
    let (words, _) = code[range.start as usize..range.end as usize].as_chunks();
    let decode_word = |(start, &bytes): (u64, _)| {
        let mut instruction = Instruction::at(start..start + 4);
        let word = Word {
            bits: u32::from_le_bytes(bytes),
            patch: (section.references_in(start..start + 4).first()).map(|it| it.offset),
        };
        // `adr`.
        if !word.bit(31) && word.field(28, 24) == 0b10000 && word.patch.is_none() {
            let distance = word.signed(23, 5) * 4 + i64::from(word.field(30, 29));
            instruction.points_to = Some(start.wrapping_add_signed(distance));
        }
        lower(word, &mut instruction).map(|()| instruction)
    };
    range.step_by(4).zip(words).map_while(decode_word).collect()
}

fn lower(word: Word, instruction: &mut Instruction) -> Option<()> {
    match (word.field(28, 25), word.bit(31)) {
        (0b0000, false) => control::undefined(word, instruction)?,
        (0b0000 | 0b0010, true) => memory::scalable(word, instruction),
        (0b0010, false) => arithmetic::scalable(word, instruction),
        (0b0001 | 0b0011, _) => return None,
        (0b1000 | 0b1001, _) => arithmetic::with_immediate(word, instruction),
        (0b1010 | 0b1011, _) => control::lower(word, instruction)?,
        (0b0101 | 0b1101, _) => arithmetic::on_registers(word, instruction),
        (0b0111 | 0b1111, _) => arithmetic::on_vectors(word, instruction)?,
        _ => memory::lower(word, instruction)?,
    }
    Some(())
}
