//! The text of a drafted site file.

use gfxforge_recipe::{AMDGPU_TARGET, Repository};

use super::install::{Install, Package};
use crate::draft::quoted;

/// An external states only the variants that its recipe in `known` has, if it has one.
pub(super) fn render(install: &Install, known: &Repository) -> String {
    let mut text = "format = 1\n".to_owned();
    if let Some((name, path)) = &install.compiler {
        let compiler = quoted(&path.to_string_lossy());
        text += &format!("\n[[toolchain]]\nname = \"{name}\"\ncompiler = {compiler}\n");
        let variables = gfxforge_build::loaded_variables(path);
        if !variables.is_empty() {
            text += "\n[toolchain.env]\n";
            text.extend(
                variables.iter().map(|(name, value)| format!("{name} = {}\n", quoted(value))),
            );
        }
    }
    if install.is_release_of_hip && !install.packages.is_empty() {
        text += "\n# This install does not state its release, so these versions are HIP's. Check them.\n";
    }
    let prefix = quoted(&install.root.to_string_lossy());
    for package in &install.packages {
        let spec = format!("{}@{}{}", package.name, install.release, variants(package, known));
        text += &format!("\n[[external]]\nspec = {}\nprefix = {prefix}\n", quoted(&spec));
    }
    text
}

fn variants(package: &Package, known: &Repository) -> String {
    let has = |name| known.get(package.name).is_none_or(|recipe| recipe.variant(name).is_some());
    let mut text = String::new();
    if let Some(is_on) = package.tensile.filter(|_| has("tensile")) {
        text += if is_on { "+tensile" } else { "~tensile" };
    }
    if !package.targets.is_empty() && has(AMDGPU_TARGET) {
        let targets = Vec::from_iter(package.targets.iter().cloned()).join(",");
        text += &format!(" {AMDGPU_TARGET}={targets}");
    }
    text
}
