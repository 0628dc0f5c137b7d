//! Finds the recipes for the packages that a project looks for.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gfxforge_recipe::{AMDGPU_TARGET, Contains, Recipe, Repository, Source, System};

use super::model::{Dependency, Draft};
use super::names::package_name;
use super::sources;

/// What the toolchain or the system supplies, and the modules of CMake that only find a program.
const NOT_PACKAGES: [&str; 36] = [
    "amd_comgr",
    "amddevicelibs",
    "amdhip64",
    "backtrace",
    "bison",
    "c",
    "cuda",
    "cudatoolkit",
    "dl",
    "doxygen",
    "flex",
    "gettext",
    "git",
    "hip",
    "hsa-runtime64",
    "iconv",
    "intl",
    "latex",
    "m",
    "omp",
    "openacc",
    "openmp",
    "patch",
    "perl",
    "pkgconfig",
    "pthread",
    "python",
    "python2",
    "python3",
    "pythoninterp",
    "pythonlibs",
    "rt",
    "sphinx",
    "subversion",
    "threads",
    "unixcommands",
];
/// How deep in a source or a prefix a package's CMake files are looked for.
const CONFIG_DEPTH: usize = 5;

/// Names that differ only in letter case and punctuation are one.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "")
}

/// Turns what `draft` wants into dependencies. `own` is the name of its package.
pub(super) fn resolve(draft: &mut Draft, own: &str, known: &Repository) {
    let by_name: BTreeMap<String, &str> =
        known.recipes().map(|r| (plain(&r.name), &*r.name)).collect();
    let by_config = LazyCell::new(|| configs(known));
    for (wanted, when) in std::mem::take(&mut draft.wanted) {
        let (name, key) = (package_name(&wanted), plain(&wanted));
        let is_own = [Some(own), draft.name.as_deref()].iter().flatten().any(|n| plain(n) == key);
        let stem = key.strip_prefix("lib").unwrap_or(&key);
        let spellings = [key.clone(), stem.to_owned(), format!("lib{key}"), format!("{key}cmake")];
        let found =
            known.name(&name).or_else(|| spellings.iter().find_map(|s| by_name.get(s)).copied());
        if is_own || (found.is_none() && NOT_PACKAGES.contains(&&*name)) {
            continue;
        }
        let found = found.or_else(|| by_config.get(&key).copied()).filter(|found| *found != own);
        let recipe = found.and_then(|name| known.get(name));
        let types = recipe.and_then(|recipe| types(draft, recipe));
        let name = found.map_or(name, str::to_owned);
        let packages = known.providers(&name).iter().chain([&name]);
        let has_targets =
            packages.filter_map(|p| known.get(p)).any(|r| r.variant(AMDGPU_TARGET).is_some());
        if draft.amd.is_none() && types.is_none() && has_targets {
            // It has targets only to pass them on.
            draft.amd = Some(String::new());
            draft.contains.get_or_insert(Contains::HostCode);
        }
        // Cargo builds what has no recipe, and Python may have it.
        if found.is_some() || !["cargo", "python"].contains(&draft.system) {
            draft.dependencies.insert(Dependency {
                lacks_recipe: found.is_none(),
                name,
                when,
                types,
            });
        }
    }
}

/// A package with no code and no headers can only serve the build.
fn types(draft: &Draft, recipe: &Recipe) -> Option<&'static str> {
    if recipe.build.as_ref().is_some_and(|build| matches!(build.system, System::Plain("python"))) {
        return Some(if draft.system == "python" { "[\"build\", \"run\"]" } else { "[\"build\"]" });
    }
    let has_headers = |folder: PathBuf| {
        let is_header = |end: &str| end.starts_with('h') && end != "html" || end == "cuh";
        let files = sources::files(&folder, usize::MAX).filter(|f| !sources::is_aside(&folder, f));
        files
            .into_iter()
            .any(|file| file.extension().and_then(|e| e.to_str()).is_some_and(is_header))
    };
    let is_tool = recipe.contains == Some(Contains::Files)
        && recipe.variant(AMDGPU_TARGET).is_none()
        && local_source(recipe).is_some_and(|folder| !has_headers(folder));
    is_tool.then_some("[\"build\"]")
}

fn local_source(recipe: &Recipe) -> Option<PathBuf> {
    recipe.versions.iter().find_map(|release| match &release.source {
        Some(Source::Path { path, .. }) => {
            Some(path.join(release.subdir.clone().unwrap_or_default()))
        }
        _ => None,
    })
}

/// The recipe whose source has `NAMEConfig.cmake`, or a template for it, for each name.
fn configs(known: &Repository) -> BTreeMap<String, &str> {
    let mut sources = BTreeMap::new();
    for recipe in known.recipes() {
        if let Some(folder) = local_source(recipe) {
            sources.entry(folder).or_insert(&*recipe.name);
        }
    }
    let mut found = BTreeMap::new();
    for (folder, recipe) in sources {
        let files =
            sources::files(&folder, CONFIG_DEPTH).filter(|f| !sources::is_aside(&folder, f));
        found.extend(files.filter_map(|file| config_name(&file)).map(|name| (name, recipe)));
    }
    found
}

fn config_name(file: &Path) -> Option<String> {
    let name = file.file_name()?.to_str()?.trim_end_matches(".in");
    name.strip_suffix("Config.cmake").or_else(|| name.strip_suffix("-config.cmake")).map(plain)
}
