//! The things that are compared, and which old one stands against which new one.

use std::collections::{BTreeMap, BTreeSet};

use gfxforge_target::Processor;

use super::devices::{Code, devices, targets_only_in};
use crate::{FileKind, FileReport};

/// A library, a program, or the loose code objects of one folder. Tensile's file names change
/// with each release, so only a whole folder can be compared.
#[derive(Debug, Default)]
pub(super) struct Unit<'a> {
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
    pub code: Code<'a>,
}

/// A name, and the version that is asked of it.
pub(super) type Import<'a> = (&'a str, Option<&'a String>);

pub(super) fn imports(file: &FileReport) -> Vec<Import<'_>> {
    file.imports.iter().map(|name| (&**name, file.import_versions.get(name))).collect()
}

/// An old unit and its new counterpart. One of them may be absent.
pub(super) type Pair<'a> = (Option<&'a Unit<'a>>, Option<&'a Unit<'a>>);

/// Units that give the same text are paired.
type Likeness<'a> = &'a dyn Fn(&Unit) -> Option<String>;

impl<'a> Unit<'a> {
    pub(super) fn real_exports(&self) -> BTreeSet<&'a str> {
        &self.exports - &self.stubs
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
        let has_code = |unit: &Self, gpu: &str| {
            unit.code.keys().any(|target| !devices(target).is_disjoint(&devices(gpu)))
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
            _ => self.link_name().split('.').next().unwrap_or_default().to_owned(),
        }
    }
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

/// The path of the unit that a file is part of.
pub(super) fn path_of(file: &FileReport) -> &str {
    if file.kind == FileKind::DeviceCode { kernel_folder(&file.path) } else { &file.path }
}

pub(super) fn units(files: &[FileReport]) -> Vec<Unit<'_>> {
    let names = |list| <&[String]>::into_iter(list).map(String::as_str);
    let mut units: BTreeMap<&str, Unit> = BTreeMap::new();
    for file in files.iter().filter(|file| file.kind != FileKind::Kpack) {
        let path = path_of(file);
        let unit = units.entry(path).or_insert_with(|| Unit {
            path: path.to_owned(),
            kind: file.kind,
            soname: file.soname.as_deref(),
            needed: &file.needed,
            imports: imports(file),
            unserved: &file.unserved,
            ..Unit::default()
        });
        if matches!(file.kind, FileKind::Library | FileKind::Object) {
            let exports = names(&file.exports).chain(names(&file.stubs));
            unit.exports.extend(exports.filter(|name| !is_unit_marker(name)));
            unit.stubs.extend(names(&file.stubs));
            let versioned = names(&file.versioned_exports);
            unit.versioned.extend(versioned.filter(|name| !is_unit_marker(name)));
        }
        for code in &file.device_code {
            unit.code.entry(&code.target).or_default().extend(names(&code.kernel_names));
        }
    }
    units.into_values().collect()
}

/// Pairs by path, then by folder and name, then by name. Two installs of one library each are
/// paired whatever it is called.
pub(super) fn pair<'a>(old: &'a [Unit], new: &'a [Unit]) -> Vec<Pair<'a>> {
    let is_sole = |units: &[Unit], kind| units.iter().filter(|unit| unit.kind == kind).count() == 1;
    let keys: [Likeness; 4] = [
        &|unit| Some(unit.path.clone()),
        &|unit| Some(format!("{} {}", lasting_parts(folder_of(&unit.path)).join("/"), unit.name())),
        &|unit| Some(unit.name()),
        &|unit| {
            (is_sole(old, unit.kind) && is_sole(new, unit.kind)).then(|| format!("{:?}", unit.kind))
        },
    ];
    let mut pairs: Vec<Pair> = old.iter().map(|unit| (Some(unit), None)).collect();
    let mut unpaired: Vec<&Unit> = new.iter().collect();
    for key in keys {
        let mut waiting: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for place in (0..old.len()).rev().filter(|&place| pairs[place].1.is_none()) {
            if let Some(key) = key(&old[place]) {
                waiting.entry(key).or_default().push(place);
            }
        }
        unpaired.retain(|&unit| {
            let place = key(unit).and_then(|key| waiting.get_mut(&key)?.pop());
            place.map(|place| pairs[place].1 = Some(unit)).is_none()
        });
    }
    pairs.extend(unpaired.into_iter().map(|unit| (None, Some(unit))));
    pairs
}
