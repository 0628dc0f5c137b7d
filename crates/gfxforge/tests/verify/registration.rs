//! Kernels that the host registers, in libraries from real HIP compilers.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::object;

use crate::expect;

const PRELUDE: &str = r#"
    #define __global__ __attribute__((global))
    struct dim3 { unsigned x, y, z; };
    extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct ihipStream_t *);
"#;

/// Both sources have a `twin`, and only the second loses it: a check by name alone would pass.
fn check(compiler: &str, flags: &str, lost: &str) {
    let folder = Folder::default();
    let kernel = |name: &str| {
        format!(
            "extern \"C\" {{ {} __global__ void {name}(int *x) {{ *x = 1; }} }}\n",
            if name == "twin" { "static" } else { "" }
        )
    };
    let source = |own: &str, guarded: &str| {
        format!("{PRELUDE}{}#ifndef __gfx1030__\n{guarded}#endif\n", kernel(own))
    };
    let used =
        |user: &str| format!("{}void *{user}() {{ return (void *)twin; }}\n", kernel("twin"));
    if lost == "twin" {
        folder.write("a.hip", source("first", "") + &used("use_a"));
        folder.write("b.hip", source("second", &used("use_b")));
    } else {
        folder.write("a.hip", source("first", ""));
        folder.write("b.hip", source("second", &kernel(lost)));
    }
    println!("{compiler} {flags}");
    let common = "-nogpuinc -nogpulib -no-hip-rt --offload-arch=gfx90a --offload-arch=gfx1030 -fPIC -shared -s";
    folder.run(&format!("{compiler} {common} {flags} a.hip b.hip -o libk.so"));
    let arguments = "libk.so --allow-undefined *hip* --target gfx90a,gfx1030";
    let report = crate::json(&folder, &format!("verify {arguments}"));
    let name = report["findings"][0]["symbol"].as_str().unwrap_or_default();
    assert!(name.contains(lost), "{report:#}");
    expect(&folder, arguments, &[&format!("missing-kernel? libk.so gfx1030 {name}")]);
    assert_eq!(report["checked"]["registered_kernels"], if lost == "twin" { 4 } else { 3 });
}

#[test]
fn a_guarded_kernel_is_traced_to_its_own_bundle() {
    check("clang++-22", "-O2", "twin");
    check("clang++-22", "-O0 -Xarch_host -fcf-protection -Wl,-z,ibtplt --offload-compress", "twin");
    check("clang++-22", "-O2 -fno-plt -Wl,-z,pack-relative-relocs", "twin");
}

#[test]
#[ignore = "full tier: many HIP compiles"]
fn registrations_are_found_with_other_compilers_and_link_modes() {
    check("clang++-22", "-O2 -fuse-ld=lld -fstack-protector-all", "twin");
    check("clang++-22", "-O2 -fgpu-rdc --hip-link --no-offload-new-driver", "wide");
    check("clang++-22", "-O2 -fgpu-rdc --hip-link --offload-new-driver", "wide");
    check("clang++-22", "-O0 -fno-plt", "twin");
    check("clang++-19", "-O2 --offload-compress", "twin");
    check("clang++-15", "-O0", "twin");
}

/// Compiles one kernel for gfx90a.
fn one_kernel(flags: &str) -> Folder {
    let folder = Folder::default();
    folder.write("k.hip", format!("{PRELUDE}__global__ void k(int *x) {{ *x = 1; }}"));
    let common = "-nogpuinc -nogpulib -no-hip-rt --offload-arch=gfx90a -fPIC -O2";
    folder.run(&format!("clang++-22 {common} k.hip {flags}"));
    folder
}

#[test]
fn code_with_none_of_the_registered_kernels_serves_nothing() {
    let folder = Folder::default();
    let kernel = "extern \"C\" __global__ void k(int *x) { *x = 1; }";
    folder.write("k.hip", format!("{PRELUDE}#ifndef __gfx1030__\n{kernel}\n#endif\n"));
    let targets = "--offload-arch=gfx90a --offload-arch=gfx1030";
    folder.run(&format!(
        "clang++-22 -nogpuinc -nogpulib -no-hip-rt {targets} -fPIC -shared k.hip -o libk.so"
    ));
    expect(&folder, "libk.so --allow-undefined *hip* --target gfx90a", &[]);
    for request in ["--target gfx1030", ""] {
        let arguments = format!("libk.so --allow-undefined *hip* {request}");
        let report = expect(&folder, &arguments, &["missing-kernel libk.so gfx1030 k"]);
        assert!(!report["served"].to_string().contains("gfx1030"));
    }
}

#[test]
fn a_record_that_was_stripped_away_is_damage() {
    let folder = one_kernel("-shared -o libk.so");
    folder.run("strip -R .hipFatBinSegment -R .hip_fatbin libk.so");
    expect(&folder, "libk.so --allow-undefined *hip*", &["damaged-file libk.so"]);
}

#[test]
fn kernels_that_cannot_be_traced_do_not_pass_a_run_that_denies_missing_ones() {
    let folder = one_kernel("-Xarch_host -mcmodel=large -shared -o libk.so");
    let arguments = "libk.so --allow-undefined *hip* --target gfx90a";
    expect(&folder, arguments, &[]);
    expect(&folder, &format!("{arguments} --deny missing-kernel"), &["not-checked? libk.so"]);
}

#[test]
fn relocatable_device_code_serves_the_targets_of_its_labels() {
    for driver in ["--offload-new-driver", "--no-offload-new-driver"] {
        let folder = one_kernel(&format!("-fgpu-rdc {driver} -c -o k.o"));
        folder.run("ar rc libk.a k.o");
        expect(&folder, "libk.a --target gfx90a", &[]);
        expect(&folder, "libk.a --target gfx908", &["missing-target libk.a gfx908"]);
    }
}

#[test]
fn openmp_images_are_judged_by_their_code() {
    let folder = Folder::default();
    for (built, expected) in [
        ("gfx90a", &[][..]),
        ("gfx908", &["damaged-file libk.so", "missing-target libk.so gfx90a"]),
    ] {
        folder.write("k.o", object(built, &["k"]));
        let image = "file=k.o,triple=amdgcn-amd-amdhsa,arch=gfx90a,kind=openmp";
        folder.run(&format!("llvm-offload-binary-22 --image={image} -o image"));
        folder.library("libk.so", "", "");
        folder.run("objcopy --add-section .llvm.offloading=image libk.so");
        expect(&folder, "libk.so --target gfx90a", expected);
    }
}
