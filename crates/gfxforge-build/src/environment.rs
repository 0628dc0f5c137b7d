//! The environment of a build: made from its inputs, with nothing of the user's that changes a file.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gfxforge_target::Target;

use crate::Package;
use crate::plan::{Driver, Work};
use crate::process::quoted;
use crate::toolchain::Kind;

pub(crate) const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Variables that say how to reach a registry or a GPU, and never what to build.
const PLUMBING: [&str; 5] =
    ["HOME", "CARGO_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "SSH_AUTH_SOCK"];
const PLUMBING_PREFIXES: [&str; 4] =
    ["CARGO_HTTP_", "CARGO_NET_", "CARGO_REGISTRIES_", "CARGO_REGISTRY_"];
const PLUMBING_SUFFIXES: [&str; 3] = ["_PROXY", "_proxy", "_VISIBLE_DEVICES"];

/// What hipcc builds when a project passes it no target and no GPU is present. Pinned, so that such
/// a project gives the same files, and the same finding, on every machine.
const HIPCC_DEFAULT_TARGET: &str = "gfx803";

pub(crate) type Environment = BTreeMap<String, OsString>;

/// The folders with which `prefixes` extend each of the usual search paths.
pub fn search_paths(prefixes: &[&Path]) -> [(&'static str, Vec<PathBuf>); 5] {
    let prefixes: Vec<&Path> =
        prefixes.iter().copied().filter(|prefix| !is_system(prefix)).collect();
    let existing = |parts: &[&str]| -> Vec<PathBuf> {
        let folders = prefixes.iter().flat_map(|prefix| parts.iter().map(|part| prefix.join(part)));
        folders.filter(|folder| folder.is_dir()).collect()
    };
    [
        ("PATH", existing(&["bin"])),
        ("LD_LIBRARY_PATH", library_folders(&prefixes)),
        ("LIBRARY_PATH", library_folders(&prefixes)),
        ("PKG_CONFIG_PATH", existing(&["lib/pkgconfig", "lib64/pkgconfig", "share/pkgconfig"])),
        ("CMAKE_PREFIX_PATH", prefixes.iter().map(|prefix| prefix.to_path_buf()).collect()),
    ]
}

pub(crate) fn library_folders(prefixes: &[&Path]) -> Vec<PathBuf> {
    let prefixes = prefixes.iter().filter(|prefix| !is_system(prefix));
    prefixes.flat_map(|prefix| library_places(prefix)).filter(|folder| folder.is_dir()).collect()
}

/// Where a prefix may keep its libraries.
pub(crate) fn library_places(prefix: &Path) -> [PathBuf; 3] {
    ["lib", "lib64", &format!("lib/{}-linux-gnu", env::consts::ARCH)].map(|part| prefix.join(part))
}

/// Naming these would put the system's files ahead of a dependency's.
pub(crate) fn is_system(prefix: &Path) -> bool {
    prefix == Path::new("/usr") || prefix == Path::new("/")
}

/// Where a program that no dependency supplies is found: as a build would, or else as the user would.
pub(crate) fn find_outside(name: &str) -> Option<PathBuf> {
    let is_relative_path = name.contains('/') && !name.starts_with('/');
    let found = which::which_in(name, Some(SYSTEM_PATH), "/").or_else(|_| which::which(name));
    found.ok().filter(|_| !is_relative_path)
}

pub(crate) fn joined(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> OsString {
    let folders: Vec<OsString> = folders.into_iter().map(|folder| folder.as_ref().into()).collect();
    folders.join(":".as_ref())
}

/// The environment for building `package` in the folder `private`, before the recipe's own additions.
pub(crate) fn for_build(package: Package<'_>, work: &Work, private: &Path) -> Environment {
    let is_plumbing = |name: &str| {
        PLUMBING.contains(&name)
            || PLUMBING_PREFIXES.iter().any(|start| name.starts_with(start))
            || PLUMBING_SUFFIXES.iter().any(|end| name.ends_with(end))
    };
    let inherited =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    let mut environment: Environment = inherited.filter(|(name, _)| is_plumbing(name)).collect();
    environment.insert("LC_ALL".into(), "C.UTF-8".into());
    // Clang takes each `%` in this path for a place to put a random digit.
    if !private.to_string_lossy().contains('%') {
        environment.insert("TMPDIR".into(), private.join("tmp").into());
    }
    environment.extend(work.passed_env.iter().map(|(name, value)| (name.clone(), value.into())));
    for found in &work.prerequisites {
        environment.insert(found.variable.clone(), found.root.clone().into());
    }

    let prefixes: Vec<&Path> = package.visible().into_iter().map(Package::prefix).collect();
    for (name, mut folders) in search_paths(&prefixes) {
        match name {
            "PATH" => folders.extend(tool_folders(work)),
            // What is built must find its libraries unaided.
            "LD_LIBRARY_PATH" => continue,
            // Only Cargo builds get this, and only for what they link to.
            "LIBRARY_PATH" => continue,
            _ => {}
        }
        if name == "CMAKE_PREFIX_PATH" {
            let roots = work.compilers.device.iter().map(|device| device.facts.root.clone());
            folders
                .extend(roots.filter(|root| root.join("include/hip").is_dir() && !is_system(root)));
        }
        folders.extend(environment.get(name).map(PathBuf::from));
        environment.insert(name.into(), joined(folders));
    }
    add_compilers(&mut environment, package, work, private);
    environment
}

fn tool_folders(work: &Work) -> Vec<PathBuf> {
    let tools = match &work.driver {
        Driver::Cmake(_, cmake) => [&cmake.program, &cmake.make],
        Driver::Cargo(_, rust) => [&rust.cargo, &rust.rustc],
    };
    let programs =
        tools.into_iter().chain([&work.compilers.main().compiler, &work.compilers.host.compiler]);
    let system: Vec<PathBuf> = env::split_paths(SYSTEM_PATH).collect();
    let own = programs.filter_map(|program| program.parent()).map(Path::to_owned);
    own.filter(|folder| !system.contains(folder)).chain(system.clone()).collect()
}

fn add_compilers(environment: &mut Environment, package: Package<'_>, work: &Work, private: &Path) {
    let (main, host) = (work.compilers.main(), &*work.compilers.host);
    environment.extend(main.env.iter().map(|(name, value)| (name.clone(), value.into())));
    let cxx = if main.facts.kind == Kind::Nvcc { host } else { main };
    environment.insert("CXX".into(), cxx.compiler.clone().into());
    environment.extend(host.facts.c_compiler.iter().map(|c| ("CC".into(), c.into())));
    environment.insert("HCC_AMDGPU_TARGET".into(), HIPCC_DEFAULT_TARGET.into());

    for name in ["CFLAGS", "CXXFLAGS"] {
        add_flags(environment, name, &prefix_maps(package, private));
    }
    add_flags(environment, "CXXFLAGS", &cxx.flags);

    let targets = package.targets();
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
pub(crate) fn prefix_maps(package: Package<'_>, private: &Path) -> Vec<String> {
    let built = package.visible().into_iter().filter(|each| each.toolchain().is_some());
    let folders = built.map(|each| (each.prefix(), each.id().name()));
    folders
        .chain([(private, package.id().name())])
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
