//! A build whose sources are in place, as its driver sees it.

use std::cell::RefCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::{Placeholder, Template};

use super::environment::Environment;
use super::job::Job;
use crate::paths::library_folders;
use crate::process::Output;
use crate::source::Layout;
use crate::toolchain::Kind;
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

    pub(super) fn expand(&self, template: &Template) -> Result<String> {
        let (job, compiler) = (&self.job, self.job.equipment.compilers.main());
        // A dependency or resource whose condition does not hold is empty, like an absent variant.
        let text =
            |path: Option<&Path>| path.map(|path| path.display().to_string()).unwrap_or_default();
        template.expand(|placeholder| {
            Ok(match placeholder {
                Placeholder::Variant(name) => job.node.variant_text(name),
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

    /// The RUNPATH to link with. On install the store makes it relative, in place.
    pub(super) fn runpath(&self) -> Vec<PathBuf> {
        const ROOM_FOR_EACH: usize = "$ORIGIN/../../../../../../../..".len();
        let mut folders = vec![self.job.prefix.join("lib")];
        folders.extend(library_folders(&self.job.linked));
        let hip =
            self.job.equipment.compilers.device.iter().filter(|each| each.facts.kind != Kind::Nvcc);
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
