//! What the stand-in does by itself, and what it leaves undone.

use crate::{expect, link_to_hip, mentions, programs};

const LAUNCH: &str = "load gfx90a.co find fill launch";

#[test]
fn the_gpu_is_described_as_hips_own_headers_lay_it_out() {
    let folder = programs();
    link_to_hip(&folder, 7, "host.o", "host7");
    for (program, target, said) in [
        ("host", "gfx90a", "gfx90a:sramecc+:xnack- 9.0 wave 64 shared 65536 HIP 5\n"),
        ("host", "gfx1100", "gfx1100 11.0 wave 32 shared 65536 HIP 5\n"),
        ("host7", "gfx950:xnack+", "gfx950:sramecc+:xnack+ 9.5 wave 64 shared 163840 HIP 7\n"),
    ] {
        let report = expect(&folder, target, &format!("./{program} describe"), &["not-checked?"]);
        assert_eq!(report["said"], said);
        mentions(&report, "launched no kernel");
    }
}

#[test]
fn memory_graphs_and_halves_behave_as_the_runtimes_do() {
    expect(&programs(), "gfx90a", &format!("./host memory halves {LAUNCH}"), &[]);
}

#[test]
fn what_is_not_modelled_is_never_a_pass_and_hides_no_fault() {
    let folder = programs();
    let report = expect(&folder, "gfx90a", "./kernels once unmodelled", &["not-checked?"]);
    assert!(report["error"].as_str().unwrap().contains("hipIpcGetMemHandle"));
    expect(&folder, "gfx90a", "./kernels once unmodelled abort", &["not-checked?"; 2]);
    let line = "./kernels unmodelled guarded";
    expect(&folder, "gfx1030", line, &["missing-kernel guarded", "not-checked?"]);
    mentions(
        &expect(&folder, "gfx90a", &format!("./host driver {LAUNCH}"), &["not-checked?"]),
        "kfd",
    );

    folder.compile("future.o", "int main() { return hipFromTheFuture(); }", "-c");
    link_to_hip(&folder, 7, "future.o", "future");
    mentions(&expect(&folder, "gfx90a", "./future", &["not-checked?"; 2]), "hipFromTheFuture");
}

#[test]
fn every_function_of_the_real_runtime_is_there() {
    let folder = programs();
    let runtime = folder.run("gcc -print-file-name=libamdhip64.so");
    let names = folder.run(&format!("nm -D -j --defined-only --without-symbol-versions {runtime}"));
    let names: Vec<_> = names.lines().filter(|name| !name.starts_with("hip_")).collect();
    assert!(names.len() > 300);
    let source = format!(
        "void {}(); void* all[] = {{{}}}; int main() {{}}",
        names.join("(), "),
        names.join(", ")
    );
    folder.compile("all", &source, "-lamdhip64");
    expect(&folder, "gfx90a", "./all && ./kernels once", &[]);
}

#[test]
fn dlopen_still_follows_its_callers_runpath() {
    let folder = programs();
    folder.library("plugins/libplugin.so", "int plugin;", "");
    expect(&folder, "gfx90a", &format!("./host dlopen libplugin.so {LAUNCH}"), &[]);
}
