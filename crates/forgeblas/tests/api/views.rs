use forgeblas::{DeviceBuffer, Error, Layout};

use crate::shape_error;

fn counting(len: i32) -> DeviceBuffer<i32> {
    DeviceBuffer::from_slice(&(0..len).collect::<Vec<_>>()).unwrap()
}

#[test]
fn buffers_round_trip() {
    assert_eq!(counting(3).to_vec().unwrap(), [0, 1, 2]);
    assert_eq!(DeviceBuffer::<f64>::zeroed(1000).unwrap().to_vec().unwrap(), [0.0; 1000]);
    let empty = DeviceBuffer::<u8>::zeroed(0).unwrap();
    assert!(empty.is_empty() && empty.to_vec().unwrap().is_empty());
    assert_eq!(shape_error(counting(3).copy_from(&[1])), "1 values cannot fill 3 x 1 elements");
}

#[test]
fn an_impossible_allocation_is_an_error_that_leaves_the_device_usable() {
    for len in [usize::MAX, 1 << 57] {
        assert!(matches!(DeviceBuffer::<f64>::zeroed(len), Err(Error::OutOfMemory(_))));
    }
    assert_eq!(counting(2).to_vec().unwrap(), [0, 1]);
}

#[test]
fn a_view_is_accepted_exactly_when_every_element_is_inside() {
    let (buffer, mut rng) = (counting(24), fastrand::Rng::with_seed(1));
    for _ in 0..500 {
        let [offset, rows, cols, ld] = [26, 6, 6, 8].map(|end| rng.usize(..end));
        let places: Vec<_> =
            (0..rows * cols).map(|at| (offset + at % rows + at / rows * ld) as i32).collect();
        let fits = ld >= rows && offset <= 24 && places.iter().all(|&place| place < 24);
        let view = buffer.view(Layout { offset, rows, cols, ld });
        assert_eq!(view.and_then(|view| view.to_vec()).ok(), fits.then_some(places));
    }
}

#[test]
fn sizes_that_overflow_are_refused() {
    let buffer = counting(4);
    let huge = 1 << 62;
    shape_error(buffer.matrix(huge, 4));
    shape_error(buffer.matrix(0, usize::MAX));
    shape_error(buffer.view(Layout { offset: 0, rows: 1, cols: 5, ld: huge }));
    shape_error(buffer.view(Layout { offset: usize::MAX, rows: 2, cols: 1, ld: 2 }));
    assert_eq!(
        shape_error(buffer.matrix(3, 2)),
        "a 3 x 2 matrix at offset 0 with leading dimension 3 needs 6 elements, but the buffer has 4"
    );
}

#[test]
fn parts_and_splits_write_only_their_own_elements() {
    let mut buffer = counting(12);
    let (left, right) = buffer.matrix_mut(3, 4).unwrap().split_at_col(1).unwrap();
    let (mut top, bottom) = right.split_at_row(1).unwrap();
    top.copy_from(&left.view().to_vec().unwrap()).unwrap();
    bottom.part(1..2, 1..3).unwrap().copy_from(&[-1, -2]).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [0, 1, 2, 0, 4, 5, 1, 7, -1, 2, 10, -2]);

    shape_error(buffer.matrix_mut(3, 4).unwrap().split_at_row(4));
    shape_error(buffer.matrix(3, 4).unwrap().part(0..3, 2..5));
}
