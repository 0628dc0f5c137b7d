//! Capturing work into a graph, and launching it.

use std::process::Command;
use std::ptr::null_mut;
use std::{env, thread};

use forgeblas_sys::*;

use crate::support::solve::Solve;
use crate::support::solve_functions::solver;
use crate::support::*;

struct Graph(forgeblas_graph);

impl Graph {
    fn capture(stream: &Stream, work: impl FnOnce()) -> Self {
        let mut graph = null_mut();
        // SAFETY: the stream is live.
        ok(unsafe { forgeblas_graph_begin(stream.0) });
        work();
        // SAFETY: the stream is live, and `graph` can be written.
        ok(unsafe { forgeblas_graph_end(stream.0, &mut graph) });
        Self(graph)
    }

    fn launch(&self, stream: hipStream_t) -> rocblas_status {
        // SAFETY: the graph is live, and callers keep what it works on.
        unsafe { forgeblas_graph_launch(self.0, stream) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: `capture` made it, and nothing else destroys it.
        unsafe { forgeblas_graph_destroy(self.0) };
    }
}

/// Runs a test in a process of its own. A capture forbids every thread the null stream, which the
/// other tests use.
fn alone(test: fn()) {
    const MARK: &str = "FORGEBLAS_TEST_IS_ALONE";
    if env::var_os(MARK).is_some() {
        return test();
    }
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", thread::current().name().unwrap()]).env(MARK, "1");
    let output = again.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{}\n{report}", output.status);
}

#[test]
fn a_captured_gemm_runs_when_the_graph_is_launched() {
    alone(|| {
        let (stream, handle, dgemm) = (Stream::new(), Handle::new(), function("rocblas_dgemm"));
        handle.set_stream(&stream);
        // SAFETY: the handle is live.
        ok(unsafe { rocblas_set_device_memory_size(handle.0, 1 << 20) });
        // One kernel, and two.
        for (m, k) in [(40, 40), (8, 2000)] {
            let case = || Case::plain(Types::all(Type::F64), m, 20, k).prepare(&mut rng());
            // Kernels are loaded by their first use.
            case().run(dgemm, &handle);
            let trial = case();
            let graph = Graph::capture(&stream, || ok(dgemm.call(&trial.args(&handle))));
            assert!(trial.is_untouched());
            trial.expect(graph.launch(stream.0), "a launched graph");
        }
    });
}

#[test]
fn a_captured_trsm_runs_when_the_graph_is_launched() {
    alone(|| {
        let (stream, handle, dtrsm) = (Stream::new(), Handle::new(), solver("rocblas_dtrsm"));
        handle.set_stream(&stream);
        // SAFETY: the handle is live.
        ok(unsafe { rocblas_set_device_memory_size(handle.0, 1 << 20) });
        let trial = Solve { device_alpha: true, ..Solve::plain(dtrsm, 150, 3) }.prepare(&mut rng());
        // Kernels are loaded by their first use.
        trial.run(dtrsm, &handle);
        let graph = Graph::capture(&stream, || ok(dtrsm.call(&trial.args(&handle))));
        assert!(trial.is_untouched());
        trial.expect(graph.launch(stream.0), "a launched graph");
    });
}

#[test]
fn a_graph_repeats_its_copies_and_fills_in_order_on_any_stream() {
    alone(|| {
        let (stream, bytes) = (Stream::new(), Buffer::holding(&[1, 2, 3, 4]));
        // SAFETY: each range is inside the buffer.
        let shift = Graph::capture(&stream, || unsafe {
            ok(forgeblas_memcpy(bytes.at(0), bytes.at(2), 2, stream.0));
            ok(forgeblas_memset(bytes.at(2), 9, 2, stream.0));
        });
        assert_eq!(bytes.contents(), [1, 2, 3, 4]);
        ok(shift.launch(stream.0));
        assert_eq!(bytes.contents(), [3, 4, 9, 9]);
        ok(shift.launch(null_mut()));
        assert_eq!(bytes.contents(), [9; 4]);
    });
}

#[test]
fn calls_out_of_turn_are_refused() {
    let (stream, mut graph) = (Stream::new(), null_mut());
    // SAFETY: the stream is live, and the library checks for null.
    unsafe {
        assert_eq!(forgeblas_graph_begin(null_mut()), rocblas_status_invalid_pointer);
        assert_eq!(forgeblas_graph_launch(null_mut(), stream.0), rocblas_status_invalid_pointer);
        assert_eq!(forgeblas_graph_end(stream.0, &mut graph), rocblas_status_invalid_value);
    }
    assert!(graph.is_null());
}
