//! The results of `verify` and `inspect`, shaped as their JSON is.

use std::collections::BTreeMap;

use gfxforge_target::Target;
use serde::{Deserialize, Serialize};

use crate::Finding;

/// The version of the JSON reports.
pub const FORMAT: u32 = 1;

/// Refuses a report or waiver file that a later release wrote.
pub fn check_format(found: u64) -> Result<(), String> {
    if found == u64::from(FORMAT) {
        return Ok(());
    }
    let advice = if found > FORMAT.into() { "; use a newer gfxforge" } else { "" };
    Err(format!("it has format {found}, and this gfxforge reads {FORMAT}{advice}"))
}

/// Whether an install is whole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Everything was checked, and there is no error.
    Complete,
    /// There is an error.
    Incomplete,
    /// There is no error, but something could not be checked.
    #[default]
    Unchecked,
}

impl Verdict {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Incomplete => "incomplete",
            Self::Unchecked => "unchecked",
        }
    }
}

/// What `verify` found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    /// [`FORMAT`].
    pub format: u32,
    /// Whether the install is whole.
    pub verdict: Verdict,
    /// The requested targets.
    pub targets: Vec<Target>,
    /// The grid's columns: the requested GPUs, or with none every GPU that some file has code for.
    pub gpus: Vec<Target>,
    /// Those of `gpus` that the whole install serves.
    pub served: Vec<Target>,
    /// The oldest HIP release on which it can run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_hip: Option<HipNeed>,
    /// The assumed libraries that it takes from the user's machine, sorted.
    pub needs: Vec<String>,
    /// The releases of ROCm that have those and can load its code, as in `6.0 to 6.4`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_rocm: Option<String>,
    /// The builds of one library for several releases or makers, of which a program loads one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Alternative>,
    /// A row for each library or folder that holds or loads device code.
    pub grid: Vec<GridRow>,
    /// How much was looked at.
    pub checked: Checked,
    /// The imports of each requested consumer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub consumers: Vec<ConsumerReport>,
    /// Each real file once, sorted by path.
    pub files: Vec<FileReport>,
    /// What is wrong, errors first.
    pub findings: Vec<Finding>,
    /// The findings that a waiver accepts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived: Vec<Waived>,
}

/// The oldest HIP release on which an install can run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HipNeed {
    /// Such as `6.3`.
    pub release: String,
    /// What no older release has, such as a GPU or a format.
    pub reason: String,
}

/// One of several builds of a library.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alternative {
    /// Its path.
    pub file: String,
    /// False if it is for the GPUs of a maker that was not asked about.
    pub judged: bool,
    /// The releases of ROCm that have the assumed libraries that it needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs_rocm: Option<String>,
}

/// A finding that a waiver accepts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waived {
    /// The finding, as it would have been reported.
    #[serde(flatten)]
    pub finding: Finding,
    /// The waiver's reason.
    pub reason: String,
}

/// What `inspect` found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// [`FORMAT`].
    pub format: u32,
    /// Each real file once, sorted by path.
    pub files: Vec<FileReport>,
    /// All device code, by target.
    #[serde(default)]
    pub sizes: Vec<TargetTotal>,
    /// A sentence for each archive that was not opened.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passed_over: Vec<String>,
}

/// All the code that some files have for one target.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetTotal {
    /// What the code itself says.
    pub target: String,
    /// The files that have any.
    pub files: usize,
    /// Its kernels.
    pub kernels: usize,
    /// Its size, after decompression.
    pub bytes: u64,
}

/// How one library, with its kernel files and all that it loads, serves each GPU.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct GridRow {
    /// The library, or a folder of loose code objects.
    pub file: String,
    /// A cell for each of the report's `gpus`.
    pub cells: Vec<Coverage>,
    /// The GPUs that it was not built for, and that nobody asks of it. Every other cell short of
    /// [`Coverage::Full`] has a finding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unasked: Vec<Target>,
    /// Whether it lies outside the given paths, and is only loaded by something there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outside: bool,
}

/// How well a GPU is served. Sorts best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coverage {
    /// In full.
    Full,
    /// In its default mode, with a `partial-target` or `missing-kernel` warning.
    Partial,
    /// Part of the code could not be read.
    Unchecked,
    /// The library's own code is whole, but it cannot be loaded, or one that it loads is not whole.
    Blocked,
    /// Code or kernel files are missing.
    Missing,
}

/// How much `verify` looked at.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checked {
    /// Host libraries and programs.
    pub binaries: usize,
    /// Static archives and object files of a package that promises code.
    pub archives: usize,
    /// The files of a package that promises only files.
    pub plain_files: usize,
    /// Imports that were looked up.
    pub imports: usize,
    /// Those that resolved.
    pub imports_resolved: usize,
    /// Symbols that the contracts require.
    pub required: usize,
    /// Those that are exported and real.
    pub required_found: usize,
    /// Code objects, embedded and loose.
    pub code_objects: usize,
    /// Kernel registrations in host code.
    pub registered_kernels: usize,
    /// Tensile solutions that were followed to their kernel, summed over targets.
    pub solutions: usize,
}

/// The matching imports of one consumer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsumerReport {
    /// The consumer's name.
    pub name: String,
    /// Each symbol once, sorted.
    pub imports: Vec<ConsumerImport>,
}

/// A symbol that a consumer imports.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConsumerImport {
    /// The mangled name.
    pub symbol: String,
    /// The provider's library that really defines it. `None` if any file gets it otherwise.
    pub library: Option<String>,
}

/// What a file is, going by its content.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileKind {
    /// A shared library.
    Library,
    /// An executable.
    Program,
    /// An object file or static archive.
    Object,
    /// A loose code object, cubin or bundle.
    DeviceCode,
    /// An archive of a split library's device code.
    Kpack,
    /// A file that could not be read far enough to tell.
    #[default]
    Unknown,
}

/// What is inside one file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileReport {
    /// The path below the given folder or inside the archive. With several folders, it starts
    /// with the folder's name.
    pub path: String,
    /// What it is.
    pub kind: FileKind,
    /// Its size.
    pub bytes: u64,
    /// Its `DT_SONAME`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub soname: Option<String>,
    /// Its `DT_NEEDED` entries, in order.
    pub needed: Vec<String>,
    /// Its `DT_RUNPATH` entries, or else those of `DT_RPATH`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runpath: Vec<String>,
    /// Its device code, by target. For a split library, what its archives hold for it.
    pub device_code: Vec<DeviceCode>,
    /// On request, the names that it exports, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exports: Vec<String>,
    /// On request, the exports that only return a constant failure status, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stubs: Vec<String>,
    /// On request, the names that it imports and cannot do without, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<String>,
    /// What is damaged or not understood in it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    /// With `exports`, each definition that has a version, as `name@version`.
    #[serde(skip)]
    pub versioned_exports: Vec<String>,
    /// With `imports`, the version that each asks for, if any.
    #[serde(skip)]
    pub import_versions: BTreeMap<String, String>,
    /// For `diff`, the GPUs for which it lacks code or kernel files.
    #[serde(skip)]
    pub unserved: Vec<String>,
    /// With `exports`, the C++ template instances and inline functions among them.
    #[serde(skip)]
    pub weak_exports: Vec<String>,
    /// Whether its host code registers its kernels, so that nobody looks them up by name.
    #[serde(skip)]
    pub registers_kernels: bool,
    /// Whether no file or link has its SONAME as a name, so that the loader cannot find it.
    #[serde(skip)]
    pub lacks_soname_link: bool,
    /// The folders in which it is found by its SONAME, each as a path from its own.
    #[serde(skip)]
    pub soname_folders: Vec<String>,
}

/// A file's code for one target.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct DeviceCode {
    /// What the code itself says: `gfx90a:xnack-`, `sm_90`, or `compute_90` for PTX.
    pub target: String,
    /// The bundles that have code for it. A loose code object counts as one.
    pub bundles: usize,
    /// Its kernels, summed over the bundles.
    pub kernels: usize,
    /// The size of its code objects, after decompression.
    pub bytes: u64,
    /// On request, its kernels' names, sorted and each once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kernel_names: Vec<String>,
}
