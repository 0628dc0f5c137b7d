//! The compiler, its libraries, the device libraries and hipcc's environment are inputs too.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use crate::project::{HIPCC, ONE_TARGET, Project};

fn append_a_byte(path: &Path) {
    File::options().append(true).open(path).unwrap().write_all(b"\0").unwrap();
}

#[test]
fn the_environment_that_hipcc_reads() {
    let mut project = Project::with_kernel("#ifndef X\n#define X 0\n#endif", "*x = X;");
    for (target, appended, passes) in [
        ("gfx906", "", (2, 0)),
        ("gfx908", "", (1, 1)),
        ("gfx908", "-DX=1", (2, 0)),
        ("gfx906", "-DUNUSED", (0, 2)),
    ] {
        project.environment = vec![
            ("HCC_AMDGPU_TARGET", target.into()),
            ("HIPCC_COMPILE_FLAGS_APPEND", appended.into()),
        ];
        assert_eq!(project.check(&format!("{HIPCC} -cuid=1 -c a.cpp -o a.o")), passes);
    }
}

#[test]
fn device_libraries_count_by_their_contents() {
    let project = Project::with_kernel("extern \"C\" __device__ int value();", "*x = value();");
    let build_library = |folder: &str, value: u32| {
        project
            .write(format!("{folder}/value.c"), format!("int value(void) {{ return {value}; }}"));
        project.run(&format!(
            "clang --target=amdgcn-amd-amdhsa -nogpulib -O1 -emit-llvm -c {folder}/value.c \
             -o {folder}/value.bc"
        ));
        project.check(&format!(
            "clang++ -x hip -nogpuinc --hip-device-lib-path={folder} --hip-device-lib=value.bc \
             {ONE_TARGET}"
        ))
    };
    assert_eq!(build_library("lib", 1), (2, 0));
    assert_eq!(build_library("lib", 2), (1, 1));
}

#[test]
fn a_tool_counts_by_its_contents_and_not_its_path() {
    let project = Project::new("int x;\n");
    let assembler = project.current.join("tools/as");
    let line = "g++ -Btools/ -c a.cpp -o a.o";
    fs::create_dir(assembler.parent().unwrap()).unwrap();
    assert_eq!(project.check(line), (1, 0));
    project.run("sh -c 'cp \"$(command -v as)\" tools/as'");
    assert_eq!(project.check(line), (0, 1));
    project.run("sh -c 'printf 0 >> tools/as'");
    assert_eq!(project.check(line), (1, 0));
}

#[test]
fn so_does_a_library_that_the_compiler_loads() {
    let mut project = Project::new("int x;\n");
    let line = "clang++ -c a.cpp -o a.o";
    assert_eq!(project.check(line), (1, 0));
    let library = project.current.join("libstdc++.so.6");
    fs::copy(project.run("g++ -print-file-name=libstdc++.so.6").trim(), &library).unwrap();
    project.environment.push(("LD_LIBRARY_PATH", project.current.display().to_string()));
    assert_eq!(project.check(line), (0, 1));
    append_a_byte(&library);
    assert_eq!(project.check(line), (1, 0));
}
