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

use std::ops::Range;

use super::Rule;
use super::elf::{Machine, Unit};
pub(super) use instruction::Callee;
use instruction::{Destination, Flow};

/// What one function does wrong, and what is needed to judge its calls.
#[derive(Default)]
pub(super) struct Summary {
    /// The offset, the rule and the deed.
    pub faults: Vec<(u64, Rule, String)>,
    /// The arguments that it always reads or writes through.
    pub pointer_arguments: Vec<u8>,
    pub calls: Vec<Call>,
    /// Each direct call and jump, by its offset.
    pub branches: Vec<(u64, Callee)>,
    /// Each instruction that takes an address in the same section, and that address.
    pub addresses: Vec<(u64, u64)>,
}

/// The instructions that only some cores may have.
#[derive(Clone, Copy)]
pub(super) struct Permitted {
    pub canary: bool,
    pub thread_pointer: bool,
    pub feature_detection: bool,
}

pub(super) struct Call {
    pub offset: u64,
    pub callee: Callee,
    /// The arguments that are large constants, with their values.
    pub constants: Vec<(u8, u64)>,
    /// For a call that is always made, each of its arguments that is one of the caller's own.
    pub forwarded: Vec<(u8, u8)>,
}

/// Judges each function in some `bytes` of a section of code, and gives its offset with its summary.
pub(super) fn judge(
    unit: &Unit,
    index: usize,
    bytes: Range<u64>,
    permitted: Permitted,
) -> Vec<(u64, Summary)> {
    let (section, code) = (&unit.sections[index], unit.contents(index));
    let end = bytes.end.min(code.len() as u64);
    let starts = section.symbols.iter().map(|&s| unit.symbols[s].offset);
    let starts = starts.filter(|start| (bytes.start..end).contains(start));
    let mut bounds: Vec<u64> = [bytes.start.min(end)]
        .into_iter()
        .chain(starts)
        .chain([end])
        .collect();
    bounds.dedup();

    let judge_function = |range: Range<u64>| {
        let instructions = match unit.machine {
            Machine::Aarch64 => aarch64::decode(section, code, range.clone()),
            machine => x86::decode(machine, section, code, range.clone()),
        };
        let mut summary = addresses::follow(unit.machine, &instructions);
        let mut fault = |offset, deed| summary.faults.push((offset, Rule::Instruction, deed));
        for instruction in &instructions {
            let offset = instruction.bytes.start;
            if let Flow::Call(to) | Flow::Jump(to) | Flow::Branch(to) = instruction.flow
                && let Destination::Direct(callee) = to
            {
                summary.branches.push((offset, callee));
            }
            summary
                .addresses
                .extend(instruction.points_to.map(|to| (offset, to)));
            let is_permitted = instruction.reads_thread_pointer && permitted.thread_pointer
                || instruction.detects_features && permitted.feature_detection;
            if let Some(deed) = instruction.forbidden.as_ref().filter(|_| !is_permitted) {
                fault(offset, deed.clone());
            } else if instruction.reads_canary && !permitted.canary {
                let deed = "reads the stack canary, which is random";
                fault(offset, deed.to_owned());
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

/// Words what a forbidden instruction does.
fn deed(effect: &str, mnemonic: &str) -> String {
    format!("{effect} with `{mnemonic}`")
}
