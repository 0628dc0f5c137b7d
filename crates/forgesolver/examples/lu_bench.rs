//! Times `f64` LU, Cholesky and QR, beside cuSOLVER where the loader finds it.
//!
//! `cargo run --release -p forgesolver --features cuda --example lu_bench -- 4096 8192`

use std::error::Error;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::time::{Duration, Instant};

use forgeblas::{DeviceBuffer, Handle, MatrixMut, Op};
use forgesolver::{Cholesky, Lu, Qr, Triangle};
use libloading::Library;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Pointer = *mut c_void;

const RUNS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Lu,
    Cholesky,
    Qr,
}

impl Method {
    /// A random matrix that it can factor.
    fn matrix(self, n: usize) -> Vec<f64> {
        let mut rng = fastrand::Rng::with_seed(n as u64);
        let mut values: Vec<f64> = (0..n * n).map(|_| 2.0 * rng.f64() - 1.0).collect();
        for column in (0..n).filter(|_| self == Self::Cholesky) {
            (0..column).for_each(|row| values[column * n + row] = values[row * n + column]);
            values[column * n + column] += n as f64;
        }
        values
    }

    fn operations(self, n: usize) -> f64 {
        let thirds = match self {
            Self::Lu => 2.0,
            Self::Cholesky => 1.0,
            Self::Qr => 4.0,
        };
        thirds / 3.0 * (n as f64).powi(3)
    }

    /// Factors `a`, and then solves for `b` if there is one.
    fn run(self, handle: &Handle, a: MatrixMut<f64>, b: Option<MatrixMut<f64>>) -> Result<()> {
        match self {
            Self::Lu => {
                let factors = Lu::factor(handle, a)?;
                b.map_or(Ok(()), |b| factors.solve(handle, Op::None, b))?;
            }
            Self::Cholesky => {
                let factors = Cholesky::factor(handle, Triangle::Lower, a)?;
                b.map_or(Ok(()), |b| factors.solve(handle, b))?;
            }
            Self::Qr => {
                let factors = Qr::factor(handle, a)?;
                b.map_or(Ok(()), |b| factors.solve(handle, b))?;
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let sizes = std::env::args().skip(1).map(|size| {
        size.parse().ok().filter(|&n| n > 0).ok_or(format!("'{size}' is not a matrix size"))
    });
    let mut sizes = sizes.collect::<std::result::Result<Vec<usize>, _>>()?;
    if sizes.is_empty() {
        sizes.push(if forgeblas::backend() == "cpu" { 512 } else { 8192 });
    }
    let handle = Handle::new()?;
    let cusolver = Cusolver::load().inspect_err(|why| eprintln!("no cuSOLVER: {why}")).ok();
    println!("f64 factorizations on {}, median of {RUNS}", forgeblas::device_name()?);
    println!("method        n        ms  TFLOP/s  residual  cuSOLVER ms  ratio");
    let methods = [Method::Lu, Method::Cholesky, Method::Qr].into_iter();
    for (method, n) in methods.flat_map(|method| sizes.iter().map(move |&n| (method, n))) {
        let values = method.matrix(n);
        let ours = median_time(&values, |a| method.run(&handle, a.matrix_mut(n, n)?, None))?;
        let seconds = ours.as_secs_f64();
        let rate = method.operations(n) / seconds / 1e12;
        let residual = scaled_residual(method, &handle, &values, n)?;
        let name = format!("{method:?}");
        print!("{name:<8} {n:>6} {:>9.2} {rate:>8.3} {residual:>9.4}", seconds * 1e3);
        if let Some(cusolver) = &cusolver {
            let theirs = cusolver.time(method, &handle, &values, n)?.as_secs_f64();
            print!(" {:>12.2} {:>6.2}", theirs * 1e3, theirs / seconds);
        }
        println!();
        if residual.is_nan() || residual >= 1.0 {
            return Err("the factors are wrong".into());
        }
    }
    Ok(())
}

/// Times by the host's clock, each run on a fresh copy, after one run to warm up.
fn median_time(
    values: &[f64],
    mut factor: impl FnMut(&mut DeviceBuffer<f64>) -> Result<()>,
) -> Result<Duration> {
    let mut a = DeviceBuffer::zeroed(values.len())?;
    let mut times = Vec::new();
    for _ in 0..=RUNS {
        a.copy_from(values)?;
        let start = Instant::now();
        factor(&mut a)?;
        times.push(start.elapsed());
    }
    times[1..].sort();
    Ok(times[1 + RUNS / 2])
}

/// `|b - A x| / (|A| |x| n epsilon)` in the 1-norm, for a right-hand side of ones.
fn scaled_residual(method: Method, handle: &Handle, values: &[f64], n: usize) -> Result<f64> {
    let mut residual = vec![1.0; n];
    let (mut a, mut x) = (DeviceBuffer::from_slice(values)?, DeviceBuffer::from_slice(&residual)?);
    method.run(handle, a.matrix_mut(n, n)?, Some(x.matrix_mut(n, 1)?))?;
    let x = x.to_vec()?;
    for (column, x) in values.chunks(n).zip(&x) {
        residual.iter_mut().zip(column).for_each(|(residual, a)| *residual -= a * x);
    }
    let norm = |column: &[f64]| column.iter().map(|value| value.abs()).sum::<f64>();
    let a_norm = values.chunks(n).map(norm).fold(0.0, f64::max);
    Ok(norm(&residual) / (a_norm * norm(&x) * n as f64 * f64::EPSILON / 2.0))
}

struct Cusolver {
    library: Library,
    handle: Pointer,
}

/// Calls a cuSOLVER function, given each argument with its C type.
macro_rules! call {
    ($library:expr, $name:literal $(, $value:expr => $type:ty)*) => {{
        let function = $library.get::<unsafe extern "C" fn($($type),*) -> c_int>($name)?;
        match function($($value),*) {
            0 => Result::Ok(()),
            status => Err(format!("{} failed with status {status}", $name).into()),
        }
    }};
}

impl Cusolver {
    fn load() -> Result<Self> {
        if forgeblas::backend() != "cuda" {
            return Err("the backend is not cuda".into());
        }
        let mut handle = ptr::null_mut();
        // SAFETY: this is NVIDIA's library, and the signature is that of its header.
        unsafe {
            let library = Library::new("libcusolver.so.12")?;
            call!(library, "cusolverDnCreate", &mut handle => *mut Pointer)?;
            Ok(Self { library, handle })
        }
    }

    /// Times `cusolverDnXgetrf`, `Xpotrf` or `Xgeqrf` with its default algorithm, and with its
    /// workspace made beforehand.
    fn time(&self, method: Method, handle: &Handle, values: &[f64], n: usize) -> Result<Duration> {
        const F64: c_int = 1;
        const LOWER: c_int = 0;
        let (library, size) = (&self.library, n as i64);
        let (mut params, mut device_bytes, mut host_bytes) = (ptr::null_mut(), 0, 0);
        // The pivots or tau.
        let mut vector = DeviceBuffer::<f64>::zeroed(n)?;
        let vector = vector.as_mut_ptr();
        // SAFETY: the signatures are those of the header, and a size query reads no matrix.
        unsafe {
            call!(library, "cusolverDnCreateParams", &mut params => *mut Pointer)?;
            match method {
                Method::Lu => call!(library, "cusolverDnXgetrf_bufferSize", self.handle => Pointer,
                    params => Pointer, size => i64, size => i64, F64 => c_int,
                    ptr::null_mut() => Pointer, size => i64, F64 => c_int,
                    &mut device_bytes => *mut usize, &mut host_bytes => *mut usize),
                Method::Cholesky => call!(library, "cusolverDnXpotrf_bufferSize",
                    self.handle => Pointer, params => Pointer, LOWER => c_int, size => i64,
                    F64 => c_int, ptr::null_mut() => Pointer, size => i64, F64 => c_int,
                    &mut device_bytes => *mut usize, &mut host_bytes => *mut usize),
                Method::Qr => call!(library, "cusolverDnXgeqrf_bufferSize", self.handle => Pointer,
                    params => Pointer, size => i64, size => i64, F64 => c_int,
                    ptr::null_mut() => Pointer, size => i64, F64 => c_int, vector => *mut f64,
                    F64 => c_int, &mut device_bytes => *mut usize, &mut host_bytes => *mut usize),
            }?;
        }
        let mut on_device = DeviceBuffer::<u8>::zeroed(device_bytes)?;
        let mut on_host = vec![0u8; host_bytes];
        let mut info = DeviceBuffer::<i32>::zeroed(1)?;
        let (on_device, on_host) = (on_device.as_mut_ptr(), on_host.as_mut_ptr());
        median_time(values, |a| {
            let (a, info) = (a.as_mut_ptr(), info.as_mut_ptr());
            // SAFETY: each buffer has the size that the function asked for.
            unsafe {
                match method {
                    Method::Lu => call!(library, "cusolverDnXgetrf", self.handle => Pointer,
                        params => Pointer, size => i64, size => i64, F64 => c_int, a => *mut f64,
                        size => i64, vector.cast() => *mut i64, F64 => c_int, on_device => *mut u8,
                        device_bytes => usize, on_host => *mut u8, host_bytes => usize,
                        info => *mut i32),
                    Method::Cholesky => call!(library, "cusolverDnXpotrf", self.handle => Pointer,
                        params => Pointer, LOWER => c_int, size => i64, F64 => c_int,
                        a => *mut f64, size => i64, F64 => c_int, on_device => *mut u8,
                        device_bytes => usize, on_host => *mut u8, host_bytes => usize,
                        info => *mut i32),
                    Method::Qr => call!(library, "cusolverDnXgeqrf", self.handle => Pointer,
                        params => Pointer, size => i64, size => i64, F64 => c_int, a => *mut f64,
                        size => i64, F64 => c_int, vector => *mut f64, F64 => c_int,
                        on_device => *mut u8, device_bytes => usize, on_host => *mut u8,
                        host_bytes => usize, info => *mut i32),
                }?;
            }
            Ok(handle.stream().synchronize()?)
        })
    }
}
