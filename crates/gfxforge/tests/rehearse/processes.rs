//! Child processes, and the ways in which a program ends.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::{expect, findings, gfxforge, mentions, programs};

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
        "./kernels start execl; true",
        "./kernels start execlp; true",
        "./kernels start execle; true",
        "./kernels start system",
        "./kernels start popen",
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
    for line in ["exec ./kernels once read assert", "./kernels once read assert; true"] {
        mentions(&expect(&folder, "gfx90a", line, &["not-checked?"]), "does not compute");
    }
    let line = "./kernels once read assert; ./kernels once assert";
    expect(&folder, "gfx90a", line, &["program-failed"]);
    expect(&folder, "gfx90a", "./kernels once; kill -TERM $$", &["not-checked?"]);
}

#[test]
fn a_run_without_a_launch_is_no_pass() {
    let folder = programs();
    for line in ["true", "./kernels"] {
        mentions(&expect(&folder, "gfx90a", line, &["not-checked?"]), "launched no kernel");
    }
}

#[test]
fn a_crash_counts_though_a_pipe_hides_its_status() {
    let folder = programs();
    for (signal, how) in [(6, "kernels aborts"), (11, "SIGSEGV"), (8, "SIGFPE")] {
        let line = format!("./kernels once raise {signal} | cat");
        mentions(&expect(&folder, "gfx90a", &line, &["program-failed"]), how);
    }
    expect(&folder, "gfx90a", "sh -c 'kill -SEGV $$' | cat; ./kernels once", &[]);
}

#[test]
fn an_interrupted_rehearsal_reports_what_it_saw_and_is_no_pass() {
    let folder = programs();
    for (steps, expected) in [
        ("once hang 0", &["not-checked?"][..]),
        ("guarded hang 1", &["missing-kernel guarded", "not-checked?"]),
    ] {
        let mut command = gfxforge(&folder);
        command
            .args(["--format=json", "--target=gfx1030", "--", "./kernels"])
            .args(steps.split(' '));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let kill = format!("kill -TERM {}", child.id());
        gfxforge_fixtures::output(std::process::Command::new("sh").args(["-c", &kill]));
        let done = child.wait_with_output().unwrap();
        assert_eq!(done.status.signal(), Some(15));
        let report = serde_json::from_slice(&done.stdout).unwrap();
        assert_eq!(findings(&report), expected);
        mentions(&report, "kernels is interrupted");
    }
}
