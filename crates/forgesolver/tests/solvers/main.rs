//! The solvers against LAPACK's scaled-residual thresholds, on whichever backend is linked.

mod c_api;
mod c_program;
mod cholesky;
mod example;
mod host;
mod lu;
mod qr;

/// Makes a test for each of the four types out of each generic function.
macro_rules! for_each_type {
    ($($function:ident),+) => {$(
        mod $function {
            $crate::for_each_type!($function: s f32, d f64);
            $crate::for_each_type!($function: c num_complex::Complex32, z num_complex::Complex64);
        }
    )+};
    ($function:ident: $($name:ident $type:ty),+) => {$(
        #[test]
        fn $name() {
            super::$function::<$type>();
        }
    )+};
}
pub(crate) use for_each_type;
