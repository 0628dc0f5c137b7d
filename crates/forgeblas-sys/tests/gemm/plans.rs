//! `forgeblas_xgemm`

use std::ffi::c_void;
use std::ptr::null_mut;

use forgeblas_sys::*;

use crate::support::*;

/// What a plan call has beyond a GEMM's arguments.
#[derive(Clone, Copy)]
struct Extras<'a> {
    order: forgeblas_order,
    /// Each matrix is passed as this many elements after an earlier address.
    offsets: [usize; 3],
    workspace: (*mut c_void, usize, usize),
    stream: hipStream_t,
    wait_for: &'a [hipEvent_t],
    signal: hipEvent_t,
}

const PLAIN: Extras = Extras {
    order: forgeblas_order_column_major,
    offsets: [0; 3],
    workspace: (null_mut(), 0, 0),
    stream: null_mut(),
    wait_for: &[],
    signal: null_mut(),
};

fn xgemm(of: Type, mut x: Args, extras: Extras, id: &mut i32) -> rocblas_status {
    let Extras { order, offsets, workspace, stream, wait_for, signal } = extras;
    if order == forgeblas_order_row_major {
        // Read by rows, the same memory holds the transposed equation.
        (x.m, x.n, x.trans_a, x.trans_b) = (x.n, x.m, x.trans_b, x.trans_a);
        x.data.swap(0, 1);
        x.ld.swap(0, 1);
    }
    let [a, b, c] = [0, 1, 2].map(|i| x.data[i].wrapping_byte_sub(offsets[i] * of.size()));
    // SAFETY: as in `Function::call`.
    unsafe {
        forgeblas_xgemm(
            x.types[0],
            order,
            x.trans_a,
            x.trans_b,
            x.m,
            x.n,
            x.k,
            x.alpha,
            a,
            offsets[0],
            x.ld[0],
            b,
            offsets[1],
            x.ld[1],
            x.beta,
            c,
            offsets[2],
            x.ld[2],
            workspace.0,
            workspace.1,
            workspace.2,
            stream,
            wait_for.len(),
            wait_for.as_ptr(),
            signal,
            id,
        )
    }
}

fn f32_trial(m: usize, n: usize, k: usize) -> Trial {
    Case::plain(Types::all(Type::F32), m, n, k).prepare(&mut rng())
}

#[test]
fn a_plan_is_right_when_prepared_and_when_used_again() {
    let (handle, mut rng) = (Handle::new(), rng());
    for of in [Type::F16, Type::Bf16, Type::F32, Type::F64, Type::C32, Type::C64] {
        for order in [forgeblas_order_column_major, forgeblas_order_row_major] {
            for _ in rounds(6) {
                let case = Case::random(function("rocblas_sgemm"), Types::all(of), &mut rng);
                let trial = Case { device_scalars: false, ..case }.prepare(&mut rng);
                let mut id = -1;
                let ids = [-1, 0, -9].map(|fresh| {
                    id = if fresh < 0 { fresh } else { id };
                    let extras =
                        Extras { order, offsets: [(); 3].map(|()| rng.usize(..50)), ..PLAIN };
                    trial.expect(xgemm(of, trial.args(&handle), extras, &mut id), "xgemm");
                    id
                });
                assert!(ids[0] >= 0 && ids == [ids[0]; 3], "{ids:?}");
            }
        }
    }
}

#[test]
fn row_major_means_what_it_does_in_c() {
    let bytes = |values: &[f32]| values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>();
    let a = Buffer::holding(&bytes(&[9.0, 1.0, 2.0, 3.0, 4.0]));
    let b = Buffer::holding(&bytes(&[1.0, 0.0, 10.0, 0.0, 1.0, 100.0]));
    let (c, none, scalars) = (Buffer::new(24), rocblas_operation_none, [1f32, 0.0]);
    let (alpha, beta) = ((&raw const scalars[0]).cast(), (&raw const scalars[1]).cast());
    // SAFETY: the buffers hold a 2 by 2 matrix after one element, and two of 2 by 3.
    ok(unsafe {
        forgeblas_xgemm(
            rocblas_datatype_f32_r,
            forgeblas_order_row_major,
            none,
            none,
            2,
            3,
            2,
            alpha,
            a.at(0),
            1,
            2,
            b.at(0),
            0,
            3,
            beta,
            c.at(0),
            0,
            3,
            null_mut(),
            0,
            0,
            null_mut(),
            0,
            null_mut(),
            null_mut(),
            &mut -1,
        )
    });
    assert_eq!(c.contents(), bytes(&[1.0, 2.0, 210.0, 3.0, 4.0, 430.0]));
}

#[test]
fn one_plan_serves_other_scalars_and_other_alignments() {
    let (handle, mut rng, mut id) = (Handle::new(), rng(), -1);
    let case = Case { aligned: true, ..Case::plain(Types::all(Type::F32), 64, 64, 64) };
    for (alpha, beta) in [(0.0, 1.0), (0.5, 0.0), (0.0, 2.0), (1.0, 1.0)] {
        let trial = Case { alpha: Number::from(alpha), beta: Number::from(beta), ..case.clone() }
            .prepare(&mut rng);
        trial.expect(xgemm(Type::F32, trial.args(&handle), PLAIN, &mut id), "xgemm");
    }

    let trial = case.prepare(&mut rng);
    let (mut args, size) = (trial.args(&handle), 64 * 64 * 4);
    let shifted = Buffer::new(size + 4);
    // SAFETY: A is packed, and the buffer has room for it after one element.
    ok(unsafe { forgeblas_memcpy(shifted.at(4), args.data[0], size, null_mut()) });
    args.data[0] = shifted.at(4);
    trial.expect(xgemm(Type::F32, args, Extras { offsets: [1, 0, 0], ..PLAIN }, &mut id), "xgemm");
}

#[test]
fn an_id_is_refused_for_any_other_geometry() {
    let (handle, trial, workspace, mut id) =
        (Handle::new(), f32_trial(6, 6, 6), Buffer::new(256), -1);
    let args = trial.args(&handle);
    trial.expect(xgemm(Type::F32, args, PLAIN, &mut id), "xgemm");
    let changes: [fn(&mut Args); 9] = [
        |x| x.types[0] = rocblas_datatype_f16_r,
        |x| x.trans_a = rocblas_operation_transpose,
        |x| x.trans_b = rocblas_operation_transpose,
        |x| x.m -= 1,
        |x| x.n = 0,
        |x| x.k -= 1,
        |x| x.ld[0] += 1,
        |x| x.ld[1] += 1,
        |x| x.ld[2] += 1,
    ];
    let refused = |args, extras, mut id| {
        xgemm(Type::F32, args, extras, &mut id) == rocblas_status_invalid_value
    };
    for change in changes {
        let mut other = args;
        change(&mut other);
        assert!(refused(other, PLAIN, id));
    }
    assert!(refused(args, Extras { order: forgeblas_order_row_major, ..PLAIN }, id));
    assert!(refused(args, Extras { workspace: (workspace.at(0), 0, 256), ..PLAIN }, id));
    assert!(refused(args, PLAIN, i32::MAX));
    assert!(last_error().contains("geometry") && trial.is_untouched());
}

#[test]
fn bad_arguments_give_no_id() {
    let (handle, trial) = (Handle::new(), f32_trial(6, 6, 6));
    let args = trial.args(&handle);
    let calls = [
        (args, Extras { order: 0, ..PLAIN }, rocblas_status_invalid_value),
        (Args { ld: [5; 4], ..args }, PLAIN, rocblas_status_invalid_size),
        (Args { types: [rocblas_datatype_i8_r; 4], ..args }, PLAIN, rocblas_status_not_implemented),
        (Args { data: [null_mut(); 4], ..args }, PLAIN, rocblas_status_invalid_pointer),
        (Args { beta: null_mut(), ..args }, PLAIN, rocblas_status_invalid_pointer),
    ];
    for (args, extras, expected) in calls {
        let mut id = -1;
        assert_eq!((xgemm(Type::F32, args, extras, &mut id), id), (expected, -1));
    }
}

#[test]
fn a_workspace_enables_split_k_from_its_offset_on() {
    let (handle, offset, size) = (Handle::new(), 1000, 200_000);
    let trial = Case::plain(Types::all(Type::C32), 10, 12, 30_000).prepare(&mut rng());
    // The fallback always splits such a product, and the kernel library where it has units to fill.
    trial.run(function("rocblas_cgemm"), &handle);
    let splits = handle.last_solution().contains("_split");
    assert!(splits || handle.last_solution().starts_with("gemm_"));

    let memory = Buffer::holding(&vec![0xff; offset + size + 1000]);
    let extras = Extras { workspace: (memory.at(0), offset, size), ..PLAIN };
    trial.expect(xgemm(Type::C32, trial.args(&handle), extras, &mut -1), "xgemm");
    let mut bytes = memory.contents();
    assert_eq!(bytes.drain(offset..offset + size).any(|byte| byte != 0xff), splits);
    assert!(bytes.iter().all(|byte| *byte == 0xff));
}

#[test]
fn a_call_waits_for_its_events_and_signals_even_when_empty() {
    let (handle, other, stream) = (Handle::new(), Stream::new(), Stream::new());
    let large = Buffer::new(16 << 20);
    for m in [16, 0] {
        let (trial, signal) = (f32_trial(m, 16, 16), Event::new());
        let args = trial.args(&handle);
        for _ in 0..20 {
            // SAFETY: the size is the buffer's. This keeps the other stream busy.
            ok(unsafe { forgeblas_memset(large.at(0), 0, 16 << 20, other.0) });
        }
        let ready = Event::recorded(other.0);
        let extras = Extras { stream: stream.0, wait_for: &[ready.0], signal: signal.0, ..PLAIN };
        trial.expect(xgemm(Type::F32, args, extras, &mut -1), "xgemm");
        assert!(ready.until(&signal).unwrap() >= 0.0);
    }
}

#[test]
fn threads_share_one_id_for_each_geometry() {
    let ids_of_one_thread = || {
        let handle = Handle::new();
        let prepare = |m| {
            let (trial, mut id) = (f32_trial(m, 3, 51), -1);
            for _ in 0..2 {
                trial.expect(xgemm(Type::F32, trial.args(&handle), PLAIN, &mut id), "xgemm");
            }
            id
        };
        (1..=20).map(prepare).collect::<Vec<_>>()
    };
    let ids = [(); 6]
        .map(|()| std::thread::spawn(ids_of_one_thread))
        .map(|thread| thread.join().unwrap());
    assert!(ids.iter().all(|these| *these == ids[0]));
    assert_eq!(ids[0].iter().collect::<std::collections::BTreeSet<_>>().len(), 20);
}

/// Until its first call of the runtime, a thread has no context on the GPU.
#[test]
fn a_plan_can_be_the_first_call_of_a_thread() {
    struct Sent(Args);
    // SAFETY: what the pointers lead to outlives the thread, and nothing else uses it meanwhile.
    unsafe impl Send for Sent {}

    let handle = Handle::new();
    for of in [Type::F32, Type::F16] {
        let case = Case { aligned: true, ..Case::plain(Types::all(of), 256, 256, 256) };
        let (trial, mut id) = (case.prepare(&mut rng()), -1);
        trial.expect(xgemm(of, trial.args(&handle), PLAIN, &mut id), "xgemm");
        let call = move |sent: Sent| xgemm(of, sent.0, PLAIN, &mut { id });
        let sent = Sent(trial.args(&handle));
        trial.expect(std::thread::spawn(move || call(sent)).join().unwrap(), "xgemm");
    }
}
