//! Builds one package in its private folder.

mod cargo;
mod cmake;
mod prepare;
mod stage;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::{Placeholder, Settings, Template};
use jobserver::Client;

use crate::environment::{self, Environment};
use crate::error::refuse;
use crate::plan::{Driver, Work};
use crate::process::Log;
use crate::toolchain::Kind;
use crate::{Package, Phase, Result};

/// Inside a prefix.
pub(crate) const PROBE_FOLDER: &str = ".gfxforge/consumers";

/// What the scheduler hands to a build.
pub(crate) struct Job<'a> {
    pub package: Package<'a>,
    pub work: &'a Work,
    pub run: &'a crate::Settings<'a>,
    pub private: &'a Path,
    pub log: &'a Log<'a>,
    pub jobserver: &'a Client,
    pub enter: &'a dyn Fn(Phase),
}

/// A build whose sources are in place.
pub(crate) struct Build<'a> {
    job: Job<'a>,
    settings: Settings,
    /// The private copy of the source, and the project's folder in it.
    source: PathBuf,
    project: PathBuf,
    resources: BTreeMap<String, PathBuf>,
    environment: Environment,
    pub unused_defines: std::cell::RefCell<Vec<String>>,
}

impl Build<'_> {
    /// Compiles and installs into a staging folder, which it returns.
    pub(crate) fn compile(&self) -> Result<PathBuf> {
        let staged = match &self.job.work.driver {
            Driver::Cmake(options, tools) => cmake::build(self, options, tools)?,
            Driver::Cargo(options, rust) => cargo::build(self, options, rust)?,
        };
        stage::complete(self, &staged)?;
        Ok(staged)
    }

    /// Runs the recipe's test command where the build ran.
    pub(crate) fn test(&self, words: &[Template]) -> Result<()> {
        (self.job.enter)(Phase::Test);
        let folder = match self.job.work.driver {
            Driver::Cmake(..) => self.folder("build"),
            Driver::Cargo(..) => self.project.clone(),
        };
        self.run_recipe_command(words, &folder, &[self.job.package.prefix().join("bin")])
    }

    fn folder(&self, name: &str) -> PathBuf {
        self.job.private.join(name)
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(&self.project);
        self.job.jobserver.configure_make(&mut command);
        command
    }

    fn run_recipe_command(
        &self,
        words: &[Template],
        folder: &Path,
        first_on_path: &[PathBuf],
    ) -> Result<()> {
        let words: Vec<String> =
            words.iter().map(|word| self.expand(word)).collect::<Result<_>>()?;
        let Some((name, arguments)) = words.split_first() else { return Ok(()) };
        let rest = self.environment.get("PATH").map(PathBuf::from);
        let path = environment::joined(first_on_path.iter().chain(&rest));
        let found = which::which_in(name, Some(&path), folder).ok();
        let Some(program) = found.or_else(|| environment::find_outside(name)) else {
            refuse!(
                "the recipe runs `{name}`, which is not an executable on PATH or in a dependency"
            );
        };
        self.job
            .log
            .run(self.command(program).args(arguments).current_dir(folder).env("PATH", path))
    }

    fn expand(&self, template: &Template) -> Result<String> {
        let Job { package, work, .. } = self.job;
        // A dependency or resource whose condition does not hold is empty, like an absent variant.
        let text =
            |path: Option<&Path>| path.map(|path| path.display().to_string()).unwrap_or_default();
        template.expand(|placeholder| {
            Ok(match placeholder {
                Placeholder::Variant(name) => package.node().variant_text(name),
                Placeholder::Version => package.node().version.to_string(),
                Placeholder::Prefix => text(Some(package.prefix())),
                Placeholder::PrefixOf(name) => text(package.dependency(name).map(Package::prefix)),
                Placeholder::Source => text(Some(&self.source)),
                Placeholder::Resource(name) => text(self.resources.get(name).map(PathBuf::as_path)),
                Placeholder::ToolchainCompiler => text(Some(&work.compilers.main().compiler)),
                Placeholder::ToolchainRoot => text(Some(&work.compilers.main().facts.root)),
            })
        })
    }

    /// The RUNPATH to link with. On install the store makes it relative, in place.
    fn runpath(&self) -> Vec<PathBuf> {
        const ROOM_FOR_EACH: usize = "$ORIGIN/../../../../../../../..".len();
        let package = self.job.package;
        let prefixes: Vec<&Path> = package.linked().into_iter().map(Package::prefix).collect();
        let mut folders = vec![package.prefix().join("lib")];
        folders.extend(environment::library_folders(&prefixes));
        let hip =
            self.job.work.compilers.device.iter().filter(|each| each.facts.kind != Kind::Nvcc);
        let runtime = hip.filter_map(|each| each.facts.runtime_folder.clone());
        folders.extend(
            runtime.filter(|folder| {
                !folder.starts_with("/usr/lib") && !folder.starts_with("/usr/lib64")
            }),
        );
        // An entry in the private folder is dropped then, which leaves room for the others to grow.
        folders.push(self.folder(&"room/".repeat(folders.len() * ROOM_FOR_EACH / 5)));
        folders
    }
}
