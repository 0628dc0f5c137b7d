//! What is traced. Each prints its own times in milliseconds, one a line, and leaves the last flush
//! to the exit of the process.

use std::ptr::null_mut;
use std::time::Instant;

use forgeblas::{DeviceBuffer, Error, Event, Handle, Stream, sys};
use forgesolver::Lu;

use crate::Result;

/// After one that warms up.
pub(crate) const LU_RUNS: usize = 7;
pub(crate) const GRAPH_LAUNCHES: usize = 3;

pub(crate) fn run(name: &str, n: usize) -> Result<()> {
    match name {
        "gemm" => gemm(n),
        "graph" => graph(n),
        "lu" => lu(n),
        _ => Err(format!("there is no workload `{name}`").into()),
    }
}

fn random_floats(count: usize) -> Result<DeviceBuffer<f32>> {
    let values: Vec<f32> = (0..count).map(|_| fastrand::f32() - 0.5).collect();
    Ok(DeviceBuffer::from_slice(&values)?)
}

fn gemm(n: usize) -> Result<()> {
    let (start, stop) = (Event::new()?, Event::new()?);
    let mut handle = Handle::with_stream(&Stream::new()?)?;
    handle.set_start_stop_events(Some(&start), Some(&stop))?;
    let (a, mut c) = (random_floats(n * n)?, DeviceBuffer::<f32>::zeroed(n * n)?);
    let a = a.matrix(n, n)?;
    for _ in 0..21 {
        // The first keeps the device busy while the host queues the one that counts.
        for _ in 0..2 {
            handle.gemm(1.0, a, a, 0.0, c.matrix_mut(n, n)?)?;
        }
        println!("{}", stop.since(&start)?.as_secs_f64() * 1e3);
    }
    Ok(())
}

/// Makes three products, one of them deep enough to be split, first directly and then as a graph.
fn graph(n: usize) -> Result<()> {
    let handle = Handle::with_stream(&Stream::new()?)?;
    let (a, mut c) = (random_floats(n * n)?, DeviceBuffer::<f32>::zeroed(n * n)?);
    let mut products = || -> Result<()> {
        for (m, k) in [(n, n), (8, n * n / 8), (n / 2, n)] {
            handle.gemm(1.0, a.matrix(m, k)?, a.matrix(k, m)?, 0.0, c.matrix_mut(m, m)?)?;
        }
        Ok(())
    };
    let (stream, mut graph) = (handle.stream().as_raw(), null_mut());
    // SAFETY: the handle, its stream and the matrices outlive the graph and its launches.
    unsafe {
        let fixed = sys::rocblas_set_device_memory_size(handle.as_raw(), 16 << 20);
        Error::check("rocblas_set_device_memory_size", fixed)?;
        products()?;
        Error::check("forgeblas_graph_begin", sys::forgeblas_graph_begin(stream))?;
        products()?;
        Error::check("forgeblas_graph_end", sys::forgeblas_graph_end(stream, &mut graph))?;
        for _ in 0..GRAPH_LAUNCHES {
            Error::check("forgeblas_graph_launch", sys::forgeblas_graph_launch(graph, stream))?;
        }
        handle.stream().synchronize()?;
        Ok(Error::check("forgeblas_graph_destroy", sys::forgeblas_graph_destroy(graph))?)
    }
}

fn lu(n: usize) -> Result<()> {
    let handle = Handle::new()?;
    let mut rng = fastrand::Rng::with_seed(n as u64);
    let values: Vec<f64> = (0..n * n).map(|_| 2.0 * rng.f64() - 1.0).collect();
    let (original, mut a) = (DeviceBuffer::from_slice(&values)?, DeviceBuffer::zeroed(n * n)?);
    for run in 0..=LU_RUNS {
        let (to, from): (*mut f64, _) = (a.as_mut_ptr(), original.as_ptr());
        let (bytes, stream) = (size_of_val(values.as_slice()), handle.stream());
        // SAFETY: both buffers have that size, and the copy is waited for.
        let status =
            unsafe { sys::forgeblas_memcpy(to.cast(), from.cast(), bytes, stream.as_raw()) };
        Error::check("forgeblas_memcpy", status)?;
        stream.synchronize()?;
        let start = Instant::now();
        drop(Lu::factor(&handle, a.matrix_mut(n, n)?)?);
        if run != 0 {
            println!("{}", start.elapsed().as_secs_f64() * 1e3);
        }
    }
    Ok(())
}
