//! The driver for Cargo packages.

mod messages;
mod project;
mod resolve;
mod reuse;
mod tools;
mod workspace;

use std::fs;
use std::path::{Path, PathBuf};

use gfxforge_recipe::{Cargo, System};
use gfxforge_store::{At, Key};

use self::resolve::{Resolution, resolve};
pub use self::reuse::{RustcRun, launch_rustc};
use self::tools::Rust;
pub use self::tools::detach_from_outer_workspace;
use self::workspace::Workspace;
use super::build::Build;
use super::driver::{BuildSystem, Driver, Planning, Staged};
use super::environment::Environment;
use super::job::Job;
use crate::paths::{joined, library_folders};
use crate::source::{Sources, Tree};
use crate::{Error, Result};

pub(super) const SYSTEM: BuildSystem = BuildSystem {
    tool: Some(("rust", |memo| tools::rust(memo).map(|rust| (rust.rustc, rust.version)))),
    plumbing: &["CARGO_HOME", "CARGO_HTTP_", "CARGO_NET_", "CARGO_REGISTRIES_", "CARGO_REGISTRY_"],
    add_variables: add_homes,
    driver: |memo, recipe| {
        let Some(System::Cargo(options)) = &recipe.system else { return Ok(None) };
        let (options, is_consumer) = (options.clone(), !recipe.consumes.is_empty());
        Ok(Some(Box::new(CargoDriver {
            options,
            is_consumer,
            rust: tools::rust(memo)?,
            resolution: Ok(None),
        })))
    },
};

/// Cargo and rustup would look for these in the build's empty home.
fn add_homes(_: &Job<'_>, environment: &mut Environment) {
    for (name, folder) in [("CARGO_HOME", tools::home()), ("RUSTUP_HOME", tools::rustup_home())] {
        if let Some(folder) = folder {
            environment.entry(name.into()).or_insert(folder.into());
        }
    }
}

#[derive(Debug)]
struct CargoDriver {
    options: Cargo,
    is_consumer: bool,
    rust: Rust,
    /// A failure to resolve is one of this package's build, and stops no other.
    resolution: Result<Option<Resolution>, String>,
}

impl Driver for CargoDriver {
    fn programs(&self) -> Vec<&Path> {
        vec![&self.rust.cargo, &self.rust.rustc]
    }

    fn select(
        &self,
        planning: Planning<'_>,
        source: &Path,
        project: &Path,
        listed: Vec<PathBuf>,
    ) -> Result<Tree> {
        let workspace = Workspace::load(planning.memo, &self.rust, project)?;
        workspace.tree_of(&self.options.package, self.is_consumer, source, listed)
    }

    fn add_inputs(
        &mut self,
        planning: Planning<'_>,
        sources: &Sources,
        key: &mut Key,
    ) -> Result<()> {
        key.set("tool rustc", &self.rust.version);
        if let Some(digest) = tools::configuration(planning.store)? {
            key.set("tool cargo configuration", digest);
        }
        let mut of_sources = Key::default();
        sources.add_to(&mut of_sources);
        let question = format!("crates of {}", of_sources.hash());
        self.resolution = planning.memo.once(&question, || {
            resolve(planning, &self.rust, sources).map_err(|error| error.to_string())
        });
        if let Some(resolution) = self.resolution.as_ref().map(Option::as_ref).transpose() {
            // With a full disk, say, the build that was last asked for can still be used.
            let pins = resolution.ok().map(|resolution| resolution.pins.clone());
            match planning.memo.or_latest(&question, pins) {
                Some(pins) => pins
                    .into_iter()
                    .for_each(|(name, pin)| key.set(format!("resolved crate {name}"), pin)),
                None => key.set("resolved crates", "unknown"),
            }
        }
        Ok(())
    }

    fn keyed_folders(&self) -> Vec<PathBuf> {
        let crates = tools::home()
            .into_iter()
            .flat_map(|home| ["git", "registry"].map(|name| home.join(name)));
        // Unlike rustup's, a distribution's Rust shares its folder with other packages.
        let sysroot = &self.rust.sysroot;
        let is_own = sysroot.parent().is_some_and(|parent| parent.ends_with("toolchains"));
        crates.chain(is_own.then(|| sysroot.clone())).collect()
    }

    fn add_environment(&self, job: &Job<'_>, environment: &mut Environment) -> Result<()> {
        let libraries = library_folders(&job.linked);
        if !libraries.is_empty() {
            environment.insert("LIBRARY_PATH".into(), joined(libraries));
        }
        environment.insert("RUSTC".into(), self.rust.rustc.clone().into());
        environment.insert("CARGO_TARGET_DIR".into(), job.private.join("build").into());
        // Without this, the `cc` crate splits CXXFLAGS at the spaces inside a quoted path.
        environment.insert("CC_SHELL_ESCAPED_FLAGS".into(), "1".into());
        reuse::add_wrapper(job, &self.rust, environment)
    }

    fn build(&self, build: &Build<'_>) -> Result<Staged> {
        if let Some(Resolution { path, text, .. }) =
            self.resolution.clone().map_err(Error::Refused)?
        {
            let lock = build.layout.project.join(path);
            fs::write(&lock, text).at("write", &lock)?;
        }
        Ok(Staged {
            folder: project::build(build, &self.options, &self.rust)?,
            unused_defines: Vec::new(),
        })
    }

    fn test_folder(&self, build: &Build<'_>) -> PathBuf {
        build.layout.project.clone()
    }
}
