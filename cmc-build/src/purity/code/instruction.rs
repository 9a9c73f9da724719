//! As much of an instruction as the rules need, on any architecture.

use std::ops::Range;

/// A general register, under one of its names.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) struct Register {
    /// Below 32.
    pub number: u8,
    /// How many of its bytes the name covers.
    pub size: u8,
}

/// `base + index * scale + displacement`, and the bytes there.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: u64,
    pub displacement: i64,
    pub size: u8,
    /// Whether it counts from a symbol, a segment or the instruction pointer too.
    pub is_relative: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(Register),
    Constant(u64),
    Memory(Memory),
    /// Some number too small to be a pointer.
    Integer,
    /// What the relocation at this offset names.
    Linked(u64),
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) enum Expression {
    Copy(Operand),
    Sum(Operand, Operand),
    Product(Operand, u64),
    Either(Operand, Operand),
    AddressOf(Memory),
    /// The register, with 16 bits replaced from this one up.
    Insert(Register, u16, u32),
}

#[derive(Clone, Copy)]
pub(in crate::purity) enum Callee {
    /// In the same section.
    Offset(u64),
    /// Named by the relocation at this offset.
    Relocation(u64),
}

#[derive(Clone, Copy)]
pub(super) enum Destination {
    Direct(Callee),
    Computed(Operand),
}

#[derive(Clone, Copy)]
pub(super) enum Flow {
    Next,
    Call(Destination),
    Jump(Destination),
    /// Jumps, or goes on.
    Branch(Destination),
    Return,
    Trap,
}

pub(super) struct Instruction {
    pub bytes: Range<u64>,
    /// What it does, if no core may do that.
    pub forbidden: Option<String>,
    pub reads_canary: bool,
    /// Whether it is forbidden only for finding a thread-local variable.
    pub reads_thread_pointer: bool,
    /// Whether it is forbidden only for asking which instructions the processor has.
    pub detects_features: bool,
    /// The offset in its own section whose address it takes with no relocation, if any.
    pub points_to: Option<u64>,
    pub accesses: Vec<Memory>,
    /// Where its result goes, if that result is one that is followed.
    pub assigns: Option<(Operand, Expression)>,
    /// A bit for each register that it may change.
    pub clobbers: u32,
    /// Whether it leaves the memory that it accesses as it was.
    pub only_reads: bool,
    pub flow: Flow,
}

impl Instruction {
    pub fn at(bytes: Range<u64>) -> Self {
        Self {
            bytes,
            forbidden: None,
            reads_canary: false,
            reads_thread_pointer: false,
            detects_features: false,
            points_to: None,
            accesses: Vec::new(),
            assigns: None,
            clobbers: 0,
            only_reads: false,
            flow: Flow::Next,
        }
    }

    pub fn clobber(&mut self, register: Option<Register>) {
        self.clobbers |= register.map_or(0, |register| 1 << register.number);
    }
}

impl Memory {
    /// The bytes at a distance from a register.
    pub fn at(base: Register, displacement: i64, size: u8) -> Self {
        Self {
            base: Some(base),
            index: None,
            scale: 1,
            displacement,
            size,
            is_relative: false,
        }
    }
}

impl Operand {
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }

    pub fn memory(self) -> Option<Memory> {
        match self {
            Self::Memory(memory) => Some(memory),
            _ => None,
        }
    }
}

impl Destination {
    /// Where a call or jump goes, from its operand and the offset of its relocation.
    pub fn new(operand: Option<&Operand>, relocation: Option<u64>) -> Self {
        match (relocation, operand) {
            (Some(offset), _) => Self::Direct(Callee::Relocation(offset)),
            (None, Some(&Operand::Constant(offset))) => Self::Direct(Callee::Offset(offset)),
            (None, operand) => Self::Computed(operand.copied().unwrap_or(Operand::Unknown)),
        }
    }
}
