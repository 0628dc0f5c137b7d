//! A library or program as it would lie in memory, without loading it.

use std::sync::OnceLock;

use super::x86::{self, Instruction, Operand};
use crate::bytes::Fields;
use crate::elf::{Elf, Linkage, Relocation, Symbol};

/// A file with its relocations, for following pointers and calls.
pub struct Image<'f, 'a> {
    pub(super) file: &'f Elf<'a>,
    pub(super) linkage: &'f Linkage,
    relocations: OnceLock<Vec<Relocation>>,
}

/// Where a call or jump leads.
pub(super) enum Destination<'a> {
    Local(u64),
    Imported(&'a [u8]),
}

impl<'f, 'a> Image<'f, 'a> {
    /// Pairs a file with the linkage that was read from it.
    pub fn new(file: &'f Elf<'a>, linkage: &'f Linkage) -> Self {
        Self { file, linkage, relocations: OnceLock::new() }
    }

    /// The status that a function returns, if failing is all that it can do.
    pub fn stub_status(&self, symbol: &Symbol<'_>) -> Option<i32> {
        symbol.is_function().then(|| super::stub::status(self, symbol.address))?
    }

    pub(super) fn imports(&self, name: &[u8]) -> bool {
        self.linkage.table(self.file.data).iter().any(|s| !s.is_defined() && s.name() == name)
    }

    fn relocation(&self, address: u64) -> Option<&Relocation> {
        let relocations = self.relocations.get_or_init(|| {
            let mut all: Vec<_> = self.linkage.relocations(self.file.data).collect();
            all.sort_by_key(|relocation| relocation.address);
            all
        });
        relocations.get(relocations.binary_search_by_key(&address, |r| r.address).ok()?)
    }

    /// What the pointer at `address` leads to. The bytes on disk may be zero when there is a
    /// relocation, and are all there is when relocations are packed.
    fn pointee(&self, address: u64) -> Option<Destination<'a>> {
        let Some(relocation) = self.relocation(address) else {
            return self.file.memory(address)?.u64_at(0).map(Destination::Local);
        };
        let symbol = self.linkage.table(self.file.data).get(relocation.symbol);
        Some(match symbol.filter(|_| relocation.symbol != 0) {
            None => Destination::Local(relocation.addend),
            Some(s) if s.is_defined() => {
                Destination::Local(s.address.wrapping_add(relocation.addend))
            }
            Some(symbol) => Destination::Imported(symbol.name()),
        })
    }

    /// The pointer at `address`, if it leads into this file.
    pub(super) fn pointer(&self, address: u64) -> Option<u64> {
        match self.pointee(address)? {
            Destination::Local(address) => Some(address),
            Destination::Imported(_) => None,
        }
    }

    pub(super) fn decode(&self, address: u64) -> Option<Instruction> {
        x86::decode(self.file.memory(address)?, address)
    }

    /// Where a call or jump leads, looking through the PLT and the GOT.
    pub(super) fn destination(&self, branch: &Instruction) -> Option<Destination<'a>> {
        let through_table = |jump: &Instruction| match jump.operand {
            // A pointer that is not bound to a symbol is a variable, and may be anything.
            Operand::Absolute(slot) if self.relocation(slot)?.symbol != 0 => self.pointee(slot),
            _ => None,
        };
        if branch.opcode == 0xff {
            return through_table(branch);
        }
        let mut first = self.decode(branch.relative_target())?;
        if first.is_no_op() {
            first = self.decode(first.next)?;
        }
        let is_plt_entry = first.opcode == 0xff && first.is_jump();
        let entry = is_plt_entry.then(|| through_table(&first)).flatten();
        entry.or(Some(Destination::Local(branch.relative_target())))
    }
}
