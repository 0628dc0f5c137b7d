//! Runs `make`, then `make install`.

use std::path::Path;
use std::process::Command;

use super::build::Build;
use super::driver::{BuildSystem, Staged};
use super::environment::Environment;
use super::job::Job;
use super::plain::{Procedure, Tool, defines};
use super::{conventions, stage};
use crate::error::refuse;
use crate::{Error, Phase, Result};

pub(super) const SYSTEM: BuildSystem = BuildSystem {
    tool: Some(("make", |memo| Tool::find(memo, "make").map(Tool::surveyed))),
    driver: |memo, recipe| PROCEDURE.driver(memo, recipe),
    ..BuildSystem::BARE
};

static PROCEDURE: Procedure = Procedure { name: "make", tools: &["make"], prepare, build };

pub(super) fn prepare(job: &Job<'_>, environment: &mut Environment) -> Result<()> {
    conventions::require_plain_store(job)?;
    conventions::optimise(job, environment);
    conventions::pass_targets(job, environment);
    Ok(())
}

fn build(build: &Build<'_>, tools: &[Tool]) -> Result<Staged> {
    let mut words: Vec<String> =
        ["PREFIX", "prefix"].map(|name| format!("{name}={}", build.job.prefix.display())).into();
    words.extend(defines(build)?.iter().map(|(name, value)| format!("{name}={value}")));
    words.extend(build.expand_words(&build.job.recipe.settings.args)?);
    make_and_install(build, &tools[0].path, &words)
}

pub(super) fn make_and_install(build: &Build<'_>, make: &Path, words: &[String]) -> Result<Staged> {
    // Make does not quote its own path when it calls itself, so a link in an odd folder is avoided.
    let program = make.canonicalize().unwrap_or_else(|_| make.to_owned());
    let make = || -> Command {
        let mut command = build.command(&program);
        command.args(words);
        command
    };
    (build.job.enter)(Phase::Compile);
    build.run(&mut make())?;

    (build.job.enter)(Phase::Install);
    stage::create_prefix(build)?;
    // On the command line, it wins over a Makefile's own `DESTDIR =`. While compiling, it would
    // divert a bundled project that is installed into the source.
    let destdir = format!("DESTDIR={}", build.job.destdir().display());
    match stage::install(build, make().args([&destdir, "install"]), false) {
        Err(Error::Command { output, .. })
            if output.contains("make: *** No rule to make target 'install'.") =>
        {
            if build.job.recipe.files.is_empty() {
                refuse!(
                    "the Makefile has no `install` rule; name the results in the recipe's [install] table"
                );
            }
            Ok(stage::staged_prefix(build).into())
        }
        installed => Ok(installed?.into()),
    }
}
