//! `gfxforge recipe new`.

use std::fs;
use std::path::{Component, PathBuf};

use anyhow::{Context, Result, bail};
use gfxforge_recipe::Repository;
use serde_json::json;

use super::origin::Origin;
use crate::draft::{self, Hints, Project, quoted, sentence};
use crate::global::Global;
use crate::output::{self, Status};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The project: a folder, a git URL, or a tarball's path or URL
    source: PathBuf,
    /// The package's name [default: the project's own]
    #[arg(long)]
    name: Option<String>,
    /// The branch, tag or full commit ID to pin, of a git repository [default: its HEAD]
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Where the project is inside the source
    #[arg(long, value_name = "DIR")]
    subdir: Option<PathBuf>,
    /// The build system, for a project that has the files of several
    #[arg(long, value_parser = draft::systems(), ignore_case = true)]
    system: Option<String>,
    /// A CMake setting to read the project with, and to put in the draft
    #[arg(short = 'D', long = "define", value_name = "NAME=VALUE", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Prints the draft, and writes no recipe
    #[arg(long)]
    print: bool,
}

/// As for CMake, the name may have a type, as in `NAME:BOOL`.
fn define(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write NAME=VALUE")?;
    let name = name.split(':').next().filter(|name| !name.is_empty());
    Ok((name.context("the name is missing")?.to_owned(), value.to_owned()))
}

pub(super) fn run(args: Args, global: &Global, is_json: bool) -> Result<Status> {
    let Args { source, name, reference, subdir, system, defines, print } = args;
    let (subdir, system) = (subdir.unwrap_or_default(), system.map(|name| name.to_lowercase()));
    if !subdir.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        bail!("--subdir must be a folder inside the source, with no `..`");
    }
    let origin = Origin::open(&source, reference.as_deref(), global)?;
    origin.detach(&subdir)?;
    let project =
        Project { top: &origin.folder, subdir: &subdir, defines: &defines.into_iter().collect() };
    let mut labels = origin.labels.clone();
    labels.splice(..0, subdir.file_name().map(|name| name.to_string_lossy().into_owned()));
    let hints = Hints { name: name.as_deref(), system: system.as_deref(), labels: &labels };
    let Some((name, mut draft)) = draft::draft(&project, &hints, &recipes_at_hand(global))? else {
        bail!(
            "{} has no {}; name the project's own folder, or give --subdir",
            origin.shown,
            draft::build_files(system.as_deref()).join(", no ")
        );
    };
    draft.remarks.extend(origin.remark.clone());

    let folder = global.recipes.first().cloned().unwrap_or_else(|| "recipes".into());
    let file = folder.join(format!("{name}.toml"));
    if !print {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let folder = folder.canonicalize().or_else(|_| std::path::absolute(&folder))?;
    let mut keys = origin.keys(&folder, draft.workspace.as_deref());
    // A Cargo package is found by its name, from the top of its workspace.
    let inner =
        draft.workspace.as_deref().map_or(Ok(&*subdir), |top| top.strip_prefix(&origin.folder));
    if let Some(inner) = inner.ok().filter(|inner| inner.file_name().is_some())
        && (draft.workspace.is_none() || origin.is_pinned())
    {
        keys.push(("subdir", quoted(&inner.to_string_lossy())));
    }
    let text = draft.render(&name, &keys);
    if !print {
        draft::write_new(&file, &text)?;
    }
    let notes: Vec<String> = draft.remarks.iter().map(|remark| sentence(remark)).collect();
    if is_json {
        let file = (!print).then(|| file.to_string_lossy());
        let report =
            json!({ "format": 1, "name": name, "file": file, "recipe": text, "notes": notes });
        output::print_json(&report)?;
    } else if print {
        output::print(&text)?;
    } else {
        output::print(&format!("wrote {}\n", file.display()))?;
        notes.iter().for_each(|note| output::note(&format!("note: {note}")));
    }
    Ok(Status::Whole)
}

/// The recipes that will be read beside the draft. If they do not load, it has no dependencies.
fn recipes_at_hand(global: &Global) -> Repository {
    // The built-in ones go out of sight once there is a `./recipes`.
    let folders = if global.recipes.is_empty() {
        Ok(global.folders_on_disk())
    } else {
        global.recipe_folders()
    };
    let mut folders = folders.unwrap_or_default();
    folders.retain(|folder| folder.exists());
    Repository::load(&folders).unwrap_or_else(|_| {
        output::note("warning: the other recipes do not load, so the draft depends on none");
        Repository::default()
    })
}
