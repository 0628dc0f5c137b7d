//! `profiler=events` on the CPU: the collector, its file, and the life of a process.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::{ON_CPU, Trace, compiler, every_source, folder, install};
use crate::project::{Project, Run, succeed};
use crate::stack::{empty_folder, store};

#[test]
fn events_on_the_cpu_trace_everything() {
    every_source::check(&ON_CPU);
    every_source::each_launch_of_a_graph_has_every_kernel(&ON_CPU, 0);
}

#[test]
fn forgestream_is_traced_in_full_or_up_to_the_cap() {
    let project = empty_folder();
    let forgestream = || {
        let run = ["run", "forgestream profiler=events", "--target", "cpu", "--store", store()];
        let mut command = project.command(&run);
        command.args(["--", "forgestream", "-s", "65536", "-n", "4"]);
        command.env_remove("FORGE_TRACE").env_remove("FORGE_TRACE_MAX_EVENTS");
        command
    };
    Run::of(&mut forgestream())
        .expect(0)
        .says(&["\nCopy ", "\nMul ", "\nAdd ", "\nTriad ", "\nDot "]);

    let (_, whole) = Trace::of(&mut forgestream());
    for name in ["copy", "mul", "add", "triad", "dot"] {
        // One round warms up.
        assert_eq!(whole.named(&format!("{name}_kernel")).len(), 1 + 4);
    }
    let triad = &whole.named("triad_kernel")[0]["args"];
    assert_eq!(json!([triad["grid"], triad["block"]]), json!([[64, 1, 1], [512, 1, 1]]));
    assert_eq!((whole.events.len(), whole.missing()), (1 + 25 + 3, [0, 0]));

    let (run, capped) = Trace::of(forgestream().env("FORGE_TRACE_MAX_EVENTS", "7"));
    assert_eq!((capped.events.len(), capped.missing()), (7, [22, 0]));
    run.says(&["22 more were dropped"]);
}

/// Each install has its own libforgetrace.so.
#[test]
fn two_traced_packages_in_one_process_write_one_trace() {
    let library = folder("two").join("libproducts.so");
    succeed(compiler(&ON_CPU.forgeblas, &[]).args(["-shared", "-DAS_LIBRARY", "-o"]).arg(&library));
    let forgestream = install("forgestream", "profiler=events", "cpu", &[]);
    let mut command = Command::new(forgestream.join("bin/forgestream"));
    command.args(["-s", "99", "-n", "1"]).env_clear().env("LD_PRELOAD", "libproducts.so");
    let (run, trace) = Trace::of(command.env("LD_LIBRARY_PATH", library.parent().unwrap()));
    assert_eq!(run.stderr, "");
    assert_eq!([trace.named("fallback_add_slices").len(), trace.named("dot_kernel").len()], [1, 2]);
}

#[test]
fn without_a_profiler_there_is_no_tracer() {
    let forgestream = install("forgestream", "", "cpu", &[]);
    let (project, program) = (Project::new(), forgestream.join("bin/forgestream"));
    let trace = project.path("trace.json");
    succeed(Command::new(&program).args(["-s", "9", "-n", "1"]).env("FORGE_TRACE", &trace));
    assert!(!trace.exists() && !forgestream.join("lib").exists());
    assert!(!succeed(Command::new("nm").arg("-D").arg(&program)).contains("forgetrace"));
}

#[test]
fn an_empty_variable_asks_for_no_trace() {
    let project = Project::new();
    let mut command = ON_CPU.command("products stop");
    let run = Run::of(command.env("FORGE_TRACE", "").current_dir(project.path("recipes")));
    assert_eq!(run.expect(0).stderr, "");
    assert_eq!(fs::read_dir(project.path("recipes")).unwrap().count(), 0);
}

#[test]
fn children_leave_their_parents_trace_alone() {
    assert_eq!(ON_CPU.trace("products fork products").events.len(), 8);

    for name in ["trace", "trace-%p"] {
        let project = Project::new();
        let mut command = ON_CPU.command("products spawn");
        let run = Run::of(command.env("FORGE_TRACE", project.path("recipes").join(name))).expect(0);
        assert_eq!(run.stderr.contains("another process is writing"), name == "trace", "{run:?}");
        let files = fs::read_dir(project.path("recipes")).unwrap().map(|file| file.unwrap().path());
        let mut counts: Vec<_> = files.map(|file| Trace::read(&file).events.len()).collect();
        counts.sort();
        assert_eq!(counts, [3, 4]);
    }
}

#[test]
fn a_trace_that_cannot_be_written_is_reported_and_the_work_goes_on() {
    let project = Project::new();
    for path in [project.path("absent/trace.json"), "/dev/full".into()] {
        let run = |steps| Run::of(ON_CPU.command(steps).env("FORGE_TRACE", &path));
        run("products").expect(0).says(&["cannot write", path.to_str().unwrap()]);
        run("products stop").expect(1).says(&["error: ", "FORGE_TRACE"]);
    }
}

#[test]
fn a_cap_that_is_no_number_is_reported_and_not_used() {
    for cap in ["-1", "2k", "1e0"] {
        let (run, trace) = Trace::of(ON_CPU.command("products").env("FORGE_TRACE_MAX_EVENTS", cap));
        run.says(&["not a whole number; using 4000000"]);
        assert_eq!(trace.events.len(), 4);
    }
}

#[test]
#[ignore = "full tier: builds the solver once more"]
fn a_solver_forwards_the_profiler_and_its_own_kernels_are_traced() {
    let project = empty_folder();
    let solve = project.write("solve.c", crate::stack::SOLVE);
    let forgesolver = install("forgesolver", "profiler=events ^forgeblas~tensile", "cpu", &[]);
    let mut cc = Command::new("cc");
    for (prefix, name) in [(&forgesolver, "forgesolver"), (&ON_CPU.forgeblas, "forgeblas")] {
        let lib = prefix.join("lib");
        cc.arg("-I").arg(prefix.join("include")).arg("-Wl,--no-as-needed");
        cc.arg(lib.join(format!("lib{name}.so"))).arg(format!("-Wl,-rpath,{}", lib.display()));
    }
    succeed(cc.arg(solve).arg("-o").arg(project.path("solve")));
    let (_, trace) = Trace::of(Command::new(project.path("solve")).env_clear());
    for name in ["lu_panel", "swap_rows", "trsm_substitute", "fallback_gemm_small"] {
        assert!(!trace.named(name).is_empty(), "{name}");
    }
}
