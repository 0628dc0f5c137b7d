//! Finds functions that do nothing but return a failure status.
//!
//! Matching bytes would miss what hardening flags and `-O0` add, so this follows every path of a
//! function. Anything that it does not understand means that the function is real.

use std::collections::BTreeMap;

use super::image::{Destination, Image};
use super::x86::{Instruction, Loads, Operand, RAX, RSP};
use crate::bytes::Fields;

/// Instructions to follow, over all paths. A stub with 30 parameters at `-O0` has about 100.
const MAX_STEPS: u32 = 600;

/// `lea 8(%rsp), %rsp; ret`, which `-mfunction-return=thunk` calls in place of returning.
const RETURN_THUNK_END: &[u8] = b"\x48\x8d\x64\x24\x08\xc3";

pub(super) fn status(image: &Image<'_, '_>, address: u64) -> Option<i32> {
    let status = if image.file.is_x86_64() {
        State::default().run(image, address, &mut { MAX_STEPS })
    } else if image.file.architecture().name() == "aarch64" {
        aarch64_status(image.file.memory(address)?)
    } else {
        None
    };
    status.filter(|&status| status != 0)
}

/// The constants in the low 32 bits of registers and stack slots.
#[derive(Clone, Default)]
struct State {
    registers: [Option<i32>; 16],
    slots: BTreeMap<(usize, i64), i32>,
    pushed: Option<i32>,
    loads: Loads,
    /// The registers that hold a copy of the stack pointer.
    on_stack: [bool; 16],
    canary_reads: u32,
}

impl State {
    /// The constant that every path from `address` returns. Differing failures give the last.
    fn run(mut self, image: &Image<'_, '_>, mut address: u64, steps: &mut u32) -> Option<i32> {
        loop {
            *steps = steps.checked_sub(1)?;
            let instruction = self.loads.see(image.decode(address)?);
            address = instruction.next;
            self.canary_reads += u32::from(instruction.thread_local);
            if instruction.is_return() {
                return self.registers[RAX];
            } else if instruction.is_conditional_jump() {
                let (taken, condition) = (instruction.relative_target(), instruction.opcode & 0xf);
                match (self.canary_reads, condition) {
                    // The stack protector's check passes: `je` jumps, and `jne` does not.
                    (2, 4) => address = taken,
                    (2, 5) => {}
                    _ => _ = self.clone().run(image, taken, steps).filter(|&status| status != 0)?,
                }
                self.canary_reads %= 2;
            } else if let Some((to, [one, other])) = self.alternatives(&instruction) {
                let mut fork = self.clone();
                fork.registers[to] = one;
                fork.run(image, address, steps).filter(|&status| status != 0)?;
                (self.registers[to], self.on_stack[to]) = (other, false);
            } else if instruction.is_jump() || instruction.is_call() {
                let Destination::Local(target) = image.destination(&instruction)? else {
                    return None;
                };
                if instruction.is_jump() {
                    address = target;
                } else if image.file.memory(target)?.starts_with(RETURN_THUNK_END) {
                    return self.registers[RAX];
                } else {
                    self.registers = [None; 16];
                    self.on_stack[RAX] = false;
                    self.registers[RAX] = Some(Self::default().run(image, target, steps)?);
                }
            } else if !instruction.is_no_op() {
                self.step(&instruction)?;
            }
        }
    }

    /// A branch that the optimizer made into `cmov` or `sbb`: the register, and its two values.
    fn alternatives(&self, instruction: &Instruction) -> Option<(usize, [Option<i32>; 2])> {
        let &Instruction { opcode, operand, register, narrow, .. } = instruction;
        let values = match opcode {
            _ if narrow => return None,
            0x140..=0x14f => [self.read(operand), self.registers[register]],
            0x19 | 0x1b if operand == Operand::Register(register) => [Some(-1), Some(0)],
            _ => return None,
        };
        Some((register, values))
    }

    /// `None` if the instruction may do more than move values among registers and the stack.
    fn step(&mut self, instruction: &Instruction) -> Option<()> {
        let &Instruction { opcode, operand, narrow, .. } = instruction;
        let register = Operand::Register(instruction.register);
        let immediate = Some(instruction.immediate as i32);
        let operation = instruction.register & 7;
        let pushed = self.pushed.take();
        let (to, value) = match opcode {
            0x89 if let (RSP, Operand::Register(copy)) = (instruction.register, operand) => {
                (self.registers[copy], self.on_stack[copy]) = (None, true);
                return Some(());
            }
            0x89 => (operand, self.read(register)),
            0x8b => (register, self.read(operand)),
            0xb8..=0xbf => (register, immediate),
            0xc7 => (operand, immediate),
            0x58..=0x5f => (register, pushed),
            0x68 | 0x6a => return immediate.map(|value| self.pushed = Some(value)),
            0x29 | 0x2b | 0x31 | 0x33 if operand == register => (register, Some(0)),
            // `or $-1`, which is short for a move.
            0x83 if operation == 1 && immediate == Some(-1) => (operand, immediate),
            0x81 | 0x83 if operation == 0 || operation == 4 => {
                let apply =
                    |(a, b): (i32, i32)| if operation == 0 { a.wrapping_add(b) } else { a & b };
                (operand, self.read(operand).zip(immediate).map(apply))
            }
            // Comparisons, pushes, `leave`, and loading or clearing x87 and vector registers.
            0x80 | 0x81 | 0x83 if operation == 7 => return Some(()),
            0xff if operation == 6 => return Some(()),
            0xd9 | 0xdd if matches!(operand, Operand::Register(_)) => return Some(()),
            0x38..=0x3d | 0x84 | 0x85 | 0x50..=0x57 | 0xc9 => return Some(()),
            0x110 | 0x128 | 0x157 | 0x16e | 0x16f | 0x177 | 0x1ef => return Some(()),
            0x111 | 0x129 | 0x17e | 0x17f | 0x1d6 => (operand, None),
            0x81 | 0x83 | 0x88 | 0xc6 => (operand, None),
            0x2b | 0x33 | 0x63 | 0x8a | 0x8d | 0x1b6 | 0x1b7 | 0x1be | 0x1bf => (register, None),
            0x24 | 0x98 => (Operand::Register(RAX), None),
            _ => return None,
        };
        self.write(to, value.filter(|_| !narrow))
    }

    fn read(&self, operand: Operand) -> Option<i32> {
        match operand {
            Operand::Register(register) => self.registers[register],
            Operand::Based(base, offset) => self.slots.get(&(base, offset)).copied(),
            _ => None,
        }
    }

    fn write(&mut self, operand: Operand, value: Option<i32>) -> Option<()> {
        match operand {
            Operand::Register(register) => {
                (self.registers[register], self.on_stack[register]) = (value, false)
            }
            Operand::Based(base, offset) if base == RSP || self.on_stack[base] => {
                self.slots.remove(&(base, offset));
                self.slots.extend(value.map(|value| ((base, offset), value)));
            }
            _ => return None,
        }
        Some(())
    }
}

/// The straight-line form, with branch protection and a frame.
fn aarch64_status(code: &[u8]) -> Option<i32> {
    let mut status = None;
    for word in code.chunks(4).take(MAX_STEPS as usize) {
        let word = word.u32_at(0)?;
        let (immediate, uses_stack) = ((word >> 5 & 0xffff) as i32, word >> 5 & 31 == 31);
        match word {
            0xd65f_03c0 | 0xd65f_0bff => return status,
            _ if word & 0xffe0_001f == 0x5280_0000 => status = Some(immediate),
            _ if word & 0xffe0_001f == 0x1280_0000 => status = Some(!immediate),
            // Hints, then stores, paired loads and additions based on the stack pointer.
            _ if word & 0xffff_f01f == 0xd503_201f => {}
            _ if uses_stack && word & 0x0a40_0000 == 0x0800_0000 => {}
            _ if uses_stack && word & 31 == 29 && word >> 25 == 0x54 => {}
            _ if uses_stack && word & 31 >= 29 && word & 0xbf00_0000 == 0x9100_0000 => {}
            _ => return None,
        }
    }
    None
}
