//! The groups that Arm calls data processing.

use super::{RD, RM, RN, SP_OR_ZERO, Word};
use crate::purity::code::deed;
use crate::purity::code::instruction::Operand::{self, Constant, Integer};
use crate::purity::code::instruction::{Expression, Instruction, Memory, Register};

/// The bytes of the registers that an instruction works on.
fn size(word: Word) -> u8 {
    if word.bit(31) { 8 } else { 4 }
}

fn assign(instruction: &mut Instruction, to: Option<Register>, value: Option<Expression>) {
    instruction.clobber(to);
    instruction.assigns = to.map(Operand::Register).zip(value);
}

pub(super) fn with_immediate(word: Word, instruction: &mut Instruction) {
    let (size, group, opcode) = (size(word), word.field(25, 23), word.field(30, 29));
    let to = match (group, opcode) {
        // Those that set no flags can write the stack pointer.
        (0b010 | 0b011, 0b00 | 0b10) | (0b100, 0b00..=0b10) => Some(word.register_or_sp(RD, size)),
        _ => word.register(RD, size),
    };
    let value = match (group, opcode) {
        _ if word.patch.is_some() => None,
        // `add` and `sub`.
        (0b010, 0b00 | 0b10) => {
            let amount = i64::from(word.field(21, 10) << (12 * word.field(22, 22)));
            let amount = if word.bit(30) { -amount } else { amount };
            let from = Operand::Register(word.register_or_sp(RN, size));
            Some(Expression::Sum(from, Constant(amount as u64)))
        }
        // `and` and `orr`.
        (0b100, 0b00) => {
            (bitmask(word).filter(|&it| it < 0x10000)).map(|_| Expression::Copy(Integer))
        }
        (0b100, 0b01) => bitmask(word).map(|mask| match word.register(RN, size) {
            Some(from) => Expression::Sum(Operand::Register(from), Constant(mask)),
            None => Expression::Copy(Constant(mask)),
        }),
        (0b101, _) => to.map(|to| move_wide(word, to)),
        (0b110, _) => bitfield(word),
        _ => None,
    };
    assign(instruction, to, value);
}

/// The immediate of a logical instruction: a rotated run of ones, repeated to fill the register.
fn bitmask(word: Word) -> Option<u64> {
    let (rotation, ones) = (word.field(21, 16), word.field(15, 10));
    let period = 1 << (word.field(22, 22) << 6 | !ones & 0x3f).checked_ilog2()?;
    let run = u64::MAX >> (63 - ones % period);
    let repeated = (0..64).step_by(period as usize).map(|shift| run << shift);
    let mask = repeated.sum::<u64>().rotate_right(rotation);
    Some(mask >> (64 - 8 * size(word)))
}

/// `movn`, `movz` and `movk`.
fn move_wide(word: Word, to: Register) -> Expression {
    let (bits, shift) = (word.field(20, 5) as u16, 16 * word.field(22, 21));
    match word.field(30, 29) {
        0b00 => Expression::Copy(Constant(!(u64::from(bits) << shift))),
        0b10 => Expression::Copy(Constant(u64::from(bits) << shift)),
        _ => Expression::Insert(to, bits, shift),
    }
}

/// `sbfm`, `bfm` and `ubfm`, by their aliases.
fn bitfield(word: Word) -> Option<Expression> {
    let (rotation, top, size) = (word.field(21, 16), word.field(15, 10), size(word));
    let is_placed = top < rotation;
    let width = if is_placed { top } else { top - rotation } + 1;
    Some(match word.field(30, 29) {
        // `bfi` and `bfxil`.
        0b01 if width <= 16 => Expression::Sum(word.operand(RD, size), Integer),
        0b01 => return None,
        // `lsl`.
        0b10 if top + 1 == rotation => {
            let shift = (8 * u32::from(size)).checked_sub(rotation)?;
            Expression::Product(word.operand(RN, size), 1 << shift)
        }
        // `sbfiz` and `ubfiz`; then `sxtw`.
        _ if is_placed => Expression::Copy(Integer),
        0b00 if (rotation, top, size) == (0, 31, 8) => Expression::Copy(Integer),
        _ => return None,
    })
}

pub(super) fn on_registers(word: Word, instruction: &mut Instruction) {
    let (size, amount) = (size(word), word.field(15, 10));
    let sum = |base: Option<Register>, index: Option<Register>, shift: u32| {
        Some(Expression::AddressOf(Memory {
            index: Some(index?),
            scale: 1 << shift,
            ..Memory::at(base?, 0, 0)
        }))
    };
    let mut to = word.register(RD, size);
    let value = match word.field(30, 21) {
        // `mov`, which is an `orr` with zero.
        0b01_0101_0000 if word.field(9, 5) == SP_OR_ZERO && amount == 0 => {
            Some(Expression::Copy(word.operand(RM, size)))
        }
        // `add`, with a shift to the left.
        0b00_0101_1000 => sum(word.register(RN, size), word.register(RM, size), amount),
        // `add` and `sub`, with an extension.
        0b00_0101_1001 | 0b10_0101_1001 => {
            to = Some(word.register_or_sp(RD, size));
            let index = word.register(RM, if word.field(14, 13) == 3 { size } else { 4 });
            let base = word.register_or_sp(RN, size);
            sum(Some(base), index, word.field(12, 10)).filter(|_| !word.bit(30))
        }
        // `ccmn` and `ccmp`, which have flags in place of a result.
        0b01_1101_0010 | 0b11_1101_0010 => return,
        // `csel`.
        0b00_1101_0100 if word.field(11, 10) == 0 => Some(Expression::Either(
            word.operand(RN, size),
            word.operand(RM, size),
        )),
        0b00_1101_0110 if matches!(amount, 0b00_0100 | 0b00_1100) => {
            let mnemonic = if word.bit(13) { "pacga" } else { "irg" };
            instruction.forbidden = Some(deed("reads random bits", mnemonic));
            None
        }
        _ => None,
    };
    assign(instruction, to, value);
}

/// Floating point and Advanced SIMD. `None` for a part of the group that has no instructions.
pub(super) fn on_vectors(word: Word, instruction: &mut Instruction) -> Option<()> {
    if matches!(word.field(31, 28), 0b1000 | 0b1010 | 0b1101..) {
        return None;
    }
    let converts = word.field(30, 24) == 0b001_1110 && (!word.bit(21) || word.field(15, 10) == 0);
    let to_integer = converts && !matches!(word.field(18, 16), 0b010 | 0b011 | 0b111);
    // `smov` and `umov`.
    let extracts = word.field(29, 21) == 0b0_0111_0000 && matches!(word.field(15, 10), 11 | 15);
    if to_integer || extracts {
        instruction.clobber(word.register(RD, 8));
    }
    Some(())
}

/// SVE. Those that count elements or extract one write a general register.
pub(super) fn scalable(word: Word, instruction: &mut Instruction) {
    if matches!(word.field(31, 24), 0x04 | 0x05 | 0x25) && word.bit(21) {
        instruction.clobber(Some(word.register_or_sp(RD, 8)));
    }
}
