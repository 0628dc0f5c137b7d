//! Drafts a recipe from a Python package. Its `setup.py` is read and never run.

use anyhow::{Context, Result};
use gfxforge_recipe::Contains;
use toml::de::{DeTable, DeValue};

use super::calls::{Quotes, calls, literal, strings, without_comments};
use super::model::{Draft, Project};
use super::names::version_in;

pub(super) fn draft(project: &Project<'_>) -> Result<Draft> {
    let (manifest, settings) = (project.text(&["pyproject.toml"]), project.text(&["setup.cfg"]));
    let manifest = DeTable::parse(&manifest).context("cannot read pyproject.toml")?;
    let manifest = DeValue::Table(manifest.into_inner());
    let script = without_comments(&project.text(&["setup.py"]), &["#"]);
    let setup = calls(&script, "setup", Quotes::Marks).pop();

    let find =
        |path: &[&str]| path.iter().try_fold(&manifest, |at, key| Some(at.get(*key)?.get_ref()));
    let text = |key: &str| {
        let declared = find(&["project", key]).or_else(|| find(&["tool", "poetry", key]));
        let passed = || setup.as_ref()?.text(key);
        declared.and_then(DeValue::as_str).or_else(passed).or_else(|| assigned(&settings, key))
    };
    let about = [("description", "description"), ("homepage", "url"), ("license", "license")];
    let mut draft = Draft {
        name: text("name").map(str::to_owned),
        version: text("version").and_then(version_in),
        about: about.into_iter().filter_map(|(key, own)| Some((key, text(own)?.into()))).collect(),
        contains: Some(Contains::Files),
        ..Draft::default()
    };
    draft.version = draft.version.or_else(|| version_in_module(project, text("name")?));

    let lists = [["project", "dependencies"], ["build-system", "requires"]];
    let declared =
        lists.iter().filter_map(|path| find(path)?.as_array()).flat_map(|list| list.iter());
    let passed =
        setup.as_ref().and_then(|call| call.keyword("install_requires")).unwrap_or_default();
    let listed = without_comments(&project.text(&["requirements.txt"]), &["#", "-"]);
    let listed = listed.lines().filter(|_| script.contains("requirements.txt"));
    for need in
        declared.filter_map(|item| item.get_ref().as_str()).chain(strings(passed)).chain(listed)
    {
        let name =
            need.trim().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next();
        name.filter(|name| !name.is_empty()).inspect(|name| draft.want(name, ""));
    }
    if script.contains("ext_modules") {
        draft.contains = Some(Contains::HostCode);
        draft.look_for_hip(project, &script);
    }
    Ok(draft)
}

/// The value of the first line `name = value`.
fn assigned<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines()
        .find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix('='))
        .map(str::trim)
}

fn version_in_module(project: &Project<'_>, name: &str) -> Option<String> {
    let module = name.replace(['-', '.', '/'], "_");
    let folders = [&module, &module.to_lowercase()].map(|m| [m.clone(), format!("src/{m}")]);
    let files = ["__init__", "_version", "version", "__about__"];
    let mut paths =
        folders.iter().flatten().flat_map(|at| files.map(|file| format!("{at}/{file}.py")));
    paths.find_map(|path| version_in(literal(assigned(&project.text(&[&path]), "__version__")?)?))
}
