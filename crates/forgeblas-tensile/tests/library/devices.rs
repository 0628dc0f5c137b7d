//! Code objects from the real device compilers, inspected but not run.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{build_library, library, logic, names, output, scratch, source, succeed};

fn tool(name: &str, option: &str, file: &Path) -> String {
    succeed(Command::new(name).arg(option).arg(file))
}

/// Checks that nothing spills, and counts the kernels that use an instruction.
fn kernels_with(library: &Path, instruction: &str) -> usize {
    let mut count = 0;
    for name in names(library, ".co") {
        let file = library.join(&name);
        let notes = tool("llvm-readelf-22", "--notes", &file);
        let spills: Vec<_> = notes
            .lines()
            .filter(|line| line.contains("spill_count") || line.contains("private_segment_fixed"))
            .collect();
        assert!(
            !spills.is_empty() && spills.iter().all(|line| line.ends_with(" 0")),
            "{name}: {spills:?}"
        );
        count += tool("llvm-objdump-22", "-d", &file)
            .split(">:\n")
            .filter(|kernel| kernel.contains(instruction))
            .count();
    }
    count
}

/// Compiles a generated source as a plan would have it compiled.
fn compile_at_run_time(
    library: &Path,
    target: &str,
    unit: &Path,
    loader_path: &Path,
) -> Option<Vec<u8>> {
    let folder = scratch();
    let object = folder.path().join("kernel.co");
    let mut command = Command::new(library.join("forgeblas-compile"));
    command.arg(target).arg(library.join("source")).arg(unit).arg(&object);
    let result = output(command.env("LD_LIBRARY_PATH", loader_path).current_dir(folder.path()));
    eprintln!("{result:?}");
    fs::read(object).ok()
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|at| at == text.as_bytes())
}

#[test]
fn hipcc_builds_each_xnack_mode_and_hiprtc_compiles_the_same_source() {
    let folder = scratch();
    let row = "type=f16 transposes=NN instruction=mfma_f32_16x16x16f16 block=16x128 wave=16x32 depth=32 vector=8 stages=2";
    let logic = logic(folder.path(), "gfx90a", &[row]);
    let defines = [
        "FORGE_BACKEND=rocm",
        "CMAKE_CXX_COMPILER=hipcc",
        "GPU_TARGETS=gfx90a:xnack+;gfx90a:xnack-",
        &logic,
    ];
    let library = build_library(&source("native"), folder.path(), &defines);

    assert_eq!(kernels_with(&library, "v_mfma_f32_16x16x16f16"), 2);
    for mode in ["xnack+", "xnack-"] {
        let file = library.join(format!("TensileLibrary_Type_f16_gfx90a-{mode}.co"));
        assert!(tool("llvm-readelf-22", "--notes", &file).contains(&format!("gfx90a:{mode}")));
    }
    let unit = folder.path().join("build/generated/TensileLibrary_Type_f16_gfx90a.cpp");
    let object =
        compile_at_run_time(&library, "gfx90a:sramecc+:xnack-", &unit, folder.path()).unwrap();
    assert!(
        object.starts_with(b"\x7fELF")
            && holds(&object, "gemm_f16_NN_mfma")
            && holds(&object, "gfx90a")
    );
}

#[test]
#[ignore = "full tier: compiles six libraries"]
fn amd_libraries_use_their_matrix_cores_and_spill_nothing() {
    for (target, compiler, instruction) in [
        ("gfx908", "hipcc", "v_mfma"),
        ("gfx90a", "hipcc", "v_mfma"),
        ("gfx1030", "hipcc", "v_fma"),
        ("gfx942", "clang++-22", "v_mfma"),
        ("gfx1100", "clang++-22", "v_wmma"),
        ("gfx1201", "clang++-22", "v_wmma"),
    ] {
        let defines = [format!("CMAKE_CXX_COMPILER={compiler}"), format!("GPU_TARGETS={target}")];
        let library = library(target, &["FORGE_BACKEND=rocm", &defines[0], &defines[1]]);
        let count = kernels_with(&library, instruction);
        assert!(count >= 20, "{target} has {count}");
        println!("{target}: {count} kernels with {instruction}");
    }
}

#[test]
#[ignore = "full tier: needs nvcc and NVRTC"]
fn nvcc_builds_each_template_and_nvrtc_compiles_the_same_source() {
    let nvcc = PathBuf::from(env::var_os("CUDACXX").expect("CUDACXX names nvcc"));
    let folder = scratch();
    let rows = [
        "type=f32 transposes=TN instruction=fma block=32x32 wave=32x16 thread=4x4 depth=16 vector=4 stages=3 transfer=async",
        "type=f16 transposes=NN instruction=mma_m16n8k16_f16 block=16x128 wave=16x32 depth=32 vector=8 stages=3 transfer=async",
        "type=bf16 transposes=NT instruction=wgmma block=128x128 wave=128x64 depth=64 vector=8 stages=4 transfer=bulk cluster=2",
    ];
    let logic = logic(folder.path(), "sm_90", &rows);
    let compiler = format!("CMAKE_CUDA_COMPILER={}", nvcc.display());
    let defines = ["FORGE_BACKEND=cuda", "CMAKE_CUDA_ARCHITECTURES=90", &compiler, &logic];
    let library = build_library(&source("native"), folder.path(), &defines);
    for (input, kernel) in [("f32", "TN_fma"), ("f16", "NN_mma"), ("bf16", "wgmma_rows32to192")] {
        let object =
            fs::read(library.join(format!("TensileLibrary_Type_{input}_sm_90.co"))).unwrap();
        assert!(holds(&object, &format!("gemm_{input}_{kernel}")), "{input}");
    }

    let unit = folder.path().join("build/generated/TensileLibrary_Type_f16_sm_90.cpp");
    let object =
        compile_at_run_time(&library, "sm_90", &unit, &nvcc.with_file_name("../lib")).unwrap();
    assert!(object.starts_with(b"\x7fELF") && holds(&object, "gemm_f16_NN_mma"));
}
