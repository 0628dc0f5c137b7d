//! What is multiplied: types, transposes and sizes.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};

use crate::words::{Words, one_of};

/// The type of A and B. The 16-bit types are summed in f32, and i8 in i32. `C32` is complex f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Type {
    F32,
    F64,
    F16,
    Bf16,
    I8,
    C32,
    C64,
}

impl Type {
    pub(crate) const ALL: [Self; 7] =
        [Self::F32, Self::F64, Self::F16, Self::Bf16, Self::I8, Self::C32, Self::C64];

    pub(crate) fn bytes(self) -> u32 {
        match self {
            Self::I8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// The type of each part of a complex number. A real type is its own.
    pub(crate) fn real(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    pub(crate) fn is_complex(self) -> bool {
        self.real() != self
    }

    /// The real multiply-adds in one of this type.
    pub(crate) fn real_products(self) -> u32 {
        if self.is_complex() { 4 } else { 1 }
    }

    pub(crate) fn sum_bytes(self) -> u32 {
        self.bytes().max(4)
    }

    pub(crate) fn sum_name(self) -> &'static str {
        match self {
            Self::I8 => "i32",
            Self::F64 => "f64",
            Self::C32 => "c32",
            Self::C64 => "c64",
            _ => "f32",
        }
    }

    /// How many elements the widest memory access moves.
    pub(crate) fn widest_vector(self) -> u32 {
        16 / self.bytes()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        one_of(text, &Self::ALL)
    }
}

/// Whether A and B are transposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Transposes {
    pub(crate) a: bool,
    pub(crate) b: bool,
}

impl Transposes {
    pub(crate) const ALL: [Self; 4] = [
        Self { a: false, b: false },
        Self { a: false, b: true },
        Self { a: true, b: false },
        Self { a: true, b: true },
    ];
}

impl fmt::Display for Transposes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = |transposed| if transposed { 'T' } else { 'N' };
        write!(f, "{}{}", letter(self.a), letter(self.b))
    }
}

impl FromStr for Transposes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        one_of(text, &Self::ALL)
    }
}

/// All that a kernel fixes of a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    pub(crate) input: Type,
    pub(crate) transposes: Transposes,
}

impl Kind {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Type::ALL
            .into_iter()
            .flat_map(|input| Transposes::ALL.map(|transposes| Self { input, transposes }))
    }

    pub(crate) fn take(words: &mut Words<'_>) -> Result<Self> {
        Ok(Self { input: words.required("type")?, transposes: words.required("transposes")? })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "type={} transposes={}", self.input, self.transposes)
    }
}

/// D is `m` by `n`, the sums are `k` long, and there are `batch` such products.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Size {
    pub(crate) m: u32,
    pub(crate) n: u32,
    pub(crate) k: u32,
    pub(crate) batch: u32,
}

impl Size {
    pub(crate) const fn new(m: u32, n: u32, k: u32) -> Self {
        Self { m, n, k, batch: 1 }
    }

    pub(crate) const fn cube(side: u32) -> Self {
        Self::new(side, side, side)
    }

    pub(crate) const fn times(self, batch: u32) -> Self {
        Self { batch, ..self }
    }

    pub(crate) fn products(self) -> f64 {
        [self.m, self.n, self.k, self.batch].map(f64::from).iter().product()
    }

    /// The rate of a product that takes so long, in 10^12 real operations a second.
    pub(crate) fn tflops(self, input: Type, microseconds: f64) -> f64 {
        2.0 * f64::from(input.real_products()) * self.products() / microseconds / 1e6
    }

    /// A large, shallow product is taken for a factorization's update, which adds to C.
    pub(crate) fn is_update(self) -> bool {
        self.batch == 1 && self.k <= 512 && self.m.min(self.n) >= 4 * self.k
    }

    /// How long the columns of A and of B are.
    pub(crate) fn columns(self, transposes: Transposes) -> [u32; 2] {
        [if transposes.a { self.k } else { self.m }, if transposes.b { self.n } else { self.k }]
    }

    /// Whether every column of A and B is a whole number of vectors long.
    pub(crate) fn is_multiple_of(self, vector: u32, transposes: Transposes) -> bool {
        self.columns(transposes).iter().all(|extent| extent.is_multiple_of(vector))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}x{}", self.m, self.n, self.k)?;
        if self.batch > 1 { write!(f, "x{}", self.batch) } else { Ok(()) }
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match extents(text, 1 << 30).as_deref() {
            Some(&[m, n, k]) => Ok(Self::new(m, n, k)),
            Some(&[m, n, k, batch]) => Ok(Self::new(m, n, k).times(batch)),
            _ => bail!("`{text}` is not a size: write MxNxK or MxNxKxBATCH, each from 1 to 2^30"),
        }
    }
}

/// The numbers of `64x32`, if each is from 1 to `most`.
pub(crate) fn extents(text: &str, most: u32) -> Option<Vec<u32>> {
    text.split(['x', 'X'])
        .map(|part| part.parse().ok().filter(|n| (1..=most).contains(n)))
        .collect()
}
