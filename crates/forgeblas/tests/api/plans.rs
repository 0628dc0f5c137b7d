use forgeblas::{DeviceBuffer, Error, Geometry, Op, Operands, Order, Plan, Result, Schedule, sys};

use crate::{integers, shape_error};

const OFFSETS: [usize; 3] = [1, 2, 3];

/// Runs `c = 2 a b - c` on buffers of `len` elements, and compares all of `c` with the definition.
fn check(plan: &Plan<f32>, geometry: Geometry, len: usize, schedule: Schedule) -> Result<()> {
    let Geometry { order, op_a, op_b, m, n, k, lda, ldb, ldc, .. } = geometry;
    let [a, b, mut c] = [1, 2, 3].map(|seed| integers(len, seed));
    let [left, right, mut output] = [&a, &b, &c].map(|x| DeviceBuffer::from_slice(x).unwrap());
    let [at_a, at_b, at_c] = OFFSETS;
    let (left, right, result) = ((&left, at_a), (&right, at_b), (&mut output, at_c));
    plan.run(Operands { alpha: 2.0, a: left, b: right, beta: -1.0, c: result }, schedule)?;

    let place = |op, ld, row, col| match (order == Order::ColumnMajor) == (op == Op::None) {
        true => row + col * ld,
        false => row * ld + col,
    };
    for (row, col) in (0..m * n).map(|at| (at % m, at / m)) {
        let term = |i| a[at_a + place(op_a, lda, row, i)] * b[at_b + place(op_b, ldb, i, col)];
        let entry = &mut c[at_c + place(Op::None, ldc, row, col)];
        *entry = 2.0 * (0..k).map(term).sum::<f32>() - *entry;
    }
    assert!(output.to_vec()? == c, "{geometry:?}");
    Ok(())
}

#[test]
fn runs_each_order_and_transpose_and_keeps_its_id() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let order = [Order::ColumnMajor, Order::RowMajor][rng.usize(..2)];
        let ops = [0; 2].map(|_| [Op::None, Op::Transpose][rng.usize(..2)]);
        let mut geometry = Geometry::packed(order, ops, [0; 3].map(|_| rng.usize(..10)));
        for ld in [&mut geometry.lda, &mut geometry.ldb, &mut geometry.ldc] {
            *ld += rng.usize(..3);
        }
        let plan = Plan::new(geometry);
        assert_eq!(plan.id(), None);
        check(&plan, geometry, 128, Schedule::default()).unwrap();
        let again = Plan::with_id(geometry, plan.id().unwrap());
        check(&again, geometry, 128, Schedule::default()).unwrap();
        assert_eq!(again.id(), plan.id());
    }
}

#[test]
fn an_id_of_another_geometry_is_an_error() {
    let [one, other] = [4, 5].map(|n| Geometry::packed(Order::ColumnMajor, [Op::None; 2], [n; 3]));
    let plan = Plan::new(one);
    check(&plan, one, 32, Schedule::default()).unwrap();
    for id in [plan.id().unwrap(), i32::MAX] {
        let error = check(&Plan::with_id(other, id), other, 32, Schedule::default()).unwrap_err();
        assert!(matches!(error, Error::Failed { status: sys::rocblas_status_invalid_value, .. }));
    }
}

#[test]
fn checks_each_buffer_and_the_workspace() {
    let deep = Geometry::packed(Order::RowMajor, [Op::None; 2], [3, 3, 4099]);
    let geometry = Geometry { workspace_bytes: 4096, ..deep };
    let (plan, len) = (Plan::new(geometry), 3 * 4099 + OFFSETS[1]);
    let mut workspace = DeviceBuffer::zeroed(4096 + 256).unwrap();
    let mut run = |len, offset| {
        let workspace = Some((&mut workspace, offset));
        check(&plan, geometry, len, Schedule { workspace, ..Schedule::default() })
    };
    run(len, 256).unwrap();
    assert!(shape_error(run(len - 1, 256)).contains("but the buffer has"));
    assert!(shape_error(run(len, 257)).contains("4096 bytes"));
    shape_error(run(len, usize::MAX));
    shape_error(check(&plan, geometry, len, Schedule::default()));
    assert_eq!(workspace.to_vec().unwrap()[..256], [0; 256]);
}

#[test]
fn threads_share_a_plan() {
    let geometry = Geometry::packed(Order::ColumnMajor, [Op::Transpose, Op::None], [11, 13, 17]);
    let plan = Plan::new(geometry);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| check(&plan, geometry, 256, Schedule::default()).unwrap());
        }
    });
    assert!(plan.id().is_some());
}
