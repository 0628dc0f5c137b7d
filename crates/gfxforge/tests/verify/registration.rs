//! Kernels that the host registers, in libraries from real HIP compilers.

use gfxforge_fixtures::Folder;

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
