//! What a packager can do about each kind of finding.

use gfxforge_verify::{Code, Finding};

/// `not-checked` has many causes, and what its finding names tells them apart.
pub(crate) fn advice_on(finding: &Finding) -> &'static str {
    match (finding.code, &finding.file, &finding.target) {
        (Code::NotChecked, Some(_), _) => {
            "mend the cause that is named; if the file does not matter, leave it out or waive it"
        }
        (Code::NotChecked, None, Some(_)) => {
            "add the package that has the device code, or name no GPU for host code"
        }
        (code, ..) => advice(code),
    }
}

pub(crate) fn advice(code: Code) -> &'static str {
    match code {
        Code::DamagedFile => {
            "build or download the file again, and see whether strip, patchelf or a cut-off copy \
             changed it"
        }
        Code::ConflictingFiles => {
            "give one release of each package, or ship the file in one package only; to compare two \
             releases, use diff"
        }
        Code::PassedOver => {
            "give the archive as a path of its own, use audit for a folder of packages, or leave it \
             out with --exclude"
        }
        Code::MissingLibrary => {
            "install the library or mend the RUNPATH; if it is elsewhere on purpose, add its \
             package to the paths, or name its folder with --search or --root"
        }
        Code::UnresolvedSymbol => {
            "rebuild the library that should define them with that feature on, or the importer \
             against this release; for a plug-in, use --allow-undefined"
        }
        Code::MissingExport | Code::StubExport => {
            "rebuild the library with the feature that implements them; GEMM is often lost by \
             turning Tensile off"
        }
        Code::NoImports => {
            "link the consumer to its declared provider, or mend the symbols that it names"
        }
        Code::MissingContents => {
            "mend the package's install step, or say what it holds with `contains` in its recipe"
        }
        Code::UnusedDefine => "spell the define as the project's build files do, or drop it",
        Code::MissingTarget => {
            "rebuild with the GPU in GPU_TARGETS (AMDGPU_TARGETS in older projects), and see that \
             the setting reaches every source file"
        }
        Code::MissingKernelLibrary => {
            "build and install the Tensile files for the GPU; if they are kept elsewhere, name the \
             folder with --tensile-dir"
        }
        Code::MissingKernelFile => {
            "install every file of the Tensile build; a split by GPU must keep the shared fallback \
             files"
        }
        Code::MissingSolutionKernel => {
            "install the index and the code objects of one and the same Tensile build"
        }
        Code::MissingKernel => {
            "look for a kernel that a device-side #if or the wavefront size leaves out; waive it \
             if that GPU never launches it"
        }
        Code::InvalidLaunch => {
            "size the launch from hipGetDeviceProperties and hipFuncGetAttributes, and skip an \
             empty one"
        }
        Code::ProgramFailed => "read the program's own messages, and mend any other error first",
        Code::PartialTarget => {
            "build the target with the feature unstated, or in both of its modes"
        }
        Code::ExtraTarget => "drop the target from the build to save space, or add it to --target",
        Code::OutsideProvider => "add the library's package to the paths, or depend on it",
        Code::UnloadableCode => {
            "keep strip away from code objects, and link each with the device libraries and \
             functions that it calls"
        }
        Code::RuntimeTooOld => {
            "use a newer HIP runtime; if only the format is too new, you can also rebuild with an \
             older -mcode-object-version and without --offload-compress"
        }
        Code::HollowKernel => {
            "look for a list of GPU macros that leaves this one out; waive it if that GPU never \
             launches the kernel"
        }
        Code::DuplicateRuntime => "link every library of the process to the same runtime",
        Code::DuplicateSymbol => {
            "hide the symbols in one library, or link it with -Bsymbolic, or load only one of the two"
        }
        Code::ExecutableStack => {
            "link with -z noexecstack; the usual cause is an assembly file with no .note.GNU-stack"
        }
        Code::MissingFile => "install the file there, or add the package that has it to the paths",
        Code::NotChecked => {
            "mend the cause that is named; if nothing was found, look at the paths and patterns"
        }
        Code::UnusedWaiver => "delete the waiver, or mend its patterns",
    }
}
