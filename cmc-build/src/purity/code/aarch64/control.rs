//! Branches, exceptions and system instructions. Each function gives `None` for an unknown word.

use super::{RD, RN, Word};
use crate::purity::code::deed;
use crate::purity::code::instruction::{Destination, Flow, Instruction, Operand};

const KERNEL: &str = "enters the kernel";
const CONTROLS: &str = "controls the processor";
const OTHERS: &str = "depends on other processors";
const READS: &str = "reads a system register";
const WRITES: &str = "writes a system register";

/// `udf`.
pub(super) fn undefined(word: Word, instruction: &mut Instruction) -> Option<()> {
    (word.field(31, 16) == 0).then(|| instruction.flow = Flow::Trap)
}

pub(super) fn lower(word: Word, instruction: &mut Instruction) -> Option<()> {
    let start = instruction.bytes.start;
    let label = |high, low| {
        let target = Operand::Constant(start.wrapping_add_signed(word.signed(high, low) * 4));
        Destination::new(Some(&target), word.patch)
    };
    let computed = Destination::new(Some(&word.operand(RN, 8)), word.patch);
    let mut forbid = |(effect, mnemonic)| {
        instruction.forbidden = Some(deed(effect, mnemonic));
        Flow::Next
    };
    instruction.flow = match word.field(31, 24) {
        0x14..=0x17 => Flow::Jump(label(25, 0)),
        0x94..=0x97 => Flow::Call(label(25, 0)),
        // `cbz`, `cbnz` and `b.cond`; then `tbz` and `tbnz`.
        0x34 | 0x35 | 0xb4 | 0xb5 | 0x54 => Flow::Branch(label(23, 5)),
        0x36 | 0x37 | 0xb6 | 0xb7 => Flow::Branch(label(18, 5)),
        0xd4 => match (word.field(23, 21), word.field(4, 0)) {
            (0, 1) => forbid((KERNEL, "svc")),
            (0, 2) => forbid((KERNEL, "hvc")),
            (0, 3) => forbid((KERNEL, "smc")),
            (1, 0) => Flow::Trap,
            (2, 0) => forbid((CONTROLS, "hlt")),
            _ => return None,
        },
        0xd5 if word.field(23, 22) == 0 => match is_harmless(word) {
            true => Flow::Next,
            false => forbid(system(word)?),
        },
        0xd6 | 0xd7 => match word.field(23, 21) {
            0 => Flow::Jump(computed),
            1 => Flow::Call(computed),
            2 => Flow::Return,
            4 => forbid((CONTROLS, "eret")),
            _ => return None,
        },
        _ => return None,
    };
    // `mrs` of `tpidr_el0`.
    instruction.reads_thread_pointer = word.field(31, 5) == 0xd53b_d040 >> 5;
    // `mrs` and the other system instructions that have a result.
    let has_result = word.field(31, 21) == 0b110_1010_1001;
    instruction.clobber(word.register(RD, 8).filter(|_| has_result));
    Some(())
}

/// Whether a system instruction is a hint that does not wait, a barrier, or one on the flags.
fn is_harmless(word: Word) -> bool {
    match (word.field(21, 16), word.field(15, 12)) {
        (3, 2) => !matches!(word.field(11, 5), 2 | 3),
        (3, 3) => true,
        (0, 4) => word.field(7, 5) <= 2,
        _ => false,
    }
}

/// What any other system instruction does, and its name.
fn system(word: Word) -> Option<(&'static str, &'static str)> {
    let (reads, op0) = (word.bit(21), word.field(20, 19));
    let (crn, crm, op2) = (word.field(15, 12), word.field(11, 8), word.field(7, 5));
    Some(match (reads, op0, crn, crm, op2) {
        (false, 0, 1, _, 0) => (OTHERS, "wfet"),
        (false, 0, 1, _, 1) => (OTHERS, "wfit"),
        (false, 0, 2, _, 2) => (OTHERS, "wfe"),
        (false, 0, 2, _, 3) => (OTHERS, "wfi"),
        (true, 0, 3, 0, _) => (OTHERS, "tstart"),
        (true, 0, 3, 1, _) => (OTHERS, "ttest"),
        (false, 1, ..) => (CONTROLS, "sys"),
        (true, 1, ..) => (READS, "sysl"),
        (false, 0, 4, ..) | (false, 2 | 3, ..) => (WRITES, "msr"),
        (true, 2 | 3, ..) => (READS, "mrs"),
        _ => return None,
    })
}
