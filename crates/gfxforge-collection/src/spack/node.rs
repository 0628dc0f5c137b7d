//! One concrete package, as each of Spack's files records it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gfxforge_target::Target;
use serde::Deserialize;
use serde_json::Value;

use crate::member::Choices;

/// Each variant that names GPUs, and what its values lack of a target's name.
const GPU_VARIANTS: [(&str, &str); 2] = [("amdgpu_target", ""), ("cuda_arch", "sm_")];

#[derive(Deserialize, Clone)]
pub(super) struct Node {
    pub(super) name: String,
    #[serde(default)]
    pub(super) version: String,
    #[serde(default)]
    pub(super) hash: String,
    #[serde(default)]
    parameters: BTreeMap<String, Value>,
    #[serde(default)]
    pub(super) dependencies: Vec<Edge>,
    pub(super) external: Option<External>,
}

#[derive(Deserialize, Clone)]
pub(super) struct Edge {
    pub(super) name: String,
    pub(super) hash: String,
    #[serde(default)]
    parameters: EdgeParameters,
    /// Where Spack kept the types before 0.21.
    #[serde(default, rename = "type")]
    types: Vec<String>,
}

#[derive(Deserialize, Clone, Default)]
struct EdgeParameters {
    #[serde(default)]
    deptypes: Vec<String>,
}

#[derive(Deserialize, Clone)]
pub(super) struct External {
    pub(super) path: Option<PathBuf>,
}

impl Edge {
    pub(super) fn is_needed_to_run(&self) -> bool {
        let mut types = self.parameters.deptypes.iter().chain(&self.types);
        types.any(|kind| kind == "link" || kind == "run")
    }
}

impl Node {
    fn values(&self, variant: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match self.parameters.get(variant) {
            Some(Value::Array(values)) => values.iter().map(text).collect(),
            one => one.map(text).into_iter().collect(),
        }
    }

    /// The values of its GPU variants, less `none`.
    pub(super) fn gpu_names(&self) -> Vec<String> {
        let names = GPU_VARIANTS.iter().flat_map(|(variant, start)| {
            let values = self.values(variant).into_iter().filter(|value| value != "none");
            values.map(move |value| if value == "auto" { value } else { format!("{start}{value}") })
        });
        names.collect()
    }

    pub(super) fn is_auto(&self) -> bool {
        self.gpu_names().iter().any(|name| name == "auto")
    }

    pub(super) fn targets(&self) -> Result<Vec<Target>, String> {
        let names = self.gpu_names().into_iter().filter(|name| name != "auto");
        gfxforge_target::parse_list(names)
            .map_err(|cause| format!("the targets of {}: {cause}", self.name))
    }

    /// Whether it installs nothing by design, and only brings its dependencies.
    pub(super) fn is_bundle(&self) -> bool {
        self.values("build_system") == ["bundle"]
    }

    pub(super) fn choices(&self) -> Choices {
        let spell = |(name, value): (&String, &Value)| {
            let text = match value {
                Value::Bool(is_on) => format!("{}{name}", if *is_on { '+' } else { '~' }),
                _ => format!(
                    " {name}={}",
                    Some(self.values(name)).filter(|all| !all.is_empty())?.join(",")
                ),
            };
            // Switches come before settings in a spec.
            Some((format!("{}{name}", if value.is_boolean() { 1 } else { 2 }), text))
        };
        let version = ("0".to_owned(), format!("@{}", self.version));
        self.parameters.iter().filter_map(spell).chain([version]).collect()
    }

    /// Whether one of its `choices` is that of its GPUs.
    pub(super) fn is_choice_of_gpus(key: &str) -> bool {
        GPU_VARIANTS.iter().any(|(variant, _)| key.get(1..) == Some(variant))
    }
}
