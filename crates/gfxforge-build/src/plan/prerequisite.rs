//! Finds what a recipe needs the machine to have.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gfxforge_recipe::Prerequisite;

use crate::error::refuse;
use crate::{Result, Toolchain};

/// An install that has all that was asked for.
#[derive(Debug)]
pub(crate) struct Found {
    pub name: String,
    /// The variable that tells a build of `root`.
    pub variable: String,
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
}

pub(super) fn find(wanted: &Prerequisite, package: &str, toolchain: &Toolchain) -> Result<Found> {
    let (name, variable) = (wanted.name.clone(), wanted.variable());
    let mut roots = Vec::new();
    if let Some(named) = env::var_os(&variable).filter(|value| !value.is_empty()) {
        roots.push(std::path::absolute(&named).unwrap_or(named.into()));
    } else {
        let own = &toolchain.facts.root;
        let listed = wanted.folders.iter().map(|folder| own.join(folder));
        let system = ["/usr/local", "/usr"].map(PathBuf::from);
        for root in [own.clone()].into_iter().chain(listed).chain(system) {
            if !roots.contains(&root) {
                roots.push(root);
            }
        }
    }

    let mut lacks = String::new();
    for root in roots {
        match files_in(&root, wanted) {
            Ok(files) => return Ok(Found { name, variable, root, files }),
            Err(file) => lacks += &format!("\n  {} has no {file}", root.display()),
        }
    }
    let advice = wanted.message.as_ref().map(|text| format!("\n{text}")).unwrap_or_default();
    refuse!(
        "not installed: {name}, which {package} needs{lacks}\n\
         if it is elsewhere, set {variable} to that folder{advice}"
    )
}

/// The wanted files, or the first that `root` lacks.
fn files_in(root: &Path, wanted: &Prerequisite) -> Result<Vec<PathBuf>, String> {
    let headers = wanted.headers.iter().map(|header| {
        let path = root.join("include").join(header);
        if path.is_file() { Ok(path) } else { Err(format!("include/{}", header.display())) }
    });
    let libraries = wanted.libraries.iter().map(|name| {
        let file = format!("lib{name}.so");
        library(root, &file).ok_or(format!("lib/{file}"))
    });
    headers.chain(libraries).collect()
}

/// A Python package has only the versioned name.
fn library(root: &Path, file: &str) -> Option<PathBuf> {
    let (multiarch, versioned) =
        (format!("lib/{}-linux-gnu", env::consts::ARCH), format!("{file}."));
    ["lib", "lib64", &multiarch].into_iter().find_map(|folder| {
        let entries = fs::read_dir(root.join(folder)).ok()?.flatten();
        let named = entries.filter(|entry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|name| name == file || name.starts_with(&versioned))
        });
        named.map(|entry| entry.path()).filter(|path| path.is_file()).min()
    })
}
