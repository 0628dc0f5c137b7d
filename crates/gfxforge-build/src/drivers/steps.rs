//! The steps that every build goes through, whatever its system.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::Template;
use gfxforge_store::{At, Look, digest_file};

use super::build::Build;
use super::driver::{Driver, Staged};
use super::job::Job;
use super::systems::{SYSTEMS, inherited};
use super::{environment, stage};
use crate::error::refuse;
use crate::paths::{find_outside, joined};
use crate::source::Fetcher;
use crate::watch::Reads;
use crate::{Phase, Result};

/// A build in hand.
pub(crate) struct Steps<'a> {
    driver: &'a dyn Driver,
    build: Build<'a>,
}

impl<'a> Steps<'a> {
    /// Puts the sources in place: fetched, patched and generated.
    pub(crate) fn prepare(driver: &'a dyn Driver, job: Job<'a>) -> Result<Self> {
        (job.enter)(Phase::Source);
        let Job { store, log, offline, private, recipe, .. } = job;
        let scratch = private.join("tmp");
        for folder in [&scratch, &private.join(environment::HOME)] {
            fs::create_dir_all(folder).at("create", folder)?;
        }
        let layout = job
            .equipment
            .sources
            .lay_out(&Fetcher { store, log, offline, scratch: &scratch }, private)?;

        let mut environment = environment::for_build(&job, &driver.programs(), inherited());
        SYSTEMS.iter().for_each(|system| (system.add_variables)(&job, &mut environment));
        driver.add_environment(&job, &mut environment);
        let mut keyed = driver.keyed_folders();
        // The launcher changes no result.
        keyed.extend(job.launcher.and_then(<[_]>::first).map(PathBuf::from));
        let built = job.visible.iter().filter(|each| !each.is_external).map(|each| each.prefix);
        let prefixes = built.chain([job.prefix]).collect();
        let reads = Reads::new(store, prefixes, keyed, job.replaces.then_some(job.prefix)).into();
        let mut build = Build { job, layout, environment, reads };
        for (name, template) in &recipe.settings.env {
            let mut value = OsString::from(build.expand(template)?);
            // The toolchain's own flags must survive a recipe's.
            if let Some(own) = build.environment.get(name).filter(|_| name.ends_with("FLAGS")) {
                value = [own.clone(), value].join(" ".as_ref());
            }
            build.environment.insert(name.clone(), value);
        }

        let steps = Self { driver, build };
        for words in &recipe.settings.generate {
            steps.generate(words)?;
        }
        Ok(steps)
    }

    fn generate(&self, words: &[Template]) -> Result<()> {
        let mut command = self.recipe_command(words, &self.build.layout.project, None)?;
        let program = Path::new(command.get_program());
        if let Some(keyed) = self.build.job.equipment.generators.get(program)
            && digest_file(program)? != *keyed
        {
            refuse!(
                "{} changed after this run had read it; run the command again",
                program.display()
            );
        }
        self.build.run(&mut command).map(drop)
    }

    /// Compiles and installs into a staging folder.
    pub(crate) fn compile(&self) -> Result<Staged> {
        // Where the recipe's own commands write is up to the recipe.
        self.build.reads.borrow_mut().take_written(true);
        let staged = self.driver.build(&self.build)?;
        stage::complete(&self.build, &staged.folder)?;
        Ok(staged)
    }

    /// What the build has read outside the store; `None` if it could not be watched.
    pub(crate) fn reads(&self) -> Option<Vec<(PathBuf, Look)>> {
        self.build.reads.borrow().inputs()
    }

    /// Runs the recipe's test command where the build ran.
    pub(crate) fn test(&self, words: &[Template]) -> Result<()> {
        let job = &self.build.job;
        (job.enter)(Phase::Test);
        job.equipment.sources.fill_in(job.private)?;
        let folder = self.driver.test_folder(&self.build);
        let mut command = self.recipe_command(words, &folder, Some(job.prefix.join("bin")))?;
        job.log.run(command.envs(crate::machine::gpu_overrides()))
    }

    fn recipe_command(
        &self,
        words: &[Template],
        folder: &Path,
        first_on_path: Option<PathBuf>,
    ) -> Result<Command> {
        let words: Vec<String> =
            words.iter().map(|word| self.build.expand(word)).collect::<Result<_>>()?;
        let Some((name, arguments)) = words.split_first() else { refuse!("a command is empty") };
        let rest = self.build.environment.get("PATH").map(PathBuf::from);
        let path = joined(first_on_path.into_iter().chain(rest));
        let found = which::which_in(name, Some(&path), folder).ok();
        let Some(program) = found.or_else(|| find_outside(name)) else {
            refuse!(
                "the recipe runs `{name}`, which is not an executable on PATH or in a dependency"
            );
        };
        let mut command = self.build.command(program);
        command.args(arguments).current_dir(folder).env("PATH", path);
        Ok(command)
    }
}
