//! NVIDIA device code.

use gfxforge_fixtures::device::cubin;
use gfxforge_fixtures::{Folder, output};

use crate::{expect, findings, json};

#[test]
fn a_cubin_runs_on_later_gpus_of_its_major_version_only() {
    let folder = Folder::default();
    folder.write("k.cubin", cubin(86, &["k"]));
    expect(
        &folder,
        "k.cubin --target sm_80,sm_86,sm_89,sm_90",
        &["missing-target k.cubin sm_80", "missing-target k.cubin sm_90"],
    );
}

#[test]
#[ignore = "full tier: needs nvcc"]
fn architectures_are_read_back_from_what_nvcc_writes() {
    let nvcc = std::path::PathBuf::from(std::env::var_os("CUDACXX").expect("CUDACXX names nvcc"));
    let folder = Folder::default();
    folder.write(
        "k.cu",
        "__global__ void a(int *x) { *x = 1; } __global__ void b(int *x) { *x = 2; }",
    );
    let compile = |flags: &str| {
        let mut command = std::process::Command::new(&nvcc);
        command.current_dir(folder.path(".")).arg("k.cu").args(flags.split(' '));
        output(command.arg("-L").arg(nvcc.with_file_name("../lib")));
    };
    compile("-shared -Xcompiler -fPIC -gencode arch=compute_90a,code=sm_90a -o libk.so");
    assert_eq!(findings(&json(&folder, "verify libk.so --target sm_90,sm_90a")), [""; 0]);
    expect(&folder, "libk.so --target sm_100", &["missing-target libk.so sm_100"]);

    compile("-cubin -arch=sm_90a -o k.co");
    assert_eq!(json(&folder, "inspect k.co")["files"][0]["device_code"][0]["target"], "sm_90a");

    for mode in ["none", "speed", "size"] {
        compile(&format!("-fatbin -arch=sm_86 --compress-mode={mode} -o k.fatbin"));
        let expected = ["missing-target k.fatbin sm_80", "partial-target? k.fatbin sm_90"];
        let report = expect(&folder, "k.fatbin --target sm_80,sm_89,sm_90", &expected);
        let code = &report["files"][0]["device_code"];
        assert_eq!([&code[0]["target"], &code[1]["target"]], ["sm_86", "compute_86"]);
        assert_eq!([&code[0]["kernels"], &code[1]["kernels"]], [2, 2]);
    }
}
