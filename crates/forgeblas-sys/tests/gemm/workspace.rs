//! Size queries, and the three kinds of workspace.

use std::ptr::{null, null_mut};

use forgeblas_sys::*;

use crate::support::*;

/// A call that wants a workspace. Complex numbers behind pointer arrays always go to the fallback.
fn behind_pointers(m: usize, n: usize, k: usize) -> Case {
    Case { batching: cgemm().batching, ..Case::plain(Types::all(Type::C32), m, n, k) }
}

fn deep(m: usize) -> Trial {
    behind_pointers(m, 9, 700).prepare(&mut rng())
}

fn cgemm() -> &'static Function {
    function("rocblas_cgemm_batched")
}

fn query(handle: &Handle, calls: impl FnOnce()) -> usize {
    let mut size = usize::MAX;
    // SAFETY: the handle is live.
    ok(unsafe { rocblas_start_device_memory_size_query(handle.0) });
    calls();
    // SAFETY: the handle is live.
    ok(unsafe { rocblas_stop_device_memory_size_query(handle.0, &mut size) });
    size
}

/// The size of the handle's workspace, and whether it grows on demand.
fn state(handle: &Handle) -> (usize, bool) {
    let mut size = usize::MAX;
    // SAFETY: the handle is live.
    unsafe {
        ok(rocblas_get_device_memory_size(handle.0, &mut size));
        (size, rocblas_is_managing_device_memory(handle.0))
    }
}

#[test]
fn a_query_runs_nothing_and_keeps_the_largest_size() {
    let (handle, small, large) = (Handle::new(), deep(5), deep(20));
    let blind = |trial: &Trial| Args {
        alpha: null(),
        beta: null(),
        data: [null_mut(); 4],
        ..trial.args(&handle)
    };
    let alone = query(&handle, || {
        assert_eq!(cgemm().call(&large.args(&handle)), rocblas_status_size_increased);
    });
    let together = query(&handle, || {
        assert_eq!(cgemm().call(&Args { k: 8, ..blind(&small) }), rocblas_status_size_unchanged);
        assert_eq!(cgemm().call(&blind(&small)), rocblas_status_size_increased);
        assert_eq!(cgemm().call(&blind(&large)), rocblas_status_size_increased);
        assert_eq!(cgemm().call(&blind(&small)), rocblas_status_size_unchanged);
        assert_eq!(cgemm().call(&Args { n: 0, ..blind(&large) }), rocblas_status_size_unchanged);
    });
    assert!(alone > 0 && together == alone && large.is_untouched());
    assert_eq!(query(&handle, || ()), 0);
}

#[test]
fn queries_must_be_started_and_stopped_in_turn() {
    let handle = Handle::new();
    let mismatch = rocblas_status_size_query_mismatch;
    // SAFETY: the handle is live.
    unsafe {
        assert_eq!(rocblas_stop_device_memory_size_query(handle.0, &mut 0), mismatch);
        query(&handle, || {
            assert!(rocblas_is_device_memory_size_query(handle.0));
            assert_eq!(rocblas_start_device_memory_size_query(handle.0), mismatch);
            assert_eq!(
                rocblas_stop_device_memory_size_query(handle.0, null_mut()),
                rocblas_status_invalid_pointer
            );
        });
        assert!(!rocblas_is_device_memory_size_query(handle.0));
    }
}

#[test]
fn a_borrowed_workspace_is_used_within_its_bounds() {
    let (handle, trial) = (Handle::new(), deep(20));
    let wanted = query(&handle, || _ = cgemm().call(&trial.args(&handle)));
    for (offset, size, splits) in
        [(256, wanted, true), (3, wanted, true), (256, wanted / 2, true), (256, 100, false)]
    {
        let memory = Buffer::holding(&vec![0xff; wanted + 512]);
        // SAFETY: the range is inside the buffer, which outlives the call.
        ok(unsafe { rocblas_set_workspace(handle.0, memory.at(offset), size) });
        assert_eq!(state(&handle), (size, false));
        trial.run(cgemm(), &handle);
        assert_eq!(handle.last_solution() == "fallback_split_k", splits);
        let mut bytes = memory.contents();
        assert_eq!(bytes.drain(offset..offset + size).any(|byte| byte != 0xff), splits);
        assert!(bytes.iter().all(|byte| *byte == 0xff));
    }
    // SAFETY: the handle is live.
    ok(unsafe { rocblas_set_workspace(handle.0, null_mut(), 0) });
    assert_eq!(state(&handle), (0, true));
}

#[test]
fn the_handles_own_workspace_grows_unless_its_size_is_fixed() {
    let handle = Handle::new();
    let sizes = [5, 20].map(|m| {
        deep(m).run(cgemm(), &handle);
        state(&handle).0
    });
    assert!(0 < sizes[0] && sizes[0] < sizes[1]);

    // SAFETY: the handle is live.
    let fix = |size| unsafe { rocblas_set_device_memory_size(handle.0, size) };
    ok(fix(256));
    deep(20).run(cgemm(), &handle);
    assert_eq!(state(&handle), (256, false));
    assert_eq!(fix(1 << 60), rocblas_status_memory_error);
    deep(20).run(cgemm(), &handle);
    ok(fix(0));
    assert_eq!(state(&handle), (0, true));
}

#[test]
fn calls_on_two_streams_take_turns_with_the_workspace() {
    let (streams, handle, mut rng) = ([Stream::new(), Stream::new()], Handle::new(), rng());
    let case = behind_pointers(8, 8, 4000);
    let trials: Vec<_> = (0..6).map(|_| case.prepare(&mut rng)).collect();
    for (trial, stream) in trials.iter().zip(streams.iter().cycle()) {
        handle.set_stream(stream);
        ok(cgemm().call(&trial.args(&handle)));
    }
    for trial in trials {
        assert_eq!(trial.compare(), Ok(()));
    }
}
