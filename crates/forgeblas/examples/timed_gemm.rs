//! Times one product with the handle's start and stop events.
//!
//! `cargo run -p forgeblas --example timed_gemm`

use forgeblas::{DeviceBuffer, Event, Handle, Stream};

fn main() -> forgeblas::Result<()> {
    let n = if forgeblas::backend() == "cpu" { 256 } else { 4096 };
    let (start, stop) = (Event::new()?, Event::new()?);
    let mut handle = Handle::with_stream(&Stream::new()?)?;
    handle.set_start_stop_events(Some(&start), Some(&stop))?;

    let values: Vec<f32> = (0..n * n).map(|at| (at % 7) as f32 - 3.0).collect();
    let (a, mut c) = (DeviceBuffer::from_slice(&values)?, DeviceBuffer::zeroed(n * n)?);
    let a = a.matrix(n, n)?;
    // The first product also loads its kernel.
    for _ in 0..2 {
        handle.gemm(1.0, a.transpose(), a, 0.0, c.matrix_mut(n, n)?)?;
    }
    let time = stop.since(&start)?;

    let corner = c.matrix(n, n)?.part(0..1, 0..1)?.to_vec()?;
    assert_eq!(corner, [values[..n].iter().map(|x| x * x).sum::<f32>()]);
    let rate = 2.0 * (n as f64).powi(3) / time.as_secs_f64() / 1e9;
    println!("{} on {}", handle.last_solution(), forgeblas::device_name()?);
    println!("n = {n}: {time:.2?}, {rate:.1} GFLOP/s");
    Ok(())
}
