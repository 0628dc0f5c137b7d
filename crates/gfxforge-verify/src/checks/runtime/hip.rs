//! What one copy of the HIP runtime can load, going by its name, its symbols and its strings.

use std::collections::BTreeSet;

use gfxforge_target::{HipRelease, Processor};

use crate::install::{File, FileId, Install, is_hip_runtime};
use crate::names::file_name;

pub(super) struct Runtime<'a> {
    pub(super) file: &'a File,
    /// Whether users get this very copy, as it is part of the install or of `--root`.
    pub(super) is_shipped: bool,
    /// The newest release that it may be.
    release: Option<HipRelease>,
    /// The last release under its SONAME, if there will be no more.
    pub(super) last_of_line: Option<HipRelease>,
    /// The GPUs of its table, if it shows one.
    gpus: Option<BTreeSet<Processor>>,
}

impl<'a> Runtime<'a> {
    pub(super) fn of(install: &'a Install, id: FileId) -> Option<Self> {
        let file = &install.files[id];
        is_hip_runtime(&file.soname()).then(|| Self {
            file,
            is_shipped: install.is_shipped(file),
            release: release(file),
            last_of_line: version(&file.soname())
                .first()
                .and_then(|&major| HipRelease::last_with_soname(major)),
            gpus: table(file),
        })
    }

    pub(super) fn is_at_least(&self, needed: HipRelease) -> bool {
        self.release.is_none_or(|release| release >= needed)
    }

    /// Its table outweighs its version, as distributions add GPUs to old releases.
    pub(super) fn knows(&self, gpu: Processor) -> bool {
        match &self.gpus {
            Some(gpus) if !gpu.is_generic() => gpus.contains(&gpu),
            _ => self.is_at_least(gpu.first_hip_release()),
        }
    }
}

/// The 6, 4 and 43484 of `libamdhip64.so.6.4.43484`.
pub(super) fn version(name: &str) -> Vec<u32> {
    numbers(name.split_once(".so.").map_or("", |(_, version)| version))
}

/// The release of a symbol version such as `hip_6.2`.
pub(super) fn release_of_symbols(version: &str) -> Option<HipRelease> {
    let [major, minor, ..] = numbers(version.strip_prefix("hip_")?)[..] else { return None };
    Some(HipRelease::new(major, minor))
}

fn numbers(text: &str) -> Vec<u32> {
    text.split('.').map_while(|part| part.parse().ok()).collect()
}

/// A copy named by its major version alone is taken for the latest release that its symbol versions
/// allow, since not every release adds one.
fn release(runtime: &File) -> Option<HipRelease> {
    let names = [file_name(&runtime.entry.path), runtime.soname()];
    let major = match names.iter().map(|name| version(name)).find(|found| !found.is_empty())?[..] {
        [major, minor, ..] => return Some(HipRelease::new(major, minor)),
        ref only => only[0],
    };
    let versions = runtime.binary.iter().flat_map(|binary| binary.linkage.versions.values());
    let newest = versions.filter_map(|name| release_of_symbols(name)).max();
    let last = HipRelease::last_with_soname(major).unwrap_or(HipRelease::new(major, u32::MAX));
    Some(match newest.filter(|release| release.major == major) {
        Some(release) => HipRelease::new(major, release.minor.saturating_add(1)).min(last),
        None => last,
    })
}

fn table(runtime: &File) -> Option<BTreeSet<Processor>> {
    let elf = runtime.binary.as_ref()?.elf()?;
    let names = elf.strings_from("gfx").filter_map(|name| str::from_utf8(name).ok());
    let gpus: BTreeSet<_> =
        names.filter_map(|name| Processor::from_name(name.split(':').next()?)).collect();
    // One name may be there for a workaround.
    (gpus.len() > 1).then_some(gpus)
}
