//! Runs `configure`, made first if the source has none, and then Make.

use std::fs;
use std::path::Path;

use gfxforge_store::At;
use walkdir::WalkDir;

use super::build::Build;
use super::driver::{BuildSystem, Staged};
use super::make;
use super::plain::{Procedure, Tool, defines};
use crate::error::refuse;
use crate::{Need, Needs, Phase, Result};

pub(super) const SYSTEM: BuildSystem =
    BuildSystem { driver: |memo, recipe| PROCEDURE.driver(memo, recipe), ..BuildSystem::BARE };

static PROCEDURE: Procedure =
    Procedure { name: "autotools", tools: &["make"], prepare: make::prepare, build };

fn build(build: &Build<'_>, tools: &[Tool]) -> Result<Staged> {
    (build.job.enter)(Phase::Configure);
    let script = build.layout.project.join("configure");
    if !script.exists() {
        write_configure(build)?;
    }
    let mut configure = build.command(&script);
    configure.arg(format!("--prefix={}", build.job.prefix.display()));
    configure.args(defines(build)?.iter().map(|(name, value)| match value.as_str() {
        "ON" if name.starts_with("--") => format!("{name}=yes"),
        "OFF" if name.starts_with("--") => format!("{name}=no"),
        _ => format!("{name}={value}"),
    }));
    configure.args(build.expand_words(&build.job.recipe.settings.args)?);
    let unused_defines = unrecognized(&build.run(&mut configure)?.with_secrets);

    let staged = make::make_and_install(build, &tools[0].path, &[])?;
    remove_libtool_archives(&staged.folder)?;
    Ok(Staged { unused_defines, ..staged })
}

fn write_configure(build: &Build<'_>) -> Result<()> {
    let project = &build.layout.project;
    if !["configure.ac", "configure.in"].iter().any(|name| project.join(name).exists()) {
        refuse!(
            "the source has no `configure` or `configure.ac`; check `system` and `subdir` in the recipe"
        );
    }
    let Ok(autoreconf) = which::which_in("autoreconf", build.environment.get("PATH"), "/") else {
        let needs = Needs(["autoconf", "automake", "libtoolize"].map(Need::of).into());
        refuse!("the source has no `configure`; to have one made, install {}", needs.names());
    };
    let macros = build.job.visible.iter().map(|each| each.prefix.join("share/aclocal"));
    let mut command = build.command(autoreconf);
    command.env("ACLOCAL_PATH", crate::paths::joined(macros.filter(|folder| folder.is_dir())));
    build.run(command.args(["--install", "--force"])).map(drop)
}

/// The options that `configure` said that it does not know. It goes on all the same.
fn unrecognized(output: &str) -> Vec<String> {
    let list = output.rsplit_once("configure: WARNING: unrecognized options: ");
    let line = list.and_then(|(_, rest)| rest.lines().next());
    line.into_iter().flat_map(|line| line.split(", ")).map(str::to_owned).collect()
}

/// They name the store, and a shared library tells the linker all that they would.
fn remove_libtool_archives(staged: &Path) -> Result<()> {
    for entry in WalkDir::new(staged.join("lib")).max_depth(1).into_iter().flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|end| end == "la") && path.with_extension("so").exists() {
            fs::remove_file(path).at("remove", path)?;
        }
    }
    Ok(())
}
