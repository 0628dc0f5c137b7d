//! Where to look, beyond the promised files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use gfxforge_archive::Progress;

/// The surroundings in which promises are checked.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Folders to look in for libraries, after the given paths and before the system.
    pub search: Vec<PathBuf>,
    /// A folder that stands in for `/`.
    pub root: Option<PathBuf>,
    /// Folders that go where `LD_LIBRARY_PATH` would.
    pub library_path: Vec<PathBuf>,
    /// Folders that go where `ROCBLAS_TENSILE_LIBPATH` and its twins would.
    pub tensile_dir: Vec<PathBuf>,
    /// Globs for files and folders to leave out, matched against names and paths.
    pub exclude: Vec<String>,
    /// Globs that narrow the check of imports. With none, all are checked.
    pub symbols: Vec<String>,
    /// Globs for imports that the loading program supplies.
    pub allow_undefined: Vec<String>,
    /// `rocm`, `cuda` or globs: the libraries that the user's machine is to supply.
    pub assume: Vec<String>,
    /// How archives are opened.
    pub unpacking: Unpacking,
    /// What a collection knows of the place of one of its members.
    pub setting: Setting,
}

/// How archives and images are opened.
#[derive(Debug, Clone, Default)]
pub struct Unpacking {
    /// The names and platforms that the image must go by, where an archive has several.
    pub image: Vec<String>,
    /// Counts what has been read, for another thread to show.
    pub progress: Progress,
}

/// What a collection, such as a Spack tree or a folder of packages, knows of a member's place.
#[derive(Debug, Clone, Default)]
pub struct Setting {
    /// Folders as the files name them, each with the real folder that it is here.
    pub mounts: Vec<(PathBuf, PathBuf)>,
    /// The real folder that archives were unpacked into, which no link may leave.
    pub private: Option<PathBuf>,
    /// The libraries that the collection has, each with words that say where. A member that does
    /// not reach one there is not given the system's copy.
    pub shipped: Arc<BTreeMap<String, String>>,
    /// The prefixes outside the collection that the member is declared to use.
    pub externals: Vec<PathBuf>,
}

/// What to inspect, and in how much detail.
#[derive(Debug, Clone, Default)]
pub struct InspectOptions {
    /// How archives are opened.
    pub unpacking: Unpacking,
    /// Folders, files and archives.
    pub paths: Vec<PathBuf>,
    /// Globs for files and folders to leave out.
    pub exclude: Vec<String>,
    /// Fill in [`DeviceCode::kernel_names`](crate::DeviceCode::kernel_names).
    pub kernel_names: bool,
    /// Fill in each file's `exports` and `imports`.
    pub symbols: bool,
}
