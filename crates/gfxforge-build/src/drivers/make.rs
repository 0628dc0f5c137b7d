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
    // Cut at a space, the path in `rm -rf $(DESTDIR)$(PREFIX)` is another folder of the user's.
    let is_plain = |c: &char| c.is_alphanumeric() || "/._-+@".contains(*c);
    if let Some(odd) = job.store.root().to_string_lossy().chars().find(|c| !is_plain(c)) {
        refuse!(
            "the store's path has {odd:?}, and Makefiles seldom quote a path; choose another with --store"
        );
    }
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
        // On the command line, it wins over a Makefile's own `DESTDIR =`.
        command.arg(format!("DESTDIR={}", build.job.destdir().display())).args(words);
        command
    };
    (build.job.enter)(Phase::Compile);
    build.run(&mut make())?;

    (build.job.enter)(Phase::Install);
    stage::create_prefix(build)?;
    match stage::install(build, make().arg("install"), false) {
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
