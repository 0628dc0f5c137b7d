//! Sizes past the limits of a grid, and offsets past 32 bits.

use crate::support::*;

#[test]
fn a_batch_may_be_larger_than_a_grid() {
    let handle = Handle::new();
    for function in ["rocblas_sgemm_batched", "rocblas_dgemm_strided_batched_64"].map(function) {
        let case = Case::plain(function.types()[0], 2, 1, 2);
        let case = Case { batching: function.batching, batch: 65_535 + 70, ..case };
        case.prepare(&mut rng()).run(function, &handle);
    }
}

#[test]
fn a_matrix_may_have_more_columns_of_tiles_than_a_grid() {
    let (handle, n) = (Handle::new(), 65_535 * 32 + 40);
    let trial = Case::plain(Types::all(Type::F32), 1, 1, 1).prepare(&mut rng());
    let period: Vec<u8> = (0..251).flat_map(|i| (i as f32).to_le_bytes()).collect();
    let row = &period.repeat(n / 251 + 1)[..4 * n];
    let (a, b, scalars) = (Buffer::holding(&1f32.to_le_bytes()), Buffer::holding(row), [1f32, 0.0]);
    // The library's own choice, and the fallback's small tiles.
    for solution in [0, 2] {
        let d = Buffer::holding(&vec![0xff; 4 * n]);
        ok(function("rocblas_gemm_ex").call(&Args {
            n: n as i64,
            alpha: (&raw const scalars[0]).cast(),
            beta: (&raw const scalars[1]).cast(),
            data: [a.at(0), b.at(0), d.at(0), d.at(0)],
            ld: [1; 4],
            solution,
            ..trial.args(&handle)
        }));
        assert!(d.contents() == row);
    }
}

#[test]
fn leading_dimensions_and_strides_may_pass_32_bits() {
    let (handle, far) = (Handle::new(), (1_usize << 31) + 5);
    let types = Types { input: Type::I8, output: Type::I32, compute: Type::I32 };
    let trial = Case::plain(types, 1, 1, 1).prepare(&mut rng());
    // Only the pages that are written take up memory.
    let (a, b, d) = (Buffer::new(far + 2), Buffer::holding(&[1, 10]), Buffer::new(8));
    a.write(0, &[1, 2]);
    a.write(far, &[3, 4]);
    let (scalars, far) = ([1_i32, 0], far as i64);
    let args = Args {
        k: 2,
        alpha: (&raw const scalars[0]).cast(),
        beta: (&raw const scalars[1]).cast(),
        data: [a.at(0), b.at(0), d.at(0), d.at(0)],
        ..trial.args(&handle)
    };
    let gemm = function("rocblas_gemm_strided_batched_ex_64");
    ok(gemm.call(&Args { m: 2, ld: [far, 2, 2, 2], ..args }));
    assert_eq!(d.contents(), [31_i32, 42].map(i32::to_le_bytes).concat());
    ok(gemm.call(&Args { batch: 2, ld: [1, 2, 1, 1], stride: [far, 0, 1, 1], ..args }));
    assert_eq!(d.contents(), [21_i32, 43].map(i32::to_le_bytes).concat());
}
