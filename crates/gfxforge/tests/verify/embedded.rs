//! Code among a library's data, and code objects that the runtime would refuse.

use gfxforge_fixtures::Folder;
use gfxforge_fixtures::device::{bundle, bundle_of, object, stripped};

use crate::expect;

/// `libx.so`, which registers code for `registered` and keeps `pieces` among its data.
fn library(registered: &str, pieces: &[Vec<u8>]) -> Folder {
    let folder = Folder::default();
    folder.write("blob", pieces.concat());
    let source = r#"__asm__(".pushsection .rodata; .incbin \"blob\"; .popsection");"#;
    let bundles = Vec::from_iter((!registered.is_empty()).then(|| bundle(registered, &["own"])));
    folder.gpu_library("libx.so", &bundles, source, "");
    folder
}

#[test]
fn a_piece_for_each_gpu_is_whole_and_a_gpu_with_none_is_not() {
    let folder = library("", &[object("gfx90a", &["k"]), object("gfx942", &["k"])]);
    expect(&folder, "libx.so --target gfx90a,gfx942", &[]);
    expect(&folder, "libx.so --target gfx908", &["missing-target libx.so gfx908"]);
    assert_eq!(expect(&folder, "libx.so", &[])["served"], serde_json::json!(["gfx90a", "gfx942"]));
}

#[test]
fn beside_registered_code_it_may_be_a_fast_path() {
    let folder = library("gfx90a gfx942", &[object("gfx942", &["k"])]);
    expect(&folder, "libx.so --target gfx942", &[]);
    expect(&folder, "libx.so --target gfx90a", &["missing-target? libx.so gfx90a"]);

    let folder = library("gfx90a", &[object("gfx942", &["k"])]);
    expect(&folder, "libx.so --target gfx942", &["missing-target libx.so gfx942"]);
}

#[test]
fn a_bundle_that_lacks_a_gpu_of_its_fellows_is_named() {
    let (both, other) = (bundle("gfx908 gfx90a", &["a"]), bundle("gfx1100 gfx1101", &["a"]));
    expect(&library("", &[both.clone(), other]), "libx.so --target gfx90a", &[]);
    let folder = library("", &[both, bundle("gfx908", &["b"])]);
    expect(&folder, "libx.so --target gfx90a", &["missing-target? libx.so gfx90a"]);
}

#[test]
fn a_zeroed_object_among_the_data_is_damage() {
    let zeroed = bundle_of(&[("gfx90a", vec![0; 300]), ("gfx908", object("gfx908", &["a"]))]);
    expect(&library("gfx90a", &[zeroed]), "libx.so --target gfx90a", &["damaged-file libx.so"]);
}

#[test]
fn a_stripped_object_is_refused_on_its_own_gpu() {
    let folder = Folder::default();
    let objects =
        [("gfx90a", stripped(object("gfx90a", &["k"]))), ("gfx908", object("gfx908", &["k"]))];
    folder.gpu_library("libx.so", &[bundle_of(&objects)], "", "");
    folder.write("k.hsaco", &objects[0].1);
    expect(&folder, "libx.so --target gfx908", &[]);
    expect(&folder, "libx.so --target gfx90a", &["unloadable-code libx.so gfx90a"]);
    expect(&folder, "k.hsaco", &["unloadable-code k.hsaco gfx90a"]);
}

const HIP: &str = "clang++-22 -x hip -O2 -nogpuinc -nogpulib";
const PRELUDE: &str = r#"
    #define KERNEL extern "C" __attribute__((global)) void
    struct dim3 { unsigned x, y, z; };
    extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"#;

#[test]
fn an_object_that_calls_an_undefined_function_is_refused() {
    let folder = Folder::default();
    let call = "extern \"C\" __attribute__((device)) int far(); KERNEL k(int *x) { *x = CALL; }";
    folder.write("k.hip", format!("{PRELUDE}{call}"));
    for (name, call) in [("whole.hsaco", "1"), ("open.hsaco", "far()")] {
        let flags = "--cuda-device-only --offload-arch=gfx90a -fvisibility=default -S";
        folder.run(&format!("{HIP} {flags} -DCALL={call} k.hip -o k.s"));
        folder.run("clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c k.s");
        folder.run(&format!("ld.lld-22 -shared k.o -o {name}"));
    }
    expect(&folder, "whole.hsaco --target gfx90a", &[]);
    expect(&folder, "open.hsaco --target gfx90a", &["unloadable-code open.hsaco gfx90a far"]);
}

#[test]
fn a_kernel_that_does_nothing_on_one_gpu_is_named() {
    let folder = Folder::default();
    let kernels =
        "KERNEL marker() {}\nKERNEL work(int *x) {\n#ifdef __gfx90a__\n*x = 1;\n#endif\n}";
    folder.write("k.hip", format!("{PRELUDE}{kernels}"));
    folder.run(&format!(
        "{HIP} -no-hip-rt --offload-arch=gfx90a,gfx908 -fPIC -shared k.hip -o libk.so"
    ));
    let arguments = "libk.so --allow-undefined *hip* --target";
    expect(&folder, &format!("{arguments} gfx90a"), &[]);
    expect(&folder, &format!("{arguments} gfx908"), &["hollow-kernel? libk.so gfx908 work"]);

    // On one GPU of three it is a fast path, except to a GPU of the same architecture.
    folder.write("k.hip", format!("{PRELUDE}{}", kernels.replace("gfx90a", "gfx1030")));
    let gpus = "--offload-arch=gfx908,gfx1030,gfx1031";
    folder.run(&format!("{HIP} -no-hip-rt {gpus} -fPIC -shared k.hip -o libk.so"));
    expect(
        &folder,
        &format!("{arguments} gfx908,gfx1031"),
        &["hollow-kernel? libk.so gfx1031 work"],
    );
}
