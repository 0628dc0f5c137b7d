//! What holds for each source. `session` runs it on the CPU, and `vendors` on the mocks.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Trace, Workload};

pub(super) fn check(workload: &Workload) {
    the_last_buffer_is_flushed_at_exit_and_at_stop(workload);
    kernels_have_their_details(workload);
    copies_have_their_sizes(workload);
    threads_lose_nothing(workload);
    the_cap_counts_what_it_drops(workload);
}

/// No source's buffer is filled by four kernels, so only the last flush can deliver them.
fn the_last_buffer_is_flushed_at_exit_and_at_stop(workload: &Workload) {
    for steps in ["products", "products stop vanish", "products stop products stop"] {
        assert_eq!(workload.trace(steps).events.len(), 4, "{steps}");
    }
}

fn kernels_have_their_details(workload: &Workload) {
    let trace = workload.trace("products");
    let sizes = ["m", "n", "k", "type", "transposes", "flops"].map(|key| trace.column(key));
    let expected = json!([
        [40, 48, 8, 8],
        [24, 24, 8, 8],
        [2, 2, 2048, 2048],
        ["f32", "f32", "c64", "c64"],
        ["NT", "NT", "NN", "NN"],
        [2 * 40 * 24 * 2, 2 * 48 * 24 * 2, 8 * 8 * 8 * 2048, null],
    ]);
    assert_eq!(json!(sizes), expected);
    // The kernel library and the fallback each split that product, and add up its parts.
    let solution = trace.events[3]["args"]["solution"].as_str().unwrap();
    let adder = match solution {
        "fallback_split_k" => "fallback_add_slices",
        _ if solution.starts_with("gemm_c64_NN") && solution.contains("_split") => {
            "gemm_c64_add_partial_sums"
        }
        _ => panic!("{solution}"),
    };
    assert_eq!(trace.events[3]["name"], adder);
    assert_eq!(
        [trace.column("device"), trace.column("stream")],
        [json!([0, 0, 0, 0]), json!([1, 1, 1, 1])]
    );
    assert_eq!(distinct(&trace, "correlation"), 4);

    let number = |value: &Value| value.as_f64().unwrap();
    for pair in trace.events.windows(2) {
        assert!(number(&pair[0]["ts"]) + number(&pair[0]["dur"]) <= number(&pair[1]["ts"]) + 1e-3);
    }
    for event in &trace.events {
        let args = &event["args"];
        assert!(event["cat"] == "kernel" && number(&event["dur"]) > 0.0, "{event}");
        assert!(number(&args["grid"][0]) >= 1.0 && number(&args["block"][0]) >= 64.0, "{event}");
    }
    assert!(number(&trace.column("shared_bytes")[2]) > 0.0);
    // A split GEMM has one rate, over the time of both of its kernels.
    let time = number(&trace.events[2]["dur"]) + number(&trace.events[3]["dur"]);
    let rate = number(&trace.column("flops")[2]) / time / 1e3;
    assert!((number(&trace.column("gflops")[3]) - rate).abs() < 0.002, "{rate}");

    // With the handle's events, HIP takes the kernels through other calls.
    assert_eq!(details(&workload.trace("timed products").events), details(&trace.events));
}

fn copies_have_their_sizes(workload: &Workload) {
    let trace = workload.trace("copies");
    let kinds: Vec<_> = trace.events.iter().map(|event| &event["cat"]).collect();
    assert_eq!(kinds, ["fill", "copy", "copy"]);
    assert_eq!(trace.column("bytes"), json!([1 << 20, 3000, 700]));
    assert_eq!(trace.column("grid"), json!([null, null, null]));
}

fn threads_lose_nothing(workload: &Workload) {
    let trace = workload.trace("threads");
    assert_eq!(trace.column("m"), json!(vec![1; 400]));
    assert_eq!([distinct(&trace, "stream"), distinct(&trace, "correlation")], [4, 400]);
}

fn the_cap_counts_what_it_drops(workload: &Workload) {
    for cap in [0, 5, 70] {
        let mut command = workload.command("products threads copies");
        let (run, trace) = Trace::of(command.env("FORGE_TRACE_MAX_EVENTS", cap.to_string()));
        assert_eq!((trace.events.len() as u64, trace.missing()), (cap, [407 - cap, 0]));
        assert!(trace.events.iter().all(|event| event["args"]["solution"].is_string()));
        run.says(&[&format!("the first {cap} events, and {} more were dropped", 407 - cap)]);
    }
}

/// For a source that sees inside a graph. `foreign` kernels and copies precede the products.
pub(super) fn each_launch_of_a_graph_has_every_kernel(workload: &Workload, foreign: usize) {
    let trace = workload.trace("products graph");
    let (direct, launches) = trace.events.split_at(4);
    assert_eq!(launches.len(), 3 * (foreign + 4));
    for launch in launches.chunks(foreign + 4) {
        assert_eq!(details(&launch[foreign..]), details(direct));
        for event in launch {
            assert_eq!(event["args"]["correlation"], launch[0]["args"]["correlation"]);
            assert_eq!(event["args"]["graph"], true);
        }
    }
    assert_eq!([distinct(&trace, "correlation"), distinct(&trace, "stream")], [4 + 3, 1]);
}

fn details(events: &[Value]) -> Vec<Value> {
    let keys = ["grid", "block", "shared_bytes", "m", "n", "k", "solution", "flops"];
    events.iter().map(|event| json!([event["name"], keys.map(|key| &event["args"][key])])).collect()
}

fn distinct(trace: &Trace, key: &str) -> usize {
    let numbers = trace.events.iter().map(|event| event["args"][key].as_u64().unwrap());
    numbers.collect::<BTreeSet<_>>().len()
}
