//! Runs the argument lists of a recipe.

use std::path::Path;

use super::build::Build;
use super::driver::{BuildSystem, Staged};
use super::plain::{Procedure, Tool};
use super::{conventions, stage};
use crate::error::refuse;
use crate::{Phase, Result};

pub(super) const SYSTEM: BuildSystem =
    BuildSystem { driver: |memo, recipe| PROCEDURE.driver(memo, recipe), ..BuildSystem::BARE };

static PROCEDURE: Procedure = Procedure {
    name: "commands",
    tools: &[],
    prepare: |job, environment| {
        conventions::require_plain_store(job)?;
        conventions::optimise(job, environment);
        Ok(())
    },
    build,
};

fn build(build: &Build<'_>, _: &[Tool]) -> Result<Staged> {
    let Some((last, earlier)) = build.job.recipe.settings.commands.split_last() else {
        refuse!(
            "the recipe has no `commands` for this build; check the `when` of each [[build.case]]"
        );
    };
    // Each is looked up in its turn, as an earlier one may make its program.
    let command = |words| {
        let mut command = build.recipe_command(words, &build.layout.project, None)?;
        let compiler = &build.job.equipment.compilers.main().compiler;
        if let Some([launcher, words @ ..]) = build.job.launcher
            && Path::new(command.get_program()) == compiler
        {
            let mut launched = build.command(launcher);
            launched.args(words).arg(compiler).args(command.get_args());
            command = launched;
        }
        command.env("DESTDIR", build.job.destdir());
        Ok::<_, crate::Error>(command)
    };
    (build.job.enter)(Phase::Compile);
    stage::create_prefix(build)?;
    for words in earlier {
        build.run(&mut command(words)?)?;
    }
    Ok(stage::install(build, &mut command(last)?, false)?.into())
}
