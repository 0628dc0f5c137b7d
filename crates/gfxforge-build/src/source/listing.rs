//! Which files of a folder are its sources.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use gfxforge_store::At;
use walkdir::WalkDir;

use crate::Result;

const CACHE_TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";
const CMAKE_CACHE: &str = "CMakeCache.txt";
const CMAKE_FILES: &str = "CMakeFiles";
/// What CMake, Make, Ninja and compilers leave in a build folder, by the end of its name.
const OUTPUT_ENDINGS: [&str; 12] = [
    ".a",
    ".co",
    ".hsaco",
    ".log",
    ".ninja",
    ".ninja_deps",
    ".ninja_log",
    ".o",
    ".so",
    "CTestTestfile.cmake",
    "compile_commands.json",
    "install_manifest.txt",
];

/// Lists the files and empty folders at or under `path`, less version control, build outputs and
/// `left_out`.
pub(crate) fn list(path: &Path, left_out: &[PathBuf], found: &mut Vec<PathBuf>) -> Result<()> {
    descend(path, left_out, &mut Vec::new(), found)
}

fn descend(
    path: &Path,
    left_out: &[PathBuf],
    above: &mut Vec<PathBuf>,
    found: &mut Vec<PathBuf>,
) -> Result<()> {
    let real = path.is_dir().then(|| path.canonicalize()).transpose().at("resolve", path)?;
    let Some(real) = real.filter(|real| !above.iter().any(|seen| seen.starts_with(real))) else {
        // Sockets and pipes are not sources.
        if path.is_file() || path.is_symlink() {
            found.push(path.to_owned());
        }
        return Ok(());
    };
    let is_cache =
        || fs::read(path.join("CACHEDIR.TAG")).is_ok_and(|tag| tag.starts_with(CACHE_TAG));
    let was_configured = path.join(CMAKE_FILES).is_dir();
    if !above.is_empty() && (is_cache() || is_build_folder(path)) {
        return Ok(());
    }
    let entries: Vec<_> = fs::read_dir(path).and_then(Iterator::collect).at("list", path)?;
    if entries.is_empty() && !above.is_empty() {
        found.push(path.to_owned());
    }
    above.push(real);
    for entry in entries {
        let child = entry.path();
        if child.ends_with(".git")
            || left_out.contains(&child)
            || was_configured && is_cmakes_own(&child)
        {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_file()) {
            found.push(child);
        } else {
            descend(&child, left_out, above, found)?;
        }
    }
    above.pop();
    Ok(())
}

/// What CMake leaves in a folder of sources that it was run in.
fn is_cmakes_own(path: &Path) -> bool {
    [CMAKE_CACHE, CMAKE_FILES, "cmake_install.cmake"].iter().any(|name| path.ends_with(name))
        || path.ends_with("Makefile")
            && fs::read(path).is_ok_and(|text| text.starts_with(b"# CMAKE generated"))
}

/// Whether CMake built in this folder, and nothing suggests that it was ever used for more.
/// To keep a build folder costs time, and to drop a source gives a wrong build.
fn is_build_folder(folder: &Path) -> bool {
    if !folder.join(CMAKE_CACHE).is_file() || folder.join("CMakeLists.txt").exists() {
        return false;
    }
    let born = |path: &Path| path.symlink_metadata().and_then(|metadata| metadata.created()).ok();
    let was_configured = folder.join(CMAKE_FILES).is_dir();
    let configured = born(&folder.join(CMAKE_FILES));
    // Elsewhere, a library or a code object may well be a source.
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_named_so = name.split(|c: char| !c.is_alphabetic()).any(|word| word == "build");
    let products = fs::read_to_string(folder.join(CMAKE_FILES).join("Makefile.cmake"));
    let products = products.unwrap_or_default();
    let is_product = |path: &Path| {
        let name = path.strip_prefix(folder).unwrap_or(path).display();
        products
            .split_once("CMAKE_MAKEFILE_PRODUCTS")
            .is_some_and(|(_, list)| list.contains(&format!("\"{name}\"")))
    };
    let is_source = |path: &Path| {
        !was_configured
            || born(path).zip(configured).is_some_and(|(born, configured)| born < configured)
            || !(is_cmakes_own(path) || is_product(path) || is_named_so && is_output(path))
    };
    let is_other = |path: &Path| {
        let is_fetched = was_configured && is_named_so && path == folder.join("_deps");
        !(is_fetched
            || [CMAKE_CACHE, CMAKE_FILES, ".cmake/api"].iter().any(|own| path.ends_with(own)))
    };
    let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| is_other(entry.path()));
    !entries.flatten().any(|entry| !entry.file_type().is_dir() && is_source(entry.path()))
}

fn is_output(path: &Path) -> bool {
    let mut start = [0; 4];
    let mut is_elf = || {
        let read = fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && start == *b"\x7fELF"
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    OUTPUT_ENDINGS.iter().any(|ending| name.ends_with(ending)) || path.is_file() && is_elf()
}
