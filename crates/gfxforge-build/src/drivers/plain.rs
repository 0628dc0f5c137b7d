//! What the systems that only run commands have in common: their tools, and their driver.

use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::{Resolved, System};
use gfxforge_store::{Key, Memo};

use super::build::Build;
use super::conventions;
use super::driver::{AnyDriver, Driver, Planning, Staged};
use super::environment::Environment;
use super::job::Job;
use crate::process::ask;
use crate::source::Sources;
use crate::system::program;
use crate::{Error, Needs, Result};

/// How a system builds.
#[derive(Debug)]
pub(super) struct Procedure {
    /// What a recipe's `system` calls it.
    pub name: &'static str,
    /// The programs that it needs. They are keyed, and handed to `build` in this order.
    pub tools: &'static [&'static str],
    /// Adds its variables to the conventional ones.
    pub prepare: fn(&Job<'_>, &mut Environment) -> Result<()>,
    pub build: fn(&Build<'_>, &[Tool]) -> Result<Staged>,
}

/// A program that drives a build.
#[derive(Clone, Debug)]
pub(super) struct Tool {
    pub name: &'static str,
    pub path: PathBuf,
    pub version: String,
}

#[derive(Debug)]
struct PlainDriver {
    procedure: &'static Procedure,
    tools: Vec<Tool>,
}

impl Procedure {
    pub(super) fn is_for(&self, recipe: &Resolved) -> bool {
        matches!(recipe.system, Some(System::Plain(name)) if name == self.name)
    }

    /// Its driver, if `recipe` is for this system.
    pub(super) fn driver(
        &'static self,
        memo: &Memo<'_>,
        recipe: &Resolved,
    ) -> Result<Option<AnyDriver>> {
        if !self.is_for(recipe) {
            return Ok(None);
        }
        let (mut needs, mut tools) = (Needs::default(), Vec::new());
        for name in self.tools {
            tools.extend(needs.note(Tool::find(memo, name))?);
        }
        if needs.0.is_empty() { Ok(Some(self.with(tools))) } else { Err(Error::Missing(needs)) }
    }

    /// Its driver, with tools that were found in another way.
    pub(super) fn with(&'static self, tools: Vec<Tool>) -> AnyDriver {
        Box::new(PlainDriver { procedure: self, tools })
    }
}

impl Tool {
    pub(super) fn find(memo: &Memo<'_>, name: &'static str) -> Result<Self> {
        let path = program(name)?;
        let (version, _) =
            memo.recall_shareable(&format!("version of {}", path.display()), || {
                let text = ask(Command::new(&path).arg("--version"))?;
                let number =
                    text.split_whitespace().find(|word| word.starts_with(char::is_numeric));
                Ok::<_, Error>((number.unwrap_or_default().to_owned(), vec![path.clone()]))
            })?;
        Ok(Self { name, path, version })
    }

    pub(super) fn surveyed(self) -> (PathBuf, String) {
        (self.path, self.version)
    }
}

impl Driver for PlainDriver {
    fn programs(&self) -> Vec<&Path> {
        self.tools.iter().map(|tool| tool.path.as_path()).collect()
    }

    fn add_inputs(&mut self, planning: Planning<'_>, _: &Sources, key: &mut Key) -> Result<()> {
        for Tool { name, path, version } in &self.tools {
            key.set(
                format!("tool {name}"),
                format!("{version} {}", &planning.memo.digest(path)?[..16]),
            );
            key.set(format!("tool {name} path"), path.to_string_lossy());
        }
        Ok(())
    }

    fn add_environment(&self, job: &Job<'_>, environment: &mut Environment) -> Result<()> {
        conventions::add(job, environment)?;
        (self.procedure.prepare)(job, environment)
    }

    fn build(&self, build: &Build<'_>) -> Result<Staged> {
        (self.procedure.build)(build, &self.tools)
    }

    fn test_folder(&self, build: &Build<'_>) -> PathBuf {
        let apart = build.folder("build");
        if apart.is_dir() { apart } else { build.layout.project.clone() }
    }
}

/// Each of the recipe's defines, with its value.
pub(super) fn defines<'a>(build: &Build<'a>) -> Result<Vec<(&'a str, String)>> {
    let defines = build.job.recipe.settings.defines.iter();
    defines.map(|(name, value)| Ok((name.as_str(), build.expand(value)?))).collect()
}
