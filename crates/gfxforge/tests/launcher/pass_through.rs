//! What cannot be split safely is left to the compiler, and counted.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::project::{CLANG, KERNELS, ONE_TARGET, Project};

on_each_compiler!(relocatable_device_code);

#[track_caller]
fn assert_passed_through(project: &Project, reason: &str) {
    let stats = project.stats();
    assert_eq!(stats["passed_through"], json!({ reason: 1 }));
    assert_eq!(stats["entries"], 0);
}

fn relocatable_device_code(compiler: &str) {
    let project = Project::new(KERNELS);
    assert!(project.compare(&format!("{compiler} -fgpu-rdc {ONE_TARGET}")).status.success());
    assert_passed_through(&project, "relocatable-device-code");
}

#[test]
fn options_with_other_inputs_or_outputs() {
    let project = Project::new("int main() {}\n");
    project.write("empty.h", "");
    project.write("second.cpp", "");
    project.run("clang++ -x c++-header empty.h -o empty.pch");
    for (line, reason, written) in [
        ("g++ a.cpp -o program", "not-a-compile", "program"),
        ("g++ -E -c a.cpp -o a.ii", "not-a-compile", "a.ii"),
        ("g++ -c a.ii -o ii.o", "precompiled-input", "ii.o"),
        ("g++ -g3 -c a.cpp -o g3.o", "unsupported-option", "g3.o"),
        ("clang++ -frecord-command-line -c a.cpp -o line.o", "unsupported-option", "line.o"),
        ("g++ --coverage -c a.cpp", "extra-output", "a.gcno"),
        ("clang++ -g -gsplit-dwarf -c a.cpp", "extra-output", "a.dwo"),
        ("clang++ -ftime-trace -c a.cpp", "extra-output", "a.json"),
        ("clang++ -MJ entry.json -c a.cpp", "extra-output", "entry.json"),
        ("clang++ -flto -c a.cpp -o lto.o", "link-time-optimization", "lto.o"),
        ("clang++ -include-pch empty.pch -c a.cpp -o pch.o", "precompiled-input", "pch.o"),
        ("clang++ -c a.cpp -o /dev/null", "unsupported-option", "a.cpp"),
        ("clang++ -c a.cpp second.cpp", "unknown-jobs", "second.o"),
    ] {
        project.launch(line);
        assert!(project.current.join(written).exists(), "{line}");
        assert_passed_through(&project, reason);
    }
}

#[test]
fn sources_that_read_what_no_key_covers() {
    let project = Project::new("");
    project.write("data.s", "nop\n");
    for compiler in ["clang++", "g++"] {
        for (source, reason) in [
            ("const char* now = __TIME__;", "reads-clock"),
            ("#define TODAY __DATE__\nconst char* today = TODAY;", "reads-clock"),
            (r#"asm(".incbin \"data.s\"");"#, "assembler-include"),
            (r#"asm(".include \"data.s\"");"#, "assembler-include"),
        ] {
            project.write("a.cpp", source);
            project.launch(&format!("{compiler} -Werror -c a.cpp"));
            assert_passed_through(&project, reason);
        }
    }
}

#[test]
fn a_header_that_gcc_finds_precompiled() {
    let project = Project::new("#include \"value.h\"\nint value = VALUE;\n");
    project.write("value.h", "#define VALUE 1\n");
    project.run("g++ -x c++-header value.h");
    project.compare("g++ -c a.cpp -o a.o");
    assert_passed_through(&project, "precompiled-input");
}

#[test]
fn a_wrapper_script_runs_as_it_stands() {
    let project = Project::new("");
    project.write("clang++", "#!/bin/sh\nclang++ \"$@\" && echo ran >> log\n");
    fs::set_permissions(project.current.join("clang++"), Permissions::from_mode(0o755)).unwrap();
    project.launch("./clang++ -c a.cpp");
    assert_eq!(project.read_text("log"), "ran\n");
    assert_passed_through(&project, "unknown-compiler");
}

#[test]
fn the_compiler_words_its_own_refusals() {
    let project = Project::new("#include \"absent.h\"\n");
    for options in ["", "--no-such-option", "--offload-arch=gfx90a:xnack+"] {
        assert!(!project.compare(&format!("{CLANG} {options} {ONE_TARGET}")).status.success());
        assert_passed_through(&project, "compiler-error");
    }
}
