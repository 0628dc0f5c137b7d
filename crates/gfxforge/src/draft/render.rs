//! A draft as the text of a recipe.

use gfxforge_recipe::{AMDGPU_TARGET, CUDA_ARCH, Contains};

use super::model::{Case, Dependency, Draft, Variant, quoted};

/// How much of a project's own message or description is kept.
const MAX_SENTENCE_CHARS: usize = 300;

/// `text` on one line.
pub(crate) fn sentence(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|w| !w.is_empty());
    words.collect::<Vec<_>>().join(" ").chars().take(MAX_SENTENCE_CHARS).collect()
}

/// Nothing for an empty value.
fn line(key: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{key} = {}\n", quoted(text)) }
}

fn list<T: AsRef<str>>(items: &[T]) -> String {
    format!("[{}]", items.iter().map(|item| quoted(item.as_ref())).collect::<Vec<_>>().join(", "))
}

fn commented(text: &str) -> String {
    text.lines().map(|line| format!("# {line}\n")).collect()
}

impl Draft {
    /// `source` has the keys of its `[[version]]`, with their values as TOML.
    pub(crate) fn render(&self, name: &str, source: &[(&str, String)]) -> String {
        let remarks = self.remarks.iter().map(|remark| format!("# Note: {}\n", sentence(remark)));
        let mut text = format!("{}format = 1\n{}", remarks.collect::<String>(), line("name", name));
        text.extend(self.about.iter().map(|(key, value)| line(key, &sentence(value))));
        text += &line("contains", self.contents());
        let gpus = [
            (AMDGPU_TARGET, &self.amd, "auto = [\"gfx90a\"] # on a machine with no GPU"),
            (CUDA_ARCH, &self.cuda, "default = [\"90\"]"),
        ];
        let gpus =
            gpus.iter().filter_map(|(name, when, default)| Some((*name, when.as_ref()?, default)));
        let forwarded: Vec<&str> = gpus.clone().map(|(name, ..)| name).collect();
        if !forwarded.is_empty() {
            text += &format!("forward = {}\n", list(&forwarded));
        }

        text += &format!(
            "\n[[version]]\n{}",
            line("number", self.version.as_deref().unwrap_or("develop"))
        );
        text.extend(source.iter().map(|(key, value)| format!("{key} = {value}\n")));
        for (name, when, default) in gpus {
            text += &format!("\n[variants.{name}]\n{}{default}\n", line("when", when));
        }
        text.extend(self.variants.iter().map(|(name, each)| variant(name, each)));
        text.extend(self.dependencies.iter().map(dependency));
        text.extend(self.downloads.iter().map(|(name, when)| download(name, when)));

        text += &format!("\n[build]\n{}", line("system", self.system));
        text.extend(self.build.iter().map(|(key, value)| format!("{key} = {value}\n")));
        text.extend(self.cases.iter().map(|(when, each)| case(when, each)));
        if self.contains != Some(Contains::Files) {
            text += "\n# The symbols that this package must export, and really implement.\n\
                     # [[contract]]\n# symbols = [\"PREFIX_*\"]\n";
        }
        text
    }

    /// Nothing where only some builds have device code, as the default then tells them apart.
    fn contents(&self) -> &'static str {
        let is_always_for_gpus = [&self.amd, &self.cuda].iter().any(|w| w.as_deref() == Some(""));
        match self.contains {
            Some(Contains::Files) => "files",
            Some(Contains::HostCode) => "host-code",
            Some(Contains::DeviceCode) if is_always_for_gpus => "device-code",
            _ => "",
        }
    }
}

fn variant(name: &str, variant: &Variant) -> String {
    let Variant { default, values, description, when, is_for_this_cpu } = variant;
    let why = if *is_for_this_cpu { " # a stored package may be used on another CPU" } else { "" };
    let mut text = format!("\n[variants.{name}]\n{}default = {default}{why}\n", line("when", when));
    if !values.is_empty() {
        text += &format!("values = {}\n", list(values));
    }
    text + &line("description", &sentence(description))
}

fn dependency(Dependency { lacks_recipe, name, when, types }: &Dependency) -> String {
    let mut text = format!("[[dependency]]\n{}{}", line("spec", name), line("when", when));
    text.extend(types.map(|types| format!("types = {types}\n")));
    if *lacks_recipe {
        text =
            commented(&format!("The project looks for {name}, which has no recipe yet.\n{text}"));
    }
    format!("\n{text}")
}

fn download(name: &str, when: &str) -> String {
    let keys = [line("name", name), line("fetch_content", name), line("when", when)].concat();
    let why =
        format!("The project fetches {name}, and a build may not. Give it a pinned source here.");
    format!("\n{}", commented(&format!("{why}\n[[resource]]\n{keys}")))
}

fn case(when: &str, Case { defines, lists }: &Case) -> String {
    let (mut text, table) = match when {
        "" => (String::new(), "\n[build.defines]\n"),
        _ => (format!("\n[[build.case]]\n{}", line("when", when)), "[build.case.defines]\n"),
    };
    text.extend(lists.iter().map(|(key, items)| format!("{key} = {}\n", list(items))));
    text.extend((!defines.is_empty()).then_some(table));
    for (name, value) in defines {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let is_bare = !name.is_empty() && name.chars().all(is_plain);
        text +=
            &format!("{} = {}\n", if is_bare { name.clone() } else { quoted(name) }, quoted(value));
    }
    text
}
