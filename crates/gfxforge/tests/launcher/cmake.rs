//! An unchanged CMake project, across build folders and target lists.

use crate::project::{GFXFORGE, KERNELS, Project, kernel};

fn build(project: &Project, folder: &str, language: &str, options: &str) -> (u64, u64) {
    let launcher = format!("-DCMAKE_{language}_COMPILER_LAUNCHER={GFXFORGE};cc");
    let launcher = shlex::try_quote(&launcher).unwrap();
    project.run(&format!("cmake -G Ninja -S . -B {folder} {launcher} {options}"));
    project.stats();
    project.run(&format!("ninja -C {folder}"));
    project.passes()
}

#[test]
fn as_the_hip_launcher() {
    let project = Project::new(KERNELS);
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(sample HIP)\n\
                 set_source_files_properties(a.cpp b.cpp PROPERTIES LANGUAGE HIP)\n\
                 add_library(sample SHARED a.cpp b.cpp)\n";
    project.write("CMakeLists.txt", lists);
    project.write("b.cpp", kernel("#ifdef __gfx906__\n#include \"906.h\"\n#endif", "*x = 1;"));
    project.write("906.h", "");
    project.write(
        "rocm/lib/cmake/hip-lang/hip-lang-config.cmake",
        "if(NOT TARGET hip-lang::device)\nadd_library(hip-lang::device INTERFACE IMPORTED)\n\
         set_property(TARGET hip-lang::device PROPERTY INTERFACE_LINK_LIBRARIES amdhip64)\n\
         endif()\nset(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)\n",
    );
    let build = |folder, targets| {
        let options = format!(
            "-DCMAKE_HIP_COMPILER=clang++ -DCMAKE_HIP_COMPILER_ROCM_ROOT={{here}}/rocm \
             '-DCMAKE_HIP_FLAGS=-nogpuinc -nogpulib -O1' '-DCMAKE_HIP_ARCHITECTURES={targets}'"
        );
        build(&project, folder, "HIP", &options)
    };
    assert_eq!(build("one", "gfx90a"), (4, 0));
    assert_eq!(build("two", "gfx906;gfx90a"), (2, 4));
    let registered = project.registrations("two/libsample.so");
    assert!(registered.status.success());
    assert_eq!(registered.stdout.iter().filter(|&&byte| byte == b'\n').count(), 6 * 2);

    assert!(project.run("ninja -C two").contains("no work to do"));
    project.write("906.h", "int changed;\n");
    project.run("ninja -C two");
    assert_eq!(project.passes(), (1, 2));
}

#[test]
#[ignore = "full tier: configures with hipcc three times and parses HIP's headers"]
fn as_the_cxx_launcher_with_hips_headers_and_device_libraries() {
    let source = "#include <hip/hip_runtime.h>\n\
                  __global__ void kernel(float* x) { x[threadIdx.x] = sinf(x[0]); }\n\
                  void run(float* x) { kernel<<<1, 64>>>(x); }\n";
    let project = Project::new(source);
    let lists = "cmake_minimum_required(VERSION 3.21)\nproject(sample CXX)\n\
                 find_package(hip REQUIRED)\nadd_library(sample SHARED a.cpp)\n\
                 target_link_libraries(sample PRIVATE hip::device)\n";
    project.write("CMakeLists.txt", lists);
    let options = |targets| format!("-DCMAKE_CXX_COMPILER=hipcc '-DGPU_TARGETS={targets}'");
    assert_eq!(build(&project, "one", "CXX", &options("gfx90a")), (2, 0));
    assert_eq!(build(&project, "two", "CXX", &options("gfx90a;gfx1030")), (1, 2));

    // Only with the same ID are the bytes the compiler's own.
    project
        .write("CMakeLists.txt", format!("{lists}target_compile_options(sample PRIVATE -cuid=1)"));
    project.run("ninja -C two");
    let (compiled, reused) = project.passes();
    assert_eq!(compiled + reused, 3);
    project.run(&format!("cmake -G Ninja -S . -B plain {}", options("gfx90a;gfx1030")));
    project.run("ninja -C plain");
    assert!(project.read("two/libsample.so") == project.read("plain/libsample.so"));
}
