//! Builds a Cargo package, and installs what its JSON messages name.

use std::path::{Path, PathBuf};

use gfxforge_recipe::{Cargo, CargoTarget};

use super::messages::{Artifact, Package, Target};
use super::tools::{MANIFEST, Rust, detach_from_outer_workspace, lend_logins, metadata};
use crate::drivers::build::Build;
use crate::drivers::driver::PROBE_FOLDER;
use crate::drivers::environment::HOME;
use crate::error::refuse;
use crate::paths::joined;
use crate::source::copy_all;
use crate::{Phase, Result};

struct Project<'a, 'job> {
    build: &'a Build<'job>,
    rust: &'a Rust,
    package: Package,
    /// The words that every `cargo rustc` of this package gets.
    common: Vec<String>,
}

pub(super) fn build(build: &Build<'_>, options: &Cargo, rust: &Rust) -> Result<PathBuf> {
    (build.job.enter)(Phase::Compile);
    let project = Project::open(build, options, rust)?;
    let staged = build.folder("stage");
    let selected = project.selected(&options.targets)?;
    for target in &selected {
        let soname = format!("-Clink-arg=-Wl,-soname,lib{}.so", target.name.replace('-', "_"));
        let flags: &[&str] = if target.is("cdylib") { &[&soname] } else { &[] };
        let artifact = project.compile(target, "release", flags)?;
        let wanted: &[&str] = if target.is("cdylib") { &["so", "a"] } else { &["so", "a", "rlib"] };
        for file in &artifact.filenames {
            if file.extension().is_some_and(|extension| wanted.iter().any(|one| *one == extension))
            {
                install(file, &staged.join("lib"))?;
            }
        }
        if let Some(program) = &artifact.executable {
            install(program, &staged.join("bin"))?;
        }
    }
    let is_consumer = !build.job.recipe.consumes.is_empty();
    if is_consumer && selected.iter().any(|target| target.is_library() && !target.is("cdylib")) {
        project.link_probes(&staged.join(PROBE_FOLDER))?;
    }
    (build.job.enter)(Phase::Install);
    Ok(staged)
}

impl<'a, 'job> Project<'a, 'job> {
    fn open(build: &'a Build<'job>, options: &Cargo, rust: &'a Rust) -> Result<Self> {
        detach_from_outer_workspace(&build.layout.project, build.job.private)?;
        lend_logins(&build.folder(HOME))?;
        let workspace = metadata(rust, &build.layout.project)?;
        let Some(package) = workspace.packages.iter().find(|each| each.name == options.package)
        else {
            let names: Vec<&str> =
                workspace.packages.iter().map(|each| each.name.as_str()).collect();
            refuse!(
                "the source has no Cargo package `{}`; set `package` under [build] to one of: {}",
                options.package,
                names.join(", ")
            );
        };
        let mut common = vec![format!("--manifest-path={}", package.manifest_path.display())];
        let switches = [
            ("--locked", workspace.workspace_root.join("Cargo.lock").exists()),
            ("--offline", build.job.offline),
            ("--no-default-features", !options.default_features),
        ];
        common.extend(switches.into_iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_owned()));
        for template in &build.job.recipe.settings.features {
            common.push(format!("--features={}", build.expand(template)?.replace(';', ",")));
        }
        Ok(Self { build, rust, package: package.clone(), common })
    }

    fn selected(&self, wanted: &[CargoTarget]) -> Result<Vec<&Target>> {
        let is_meant = |wanted: &CargoTarget, target: &Target| match wanted {
            CargoTarget::Lib => target.is_library(),
            CargoTarget::Bins => target.is("bin") && self.has_features_of(target),
            CargoTarget::Bin(name) => target.is("bin") && target.name == *name,
        };
        let targets = &self.package.targets;
        for each in wanted {
            if let CargoTarget::Bin(name) = each
                && !targets.iter().any(|target| is_meant(each, target))
            {
                refuse!("the Cargo package {} has no program `{name}`", self.package.name);
            }
        }
        Ok(targets
            .iter()
            .filter(|target| wanted.iter().any(|each| is_meant(each, target)))
            .collect())
    }

    /// Whether the features that `target` requires are on. Like Cargo, this skips one that lacks them.
    fn has_features_of(&self, target: &Target) -> bool {
        let asked = self.common.iter().filter_map(|word| word.strip_prefix("--features="));
        let mut pending: Vec<&str> = asked.flat_map(|list| list.split([',', ' '])).collect();
        if !self.common.iter().any(|word| word == "--no-default-features") {
            pending.push("default");
        }
        let mut enabled = Vec::new();
        while let Some(feature) = pending.pop() {
            if !enabled.contains(&feature) {
                enabled.push(feature);
                pending.extend(
                    self.package.features.get(feature).into_iter().flatten().map(String::as_str),
                );
            }
        }
        target.required_features.iter().all(|feature| enabled.contains(&feature.as_str()))
    }

    /// An rlib holds no code for a generic function until a program uses it, and the linker drops
    /// what a program never calls. So its tests and examples are linked with everything kept, and
    /// with symbols left open, to be judged by the verifier rather than the linker.
    fn link_probes(&self, folder: &Path) -> Result<()> {
        let flags = [
            "-Clink-dead-code",
            "-Copt-level=0",
            "-Clink-arg=-Wl,--warn-unresolved-symbols",
            "-Clink-arg=-Wl,--export-dynamic",
        ];
        let is_probe =
            |target: &&Target| target.is_library() || target.is("test") || target.is("example");
        for target in
            self.package.targets.iter().filter(is_probe).filter(|t| self.has_features_of(t))
        {
            // The bench profile is the release one, in test mode.
            let profile = if target.is_library() { "bench" } else { "release" };
            if let Some(program) = self.compile(target, profile, &flags)?.executable {
                let kind = if target.is("example") {
                    "example"
                } else if target.is("test") {
                    "test"
                } else {
                    "unit-tests"
                };
                copy_all(&program, &folder.join(format!("{kind}-{}", target.name)))?;
            }
        }
        Ok(())
    }

    /// `cargo rustc` gives the flags to this target alone, and leaves the project's own in force.
    fn compile(&self, target: &Target, profile: &str, flags: &[&str]) -> Result<Artifact> {
        let mut command = self.build.command(&self.rust.cargo);
        command.args(["rustc", "--message-format=json-render-diagnostics", "--profile", profile]);
        command.args(&self.common).arg(match target.kind.first().map(String::as_str) {
            Some(kind @ ("bin" | "test" | "example")) => {
                format!("--{kind}={}", target.name)
            }
            _ => "--lib".to_owned(),
        });
        let runpath =
            format!("-Clink-arg=-Wl,-rpath,{}", joined(self.build.job.runpath()).display());
        // An rlib names the folder that it was built in.
        let (source, name) = (self.build.folder("source"), &self.build.job.node.name);
        let remap = format!("--remap-path-prefix={}=/gfxforge/{name}/source", source.display());
        let messages =
            self.build.capture(command.args(["--", &runpath, &remap]).args(flags), MANIFEST)?;
        let artifacts = (messages.split(|&byte| byte == b'\n'))
            .filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
        let is_it = |each: &Artifact| {
            each.package_id == self.package.id && each.target.src_path == target.src_path
        };
        match artifacts.rev().find(is_it) {
            Some(artifact) => Ok(artifact),
            None => refuse!("Cargo reported no file for the target `{}`", target.name),
        }
    }
}

fn install(file: &Path, folder: &Path) -> Result<()> {
    copy_all(file, &folder.join(file.file_name().unwrap_or_default()))
}
