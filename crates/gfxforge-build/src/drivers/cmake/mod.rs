//! Configures, builds and installs a CMake project.

mod installers;
mod unread;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gfxforge_recipe::{Cmake, Language, System};
use gfxforge_store::{At, Key, Memo};
use gfxforge_target::{Processor, Target};

use super::build::Build;
use super::driver::{BuildSystem, Driver, Planning, Staged};
use super::environment::{Environment, add_flags, prefix_maps};
use super::job::Job;
use super::stage;
use crate::process::ask;
use crate::shell::quoted;
use crate::source::Sources;
use crate::system::program;
use crate::toolchain::Kind;
use crate::{Error, Needs, Phase, Result, Toolchain};

pub(super) const SYSTEM: BuildSystem = BuildSystem {
    tool: Some(("cmake", |memo| Tools::find(memo).map(|tools| (tools.cmake, tools.version)))),
    plumbing: &[],
    add_variables: add_launcher,
    driver: |memo, recipe| {
        let Some(System::Cmake(options)) = &recipe.system else { return Ok(None) };
        Ok(Some(Box::new(CmakeDriver { options: options.clone(), tools: Tools::find(memo)? })))
    },
};

type Defines = BTreeMap<String, OsString>;

#[derive(Debug)]
struct CmakeDriver {
    options: Cmake,
    tools: Tools,
}

/// CMake and the Make that it generates for. Unlike Ninja before 1.13, Make shares a jobserver.
#[derive(Debug)]
struct Tools {
    cmake: PathBuf,
    make: PathBuf,
    version: String,
}

impl Tools {
    fn find(memo: &Memo<'_>) -> Result<Self> {
        let mut needs = Needs::default();
        let (Some(cmake), Some(make)) =
            (needs.note(program("cmake"))?, needs.note(program("make"))?)
        else {
            return Err(Error::Missing(needs));
        };
        let (version, _) =
            memo.recall_shareable(&format!("version of {}", cmake.display()), || {
                let text = ask(Command::new(&cmake).arg("--version"))?;
                let version = text.split_whitespace().nth(2).unwrap_or_default().to_owned();
                Ok::<_, Error>((version, vec![cmake.clone()]))
            })?;
        // Make does not quote its own path when it calls itself, so a link in an odd folder is avoided.
        Ok(Self { cmake, make: make.canonicalize().unwrap_or(make), version })
    }
}

impl Driver for CmakeDriver {
    fn programs(&self) -> Vec<&Path> {
        vec![&self.tools.cmake, &self.tools.make]
    }

    fn add_inputs(&mut self, _: Planning<'_>, _: &Sources, key: &mut Key) -> Result<()> {
        key.set("tool cmake", &self.tools.version);
        // It finds its modules from there.
        key.set("tool cmake path", self.tools.cmake.to_string_lossy());
        Ok(())
    }

    fn build(&self, build: &Build<'_>) -> Result<Staged> {
        let (job, options, folder) = (&build.job, &self.options, build.folder("build"));
        let mut environment = build.environment.clone();
        let mut defines = standard_defines(build, &self.tools);
        add_targets(&mut defines, options, &environment);
        let hip = job
            .equipment
            .compilers
            .device
            .as_ref()
            .filter(|device| device.facts.kind != Kind::Nvcc);
        if let (Language::Hip, Some(hip)) = (&options.language, hip) {
            use_hip_language(build, hip, &mut defines, &mut environment)?;
        }
        add_recipe_defines(build, options, &mut defines, &environment)?;

        let cmake = || {
            let mut command = build.command(&self.tools.cmake);
            command.envs(&environment);
            command
        };
        (job.enter)(Phase::Configure);
        let configure = |folder: &Path| {
            let mut command = cmake();
            command.arg("-S").arg(&build.layout.project).arg("-B").arg(folder);
            command.args(["-G", "Unix Makefiles"]);
            for (name, value) in &defines {
                command.arg([format!("-D{name}=").into(), value.clone()].join("".as_ref()));
            }
            command
        };
        installers::ask_in(&folder)?;
        let configured = build.run(&mut configure(&folder));
        let said = configured.map_err(|error| with_missing_downloads(error, &folder))?.with_secrets;
        let own = job.recipe.settings.defines.keys().chain(&options.target_variable);
        let mut unused_defines: Vec<String> =
            own.filter(|name| unread::was_ignored(name, &said)).cloned().collect();

        (job.enter)(Phase::Compile);
        build.run(cmake().arg("--build").arg(&folder))?;

        (job.enter)(Phase::Install);
        let mut install = cmake();
        // Else, of two rules for one name the later is skipped when their files have the same time.
        install.arg("--install").arg(&folder).env("CMAKE_INSTALL_ALWAYS", "1");
        let only_copies = installers::only_copy(&build.layout.project, &folder, job.private);
        let staged = stage::install(build, &mut install, only_copies)?;
        unused_defines.extend(unread::of_other_builds(build, &folder, configure));
        Ok(Staged { folder: staged, unused_defines })
    }

    fn test_folder(&self, build: &Build<'_>) -> PathBuf {
        build.folder("build")
    }
}

fn add_launcher(job: &Job<'_>, environment: &mut Environment) {
    let Some(launcher) = job.launcher else { return };
    for language in ["C", "CXX", "HIP"] {
        let name = format!("CMAKE_{language}_COMPILER_LAUNCHER");
        environment.insert(name, launcher.join(";".as_ref()));
    }
}

/// Offline, FetchContent gives an empty folder and no message, and the project fails later.
fn with_missing_downloads(mut error: Error, folder: &Path) -> Error {
    if let Error::Command { ending, .. } = &mut error {
        let cache = fs::read(folder.join("CMakeCache.txt")).unwrap_or_default();
        for line in String::from_utf8_lossy(&cache).lines() {
            let name = line.strip_prefix("FETCHCONTENT_SOURCE_DIR_");
            if let Some(name) = name.and_then(|rest| rest.strip_suffix(":PATH=")) {
                *ending += &format!(
                    "\n  a build downloads nothing; give it a [[resource]] with fetch_content = \"{}\"",
                    name.to_lowercase()
                );
            }
        }
    }
    error
}

fn standard_defines(build: &Build<'_>, tools: &Tools) -> Defines {
    let runpath: Vec<OsString> = build.job.runpath().into_iter().map(Into::into).collect();
    let prefixes = build.environment.get("CMAKE_PREFIX_PATH").cloned().unwrap_or_default();
    let defines: [(&str, OsString); 11] = [
        ("CMAKE_BUILD_TYPE", "Release".into()),
        ("CMAKE_MAKE_PROGRAM", tools.make.clone().into()),
        ("CMAKE_PREFIX_PATH", prefixes.to_string_lossy().replace(':', ";").into()),
        ("CMAKE_INSTALL_PREFIX", build.job.prefix.into()),
        ("CMAKE_INSTALL_MESSAGE", "NEVER".into()),
        ("CMAKE_INSTALL_LIBDIR", "lib".into()),
        ("CMAKE_INSTALL_RPATH", runpath.join(";".as_ref())),
        ("CMAKE_INSTALL_RPATH_USE_LINK_PATH", "ON".into()),
        // Neither the user's other build folders nor the network are inputs.
        ("CMAKE_FIND_USE_PACKAGE_REGISTRY", "OFF".into()),
        ("CMAKE_EXPORT_NO_PACKAGE_REGISTRY", "ON".into()),
        ("FETCHCONTENT_FULLY_DISCONNECTED", "ON".into()),
    ];
    // Unlike the variables, these are not split at spaces.
    let compilers = [
        ("CC", "CMAKE_C_COMPILER"),
        ("CXX", "CMAKE_CXX_COMPILER"),
        ("CUDACXX", "CMAKE_CUDA_COMPILER"),
    ];
    let compilers = compilers
        .into_iter()
        .filter_map(|(variable, name)| Some((name, build.environment.get(variable)?.clone())));
    defines.into_iter().chain(compilers).map(|(name, value)| (name.to_owned(), value)).collect()
}

/// Each way to use HIP from CMake reads another variable, and ignores the rest without a word.
fn add_targets(defines: &mut Defines, options: &Cmake, environment: &Environment) {
    let routes: [(&str, &[&str]); 2] = [
        ("GPU_TARGETS", &["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"]),
        ("CUDAARCHS", &["CMAKE_CUDA_ARCHITECTURES"]),
    ];
    for (variable, names) in routes {
        if let Some(targets) = environment.get(variable) {
            let names = names.iter().copied().chain(options.target_variable.as_deref());
            defines.extend(names.map(|name| (name.to_owned(), targets.clone())));
        }
    }
}

fn use_hip_language(
    build: &Build<'_>,
    hip: &Toolchain,
    defines: &mut Defines,
    environment: &mut Environment,
) -> Result<()> {
    let processor =
        |target: Target| if let Target::Amd(id) = target { Some(id.processor) } else { None };
    let processors: Vec<Processor> =
        build.job.targets.iter().copied().filter_map(processor).collect();
    let (clang, flags) = hip.for_hip_language(&processors);
    add_flags(environment, "HIPFLAGS", &[flags, hip.flags.clone()].concat());
    // Not in HIPFLAGS: to identify the compiler, CMake splits those at every space, quoted or not.
    // The leading space keeps it from stripping the quotes off the value.
    let maps = format!(" {}", quoted(prefix_maps(&build.job)));
    defines.insert("CMAKE_HIP_FLAGS_INIT".into(), maps.into());
    defines.insert("CMAKE_HIP_COMPILER".into(), clang.into());
    // hipcc would compile plain C++ as HIP too, for a target of its own choosing.
    defines.insert("CMAKE_CXX_COMPILER".into(), clang.into());
    // Projects choose their C flags by the C++ compiler. As the same file, this one is in the key.
    let name = clang.file_name().unwrap_or_default().to_string_lossy();
    let for_c = clang.with_file_name(name.replace("++", ""));
    if for_c.canonicalize().ok() == clang.canonicalize().ok() {
        defines.insert("CMAKE_C_COMPILER".into(), for_c.into());
    }

    const CONFIG: &str = "lib/cmake/hip-lang/hip-lang-config.cmake";
    let mut root = hip.facts.root.clone();
    if !root.join(CONFIG).exists() {
        // CMake before 3.28 looks only there, and distributions use a multiarch folder.
        root = build.folder("rocm");
        let runtime =
            hip.facts.runtime_folder.as_deref().unwrap_or(Path::new("")).join("libamdhip64.so");
        defines.insert("GFXFORGE_HIP_RUNTIME".into(), runtime.into());
        defines
            .insert("CMAKE_TRY_COMPILE_PLATFORM_VARIABLES".into(), "GFXFORGE_HIP_RUNTIME".into());
        let config = root.join(CONFIG);
        fs::create_dir_all(config.with_file_name(""))
            .and_then(|()| fs::write(&config, include_str!("hip-lang-config.cmake")))
            .at("write", &config)?;
    }
    defines.insert("CMAKE_HIP_COMPILER_ROCM_ROOT".into(), root.into());
    Ok(())
}

fn add_recipe_defines(
    build: &Build<'_>,
    options: &Cmake,
    defines: &mut Defines,
    environment: &Environment,
) -> Result<()> {
    if let Some(file) = &options.toolchain_file {
        defines.insert("CMAKE_TOOLCHAIN_FILE".into(), build.layout.source.join(file).into());
    }
    for resource in &build.job.recipe.resources {
        if let (Some(name), Some(folder)) =
            (&resource.fetch_content, build.layout.resources.get(resource.name.as_str()))
        {
            defines
                .insert(format!("FETCHCONTENT_SOURCE_DIR_{}", name.to_uppercase()), folder.into());
        }
    }
    for (name, template) in &build.job.recipe.settings.defines {
        let mut value = OsString::from(build.expand(template)?);
        // CMAKE_CXX_FLAGS hides CXXFLAGS, which holds the toolchain's flags.
        let language = name.strip_prefix("CMAKE_").and_then(|rest| rest.strip_suffix("_FLAGS"));
        if let Some(own) =
            language.and_then(|language| environment.get(&format!("{language}FLAGS")))
        {
            value = [own.clone(), value].join(" ".as_ref());
        }
        defines.insert(name.clone(), value);
    }
    Ok(())
}
