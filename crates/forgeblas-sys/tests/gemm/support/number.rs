//! The element types, encoded from their definitions and not with the library's conversions.

use forgeblas_sys::*;

/// Wide enough for a value of any type.
pub(crate) type Number = num_complex::Complex64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    F16,
    Bf16,
    F32,
    F64,
    C32,
    C64,
    I8,
    I32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Types {
    pub(crate) input: Type,
    pub(crate) output: Type,
    pub(crate) compute: Type,
}

/// The combinations that rocBLAS documents for `gemm_ex`.
pub(crate) const ALL_TYPES: [Types; 10] = [
    Types::all(Type::F16),
    Types::all(Type::F32),
    Types::all(Type::F64),
    Types::all(Type::C32),
    Types::all(Type::C64),
    Types { input: Type::F16, output: Type::F16, compute: Type::F32 },
    Types { input: Type::F16, output: Type::F32, compute: Type::F32 },
    Types { input: Type::Bf16, output: Type::Bf16, compute: Type::F32 },
    Types { input: Type::Bf16, output: Type::F32, compute: Type::F32 },
    Types { input: Type::I8, output: Type::I32, compute: Type::I32 },
];

impl Types {
    pub(crate) const fn all(of: Type) -> Self {
        Self { input: of, output: of, compute: of }
    }
}

impl Type {
    pub(crate) fn code(self) -> rocblas_datatype {
        match self {
            Self::F16 => rocblas_datatype_f16_r,
            Self::Bf16 => rocblas_datatype_bf16_r,
            Self::F32 => rocblas_datatype_f32_r,
            Self::F64 => rocblas_datatype_f64_r,
            Self::C32 => rocblas_datatype_f32_c,
            Self::C64 => rocblas_datatype_f64_c,
            Self::I8 => rocblas_datatype_i8_r,
            Self::I32 => rocblas_datatype_i32_r,
        }
    }

    pub(crate) fn size(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// The gap between 1 and the next value; 0 for integers.
    pub(crate) fn epsilon(self) -> f64 {
        match self {
            Self::F16 => 1.0 / 1024.0,
            Self::Bf16 => 1.0 / 128.0,
            Self::F32 | Self::C32 => f32::EPSILON.into(),
            Self::F64 | Self::C64 => f64::EPSILON,
            Self::I8 | Self::I32 => 0.0,
        }
    }

    /// A value that the type holds exactly, using all of its precision.
    pub(crate) fn random(self, rng: &mut fastrand::Rng) -> Number {
        let step = self.epsilon();
        let mut real = || ((rng.f64() * 4.0 - 2.0) / step).trunc() * step;
        match self {
            Self::I8 | Self::I32 => f64::from(rng.i8(..)).into(),
            Self::C32 | Self::C64 => Number::new(real(), real()),
            _ => real().into(),
        }
    }

    /// The bytes of a value that the type holds exactly.
    pub(crate) fn encode(self, value: Number) -> Vec<u8> {
        let Number { re, im } = value;
        match self {
            Self::F16 => half_bits(re).to_le_bytes().into(),
            Self::Bf16 => (re as f32).to_le_bytes()[2..].into(),
            Self::F32 => (re as f32).to_le_bytes().into(),
            Self::F64 => re.to_le_bytes().into(),
            Self::C32 => [(re as f32).to_le_bytes(), (im as f32).to_le_bytes()].concat(),
            Self::C64 => [re.to_le_bytes(), im.to_le_bytes()].concat(),
            Self::I8 => (re as i8).to_le_bytes().into(),
            Self::I32 => (re as i32).to_le_bytes().into(),
        }
    }

    /// The value that `bytes` starts with.
    pub(crate) fn decode(self, bytes: &[u8]) -> Number {
        let single = |at: usize| f64::from(f32::from_le_bytes(first(&bytes[at..])));
        let double = |at: usize| f64::from_le_bytes(first(&bytes[at..]));
        match self {
            Self::F16 => half_value(u16::from_le_bytes(first(bytes))).into(),
            Self::Bf16 => f64::from(f32::from_le_bytes([0, 0, bytes[0], bytes[1]])).into(),
            Self::F32 => single(0).into(),
            Self::F64 => double(0).into(),
            Self::C32 => Number::new(single(0), single(4)),
            Self::C64 => Number::new(double(0), double(8)),
            Self::I8 => f64::from(bytes[0] as i8).into(),
            Self::I32 => f64::from(i32::from_le_bytes(first(bytes))).into(),
        }
    }
}

fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    *bytes.first_chunk().unwrap()
}

fn half_value(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

fn half_bits(value: f64) -> u16 {
    let exponent = value.abs().log2().floor().max(-14.0) as i32;
    let magnitude = (exponent + 14) * 1024 + (value.abs() * 2f64.powi(10 - exponent)) as i32;
    u16::from(value < 0.0) << 15 | magnitude as u16
}
