//! What a build is handed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxforge_concretize::Node;
use gfxforge_recipe::Resolved;
use gfxforge_spec::Value;
use gfxforge_store::Store;
use gfxforge_target::Target;
use jobserver::Client;

use crate::Phase;
use crate::paths::library_folders;
use crate::process::Log;
use crate::secrets::Secrets;
use crate::source::Sources;
use crate::toolchain::{Compilers, Kind};

/// What the plan has found and keyed for a package, whatever its build system.
#[derive(Debug)]
pub(crate) struct Equipment {
    pub compilers: Compilers,
    pub sources: Sources,
    /// The user's variables that the site file lets through.
    pub passed_env: Vec<(String, String)>,
    pub secrets: Secrets,
    /// The variable and the folder of each prerequisite.
    pub prerequisites: Vec<(String, PathBuf)>,
    /// The digest of each program outside the store that the recipe runs.
    pub generators: BTreeMap<PathBuf, String>,
}

/// A package that a build may use.
pub(crate) struct Neighbour<'a> {
    pub name: &'a str,
    pub prefix: &'a Path,
    pub is_external: bool,
}

/// One build of one package.
pub(crate) struct Job<'a> {
    pub node: &'a Node,
    pub recipe: &'a Resolved,
    pub equipment: &'a Equipment,
    pub prefix: &'a Path,
    /// Whether an earlier build lies there, which must not shape this one.
    pub replaces: bool,
    pub targets: Vec<Target>,
    /// The prefixes of what it links to or runs, nearest first.
    pub linked: Vec<&'a Path>,
    /// Its direct dependencies, and what those link to or run, nearest first.
    pub visible: Vec<Neighbour<'a>>,
    /// The prefixes among those by the names that the recipe may use, a virtual's too.
    pub prefixes: BTreeMap<&'a str, &'a Path>,
    pub store: &'a Store,
    pub offline: bool,
    /// The words to put before each compiler.
    pub launcher: Option<&'a [OsString]>,
    pub private: &'a Path,
    pub log: &'a Log<'a>,
    pub jobserver: &'a Client,
    /// The most jobs that the jobserver lets it run at once.
    pub most_jobs: usize,
    pub enter: &'a dyn Fn(Phase),
}

impl Job<'_> {
    /// The folder under which it installs its prefix.
    pub(super) fn destdir(&self) -> PathBuf {
        self.private.join("stage")
    }

    /// What tells the compiler the targets.
    pub(super) fn gpu_flags(&self) -> Vec<String> {
        let flag = |target: &Target| match target {
            Target::Amd(id) => Some(format!("--offload-arch={id}")),
            Target::Cuda(each) => {
                Some(format!("-gencode=arch=compute_{0},code=sm_{0}", each.value()))
            }
            Target::Cpu => None,
        };
        self.targets.iter().filter_map(flag).collect()
    }

    pub(super) fn joined_variant(&self, name: &str, separator: &str) -> String {
        match self.node.variants.get(name) {
            Some(Value::Bool(_)) => self.node.variant_text(name),
            _ => self.node.values(name).join(separator),
        }
    }

    /// The RUNPATH to link with. On install the store makes it relative, in place.
    pub(super) fn runpath(&self) -> Vec<PathBuf> {
        const ROOM_FOR_EACH: usize = "$ORIGIN/../../../../../../../..".len();
        let mut folders = vec![self.prefix.join("lib")];
        folders.extend(library_folders(&self.linked));
        let hip =
            self.equipment.compilers.device.iter().filter(|each| each.facts.kind != Kind::Nvcc);
        let runtime = hip.filter_map(|each| each.facts.runtime_folder.clone());
        folders.extend(
            runtime.filter(|folder| {
                !folder.starts_with("/usr/lib") && !folder.starts_with("/usr/lib64")
            }),
        );
        // An entry in the private folder is dropped then, which leaves room for the others to grow.
        folders.push(self.private.join("room/".repeat(folders.len() * ROOM_FOR_EACH / 5)));
        folders
    }
}
