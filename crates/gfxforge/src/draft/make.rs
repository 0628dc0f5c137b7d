//! Drafts a recipe from a Makefile.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::calls::without_comments;
use super::model::{Draft, Project};
use super::names::{is_target_variable, is_value, version_in};
use super::sources;

pub(super) const FILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub(super) fn draft(project: &Project<'_>) -> Result<Draft> {
    // What `make` is given reaches the files that it includes, and the folders that it enters.
    let is_part = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        FILES.contains(&&*name) || name.ends_with(".mk") || name.ends_with(".inc")
    };
    let folder = project.folder();
    let parts = sources::files(&folder, 3)
        .filter(|file| is_part(file) && !sources::is_aside(&folder, file));
    let parts: Vec<String> = [project.text(&FILES)]
        .into_iter()
        .chain(parts.filter_map(|file| sources::read(&file)))
        .collect();
    let text = without_comments(&parts.join("\n").replace("\\\n", " "), &["#"]);

    let mut draft = Draft::default();
    draft.look_for_hip(project, &text);
    let after_flag = text.split("-arch=$").skip(1);
    let in_flags: BTreeSet<&str> =
        after_flag.filter_map(|rest| rest.split(['(', '{', '}', ')']).nth(1)).collect();
    for (name, value) in text.lines().filter_map(assignment) {
        if name == "VERSION" && draft.version.is_none() {
            draft.version = version_in(value);
        } else if draft.amd.is_some()
            && let Some(value) = for_toolchain(name, value, in_flags.contains(name))
        {
            draft.define("", name, value);
        }
    }
    let libraries = text.split_whitespace().filter_map(|word| word.strip_prefix("-l"));
    libraries.filter(|name| is_value(name)).for_each(|name| draft.want(name, ""));

    let targets = text.lines().filter(|line| !line.starts_with(['\t', '.']));
    let mut targets =
        targets.filter_map(|line| line.split_once(':')).flat_map(|(t, _)| t.split(' '));
    if !targets.any(|target| target == "install") {
        draft
            .remarks
            .push("the Makefile has no `install` rule; list its files under [install]".into());
    } else if !text.contains("DESTDIR") {
        for name in ["PREFIX", "prefix"].into_iter().filter(|name| text.contains(name)) {
            draft.define("", name, "{destdir}{prefix}");
        }
    }
    Ok(draft)
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=').filter(|_| !line.starts_with('\t'))?;
    let name = name.trim_end_matches([':', '?']).trim();
    is_value(name).then(|| (name, value.split('#').next().unwrap_or_default().trim()))
}

/// What a variable must become if it names the HIP compiler, or the targets.
fn for_toolchain(name: &str, value: &str, is_one_flag: bool) -> Option<&'static str> {
    let all = |holds: fn(&str) -> bool| !value.is_empty() && value.split([' ', ',']).all(holds);
    if all(|word| word.ends_with("/hipcc")) {
        Some("{toolchain.compiler}")
    } else if all(|word| word.starts_with("--offload-arch=") && !word.contains('$')) {
        Some("{gpu.flags}")
    } else if is_one_flag && !value.contains("$(") {
        Some("{variant.amdgpu_target:,}")
    } else if all(|word| word.starts_with("gfx")) || (is_target_variable(name) && value.is_empty())
    {
        Some("{variant.amdgpu_target: }")
    } else {
        None
    }
}
