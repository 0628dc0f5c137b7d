//! Times `f64` LU, beside cuSOLVER where the loader finds it.
//!
//! `cargo run --release -p forgesolver --features cuda --example lu_bench -- 4096 8192`

use std::error::Error;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::time::{Duration, Instant};

use forgeblas::{DeviceBuffer, Handle, Op};
use forgesolver::Lu;
use libloading::Library;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Pointer = *mut c_void;

const RUNS: usize = 5;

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
    println!("f64 LU on {}, median of {RUNS}", forgeblas::device_name()?);
    println!("     n        ms  TFLOP/s  residual  cuSOLVER ms  ratio");
    for n in sizes {
        let mut rng = fastrand::Rng::with_seed(n as u64);
        let values: Vec<f64> = (0..n * n).map(|_| 2.0 * rng.f64() - 1.0).collect();
        let ours =
            median_time(&values, |a| Ok(Lu::factor(&handle, a.matrix_mut(n, n)?).map(drop)?))?;
        let seconds = ours.as_secs_f64();
        let rate = 2.0 / 3.0 * (n as f64).powi(3) / seconds / 1e12;
        let residual = scaled_residual(&handle, &values, n)?;
        print!("{n:>6} {:>9.2} {rate:>8.3} {residual:>9.4}", seconds * 1e3);
        if let Some(cusolver) = &cusolver {
            let theirs = cusolver.time(&handle, &values, n)?.as_secs_f64();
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
fn scaled_residual(handle: &Handle, values: &[f64], n: usize) -> Result<f64> {
    let mut residual = vec![1.0; n];
    let (mut a, mut x) = (DeviceBuffer::from_slice(values)?, DeviceBuffer::from_slice(&residual)?);
    Lu::factor(handle, a.matrix_mut(n, n)?)?.solve(handle, Op::None, x.matrix_mut(n, 1)?)?;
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

    /// Times `cusolverDnXgetrf` with its default algorithm, and its workspace made beforehand.
    fn time(&self, handle: &Handle, values: &[f64], n: usize) -> Result<Duration> {
        const CUDA_R_64F: c_int = 1;
        let (library, size) = (&self.library, n as i64);
        let (mut params, mut device_bytes, mut host_bytes) = (ptr::null_mut(), 0, 0);
        // SAFETY: the signatures are those of the header, and a size query reads no matrix.
        unsafe {
            call!(library, "cusolverDnCreateParams", &mut params => *mut Pointer)?;
            call!(library, "cusolverDnXgetrf_bufferSize", self.handle => Pointer,
                params => Pointer, size => i64, size => i64, CUDA_R_64F => c_int,
                ptr::null_mut() => Pointer, size => i64, CUDA_R_64F => c_int,
                &mut device_bytes => *mut usize, &mut host_bytes => *mut usize)?;
        }
        let mut on_device = DeviceBuffer::<u8>::zeroed(device_bytes)?;
        let mut on_host = vec![0u8; host_bytes];
        let mut pivots = DeviceBuffer::<u8>::zeroed(n * size_of::<i64>())?;
        let mut info = DeviceBuffer::<i32>::zeroed(1)?;
        median_time(values, |a| {
            // SAFETY: each buffer has the size that the function asked for.
            unsafe {
                call!(library, "cusolverDnXgetrf", self.handle => Pointer, params => Pointer,
                    size => i64, size => i64, CUDA_R_64F => c_int, a.as_mut_ptr() => *mut f64,
                    size => i64, pivots.as_mut_ptr() => *mut u8, CUDA_R_64F => c_int,
                    on_device.as_mut_ptr() => *mut u8, device_bytes => usize,
                    on_host.as_mut_ptr() => *mut u8, host_bytes => usize,
                    info.as_mut_ptr() => *mut i32)?;
            }
            Ok(handle.stream().synchronize()?)
        })
    }
}
