//! Specs that parse, but seldom mean what their writer meant.

use crate::{Setting, Spec, Value};

/// The advice for a value that ran on into a flag or a dependency, such as `gfx90a~tensile`.
pub fn swallowed_sigil_hint(key: &str, value: &str) -> Option<String> {
    let starts_word = |at: usize| {
        let rest = value[at..].trim_start_matches(['~', '+', '^', '%']);
        at > 0 && rest.starts_with(|c: char| c.is_ascii_alphabetic())
    };
    let (mut at, _) = value.match_indices(['~', '+', '^', '%']).find(|(at, _)| starts_word(*at))?;
    // In `gfx90a:xnack+~tensile` the first sign belongs to the target.
    if value[..at].contains(':') && !value[..at].ends_with('-') && value[at..].starts_with('+') {
        at += 1;
    }
    let (meant, rest) = value.split_at(at);
    rest.starts_with(['~', '+', '^', '%'])
        .then(|| format!("a value runs to the next space; add one, as in `{key}={meant} {rest}`"))
}

impl Setting {
    /// The advice for a setting of `key` that looks like a slip whatever the recipes say.
    pub fn trap_hint(&self, key: &str) -> Option<String> {
        if let Some(variant) = key.strip_prefix("no-")
            && self.propagate
            && self.value == Value::Bool(false)
        {
            return Some(format!(
                "inside a spec, `--{key}` turns off a variant called `{key}`; write `~{variant}`, \
                 or `~~{variant}` to reach dependencies too"
            ));
        }
        if key == "target"
            && let Some(gpu) = self.value.words().find(|word| word.starts_with("gfx"))
        {
            return Some(format!("`target=` is the CPU; for a GPU write `amdgpu_target={gpu}`"));
        }
        self.value.words().find_map(|word| swallowed_sigil_hint(key, word))
    }
}

impl Spec {
    /// The advice for each likely slip that shows without recipes.
    pub fn trap_hints(&self) -> Vec<String> {
        let settings = self.nodes().into_iter().flat_map(|node| &node.variants);
        settings.filter_map(|(key, setting)| setting.trap_hint(key)).collect()
    }
}
