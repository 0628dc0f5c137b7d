//! Configures a Meson project, builds it with Ninja, and installs it.

use std::fs;
use std::path::Path;

use super::build::Build;
use super::driver::{BuildSystem, Staged};
use super::plain::{Procedure, Tool, defines};
use super::{conventions, stage};
use crate::{Phase, Result};

pub(super) const SYSTEM: BuildSystem = BuildSystem {
    tool: Some(("meson", |memo| Tool::find(memo, "meson").map(Tool::surveyed))),
    driver: |memo, recipe| PROCEDURE.driver(memo, recipe),
    ..BuildSystem::BARE
};

static PROCEDURE: Procedure = Procedure {
    name: "meson",
    tools: &["meson", "ninja"],
    prepare: |job, environment| {
        conventions::pass_targets(job, environment);
        Ok(())
    },
    build,
};

fn build(build: &Build<'_>, tools: &[Tool]) -> Result<Staged> {
    let (job, folder, ninja) = (&build.job, build.folder("build"), &tools[1].path);
    let meson = |verb: &str| {
        let mut command = build.command(&tools[0].path);
        command.arg(verb).env("NINJA", ninja);
        command
    };
    (job.enter)(Phase::Configure);
    let mut setup = meson("setup");
    setup.arg(&folder).arg(format!("-Dprefix={}", job.prefix.display()));
    // The network is no input: a subproject comes from a resource.
    setup.args(["-Dbuildtype=release", "-Dlibdir=lib", "-Dwrap_mode=nodownload"]);
    let options = declared_options(&build.layout.project);
    for (name, value) in defines(build)? {
        setup.arg(format!("-D{name}={}", in_mesons_words(&value, is_feature(&options, name))));
    }
    build.run(setup.args(build.expand_words(&job.recipe.settings.args)?))?;

    (job.enter)(Phase::Compile);
    // Ninja takes no jobserver that is a pipe.
    build.run(build.command(ninja).arg("-C").arg(&folder).arg(format!("-j{}", job.most_jobs)))?;

    (job.enter)(Phase::Install);
    let mut install = meson("install");
    install.args(["--no-rebuild", "--quiet", "-C"]).arg(&folder);
    Ok(stage::install(build, &mut install, false)?.into())
}

fn in_mesons_words(value: &str, is_feature: bool) -> &str {
    match (value, is_feature) {
        ("ON", true) => "enabled",
        ("OFF", true) => "disabled",
        ("ON", false) => "true",
        ("OFF", false) => "false",
        _ => value,
    }
}

/// The project's file of options, less white space.
fn declared_options(project: &Path) -> String {
    let names = ["meson.options", "meson_options.txt"];
    let text = names.iter().find_map(|name| fs::read_to_string(project.join(name)).ok());
    text.unwrap_or_default().split_whitespace().collect()
}

fn is_feature(options: &str, name: &str) -> bool {
    let start = format!("'{name}',");
    options.split("option(").any(|each| each.starts_with(&start) && each.contains("type:'feature'"))
}
