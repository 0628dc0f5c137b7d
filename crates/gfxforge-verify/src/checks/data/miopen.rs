//! MIOpen. Its databases are caches, but it must be able to choose and compile what they lack.

use std::collections::BTreeSet;
use std::path::Path;

use gfxforge_target::Target;

use super::kind::Scene;
use crate::install::FileId;
use crate::names::{file_name, text};
use crate::{Code, Finding};

const SIGN: &str = "MIOPEN_SYSTEM_DB_PATH";

/// The two files of a model. Only a build that uses models names them.
const MODEL_FILES: [&str; 2] = ["_metadata.tn.model", ".tn.model"];

/// The GPUs that have a model. Any other uses the first one's.
const WITH_MODEL: [&str; 3] = ["gfx908", "gfx90a", "gfx942"];

/// Without hiprtc it runs the compiler that built it, by its full path. It is a warning, as the
/// user's machine may have that compiler.
pub(super) fn compiler(scene: &Scene<'_>, id: FileId, _: &BTreeSet<Target>) -> Option<Finding> {
    let file = &scene.install.files[id];
    let elf = scene.library_with(id, SIGN)?;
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

/// A model picks the method for a convolution that no database knows, and the call fails without
/// it. It is a warning, as a program that has MIOpen time each method never gets there.
pub(super) fn models(scene: &Scene<'_>, id: FileId, asked: &BTreeSet<Target>) -> Option<Finding> {
    let (name, layout) = (scene.install.files[id].name(), &scene.install.layout);
    let elf = scene.library_with(id, SIGN)?;
    elf.strings_from(MODEL_FILES[0]).next()?;
    // Some distributions write the whole path into it.
    let fixed = elf.strings_with("miopen/db").map(text).filter(|path| path.starts_with('/'));
    let mut folders = fixed.flat_map(|path| layout.anchor(Path::new(&path)));
    let folder = folders.next().or_else(|| scene.folder_beside(id, &["../share/miopen/db"]));
    let present = folder.map(|folder| layout.list(&folder)).unwrap_or_default();
    let lack = |model: &str| {
        MODEL_FILES
            .map(|end| format!("{model}{end}"))
            .into_iter()
            .find(|file| !present.contains(file))
    };
    let model_of = |target: &Target| {
        let Target::Amd(gpu) = target else { return None };
        Some(
            WITH_MODEL
                .into_iter()
                .find(|&own| own == gpu.processor.name())
                .unwrap_or(WITH_MODEL[0]),
        )
    };
    // With no GPU asked for, a package that was trimmed to some is whole.
    let absent = match asked.is_empty() {
        true => {
            WITH_MODEL.iter().all(|model| lack(model).is_some()).then(|| lack(WITH_MODEL[0]))?
        }
        false => asked.iter().filter_map(model_of).find_map(lack),
    }?;
    let path = format!("share/miopen/db/{absent}");
    let message =
        format!("{name} finds no {path}, and so fails on a convolution that it has not timed");
    Some(Finding::new(Code::MissingFile, message).file(name).library(path))
}
