//! Drafts a recipe from a Cargo package.

use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, MetadataCommand};

use super::model::{Draft, Project, Variant, quoted};
use super::names::package_name;

pub(super) fn draft(project: &Project<'_>) -> Result<Draft> {
    let manifest = project.folder().join("Cargo.toml");
    // In the project's folder, rustup would run whichever Cargo its `rust-toolchain.toml` names.
    let metadata =
        MetadataCommand::new().manifest_path(&manifest).no_deps().current_dir("/").exec();
    let metadata = metadata.with_context(|| format!("cannot read {}", manifest.display()))?;
    let package = metadata.packages.iter().find(|package| package.manifest_path == manifest);
    let package = package.with_context(|| {
        let members: Vec<&str> = metadata.packages.iter().map(|p| p.name.as_str()).collect();
        format!(
            "{} is a workspace; name the folder (or --subdir) of one member: {}",
            project.folder().display(),
            members.join(", ")
        )
    })?;

    let about = [
        ("description", &package.description),
        ("homepage", &package.homepage),
        ("license", &package.license),
    ];
    let mut draft = Draft {
        name: Some(package.name.to_string()),
        version: Some(package.version.to_string().replace('+', "-")),
        about: about.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))).collect(),
        workspace: Some(metadata.workspace_root.clone().into()),
        build: vec![("package", quoted(&package.name))],
        ..Draft::default()
    };
    for dependency in package.dependencies.iter().filter(|d| d.kind == DependencyKind::Normal) {
        // A `-sys` crate links the native library of its name; other crates are Cargo's to build.
        if let Some(library) = dependency.name.strip_suffix("-sys") {
            draft.want(library, "");
        }
    }
    draft.look_for_hip(project, &project.text(&["build.rs"]));
    let defaults = package.features.get("default").cloned().unwrap_or_default();
    for feature in package.features.keys().filter(|feature| *feature != "default") {
        let names = [package_name(feature), package_name(feature)];
        let variant = draft.add_variant_as(names, Variant::switch(defaults.contains(feature), ""));
        draft.add_item(&format!("+{variant}"), "features", feature);
    }
    if !defaults.is_empty() && defaults.iter().all(|each| package.features.contains_key(each)) {
        draft.build.push(("default_features", "false".to_owned()));
    }
    Ok(draft)
}
