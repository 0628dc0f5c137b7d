//! Finds functions that do nothing but return a failure status.
//!
//! Matching bytes would miss what hardening flags and `-O0` add, so this follows every path of a
//! function. Anything that it does not understand means that the function is real.

use iced_x86::{FlowControl, Register};

use super::image::{Destination, Image};
use super::machine::{Machine, Value};
use crate::bytes::Fields;
use crate::elf::Symbol;

/// Instructions to follow, over all paths. A stub with 30 parameters at `-O0` has about 100.
const MAX_STEPS: u32 = 1000;

/// What `-pg`, `-finstrument-functions` and `-fsanitize=thread` make every function call.
const PROFILING_HOOKS: [&[u8]; 7] = [
    b"mcount",
    b"_mcount",
    b"__fentry__",
    b"__cyg_profile_func_enter",
    b"__cyg_profile_func_exit",
    b"__tsan_func_entry",
    b"__tsan_func_exit",
];

impl Image<'_, '_> {
    /// The status that a function returns, if failing is all that it can do. Of several failures,
    /// it is the highest.
    pub fn stub_status(&self, symbol: &Symbol<'_>) -> Option<i32> {
        if !symbol.is_function() {
            None
        } else if self.file.is_x86_64() {
            x86_status(self, symbol.address)
        } else if self.file.architecture().name() == "aarch64" {
            aarch64_status(self.file.memory(symbol.address)?).filter(|&status| status != 0)
        } else {
            None
        }
    }
}

fn x86_status(image: &Image<'_, '_>, start: u64) -> Option<i32> {
    let (mut paths, mut highest) = (vec![(start, Machine::new(image))], None);
    for _ in 0..MAX_STEPS {
        let Some((address, mut machine)) = paths.pop() else { return highest };
        let instruction = image.decode(address)?;
        let mut next = instruction.next_ip();
        match instruction.flow_control() {
            FlowControl::Next => {
                if Machine::has_two_outcomes(&instruction) {
                    let mut other = machine.clone();
                    other.step(&instruction, true)?;
                    paths.push((next, other));
                }
                machine.step(&instruction, false)?;
            }
            FlowControl::ConditionalBranch if instruction.is_jcc_short_or_near() => {
                paths.push((instruction.near_branch_target(), machine.clone()));
            }
            FlowControl::Return if machine.is_outermost() => {
                let status = machine.get(Register::RAX).low(4).filter(|&status| status != 0)?;
                highest = highest.max(Some(status as i32));
                continue;
            }
            FlowControl::Return => {
                let Value::Code(Destination::Local(caller)) = machine.pop()? else { return None };
                next = caller;
            }
            flow @ (FlowControl::Call
            | FlowControl::IndirectCall
            | FlowControl::UnconditionalBranch
            | FlowControl::IndirectBranch) => {
                let is_call = matches!(flow, FlowControl::Call | FlowControl::IndirectCall);
                let destination = match machine.get(instruction.op0_register()) {
                    Value::Code(destination) => destination,
                    _ => image.destination(&instruction)?,
                };
                match destination {
                    Destination::Local(target) => {
                        if is_call {
                            machine.push(Value::Code(Destination::Local(next)))?;
                        }
                        next = target;
                    }
                    Destination::Imported(b"__stack_chk_fail") => continue,
                    Destination::Imported(name) if is_call && PROFILING_HOOKS.contains(&name) => {
                        machine.return_from_unknown_function();
                    }
                    Destination::Imported(_) => return None,
                }
            }
            _ => return None,
        }
        paths.push((next, machine));
    }
    None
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
