//! `gfxforge recipe check`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gfxforge_concretize::{Concretizer, Request};
use gfxforge_recipe::{AMDGPU_TARGET, Error, Recipe, Repository, Review};
use gfxforge_spec::Spec;
use serde_json::json;

use crate::cells::matrix::LoadedMatrix;
use crate::global::Global;
use crate::output::{self, Status};

pub(super) fn run(named: Vec<PathBuf>, global: &Global, is_json: bool) -> Result<Status> {
    if let Some(other) = named.iter().find(|folder| !folder.is_dir()) {
        bail!("{} is not a folder; name the folder that holds the recipes", other.display());
    }
    // The usual folders are read too, as the recipes under test may depend on theirs.
    let mut folders: Vec<PathBuf> = Vec::new();
    for folder in named.iter().chain(&global.recipe_folders()?) {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        folders.extend((!folders.contains(&folder)).then_some(folder));
    }
    let named: Vec<PathBuf> = named.iter().flat_map(|folder| folder.canonicalize()).collect();
    let is_checked = |folder: &Path| named.is_empty() || named.iter().any(|each| each == folder);
    let is_wanted = |recipe: &Recipe| recipe.file.path.parent().is_some_and(is_checked);

    let Review { repository, mut errors, mut warnings } = Review::new(&folders, is_wanted);
    let mut count = 0;
    if let Some(repository) = &repository {
        let recipes: Vec<_> = repository.recipes().filter(|recipe| is_wanted(recipe)).collect();
        count = recipes.len();
        if count == 0 {
            bail!("there is no recipe to check; `gfxforge recipe new PATH` drafts one");
        }
        for recipe in recipes.into_iter().filter(|recipe| recipe.build.is_some()) {
            check_defaults(repository, recipe, &mut errors, &mut warnings);
        }
        let matrices = folders.iter().filter(|f| is_checked(f)).map(|f| f.join("matrix.toml"));
        for file in matrices.filter(|file| file.exists()) {
            if let Err(error) = LoadedMatrix::load(global, repository, Some(&file), false) {
                errors.push(
                    error.downcast().unwrap_or_else(|other| Error::new(format!("{other:#}"))),
                );
            }
        }
    }

    let findings =
        errors.iter().map(|e| ("error", e)).chain(warnings.iter().map(|w| ("warning", w)));
    if is_json {
        let findings = findings.map(|(severity, Error { message, place, help, .. })| {
            let (file, line) = place.as_ref().map(|place| (&place.file.shown, place.line())).unzip();
            json!({ "severity": severity, "message": message, "file": file, "line": line, "help": help })
        });
        let findings: Vec<_> = findings.collect();
        output::print_json(&json!({ "format": 1, "recipes": count, "findings": findings }))?;
    } else {
        let text: String =
            findings.map(|(severity, error)| format!("{severity}: {error}\n\n")).collect();
        let read = if repository.is_some() { format!("recipes: {count}, ") } else { String::new() };
        output::print(&format!(
            "{text}{read}errors: {}, warnings: {}\n",
            errors.len(),
            warnings.len()
        ))?;
    }
    Ok(if errors.is_empty() { Status::Whole } else { Status::NotWhole })
}

/// Concretizes a package by itself, as on a machine with no GPU.
fn check_defaults(
    repository: &Repository,
    recipe: &Recipe,
    errors: &mut Vec<Error>,
    warnings: &mut Vec<Error>,
) {
    let request = Request { roots: vec![Spec::named(&recipe.name)], ..Request::default() };
    match Concretizer::new(repository, &[]).concretize(&request) {
        Ok(graph) => {
            let node = &graph.nodes[graph.roots[0]];
            for variant in recipe.variants.iter().filter(|variant| variant.name != AMDGPU_TARGET) {
                let value = node.variants.get(&variant.name).filter(|_| node.external.is_none());
                if value.is_some_and(|value| *value != variant.default) {
                    let message = format!("a rule moves `{}` from its default", variant.name);
                    let help = format!("with nothing asked for, this builds {node}");
                    warnings.push(variant.place.error(message).help(help));
                }
            }
        }
        Err(gfxforge_concretize::Error::Input(error)) => warnings.push(error),
        Err(failure) => errors.push(Error::new(failure)),
    }
}
