//! The things that are compared, and which old one stands against which new one.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::Processor;

use super::devices::{Kernels, devices, targets_only_in};
use crate::install::kernel_files::is_kernel_file;
use crate::{FileKind, FileReport};

/// A library, a program, or the loose code objects of one folder. Tensile's file names change
/// with each release, so only a whole folder can be compared.
#[derive(Debug, Default)]
pub(super) struct Part<'a> {
    pub path: String,
    pub kind: FileKind,
    pub soname: Option<&'a str>,
    pub needed: &'a [String],
    pub imports: Vec<Import<'a>>,
    /// As `name@version`.
    pub versioned: BTreeSet<&'a str>,
    /// The GPUs that it cannot serve, whatever code it has for them.
    pub unserved: &'a [String],
    pub exports: BTreeSet<&'a str>,
    pub stubs: BTreeSet<&'a str>,
    pub code: Kernels<'a>,
    /// The C++ template instances and inline functions among its exports.
    pub weak: BTreeSet<&'a str>,
    pub lacks_soname_link: bool,
    pub soname_folders: &'a [String],
    pub registers_kernels: bool,
    /// Whether it is a folder of kernels that only their own index names.
    pub is_tensile: bool,
}

/// A name, and the version that is asked of it.
pub(super) type Import<'a> = (&'a str, Option<&'a String>);

pub(super) fn imports(file: &FileReport) -> Vec<Import<'_>> {
    file.imports.iter().map(|name| (&**name, file.import_versions.get(name))).collect()
}

/// An old part and its new counterpart. One of them may be absent.
pub(super) type Pair<'a> = (Option<&'a Part<'a>>, Option<&'a Part<'a>>);

/// Parts that give the same text are paired.
type Likeness<'a> = &'a dyn Fn(&Part) -> Option<String>;

impl<'a> Part<'a> {
    pub(super) fn real_exports(&self) -> BTreeSet<&'a str> {
        &self.exports - &self.stubs
    }

    /// The name by which others can load it. A wheel's renamed copy is for that wheel alone.
    pub(super) fn public_soname(&self) -> BTreeSet<String> {
        let name =
            self.soname.filter(|&name| !self.lacks_soname_link && without_hash(name) == name);
        name.into_iter().map(str::to_owned).collect()
    }

    /// Whether a link with its SONAME has left its folder, while the library itself has not.
    pub(super) fn has_link_moved_in(&self, other: &Self) -> bool {
        let home = |part: &Self| folder_of(&part.path).rsplit('/').next().map(str::to_owned);
        home(self) == home(other)
            && !other.soname_folders.is_empty()
            && self.soname_folders.iter().any(|folder| !other.soname_folders.contains(folder))
    }

    /// Whether an export's users have their own copy. rocBLAS instantiates its templates for rocSOLVER.
    pub(super) fn is_made_on_use(&self, export: &str) -> bool {
        self.weak.contains(export) && !export.contains("rocblas_internal_")
    }

    /// Whether nothing outside asks for a kernel by its name, unless it is exported.
    pub(super) fn keeps_to_itself(&self, kernel: &str) -> bool {
        let is_static = kernel.starts_with("_ZL") || kernel.contains("_GLOBAL__N_");
        self.registers_kernels || self.is_tensile || is_static
    }

    pub(super) fn provides(&self, (name, version): Import<'_>) -> bool {
        match version {
            Some(version) => self.versioned.contains(&*format!("{name}@{version}")),
            None => self.exports.contains(name),
        }
    }

    pub(super) fn exports_lost_in(&self, other: &Self) -> Vec<String> {
        let names = &self.exports - &other.exports;
        let versions = self.versioned.difference(&other.versioned);
        let versions =
            versions.filter(|each| !names.contains(each.split('@').next().unwrap_or_default()));
        let lost: BTreeSet<_> = names.iter().chain(versions).collect();
        lost.into_iter().map(|&name| name.to_owned()).collect()
    }

    pub(super) fn targets_lost_in(&self, other: &Self) -> Vec<String> {
        let mut lost = targets_only_in(&self.code, &other.code);
        let has_code = |part: &Self, gpu: &str| {
            part.code.keys().any(|target| !devices(target).is_disjoint(&devices(gpu)))
        };
        let broken = other.unserved.iter().filter(|gpu| {
            !self.unserved.contains(gpu) && has_code(self, gpu) && has_code(other, gpu)
        });
        lost.extend(broken.cloned());
        lost.sort();
        lost
    }

    /// The name that a `DT_NEEDED` entry would hold.
    pub(super) fn link_name(&self) -> &str {
        self.soname.unwrap_or_else(|| self.path.rsplit('/').next().unwrap_or_default())
    }

    /// What it is called in any release and layout: `librocblas`, or `rocblas/library`.
    pub(super) fn name(&self) -> String {
        match self.kind {
            FileKind::DeviceCode => {
                let parts = lasting_parts(&self.path);
                parts[parts.len().saturating_sub(2)..].join("/")
            }
            _ => without_hash(self.link_name()).split('.').next().unwrap_or_default().to_owned(),
        }
    }
}

/// A name less the hashes that auditwheel adds, as in `libgfortran-040039e1-0352e75f.so.5`.
pub(super) fn without_hash(name: &str) -> String {
    let is_hash = |text: &str| text.len() == 8 && text.bytes().all(|c| c.is_ascii_hexdigit());
    let (mut stem, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
    while let Some((start, _)) = stem.rsplit_once('-').filter(|(_, end)| is_hash(end)) {
        stem = start;
    }
    format!("{stem}{rest}")
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

/// The parts of a path that are not version numbers.
fn lasting_parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !part.starts_with(|c: char| c.is_ascii_digit())).collect()
}

/// Tensile's files may lie in a subfolder for each processor.
fn kernel_folder(file: &str) -> &str {
    let folder = folder_of(file);
    let last = folder.rsplit('/').next().unwrap_or_default();
    if Processor::from_name(last).is_some() { folder_of(folder) } else { folder }
}

/// Clang names these after a hash of the compile command, so any rebuild may change them.
fn is_unit_marker(name: &str) -> bool {
    ["__hip_cuid_", "__hip_gpubin_handle_", "__hip_fatbin_"].iter().any(|s| name.starts_with(s))
}

/// The path of the part that a file is in.
pub(super) fn path_of(file: &FileReport) -> &str {
    if file.kind == FileKind::DeviceCode { kernel_folder(&file.path) } else { &file.path }
}

pub(super) fn parts(files: &[FileReport]) -> Vec<Part<'_>> {
    let names = |list| <&[String]>::into_iter(list).map(String::as_str);
    let mut parts: BTreeMap<&str, Part> = BTreeMap::new();
    for file in files.iter().filter(|file| file.kind != FileKind::Kpack) {
        let path = path_of(file);
        let part = parts.entry(path).or_insert_with(|| Part {
            path: path.to_owned(),
            kind: file.kind,
            soname: file.soname.as_deref(),
            needed: &file.needed,
            imports: imports(file),
            unserved: &file.unserved,
            weak: names(&file.weak_exports).collect(),
            lacks_soname_link: file.lacks_soname_link,
            soname_folders: &file.soname_folders,
            registers_kernels: file.registers_kernels,
            ..Part::default()
        });
        part.is_tensile |= is_kernel_file(file.path.rsplit('/').next().unwrap_or_default());
        if matches!(file.kind, FileKind::Library | FileKind::Object) {
            let exports = names(&file.exports).chain(names(&file.stubs));
            part.exports.extend(exports.filter(|name| !is_unit_marker(name)));
            part.stubs.extend(names(&file.stubs));
            let versioned = names(&file.versioned_exports);
            part.versioned.extend(versioned.filter(|name| !is_unit_marker(name)));
        }
        for code in &file.device_code {
            part.code.entry(&code.target).or_default().extend(names(&code.kernel_names));
        }
    }
    parts.into_values().collect()
}

/// Pairs by path, then by folder and name, then by name. Two installs of one library each are
/// paired whatever it is called.
pub(super) fn pair<'a>(old: &'a [Part], new: &'a [Part]) -> Vec<Pair<'a>> {
    let is_sole = |parts: &[Part], kind| parts.iter().filter(|part| part.kind == kind).count() == 1;
    let keys: [Likeness; 5] = [
        &|part| Some(part.path.clone()),
        &|part| Some(format!("{} {}", folder_of(&part.path), without_hash(part.link_name()))),
        &|part| Some(format!("{} {}", lasting_parts(folder_of(&part.path)).join("/"), part.name())),
        &|part| Some(part.name()),
        &|part| {
            (is_sole(old, part.kind) && is_sole(new, part.kind)).then(|| format!("{:?}", part.kind))
        },
    ];
    let mut pairs: Vec<Pair> = old.iter().map(|part| (Some(part), None)).collect();
    let mut unpaired: Vec<&Part> = new.iter().collect();
    for key in keys {
        let mut waiting: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for place in (0..old.len()).rev().filter(|&place| pairs[place].1.is_none()) {
            if let Some(key) = key(&old[place]) {
                waiting.entry(key).or_default().push(place);
            }
        }
        unpaired.retain(|&part| {
            let place = key(part).and_then(|key| waiting.get_mut(&key)?.pop());
            place.map(|place| pairs[place].1 = Some(part)).is_none()
        });
    }
    pairs.extend(unpaired.into_iter().map(|part| (None, Some(part))));
    pairs
}
