//! The sizes of a launch.

use serde_json::json;

use crate::{expect, link_to_hip, mentions, programs};

#[test]
fn each_launch_is_listed_in_order() {
    let report = expect(&programs(), "gfx90a", "./kernels once bounded 5 2 128 16 once", &[]);
    let launches = report["launches"].as_array().unwrap();
    let names: Vec<_> = launches.iter().map(|launch| &launch["kernel"]).collect();
    assert_eq!(names, ["scale", "bounded", "scale"]);
    let sizes = ["grid", "block", "shared_bytes"].map(|key| &launches[1][key]);
    assert_eq!(sizes, [&json!([5, 2, 1]), &json!([128, 1, 1]), &json!(4096 + 16)]);
    assert!(launches[1]["file"].as_str().unwrap().ends_with("/kernels"));
    assert_eq!(report["kernels"][1]["launches"], 2);
}

#[test]
fn past_the_listed_launches_each_is_still_checked_and_counted() {
    let line = "./kernels many 10050 bounded 1 1 1 0 scale 1 1 2000 0";
    let report = expect(&programs(), "gfx90a", line, &["invalid-launch scale"]);
    assert_eq!(report["launches"].as_array().unwrap().len(), 10_001);
    assert_eq!(report["kernels"][1]["launches"], 10_050);
}

#[test]
fn each_limit_is_met_and_then_passed_by_one() {
    let folder = programs();
    for (kernel, fits, too_much, why) in [
        ("scale", "1 1 1024 0", "1 1 1025 0", "1025 threads, and the most is 1024"),
        ("scale", "1 1 1 0", "0 1 1 0", "no thread"),
        ("scale", "1 1 1 0", "1 1 0 0", "no thread"),
        ("scale", "4194303 1 1024 0", "4194304 1 1024 0", "2^32"),
        ("scale", "1 1 1 65536", "1 1 1 65537", "65537 bytes of shared memory"),
        ("bounded", "1 1 1 61440", "1 1 1 61441", "4096 of them static"),
        ("bounded", "1 1 128 0", "1 1 129 0", "launch bounds are 128"),
    ] {
        expect(&folder, "gfx90a", &format!("./kernels {kernel} {fits}"), &[]);
        let line = format!("./kernels {kernel} {too_much}");
        mentions(&expect(&folder, "gfx90a", &line, &[&format!("invalid-launch {kernel}")]), why);
    }
    expect(&folder, "gfx90a", "./kernels cooperative 208 1 1024 0", &[]);
    expect(&folder, "gfx90a", "./kernels cooperative 209 1 1024 0", &["invalid-launch scale"]);
}

#[test]
fn a_grid_that_hip_takes_but_does_not_promise_is_a_warning() {
    let folder = programs();
    expect(&folder, "gfx90a", "./kernels scale 1 65536 1 0", &[]);
    expect(&folder, "gfx90a", "./kernels scale 1 65537 1 0", &["invalid-launch? scale"]);
}

#[test]
fn a_kernels_attributes_are_those_of_its_code() {
    let report = expect(&programs(), "gfx90a", "./kernels attributes once", &[]);
    assert_eq!(report["said"], "threads 128 shared 4096 blocks 4\n");
}

#[test]
fn only_hip_7_remembers_an_error_past_the_next_call() {
    let folder = programs();
    for (major, last) in [(5, "hipSuccess"), (6, "hipSuccess"), (7, "hipErrorInvalidConfiguration")]
    {
        link_to_hip(&folder, major, "kernels.o", "linked");
        let line = "./linked once error 0 scale 1 1 0 0 error 1";
        let report = expect(&folder, "gfx90a", line, &["invalid-launch scale"]);
        assert_eq!(report["said"], format!("hipErrorInvalidDevice\n{last}\n"));
    }
}

#[test]
fn a_graphs_node_is_checked_when_it_is_added_and_when_it_is_changed() {
    let folder = programs();
    let report = expect(&folder, "gfx90a", "./kernels node 128 64", &[]);
    assert_eq!(report["launches"][1]["block"][0], 64);
    for line in ["./kernels node 129 64", "./kernels node 128 129"] {
        expect(&folder, "gfx90a", line, &["invalid-launch bounded"]);
    }
}

#[test]
fn a_destroyed_stream_takes_no_launch() {
    let folder = programs();
    expect(&folder, "gfx90a", "./kernels stream 1", &[]);
    expect(&folder, "gfx90a", "./kernels stream 0", &["invalid-launch scale"]);
}
