//! A library or program as it would lie in memory, without loading it.

use std::sync::OnceLock;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};

use crate::bytes::Fields;
use crate::elf::{Elf, Linkage, Relocation};

/// A file with its relocations, for following pointers and calls.
pub struct Image<'f, 'a> {
    pub(super) file: &'f Elf<'a>,
    pub(super) linkage: &'f Linkage,
    relocations: OnceLock<Vec<Relocation>>,
    counts_coverage: OnceLock<bool>,
}

/// Where a call or jump leads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination<'a> {
    Local(u64),
    Imported(&'a [u8]),
}

impl Destination<'_> {
    pub(super) fn local(self) -> Option<u64> {
        match self {
            Self::Local(address) => Some(address),
            Self::Imported(_) => None,
        }
    }
}

impl<'f, 'a> Image<'f, 'a> {
    /// Pairs a file with the linkage that was read from it.
    pub fn new(file: &'f Elf<'a>, linkage: &'f Linkage) -> Self {
        Self { file, linkage, relocations: OnceLock::new(), counts_coverage: OnceLock::new() }
    }

    /// Whether it was built with `--coverage`, or with Clang's own counters.
    pub(super) fn counts_coverage(&self) -> bool {
        *self.counts_coverage.get_or_init(|| {
            self.file.section("__llvm_prf_cnts").is_some()
                || self.file.strings_from(".gcda").next().is_some()
        })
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
        self.pointee(address)?.local()
    }

    /// The x86-64 instruction at `address`.
    pub(super) fn decode(&self, address: u64) -> Option<Instruction> {
        const LONGEST: usize = 15;
        let code = self.file.memory(address)?;
        let code = &code[..code.len().min(LONGEST)];
        let instruction =
            Decoder::try_with_ip(64, code, address, DecoderOptions::NONE).ok()?.decode();
        (!instruction.is_invalid()).then_some(instruction)
    }

    /// What the GOT entry that an instruction reads is bound to. A pointer that is not bound to a
    /// symbol is a variable, and may be anything.
    pub(super) fn bound_operand(&self, instruction: &Instruction) -> Option<Destination<'a>> {
        let slot =
            instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address())?;
        self.pointee(slot).filter(|_| self.relocation(slot).is_some_and(|r| r.symbol != 0))
    }

    /// Where a call or jump leads, looking through the PLT and the GOT.
    pub(super) fn destination(&self, branch: &Instruction) -> Option<Destination<'a>> {
        if branch.op0_kind() != OpKind::NearBranch64 {
            return self.bound_operand(branch);
        }
        let mut first = self.decode(branch.near_branch64())?;
        if matches!(first.mnemonic(), Mnemonic::Endbr64 | Mnemonic::Nop) {
            first = self.decode(first.next_ip())?;
        }
        let entry = first.is_jmp_near_indirect().then(|| self.bound_operand(&first)).flatten();
        entry.or(Some(Destination::Local(branch.near_branch64())))
    }
}
