//! `gfxforge recipe`.

mod cargo;
mod check;
mod cmake;
mod draft;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::json;

use crate::global::Global;
use crate::output::{self, Status};

/// Checks recipes, or drafts one
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Lints recipes, site files and matrix.toml; exits 1 if there is an error
    Check {
        /// The folders to check [default: those that a build would read]
        #[arg(value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Drafts a recipe from a CMake or Cargo project, and writes it to the recipe folder
    New {
        /// The project's folder
        path: PathBuf,
        /// The package's name [default: the project's own]
        #[arg(long)]
        name: Option<String>,
        /// Prints the draft, and writes nothing
        #[arg(long)]
        print: bool,
    },
}

pub(crate) fn run(args: Args, global: &Global) -> Result<Status> {
    let is_json = global.format.is_json()?;
    let (path, name, print) = match args.action {
        Action::Check { folders } => return check::run(folders, global, is_json),
        Action::New { path, name, print } => (path, name, print),
    };
    let project = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
    // Recipes that do not load yet only cost the draft its dependencies.
    let known = global.repository().unwrap_or_default();
    let mut draft = if project.join("CMakeLists.txt").is_file() {
        cmake::draft(&project, &known)?
    } else if project.join("Cargo.toml").is_file() {
        cargo::draft(&project, &known)?
    } else {
        bail!(
            "{} has no CMakeLists.txt and no Cargo.toml; name the project's own folder",
            path.display()
        );
    };
    draft.name = draft::package_name(&name.unwrap_or(draft.name));

    let folder = global.recipes.first().cloned().unwrap_or_else(|| "recipes".into());
    let file = folder.join(format!("{}.toml", draft.name));
    if !print {
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    }
    let text = draft.render(&folder.canonicalize().or_else(|_| std::path::absolute(&folder))?);
    if !print {
        fs::File::create_new(&file)
            .and_then(|mut new| new.write_all(text.as_bytes()))
            .with_context(|| {
                format!("cannot write {} (--print only shows the draft)", file.display())
            })?;
    }
    if is_json {
        let file = (!print).then(|| file.to_string_lossy());
        output::print_json(
            &json!({ "format": 1, "name": draft.name, "file": file, "recipe": text }),
        )?;
    } else {
        output::print(&if print { text } else { format!("wrote {}\n", file.display()) })?;
    }
    Ok(Status::Whole)
}
