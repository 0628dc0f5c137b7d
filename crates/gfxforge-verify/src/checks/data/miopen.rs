//! MIOpen. Its databases are caches, but it must be able to compile what they lack.

use std::path::Path;

use super::kind::Scene;
use crate::install::FileId;
use crate::names::{file_name, text};
use crate::{Code, Finding};

/// Without hiprtc it runs the compiler that built it, by its full path. It is a warning, as the
/// user's machine may have that compiler.
pub(super) fn check(scene: &Scene<'_>, id: FileId) -> Option<Finding> {
    let file = &scene.install.files[id];
    let elf = scene.library_with(id, "MIOPEN_SYSTEM_DB_PATH")?;
    let symbols = file.binary.as_ref()?.symbols();
    if symbols.imports().any(|import| import.name.starts_with(b"hiprtc")) {
        return None;
    }
    let is_compiler = |path: &String| {
        let name = file_name(Path::new(path));
        path.starts_with('/')
            && !path.contains(char::is_whitespace)
            && (name.contains("clang++") || name == "hipcc")
    };
    let compiler = elf.strings_with("/bin/").map(text).find(is_compiler)?;
    scene.install.layout.anchor(Path::new(&compiler)).is_empty().then(|| {
        let message =
            format!("{} compiles its kernels with {compiler}, which is absent", file.name());
        Finding::new(Code::MissingFile, message).file(file.name()).library(compiler)
    })
}
