//! What was learnt of a project, and the recipe that says it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH};
use gfxforge_spec::{RESERVED_KEYS, Version};

#[derive(Default)]
pub(super) struct Draft {
    pub name: String,
    pub version: Option<String>,
    /// `description`, `homepage` and `license`.
    pub about: Vec<(&'static str, String)>,
    pub source: PathBuf,
    pub has_amd_code: bool,
    pub has_cuda_code: bool,
    /// The packages that it needs and that have recipes.
    pub dependencies: BTreeSet<String>,
    /// Those that have none.
    pub unknown_dependencies: BTreeSet<String>,
    pub switches: BTreeMap<String, Switch>,
    /// The keys of `[build]`.
    pub build: Vec<(&'static str, String)>,
    /// The tables under `[build]`.
    pub build_tables: String,
}

/// A bool variant.
pub(super) struct Switch {
    pub default: bool,
    pub description: Option<String>,
}

/// A TOML string. JSON's escapes are all TOML's too.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn package_name(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase();
    if name.is_empty() { "project".to_owned() } else { name }
}

impl Draft {
    /// Adds a variant named after `option`, unless the name is taken; gives the name.
    pub(super) fn add_switch(&mut self, option: &str, switch: Switch) -> Option<String> {
        let name = package_name(option);
        let is_special = [AMDGPU_TARGET, CUDA_ARCH, BACKEND]
            .iter()
            .chain(&RESERVED_KEYS)
            .any(|key| *key == name);
        (!is_special && !self.switches.contains_key(&name)).then(|| {
            self.switches.insert(name.clone(), switch);
            name
        })
    }

    /// The text of a recipe that is to stand in `folder`.
    pub(super) fn render(&self, folder: &Path) -> String {
        let mut text = format!("format = 1\nname = {}\n", quoted(&self.name));
        text.extend(self.about.iter().map(|(key, value)| format!("{key} = {}\n", quoted(value))));
        let target_list = match (self.has_amd_code, self.has_cuda_code) {
            (true, _) => Some((AMDGPU_TARGET, "auto = [\"gfx90a\"] # on a machine with no GPU")),
            (false, true) => Some((CUDA_ARCH, "default = [\"90\"]")),
            (false, false) => None,
        };
        text.extend(target_list.map(|(name, _)| format!("forward = [\"{name}\"]\n")));

        let version = self.version.as_deref().filter(|text| text.parse::<Version>().is_ok());
        let path = gfxforge_store::relative_path(folder, &self.source);
        let path = quoted(&if path == Path::new("") { ".".into() } else { path.to_string_lossy() });
        text += &format!(
            "\n[[version]]\nnumber = \"{}\"\npath = {path}\n",
            version.unwrap_or("develop")
        );

        text.extend(target_list.map(|(name, default)| format!("\n[variants.{name}]\n{default}\n")));
        for (name, Switch { default, description }) in &self.switches {
            text += &format!("\n[variants.{name}]\ndefault = {default}\n");
            text.extend(description.iter().map(|text| format!("description = {}\n", quoted(text))));
        }
        for name in self.dependencies.iter().filter(|name| **name != self.name) {
            text += &format!("\n[[dependency]]\nspec = \"{name}\"\n");
        }
        for name in &self.unknown_dependencies {
            text += &format!("\n# The project looks for {name}, which has no recipe yet.\n");
            text += &format!("# [[dependency]]\n# spec = \"{name}\"\n");
        }
        text += "\n[build]\n";
        text.extend(self.build.iter().map(|(key, value)| format!("{key} = {value}\n")));
        text + &self.build_tables
            + "\n# The symbols that this package must export, and really implement.\n\
               # [[contract]]\n# symbols = [\"*gemm*\"]\n"
    }
}
