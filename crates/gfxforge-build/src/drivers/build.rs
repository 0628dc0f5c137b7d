//! A build whose sources are in place, as its driver sees it.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::{Placeholder, Template};
use gfxforge_store::digest_file;

use super::environment::Environment;
use super::job::Job;
use crate::error::refuse;
use crate::paths::{find_outside, joined};
use crate::process::Output;
use crate::source::Layout;
use crate::watch::Reads;
use crate::{Error, Result};

pub(crate) struct Build<'a> {
    pub(super) job: Job<'a>,
    pub(super) layout: Layout,
    pub(super) environment: Environment,
    pub(super) reads: RefCell<Reads<'a>>,
}

impl Build<'_> {
    pub(super) fn folder(&self, name: &str) -> PathBuf {
        self.job.private.join(name)
    }

    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(&self.layout.project);
        self.job.jobserver.configure_make(&mut command);
        command
    }

    /// A command that the recipe spells out, to be run in `folder`.
    pub(super) fn recipe_command(
        &self,
        words: &[Template],
        folder: &Path,
        first_on_path: Option<PathBuf>,
    ) -> Result<Command> {
        let words = self.expand_words(words)?;
        let Some((name, arguments)) = words.split_first() else { refuse!("a command is empty") };
        let rest = self.environment.get("PATH").map(PathBuf::from);
        let path = joined(first_on_path.into_iter().chain(rest));
        let found = which::which_in(name, Some(&path), folder).ok();
        let Some(program) = found.or_else(|| find_outside(name)) else {
            refuse!(
                "the recipe runs `{name}`, which is not an executable on PATH or in a dependency"
            );
        };
        if let Some(keyed) = self.job.equipment.generators.get(&program)
            && digest_file(&program)? != *keyed
        {
            refuse!(
                "{} changed after this run had read it; run the command again",
                program.display()
            );
        }
        let mut command = self.command(program);
        command.args(arguments).current_dir(folder).env("PATH", path);
        Ok(command)
    }

    /// Runs a step of the build, and notes what it reads.
    pub(super) fn run(&self, command: &mut Command) -> Result<Output> {
        self.watch(command, None)
    }

    /// Like [`Build::run`], for a tool that answers on stdout and whose own reads are all keyed,
    /// except in the folders outside the store where it finds a `manifest`.
    pub(super) fn capture(&self, command: &mut Command, manifest: &'static str) -> Result<Vec<u8>> {
        Ok(self.watch(command, Some(manifest))?.captured)
    }

    fn watch(&self, command: &mut Command, manifest: Option<&'static str>) -> Result<Output> {
        // The leak checker refuses to run in a program that is being watched.
        if !self.environment.contains_key("LSAN_OPTIONS") {
            command.env("LSAN_OPTIONS", "detect_leaks=0");
        }
        let mut reads = self.reads.borrow_mut();
        reads.manifest = manifest;
        let output = self.job.log.execute(command, manifest.is_some(), Some(&mut reads));
        if reads.met_old_prefix { Err(Error::MetOldPrefix) } else { output }
    }

    /// Fills in an argument list. `{gpu.flags}` by itself gives one argument for each flag.
    pub(super) fn expand_words(&self, templates: &[Template]) -> Result<Vec<String>> {
        let mut words = Vec::new();
        for template in templates {
            if template.is_only(&Placeholder::GpuFlags) {
                words.extend(self.job.gpu_flags());
            } else {
                words.push(self.expand(template)?);
            }
        }
        Ok(words)
    }

    pub(super) fn expand(&self, template: &Template) -> Result<String> {
        let (job, compiler) = (&self.job, self.job.equipment.compilers.main());
        // A dependency or resource whose condition does not hold is empty, like an absent variant.
        let text =
            |path: Option<&Path>| path.map(|path| path.display().to_string()).unwrap_or_default();
        template.expand(|placeholder| {
            Ok(match placeholder {
                Placeholder::Variant(name) => job.node.variant_text(name),
                Placeholder::JoinedVariant(name, separator) => job.joined_variant(name, separator),
                Placeholder::GpuFlags => job.gpu_flags().join(" "),
                Placeholder::Jobs => job.most_jobs.to_string(),
                Placeholder::Destdir => text(Some(&job.destdir())),
                Placeholder::Version => job.node.version.to_string(),
                Placeholder::Prefix => text(Some(job.prefix)),
                Placeholder::PrefixOf(name) => text(job.prefixes.get(name.as_str()).copied()),
                Placeholder::Source => text(Some(&self.layout.source)),
                Placeholder::Resource(name) => {
                    text(self.layout.resources.get(name).map(PathBuf::as_path))
                }
                Placeholder::ToolchainCompiler => text(Some(&compiler.compiler)),
                Placeholder::ToolchainRoot => text(Some(&compiler.facts.root)),
            })
        })
    }
}
