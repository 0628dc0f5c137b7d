//! The per-GPU files of today's rocBLAS, hipBLASLt, hipSPARSELt and aotriton, and what MIOpen and
//! RCCL need at run time.

use gfxforge_fixtures::device::{Method, bundle, object, stripped};
use gfxforge_fixtures::tensile::{
    hardware, index, index_of_format, matching, placeholder, solution,
};
use gfxforge_fixtures::{Folder, msgpack};
use serde_json::json;

use crate::expect;

const ROCBLAS: &str = "ROCBLAS_TENSILE_LIBPATH";
const HIPBLASLT: &str = "HIPBLASLT_TENSILE_LIBPATH";
const ROOT: &str = "TensileLibrary_lazy_gfx90a.dat";
const SHARD: &str = "TensileLibrary_S_gfx90a.dat";
pub(crate) const CODE: &str = "TensileLibrary_S_gfx90a.co";
const ASK: &str = "p --target gfx90a";

fn source_with(strings: &[&str]) -> String {
    format!("char *strings[] = {{ \"{}\" }};", strings.join("\", \""))
}

fn host(folder: &Folder, strings: &[&str]) {
    folder.library("p/lib/libx.so", &source_with(strings), "");
}

/// A lazy layout for gfx90a, of one shard with one kernel.
pub(crate) fn fill(folder: &Folder, at: &str, target: &str) {
    let root = hardware(&[(Some("gfx90a"), placeholder("TensileLibrary_S_gfx90a"))]);
    folder.write(&format!("{at}/{ROOT}"), index(&[], &root));
    folder.write(&format!("{at}/{SHARD}"), index(&[solution(1, "k", false)], &matching(&[1])));
    folder.write(&format!("{at}/{CODE}"), object(target, &["k"]));
}

#[test]
fn a_fallback_shard_that_is_named_for_its_gpu_gets_no_second_suffix() {
    let (folder, at) = (Folder::default(), "p/lib/rocblas/library/gfx90a");
    let stem = "TensileLibrary_S_fallback_gfx90a";
    host(&folder, &[ROCBLAS]);
    folder.write(&format!("{at}/{ROOT}"), index(&[], &placeholder(stem)));
    folder.write(&format!("{at}/{stem}.dat"), index(&[solution(1, "k", true)], &matching(&[1])));
    folder.write(&format!("{at}/Kernels.so-000-gfx90a.hsaco"), object("gfx90a", &["helper"]));
    expect(&folder, ASK, &[&format!("missing-kernel-file {stem}.hsaco gfx90a")]);
    folder.write(&format!("{at}/{stem}.hsaco"), object("gfx90a", &["k"]));
    expect(&folder, ASK, &[]);
}

#[test]
fn rocblas_enters_the_folder_of_a_mode_first_and_hipblaslt_never() {
    let (folder, at) = (Folder::default(), "p/Tensile/library/gfx90a");
    host(&folder, &[ROCBLAS]);
    fill(&folder, &format!("{at}-xnack+"), "gfx90a:xnack+");
    expect(&folder, "p --target gfx90a:xnack+", &[]);
    expect(&folder, ASK, &["missing-kernel-library libx.so gfx90a"]);
    fill(&folder, &format!("{at}-xnack-"), "gfx90a:xnack-");
    for arguments in [ASK, "p", "p/Tensile"] {
        assert_eq!(expect(&folder, arguments, &[])["served"], json!(["gfx90a"]));
    }

    fill(&folder, at, "gfx90a");
    folder.remove(&format!("{at}-xnack+/{CODE}"));
    expect(&folder, ASK, &["partial-target? libx.so gfx90a"]);
    folder.remove(&format!("{at}-xnack-/{ROOT}"));
    expect(&folder, "p --target gfx90a:xnack-", &["missing-kernel-library libx.so gfx90a:xnack-"]);
    host(&folder, &[HIPBLASLT]);
    expect(&folder, ASK, &[]);
}

#[test]
fn the_folder_for_strict_revisions_needs_an_index_and_serves_no_other() {
    let (folder, at) = (Folder::default(), "p/lib/rocblas/library/gfx90a");
    host(&folder, &[ROCBLAS]);
    let mut code = object("gfx90a", &["k"]);
    const MACHINE: usize = 48;
    code[MACHINE] = 0xf0;
    folder.write(&format!("{at}-strict/TensileLibrary_S_gfx90a-strict.co"), code);
    fill(&folder, at, "gfx90a");
    expect(&folder, ASK, &["partial-target? libx.so gfx90a"]);
    folder.write(&format!("{at}-strict/TensileLibrary_lazy_gfx90a-strict.dat"), "");
    expect(&folder, ASK, &[]);
    folder.rename(at, "aside");
    expect(&folder, ASK, &["missing-kernel-library libx.so gfx90a"]);
}

#[test]
fn a_compressed_index_is_read_if_the_library_can_read_it() {
    let (folder, at) = (Folder::default(), "p/lib/hipblaslt/library/gfx90a");
    let pack = |name: &str, method: Method, end: &str| {
        let plain = folder.read(&format!("{at}/{name}"));
        folder.remove(&format!("{at}/{name}"));
        folder.write(&format!("{at}/{name}{end}"), method.compress(&plain));
    };
    fill(&folder, at, "gfx90a");
    pack(SHARD, Method::Zstd, "");
    host(&folder, &[HIPBLASLT]);
    expect(&folder, ASK, &[&format!("damaged-file {SHARD} gfx90a")]);
    host(&folder, &[HIPBLASLT, "Unknown frame descriptor"]);
    expect(&folder, ASK, &[]);

    fill(&folder, at, "gfx90a");
    pack(ROOT, Method::Zlib, ".zlib");
    expect(&folder, ASK, &["missing-kernel-library libx.so gfx90a"]);
    expect(&folder, "p/lib/hipblaslt", &[]);
    host(&folder, &[HIPBLASLT, ".zlib"]);
    expect(&folder, ASK, &[]);

    // The compressed twin is the one that counts, file by file.
    pack(SHARD, Method::Zlib, ".zlib");
    folder.write(&format!("{at}/{SHARD}"), "stale");
    expect(&folder, ASK, &[]);
    folder.edit(&format!("{at}/{SHARD}.zlib"), |bytes| bytes.truncate(20));
    expect(&folder, ASK, &[&format!("damaged-file {SHARD}.zlib gfx90a")]);
}

#[test]
fn index_format_2_is_followed_and_a_newer_one_is_not_checked() {
    let (folder, at) = (Folder::default(), "p/lib/hipblaslt/library");
    host(&folder, &[HIPBLASLT]);
    fill(&folder, at, "gfx90a");
    let stale = format!("missing-solution-kernel {CODE} gfx90a stale");
    let newer = format!("not-checked? {SHARD} gfx90a");
    for (format, kernel, expected) in
        [(2, "k", &[][..]), (2, "stale", &[&*stale]), (3, "k", &[&newer])]
    {
        let shard = index_of_format(format, &[solution(1, kernel, false)], &matching(&[1]));
        folder.write(&format!("{at}/{SHARD}"), shard);
        expect(&folder, ASK, expected);
    }
}

#[test]
fn hipblaslt_needs_its_extra_files_under_the_names_that_it_holds() {
    let (folder, at) = (Folder::default(), "p/lib/hipblaslt/library/gfx90a");
    host(&folder, &[HIPBLASLT, "_Mapping.dat", "hipblasltExtOpLibrary_", "hipblasltTransform_"]);
    fill(&folder, at, "gfx90a");
    let operation = json!({ "func_name": "amax", "co_path": "extop_gfx90a.co" });
    let files = [
        (
            "TensileLiteLibrary_lazy_gfx90a_Mapping.dat",
            msgpack(&json!({ "1": "TensileLibrary_S_gfx90a" })),
        ),
        (
            "hipblasltExtOpLibrary_gfx90a.dat",
            msgpack(&json!({ "gfx90a": { "AMax": { "S": [operation] } } })),
        ),
        ("extop_gfx90a.co", object("gfx90a", &["amax"])),
        ("hipblasltTransform_gfx90a.hsaco", bundle("gfx90a", &["transform"])),
    ];
    files.iter().for_each(|(name, content)| folder.write(&format!("{at}/{name}"), content));
    expect(&folder, ASK, &[]);
    for (name, content) in &files {
        folder.remove(&format!("{at}/{name}"));
        expect(&folder, ASK, &[&format!("missing-kernel-file {name} gfx90a")]);
        folder.write(&format!("{at}/{name}"), content);
    }
    host(&folder, &[HIPBLASLT, "hipblasltExtOpLibrary.dat"]);
    expect(&folder, ASK, &["missing-kernel-file hipblasltExtOpLibrary.dat gfx90a"]);
    folder.remove(&format!("{at}/extop_gfx90a.co"));
    expect(&folder, "p/lib/hipblaslt", &["missing-kernel-file extop_gfx90a.co gfx90a"]);
}

#[test]
fn hipsparselt_has_tensile_files_of_its_own() {
    let folder = Folder::default();
    let sparse = |strings: &[&str]| folder.library("p/lib/libs.so", &source_with(strings), "");
    host(&folder, &[HIPBLASLT]);
    fill(&folder, "p/lib/hipblaslt/library", "gfx90a");
    sparse(&["ROCSPARSELT_TENSILE_LIBPATH", "/libspmm_kernels_"]);
    expect(&folder, ASK, &[]);
    sparse(&["ROCSPARSELT_TENSILE_LIBPATH"]);
    for option in ["", "--tensile-dir p/lib/hipblaslt/library"] {
        expect(&folder, &format!("{ASK} {option}"), &["missing-kernel-library libs.so gfx90a"]);
    }
    fill(&folder, "p/lib/hipsparselt/library/gfx90a", "gfx90a");
    expect(&folder, ASK, &[]);
}

#[test]
fn aotriton_needs_each_pack_that_it_names_for_the_gpu_or_its_series() {
    let folder = Folder::default();
    let (old, new) = ("amd-gfx942/flash/attn_fwd/FONLY__fp16", "amd-gfx115x/flash/attn_fwd.zip");
    host(&folder, &["aotriton.images", "amd-gfx950", old, new]);
    let [old, new] =
        [&format!("{old}.aks2"), new].map(|pack| format!("p/lib/aotriton.images/{pack}"));
    let both = "p --target gfx942,gfx1151";
    expect(&folder, "p", &["missing-kernel-library libx.so"]);

    folder.write("content", "kernels");
    folder.run("xz content");
    folder.write(&old, [b"AKS2", &[0; 12][..], &folder.read("content.xz")].concat());
    expect(&folder, both, &["missing-kernel-library libx.so gfx1151"]);
    assert_eq!(expect(&folder, "p", &[])["served"], json!(["gfx942"]));
    folder.path(&new);
    expect(&folder, both, &["missing-kernel-file attn_fwd.zip gfx1151"]);
    folder.write(&new, [b"PK\x05\x06", &[0; 18][..]].concat());
    assert_eq!(expect(&folder, both, &[])["findings"], json!([]));
    expect(&folder, "p --target gfx950", &["missing-kernel-library? libx.so gfx950"]);

    for pack in [old, new] {
        folder.edit(&pack, |bytes| _ = bytes.pop());
    }
    expect(
        &folder,
        both,
        &["damaged-file FONLY__fp16.aks2 gfx942", "damaged-file attn_fwd.zip gfx1151"],
    );
}

#[test]
fn tritons_kernels_are_a_cache_beside_other_code() {
    let folder = Folder::default();
    let (ask, lack) = ("p --target gfx942", ["missing-target k.hsaco gfx942"]);
    folder.write("p/aot/m1/k.hsaco", object("gfx950", &["k"]));
    folder.write("p/aot/m1/k.json", r#"{"target": {"backend": "hip"}, "num_warps": 2}"#);
    expect(&folder, ask, &lack);
    folder.write("p/hsa/gfx942/a.co", object("gfx942", &["a"]));
    assert_eq!(expect(&folder, ask, &[])["served"], json!(["gfx942"]));

    folder.write("p/hsa/gfx950/a.co", object("gfx950", &["a"]));
    folder.edit("p/aot/m1/k.hsaco", |bytes| *bytes = stripped(bytes.clone()));
    expect(&folder, "p --target gfx950", &["unloadable-code k.hsaco gfx950"]);
    folder.write("p/aot/m1/k.json", "{}");
    expect(&folder, ask, &lack);
}

#[test]
fn rccl_for_instinct_gpus_needs_its_algorithms() {
    let folder = Folder::default();
    let source = source_with(&["../share/rccl/msccl-algorithms"]);
    folder.gpu_library("p/lib/librccl.so", &[bundle("gfx1100", &["k"])], &source, "");
    expect(&folder, "p", &[]);
    folder.gpu_library("p/lib/librccl.so", &[bundle("gfx942 gfx1100", &["k"])], &source, "");
    expect(&folder, "p --target gfx1100", &[]);
    expect(&folder, "p", &["missing-file? librccl.so ../share/rccl/msccl-algorithms"]);
    folder.write("p/share/rccl/msccl-algorithms/allreduce.xml", "");
    expect(&folder, "p", &[]);
}

#[test]
fn miopen_without_hiprtc_needs_its_compiler() {
    let folder = Folder::default();
    let source = source_with(&["MIOPEN_SYSTEM_DB_PATH", "/opt/llvm-99/bin/clang++"]);
    let with_hiprtc = format!(
        "{source} __attribute__((weak)) int hiprtcCompileProgram(); void *use = hiprtcCompileProgram;"
    );
    folder.library("p/lib/libMIOpen.so", &with_hiprtc, "");
    expect(&folder, "p", &[]);
    folder.library("p/lib/libMIOpen.so", &source, "");
    expect(&folder, "p", &["missing-file? libMIOpen.so /opt/llvm-99/bin/clang++"]);
    folder.write("p/opt/llvm-99/bin/clang++", "");
    expect(&folder, "p", &[]);
}

#[test]
fn miopen_with_models_needs_the_one_for_each_gpu() {
    let folder = Folder::default();
    let build = |strings: &[&str]| {
        let code = [bundle("gfx942 gfx1100", &["k"])];
        let source = source_with(&[&["MIOPEN_SYSTEM_DB_PATH"], strings].concat());
        folder.gpu_library("p/lib/libMIOpen.so", &code, &source, "");
    };
    let lacks = |arguments, file| {
        expect(
            &folder,
            arguments,
            &[&format!("missing-file? libMIOpen.so share/miopen/db/{file}")],
        );
    };
    build(&[]);
    expect(&folder, "p --target gfx942", &[]);

    build(&["_metadata.tn.model"]);
    lacks("p", "gfx908_metadata.tn.model");
    folder.write("p/share/miopen/db/gfx942_metadata.tn.model", "{}");
    lacks("p --target gfx942", "gfx942.tn.model");
    folder.write("p/share/miopen/db/gfx942.tn.model", "{}");
    expect(&folder, "p", &[]);
    expect(&folder, "p --target gfx942", &[]);
    lacks("p --target gfx942,gfx1100", "gfx908_metadata.tn.model");

    build(&["_metadata.tn.model", "/usr/share/miopen/db"]);
    folder.path("p/usr/share");
    folder.rename("p/share", "p/usr/share");
    expect(&folder, "p --target gfx942", &[]);
}

#[test]
fn the_stages_of_therocks_artifacts_are_one_install() {
    let folder = Folder::default();
    let artifacts = [
        ("base_lib_generic", "base/build/stage"),
        ("blas_lib_generic", "math-libs/BLAS/stage"),
        ("blas_lib_gfx90a", "math-libs/BLAS/stage"),
    ];
    let [base, blas, kernels] = artifacts.map(|(name, stage)| {
        folder
            .write(&format!("a/{name}/artifact_manifest.txt"), format!("\u{feff}{stage}\r\n\r\n"));
        format!("a/{name}/{stage}/lib")
    });
    folder.library(&format!("{base}/deps/libbase.so"), crate::BLAS, "");
    let (source, links) = (
        source_with(&[ROCBLAS]) + crate::SOLVER,
        format!("{base}/deps/libbase.so -Wl,-rpath,$ORIGIN/deps"),
    );
    folder.library(&format!("{blas}/libx.so"), &source, &links);
    fill(&folder, &format!("{kernels}/rocblas/library/gfx90a"), "gfx90a");
    for (name, _) in artifacts {
        folder.run(&format!("tar -C a/{name} -cf {name}.tar ."));
    }

    expect(&folder, "a --target gfx90a", &[]);
    for [base, blas, kernels] in [
        artifacts.map(|(name, _)| format!("a/{name}")),
        artifacts.map(|(name, _)| format!("{name}.tar")),
    ] {
        expect(&folder, &format!("{base} {blas} {kernels} --target gfx90a"), &[]);
        expect(
            &folder,
            &format!("{base} {blas} --target gfx90a"),
            &["missing-kernel-library libx.so gfx90a"],
        );
    }
    // A binary outside the stages shows that the folder is something else, and all of it is judged.
    folder.write("a/stray.so.1", &folder.read(&format!("{blas}/libx.so"))[..100]);
    let all = crate::findings(&crate::json(&folder, "verify a"));
    assert!(all.contains(&"damaged-file stray.so.1".to_owned()), "{all:?}");
}
