//! The GPU backends' sources, with no GPU. `trace_bench` checks them on one.

use std::process::Command;

use serde_json::json;

use super::{Trace, Workload, every_source, folder, install, mocks, source};
use crate::project::{Project, Run, succeed};

#[test]
#[ignore = "full tier: an AMD build"]
fn events_wait_for_the_gpu_and_a_graph_launch_is_one_event() {
    let workload = mocks::with_events();
    every_source::check(&workload);
    let trace = workload.trace("graph");
    assert_eq!(trace.events.len(), 3);
    // The mock gives each of its six steps 2 microseconds.
    assert!(trace.events.iter().all(|event| event["cat"] == "graph" && event["dur"] == 12.0));
}

#[test]
#[ignore = "full tier: AMD's headers"]
fn roctracer_traces_everything() {
    check_amd_profiler(&mocks::with_profiler("roctracer", "libroctracer64.so"));
}

#[test]
#[ignore = "full tier: AMD's headers"]
fn rocprofiler_sdk_traces_everything() {
    let workload = mocks::with_profiler("rocprofiler-sdk", "librocprofiler-sdk.so");
    check_amd_profiler(&workload);

    // The SDK asks for its tools first, and so its exit handler runs before the tracer's.
    let (run, trace) = Trace::of(workload.command("products").env("MOCK_FAULT", "early"));
    assert_eq!((run.stderr.as_str(), trace.events.len()), ("", 4));
    Run::of(workload.command("products").env("MOCK_FAULT", "early")).expect(0);
}

fn check_amd_profiler(workload: &Workload) {
    every_source::check(workload);
    every_source::each_launch_of_a_graph_has_every_kernel(workload, 2);

    for (steps, count) in [("copies foreign", 1), ("copies graph", 3)] {
        let trace = workload.trace(steps);
        let foreign = trace.named("void foreign<float>(float*)");
        assert_eq!(foreign.len(), count);
        let args = ["grid", "block", "shared_bytes", "m"].map(|key| &foreign[0]["args"][key]);
        assert_eq!(json!(args), json!([[5, 2, 1], [64, 1, 1], 128, null]));
        // The copy of a call that is not followed is put on HIP's device too.
        assert_eq!([&trace.column("bytes")[4], &trace.column("device")[4]], [12, 0]);
    }

    let with_fault = |fault, steps| {
        let mut command = workload.command(steps);
        command.env("MOCK_FAULT", fault);
        command
    };
    let (_, late) = Trace::of(&mut with_fault("late", "products"));
    assert_eq!((late.events.len(), late.missing()), (4, [0, 0]));
    let (run, lost) = Trace::of(&mut with_fault("lost", "products graph"));
    assert_eq!((lost.events.len(), lost.missing()), (0, [0, 4 + 3 * 5]));
    run.says(&["lacks 19 events"]);

    let project = Project::new();
    let run = Run::of(with_fault("refused", "products").env("FORGE_TRACE", project.path("trace")));
    run.expect(0).says(&[&format!("{} cannot", workload.profiler), "the mock refuses"]);
}

#[test]
#[ignore = "full tier: nvcc"]
fn nvidia_builds_are_whole_and_cupti_is_flushed_at_exit() {
    install("forgestream", "profiler=events", "sm_90", &[]);
    install("forgeblas", "~tensile profiler=cupti", "sm_90", &[]);
    let forgestream = install("forgestream", "profiler=cupti", "sm_90", &[]);

    let nvcc =
        std::env::var_os("CUDACXX").map_or_else(|| which::which("nvcc").unwrap(), Into::into);
    let (toolkit, mock) = (nvcc.ancestors().nth(2).unwrap(), folder("cupti"));
    let mut compile = Command::new("g++");
    compile.args(["-shared", "-fPIC"]).arg(source("mock_cupti.cpp"));
    for include in ["include", "extras/CUPTI/include"] {
        compile.arg("-isystem").arg(toolkit.join(include));
    }
    succeed(compile.arg("-o").arg(mock.join("libmock.so")));

    let mut help = Command::new(forgestream.join("bin/forgestream"));
    help.arg("--help").env("LD_PRELOAD", "libmock.so").env("LD_LIBRARY_PATH", &mock);
    let (_, trace) = Trace::of(&mut help);
    let kernel = trace.named("void foreign<float>(float*)")[0];
    let args = ["grid", "block", "shared_bytes", "stream"].map(|key| &kernel["args"][key]);
    assert_eq!(json!([kernel["dur"], args]), json!([2.0, [[5, 2, 1], [64, 1, 1], 128, 7]]));
    assert_eq!((trace.events.len(), trace.missing()), (1, [0, 1]));
}
