//! The instructions that multiply, and the GPUs that have them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result};

use crate::problem::Type::{self, Bf16, F16, F32, F64, I8};
use crate::target::Family::{self, Ampere, Cdna1, Cdna2, Cdna3, Hopper, Rdna3, Rdna4};
use crate::words::one_of;

/// A matrix instruction, under its name in forge-runtime's `forge/matrix_*.h`.
#[derive(Debug)]
pub(crate) struct Matrix {
    pub(crate) name: &'static str,
    pub(crate) input: Type,
    /// What one instruction covers of D's rows, of its columns and of the sums.
    pub(crate) shape: [u32; 3],
    pub(crate) families: &'static [Family],
}

const fn matrix(
    name: &'static str,
    input: Type,
    shape: [u32; 3],
    families: &'static [Family],
) -> Matrix {
    Matrix { name, input, shape, families }
}

const CDNA: &[Family] = &[Cdna1, Cdna2, Cdna3];

static MATRIX: [Matrix; 22] = [
    matrix("mfma_f32_16x16x4f32", F32, [16, 16, 4], CDNA),
    matrix("mfma_f32_32x32x2f32", F32, [32, 32, 2], CDNA),
    matrix("mfma_f32_16x16x16f16", F16, [16, 16, 16], CDNA),
    matrix("mfma_f32_32x32x8f16", F16, [32, 32, 8], CDNA),
    matrix("mfma_f32_16x16x8bf16", Bf16, [16, 16, 8], &[Cdna1]),
    matrix("mfma_f32_16x16x16bf16_1k", Bf16, [16, 16, 16], &[Cdna2, Cdna3]),
    matrix("mfma_f32_32x32x8bf16_1k", Bf16, [32, 32, 8], &[Cdna2, Cdna3]),
    matrix("mfma_i32_16x16x16i8", I8, [16, 16, 16], &[Cdna1, Cdna2]),
    matrix("mfma_i32_16x16x32_i8", I8, [16, 16, 32], &[Cdna3]),
    matrix("mfma_f64_16x16x4f64", F64, [16, 16, 4], &[Cdna2, Cdna3]),
    matrix("wmma_f32_16x16x16_f16", F16, [16, 16, 16], &[Rdna3]),
    matrix("wmma_f32_16x16x16_bf16", Bf16, [16, 16, 16], &[Rdna3]),
    matrix("wmma_i32_16x16x16_iu8", I8, [16, 16, 16], &[Rdna3]),
    matrix("wmma_f32_16x16x16_f16_gfx12", F16, [16, 16, 16], &[Rdna4]),
    matrix("wmma_f32_16x16x16_bf16_gfx12", Bf16, [16, 16, 16], &[Rdna4]),
    matrix("wmma_i32_16x16x16_iu8_gfx12", I8, [16, 16, 16], &[Rdna4]),
    matrix("mma_m16n8k16_f16", F16, [8, 16, 16], &[Ampere, Hopper]),
    matrix("mma_m16n8k16_bf16", Bf16, [8, 16, 16], &[Ampere, Hopper]),
    matrix("mma_m16n8k32_i8", I8, [8, 16, 32], &[Ampere, Hopper]),
    matrix("mma_m8n8k4_f64", F64, [8, 8, 4], &[Ampere]),
    matrix("mma_m16n8k4_f64", F64, [8, 16, 4], &[Hopper]),
    matrix("mma_m16n8k8_f64", F64, [8, 16, 8], &[Hopper]),
];

/// How a kernel multiplies. Each form has its own template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Instruction {
    /// Plain multiply-adds.
    Fma,
    /// A wave-wide matrix instruction, by its place in the table.
    Matrix(usize),
    /// Hopper's product across four warps.
    Wgmma,
}

impl Instruction {
    /// The wave-wide matrix instructions for a type, smallest first. A complex type has its parts'.
    pub(crate) fn matrices(family: Family, input: Type) -> Vec<Self> {
        let serves =
            |&at: &usize| MATRIX[at].input == input.real() && MATRIX[at].families.contains(&family);
        (0..MATRIX.len()).filter(serves).map(Self::Matrix).collect()
    }

    pub(crate) fn matrix(self) -> Option<&'static Matrix> {
        match self {
            Self::Matrix(at) => Some(&MATRIX[at]),
            _ => None,
        }
    }

    pub(crate) fn exists(self, family: Family, input: Type) -> bool {
        match self {
            Self::Fma => true,
            Self::Matrix(_) => Self::matrices(family, input).contains(&self),
            Self::Wgmma => family == Hopper && input.bytes() <= 2,
        }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Fma => "fma",
            Self::Matrix(at) => MATRIX[at].name,
            Self::Wgmma => "wgmma",
        })
    }
}

impl FromStr for Instruction {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let matrices = (0..MATRIX.len()).map(Self::Matrix);
        one_of(text, &[Self::Fma, Self::Wgmma].into_iter().chain(matrices).collect::<Vec<_>>())
    }
}
