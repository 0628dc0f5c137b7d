//! Drafts for the build systems other than CMake.

use super::{draft_of, drafted, expect};
use crate::project::{Project, Run};

#[test]
fn new_drafts_a_cargo_package_that_builds() {
    let project = Project::new();
    project.write("tree/Cargo.toml", "[workspace]\nmembers = ['lu']");
    project.write(
        "tree/lu/Cargo.toml",
        "[package]\nname = 'lu'\nversion = '0.3.0'\n[features]\ndefault = ['pivot']\npivot = []",
    );
    project.write("tree/lu/src/main.rs", r#"fn main() { print!("{}", cfg!(feature = "pivot")) }"#);
    project.run(&["recipe", "new", "tree"]).expect(2).says(&["one member: lu"]);
    project.run(&["recipe", "new", "tree/lu"]).expect(0);
    project.run(&["spec", "lu"]).expect(0).says(&["lu@0.3.0+pivot"]);
    assert_eq!(project.run(&["run", "lu~pivot", "--", "lu"]).expect(0).stdout, "false");
}

#[test]
fn the_cargo_that_a_project_names_is_not_run() {
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = 'lu'\nversion = '0.3.0'\n[workspace]");
    project.write("src/lib.rs", "");
    project.script("own/bin/cargo", &format!("touch '{}'", project.path("ran").display()));
    let choice = format!("[toolchain]\npath = '{}'", project.path("own").display());
    project.write("rust-toolchain.toml", &choice);
    let mut command = project.command(&["recipe", "new", ".", "--print"]);
    let run = Run::of(command.env_remove("CARGO").env_remove("RUSTUP_TOOLCHAIN"));
    assert!(!project.path("ran").exists());
    run.expect(0).says(&["number = \"0.3.0\""]);
}

const KERNEL: (&str, &str) = ("k.cpp", "#include <hip/hip_runtime.h>\n__global__ void k() {}");

#[test]
fn a_makefile_gets_the_compiler_and_the_targets_in_its_own_form() {
    for (lines, define) in [
        ("ARCH ?= gfx906\nFLAGS = --offload-arch=$(ARCH)", "ARCH = \"{variant.amdgpu_target:,}\""),
        ("GPUS := gfx906 gfx908 # old", "GPUS = \"{variant.amdgpu_target: }\""),
        ("OFFLOAD = --offload-arch=gfx906", "OFFLOAD = \"{gpu.flags}\""),
    ] {
        let text = format!(
            "VERSION = 2.0\nHIPCC = /opt/rocm/bin/hipcc\n{lines}\nall:\n\t$(HIPCC) -lm -lfft"
        );
        let present = [
            "name = \"p\"",
            "number = \"2.0\"",
            "system = \"make\"",
            "device-code",
            "HIPCC = \"{toolchain.compiler}\"",
            "# spec = \"fft\"",
            "no `install` rule",
            define,
        ];
        expect(&draft_of(&[("Makefile", &text), KERNEL]), &present, &["\"m\"", "FLAGS"]);
    }
    let top = ("Makefile", "all:\n\t$(MAKE) -C src");
    expect(
        &draft_of(&[top, ("src/Makefile", "all:\n\thipcc ../k.cpp"), KERNEL]),
        &["device-code"],
        &[],
    );
    let plain = draft_of(&[("Makefile", "install: a\n\tcp a $(PREFIX)/bin"), KERNEL]);
    expect(&plain, &["host-code", "PREFIX = \"{destdir}{prefix}\""], &["amdgpu_target", "Note"]);
}

#[test]
fn an_autotools_project_gives_its_name_switches_and_libraries() {
    let script = "dnl AC_ARG_ENABLE([old])\nm4_define([MAJOR], 3)\nAC_INIT([Fast FFT], [MAJOR.1], [bugs@example.org])
        AC_ARG_ENABLE([hip], [AS_HELP_STRING([--enable-hip], [Use AMD's GPUs, with HIP])])
        AC_ARG_ENABLE(threads, AS_HELP_STRING([--disable-threads], [One core]))
        PKG_CHECK_MODULES([Z], [zlib >= 1.2])\nAC_CHECK_LIB([m], [cos])";
    let present = [
        "name = \"fast-fft\"",
        "number = \"3.1\"",
        "system = \"autotools\"",
        "[variants.amdgpu_target]\nwhen = \"+hip\"",
        "default = false\ndescription = \"Use AMD's GPUs, with HIP\"",
        "[variants.threads]\ndefault = true",
        "--enable-hip = \"{variant.hip}\"",
        "# spec = \"zlib\"",
    ];
    expect(
        &draft_of(&[("configure.ac", script), ("Makefile", ""), KERNEL]),
        &present,
        &["old", "\"m\""],
    );
}

#[test]
fn a_meson_project_gives_its_name_options_and_dependencies() {
    let options = "option('fast', type: 'boolean', description: 'Go (much) faster')
        option('mpi', type : 'feature')\noption('docs', type: 'boolean')
        option('math', type: 'combo', choices: ['own', 'blas'], value: 'blas')
        option('gpu_targets', type: 'array', value: ['gfx906'])";
    let recipe = draft_of(&[
        (
            "meson.build",
            "project('mesh', 'cpp',\n  version: '0.4.0', license: 'MIT')\nsubdir('src')",
        ),
        ("src/meson.build", "dependency('hip')\ndependency('metis')\ndeclare_dependency('x')"),
        ("meson_options.txt", options),
        KERNEL,
    ]);
    let present = [
        "name = \"mesh\"\nlicense = \"MIT\"\ncontains = \"device-code\"",
        "number = \"0.4.0\"",
        "[variants.fast]\ndefault = true\ndescription = \"Go (much) faster\"",
        "[variants.mpi]\ndefault = false",
        "default = \"blas\"\nvalues = [\"own\", \"blas\"]",
        "gpu_targets = \"{variant.amdgpu_target:,}\"",
        "# spec = \"metis\"",
    ];
    expect(&recipe, &present, &["docs", "\"x\""]);
}

#[test]
fn a_python_tool_becomes_a_build_dependency_and_is_never_run() {
    let project = Project::new();
    let script =
        "open('ran', 'w')\nsetup(name=\"KernelGen\", version=read(), install_requires=['yaml>=5'])";
    project.write("gen/setup.py", script);
    project.write("gen/KernelGen/__init__.py", "__version__ = \"4.41.0\"");
    project.run(&["recipe", "new", "gen"]).expect(0);
    let present = ["contains = \"files\"", "number = \"4.41.0\"", "system = \"python\""];
    expect(&project.read("recipes/kernelgen.toml"), &present, &["yaml"]);
    assert!(!project.path("ran").exists() && !project.path("gen/ran").exists());

    project.write("p/CMakeLists.txt", "project(lib)\nfind_package(KernelGen)");
    let manifest =
        "[project]\nname = 'tuner'\nversion = '1.1'\ndependencies = ['KernelGen[fast] >=4']";
    project.write("p/pyproject.toml", manifest);
    expect(&drafted(&project, &[]), &["spec = \"kernelgen\"\ntypes = [\"build\"]"], &[]);
    let present = ["name = \"tuner\"", "number = \"1.1\"", "types = [\"build\", \"run\"]"];
    expect(&drafted(&project, &["--system", "python"]), &present, &[]);
    project.run(&["recipe", "new", "gen", "-DA=1"]).expect(2).says(&["-D is for CMake"]);
}
