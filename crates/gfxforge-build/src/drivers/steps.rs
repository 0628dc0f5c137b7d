//! The steps that every build goes through, whatever its system.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use gfxforge_recipe::Template;
use gfxforge_store::{At, Look};

use super::build::Build;
use super::driver::{Driver, Staged};
use super::job::Job;
use super::systems::{SYSTEMS, inherited};
use super::{environment, stage};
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
        driver.add_environment(&job, &mut environment)?;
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

        for words in &recipe.settings.generate {
            build.run(&mut build.recipe_command(words, &build.layout.project, None)?)?;
        }
        Ok(Self { driver, build })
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
        let mut command =
            self.build.recipe_command(words, &folder, Some(job.prefix.join("bin")))?;
        job.log.run(command.envs(crate::machine::gpu_overrides()))
    }
}
