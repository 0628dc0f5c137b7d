//! `gfxforge recipe check`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use gfxforge_recipe::{AMDGPU_TARGET, Contains, Error, Recipe, Review, Source, Template};
use serde_json::json;

use super::defaults::Defaults;
use crate::cells::matrix::LoadedMatrix;
use crate::draft::{Project, hip_code};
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
        let built = recipes.into_iter().filter(|recipe| recipe.build.is_some());
        let built: Vec<&Recipe> = built.map(|recipe| &**recipe).collect();
        let defaults = Defaults::check(repository, &built);
        errors.extend(defaults.errors.into_values());
        warnings.extend(defaults.warnings.into_values().flatten());
        warnings.extend(built.into_iter().filter_map(lacks_targets));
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

/// With no `amdgpu_target`, no HIP compiler is chosen and no device code is looked for.
fn lacks_targets(recipe: &Recipe) -> Option<Error> {
    let system = &recipe.build.as_ref().filter(|_| recipe.variant(AMDGPU_TARGET).is_none())?.system;
    let (top, subdir) = recipe.versions.iter().find_map(|release| match &release.source {
        Some(Source::Path { path, .. }) => Some((path, release.subdir.clone().unwrap_or_default())),
        _ => None,
    })?;
    let [in_all, in_any] =
        [false, true].map(|any| recipe.resolve(false, |when| any || when.is_any()));
    let text = |value: &Template| value.expand(|_| Err(())).ok();
    let defines = in_any.settings.defines.iter().map(|(name, value)| {
        let fixed = in_all
            .settings
            .defines
            .get(name)
            .and_then(text)
            .filter(|t| text(value).as_ref() == Some(t));
        (name.clone(), fixed.unwrap_or_else(|| "{varies}".to_owned()))
    });
    let code = hip_code(&Project { top, subdir: &subdir, defines: &defines.collect() }, system);
    let has_no_kernels = matches!(recipe.contains, Some(Contains::HostCode | Contains::Files));
    (code.has_kernels || (code.uses_hip && !has_no_kernels)).then(|| {
        let message =
            format!("{} uses HIP, and has no `{AMDGPU_TARGET}` for its GPU targets", recipe.name);
        let mut help = format!("add `[variants.{AMDGPU_TARGET}]` with `auto = [\"gfx90a\"]`");
        help += if code.has_kernels {
            ""
        } else {
            ", or `contains = \"host-code\"` if it has no kernels"
        };
        recipe.place.error(message).help(help)
    })
}
