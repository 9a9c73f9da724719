//! The rules on machine code, `instruction` and `address`.
//!
//! Each architecture's module turns instructions into one small vocabulary, in which `addresses`
//! follows constants through a function.

mod aarch64;
mod addresses;
mod convention;
mod instruction;
mod values;
mod x86;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use capstone::arch::{self, BuildsCapstone};
use capstone::{Capstone, CsResult, RegId};

use super::Rule;
use super::elf::{Section, Unit};
pub(super) use instruction::Callee;
use instruction::{Instruction, Register};

#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) enum Machine {
    X86_64,
    I386,
    Aarch64,
}

/// What one function does wrong, and what is needed to judge its calls.
#[derive(Default)]
pub(super) struct Summary {
    /// The offset, the rule and the deed.
    pub faults: Vec<(u64, Rule, String)>,
    /// The arguments that it always reads or writes through.
    pub pointer_arguments: Vec<u8>,
    pub calls: Vec<Call>,
}

pub(super) struct Call {
    pub offset: u64,
    pub callee: Callee,
    /// The arguments that are large constants, with their values.
    pub constants: Vec<(u8, u64)>,
    /// For a call that is always made, each of its arguments that is one of the caller's own.
    pub forwarded: Vec<(u8, u8)>,
}

pub(super) struct Decoder {
    machine: Machine,
    capstone: Capstone,
    /// The general registers, by Capstone's number for each of their names.
    registers: Vec<Option<Register>>,
}

#[derive(Default)]
pub(super) struct Decoders(HashMap<Machine, Decoder>);

impl Decoders {
    pub fn get(&mut self, machine: Machine) -> CsResult<&Decoder> {
        Ok(match self.0.entry(machine) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Decoder::new(machine)?),
        })
    }
}

impl Decoder {
    fn new(machine: Machine) -> CsResult<Self> {
        let x86 = |mode| Capstone::new().x86().mode(mode).detail(true).build();
        let capstone = match machine {
            Machine::X86_64 => x86(arch::x86::ArchMode::Mode64)?,
            Machine::I386 => x86(arch::x86::ArchMode::Mode32)?,
            Machine::Aarch64 => {
                let builder = Capstone::new().arm64().mode(arch::arm64::ArchMode::Arm);
                builder.detail(true).build()?
            }
        };
        let (count, by_name): (u32, fn(&str) -> _) = match machine {
            Machine::Aarch64 => (arch::arm64::Arm64Reg::ARM64_REG_ENDING, aarch64::register),
            _ => (arch::x86::X86Reg::X86_REG_ENDING, x86::register),
        };
        let registers = (0..count as u16)
            .map(|id| by_name(&capstone.reg_name(RegId(id))?))
            .collect();
        Ok(Self {
            machine,
            capstone,
            registers,
        })
    }

    fn register(&self, id: RegId) -> Option<Register> {
        *self.registers.get(usize::from(id.0))?
    }

    /// The instructions of one function, up to any bytes that are not one.
    fn decode(&self, section: &Section, code: &[u8], range: Range<u64>) -> Vec<Instruction> {
        let from = |start: u64| &code[start as usize..range.end as usize];
        let mut instructions = Vec::new();
        let Ok(mut decoded) = self.capstone.disasm_iter(from(range.start), range.start) else {
            return instructions;
        };
        while let Some(raw) = decoded.next() {
            let Ok(detail) = self.capstone.insn_detail(&raw) else {
                break;
            };
            let start = raw.address();
            let length = x86::trap_length(self, &raw, from(start)).unwrap_or(raw.len());
            let bytes = start..start + length as u64;
            let patches = section.references_in(bytes.clone());
            let mut instruction = Instruction::at(bytes);
            for &id in detail.regs_write() {
                instruction.clobber(self.register(id));
            }
            match self.machine {
                Machine::Aarch64 => aarch64::lower(self, &raw, &detail, patches, &mut instruction),
                _ => x86::lower(self, &raw, &detail, patches, &mut instruction),
            }
            let end = instruction.bytes.end;
            instructions.push(instruction);
            drop(detail);
            decoded.reset(from(end), end);
        }
        instructions
    }
}

/// Judges each function of a section of code, and gives its offset with its summary.
pub(super) fn judge(
    decoder: &Decoder,
    unit: &Unit,
    index: usize,
    has_stack_protector: bool,
) -> Vec<(u64, Summary)> {
    let (section, code) = (&unit.sections[index], unit.contents(index));
    let end = code.len() as u64;
    let starts = section.symbols.iter().map(|&s| unit.symbols[s].offset);
    let starts = starts.filter(|&start| start < end);
    let mut bounds: Vec<u64> = [0].into_iter().chain(starts).chain([end]).collect();
    bounds.dedup();

    let judge_function = |range: Range<u64>| {
        let instructions = decoder.decode(section, code, range.clone());
        let mut summary = addresses::follow(decoder.machine, &instructions);
        let mut fault = |offset, deed| summary.faults.push((offset, Rule::Instruction, deed));
        for instruction in &instructions {
            if let Some(deed) = &instruction.forbidden {
                fault(instruction.bytes.start, deed.clone());
            } else if instruction.reads_canary && !has_stack_protector {
                let deed = "reads the stack canary, which is random";
                fault(instruction.bytes.start, deed.to_owned());
            }
        }
        let decoded = instructions.last().map_or(range.start, |i| i.bytes.end);
        if decoded < range.end {
            let bytes = &code[decoded as usize..range.end.min(decoded + 4) as usize];
            let deed = format!("has an instruction that the scan cannot decode, {bytes:02x?}");
            fault(decoded, deed);
        }
        (range.start, summary)
    };
    let functions = bounds.windows(2).map(|pair| pair[0]..pair[1]);
    functions.map(judge_function).collect()
}

pub(super) fn fixed_address(address: u64) -> String {
    format!("uses the fixed address {address:#x}")
}

/// Finds a mnemonic in a table of what instructions do and their names, and words the deed.
fn forbidden(table: &[(&str, &[&str])], mnemonic: &str) -> Option<String> {
    let (effect, _) = table.iter().find(|(_, names)| names.contains(&mnemonic))?;
    Some(format!("{effect} with `{mnemonic}`"))
}
