//! Follows x86-64 code that only moves and combines values among registers and its own stack.

use std::collections::BTreeMap;

use iced_x86::{ConditionCode, Instruction, Mnemonic, OpKind, Register};

use super::image::{Destination, Image};

/// What is known of a register or a stack slot.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Value<'a> {
    #[default]
    Unknown,
    /// A constant in this many of the low bytes, of which 4 at most are followed.
    Constant(u32, usize),
    /// An address, relative to where the stack pointer started.
    Stack(i64),
    Code(Destination<'a>),
}

impl Value<'_> {
    /// Its low `size` bytes, if all of them are known.
    pub(super) fn low(self, size: usize) -> Option<u32> {
        let Self::Constant(bits, known) = self else { return None };
        (known >= size.min(4)).then_some(bits & mask(size))
    }

    fn of(bits: Option<u32>) -> Self {
        bits.map_or(Self::Unknown, |bits| Self::Constant(bits, 4))
    }
}

fn mask(size: usize) -> u32 {
    u32::MAX >> (32 - 8 * size.clamp(1, 4))
}

/// The registers and the stack on one path through a function.
#[derive(Clone)]
pub(super) struct Machine<'i, 'a> {
    image: &'i Image<'i, 'a>,
    registers: [Value<'a>; 16],
    slots: BTreeMap<i64, Value<'a>>,
}

impl<'i, 'a> Machine<'i, 'a> {
    pub(super) fn new(image: &'i Image<'i, 'a>) -> Self {
        let mut machine = Self { image, registers: Default::default(), slots: BTreeMap::new() };
        machine.set(Register::RSP, Value::Stack(0));
        machine
    }

    pub(super) fn get(&self, register: Register) -> Value<'a> {
        if !register.is_gpr() || is_high_byte(register) {
            return Value::Unknown;
        }
        self.registers[register.full_register().number()]
    }

    fn set(&mut self, register: Register, value: Value<'a>) {
        if !register.is_gpr() {
            return;
        }
        let (size, slot) =
            (register.size(), &mut self.registers[register.full_register().number()]);
        *slot = match (value.low(size), *slot) {
            _ if size == 8 => value,
            _ if is_high_byte(register) => Value::Unknown,
            (None, _) => Value::Unknown,
            // A write of one or two bytes keeps the rest.
            (Some(bits), Value::Constant(old, known)) => {
                Value::Constant(old & !mask(size) | bits, known.max(size))
            }
            (Some(bits), _) => Value::Constant(bits, size),
        };
    }

    /// Forgets the registers that a called function may change.
    pub(super) fn return_from_unknown_function(&mut self) {
        use Register::{R8, R9, R10, R11, RAX, RCX, RDI, RDX, RSI};
        for register in [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11] {
            self.set(register, Value::Unknown);
        }
    }

    pub(super) fn push(&mut self, value: Value<'a>) -> Option<()> {
        let Value::Stack(top) = self.get(Register::RSP) else { return None };
        self.set(Register::RSP, Value::Stack(top.wrapping_sub(8)));
        self.slots.insert(top.wrapping_sub(8), value);
        Some(())
    }

    pub(super) fn pop(&mut self) -> Option<Value<'a>> {
        let Value::Stack(top) = self.get(Register::RSP) else { return None };
        self.set(Register::RSP, Value::Stack(top.wrapping_add(8)));
        Some(self.slots.remove(&top).unwrap_or_default())
    }

    /// Whether the next return leaves the function that the path started in.
    pub(super) fn is_outermost(&self) -> bool {
        self.get(Register::RSP) == Value::Stack(0)
    }

    /// Whether an instruction has one of two effects, and so is a branch in disguise.
    pub(super) fn has_two_outcomes(instruction: &Instruction) -> bool {
        instruction.condition_code() != ConditionCode::None
            || matches!(instruction.mnemonic(), Mnemonic::Adc | Mnemonic::Sbb)
            || takes_sign(instruction)
    }

    /// Runs an instruction that does not branch, where `flag` picks among two outcomes.
    /// `None` if it may have any other effect.
    pub(super) fn step(&mut self, instruction: &Instruction, flag: bool) -> Option<()> {
        use Mnemonic::*;
        let operand = |number| self.read(instruction, number);
        let is_conditional = instruction.condition_code() != ConditionCode::None;
        let value = match instruction.mnemonic() {
            // `setcc`, then `cmovcc`.
            _ if is_conditional && instruction.op_count() == 1 => Value::of(Some(flag.into())),
            _ if is_conditional => operand(flag.into()),
            Nop | Endbr64 | Cmp | Test => return Some(()),
            // `-fzero-call-used-regs` clears the vector and x87 registers.
            Vzeroupper | Vzeroall | Fldz | Cdqe => return Some(()),
            Fstp if instruction.op0_kind() == OpKind::Register => return Some(()),
            Cbw | Cwde => {
                self.set(Register::RAX, Value::Unknown);
                return Some(());
            }
            Push => return self.push(operand(0)),
            Pop => self.pop()?,
            Leave => {
                self.set(Register::RSP, self.get(Register::RBP));
                return self.pop().map(|frame| self.set(Register::RBP, frame));
            }
            Mov | Movsxd => operand(1),
            Movzx => Value::of(operand(1).low(size_of_operand(instruction, 1))),
            Lea => self.address(instruction),
            Movsx | Movd | Movq | Movss | Movsd | Movaps | Movapd | Movups | Movupd | Movdqa
            | Movdqu | Vmovd | Vmovq | Vmovss | Vmovsd | Vmovaps | Vmovups | Vmovdqa | Vmovdqu
            | Pxor | Xorps | Xorpd | Vpxor | Vpxord | Vxorps | Vxorpd => Value::Unknown,
            Paddq | Psubq | Pcmpeqd | Vpaddq | Vpsubq | Vpcmpeqd
                if self.image.counts_coverage() =>
            {
                Value::Unknown
            }
            _ => self.arithmetic(instruction, flag.into())?,
        };
        self.write(instruction, value)
    }

    fn arithmetic(&self, instruction: &Instruction, carry: u32) -> Option<Value<'a>> {
        use Mnemonic::*;
        let (mnemonic, size) = (instruction.mnemonic(), size_of_operand(instruction, 0));
        let (left, right) = (self.read(instruction, 0), self.read(instruction, 1));
        let (mut a, mut b) = (left.low(size), right.low(size));
        if let (Value::Stack(at), Some(by)) = (left, b.map(|by| i64::from(by as i32))) {
            return match mnemonic {
                // Aligning the stack moves it by no more than this.
                Add | And => Some(Value::Stack(at.wrapping_add(by))),
                Sub => Some(Value::Stack(at.wrapping_sub(by))),
                _ => None,
            };
        }
        let is_with_itself = instruction.op0_kind() == OpKind::Register
            && instruction.op0_register() == instruction.op1_register();
        if is_with_itself && matches!(mnemonic, Xor | Sub | Sbb) {
            (a, b) = (Some(0), Some(0));
        }
        let both = |apply: &dyn Fn(u32, u32) -> u32| a.zip(b).map(|(a, b)| apply(a, b));
        Some(Value::of(match mnemonic {
            Add => both(&u32::wrapping_add),
            Sub => both(&u32::wrapping_sub),
            Adc => both(&|a, b| a.wrapping_add(b).wrapping_add(carry)),
            Sbb => both(&|a, b| a.wrapping_sub(b).wrapping_sub(carry)),
            And => both(&|a, b| a & b),
            // Short for a move.
            Or if b == Some(mask(size)) => b,
            Or => both(&|a, b| a | b),
            Xor => both(&|a, b| a ^ b),
            Shr if takes_sign(instruction) => Some(carry),
            Sar if takes_sign(instruction) => Some(carry.wrapping_neg()),
            Shl => a.zip(right.low(1)).and_then(|(a, by)| a.checked_shl(by)),
            Imul if instruction.op_count() == 3 => {
                b.zip(self.read(instruction, 2).low(size)).map(|(b, by)| b.wrapping_mul(by))
            }
            Inc => a.map(|a| a.wrapping_add(1)),
            Dec => a.map(|a| a.wrapping_sub(1)),
            Neg => a.map(u32::wrapping_neg),
            Not => a.map(|a| !a),
            _ => return None,
        }))
    }

    /// Where the instruction's memory operand is.
    fn address(&self, instruction: &Instruction) -> Value<'a> {
        let offset = instruction.memory_displacement64();
        let part = |register| match register {
            Register::None => Value::of(Some(0)),
            _ => self.get(register),
        };
        let scale = instruction.memory_index_scale();
        let index = part(instruction.memory_index()).low(4).map(|index| index.wrapping_mul(scale));
        match (part(instruction.memory_base()), index) {
            (Value::Stack(at), Some(0)) => Value::Stack(at.wrapping_add_unsigned(offset)),
            (base, _) => Value::of(
                base.low(4)
                    .zip(index)
                    .map(|(base, index)| base.wrapping_add(index).wrapping_add(offset as u32)),
            ),
        }
    }

    fn read(&self, instruction: &Instruction, operand: u32) -> Value<'a> {
        match instruction.op_kind(operand) {
            OpKind::Register => self.get(instruction.op_register(operand)),
            OpKind::Memory => match self.address(instruction) {
                Value::Stack(at) => self.slots.get(&at).copied().unwrap_or_default(),
                _ => self.image.bound_operand(instruction).map_or(Value::Unknown, Value::Code),
            },
            _ => Value::of(instruction.try_immediate(operand).ok().map(|bits| bits as u32)),
        }
    }

    /// Writes the first operand.
    fn write(&mut self, instruction: &Instruction, value: Value<'a>) -> Option<()> {
        let size = size_of_operand(instruction, 0);
        match (instruction.op0_kind(), self.address(instruction)) {
            (OpKind::Register, _) => self.set(instruction.op0_register(), value),
            (OpKind::Memory, Value::Stack(at)) => {
                self.slots.retain(|slot, _| !(0..size as i64).contains(&slot.wrapping_sub(at)));
                let narrowed = value.low(size).map(|bits| Value::Constant(bits, size.min(4)));
                self.slots.extend(if size == 8 { Some(value) } else { narrowed }.map(|v| (at, v)));
            }
            // A coverage counter is a static variable of 64 bits.
            (OpKind::Memory, _)
                if size >= 8
                    && instruction.is_ip_rel_memory_operand()
                    && self.image.counts_coverage() => {}
            _ => return None,
        }
        Some(())
    }
}

/// Whether it shifts out all of a number but its sign.
fn takes_sign(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Sar | Mnemonic::Shr)
        && instruction.op1_kind() == OpKind::Immediate8
        && usize::from(instruction.immediate8()) + 1 == 8 * size_of_operand(instruction, 0)
}

fn is_high_byte(register: Register) -> bool {
    (Register::AH..=Register::BH).contains(&register)
}

fn size_of_operand(instruction: &Instruction, operand: u32) -> usize {
    match instruction.op_kind(operand) {
        OpKind::Register => instruction.op_register(operand).size(),
        _ => instruction.memory_size().size(),
    }
}
