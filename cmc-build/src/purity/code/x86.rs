//! x86-64 and i386.

use std::ops::Range;

use iced_x86::Mnemonic::{self, *};
use iced_x86::{Decoder, DecoderOptions, FlowControl, InstructionInfoFactory, OpAccess, OpKind};
use iced_x86::{Instruction as Raw, Register as Name};

use super::instruction::{Destination, Expression, Flow, Instruction, Memory, Operand, Register};
use super::{Machine, deed};
use crate::purity::elf::{Reference, Section};

const THREAD_REGISTERS: &str = "uses the thread's own registers";

#[rustfmt::skip]
const FORBIDDEN: &[(&str, &[Mnemonic])] = &[
    ("reads a clock or counter", &[Rdtsc, Rdtscp, Rdpmc, Rdpru]),
    ("reads random bits", &[Rdrand, Rdseed, Xstore, Xstore_alt, Encodekey128, Encodekey256]),
    ("asks about the processor", &[
        Cpuid, Xgetbv, Rdpid, Rdmsr, Lsl, Lar, Verr, Verw, Sgdt, Sidt, Sldt, Smsw, Str, Getsec,
        Getsecq,
    ]),
    // Only a bound on the error of these is specified, and Intel's and AMD's results differ.
    ("gets an estimate that differs between processors", &[
        Rcpps, Rcpss, Rsqrtps, Rsqrtss, Vrcpps, Vrcpss, Vrsqrtps, Vrsqrtss, Fsin, Fcos, Fsincos,
        Fptan, Fpatan, F2xm1, Fyl2x, Fyl2xp1,
    ]),
    ("enters the kernel", &[
        Syscall, Sysenter, Int, Int1, Into, Vmcall, Vmmcall, Vmgexit, Vmfunc, Enclu,
    ]),
    ("uses an I/O port", &[In, Insb, Insw, Insd, Out, Outsb, Outsw, Outsd]),
    (THREAD_REGISTERS, &[
        Rdfsbase, Rdgsbase, Wrfsbase, Wrgsbase, Rdpkru, Wrpkru, Rdsspd, Rdsspq, Pushf, Pushfd,
        Pushfq, Fxsave, Fxsave64, Fxrstor, Fxrstor64, Xsave, Xsave64, Xsavec, Xsavec64, Xsaveopt,
        Xsaveopt64, Xrstor, Xrstor64, Xsaves, Xsaves64, Xrstors, Xrstors64, Popf, Popfd, Popfq,
        Lfs, Lgs, Slwpcb, Testui, Clui, Stui, Ldtilecfg, Sttilecfg,
    ]),
    // `fnstcw` and `fldcw` are absent, since compilers wrap them around x87 conversions.
    ("uses the floating-point environment", &[
        Stmxcsr, Ldmxcsr, Vstmxcsr, Vldmxcsr, Fnstenv, Fldenv, Fnsave, Frstor, Fninit,
    ]),
    ("depends on other processors", &[
        Xbegin, Xtest, Monitor, Monitorx, Mwait, Mwaitx, Umonitor, Umwait, Tpause, Senduipi,
        Enqcmd, Mcommit,
    ]),
];

/// The instructions of one function, up to any bytes that are not one.
pub(super) fn decode(
    machine: Machine,
    section: &Section,
    code: &[u8],
    range: Range<u64>,
) -> Vec<Instruction> {
    let bits = if machine == Machine::I386 { 32 } else { 64 };
    let code = &code[range.start as usize..range.end as usize];
    let mut decoder = Decoder::with_ip(bits, code, range.start, DecoderOptions::NONE);
    let mut effects = InstructionInfoFactory::new();
    let next = || {
        let raw = Some(decoder.decode()).filter(|raw| !raw.is_invalid())?;
        let mut instruction = Instruction::at(raw.ip()..raw.next_ip());
        for used in effects.info(&raw).used_registers() {
            if !matches!(used.access(), OpAccess::Read | OpAccess::CondRead) {
                instruction.clobber(register(used.register()));
            }
        }
        // An immediate is an instruction's last field, and a displacement comes just before it.
        let fields = decoder.get_constant_offsets(&raw);
        let immediate = match fields.has_immediate() {
            true => raw.ip() + fields.immediate_offset() as u64,
            false => raw.next_ip(),
        };
        let patches = section.references_in(instruction.bytes.clone());
        lower(machine, &raw, immediate, patches, &mut instruction);
        Some(instruction)
    };
    std::iter::from_fn(next).collect()
}

/// A general register, numbered as instructions encode it.
fn register(name: Name) -> Option<Register> {
    name.is_gpr().then(|| Register {
        number: name.full_register().number() as u8,
        size: name.size() as u8,
    })
}

fn spelling(mnemonic: Mnemonic) -> String {
    format!("{mnemonic:?}").to_lowercase()
}

/// `immediate` is the offset at which the instruction's immediate is, or would be.
fn lower(
    machine: Machine,
    raw: &Raw,
    immediate: u64,
    patches: &[Reference],
    instruction: &mut Instruction,
) {
    let mnemonic = raw.mnemonic();
    let listed = (FORBIDDEN.iter()).find(|(_, names)| names.contains(&mnemonic));
    let privileged = raw.is_privileged().then_some("controls the processor");
    let effect = listed.map(|&(effect, _)| effect).or(privileged);
    instruction.forbidden = effect.map(|effect| deed(effect, &spelling(mnemonic)));
    instruction.detects_features = matches!(mnemonic, Cpuid | Xgetbv);
    instruction.points_to =
        (raw.is_ip_rel_memory_operand() && patches.is_empty()).then(|| raw.ip_rel_memory_address());

    let displacement_patched = patches.iter().any(|patch| patch.offset < immediate);
    let immediate_patched = patches.iter().any(|patch| patch.offset >= immediate);
    let accesses_memory = !matches!(mnemonic, Lea | Nop | Reservednop | Ud0 | Ud1);

    let mut operands = Vec::new();
    for (index, kind) in (0..).zip(raw.op_kinds()) {
        operands.push(if kind == OpKind::Register {
            if is_thread_segment(raw.op_register(index)) {
                instruction.forbidden = Some(THREAD_REGISTERS.to_owned());
            }
            register(raw.op_register(index)).map_or(Operand::Unknown, Operand::Register)
        } else if let Some(mut place) = memory(machine, raw, kind) {
            if is_thread_segment(raw.segment_prefix()) {
                if accesses_memory {
                    judge_thread_memory(machine, &place, raw, instruction);
                }
                place.is_relative = true;
            }
            place.is_relative |= displacement_patched;
            Operand::Memory(place)
        } else if matches!(kind, OpKind::NearBranch32 | OpKind::NearBranch64) {
            Operand::Constant(raw.near_branch_target())
        } else {
            let value = raw.try_immediate(index).ok().filter(|_| !immediate_patched);
            value.map_or(Operand::Unknown, Operand::Constant)
        });
    }

    if accesses_memory {
        instruction.accesses = operands.iter().filter_map(|o| o.memory()).collect();
    }
    let first = operands.first().and_then(|operand| operand.register());
    instruction.only_reads =
        matches!(mnemonic, Cmp | Test | Push) || first.is_some() && mnemonic != Xchg;
    instruction.assigns = match (mnemonic, first, patches) {
        // Rust loads a function's address from the global offset table, and then calls it.
        (Mov, Some(to), [patch]) if to.size == 8 => Some((
            Operand::Register(to),
            Expression::Copy(Operand::Linked(patch.offset)),
        )),
        _ => assignment(mnemonic, &operands),
    };

    let destination = Destination::new(operands.first(), patches.first().map(|p| p.offset));
    instruction.flow = match raw.flow_control() {
        _ if mnemonic == Call => Flow::Call(destination),
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => Flow::Jump(destination),
        FlowControl::ConditionalBranch => Flow::Branch(destination),
        FlowControl::Return => Flow::Return,
        _ if matches!(mnemonic, Ud0 | Ud1 | Ud2 | Int3) => Flow::Trap,
        _ => Flow::Next,
    };
}

/// What an operand of this kind names, if that is memory.
fn memory(machine: Machine, raw: &Raw, kind: OpKind) -> Option<Memory> {
    let (base, index) = match kind {
        OpKind::Memory => (raw.memory_base(), raw.memory_index()),
        OpKind::MemorySegRSI => (Name::RSI, Name::None),
        OpKind::MemorySegESI => (Name::ESI, Name::None),
        OpKind::MemorySegRDI | OpKind::MemoryESRDI => (Name::RDI, Name::None),
        OpKind::MemorySegEDI | OpKind::MemoryESEDI => (Name::EDI, Name::None),
        _ => return None,
    };
    let displacement = raw.memory_displacement64() as i64;
    let is_narrow = machine == Machine::I386 || base.is_gpr32() || index.is_gpr32();
    Some(Memory {
        base: register(base),
        index: register(index),
        scale: raw.memory_index_scale().into(),
        displacement: match is_narrow {
            true => (displacement as i32).into(),
            false => displacement,
        },
        size: u8::try_from(raw.memory_size().size()).unwrap_or(u8::MAX),
        // A gather's index holds whole pointers.
        is_relative: base.is_ip() || index.is_vector_register(),
    })
}

fn is_thread_segment(register: Name) -> bool {
    matches!(register, Name::FS | Name::GS)
}

fn judge_thread_memory(machine: Machine, place: &Memory, raw: &Raw, lowered: &mut Instruction) {
    let canary = match machine {
        Machine::I386 => (Name::GS, 0x14),
        _ => (Name::FS, 0x28),
    };
    let is_absolute = place.base.is_none() && place.index.is_none() && !place.is_relative;
    if is_absolute && (raw.segment_prefix(), place.displacement) == canary {
        lowered.reads_canary = true;
    } else {
        lowered.reads_thread_pointer = lowered.forbidden.is_none();
        lowered.forbidden = Some(deed("uses the thread pointer", &spelling(raw.mnemonic())));
    }
}

fn assignment(mnemonic: Mnemonic, operands: &[Operand]) -> Option<(Operand, Expression)> {
    use Operand::Constant;
    let expression = match (mnemonic, operands) {
        (Mov, &[_, from]) => Expression::Copy(from),
        (Lea, &[_, Operand::Memory(place)]) => Expression::AddressOf(place),
        (Add, &[a, b]) | (Or, &[a, b @ Constant(_)]) => Expression::Sum(a, b),
        (Sub, &[a, Constant(b)]) => Expression::Sum(a, Constant(b.wrapping_neg())),
        (Shl, &[a, Constant(bits @ ..64)]) => Expression::Product(a, 1 << bits),
        (Imul, &[_, a, Constant(factor)]) => Expression::Product(a, factor),
        (Xor, &[Operand::Register(a), Operand::Register(b)]) if a == b => {
            Expression::Copy(Constant(0))
        }
        (And, &[_, Constant(..0x10000)]) | (Movzx | Movsx | Movsxd, _) => {
            Expression::Copy(Operand::Integer)
        }
        (Cdqe, _) => {
            return Some((
                Operand::Register(register(Name::RAX)?),
                Expression::Copy(Operand::Integer),
            ));
        }
        (
            Cmova | Cmovae | Cmovb | Cmovbe | Cmove | Cmovg | Cmovge | Cmovl | Cmovle | Cmovne
            | Cmovno | Cmovnp | Cmovns | Cmovo | Cmovp | Cmovs,
            &[a, b],
        ) => Expression::Either(a, b),
        // On x86-64, writing the low half of a register clears the rest.
        (And | Or | Xor | Sub | Shr | Sar | Imul, &[Operand::Register(to), ..])
            if to.size == 4 && operands.len() > 1 =>
        {
            Expression::Copy(Operand::Unknown)
        }
        _ => return None,
    };
    Some((*operands.first()?, expression))
}
