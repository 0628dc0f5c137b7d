//! Each function's results, against the definition.

use forgeblas_sys::*;

use crate::support::*;

fn random_cases(wanted: impl Fn(Kind) -> bool, cases_each: u64) {
    let (handle, mut rng) = (Handle::new(), rng());
    for function in FUNCTIONS.iter().flatten().filter(|function| wanted(function.kind)) {
        for types in function.types() {
            for _ in rounds(cases_each) {
                Case::random(function, types, &mut rng).prepare(&mut rng).run(function, &handle);
            }
        }
    }
}

#[test]
fn gemm_matches_the_reference() {
    random_cases(|kind| matches!(kind, Kind::Gemm(_)), 24);
}

#[test]
fn gemmt_matches_the_reference_and_leaves_the_other_triangle() {
    random_cases(|kind| matches!(kind, Kind::Gemmt(_)), 16);
}

#[test]
fn gemm_ex_matches_the_reference_for_each_combination_of_types() {
    random_cases(|kind| kind == Kind::Ex, 12);
}

#[test]
fn gemmt_is_right_with_large_tiles_and_with_split_k() {
    let (handle, mut rng) = (Handle::new(), rng());
    for function in ["rocblas_dgemmt", "rocblas_cgemmt"].map(function) {
        for fill in [rocblas_fill_lower, rocblas_fill_upper] {
            for (n, k) in [(250, 5), (35, 600)] {
                let case = Case { fill, ..Case::plain(function.types()[0], n, n, k) };
                case.prepare(&mut rng).run(function, &handle);
            }
        }
    }
}

#[test]
fn the_comparison_notices_each_kind_of_wrong_result() {
    let (handle, sgemm) = (Handle::new(), function("rocblas_sgemm"));
    let trial = Case::plain(Types::all(Type::F32), 9, 9, 9).prepare(&mut rng());
    let (args, zero) = (trial.args(&handle), 0f32);
    let faults = [
        (Args { k: 8, ..args }, "element 0 is"),
        (Args { trans_b: rocblas_operation_transpose, ..args }, "element 0 is"),
        (Args { n: 8, ..args }, "element 72 is"),
        (Args { n: 10, k: 0, beta: (&raw const zero).cast(), ..args }, "outside the result"),
    ];
    for (wrong, expected) in faults {
        ok(sgemm.call(&wrong));
        assert!(trial.compare().unwrap_err().contains(expected), "{expected}");
    }
}

#[test]
fn a_stride_of_zero_shares_one_matrix() {
    let handle = Handle::new();
    let bytes = |values: &[f32]| values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>();
    let (a, b, c) =
        (Buffer::holding(&bytes(&[3.0])), Buffer::holding(&bytes(&[1.0, 2.0])), Buffer::new(8));
    let none = rocblas_operation_none;
    // SAFETY: the buffers hold the 1 by 1 matrices.
    ok(unsafe {
        rocblas_sgemm_strided_batched(
            handle.0,
            none,
            none,
            1,
            1,
            1,
            &1.0,
            a.at(0).cast(),
            1,
            0,
            b.at(0).cast(),
            1,
            1,
            &0.0,
            c.at(0).cast(),
            1,
            1,
            2,
        )
    });
    assert_eq!(c.contents(), bytes(&[3.0, 6.0]));
}

/// Multiplies a column of values by `alpha`, as a product with the 1 by 1 identity.
fn scale(types: Types, values: &[u8], alpha: f32) -> Vec<u8> {
    let count = values.len() / types.input.size();
    let (handle, zero) = (Handle::new(), 0f32);
    let trial = Case::plain(types, 1, 1, 1).prepare(&mut rng());
    let (a, b) = (Buffer::holding(values), Buffer::holding(&types.input.encode(1.0.into())));
    let d = Buffer::new(count * types.output.size());
    let m = count as i64;
    ok(function("rocblas_gemm_ex").call(&Args {
        m,
        alpha: (&raw const alpha).cast(),
        beta: (&raw const zero).cast(),
        data: [a.at(0), b.at(0), d.at(0), d.at(0)],
        ld: [m, 1, m, m],
        // Some matrix instructions flush subnormal input, and the fallback has none.
        solution: 2,
        ..trial.args(&handle)
    }));
    d.contents()
}

#[test]
fn every_16_bit_value_is_read_exactly_and_results_round_to_nearest_even() {
    let all_bits: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_le_bytes).collect();
    for (of, infinity) in [(Type::F16, 0x7c00_u16), (Type::Bf16, 0x7f80)] {
        let value = |bits: u16| of.decode(&bits.to_le_bytes()).re;
        let wide =
            scale(Types { input: of, output: Type::F32, compute: Type::F32 }, &all_bits, 1.0);
        // One and a half times a value is exact in f32, and half of them are ties.
        let narrow = scale(Types { input: of, output: of, compute: Type::F32 }, &all_bits, 1.5);
        let ladder: Vec<f64> = (0..infinity)
            .map(value)
            .chain([2.0 * value(infinity - 1) - value(infinity - 2)])
            .collect();
        for bits in 0..=u16::MAX {
            let (x, at) = (value(bits), usize::from(bits));
            let (read, rounded) =
                (Type::F32.decode(&wide[4 * at..]).re, of.decode(&narrow[2 * at..]).re);
            if x.is_nan() {
                assert!(read.is_nan() && rounded.is_nan(), "{of:?} {bits:#x}");
                continue;
            }
            let exact = 1.5 * x.abs();
            let above = ladder.partition_point(|step| *step < exact).clamp(1, infinity.into());
            let (up, down) = (ladder[above] - exact, exact - ladder[above - 1]);
            let nearest = above - usize::from(down < up || (down == up && above % 2 == 1));
            assert_eq!((read, rounded), (x, value(nearest as u16).copysign(x)), "{of:?} {bits:#x}");
        }
    }
}
