//! Drafts a recipe from the top `CMakeLists.txt` of a project, which is read and never run.

use std::path::Path;

use anyhow::{Context, Result};
use gfxforge_recipe::Repository;

use super::draft::{Draft, Switch, package_name, quoted};

/// The variables through which every build is already handed its targets.
const USUAL_TARGET_VARIABLES: [&str; 3] =
    ["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"];

/// What `find_package` takes from the toolchain or the system.
const NOT_PACKAGES: [&str; 9] =
    ["hip", "threads", "openmp", "pkgconfig", "git", "python", "python3", "cuda", "cudatoolkit"];

/// Each command in lower case, with its arguments.
fn commands(text: &str) -> Vec<(String, Vec<String>)> {
    let mut commands = Vec::new();
    let (mut words, mut word, mut depth) = (Vec::new(), String::new(), 0usize);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => {
                while let Some(c) = chars.next().filter(|c| *c != '"') {
                    word.extend(if c == '\\' { chars.next() } else { Some(c) });
                }
                words.push(std::mem::take(&mut word));
                continue;
            }
            '#' => {
                let end = if chars.as_str().starts_with("[[") { "]]" } else { "\n" };
                chars = chars.as_str().split_once(end).map_or("", |(_, rest)| rest).chars();
            }
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ if c.is_whitespace() || c == '\u{feff}' => {}
            _ => {
                word.push(c);
                continue;
            }
        }
        words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
        if c == ')' && depth == 0 && !words.is_empty() {
            commands.push((words.remove(0).to_lowercase(), std::mem::take(&mut words)));
        }
    }
    commands
}

fn is_target_variable(name: &str) -> bool {
    let name = name.to_uppercase();
    let ends = ["TARGET", "TARGETS", "ARCH", "ARCHS", "ARCHITECTURES"];
    ["GPU", "HIP", "OFFLOAD"].iter().any(|word| name.contains(word))
        && ends.iter().any(|end| name.ends_with(end))
}

pub(super) fn draft(project: &Path, known: &Repository) -> Result<Draft> {
    let file = project.join("CMakeLists.txt");
    let bytes = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut draft = Draft {
        name: project.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        source: project.to_owned(),
        build: vec![("system", quoted("cmake"))],
        ..Draft::default()
    };
    let (mut has_hip_language, mut target_variable, mut defines) = (false, None, String::new());
    for (command, words) in commands(&String::from_utf8_lossy(&bytes)) {
        let has = |word: &str| words.iter().any(|each| each == word);
        let after = |word: &str| {
            let value = words.iter().skip_while(|each| *each != word).nth(1);
            value.filter(|value| !value.contains("${")).cloned()
        };
        draft.has_amd_code |=
            words.iter().any(|w| w == "hip::device" || w.contains("--offload-arch"));
        if command == "project" || command == "enable_language" {
            has_hip_language |= has("HIP");
            draft.has_cuda_code |= has("CUDA");
        }
        let Some(first) = words.first().filter(|first| !first.contains("${")) else { continue };
        match command.as_str() {
            "project" => {
                (draft.name, draft.version) = (first.clone(), after("VERSION"));
                let about = [("description", "DESCRIPTION"), ("homepage", "HOMEPAGE_URL")];
                draft.about =
                    about.into_iter().filter_map(|(key, word)| Some((key, after(word)?))).collect();
            }
            "find_package" => {
                let name = package_name(first);
                if known.has(&name) {
                    draft.dependencies.insert(name);
                } else if !NOT_PACKAGES.contains(&name.as_str()) {
                    draft.unknown_dependencies.insert(name);
                }
            }
            "set"
                if has("CACHE")
                    && is_target_variable(first)
                    && !USUAL_TARGET_VARIABLES.contains(&first.as_str()) =>
            {
                target_variable = Some(quoted(first));
            }
            "option" => defines.extend(add_option(&mut draft, first, &words[1..])),
            _ => {}
        }
    }
    draft.has_amd_code |= has_hip_language || target_variable.is_some();
    draft.build.extend(has_hip_language.then(|| ("language", quoted("hip"))));
    draft.build.extend(target_variable.map(|name| ("target_variable", name)));
    if !defines.is_empty() {
        draft.build_tables = format!("\n[build.defines]\n{defines}");
    }
    Ok(draft)
}

/// Makes a variant of an `option()`, and gives its line for `[build.defines]`.
fn add_option(draft: &mut Draft, option: &str, rest: &[String]) -> Option<String> {
    let value = rest.get(1).map(|value| value.to_uppercase()).unwrap_or_default();
    // A default that is computed is best left to the project.
    if value.contains("${") {
        return None;
    }
    let default = ["ON", "TRUE", "YES", "Y", "1"].contains(&value.as_str());
    let lower = option.to_lowercase();
    let own = format!("{}_", draft.name.to_lowercase().replace('-', "_"));
    let fillers = [own.as_str(), "build_", "enable_", "use_", "with_"];
    let short = fillers.iter().fold(lower.as_str(), |name, filler| name.trim_start_matches(filler));
    let variant = [short, &lower].into_iter().find_map(|name| {
        draft.add_switch(name, Switch { default, description: rest.first().cloned() })
    })?;
    let is_bare = option.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let key = if is_bare { option.to_owned() } else { quoted(option) };
    Some(format!("{key} = \"{{variant.{variant}}}\"\n"))
}
