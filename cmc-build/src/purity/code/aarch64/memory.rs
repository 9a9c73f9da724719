//! Loads and stores.

use super::{RD, RM, RN, RT2, Word};
use crate::purity::code::deed;
use crate::purity::code::instruction::{Expression, Instruction, Memory, Operand, Register};

/// The most bytes that an instruction of fixed length moves.
const WIDEST: u8 = 64;

/// The bytes at a distance from the instruction's base register.
fn place(word: Word, displacement: i64, size: u8) -> Memory {
    Memory {
        is_relative: word.patch.is_some(),
        ..Memory::at(word.register_or_sp(RN, 8), displacement, size)
    }
}

fn clobber(word: Word, instruction: &mut Instruction, fields: &[u32]) {
    for &field in fields {
        instruction.clobber(word.register(field, 8));
    }
}

/// Records an access, which may also leave a new address in its base register.
fn access(instruction: &mut Instruction, place: Memory, writes_back: bool) {
    instruction.accesses.push(place);
    instruction.clobber(place.base.filter(|_| writes_back));
}

/// `None` for an unknown word.
pub(super) fn lower(word: Word, instruction: &mut Instruction) -> Option<()> {
    let is_vector = word.bit(26);
    match (word.field(29, 28), word.bit(24)) {
        // `ld1`, `st4` and the like.
        (0b00, _) if is_vector => access(instruction, place(word, 0, WIDEST), word.bit(23)),
        (0b00, false) => exclusive_or_ordered(word, instruction),
        (0b00, true) => return None,
        // A literal, beside the code.
        (0b01, false) => instruction.clobber(word.register(RD, 8).filter(|_| !is_vector)),
        (0b01, true) => extension(word, instruction),
        (0b10, _) => pair(word, instruction),
        (_, false) if word.bit(21) && word.field(11, 10) != 0b10 => {
            // An atomic operation, or a load through a signed pointer.
            clobber(word, instruction, &[RD]);
            access(instruction, place(word, 0, WIDEST), word.bit(11));
        }
        _ => single(word, instruction),
    }
    Some(())
}

fn exclusive_or_ordered(word: Word, instruction: &mut Instruction) {
    let (is_ordered, loads, has_two) = (word.bit(23), word.bit(22), word.bit(21));
    match (is_ordered, loads, has_two) {
        // `casp`, whose result is in two registers.
        (false, _, true) if !word.bit(31) => {
            let number = word.register_or_sp(RM, 8).number;
            for number in [number, number | 1] {
                instruction.clobber(Some(Register { number, size: 8 }));
            }
        }
        // `cas`, and the stores that say whether they succeeded.
        (true, _, true) | (false, false, _) => clobber(word, instruction, &[RM]),
        (_, true, _) => clobber(word, instruction, &[RD, RT2]),
        (true, false, false) => {}
    }
    access(instruction, place(word, 0, 16), false);
}

/// What came after Armv8.3: `ldapur`, memory tags, `cpy` and `set`, and atomics on 16 bytes.
fn extension(word: Word, instruction: &mut Instruction) {
    match (word.bit(21), word.field(11, 10)) {
        (false, 0b00) => {
            instruction.clobber(word.register(RD, 8).filter(|_| word.field(23, 22) != 0));
            access(instruction, place(word, word.signed(20, 12), 8), false);
        }
        (false, 0b01) => {
            clobber(word, instruction, &[RN, RM]);
            let destination = Memory::at(word.register_or_sp(RD, 8), 0, u8::MAX);
            access(instruction, destination, true);
        }
        (true, 0b00) if word.field(31, 30) == 0b11 && word.bit(22) => {
            instruction.forbidden = Some(deed("reads random bits", "ldg"));
        }
        _ => {
            clobber(word, instruction, &[RD, RM]);
            access(instruction, place(word, 0, WIDEST), true);
        }
    }
}

fn pair(word: Word, instruction: &mut Instruction) {
    let (is_vector, loads) = (word.bit(26), word.bit(22));
    let size = match is_vector {
        true => 4 << word.field(31, 30),
        false => 4 << word.field(31, 31),
    };
    let is_post_indexed = word.field(24, 23) == 0b01;
    let displacement = match is_post_indexed {
        true => 0,
        false => word.signed(21, 15) * i64::from(size),
    };
    if loads && !is_vector {
        clobber(word, instruction, &[RD, RT2]);
    }
    instruction.only_reads = loads;
    access(
        instruction,
        place(word, displacement, 2 * size),
        word.bit(23),
    );
}

/// `ldr`, `str` and their forms for other sizes and offsets.
fn single(word: Word, instruction: &mut Instruction) {
    let (is_vector, opcode) = (word.bit(26), word.field(23, 22));
    let (shift, loads) = match (is_vector, word.field(31, 30)) {
        (true, _) if word.bit(23) => (4, word.bit(22)),
        // A prefetch touches nothing.
        (false, 3) if word.bit(23) => return,
        (_, shift) => (shift, opcode != 0),
    };
    let size = 1 << shift;
    let (place, writes_back) = match (word.bit(24), word.bit(21), word.field(11, 10)) {
        (true, ..) => (
            place(word, (word.field(21, 10) << shift).into(), size),
            false,
        ),
        (_, true, _) => {
            let indexed = Memory {
                index: word.register(RM, if word.bit(13) { 8 } else { 4 }),
                scale: if word.bit(12) { size.into() } else { 1 },
                ..place(word, 0, size)
            };
            (indexed, false)
        }
        (.., 0b01) => (place(word, 0, size), true),
        (.., mode) => (place(word, word.signed(20, 12), size), mode == 0b11),
    };
    instruction.only_reads = loads;
    access(instruction, place, writes_back);

    let Some(value) = word.register(RD, size.max(4)).filter(|_| !is_vector) else {
        return;
    };
    instruction.clobber(Some(value).filter(|_| loads));
    let (value, place) = (Operand::Register(value), Operand::Memory(place));
    instruction.assigns = match (opcode, size) {
        _ if writes_back => None,
        (0b00, 4..) => Some((place, Expression::Copy(value))),
        (0b00, _) => None,
        (0b01, 4..) => Some((value, Expression::Copy(place))),
        _ => Some((value, Expression::Copy(Operand::Integer))),
    };
}

/// SVE's loads and stores, and SME. The size of a vector is not known, and a gather's base may be
/// a vector, so only a contiguous access to the start of a base register is followed.
pub(super) fn scalable(word: Word, instruction: &mut Instruction) {
    let is_contiguous = matches!(
        (word.field(31, 25), word.field(15, 13)),
        (0b101_0010, 0b101 | 0b111) | (0b111_0010, 0b111)
    );
    let place = Memory {
        is_relative: !is_contiguous || word.field(19, 16) != 0,
        ..place(word, 0, u8::MAX)
    };
    access(instruction, place, false);
}
