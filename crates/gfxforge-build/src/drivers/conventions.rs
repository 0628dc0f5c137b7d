//! The variables by which Makefiles, configure scripts and the like learn of compilers and libraries.

use std::path::{Path, PathBuf};

use gfxforge_target::Target;

use super::environment::{Environment, add_flags};
use super::job::Job;
use super::relay;
use crate::Result;
use crate::error::refuse;
use crate::paths::{is_system, joined, library_folders};
use crate::toolchain::Kind;

/// Adds what any build but CMake's and Cargo's gets.
pub(super) fn add(job: &Job<'_>, environment: &mut Environment) -> Result<()> {
    let compiler = job.equipment.compilers.main();
    if compiler.facts.kind == Kind::Hipcc {
        environment.insert("HIPCC".into(), compiler.compiler.clone().into());
    }
    add_dependencies(job, environment);
    name_compilers(job, environment)
}

/// Cut at a space, the path in `rm -rf $(DESTDIR)$(PREFIX)` is another folder of the user's.
pub(super) fn require_plain_store(job: &Job<'_>) -> Result<()> {
    let is_plain = |c: &char| c.is_alphanumeric() || "/._-+@".contains(*c);
    if let Some(odd) = job.store.root().to_string_lossy().chars().find(|c| !is_plain(c)) {
        refuse!(
            "the store's path has {odd:?}, and Makefiles and scripts seldom quote a path; choose another with --store"
        );
    }
    Ok(())
}

/// Many projects ignore the flags, so compilers and linkers are told through their own variables too.
fn add_dependencies(job: &Job<'_>, environment: &mut Environment) {
    let compiler = &job.equipment.compilers.main().facts;
    let prefixes: Vec<&Path> = job.visible.iter().map(|each| each.prefix).collect();
    let own = prefixes.iter().filter(|prefix| !is_system(prefix));
    let headers: Vec<PathBuf> =
        own.map(|prefix| prefix.join("include")).filter(|folder| folder.is_dir()).collect();
    let mut libraries = library_folders(&job.linked);
    let runtime = job.equipment.compilers.device.iter().flat_map(|each| &each.facts.runtime_folder);
    libraries.extend(runtime.filter(|folder| !folder.starts_with("/usr/lib")).cloned());
    let runpath = job.runpath();

    let mut flags: Vec<String> =
        libraries.iter().map(|each| format!("-L{}", each.display())).collect();
    let list = joined(&runpath).display().to_string();
    // Meson keeps only the second form on install, and nvcc takes only the first.
    flags.extend(match compiler.kind {
        Kind::Nvcc => vec!["-Xlinker".to_owned(), format!("-rpath={list}")],
        _ => vec![format!("-Wl,-rpath,{list}")],
    });
    add_flags(environment, "LDFLAGS", &flags);
    for (name, folders) in
        [("CPATH", headers), ("LIBRARY_PATH", libraries), ("LD_RUN_PATH", runpath)]
    {
        put_first(environment, name, folders);
    }
}

/// Puts `folders` at the front of a search path.
pub(super) fn put_first(environment: &mut Environment, name: &str, mut folders: Vec<PathBuf>) {
    if !folders.is_empty() {
        folders.extend(environment.get(name).filter(|rest| !rest.is_empty()).map(PathBuf::from));
        environment.insert(name.into(), joined(folders));
    }
}

/// Calls each compiler by its bare name, behind which PATH has the launcher. So a Makefile that
/// spells `hipcc` out is served too, and a project that records `CXX` records no private path.
fn name_compilers(job: &Job<'_>, environment: &mut Environment) -> Result<()> {
    let path = environment.get("PATH").cloned();
    let mut compilers = vec![job.equipment.compilers.host.compiler.clone()];
    let is_first = |compiler: &Path| {
        let found = which::which_in(compiler.file_name().unwrap_or_default(), path.as_ref(), "/");
        found.is_ok_and(|found| found.canonicalize().ok() == compiler.canonicalize().ok())
    };
    for variable in ["CC", "CXX", "HIPCC"] {
        if let Some(value) = environment.get_mut(variable).filter(|value| is_first(value.as_ref()))
        {
            compilers.push(PathBuf::from(&value));
            *value = Path::new(&value).file_name().unwrap_or_default().to_owned();
        }
    }
    let Some(launcher) = job.launcher else { return Ok(()) };
    let scripts = compilers.into_iter().filter(|compiler| is_first(compiler)).map(|compiler| {
        (compiler.file_name().unwrap_or_default().into(), [launcher, &[compiler.into()]].concat())
    });
    let folder = job.private.join("launcher");
    relay::write(job, &folder, scripts)?;
    put_first(environment, "PATH", vec![folder]);
    // A CMake that such a build starts would call the launcher twice.
    environment.remove("CMAKE_C_COMPILER_LAUNCHER");
    environment.remove("CMAKE_CXX_COMPILER_LAUNCHER");
    Ok(())
}

/// `CFLAGS ?= -O2`, and Autoconf's default, are void once the variable is set, as it is here.
pub(super) fn optimise(job: &Job<'_>, environment: &mut Environment) {
    let level = if job.equipment.compilers.device.is_some() { "-O3" } else { "-O2" };
    add_flags(environment, "CFLAGS", &["-O2".to_owned()]);
    add_flags(environment, "CXXFLAGS", &[level.to_owned()]);
}

/// Gives the AMD targets to a project that calls its HIP compiler with none.
pub(super) fn pass_targets(job: &Job<'_>, environment: &mut Environment) {
    if !matches!(job.targets.first(), Some(Target::Amd(_))) {
        return;
    }
    if job.equipment.compilers.main().facts.kind == Kind::Hipcc {
        let names: Vec<String> = job.targets.iter().map(ToString::to_string).collect();
        environment.insert("HCC_AMDGPU_TARGET".into(), names.join(",").into());
    } else {
        // Plain C++ has no use for them, and may be compiled with -Werror.
        let [start, end] =
            ["start", "end"].map(|edge| vec![format!("--{edge}-no-unused-arguments")]);
        add_flags(environment, "CXXFLAGS", &[start, job.gpu_flags(), end].concat());
    }
}
