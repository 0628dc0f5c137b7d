//! Small ROCm installs around the system's clang, each with headers and a runtime of its own.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use crate::project::{Project, succeed};

const HEADER: &str = r#"
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
"#;
const RUNTIME_CALLS: &str = "hipInit hipLaunchKernel __hipPopCallConfiguration __hipRegisterFunction \
                             __hipRegisterFatBinary __hipUnregisterFatBinary";
const DEVICE_LIBRARIES: &str = "hip ockl ocml opencl oclc_abi_version_500 oclc_abi_version_600 \
                                oclc_isa_version_900 oclc_isa_version_90a oclc_isa_version_942";
const SWITCHES: &str = "correctly_rounded_sqrt daz_opt finite_only unsafe_math wavefrontsize64";

/// Like the real one, it finds clang through the environment, and tells it nothing of ROCm.
const HIPCC: &str = r#"root=${ROCM_PATH:-$(dirname "$(dirname "$0")")}
clang=${HIP_CLANG_PATH:-$root/lib/llvm/bin}/clang++
[ "$1" = --version ] && echo "HIP version: RELEASE.1"
[ -n "$HIPCC_VERBOSE" ] && echo "hipcc-cmd: \"$clang\""
exec "$clang" "$@" "#;

impl Project {
    /// ROCm `major.minor` in `folder`. Its header defines `ROCM` as `major`.
    pub(crate) fn rocm(&self, folder: &str, major: u32, minor: u32) -> PathBuf {
        let root = self.path(folder);
        let write = |name: &str, text: &str| self.write(&format!("{folder}/{name}"), text);
        write("include/hip/hip_runtime_api.h", &format!("#define ROCM {major}\n{HEADER}"));
        let version =
            format!("HIP_VERSION_MAJOR={major}\nHIP_VERSION_MINOR={minor}\nHIP_VERSION_PATCH=1\n");
        write("share/hip/version", &version);
        write(".info/version", &format!("{major}.{minor}.1-83\n"));
        self.hipcc(&format!("{folder}/bin/hipcc"), major, minor);
        self.script(&format!("{folder}/lib/llvm/bin/clang++"), "exec clang++-22 \"$@\"");

        let calls = RUNTIME_CALLS.split_whitespace().map(|name| format!("void {name}() {{}}\n"));
        let soname = format!("libamdhip64.so.{major}");
        let file = format!("{soname}.{minor}.1");
        let mut link = Command::new("cc");
        link.arg(self.write("runtime.c", &calls.collect::<String>())).arg("-shared");
        succeed(
            link.arg(format!("-Wl,-soname,{soname}")).arg("-o").arg(root.join("lib").join(&file)),
        );
        for name in [&soname, "libamdhip64.so"] {
            symlink(&file, root.join("lib").join(name)).unwrap();
        }

        let empty = write("amdgcn/bitcode/empty.bc", "");
        let mut compile = Command::new("clang-22");
        compile.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-emit-llvm", "-xc", "-c"]);
        succeed(
            compile.args(["-Xclang", "-mcode-object-version=none", "/dev/null", "-o"]).arg(&empty),
        );
        let switches =
            SWITCHES.split(' ').flat_map(|s| ["on", "off"].map(|v| format!("oclc_{s}_{v}")));
        for name in DEVICE_LIBRARIES.split_whitespace().map(str::to_owned).chain(switches) {
            fs::copy(&empty, empty.with_file_name(format!("{name}.bc"))).unwrap();
        }
        root
    }

    pub(crate) fn hipcc(&self, name: &str, major: u32, minor: u32) -> PathBuf {
        self.script(name, &HIPCC.replace("RELEASE", &format!("{major}.{minor}")))
    }

    /// The package `blas`, which builds only with the header of ROCm `major`.
    pub(crate) fn package_for_rocm(&self, major: u32) {
        let lists = "cmake_minimum_required(VERSION 3.21)\nproject(blas CXX)\n\
            add_library(blas SHARED kernel.cpp)\ntarget_link_libraries(blas amdhip64)\n\
            target_compile_options(blas PRIVATE -xhip -nogpuinc --offload-arch=${GPU_TARGETS})\n\
            install(TARGETS blas)\n";
        self.write("blas/CMakeLists.txt", lists);
        let source = format!(
            "#include <hip/hip_runtime_api.h>\nstatic_assert(ROCM == {major}, \"\");\n\
             __global__ void scale(float* x) {{ *x *= 2; }}\n"
        );
        self.write("blas/kernel.cpp", &source);
        self.recipe("blas", "cmake", "[variants.amdgpu_target]\nauto = ['gfx90a']");
    }
}
