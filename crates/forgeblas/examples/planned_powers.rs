//! Steps a Fibonacci recurrence with one plan, on two streams that take turns through an event.
//!
//! `cargo run -p forgeblas --example planned_powers`

use forgeblas::{DeviceBuffer, Event, Geometry, Op, Operands, Order, Plan, Schedule, Stream};

fn main() -> forgeblas::Result<()> {
    let plan = Plan::new(Geometry::packed(Order::RowMajor, [Op::None; 2], [2, 1, 2]));
    let step = DeviceBuffer::from_slice(&[0.0, 1.0, 1.0, 1.0])?;
    let (mut pair, mut next) = (DeviceBuffer::from_slice(&[0.0, 1.0])?, DeviceBuffer::zeroed(2)?);
    let (streams, done) = ([Stream::new()?, Stream::new()?], Event::new()?);
    for stream in streams.iter().cycle().take(50) {
        let (a, b, c) = ((&step, 0), (&pair, 0), (&mut next, 0));
        let (stream, signal) = (Some(stream), Some(&done));
        let schedule = Schedule { stream, wait_for: &[&done], signal, workspace: None };
        plan.run(Operands { alpha: 1.0, a, b, beta: 0.0, c }, schedule)?;
        std::mem::swap(&mut pair, &mut next);
    }
    println!("F(50) = {}", pair.to_vec()?[0]);
    Ok(())
}
