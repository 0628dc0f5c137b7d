//! Which kernels the host code registers, and from which bundle.
//!
//! This follows each constructor, and so reads a few pages of code where a search for calls would
//! read it all. Names alone would not do: most are registered from several bundles.

use std::collections::BTreeMap;

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::image::{Destination, Image};
use crate::bytes::Fields;

pub(super) const REGISTER_BUNDLE: &[u8] = b"__hipRegisterFatBinary";
pub(super) const REGISTER_KERNEL: &[u8] = b"__hipRegisterFunction";

/// The device names registered under each record: those of `records`, and any other that a
/// constructor hands to the runtime.
pub(super) fn kernels_by_record<'a>(
    image: &Image<'_, 'a>,
    records: &BTreeMap<u64, &[u8]>,
) -> BTreeMap<u64, Vec<&'a [u8]>> {
    let mut walk = Walk { image, visited: Default::default(), found: BTreeMap::new() };
    if records.is_empty() && !image.imports(REGISTER_BUNDLE) {
        return walk.found;
    }
    if image.file.is_x86_64() {
        let slots = image.linkage.init_array.clone().step_by(8);
        for slot in slots.take_while(|&slot| image.file.memory(slot).is_some()) {
            if let Some(constructor) = image.pointer(slot) {
                walk.constructor(constructor);
            }
        }
    }
    let mut found = walk.found;
    // The new offload driver has one bundle, whose kernels a loop registers from a table.
    let mut unnamed = records.keys().filter(|record| found.get(record).is_none_or(Vec::is_empty));
    if let (Some(&record), None) = (unnamed.next(), unnamed.next()) {
        found.insert(record, table_entries(image));
    }
    found
}

fn table_entries<'a>(image: &Image<'_, 'a>) -> Vec<&'a [u8]> {
    const OPENMP: u16 = 1;
    let mut names = Vec::new();
    // The section, the size of an entry, and where its name is. A kernel's size, after that, is 0.
    for (section, size, name_at) in
        [("llvm_offload_entries", 56, 24), ("hip_offloading_entries", 32, 8)]
    {
        let Some(section) = image.file.section(section) else { continue };
        for (entry, offset) in section.data.chunks_exact(size).zip((0..).step_by(size)) {
            let is_openmp = size == 56 && entry.u16_at(10) == Some(OPENMP);
            if entry.u64_at(name_at + 8) == Some(0) && !is_openmp {
                let name = image.pointer(section.address.wrapping_add(offset + name_at));
                names.extend(name.and_then(|name| string_at(image, name)));
            }
        }
    }
    names
}

fn string_at<'a>(image: &Image<'_, 'a>, address: u64) -> Option<&'a [u8]> {
    image.file.memory(address)?.c_string(0).filter(|name| address != 0 && !name.is_empty())
}

struct Walk<'i, 'a> {
    image: &'i Image<'i, 'a>,
    /// The starts of the runs of code already read. It bounds the work on any input.
    visited: foldhash::HashSet<u64>,
    found: BTreeMap<u64, Vec<&'a [u8]>>,
}

/// What one function does.
#[derive(Default)]
struct Calls<'a> {
    record: Option<u64>,
    kernels: Vec<&'a [u8]>,
    local: Vec<u64>,
}

impl<'a> Walk<'_, 'a> {
    fn constructor(&mut self, address: u64) {
        let mut calls = self.function(address);
        if let Some(record) = calls.record {
            // Unless it was inlined, a function of its own registers the kernels.
            for callee in calls.local {
                calls.kernels.extend(self.function(callee).kernels);
            }
            self.found.entry(record).or_default().extend(calls.kernels);
        }
    }

    fn function(&mut self, address: u64) -> Calls<'a> {
        let mut calls = Calls::default();
        let mut pending = vec![address];
        while let Some(start) = pending.pop() {
            if self.visited.insert(start) {
                self.run(start, &mut calls, &mut pending);
            }
        }
        calls
    }

    /// Reads up to the next branch that stays in this file.
    fn run(&self, mut address: u64, calls: &mut Calls<'a>, pending: &mut Vec<u64>) {
        let mut registers = Registers::default();
        while let Some(instruction) = self.image.decode(address) {
            address = instruction.next_ip();
            let is_jump = match instruction.flow_control() {
                FlowControl::Next if instruction.mnemonic() != Mnemonic::Hlt => {
                    registers.track(self.image, &instruction);
                    continue;
                }
                FlowControl::ConditionalBranch => {
                    return pending.extend([instruction.near_branch_target(), address]);
                }
                FlowControl::Call | FlowControl::IndirectCall => false,
                FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => true,
                _ => return,
            };
            // `-fno-plt` at `-O0` calls through a register.
            let through_register = registers.get(instruction.op0_register());
            match through_register.or_else(|| self.image.destination(&instruction)) {
                Some(Destination::Imported(REGISTER_BUNDLE)) => {
                    calls.record = calls.record.or(registers.address(Register::RDI))
                }
                Some(Destination::Imported(REGISTER_KERNEL)) => {
                    let name = registers.address(Register::RCX);
                    calls.kernels.extend(name.and_then(|name| string_at(self.image, name)));
                }
                // These never return, so the next function's code follows.
                Some(Destination::Imported(b"__stack_chk_fail" | b"_Unwind_Resume" | b"abort")) => {
                    return;
                }
                Some(Destination::Imported(name)) if name.starts_with(b"_ZSt") => return,
                Some(Destination::Local(target)) if is_jump => pending.push(target),
                Some(Destination::Local(target)) => calls.local.push(target),
                _ => {}
            }
            if is_jump {
                return;
            }
            registers.set(Register::RCX, None);
            registers.set(Register::RDI, None);
        }
    }
}

/// The address that each register holds, where it is known.
#[derive(Default)]
struct Registers<'a>([Option<Destination<'a>>; 16]);

impl<'a> Registers<'a> {
    fn get(&self, register: Register) -> Option<Destination<'a>> {
        register.is_gpr().then(|| self.0[register.full_register().number()])?
    }

    fn set(&mut self, register: Register, value: Option<Destination<'a>>) {
        if register.is_gpr() {
            self.0[register.full_register().number()] = value;
        }
    }

    fn address(&self, register: Register) -> Option<u64> {
        self.get(register)?.local()
    }

    /// Follows addresses into registers, and from one to another.
    fn track(&mut self, image: &Image<'_, 'a>, instruction: &Instruction) {
        let value = match (instruction.mnemonic(), instruction.op1_kind()) {
            (Mnemonic::Push | Mnemonic::Cmp | Mnemonic::Test | Mnemonic::Nop, _) => return,
            (Mnemonic::Lea, _) if instruction.is_ip_rel_memory_operand() => {
                Some(Destination::Local(instruction.ip_rel_memory_address()))
            }
            (Mnemonic::Mov, OpKind::Register) => self.get(instruction.op1_register()),
            (Mnemonic::Mov, OpKind::Memory) => image.bound_operand(instruction),
            (Mnemonic::Mov, _) => instruction.try_immediate(1).ok().map(Destination::Local),
            _ => None,
        };
        self.set(instruction.op0_register(), value);
    }
}
