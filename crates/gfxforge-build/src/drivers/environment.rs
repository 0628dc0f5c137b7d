//! The environment of a build: made from its inputs, with nothing of the user's that changes a file.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxforge_target::Target;

use super::job::Job;
use crate::paths::{SYSTEM_PATH, joined, library_folders, search_paths};
use crate::shell::quoted;
use crate::tally;
use crate::toolchain::Kind;

/// Variables that say how to reach a registry or a GPU, and never what to build.
const PLUMBING: [&str; 3] = ["SSL_CERT_FILE", "SSL_CERT_DIR", "SSH_AUTH_SOCK"];
const PLUMBING_SUFFIXES: [&str; 3] = ["_PROXY", "_proxy", "_VISIBLE_DEVICES"];

/// The empty folder, in the private one, that a build has for its home.
pub(super) const HOME: &str = "home";

/// What hipcc builds when a project passes it no target and no GPU is present. Pinned, so that such
/// a project gives the same files, and the same finding, on every machine.
const HIPCC_DEFAULT_TARGET: &str = "gfx803";

pub(crate) type Environment = BTreeMap<String, OsString>;

/// The user's variables that every build gets, with those whose names have one of these `starts`.
pub(super) fn plumbing(starts: &[&str]) -> Environment {
    let is_plumbing = |name: &str| {
        PLUMBING.contains(&name)
            || starts.iter().any(|start| name.starts_with(start))
            || PLUMBING_SUFFIXES.iter().any(|end| name.ends_with(end))
    };
    let all = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    all.filter(|(name, _)| is_plumbing(name)).collect()
}

/// The environment of `job`, before the drivers' and its recipe's additions. `tools` go on PATH.
pub(super) fn for_build(job: &Job<'_>, tools: &[&Path], inherited: Environment) -> Environment {
    let (work, private, mut environment) = (job.equipment, job.private, inherited);
    environment.insert("LC_ALL".into(), "C.UTF-8".into());
    environment.insert("HOME".into(), private.join(HOME).into());
    // Clang takes each `%` in this path for a place to put a random digit.
    if !private.to_string_lossy().contains('%') {
        environment.insert("TMPDIR".into(), private.join("tmp").into());
    }
    environment.extend(work.passed_env.iter().map(|(name, value)| (name.clone(), value.into())));
    environment.extend(work.prerequisites.iter().map(|(name, root)| (name.clone(), root.into())));
    // The store may lie in a checkout, which is none of this build's sources.
    environment.insert("GIT_CEILING_DIRECTORIES".into(), job.store.root().into());
    if job.launcher.is_some() {
        environment.insert("GFXFORGE_STORE".into(), job.store.root().into());
        environment.insert(tally::VARIABLE.into(), tally::file(private).into());
    }

    let prefixes: Vec<&Path> = job.visible.iter().map(|each| each.prefix).collect();
    for (name, mut folders) in search_paths(&prefixes) {
        match name {
            "PATH" => folders.extend(tool_folders(job, tools)),
            // What is built must find its libraries unaided.
            "LD_LIBRARY_PATH" => continue,
            // A driver that needs this sets it, for what the package links to.
            "LIBRARY_PATH" => continue,
            "PYTHONPATH" if folders.is_empty() => continue,
            _ => {}
        }
        if name == "CMAKE_PREFIX_PATH" {
            folders.extend(work.compilers.device.iter().flat_map(|device| device.rocm_prefixes()));
        }
        folders.extend(environment.get(name).map(PathBuf::from));
        environment.insert(name.into(), joined(folders));
    }
    hold_to_own_rocm(&mut environment, job);
    add_compilers(&mut environment, job);
    environment
}

fn tool_folders(job: &Job<'_>, tools: &[&Path]) -> Vec<PathBuf> {
    let compilers = &job.equipment.compilers;
    let programs =
        tools.iter().copied().chain([&*compilers.main().compiler, &*compilers.host.compiler]);
    let system: Vec<PathBuf> = env::split_paths(SYSTEM_PATH).collect();
    // Kernel generators call `clang++` and `clang-offload-bundler` by these names. The system's
    // folders have them only with a version after the name, or from another LLVM.
    let llvm = compilers.device.iter().flat_map(|device| device.facts.llvm_folder.as_deref());
    let own = programs.filter_map(|program| program.parent()).chain(llvm).map(Path::to_owned);
    own.filter(|folder| !system.contains(folder)).chain(system.clone()).collect()
}

/// A toolchain's own headers and runtime go ahead of the system's, and behind the dependencies'.
fn hold_to_own_rocm(environment: &mut Environment, job: &Job<'_>) {
    let facts = &job.equipment.compilers.main().facts;
    let is_hip = !job.targets.is_empty() || facts.kind == Kind::Hipcc;
    if !is_hip || facts.variables.is_empty() {
        return;
    }
    for (name, value) in &facts.variables {
        let earlier = environment.get(name).filter(|_| name.ends_with("INCLUDE_PATH"));
        let value = joined(earlier.cloned().into_iter().chain([value.into()]));
        environment.insert(name.clone(), value);
    }
    let folders = library_folders(&job.linked).into_iter().chain(facts.runtime_folder.clone());
    let flags: Vec<String> = folders.map(|folder| format!("-L{}", folder.display())).collect();
    for name in ["LDFLAGS", "HIPCC_LINK_FLAGS_APPEND"] {
        add_flags(environment, name, &flags);
    }
}

fn add_compilers(environment: &mut Environment, job: &Job<'_>) {
    let (main, host) = (job.equipment.compilers.main(), &*job.equipment.compilers.host);
    environment.extend(main.env.iter().map(|(name, value)| (name.clone(), value.into())));
    let cxx = if main.facts.kind == Kind::Nvcc { host } else { main };
    environment.insert("CXX".into(), cxx.compiler.clone().into());
    environment.extend(host.facts.c_compiler.iter().map(|c| ("CC".into(), c.into())));
    environment.insert("HCC_AMDGPU_TARGET".into(), HIPCC_DEFAULT_TARGET.into());

    for name in ["CFLAGS", "CXXFLAGS"] {
        add_flags(environment, name, &prefix_maps(job));
    }
    add_flags(environment, "CXXFLAGS", &cxx.flags);

    let targets = &job.targets;
    if let Some(pairing) = main.facts.pairing.filter(|_| !targets.is_empty()) {
        for (name, value) in pairing.variables(targets) {
            environment.entry(name.into()).or_insert(value.into());
        }
    }
    let list = |value: fn(&Target) -> Option<String>| {
        targets.iter().filter_map(value).collect::<Vec<_>>().join(";")
    };
    let amd = list(|target| matches!(target, Target::Amd(_)).then(|| target.to_string()));
    let cuda =
        list(|target| if let Target::Cuda(each) = target { Some(each.value()) } else { None });
    if !amd.is_empty() {
        environment.insert("GPU_TARGETS".into(), amd.into());
    }
    if !cuda.is_empty() {
        environment.insert("CUDAARCHS".into(), cuda.into());
        environment.insert("CUDACXX".into(), main.compiler.clone().into());
        environment.insert("CUDAHOSTCXX".into(), host.compiler.clone().into());
        let runtime =
            main.facts.runtime_folder.iter().map(|folder| format!("-L{}", folder.display()));
        add_flags(environment, "CUDAFLAGS", &runtime.chain(main.flags.clone()).collect::<Vec<_>>());
    }
}

/// Store paths differ from cell to cell. Mapped away, they reach neither files nor cache keys.
pub(super) fn prefix_maps(job: &Job<'_>) -> Vec<String> {
    let built = job.visible.iter().filter(|each| !each.is_external);
    built
        .map(|each| (each.prefix, each.name))
        .chain([(job.private, job.node.name.as_str())])
        .map(|(folder, name)| format!("-ffile-prefix-map={}=/gfxforge/{name}", folder.display()))
        .collect()
}

/// Puts `flags` ahead of those that the variable has, which therefore win.
pub(crate) fn add_flags(environment: &mut Environment, name: &str, flags: &[String]) {
    if flags.is_empty() {
        return;
    }
    let mut value = OsString::from(quoted(flags));
    if let Some(earlier) = environment.get(name) {
        value.push(" ");
        value.push(earlier);
    }
    environment.insert(name.to_owned(), value);
}
