//! Child processes, and the ways in which a program ends.

use crate::{expect, mentions, programs};

#[test]
fn a_childs_fault_counts_however_it_was_started() {
    let folder = programs();
    for line in [
        "./kernels guarded; true",
        "./kernels once fork guarded",
        "env -i ./kernels guarded || true",
        "LD_PRELOAD= ./kernels guarded",
        "python3 -c 'import subprocess; subprocess.run([\"./kernels\", \"guarded\"], env={})'",
        "./kernels sleep 300 guarded &",
    ] {
        expect(&folder, "gfx90a", line, &[]);
        expect(&folder, "gfx1030", line, &["missing-kernel guarded"]);
    }
}

#[test]
fn an_abort_or_an_error_status_fails_with_the_programs_own_words() {
    let folder = programs();
    for line in
        ["./kernels once abort", "./kernels once read abort; true", "./kernels once assert; true"]
    {
        mentions(&expect(&folder, "gfx90a", line, &["program-failed"]), "out of luck");
    }
    mentions(&expect(&folder, "gfx90a", "./kernels once exit 3", &["program-failed"]), "status 3");
    expect(&folder, "gfx90a", "./kernels once; kill -SEGV $$", &["program-failed"]);
}

#[test]
fn a_failure_that_may_be_the_rehearsals_own_is_unchecked() {
    let folder = programs();
    expect(&folder, "gfx90a", "./kernels once read", &[]);
    let report = expect(&folder, "gfx90a", "./kernels once read exit 1", &["not-checked?"]);
    mentions(&report, "does not compute");
    expect(&folder, "gfx90a", "./kernels once; kill -TERM $$", &["not-checked?"]);
}

#[test]
fn a_run_without_a_launch_is_no_pass() {
    let folder = programs();
    for line in ["true", "./kernels"] {
        mentions(&expect(&folder, "gfx90a", line, &["not-checked?"]), "launched no kernel");
    }
}
