//! The handle's start and stop events. Only their order is asserted, never a duration.

use std::ptr::null_mut;

use forgeblas_sys::*;

use crate::support::*;

fn set_events(handle: &Handle, start: hipEvent_t, stop: hipEvent_t) {
    // SAFETY: the handle is live, and callers keep the events until their last call.
    ok(unsafe { rocblas_set_start_stop_events(handle.0, start, stop) });
}

#[test]
fn events_bracket_one_kernel_several_and_none() {
    let (stream, handle, dgemm) = (Stream::new(), Handle::new(), function("rocblas_dgemm"));
    handle.set_stream(&stream);
    for (m, k) in [(40, 40), (8, 2000), (0, 8)] {
        let trial = Case::plain(Types::all(Type::F64), m, 20, k).prepare(&mut rng());
        let (start, stop) = (Event::new(), Event::new());
        assert_eq!(start.until(&stop), None);
        set_events(&handle, start.0, stop.0);
        let before = Event::recorded(stream.0);
        let status = dgemm.call(&trial.args(&handle));
        let after = Event::recorded(stream.0);
        trial.expect(status, "a timed call");
        let [lead, call, trail] = [(&before, &start), (&start, &stop), (&stop, &after)]
            .map(|(from, to)| from.until(to).unwrap());
        assert!(lead >= 0.0 && trail >= 0.0 && (call > 0.0 || m == 0), "{lead} {call} {trail}");
    }
}

#[test]
fn events_stay_until_they_are_cleared_and_either_may_be_null() {
    let (handle, sgemm, event) = (Handle::new(), function("rocblas_sgemm"), Event::new());
    let trial = Case::plain(Types::all(Type::F32), 20, 20, 20).prepare(&mut rng());
    let call_records_it = || {
        let mark = Event::recorded(null_mut());
        trial.run(sgemm, &handle);
        mark.until(&event).unwrap() >= 0.0
    };
    set_events(&handle, event.0, null_mut());
    assert!(call_records_it() && call_records_it());
    set_events(&handle, null_mut(), event.0);
    assert!(call_records_it());
    set_events(&handle, null_mut(), null_mut());
    assert!(!call_records_it());
}

#[test]
fn a_refused_call_records_nothing() {
    let (handle, start, stop) = (Handle::new(), Event::new(), Event::new());
    set_events(&handle, start.0, stop.0);
    let trial = Case::plain(Types::all(Type::F32), 4, 4, 4).prepare(&mut rng());
    let status = function("rocblas_sgemm").call(&Args { k: -1, ..trial.args(&handle) });
    assert_eq!((status, start.until(&stop)), (rocblas_status_invalid_size, None));
}
