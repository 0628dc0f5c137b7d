use std::time::Duration;

use forgeblas::{
    DeviceBuffer, Event, Geometry, Handle, Op, Operands, Order, Plan, Schedule, Stream,
};

const N: usize = 96;

fn ones() -> DeviceBuffer<f32> {
    DeviceBuffer::from_slice(&[1.0; N * N]).unwrap()
}

fn square(handle: &Handle, a: &DeviceBuffer<f32>, into: &mut DeviceBuffer<f32>) {
    let a = a.matrix(N, N).unwrap();
    handle.gemm(1.0, a, a, 0.0, into.matrix_mut(N, N).unwrap()).unwrap();
}

#[test]
fn events_order_work_across_streams() {
    let [first, second, third] = [0; 3].map(|_| Stream::new().unwrap());
    let [squared, cubed] = [0; 2].map(|_| Event::new().unwrap());
    let (handle, last) =
        (Handle::with_stream(&first).unwrap(), Handle::with_stream(&third).unwrap());
    let (a, mut b, mut c, mut d) = (ones(), ones(), ones(), ones());

    square(&handle, &a, &mut b);
    first.record(&squared).unwrap();
    let plan = Plan::new(Geometry::packed(Order::ColumnMajor, [Op::None; 2], [N; 3]));
    let operands =
        Operands { alpha: 1.0 / 1024.0, a: (&a, 0), b: (&b, 0), beta: 0.0, c: (&mut c, 0) };
    let (stream, signal) = (Some(&second), Some(&cubed));
    plan.run(operands, Schedule { stream, wait_for: &[&squared], signal, workspace: None })
        .unwrap();
    third.wait_for(&cubed).unwrap();
    square(&last, &c, &mut d);
    assert_eq!(d.to_vec().unwrap(), [81.0 * 96.0; N * N]);
}

#[test]
fn start_and_stop_events_time_a_product() {
    let (mut handle, start, stop) =
        (Handle::new().unwrap(), Event::new().unwrap(), Event::new().unwrap());
    assert!(stop.since(&start).is_err(), "neither is recorded yet");
    handle.set_start_stop_events(Some(&start), Some(&stop)).unwrap();
    square(&handle, &ones(), &mut ones());
    stop.synchronize().unwrap();
    assert!(stop.since(&start).unwrap() > Duration::ZERO);
    assert_eq!(start.since(&stop).unwrap(), Duration::ZERO);
}

#[test]
fn queued_work_survives_the_drop_of_all_that_it_uses() {
    let mut result = ones();
    let mut handle = Handle::with_stream(&Stream::new().unwrap()).unwrap();
    handle.set_start_stop_events(Some(&Event::new().unwrap()), None).unwrap();
    std::thread::scope(|scope| {
        let result = &mut result;
        scope.spawn(move || square(&handle, &ones(), result));
    });
    let _likely_the_same_memory = DeviceBuffer::<f32>::zeroed(N * N).unwrap();
    assert_eq!(result.to_vec().unwrap(), [N as f32; N * N]);
}

#[test]
fn names_the_device_and_refuses_one_that_is_not_there() {
    assert!(["cpu", "cuda", "rocm"].contains(&forgeblas::backend().as_str()));
    assert_ne!(forgeblas::device_name().unwrap(), "");
    forgeblas::set_device(0).unwrap();
    assert!(forgeblas::set_device(forgeblas::device_count().unwrap()).is_err());
}
