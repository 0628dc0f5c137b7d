//! What each CMake command says about the project.

use std::collections::BTreeMap;

use super::condition::constant;
use super::files::{Files, joined};
use super::outcome::{Fact, Knob, Outcome, Target};
use super::text;
use super::variables::{PERHAPS, UNKNOWN, Variables, is_known, items};
use crate::draft::names::{is_for_this_cpu, is_target_variable, is_value, version_in};

/// The variables through which every build is already handed its targets.
const TARGET_VARIABLES: [&str; 3] = ["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"];
const HIP_PACKAGES: [&str; 3] = ["hip", "hip-lang", "hiprtc"];
/// What `find_package(hip)` sets for AMD's GPUs.
const HIP_VALUES: [(&str, &str); 2] = [("HIP_PLATFORM", "amd"), ("HIP_COMPILER", "clang")];

pub(super) struct Notes<'a> {
    pub variables: Variables,
    pub files: &'a mut Files,
    pub outcome: Outcome,
    /// The description and default of each cache entry that holds text.
    entries: BTreeMap<String, (String, String)>,
}

fn after<'a>(words: &[&'a str], keyword: &str) -> Option<&'a str> {
    words.iter().skip_while(|word| **word != keyword).nth(1).copied().filter(|word| is_known(word))
}

impl<'a> Notes<'a> {
    pub(super) fn new(
        mut variables: Variables,
        files: &'a mut Files,
        defines: &BTreeMap<String, String>,
    ) -> Self {
        variables.cache.extend(TARGET_VARIABLES.map(|name| (name.to_owned(), "gfx90a".to_owned())));
        variables.cache.extend(defines.clone());
        Self { variables, files, outcome: Outcome::default(), entries: BTreeMap::new() }
    }

    pub(super) fn finish(mut self) -> Outcome {
        self.outcome.version = self.outcome.version.take().or_else(|| self.version_in_variables());
        let (mut outcome, used) = (self.outcome, self.variables.used);
        outcome.passes_targets |= TARGET_VARIABLES.iter().any(|name| used.contains(*name));
        if outcome.targets.values().any(|target| target.code.uses_hip)
            && !outcome.facts.contains(&Fact::Cuda)
        {
            outcome.facts.insert(Fact::HipSource);
        }
        Outcome { used, ..outcome }
    }

    pub(super) fn folder(&self) -> String {
        self.variables.peek("CMAKE_CURRENT_SOURCE_DIR").unwrap_or_default().to_owned()
    }

    pub(super) fn command(&mut self, name: &str, words: &[&str]) {
        self.note_hip(name, words);
        match (name, words) {
            ("project", [project, rest @ ..]) => self.project(project, rest),
            ("enable_language", languages) => self.languages(languages),
            ("set" | "unset", [variable, rest @ ..]) => self.set(variable, rest),
            ("option", [option, about, rest @ ..]) => {
                // Unlike `if()`, `option()` takes any word but these for off.
                let is_on = |word: &str| {
                    ["1", "ON", "YES", "TRUE", "Y"].iter().any(|on| on.eq_ignore_ascii_case(word))
                };
                let default = rest.first().filter(|word| is_on(word) || !is_known(word));
                self.switch(option, about, default.unwrap_or(&"OFF"))
            }
            ("set_property", ["CACHE", entry, "PROPERTY", "STRINGS", values @ ..]) => {
                self.choice(entry, &values.join(";"))
            }
            ("find_package" | "find_dependency", [package, ..]) => self.find_package(package),
            ("fetchcontent_makeavailable" | "fetchcontent_populate", _) => self.fetch(words),
            ("message", ["FATAL_ERROR", text @ ..]) if !self.variables.is_guessing() => {
                self.outcome.stop.get_or_insert(text.concat().replace(UNKNOWN, "…"));
            }
            ("add_library" | "add_executable" | "hip_add_library" | "hip_add_executable", _) => {
                self.add_target(name, words)
            }
            ("target_sources", [target, sources @ ..]) => self.add_sources(target, sources),
            ("target_link_libraries" | "target_compile_options", [target, rest @ ..]) => {
                if rest.iter().any(|word| makes_device_code(word)) {
                    self.target(target).code.has_kernels = true;
                }
            }
            _ => self.other(name, words),
        }
    }

    /// Commands of modules that are not at hand are known by their names alone.
    fn other(&mut self, name: &str, words: &[&str]) {
        if name.contains("install") {
            let targets = words.iter().skip_while(|word| **word != "TARGETS");
            let is_keyword = |word: &&str| ["DESTINATION", "EXPORT", "INCLUDE"].contains(word);
            let targets = targets.copied().take_while(|word| !is_keyword(word));
            self.outcome.installed.extend(targets.chain([name]).map(str::to_owned));
        }
        if ["_add_library", "_add_executable", "_add_module"].iter().any(|end| name.ends_with(end))
        {
            let is_keyword = |word: &&&str| ["NAME", "TARGET"].contains(*word);
            self.add_target(name, &words[words.iter().take_while(is_keyword).count()..]);
            // Such a wrapper may install its target too.
            self.outcome.installed.insert(UNKNOWN.to_owned());
        }
        self.note_version(name, words);
        text::compute(name, words, &mut self.variables, self.files);
    }

    /// A call such as `setup_version(VERSION 1.2)` in the top project.
    pub(super) fn note_version(&mut self, name: &str, words: &[&str]) {
        let is_own = self.variables.peek("PROJECT_IS_TOP_LEVEL") == Some("ON");
        if name.contains("version") && is_own && self.outcome.version.is_none() {
            self.outcome.version = after(words, "VERSION").and_then(version_in);
        }
    }

    fn note_hip(&mut self, name: &str, words: &[&str]) {
        let is_hip = |word: &&str| makes_device_code(word) || word.starts_with("hip::");
        let is_handed_on =
            name.starts_with("target_") || name.starts_with("add_") || name == "link_libraries";
        if name.starts_with("hip_add_") || (is_handed_on && words.iter().any(is_hip)) {
            self.outcome.facts.insert(Fact::Hip);
            self.outcome.passes_targets |= words.contains(&"hip::device");
        }
    }

    fn project(&mut self, name: &str, words: &[&str]) {
        let folder = self.folder();
        let is_top = self.variables.peek("CMAKE_SOURCE_DIR") == Some(&folder);
        let version = after(words, "VERSION");
        if is_top {
            self.variables.set("CMAKE_PROJECT_NAME", name);
            self.outcome.name = Some(name.to_owned()).filter(|name| is_known(name));
            self.outcome.version = version.and_then(version_in);
            let about = [("description", "DESCRIPTION"), ("homepage", "HOMEPAGE_URL")].into_iter();
            self.outcome.about =
                about.filter_map(|(key, word)| Some((key, after(words, word)?.into()))).collect();
        }
        self.variables.set("PROJECT_NAME", name);
        for start in ["PROJECT", name] {
            self.variables.set(&format!("{start}_SOURCE_DIR"), &folder);
            self.variables.set(&format!("{start}_IS_TOP_LEVEL"), if is_top { "ON" } else { "OFF" });
            version.inspect(|version| self.variables.set(&format!("{start}_VERSION"), version));
        }
        self.languages(words);
    }

    fn languages(&mut self, words: &[&str]) {
        if words.contains(&"HIP") {
            (self.outcome.has_hip_language, self.outcome.passes_targets) = (true, true);
            self.outcome.facts.insert(Fact::Hip);
        }
        self.outcome.facts.extend(words.contains(&"CUDA").then_some(Fact::Cuda));
    }

    fn version_in_variables(&self) -> Option<String> {
        let name = self.outcome.name.clone().unwrap_or_default();
        let own = [name.to_uppercase(), name.clone(), name.to_lowercase(), "PROJECT".to_owned()];
        let starts =
            own.map(|start| start.replace('-', "_") + "_").into_iter().chain([String::new()]);
        starts.into_iter().find_map(|start| {
            let get = |end: &str| self.variables.peek(&format!("{start}{end}"));
            let part = |part| get(&format!("VERSION_{part}")).or(get(&format!("{part}_VERSION")));
            let parts: Vec<&str> =
                ["MAJOR", "MINOR", "PATCH"].into_iter().map_while(part).collect();
            let ways = [get("VERSION"), get("VERSION_STRING"), Some(&parts.join("."))];
            ways.into_iter().flatten().find_map(version_in)
        })
    }

    fn set(&mut self, name: &str, words: &[&str]) {
        let value = |words: &[&str]| (!words.is_empty()).then(|| words.join(";"));
        match words {
            ["CACHE"] => drop(self.variables.cache.remove(name)),
            [values @ .., "PARENT_SCOPE"] => self.variables.assign_in_parent(name, value(values)),
            [values @ .., "CACHE", _, _, "FORCE"] | [values @ .., "CACHE", "INTERNAL", _] => {
                self.variables.cache.insert(name.to_owned(), values.join(";"));
            }
            [default, "CACHE", "BOOL", about] if !about.is_empty() => {
                self.switch(name, about, default)
            }
            [values @ .., "CACHE", _, about] => self.text_entry(name, about, values.join(";")),
            _ => self.variables.assign(name, value(words)),
        }
    }

    fn text_entry(&mut self, name: &str, about: &str, default: String) {
        if is_target_variable(name) {
            let is_amd =
                ["AMD", "HIP", "ROCM"].iter().any(|word| name.to_uppercase().contains(word));
            self.outcome.facts.extend((is_amd || default.contains("gfx")).then_some(Fact::Hip));
            if !TARGET_VARIABLES.contains(&name) {
                self.outcome.target_variable.get_or_insert(name.to_owned());
            }
        }
        self.variables.cache.entry(name.to_owned()).or_insert(default.clone());
        self.entries.entry(name.to_owned()).or_insert((about.to_owned(), default));
    }

    fn switch(&mut self, name: &str, about: &str, default: &str) {
        if self.variables.plain(name).is_some() || !is_known(name) || name.is_empty() {
            return;
        }
        // A default that is not known is best left to the project.
        if !is_known(default) && !is_for_this_cpu(name) {
            self.variables.cache.entry(name.to_owned()).or_insert(UNKNOWN.to_owned());
            self.outcome.unknown_defaults.insert(name.to_owned());
            return;
        }
        let is_on = constant(default) != Some(false) && !is_for_this_cpu(name);
        let default = if is_on { "ON" } else { "OFF" };
        self.variables.cache.entry(name.to_owned()).or_insert(default.to_owned());
        self.add_knob(name, about, default, Vec::new());
    }

    fn choice(&mut self, name: &str, values: &str) {
        let Some((about, default)) = self.entries.get(name).cloned() else { return };
        let mut values: Vec<String> = items(values).map(str::to_owned).collect();
        values.sort();
        values.dedup();
        let is_list = (2..=32).contains(&values.len()) && values.iter().all(|v| is_value(v));
        if is_list && values.contains(&default) && !is_target_variable(name) {
            self.add_knob(name, &about, &default, values);
        }
    }

    fn add_knob(&mut self, name: &str, about: &str, default: &str, values: Vec<String>) {
        if self.outcome.facts.insert(Fact::HasOption(name.to_owned())) {
            let (name, description) = (name.to_owned(), about.replace(UNKNOWN, "…"));
            self.outcome.knobs.push(Knob { name, description, default: default.into(), values });
        }
    }

    /// The package is taken to be there, as it will be once it has a recipe.
    fn find_package(&mut self, name: &str) {
        if !is_known(name) || name.is_empty() {
            return;
        }
        let lower = name.to_lowercase();
        for spelling in [name, &name.to_uppercase()] {
            self.variables.cache.insert(format!("{spelling}_FOUND"), "TRUE".to_owned());
        }
        if HIP_PACKAGES.contains(&&*lower) {
            for (name, value) in HIP_VALUES {
                self.variables.cache.entry(name.to_owned()).or_insert(value.to_owned());
            }
            self.outcome.facts.insert(Fact::Hip);
        } else {
            self.outcome.facts.insert(Fact::LooksFor(name.to_owned()));
        }
        self.variables.foreign_starts.insert(lower);
    }

    fn fetch(&mut self, names: &[&str]) {
        for name in names.iter().take_while(|name| is_value(name)) {
            self.variables.foreign_starts.insert(name.to_lowercase());
            if !self.variables.is_guessing() {
                self.outcome.facts.insert(Fact::Fetches(name.to_lowercase()));
            }
        }
    }

    fn target(&mut self, name: &str) -> &mut Target {
        self.outcome.targets.entry(name.to_owned()).or_default()
    }

    fn add_target(&mut self, command: &str, words: &[&str]) {
        let [name, rest @ ..] = words else { return };
        if rest.iter().take(2).any(|word| ["INTERFACE", "IMPORTED", "ALIAS"].contains(word)) {
            return;
        }
        let target = self.target(name);
        (target.is_compiled, target.is_program) = (true, command.ends_with("executable"));
        target.code.has_kernels |= command.starts_with("hip_");
        self.add_sources(name, rest);
    }

    fn add_sources(&mut self, target: &str, sources: &[&str]) {
        let folder = self.folder();
        for source in sources.iter().flat_map(|list| items(list)) {
            self.outcome.has_gaps |= !is_known(&source.replace(PERHAPS, ""));
            let code = self.files.code(&joined(&folder, source));
            self.target(target).code.add(code);
        }
    }
}

fn makes_device_code(word: &str) -> bool {
    word == "hip::device"
        || ["--offload-arch", "--amdgpu-target", "-xhip", "-x hip"].iter().any(|f| word.contains(f))
}
