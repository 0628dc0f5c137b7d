//! Solution lists, and the results of every solution on them.

use std::collections::BTreeSet;
use std::ptr::null_mut;

use forgeblas_sys::*;

use crate::support::*;

fn list(lister: impl Fn(*mut i32, *mut i32) -> rocblas_status) -> Vec<i32> {
    let mut size = -1;
    ok(lister(null_mut(), &mut size));
    let mut indices = vec![0; size as usize];
    ok(lister(indices.as_mut_ptr(), &mut size));
    indices
}

fn by_type(handle: &Handle, types: Types) -> Vec<i32> {
    let [input, output, compute] = [types.input, types.output, types.compute].map(Type::code);
    let listers =
        [rocblas_gemm_ex_get_solutions_by_type, rocblas_gemm_batched_ex_get_solutions_by_type];
    let [plain, batched] = listers.map(|lister| {
        // SAFETY: the handle is live, and `list` makes the room.
        list(|indices, size| unsafe { lister(handle.0, input, output, compute, 0, indices, size) })
    });
    assert_eq!(plain, batched);
    plain
}

/// Runs every solution for these types: across several tiles, aligned and not, deep, and at random.
fn every_solution_is_right(wanted: &[Type]) {
    let (handle, mut rng) = (Handle::new(), rng());
    let functions =
        ["rocblas_gemm_ex", "rocblas_gemm_batched_ex", "rocblas_gemm_strided_batched_ex"]
            .map(function);
    for types in ALL_TYPES.into_iter().filter(|types| wanted.contains(&types.input)) {
        let mut cases = Vec::new();
        for transposes in 0..4 {
            let (trans_a, trans_b) =
                (rocblas_operation_none + transposes % 2, rocblas_operation_none + transposes / 2);
            let (long, short) = if transposes % 3 == 0 { (263, 37) } else { (37, 263) };
            for (m, n, k, aligned) in [
                (long, short, 45, false),
                (144, 176, 80, true),
                (32, 16, 1040, true),
                (17, 23, 1041, false),
            ] {
                cases.push((
                    functions[0],
                    Case { trans_a, trans_b, aligned, ..Case::plain(types, m, n, k) },
                ));
            }
        }
        for function in functions {
            for _ in rounds(4) {
                let case = Case::random(function, types, &mut rng);
                cases.push((
                    function,
                    Case { k: if rng.u8(..4) == 0 { 300 } else { case.k }, ..case },
                ));
            }
        }

        let mut tried = BTreeSet::new();
        for (function, case) in cases {
            let trial = case.prepare(&mut rng);
            let args = trial.args(&handle);
            for solution in list(solution_lister(function.batching, args)) {
                let status = function.call(&Args { solution, ..args });
                trial.expect(status, &format!("solution {solution}, {}", handle.last_solution()));
                tried.insert(solution);
            }
        }
        assert_eq!(tried, by_type(&handle, types).into_iter().collect(), "{types:?}");
        println!("{types:?}: {} solutions", tried.len());
    }
}

#[test]
fn every_16_bit_solution_is_right() {
    every_solution_is_right(&[Type::F16, Type::Bf16]);
}

#[test]
fn every_f32_f64_and_i8_solution_is_right() {
    every_solution_is_right(&[Type::F32, Type::F64, Type::I8]);
}

#[test]
fn every_complex_solution_is_right() {
    every_solution_is_right(&[Type::C32, Type::C64]);
}

#[test]
fn a_list_is_cut_to_the_room_given() {
    let handle = Handle::new();
    let trial = Case::plain(Types::all(Type::F32), 8, 8, 8).prepare(&mut rng());
    let args = trial.args(&handle);
    let lister = solution_lister(Batching::Single, args);
    let (mut indices, mut size) = ([-7; 2], 1);
    ok(lister(indices.as_mut_ptr(), &mut size));
    assert_eq!((indices, size), ([list(&lister)[0], -7], 1));

    assert_eq!(lister(indices.as_mut_ptr(), &mut -1), rocblas_status_invalid_size);
    assert_eq!(lister(null_mut(), null_mut()), rocblas_status_invalid_pointer);
    let bad = |args| solution_lister(Batching::Single, args)(null_mut(), &mut 0);
    assert_eq!(bad(Args { handle: null_mut(), ..args }), rocblas_status_invalid_handle);
    assert_eq!(bad(Args { m: -1, ..args }), rocblas_status_invalid_size);
    assert_eq!(
        bad(Args { compute_type: rocblas_datatype_i8_r, ..args }),
        rocblas_status_not_implemented
    );
    assert!(list(solution_lister(Batching::Single, Args { m: 0, ..args })).is_empty());
    assert!(trial.is_untouched());
}

#[test]
fn an_index_is_obeyed_checked_or_ignored_as_the_call_says() {
    let (handle, gemm_ex) = (Handle::new(), function("rocblas_gemm_ex"));
    let trial = Case::plain(Types::all(Type::F32), 8, 8, 8).prepare(&mut rng());
    let args = trial.args(&handle);
    for (solution, name) in [(1, "fallback_large"), (2, "fallback_small")] {
        trial.expect(gemm_ex.call(&Args { solution, ..args }), name);
        assert_eq!(handle.last_solution(), name);
    }
    // Split K exists, but not for so shallow a product.
    for solution in [3, 99, i32::MAX] {
        assert_eq!(gemm_ex.call(&Args { solution, ..args }), rocblas_status_invalid_value);
    }
    ok(gemm_ex.call(&Args { solution: 1, flags: rocblas_gemm_flags_check_solution_index, ..args }));
    assert!(trial.is_untouched());
    trial.expect(gemm_ex.call(&Args { solution: -5, ..args }), "a negative index");
    trial.expect(
        gemm_ex.call(&Args { solution: 99, algo: rocblas_gemm_algo_standard, ..args }),
        "the standard algorithm",
    );
}

#[test]
fn a_split_product_repeats_bit_for_bit_whatever_ran_in_between() {
    let (handle, gemm_ex, mut rng) = (Handle::new(), function("rocblas_gemm_ex"), rng());
    for (of, k) in [(Type::F16, 1001), (Type::F32, 700), (Type::F64, 4000)] {
        let (m, n, types) = (24, 16, Types::all(of));
        let trial = Case { beta: 0.0.into(), ..Case::plain(types, m, n, k) }.prepare(&mut rng);
        let mut args = trial.args(&handle);
        let output = Buffer::holding(&vec![0xff; m * n * of.size()]);
        args.data[2..].fill(output.at(0));
        args.ld[2..].fill(m as i64);
        let result = |k: usize| {
            ok(gemm_ex.call(&Args { k: k as i64, ..args }));
            output.contents()
        };
        let first = result(k);
        for shorter in 1..20 {
            assert_ne!(result(shorter), first);
            assert_eq!(result(k), first, "{of:?} with {}", handle.last_solution());
        }
    }
}
