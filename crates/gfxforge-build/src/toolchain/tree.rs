//! A ROCm install that is not the system's, and how a build is held to it.
//!
//! Left alone, clang searches its own ROCm last: where the system has a HIP too, that one's headers
//! and runtime win.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::paths::{is_system, library_places};

pub(super) const RUNTIME: &str = "libamdhip64.so";
const HEADER: &str = "include/hip/hip_runtime_api.h";
const VERSION_FILES: [&str; 2] = ["share/hip/version", "bin/.hipVersion"];
/// The deepest that a compiler lies in its install is `lib/llvm/bin/clang`.
const DEPTH: usize = 4;

/// The real path of `folder`, if HIP or a part of it is installed there.
pub(super) fn at(folder: &Path) -> Option<PathBuf> {
    let has = |part: &&str| folder.join(part).exists();
    let is_install = has(&HEADER) || VERSION_FILES.iter().any(has) || has_any_runtime(folder);
    folder.canonicalize().ok().filter(|_| is_install)
}

/// The install that `program` is part of, unless that is the system.
pub(super) fn around(program: &Path) -> Option<PathBuf> {
    let real = program.canonicalize().ok()?;
    real.ancestors().skip(1).take(DEPTH).take_while(|folder| !is_system(folder)).find_map(at)
}

fn has_any_runtime(root: &Path) -> bool {
    let mut files = library_places(root).into_iter().flat_map(fs::read_dir).flatten().flatten();
    files.any(|file| file.file_name().to_string_lossy().starts_with(RUNTIME))
}

/// What the install lacks to build with, given whether a runtime to link was found.
pub(super) fn lacks(root: &Path, has_runtime: bool) -> Option<String> {
    let part = match (has_runtime, root.join(HEADER).exists()) {
        (false, _) => format!("the HIP runtime ({RUNTIME})"),
        (true, false) => "HIP's headers".to_owned(),
        (true, true) => return None,
    };
    let is_wheel = root.file_name().is_some_and(|name| name == "_rocm_sdk_core");
    let remedy = if is_wheel { "; `pip install rocm[devel]` adds that" } else { "" };
    Some(format!("{part} in its own install, {}{remedy}", root.display()))
}

/// The variables that make hipcc, clang and projects' own scripts take `root` for ROCm.
pub(super) fn variables(root: &Path, clang: &Path) -> BTreeMap<String, String> {
    let headers = root.join("include");
    let variables = [
        ("ROCM_PATH", root),
        ("HIP_PATH", root),
        ("HIP_CLANG_PATH", clang.parent().unwrap_or(clang)),
        // These come after a project's own folders, and before the system's.
        ("C_INCLUDE_PATH", &headers),
        ("CPLUS_INCLUDE_PATH", &headers),
    ];
    variables.map(|(name, path)| (name.to_owned(), path.display().to_string())).into()
}

/// Whether `program` is one of the Python scripts that AMD's wheels put on PATH.
pub(super) fn is_trampoline(program: &Path) -> bool {
    let is_small = program.metadata().is_ok_and(|file| file.len() < 4096);
    is_small && fs::read_to_string(program).is_ok_and(|text| text.contains("rocm_sdk_core"))
}
