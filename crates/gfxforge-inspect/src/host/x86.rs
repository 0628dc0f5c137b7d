//! Enough of x86-64 to step through constructors and stubs: lengths, operands and branches.

pub(super) const RAX: usize = 0;
pub(super) const RCX: usize = 1;
pub(super) const RSP: usize = 4;
pub(super) const RDI: usize = 7;

/// The operand that a ModRM byte selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Register(usize),
    /// Memory at a register plus a displacement.
    Based(usize, i64),
    /// Memory at an address relative to the instruction.
    Absolute(u64),
    /// Indexed memory, or no operand.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    /// The last opcode byte, plus 0x100 times the number of its opcode map.
    pub(super) opcode: u16,
    /// ModRM's register field, or the register in the opcode's low bits.
    pub(super) register: usize,
    pub(super) operand: Operand,
    pub(super) immediate: i64,
    /// Whether it reads thread-local memory, as the stack protector does.
    pub(super) thread_local: bool,
    /// Whether it has the prefix for 16-bit operands.
    pub(super) narrow: bool,
    /// The address after it.
    pub(super) next: u64,
}

impl Instruction {
    pub(super) fn relative_target(&self) -> u64 {
        self.next.wrapping_add_signed(self.immediate)
    }

    pub(super) fn is_call(&self) -> bool {
        self.opcode == 0xe8 || (self.opcode == 0xff && self.register & 7 == 2)
    }

    pub(super) fn is_jump(&self) -> bool {
        matches!(self.opcode, 0xe9 | 0xeb) || (self.opcode == 0xff && self.register & 7 == 4)
    }

    pub(super) fn is_conditional_jump(&self) -> bool {
        matches!(self.opcode, 0x70..=0x7f | 0x180..=0x18f)
    }

    pub(super) fn is_return(&self) -> bool {
        self.opcode == 0xc3
    }

    pub(super) fn is_trap(&self) -> bool {
        matches!(self.opcode, 0xcc | 0xf4 | 0x10b)
    }

    /// Padding, or the `endbr64` of control-flow protection.
    pub(super) fn is_no_op(&self) -> bool {
        matches!(self.opcode, 0x11e | 0x11f) || (self.opcode == 0x90 && self.register == RAX)
    }
}

/// The address that each register was last loaded from.
#[derive(Clone, Default)]
pub(super) struct Loads([Option<u64>; 16]);

impl Loads {
    /// Notes an instruction. A call through a loaded register, which `-fno-plt` gives at `-O0`,
    /// comes back as a call through memory.
    pub(super) fn see(&mut self, mut instruction: Instruction) -> Instruction {
        match (instruction.opcode, instruction.operand) {
            (0x8b, Operand::Absolute(address)) => self.0[instruction.register] = Some(address),
            (0x8b | 0x8d | 0x58..=0x5f | 0xb8..=0xbf, _) => self.0[instruction.register] = None,
            (0xff, Operand::Register(from)) if instruction.is_call() || instruction.is_jump() => {
                instruction.operand = self.0[from].map_or(Operand::Other, Operand::Absolute);
            }
            (0x31 | 0x89 | 0xc7, Operand::Register(to)) => self.0[to] = None,
            _ => {}
        }
        instruction
    }
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn signed(&mut self, size: usize) -> Option<i64> {
        let bytes = self.0.split_off(..size)?;
        let sign = bytes.last().map_or(0, |&byte| -i64::from(byte >> 7));
        Some(bytes.iter().rev().fold(sign, |value, &byte| value << 8 | i64::from(byte)))
    }

    /// The opcode, and the REX bits that came with it.
    fn opcode(&mut self, mut byte: u8) -> Option<(u16, u8)> {
        let mut rex = 0;
        if byte & 0xf0 == 0x40 {
            (rex, byte) = (byte, self.byte()?);
        }
        let map = match (byte, self.0.first()) {
            (0x0f, Some(0x38)) => self.byte().map(|_| 2)?,
            (0x0f, Some(0x3a)) => self.byte().map(|_| 3)?,
            (0x0f, _) => 1,
            // The VEX and EVEX prefixes hold the REX bits inverted.
            (0xc5, _) => {
                rex = !self.byte()? >> 5 & 4;
                1
            }
            (0xc4 | 0x62, _) => {
                let first = self.0.split_off(..if byte == 0x62 { 3 } else { 2 })?[0];
                rex = !first >> 5;
                first & 7
            }
            _ => return Some((byte.into(), rex)),
        };
        Some((u16::from(map) << 8 | u16::from(self.byte()?), rex))
    }

    /// An `Absolute` operand comes back as its displacement.
    fn operand(&mut self, modrm: u8, rex: u8) -> Option<Operand> {
        let (mode, mut base, mut indexed) = (modrm >> 6, modrm & 7, false);
        let register = |low: u8| usize::from(low | (rex & 1) << 3);
        if mode == 3 {
            return Some(Operand::Register(register(base)));
        } else if (mode, base) == (0, 5) {
            return Some(Operand::Absolute(self.signed(4)? as u64));
        } else if base == 4 {
            let sib = self.byte()?;
            (base, indexed) = (sib & 7, sib >> 3 & 7 != 4 || rex & 2 != 0);
        }
        let has_no_base = (mode, base) == (0, 5);
        let displacement =
            self.signed(if has_no_base { 4 } else { [0, 1, 4][usize::from(mode)] })?;
        Some(if indexed || has_no_base {
            Operand::Other
        } else {
            Operand::Based(register(base), displacement)
        })
    }
}

fn has_modrm(opcode: u16) -> bool {
    match opcode {
        0x00..=0x3f => opcode & 4 == 0,
        0x63 | 0x69 | 0x6b | 0x80..=0x8f | 0xc0 | 0xc1 | 0xc6 | 0xc7 => true,
        0xd0..=0xd3 | 0xd8..=0xdf | 0xf6 | 0xf7 | 0xfe | 0xff => true,
        0x105..=0x10b | 0x130..=0x137 | 0x177 | 0x180..=0x18f | 0x1a0..=0x1a2 | 0x1c8..=0x1cf => {
            false
        }
        _ => opcode >= 0x100,
    }
}

fn immediate_size(opcode: u16, register: usize, wide: bool, narrow: bool) -> usize {
    let full = if narrow && !wide { 2 } else { 4 };
    match opcode {
        0x00..=0x3f => [0, 0, 0, 0, 1, full, 0, 0][usize::from(opcode & 7)],
        0x6a | 0x6b | 0x70..=0x80 | 0x83 | 0xa8 | 0xb0..=0xb7 | 0xc0 | 0xc1 | 0xc6 | 0xcd => 1,
        0xe0..=0xe7 | 0xeb | 0x170..=0x173 | 0x1a4 | 0x1ac | 0x1ba | 0x1c2 | 0x1c4..=0x1c6 => 1,
        0x300..=0x3ff => 1,
        0xb8..=0xbf if wide => 8,
        0x68 | 0x69 | 0x81 | 0xa9 | 0xb8..=0xbf | 0xc7 => full,
        0xe8 | 0xe9 | 0x180..=0x18f => 4,
        0xf6 if register & 7 == 0 => 1,
        0xf7 if register & 7 == 0 => full,
        0xa0..=0xa3 => 8,
        0xc2 => 2,
        _ => 0,
    }
}

/// Decodes the instruction that `code` starts with, which lies at `address`.
pub(super) fn decode(code: &[u8], address: u64) -> Option<Instruction> {
    const LONGEST: usize = 15;
    let code = &code[..code.len().min(LONGEST)];
    let mut cursor = Cursor(code);
    let (mut thread_local, mut narrow) = (false, false);
    let (opcode, rex) = loop {
        match cursor.byte()? {
            0x64 => thread_local = true,
            0x66 => narrow = true,
            0x26 | 0x2e | 0x36 | 0x3e | 0x65 | 0x67 | 0xf0 | 0xf2 | 0xf3 => {}
            byte => break cursor.opcode(byte)?,
        }
    };
    let (mut register, mut operand) =
        (usize::from(opcode as u8 & 7 | (rex & 1) << 3), Operand::Other);
    if has_modrm(opcode) {
        let modrm = cursor.byte()?;
        register = usize::from(modrm >> 3 & 7 | (rex & 4) << 1);
        operand = cursor.operand(modrm, rex)?;
    }
    let immediate = cursor.signed(immediate_size(opcode, register, rex & 8 != 0, narrow))?;
    let next = address.wrapping_add((code.len() - cursor.0.len()) as u64);
    if let Operand::Absolute(displacement) = &mut operand {
        *displacement = next.wrapping_add(*displacement);
    }
    Some(Instruction { opcode, register, operand, immediate, thread_local, narrow, next })
}
