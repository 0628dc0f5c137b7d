//! Checks what each profiler says of a GEMM, a graph and an LU, and times what tracing adds.
//!
//! `trace_bench LU_SIZE LIB_FOLDER...`, where each folder has a `libforgeblas.so` with a profiler.
//! It must itself be built against one of them. `cargo xtask pack` does that.

mod traced;
mod workloads;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

use serde_json::Value;

use crate::traced::{Run, Trace};
use crate::workloads::{GRAPH_LAUNCHES, LU_RUNS};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Traced and untraced processes take turns this often.
const ROUNDS: usize = 3;

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (size, folders) = match arguments.as_slice() {
        [flag, name, size] if flag == "--workload" => {
            return workloads::run(name, size.parse()?).map(|()| ExitCode::SUCCESS);
        }
        [size, folders @ ..] if !folders.is_empty() => (size, folders),
        _ => return Err("usage: trace_bench LU_SIZE LIB_FOLDER...".into()),
    };
    let size = size.parse().ok().filter(|&n| n > 0).ok_or("LU_SIZE is not a matrix size")?;

    let mut failures = 0;
    let mut report = |label: &str, outcome: Result<String>| {
        failures += usize::from(outcome.is_err());
        println!("{label:<6} {}", outcome.unwrap_or_else(|error| format!("FAILED: {error}")));
    };
    let mut first_lu = None;
    for folder in folders.iter().map(Path::new) {
        println!("{}", folder.display());
        report("gemm", gemm(folder));
        report("graph", graph(folder));
        report("lu", lu(folder, size, &mut first_lu));
    }
    Ok(ExitCode::from(u8::from(failures != 0)))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

/// The handle's events beside the trace, on a product that takes an H100 a millisecond.
fn gemm(folder: &Path) -> Result<String> {
    let n = if forgeblas::backend() == "cpu" { 256 } else { 2816 };
    let (run, trace) = Run::traced(folder, "gemm", n)?;
    let kernels = trace.kernels()?;
    if kernels.len() != 2 * run.numbers.len() || kernels.iter().any(|k| k["args"]["m"] != n) {
        return Err(format!("not {} products:\n{}", 2 * run.numbers.len(), head(&kernels)).into());
    }
    let timed = || kernels.iter().skip(1).step_by(2);
    let traced = median(timed().filter_map(|k| k["dur"].as_f64()).collect()) / 1e3;
    let rate = median(timed().filter_map(|k| k["args"]["gflops"].as_f64()).collect());
    let events = median(run.numbers);
    Ok(format!(
        "f32, n = {n}: {events:.4} ms by the handle's events, {traced:.4} ms in the trace \
         ({:+.2} %), {rate:.0} GFLOP/s, {}",
        100.0 * (events / traced - 1.0),
        kernels[0]["args"]["solution"]
    ))
}

/// Each launch must show the kernels that the same calls gave when they were not captured.
fn graph(folder: &Path) -> Result<String> {
    let (_, trace) = Run::traced(folder, "graph", 192)?;
    let whole_launches = trace.events.iter().filter(|event| event["cat"] == "graph").count();
    let (in_graph, plain): (Vec<_>, Vec<_>) =
        trace.kernels()?.into_iter().partition(|kernel| kernel["args"]["graph"] == true);
    if trace.profiler == "events" && whole_launches == GRAPH_LAUNCHES && in_graph.is_empty() {
        return Ok(format!("{whole_launches} launches, each one event"));
    }
    let details = |kernel: &&Value| {
        let keys = ["grid", "block", "shared_bytes", "m", "n", "k", "solution", "flops"];
        (kernel["name"].clone(), keys.map(|key| kernel["args"][key].clone()))
    };
    let mut launches = BTreeMap::<_, Vec<_>>::new();
    for kernel in &in_graph {
        launches.entry(kernel["args"]["correlation"].as_u64()).or_default().push(details(kernel));
    }
    let expected: Vec<_> = plain.iter().map(details).collect();
    if launches.len() != GRAPH_LAUNCHES || launches.values().any(|launch| *launch != expected) {
        return Err(format!("uncaptured:\n{}\ncaptured:\n{}", head(&plain), head(&in_graph)).into());
    }
    Ok(format!(
        "{} launches, each with all {} kernels and their details",
        launches.len(),
        plain.len()
    ))
}

type Counts = BTreeMap<String, usize>;

/// Every profiler must find the same kernels as the first: one counts launches, another what ran.
fn lu(folder: &Path, n: usize, first: &mut Option<Counts>) -> Result<String> {
    let (mut plain_ms, mut traced_ms, mut counts) = (Vec::new(), Vec::new(), Counts::new());
    for _ in 0..ROUNDS {
        plain_ms.push(median(Run::untraced(folder, "lu", n)?.numbers));
        let (run, trace) = Run::traced(folder, "lu", n)?;
        traced_ms.push(median(run.numbers));
        counts = count_kernels(&trace)?;
        let expected = first.get_or_insert_with(|| counts.clone());
        if counts != *expected || !counts.contains_key("lu_panel") {
            return Err(format!("found {counts:?}\nwhere the first trace has {expected:?}").into());
        }
    }
    let rounds = format!("rounds: {plain_ms:.2?} untraced, {traced_ms:.2?} traced");
    let (plain, traced) = (median(plain_ms), median(traced_ms));
    counts.values_mut().for_each(|count| *count /= LU_RUNS + 1);
    Ok(format!(
        "f64, n = {n}: {plain:.2} ms untraced, {traced:.2} ms traced ({:+.2} %)\n       {rounds}\n       \
         {} kernels in each: {counts:?}",
        100.0 * (traced / plain - 1.0),
        counts.values().sum::<usize>()
    ))
}

fn count_kernels(trace: &Trace) -> Result<Counts> {
    let mut counts = Counts::new();
    for kernel in trace.kernels()? {
        let name = kernel["name"].as_str().unwrap_or_default();
        if name.contains("gemm") && kernel["args"]["solution"].is_null() {
            return Err(format!("a GEMM has no details: {kernel}").into());
        }
        *counts.entry(name.to_owned()).or_default() += 1;
    }
    Ok(counts)
}

fn head(events: &[&Value]) -> String {
    let lines: Vec<String> = events.iter().take(4).map(ToString::to_string).collect();
    format!("{} events, first\n{}", events.len(), lines.join("\n"))
}
