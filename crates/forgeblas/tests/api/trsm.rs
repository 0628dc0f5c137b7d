use forgeblas::{DeviceBuffer, Handle, Op, Operand, Scalar, Side};
use num_complex::{Complex32, Complex64};

use crate::{integers, shape_error};

/// Multiplies known matrices by triangles, and solves to get twice those matrices back.
fn undoes_a_product<T: Scalar + PartialEq + std::fmt::Debug>(of: fn(f32, f32) -> T) {
    let (handle, count, order) = (Handle::new().unwrap(), 2, 5);
    let numbers = |len, seed| -> Vec<_> {
        integers(2 * len, seed).chunks(2).map(|parts| (parts[0], parts[1])).collect()
    };
    let variants = [(false, false), (false, true), (true, false), (true, true)];
    for (side, rows, cols) in [(Side::Left, order, 3), (Side::Right, 3, order)] {
        for op in [Op::None, Op::Transpose, Op::Adjoint] {
            for (is_upper, is_unit) in variants {
                let entries = numbers(order * order * count, 1);
                let square = |diagonal: T, outside: T| {
                    let entry = |(at, &(re, im))| match (at % order, at / order % order) {
                        (row, col) if row == col => diagonal,
                        (row, col) if (row < col) == is_upper => of(re, im),
                        _ => outside,
                    };
                    let values: Vec<_> = entries.iter().enumerate().map(entry).collect();
                    DeviceBuffer::from_slice(&values).unwrap()
                };
                let stored = square(of(4.0, 0.0), of(f32::NAN, 0.0));
                let dense = square(of(if is_unit { 1.0 } else { 4.0 }, 0.0), T::default());
                let dense = Operand { matrix: dense.matrix(order, order * count).unwrap(), op };

                let known = numbers(rows * cols * count, 2);
                let times = |by: f32| -> Vec<_> {
                    known.iter().map(|(re, im)| of(by * re, by * im)).collect()
                };
                let x = DeviceBuffer::from_slice(&times(1.0)).unwrap();
                let x = x.matrix(rows, cols * count).unwrap().into();
                let (left, right) = if side == Side::Left { (dense, x) } else { (x, dense) };
                let mut b = DeviceBuffer::<T>::zeroed(known.len()).unwrap();
                let mut view = b.matrix_mut(rows, cols * count).unwrap();
                let (one, zero) = (of(1.0, 0.0), T::default());
                handle.gemm_batched(count, one, left, right, zero, view.view_mut()).unwrap();

                let a = stored.matrix(order, order * count).unwrap();
                let a = if is_upper { a.upper() } else { a.lower() }.with_op(op);
                let a = if is_unit { a.unit() } else { a };
                handle.trsm_batched(count, side, of(2.0, 0.0), a, view).unwrap();
                assert_eq!(b.to_vec().unwrap(), times(2.0), "{side:?} {a:?}");
            }
        }
    }
}

#[test]
fn a_solve_undoes_a_product_in_each_type() {
    undoes_a_product(|re, _| re);
    undoes_a_product(|re, _| f64::from(re));
    undoes_a_product(Complex32::new);
    undoes_a_product(|re, im| Complex64::new(re.into(), im.into()));
}

#[test]
fn a_triangle_that_does_not_fit_is_refused() {
    let (handle, a) = (Handle::new().unwrap(), DeviceBuffer::<f32>::zeroed(9).unwrap());
    let mut b = DeviceBuffer::<f32>::zeroed(6).unwrap();
    let mut solve = |side, rows, cols| {
        handle.trsm(side, 1.0, a.matrix(rows, cols).unwrap().lower(), b.matrix_mut(3, 2).unwrap())
    };
    assert_eq!(
        shape_error(solve(Side::Right, 3, 3)),
        "solving 3 x 2 from the right needs a triangle of 2 x 2, not 3 x 3"
    );
    assert!(shape_error(solve(Side::Left, 3, 2)).ends_with("3 x 3, not 3 x 2"));
    assert_eq!((solve(Side::Left, 3, 3), solve(Side::Right, 2, 2)), (Ok(()), Ok(())));
}
