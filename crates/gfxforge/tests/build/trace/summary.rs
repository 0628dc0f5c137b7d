//! `gfxforge trace`.

use std::fs::{self, File};

use serde_json::json;

use super::ON_CPU;
use crate::project::{Project, Run, items};

const TRACE: &str = r#"{"traceEvents": [
  {"ph": "M", "name": "process_name", "args": {"name": "device 0"}},
  {"ph": "X", "cat": "copy", "name": "copy", "ts": 0, "dur": 1000, "args": {"bytes": 5000000}},
  {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 2000, "dur": 1000, "args": {"flops": 2e9}},
  {"ph": "X", "cat": "kernel", "name": "gemm", "ts": 5000, "dur": 3000, "args": {"flops": 2e9}},
  {"ph": "X", "cat": "kernel", "name": "a\u001b[2Jb", "ts": 3000, "dur": 0}],
 "otherData": {"dropped_events": 7, "lost_events": 2}}"#;

#[test]
fn time_is_added_up_by_name_with_the_longest_first() {
    let project = Project::new();
    project.write("trace.json", TRACE);
    let expected = "\
share  total ms  count  mean us  min us  max us            rate  name
80.0%     4.000      2   2000.0  1000.0  3000.0  1000.0 GFLOP/s  gemm
20.0%     1.000      1   1000.0  1000.0  1000.0        5.0 GB/s  copy
 0.0%     0.000      1      0.0     0.0     0.0                  a [2Jb

4 events, 3 of them kernels: 5.000 ms of work within 8.000 ms
7 more were dropped at the trace's cap
2 more were lost by the profiler
";
    assert_eq!(project.run(&["trace", "trace.json"]).expect(0).stdout, expected);

    let report = project.json(&["trace", "trace.json"], 0);
    let gemm = ["name", "count", "total_us", "gflops"].map(|key| &report["rows"][0][key]);
    assert_eq!(json!([report["format"], gemm]), json!([1, ["gemm", 2, 4000.0, 1000.0]]));

    let marked = project.write("marked.json", &format!("\u{feff}{}", TRACE.replace('\n', "\r\n")));
    let piped = Run::of(project.command(&["trace", "-"]).stdin(File::open(marked).unwrap()));
    assert_eq!(piped.expect(0).stdout, expected);
}

#[test]
fn the_stacks_own_trace_is_read() {
    let project = Project::new();
    let mut workload = ON_CPU.command("copies products graph");
    Run::of(workload.env("FORGE_TRACE", project.path("trace.json"))).expect(0);
    let report = project.json(&["trace", "trace.json"], 0);
    assert_eq!([&report["events"], &report["kernels"]], [19, 16]);
    let row = items(&report["rows"]).iter().find(|row| row["name"] == "fallback_add_slices");
    assert_eq!(row.unwrap()["count"], 4);
}

#[test]
fn what_is_no_trace_is_refused() {
    let project = Project::new();
    let files: [(&[u8], &str); 8] = [
        (b"", "is empty"),
        (&TRACE.as_bytes()[..200], "is cut short"),
        (b"\x1f\x8b\x08", "is compressed"),
        (b"\xff\xfe{\0", "UTF-16"),
        (b"{}", "traceEvents"),
        (b"[1]", "an event"),
        (br#"[{"ph": "X", "name": "a", "ts": 1}]"#, "needs a `name`, a `ts` and a `dur`"),
        (br#"[{"ph": "X", "name": "a", "ts": 1, "dur": -1}]"#, "negative"),
    ];
    for (bytes, message) in files {
        fs::write(project.path("bad.json"), bytes).unwrap();
        project.run(&["trace", "bad.json"]).expect(2).says(&["bad.json", message]);
    }
    project.run(&["trace", "absent.json"]).expect(2).says(&["cannot open absent.json"]);
}
