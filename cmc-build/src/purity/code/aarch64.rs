//! aarch64.

use capstone::arch::DetailsArchInsn;
use capstone::arch::arm64::{Arm64Operand, Arm64OperandType, Arm64Shift};
use capstone::{Insn, InsnDetail};

use super::instruction::{Destination, Expression, Flow, Instruction, Memory, Operand, Register};
use super::{Decoder, forbidden};
use crate::purity::elf::Reference;

#[rustfmt::skip]
const FORBIDDEN: &[(&str, &[&str])] = &[
    ("reads a system register", &["mrs", "sysl"]),
    ("writes a system register", &["msr", "smstart", "smstop"]),
    ("enters the kernel", &["svc", "hvc", "smc"]),
    ("reads random bits", &["irg", "ldg", "pacga"]),
    ("depends on other processors", &["tstart", "ttest", "wfe", "wfet", "wfi", "wfit"]),
    ("controls the processor", &["sys", "dc", "ic", "at", "tlbi", "hlt", "eret"]),
];

/// The general register with this name. The stack pointer is number 31.
pub(super) fn register(name: &str) -> Option<Register> {
    let (number, size) = match name {
        "fp" => (29, 8),
        "lr" => (30, 8),
        "sp" => (31, 8),
        _ => match name.split_at_checked(1)? {
            ("x", number) => (number.parse().ok()?, 8),
            ("w", number) => (number.parse().ok()?, 4),
            _ => return None,
        },
    };
    Some(Register { number, size })
}

pub(super) fn lower(
    decoder: &Decoder,
    raw: &Insn,
    detail: &InsnDetail,
    patches: &[Reference],
    instruction: &mut Instruction,
) {
    let mnemonic = raw.mnemonic().unwrap_or_default();
    instruction.forbidden = forbidden(FORBIDDEN, mnemonic);
    if instruction.forbidden.is_some() {
        return;
    }
    let detail = detail.arch_detail();
    let Some(detail) = detail.arm64() else { return };

    let written: Vec<Arm64Operand> = detail.operands().collect();
    let shift = written.last().map_or(0, |operand| match operand.shift {
        Arm64Shift::Lsl(bits) => bits % 64,
        _ => 0,
    });
    let mut operands: Vec<Operand> = Vec::new();
    for operand in &written {
        let moved = operands.first().and_then(|first| first.register());
        operands.push(match operand.op_type {
            Arm64OperandType::Reg(id) => decoder
                .register(id)
                .map_or(Operand::Unknown, Operand::Register),
            Arm64OperandType::Imm(value) if patches.is_empty() => Operand::Constant(value as u64),
            Arm64OperandType::Mem(place) => Operand::Memory(Memory {
                base: decoder.register(place.base()),
                index: decoder.register(place.index()),
                scale: 1 << shift,
                displacement: place.disp().into(),
                size: match (mnemonic, moved) {
                    ("ldr" | "ldur" | "str" | "stur", Some(register)) => register.size,
                    ("strb" | "sturb", _) => 1,
                    ("strh" | "sturh", _) => 2,
                    _ => 64,
                },
                is_relative: !patches.is_empty() || decoder.register(place.base()).is_none(),
            }),
            _ => Operand::Unknown,
        });
    }

    instruction.accesses = operands.iter().filter_map(|o| o.memory()).collect();
    instruction.only_reads = ["ldr", "ldur", "ldp"]
        .iter()
        .any(|m| mnemonic.starts_with(m));

    let destination = Destination::new(operands.last(), patches.first().map(|p| p.offset));
    instruction.flow = match mnemonic {
        "bl" | "blr" | "blraaz" | "blrabz" => Flow::Call(destination),
        "b" | "br" | "braaz" | "brabz" => Flow::Jump(destination),
        "ret" | "retaa" | "retab" => Flow::Return,
        "brk" | "udf" => Flow::Trap,
        "cbz" | "cbnz" | "tbz" | "tbnz" => Flow::Branch(destination),
        _ if mnemonic.starts_with("b.") || mnemonic.starts_with("bc.") => Flow::Branch(destination),
        _ => Flow::Next,
    };

    // Capstone takes the first operand of some aliases, such as `cmp`, for a result, and knows no
    // result of most instructions since Armv8.1, such as the atomic ones.
    if matches!(mnemonic, "cmp" | "cmn" | "tst" | "ccmp" | "ccmn") {
        instruction.clobbers = 0;
    } else if matches!(instruction.flow, Flow::Next) && !mnemonic.starts_with("st") {
        let loads = !instruction.accesses.is_empty();
        for operand in operands.iter().take(if loads { operands.len() } else { 1 }) {
            instruction.clobber(operand.register());
        }
    }
    if detail.writeback() {
        instruction.clobber(instruction.accesses.first().and_then(|place| place.base));
    } else {
        instruction.assigns = assignment(mnemonic, &operands, shift);
    }
}

fn assignment(mnemonic: &str, operands: &[Operand], shift: u32) -> Option<(Operand, Expression)> {
    use Operand::Constant;
    let expression = match (mnemonic, operands) {
        ("str" | "stur", &[from, to]) => return Some((to, Expression::Copy(from))),
        // Capstone shows `movz` and `movn` as a `mov` of their result.
        ("mov", &[_, from]) | ("ldr" | "ldur", &[_, from @ Operand::Memory(_)]) => {
            Expression::Copy(from)
        }
        ("movk", &[Operand::Register(to), Constant(bits)]) => {
            Expression::Insert(to, bits as u16, shift)
        }
        ("add" | "orr", &[_, a, Constant(b)]) => Expression::Sum(a, Constant(b << shift)),
        ("sub", &[_, a, Constant(b)]) => Expression::Sum(a, Constant((b << shift).wrapping_neg())),
        ("add", &[_, Operand::Register(a), Operand::Register(b)]) => {
            Expression::AddressOf(Memory {
                base: Some(a),
                index: Some(b),
                scale: 1 << shift,
                displacement: 0,
                size: 0,
                is_relative: false,
            })
        }
        ("lsl", &[_, a, Constant(bits @ ..64)]) => Expression::Product(a, 1 << bits),
        ("bfi" | "bfxil", &[a, _, _, Constant(..=16)]) => Expression::Sum(a, Operand::Integer),
        ("csel", &[_, a, b]) => Expression::Either(a, b),
        ("and", &[_, _, Constant(..0x10000)])
        | ("ldrb" | "ldrh" | "ldrsw" | "sxtw" | "ubfiz" | "sbfiz", _) => {
            Expression::Copy(Operand::Integer)
        }
        _ => return None,
    };
    Some((*operands.first()?, expression))
}
