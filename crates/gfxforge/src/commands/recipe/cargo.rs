//! Drafts a recipe from a Cargo package.

use std::path::Path;

use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, MetadataCommand};
use gfxforge_recipe::{AMDGPU_TARGET, Repository};

use super::draft::{Draft, Switch, quoted};

pub(super) fn draft(project: &Path, known: &Repository) -> Result<Draft> {
    let manifest = project.join("Cargo.toml");
    let metadata = MetadataCommand::new().manifest_path(&manifest).no_deps().exec();
    let metadata = metadata.with_context(|| format!("cannot read {}", manifest.display()))?;
    let package = metadata.packages.iter().find(|package| package.manifest_path == manifest);
    let package = package.with_context(|| {
        let members: Vec<&str> = metadata.packages.iter().map(|p| p.name.as_str()).collect();
        format!(
            "{} is a workspace; name the folder of one member: {}",
            project.display(),
            members.join(", ")
        )
    })?;

    let about = [
        ("description", &package.description),
        ("homepage", &package.homepage),
        ("license", &package.license),
    ];
    let mut draft = Draft {
        name: package.name.to_string(),
        version: Some(package.version.to_string().replace('+', "-")),
        about: about.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect(),
        source: metadata.workspace_root.clone().into(),
        build: vec![("system", quoted("cargo")), ("package", quoted(&package.name))],
        ..Draft::default()
    };
    for dependency in package.dependencies.iter().filter(|d| d.kind == DependencyKind::Normal) {
        // A `-sys` crate links the native library of its name; other crates are Cargo's to build.
        let Some(library) = dependency.name.strip_suffix("-sys") else { continue };
        if known.has(library) {
            draft.dependencies.insert(library.to_owned());
        }
    }
    let mut recipes = draft.dependencies.iter().filter_map(|name| known.get(name));
    draft.has_amd_code = recipes.any(|recipe| recipe.variant(AMDGPU_TARGET).is_some());

    let defaults = package.features.get("default").cloned().unwrap_or_default();
    let mut unmapped = defaults.clone();
    for feature in package.features.keys().filter(|feature| *feature != "default") {
        let switch = Switch { default: defaults.contains(feature), description: None };
        if let Some(variant) = draft.add_switch(feature, switch) {
            unmapped.retain(|other| other != feature);
            let feature = quoted(feature);
            draft.build_tables +=
                &format!("\n[[build.case]]\nwhen = \"+{variant}\"\nfeatures = [{feature}]\n");
        }
    }
    if !defaults.is_empty() && unmapped.is_empty() {
        draft.build.push(("default_features", "false".to_owned()));
    }
    Ok(draft)
}
