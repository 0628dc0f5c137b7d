//! The number types that device memory can hold, and which of them multiply.

use crate::sys;

/// An element type as a value. The numbers are those of `rocblas_datatype`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum DataType {
    /// IEEE half precision.
    F16 = sys::rocblas_datatype_f16_r,
    /// bfloat16.
    Bf16 = sys::rocblas_datatype_bf16_r,
    /// `f32`.
    F32 = sys::rocblas_datatype_f32_r,
    /// `f64`.
    F64 = sys::rocblas_datatype_f64_r,
    /// A complex number of two `f32`.
    C32 = sys::rocblas_datatype_f32_c,
    /// A complex number of two `f64`.
    C64 = sys::rocblas_datatype_f64_c,
    /// `i8`.
    I8 = sys::rocblas_datatype_i8_r,
    /// `u8`.
    U8 = sys::rocblas_datatype_u8_r,
    /// `i32`.
    I32 = sys::rocblas_datatype_i32_r,
}

impl DataType {
    /// The bytes in one element.
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::F16 | Self::Bf16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }
}

mod sealed {
    pub trait Sealed {}
}

/// A plain number, for which any bits are a value. Only this crate implements it.
pub trait Element: sealed::Sealed + Copy + Default + Send + Sync + 'static {
    /// This type as a value.
    const DATA_TYPE: DataType;
}

/// A type whose matrices multiply into a matrix of `Output`.
///
/// | Input | Output | Sums |
/// |---|---|---|
/// | `f32`, `f64`, `Complex32`, `Complex64` | the same | the same |
/// | `f16`, `bf16` | the same, or `f32` | `f32` |
/// | `i8` | `i32` | `i32` |
pub trait Multiply<Output: Element>: Element {
    /// The type of the sums, and of `alpha` and `beta`.
    type Sum: Element;
}

/// LAPACK's four types: `f32`, `f64`, and complex numbers of each.
pub trait Scalar: Multiply<Self, Sum = Self> {}

macro_rules! element {
    ($type:ty, $name:ident $(, into $output:ty, by $sum:ty)*) => {
        const _: () = assert!(size_of::<$type>() == DataType::$name.size());
        impl sealed::Sealed for $type {}
        impl Element for $type {
            const DATA_TYPE: DataType = DataType::$name;
        }
        $(impl Multiply<$output> for $type {
            type Sum = $sum;
        })*
    };
}

macro_rules! scalar {
    ($type:ty, $name:ident) => {
        element!($type, $name, into Self, by Self);
        impl Scalar for $type {}
    };
}

element!(u8, U8);
element!(i32, I32);
element!(i8, I8, into i32, by i32);
#[cfg(feature = "half")]
element!(half::f16, F16, into Self, by f32, into f32, by f32);
#[cfg(feature = "half")]
element!(half::bf16, Bf16, into Self, by f32, into f32, by f32);
scalar!(f32, F32);
scalar!(f64, F64);
#[cfg(feature = "num-complex")]
scalar!(num_complex::Complex32, C32);
#[cfg(feature = "num-complex")]
scalar!(num_complex::Complex64, C64);
