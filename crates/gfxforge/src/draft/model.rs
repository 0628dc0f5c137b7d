//! What was learnt of a project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gfxforge_recipe::{AMDGPU_TARGET, BACKEND, CUDA_ARCH, Contains};
use gfxforge_spec::RESERVED_KEYS;

use super::names::{package_name, short_name};
use super::sources::{self, Code};

const HIP_WORDS: [&str; 6] = ["hip", "hipcc", "xhip", "amdclang", "lamdhip64", "amdhip64"];

/// A project on this machine.
pub(crate) struct Project<'a> {
    /// The top of its source.
    pub top: &'a Path,
    /// Where it is in there.
    pub subdir: &'a Path,
    /// The `-D` values that it will be given.
    pub defines: &'a BTreeMap<String, String>,
}

/// Each condition is the text of a spec, and empty for what always holds.
#[derive(Default)]
pub(crate) struct Draft {
    /// The project's own.
    pub name: Option<String>,
    pub version: Option<String>,
    /// `description`, `homepage` and `license`.
    pub about: Vec<(&'static str, String)>,
    /// The top of the source, if it is above the folder that was named.
    pub workspace: Option<PathBuf>,
    pub contains: Option<Contains>,
    /// The builds that are for AMD's GPUs, if any are.
    pub amd: Option<String>,
    /// The same for NVIDIA's.
    pub cuda: Option<String>,
    pub variants: BTreeMap<String, Variant>,
    /// The packages that it looks for, as it spells them, and when.
    pub wanted: BTreeSet<(String, String)>,
    pub dependencies: BTreeSet<Dependency>,
    /// What FetchContent is asked for, and when.
    pub downloads: BTreeSet<(String, String)>,
    pub system: &'static str,
    /// The other keys of `[build]`, with their values as TOML.
    pub build: Vec<(&'static str, String)>,
    /// What the build is handed, by condition.
    pub cases: BTreeMap<String, Case>,
    /// What the user must look into.
    pub remarks: Vec<String>,
}

pub(crate) struct Variant {
    /// As TOML.
    pub default: String,
    /// Empty for a bool.
    pub values: Vec<String>,
    pub description: String,
    pub when: String,
    pub is_for_this_cpu: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Dependency {
    /// With no recipe, it is only suggested.
    pub lacks_recipe: bool,
    pub name: String,
    pub when: String,
    /// As TOML, unless they are the usual ones.
    pub types: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct Case {
    pub defines: BTreeMap<String, String>,
    /// Keys such as `features`, with their items.
    pub lists: BTreeMap<&'static str, Vec<String>>,
}

/// A TOML string. JSON's escapes are all TOML's too, which has one more.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

impl Project<'_> {
    pub(super) fn folder(&self) -> PathBuf {
        self.top.join(self.subdir).components().collect()
    }

    /// The text of the first of these files that it has.
    pub(super) fn text(&self, names: &[&str]) -> String {
        names.iter().find_map(|name| sources::read(&self.folder().join(name))).unwrap_or_default()
    }
}

impl Variant {
    pub(super) fn switch(default: bool, description: &str) -> Self {
        let (default, description) = (default.to_string(), description.to_owned());
        Self {
            default,
            values: Vec::new(),
            description,
            when: String::new(),
            is_for_this_cpu: false,
        }
    }
}

impl Draft {
    /// Adds a variant with the shortest free name that `option` gives, and returns the name.
    pub(super) fn add_variant(&mut self, option: &str, variant: Variant) -> String {
        let short = short_name(option, self.name.as_deref().unwrap_or_default());
        self.add_variant_as([short, package_name(option)], variant)
    }

    pub(super) fn add_variant_as(&mut self, names: [String; 2], variant: Variant) -> String {
        let is_free = |name: &String| {
            let mut special = [AMDGPU_TARGET, CUDA_ARCH, BACKEND].iter().chain(&RESERVED_KEYS);
            !special.any(|key| key == name) && !self.variants.contains_key(name)
        };
        let numbered = (2..).map(|number| format!("{:.56}_{number}", names[1]));
        let name = names.iter().cloned().chain(numbered).find(is_free).unwrap_or_default();
        self.variants.insert(name.clone(), variant);
        name
    }

    /// For a build file that is not followed: HIP is used if both it and the sources say so.
    pub(super) fn look_for_hip(&mut self, project: &Project<'_>, build_file: &str) {
        let lower = build_file.to_lowercase();
        let mut words = lower.split(|c: char| !c.is_ascii_alphanumeric());
        let is_named =
            words.any(|word| HIP_WORDS.contains(&word)) || lower.contains("--offload-arch");
        let code = if is_named { Code::of_tree(&project.folder()) } else { Code::default() };
        if code.uses_hip || code.has_kernels {
            self.amd.get_or_insert_default();
            self.contains =
                Some(if code.has_kernels { Contains::DeviceCode } else { Contains::HostCode });
        }
    }

    /// Ties the AMD targets to the switch that turns HIP on, if there is one.
    pub(super) fn tie_hip_to_switch(&mut self) {
        let variants = &self.variants;
        let is_switch = |name: &&str| variants.get(*name).is_some_and(|v| v.values.is_empty());
        if let (Some(when), Some(name)) =
            (&mut self.amd, ["hip", "rocm"].into_iter().find(is_switch))
        {
            *when = format!("+{name}");
        }
    }

    pub(super) fn want(&mut self, package: &str, when: &str) {
        self.wanted.insert((package.to_owned(), when.to_owned()));
    }

    pub(super) fn define(&mut self, when: &str, name: &str, value: &str) {
        self.cases.entry(when.to_owned()).or_default().defines.insert(name.into(), value.into());
    }

    pub(super) fn add_item(&mut self, when: &str, key: &'static str, item: &str) {
        let case = self.cases.entry(when.to_owned()).or_default();
        case.lists.entry(key).or_default().push(item.to_owned());
    }
}
