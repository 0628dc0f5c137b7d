//! Which toolchain a package gets, and that it is held to that toolchain's own ROCm.

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

use crate::project::{Project, Run, items, package, prefix, succeed};

/// Runs as if a module had put `bin` first on PATH and set `variables`.
fn loaded(project: &Project, bin: &str, variables: &[(&str, &Path)], words: &[&str]) -> Run {
    let inherited = env::var_os("PATH").unwrap();
    let path = env::join_paths([project.path(bin)].into_iter().chain(env::split_paths(&inherited)));
    let mut command = project.command(words);
    Run::of(command.arg("--format=json").env("PATH", path.unwrap()).envs(variables.iter().copied()))
}

/// The toolchain that built `blas`, and the runtime that its library needs.
#[track_caller]
fn built_with(run: Run) -> (String, String) {
    let report = run.expect(0).json();
    let library = prefix(&report, "blas").join("lib/libblas.so");
    let table = succeed(Command::new("readelf").arg("-d").arg(library));
    let runtime = table.split(['[', ']']).find(|name| name.starts_with("libamdhip64")).unwrap();
    (package(&report, "blas")["toolchain"].as_str().unwrap().to_owned(), runtime.to_owned())
}

fn of_release(major: u32, minor: u32) -> (String, String) {
    (format!("hipcc@{major}.{minor}.1"), format!("libamdhip64.so.{major}"))
}

#[test]
#[ignore = "full tier: probes and builds with two installs"]
fn releases_side_by_side_each_use_their_own_headers_and_runtime() {
    let project = Project::new();
    let six = project.rocm("opt/rocm-6.4.1", 6, 4);
    project.rocm("opt/rocm-7.0.1", 7, 0);
    let build =
        |bin, words: &[&str]| built_with(loaded(&project, bin, &[("ROCM_PATH", &six)], words));
    project.package_for_rocm(6);
    assert_eq!(build("nowhere", &["build"]), of_release(6, 4));
    project.package_for_rocm(7);
    assert_eq!(build("nowhere", &["build", "%hipcc@7"]), of_release(7, 0));
    // The variable is left over from the other release.
    assert_eq!(build("opt/rocm-7.0.1/bin", &["build"]), of_release(7, 0));
}

#[test]
fn a_wheels_script_leads_to_its_install_and_never_to_the_systems_runtime() {
    let project = Project::new();
    let root = project.rocm("venv/lib/site-packages/_rocm_sdk_core", 7, 1);
    project.script("venv/bin/hipcc", &format!("exec '{}/bin/hipcc' \"$@\"", root.display()));
    project.package_for_rocm(7);
    assert_eq!(built_with(loaded(&project, "venv/bin", &[], &["build"])), of_release(7, 1));

    fs::remove_file(root.join("lib/libamdhip64.so")).unwrap();
    loaded(&project, "venv/bin", &[], &["build", "%hipcc@7"])
        .expect(2)
        .says(&["lacks the HIP runtime (libamdhip64.so) in its own install", "rocm[devel]"]);
}

#[test]
#[ignore = "full tier: probes and builds with an install"]
fn spack_keeps_each_part_in_a_prefix_of_its_own() {
    let project = Project::new();
    let hip = project.rocm("spack/hip", 6, 4);
    let (llvm, bitcode) = (project.path("spack/llvm"), project.path("spack/bitcode"));
    fs::rename(hip.join("lib/llvm/bin"), &llvm).unwrap();
    fs::rename(hip.join("amdgcn/bitcode"), &bitcode).unwrap();
    fs::remove_dir_all(hip.join("bin")).unwrap();
    project.hipcc("spack/hipcc/bin/hipcc", 6, 4);
    project.package_for_rocm(6);
    let variables =
        [("ROCM_PATH", &*hip), ("HIP_CLANG_PATH", &llvm), ("HIP_DEVICE_LIB_PATH", &bitcode)];
    let run = loaded(&project, "spack/hipcc/bin", &variables, &["build"]);
    assert_eq!(built_with(run), of_release(6, 4));
}

#[test]
#[ignore = "full tier: probes every compiler"]
fn a_toolchain_without_device_libraries_yields_or_says_so() {
    let project = Project::new();
    project.package_for_rocm(6);
    project.write("blas/kernel.cpp", "");
    project
        .run(&["build", "%clang@22", "--target=gfx942"])
        .says(&["has no ROCm device libraries for gfx942, and this project needs them"]);

    // This amdclang++ comes first, but has none for gfx942.
    let (first, second) = (project.rocm("rocm", 6, 3), project.rocm("rocm-6.4.1", 6, 4));
    fs::remove_file(first.join("amdgcn/bitcode/oclc_isa_version_942.bc")).unwrap();
    project.script("rocm/bin/amdclang++", "exec clang++-22 \"$@\"");
    let build = |words| loaded(&project, "nowhere", &[("ROCM_PATH", &first)], words);
    project.package_for_rocm(6);
    assert_eq!(built_with(build(&["build", "--target=gfx942"])), of_release(6, 4));
    build(&["build", "%hipcc@6.3", "--target=gfx942"])
        .expect(2)
        .says(&["%hipcc@6.3.1: it has no ROCm device libraries for gfx942"]);
    let found = build(&["doctor"]).json();
    assert!(
        items(&found["toolchains"]).iter().any(|each| each["root"] == second.to_str().unwrap())
    );
}

#[test]
fn a_build_for_a_gpu_finds_the_tools_of_its_own_llvm_by_their_plain_names() {
    let project = Project::plain();
    let script = "for tool in clang++ clang-offload-bundler; do $tool --version; done \
                  >\"$DESTDIR$1/versions\"";
    project.write("generator/script", script);
    let build = "commands = [['sh', '-e', 'script', '{prefix}']]\n\
                 [variants.amdgpu_target]\nauto = ['gfx90a']";
    project.recipe("generator", "commands", build);
    let recipe = project.read("recipes/generator.toml");
    project.write("recipes/generator.toml", &format!("contains = 'files'\n{recipe}"));
    let report = project.json(&["build", "generator %clang@22"], 0);
    let versions = fs::read_to_string(prefix(&report, "generator").join("versions")).unwrap();
    assert_eq!(versions.matches(" version 22.").count(), 2, "{versions}");
}

#[test]
fn a_compiler_is_named_for_a_language() {
    let project = Project::new();
    project.quick_package("app", "[variants.amdgpu_target]\nauto = ['gfx90a']");
    let chosen = |spec| project.run(&["spec", spec]);
    chosen("app %cxx=clang@22 %c=gcc").expect(0).says(&["clang@22"]);
    project
        .run(&["build", "app %cxx=clang@22 %c=gcc@3"])
        .expect(2)
        .says(&["no toolchain here is `%c=gcc@3`"]);
    chosen("app %mpi=gcc").expect(2).says(&["cannot provide `mpi`"]);
    chosen("app %fortran=gcc").expect(2).says(&["cannot be chosen by itself"]);
    project.quick_package("tool", "[[dependency]]\nspec = 'app'");
    chosen("tool ^mpi=app").expect(2).says(&["`app` does not provide `mpi`"]);
    for slip in ["tool ^amdgpu_target=gfx90a", "tool %amdgpu_target=gfx90a"] {
        chosen(slip).expect(2).says(&["is a variant", "`^* amdgpu_target=gfx90a`"]);
    }
    chosen("tool ^* amdgpu_target=gfx90a").expect(0);
}

#[test]
fn a_build_that_mostly_passes_the_launcher_by_says_so() {
    let project = Project::new();
    project.c_package("lib", "int answer(void) { return 42; }", None, "");
    assert!(!project.run(&["build"]).expect(0).stderr.contains("passed through"));
    project.append("lib/CMakeLists.txt", "target_compile_options(lib PRIVATE -flto)\n");
    project.run(&["build"]).expect(0).says(&["passed through 1 of 1 compiles (1 link-time-opt"]);
    project.run(&["find", "lib %c,cxx=gcc"]).expect(0);
}

#[test]
fn a_site_file_is_drafted_from_an_install() {
    let project = Project::new();
    let root = project.rocm("rocm", 6, 4);
    project.write("rocm/include/rocprim/rocprim.hpp", "");
    project.package_for_rocm(6);
    let mut compile = Command::new("clang++-22");
    compile
        .args(["-xhip", "-nogpuinc", "-nogpulib", "-fPIC", "-shared", "-I"])
        .arg(root.join("include"));
    compile.arg("--offload-arch=gfx90a:xnack+,gfx90a:xnack-,gfx942:xnack+,gfx1100");
    succeed(
        compile
            .arg(project.path("blas/kernel.cpp"))
            .arg("-o")
            .arg(root.join("lib/librocblas.so.4")),
    );

    let rocblas =
        |tensile| format!("\"rocblas@6.4.1{tensile} amdgpu_target=gfx1100,gfx90a,gfx942:xnack+\"");
    loaded(&project, "rocm/bin", &[], &["site", "new", "--print"])
        .expect(0)
        .says(&["6.4.1~tensile"]);
    project.write("rocm/lib/rocblas/library/TensileLibrary_lazy_gfx90a.dat", "");
    project.run(&["site", "new", "rocm"]).expect(0).says(&["wrote recipes/site.toml"]);
    let site = project.read("recipes/site.toml");
    assert!(site.contains(&rocblas("+tensile")) && site.contains("\"rocprim@6.4.1\""), "{site}");
    assert_eq!(site.matches("[[external]]").count(), 2);
    project.run(&["spec", "rocblas", "--target=gfx90a"]).expect(0).says(&["external"]);
    assert_eq!(built_with(project.run(&["build", "blas", "--format=json"])), of_release(6, 4));

    project.run(&["site", "new", "rocm"]).expect(2).says(&["--print only shows"]);
    assert_eq!(project.read("recipes/site.toml"), site);
    project.run(&["site", "new", "blas"]).expect(2).says(&["blas is no ROCm install"]);
}
