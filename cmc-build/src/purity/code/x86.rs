//! x86-64 and i386.

use capstone::arch::DetailsArchInsn;
use capstone::arch::x86::{X86OpMem, X86OperandType, X86Reg};
use capstone::{Insn, InsnDetail, RegId};

use super::instruction::{Destination, Expression, Flow, Instruction, Memory, Operand, Register};
use super::{Decoder, Machine, forbidden};
use crate::purity::elf::Reference;

const THREAD_REGISTERS: &str = "uses the thread's own registers";

#[rustfmt::skip]
const FORBIDDEN: &[(&str, &[&str])] = &[
    ("reads a clock or counter", &["rdtsc", "rdtscp", "rdpmc", "rdpru"]),
    ("reads random bits", &["rdrand", "rdseed", "xstore"]),
    ("asks about the processor", &[
        "cpuid", "xgetbv", "rdpid", "rdmsr", "lsl", "lar", "verr", "verw", "sgdt", "sidt", "sldt",
        "smsw", "str", "getsec",
    ]),
    // Only a bound on the error of these is specified, and Intel's and AMD's results differ.
    ("gets an estimate that differs between processors", &[
        "rcpps", "rcpss", "rsqrtps", "rsqrtss", "vrcpps", "vrcpss", "vrsqrtps", "vrsqrtss", "fsin",
        "fcos", "fsincos", "fptan", "fpatan", "f2xm1", "fyl2x", "fyl2xp1",
    ]),
    ("enters the kernel", &[
        "syscall", "sysenter", "int", "int1", "into", "vmcall", "vmmcall", "vmfunc", "enclu",
    ]),
    ("uses an I/O port", &["in", "insb", "insw", "insd", "out", "outsb", "outsw", "outsd"]),
    (THREAD_REGISTERS, &[
        "rdfsbase", "rdgsbase", "wrfsbase", "wrgsbase", "rdpkru", "wrpkru", "rdsspd", "rdsspq",
        "pushf", "pushfd", "pushfq", "fxsave", "fxsave64", "fxrstor", "fxrstor64", "xsave",
        "xsave64", "xsavec", "xsavec64", "xsaveopt", "xsaveopt64", "xrstor", "xrstor64", "xsaves",
        "xsaves64", "xrstors", "xrstors64", "popf", "popfd", "popfq", "lfs", "lgs", "slwpcb",
    ]),
    // `fnstcw` and `fldcw` are absent, since compilers wrap them around x87 conversions.
    ("uses the floating-point environment", &[
        "stmxcsr", "ldmxcsr", "vstmxcsr", "vldmxcsr", "fnstenv", "fldenv", "fnsave", "frstor",
        "fninit",
    ]),
    ("depends on other processors", &[
        "xbegin", "xtest", "monitor", "monitorx", "mwait", "mwaitx", "umonitor", "umwait", "tpause",
    ]),
    ("controls the processor", &["hlt", "cli", "sti", "wrmsr", "xsetbv", "swapgs"]),
];

/// The general register with this name, numbered as instructions encode it.
pub(super) fn register(name: &str) -> Option<Register> {
    const WORDS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
    const LOW_BYTES: [&str; 8] = ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"];
    const HIGH_BYTES: [&str; 4] = ["ah", "ch", "dh", "bh"];
    let among = |names: &[&str], prefix, size| {
        let name = name.strip_prefix(prefix)?;
        let number = names.iter().position(|&known| known == name)? as u8;
        Some(Register { number, size })
    };
    let numbered = |(suffix, size)| {
        let number = name.strip_prefix('r')?.strip_suffix(suffix)?.parse().ok()?;
        Some(Register { number, size })
    };
    among(&WORDS, "r", 8)
        .or_else(|| among(&WORDS, "e", 4))
        .or_else(|| among(&WORDS, "", 2))
        .or_else(|| among(&LOW_BYTES, "", 1))
        .or_else(|| among(&HIGH_BYTES, "", 1))
        .or_else(|| {
            [("", 8), ("d", 4), ("w", 2), ("b", 1)]
                .into_iter()
                .find_map(numbered)
        })
}

pub(super) fn lower(
    decoder: &Decoder,
    raw: &Insn,
    detail: &InsnDetail,
    patches: &[Reference],
    instruction: &mut Instruction,
) {
    // Prefixes such as `rep` and `notrack` come first.
    let mnemonic = raw.mnemonic().and_then(|text| text.rsplit(' ').next());
    let mnemonic = mnemonic.unwrap_or_default();
    instruction.forbidden = forbidden(FORBIDDEN, mnemonic);
    let detail = detail.arch_detail();
    let Some(detail) = detail.x86() else { return };

    // An immediate is an instruction's last field, and a displacement comes just before it.
    let immediate = detail.encoding().imm.map(|span| u64::from(span.offset));
    let immediate = raw.address() + immediate.unwrap_or(raw.len() as u64);
    let displacement_patched = patches.iter().any(|patch| patch.offset < immediate);
    let immediate_patched = patches.iter().any(|patch| patch.offset >= immediate);
    let accesses_memory = !matches!(mnemonic, "lea" | "nop" | "ud0" | "ud1");

    let mut operands = Vec::new();
    for operand in detail.operands() {
        operands.push(match operand.op_type {
            X86OperandType::Reg(id) => {
                if is_thread_segment(id) {
                    instruction.forbidden = Some(THREAD_REGISTERS.to_owned());
                }
                decoder
                    .register(id)
                    .map_or(Operand::Unknown, Operand::Register)
            }
            X86OperandType::Imm(value) if !immediate_patched => Operand::Constant(value as u64),
            X86OperandType::Mem(place) => {
                if is_thread_segment(place.segment()) && accesses_memory {
                    judge_thread_memory(decoder.machine, &place, raw, instruction);
                }
                let base = decoder.register(place.base());
                Operand::Memory(Memory {
                    base,
                    index: decoder.register(place.index()),
                    scale: place.scale() as u64,
                    displacement: place.disp(),
                    size: operand.size,
                    is_relative: displacement_patched
                        || is_thread_segment(place.segment())
                        || base.is_none() && place.base() != RegId::INVALID_REG
                        || is_vector(decoder, place.index()),
                })
            }
            _ => Operand::Unknown,
        });
    }

    if accesses_memory {
        instruction.accesses = operands.iter().filter_map(|o| o.memory()).collect();
    }
    let compares = matches!(mnemonic, "cmp" | "test" | "push");
    let first = operands.first().and_then(|operand| operand.register());
    instruction.only_reads = compares || first.is_some() && mnemonic != "xchg";
    if !compares {
        instruction.clobber(first);
    }
    // Capstone leaves this result out.
    if mnemonic == "cmpxchg" {
        instruction.clobber(register("rax"));
    }
    instruction.assigns = match (mnemonic, first, patches) {
        // Rust loads a function's address from the global offset table, and then calls it.
        ("mov", Some(to), [patch]) if to.size == 8 => Some((
            Operand::Register(to),
            Expression::Copy(Operand::Linked(patch.offset)),
        )),
        _ => assignment(mnemonic, &operands),
    };

    let destination = Destination::new(operands.first(), patches.first().map(|p| p.offset));
    instruction.flow = match mnemonic {
        "call" => Flow::Call(destination),
        "jmp" => Flow::Jump(destination),
        "ret" => Flow::Return,
        "ud0" | "ud1" | "ud2" | "int3" => Flow::Trap,
        _ if mnemonic.starts_with('j') || mnemonic.starts_with("loop") => Flow::Branch(destination),
        _ => Flow::Next,
    };
}

/// The true length of a `ud0` or `ud1` at the start of `code`, as clang emits for a trapping check.
///
/// Capstone stops before their operand. A long `nop` is encoded alike, but for the opcode.
pub(super) fn trap_length(decoder: &Decoder, raw: &Insn, code: &[u8]) -> Option<usize> {
    if !matches!(raw.mnemonic()?, "ud0" | "ud1") {
        return None;
    }
    let mut nop: Vec<u8> = code.iter().copied().take(15).collect();
    let escape = nop.iter().position(|&byte| byte == 0x0f)?;
    *nop.get_mut(escape + 1)? = 0x1f;
    *nop.get_mut(escape + 2)? &= 0b11_000_111;
    Some(
        decoder
            .capstone
            .disasm_count(&nop, 0, 1)
            .ok()?
            .first()?
            .len(),
    )
}

/// A gather's index holds whole pointers.
fn is_vector(decoder: &Decoder, index: RegId) -> bool {
    let is_none = [
        X86Reg::X86_REG_INVALID,
        X86Reg::X86_REG_EIZ,
        X86Reg::X86_REG_RIZ,
    ];
    decoder.register(index).is_none() && !is_none.contains(&index.0.into())
}

fn is_thread_segment(register: RegId) -> bool {
    matches!(register.0.into(), X86Reg::X86_REG_FS | X86Reg::X86_REG_GS)
}

fn judge_thread_memory(machine: Machine, place: &X86OpMem, raw: &Insn, lowered: &mut Instruction) {
    let canary = match machine {
        Machine::I386 => (X86Reg::X86_REG_GS, 0x14),
        _ => (X86Reg::X86_REG_FS, 0x28),
    };
    let is_absolute = place.base() == RegId::INVALID_REG && place.index() == RegId::INVALID_REG;
    if is_absolute && (place.segment().0.into(), place.disp()) == canary {
        lowered.reads_canary = true;
    } else {
        let mnemonic = raw.mnemonic().unwrap_or_default();
        let operands = raw.op_str().unwrap_or_default();
        lowered.forbidden = Some(format!(
            "uses the thread pointer, in `{mnemonic} {operands}`"
        ));
    }
}

fn assignment(mnemonic: &str, operands: &[Operand]) -> Option<(Operand, Expression)> {
    use Operand::Constant;
    let expression = match (mnemonic, operands) {
        ("mov" | "movabs", &[_, from]) => Expression::Copy(from),
        ("lea", &[_, Operand::Memory(place)]) => Expression::AddressOf(place),
        ("add", &[a, b]) | ("or", &[a, b @ Constant(_)]) => Expression::Sum(a, b),
        ("sub", &[a, Constant(b)]) => Expression::Sum(a, Constant(b.wrapping_neg())),
        ("shl", &[a, Constant(bits @ ..64)]) => Expression::Product(a, 1 << bits),
        ("imul", &[_, a, Constant(factor)]) => Expression::Product(a, factor),
        ("xor", &[Operand::Register(a), Operand::Register(b)]) if a == b => {
            Expression::Copy(Constant(0))
        }
        ("and", &[_, Constant(..0x10000)]) | ("movzx" | "movsx" | "movsxd", _) => {
            Expression::Copy(Operand::Integer)
        }
        ("cdqe", _) => {
            return Some((
                Operand::Register(register("rax")?),
                Expression::Copy(Operand::Integer),
            ));
        }
        (_, &[a, b]) if mnemonic.starts_with("cmov") => Expression::Either(a, b),
        // On x86-64, writing the low half of a register clears the rest.
        ("and" | "or" | "xor" | "sub" | "shr" | "sar" | "imul", &[Operand::Register(to), ..])
            if to.size == 4 && operands.len() > 1 =>
        {
            Expression::Copy(Operand::Unknown)
        }
        _ => return None,
    };
    Some((*operands.first()?, expression))
}
