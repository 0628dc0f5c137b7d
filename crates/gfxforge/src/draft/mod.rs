//! Reads a project and drafts its recipe. Nothing of the project is run.

mod autotools;
mod calls;
mod cargo;
mod cmake;
mod make;
mod meson;
mod model;
mod names;
mod packages;
mod python;
mod render;
mod sources;
mod version;

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use gfxforge_recipe::{Contains, Repository, System};

pub(crate) use self::model::{Draft, Project, quoted};
pub(crate) use self::render::sentence;
pub(crate) use self::sources::Code;

/// A build system, the files of which any one shows it, and what reads them.
type Reader = (&'static str, &'static [&'static str], fn(&Project<'_>) -> Result<Draft>);

/// A project that has the files of several is taken for the first.
const READERS: [Reader; 6] = [
    ("cmake", &["CMakeLists.txt"], cmake::draft),
    ("cargo", &["Cargo.toml"], cargo::draft),
    ("meson", &["meson.build"], meson::draft),
    ("autotools", &["configure.ac", "configure.in", "configure"], autotools::draft),
    ("python", &["pyproject.toml", "setup.py"], python::draft),
    ("make", &make::FILES, make::draft),
];

/// What is known of a project apart from its files.
pub(crate) struct Hints<'a> {
    pub name: Option<&'a str>,
    pub system: Option<&'a str>,
    /// The name of its folder, archive or repository, and then its tags.
    pub labels: &'a [String],
}

pub(crate) fn systems() -> [&'static str; READERS.len()] {
    READERS.map(|(system, ..)| system)
}

/// The package's name and its draft; `None` if the project has no build file that is known.
pub(crate) fn draft(
    project: &Project<'_>,
    hints: &Hints<'_>,
    known: &Repository,
) -> Result<Option<(String, Draft)>> {
    let is_there = |file: &&str| project.folder().join(file).is_file();
    let mut readers =
        READERS.iter().filter(|(system, ..)| hints.system.is_none_or(|s| s == *system));
    let Some((system, _, read)) = readers.find(|(_, files, _)| files.iter().any(is_there)) else {
        return Ok(None);
    };
    if *system != "cmake" && !project.defines.is_empty() {
        bail!("-D is for CMake, and this project is built by {system}; edit the draft instead");
    }
    let mut draft = Draft { system, ..read(project)? };
    if draft.contains.is_none() && draft.amd.is_none() {
        draft.contains = Some(Contains::HostCode);
    }
    let mut releases = hints.labels.iter().map(|label| names::split_release(label));
    let labelled = releases.clone().map(|(name, _)| name).find(|name| !name.is_empty());
    let own = draft.name.as_deref().or(labelled).unwrap_or_default();
    let name = names::package_name(hints.name.unwrap_or(own));
    let version = draft.version.take().or_else(|| version::find(project, own));
    draft.version = version.or_else(|| releases.find_map(|(_, version)| version));
    packages::resolve(&mut draft, &name, known);
    Ok(Some((name, draft)))
}

/// The files that `draft` looks for.
pub(crate) fn build_files(system: Option<&str>) -> Vec<&'static str> {
    let readers = READERS.iter().filter(|(name, ..)| system.is_none_or(|wanted| wanted == *name));
    readers.filter_map(|(_, files, _)| files.last().copied()).collect()
}

/// What a project may do with HIP. A define that has a brace in it may have any value.
pub(crate) fn hip_code(project: &Project<'_>, system: &System) -> Code {
    let read = match system {
        System::Cmake(_) => return cmake::hip_code(project),
        System::Cargo(_) => return Code::default(),
        System::Plain(name) => READERS.iter().find(|(system, ..)| system == name),
    };
    let drafted = read.map_or(make::draft as fn(&Project<'_>) -> _, |(.., read)| *read)(project);
    // Which of its sources are compiled is not known.
    Code { uses_hip: drafted.is_ok_and(|draft| draft.amd.is_some()), has_kernels: false }
}

/// Saves a draft, and never over a file that exists.
pub(crate) fn write_new(file: &Path, text: &str) -> Result<()> {
    (file.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::File::create_new(file)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {} (--print only shows the draft)", file.display()))
}
