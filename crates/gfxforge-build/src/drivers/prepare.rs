//! Puts a build's sources in place: fetched, patched and generated.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gfxforge_store::At;

use super::{Build, Job};
use crate::environment::{self, joined};
use crate::error::refuse;
use crate::plan::Driver;
use crate::source::{Fetcher, copy_all};
use crate::system::program;
use crate::{Package, Phase, Result};

impl<'a> Build<'a> {
    pub(crate) fn prepare(job: Job<'a>) -> Result<Self> {
        (job.enter)(Phase::Source);
        let Job { package, work, run, private, log, .. } = job;
        let (node, recipe) = (package.node(), &package.node().recipe);
        let scratch = private.join("tmp");
        fs::create_dir_all(&scratch).at("create", &scratch)?;
        let fetcher = Fetcher { store: run.store, log, offline: run.offline, scratch: &scratch };

        let source = work.source.copy(&fetcher, &private.join("source"), run.test)?;
        let mut resources = BTreeMap::new();
        for (at, origin) in &work.resources {
            let resource = &recipe.resources[*at];
            let mut folder =
                origin.copy(&fetcher, &private.join(format!("resource-{at}")), false)?;
            if let Some(destination) = &resource.destination {
                let destination = source.join(destination);
                require_inside(&destination, private)?;
                copy_all(&folder, &destination)?;
                folder = destination;
            }
            resources.insert(resource.name.to_string(), folder);
        }
        let subdir = node.release().and_then(|release| release.subdir.as_ref());
        let project = subdir.map_or(source.clone(), |subdir| source.join(subdir));
        if !project.is_dir() {
            refuse!(
                "the source has no folder {}; check `subdir` in the recipe",
                subdir.unwrap_or(&project).display()
            );
        }

        let environment = environment::for_build(package, work, private);
        let mut build = Self {
            job,
            settings: package.recipe().settings.clone(),
            source,
            project,
            resources,
            environment,
            unused_defines: Default::default(),
        };
        build.complete_environment()?;
        build.patch()?;
        for words in &build.settings.generate {
            build.run_recipe_command(words, &build.project, &[])?;
        }
        Ok(build)
    }

    fn complete_environment(&mut self) -> Result<()> {
        let Job { package, work, run, .. } = self.job;
        if let Some(launcher) = &run.launcher {
            self.environment.insert("GFXFORGE_STORE".into(), run.store.root().into());
            for language in ["C", "CXX", "HIP"] {
                let name = format!("CMAKE_{language}_COMPILER_LAUNCHER");
                self.environment.insert(name, launcher.join(";".as_ref()));
            }
        }
        if let Driver::Cargo(_, rust) = &work.driver {
            let prefixes: Vec<&Path> = package.linked().into_iter().map(Package::prefix).collect();
            let libraries = environment::library_folders(&prefixes);
            if !libraries.is_empty() {
                self.environment.insert("LIBRARY_PATH".into(), joined(libraries));
            }
            self.environment.insert("RUSTC".into(), rust.rustc.clone().into());
            self.environment.insert("CARGO_TARGET_DIR".into(), self.folder("build").into());
            // Without this, the `cc` crate splits CXXFLAGS at the spaces inside a quoted path.
            self.environment.insert("CC_SHELL_ESCAPED_FLAGS".into(), "1".into());
        }
        for (name, template) in &self.settings.env {
            let mut value = std::ffi::OsString::from(self.expand(template)?);
            // The toolchain's own flags must survive a recipe's.
            if let Some(own) = self.environment.get(name).filter(|_| name.ends_with("FLAGS")) {
                value = [own.clone(), value].join(" ".as_ref());
            }
            self.environment.insert(name.clone(), value);
        }
        Ok(())
    }

    fn patch(&self) -> Result<()> {
        let package = self.job.package;
        for patch in &package.recipe().patches {
            let mut command = self.command(program("patch", "patch")?);
            command.args(["--batch", "--forward", "--no-backup-if-mismatch"]);
            command.arg(format!("--strip={}", patch.strip)).arg("--input").arg(&patch.file);
            self.job.log.run(command.current_dir(&self.source))?;
        }
        Ok(())
    }
}

/// A fetched source may hold a link to anywhere, and nothing is written through one.
pub(super) fn require_inside(path: &Path, folder: &Path) -> Result<()> {
    let real = path.ancestors().find_map(|existing| existing.canonicalize().ok());
    if !real.is_some_and(|real| real.starts_with(folder)) {
        refuse!("{} leads out of the build's folder through a link", path.display());
    }
    Ok(())
}
