//! The `[build]` table.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gfxforge_spec::Spec;

use crate::reader::{Item, Table};
use crate::{Located, Result, Template};

/// The keys that a `[[build.case]]` may have too.
const SETTINGS_KEYS: [&str; 6] = ["args", "commands", "defines", "env", "features", "generate"];
/// The keys that every system takes.
const COMMON_KEYS: [&str; 5] = ["system", "memory", "case", "env", "generate"];

/// Each build system, with the further keys that it takes.
const SYSTEMS: &[(&str, &[&str])] = &[
    ("cmake", &["defines", "language", "toolchain_file", "target_variable"]),
    ("cargo", &["features", "package", "targets", "default_features"]),
    ("commands", &["commands"]),
    ("make", &["args", "defines"]),
    ("autotools", &["args", "defines"]),
    ("meson", &["args", "defines"]),
    ("python", &["defines"]),
];

/// How a package is built.
#[derive(Debug)]
pub struct Build {
    /// The build system.
    pub system: System,
    /// The peak memory of one compile job, in bytes.
    pub memory: Option<u64>,
    /// The table's own settings, then each `[[build.case]]`.
    pub(crate) cases: Vec<(Located<Spec>, Settings)>,
}

/// A build system, with the keys that only it takes.
#[derive(Clone, Debug)]
pub enum System {
    /// `system = "cmake"`.
    Cmake(Cmake),
    /// `system = "cargo"`.
    Cargo(Cargo),
    /// One that takes nothing but [`Settings`], such as `"commands"` or `"make"`.
    Plain(&'static str),
}

/// A CMake project.
#[derive(Clone, Debug)]
pub struct Cmake {
    /// The language as which it compiles HIP sources.
    pub language: Language,
    /// A toolchain file inside the source.
    pub toolchain_file: Option<PathBuf>,
    /// The project's own name for the list of targets.
    pub target_variable: Option<String>,
}

/// The two routes by which CMake reaches a HIP compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// As `CMAKE_CXX_COMPILER`.
    Cxx,
    /// As `CMAKE_HIP_COMPILER`.
    Hip,
}

/// A Cargo package.
#[derive(Clone, Debug)]
pub struct Cargo {
    /// The workspace member.
    pub package: String,
    /// What to build.
    pub targets: Vec<CargoTarget>,
    /// Whether its default features are on.
    pub default_features: bool,
}

/// A part of a Cargo package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CargoTarget {
    /// The library.
    Lib,
    /// Every program.
    Bins,
    /// One program.
    Bin(String),
}

/// What a build is handed.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// More words for the step that configures.
    pub args: Vec<Template>,
    /// The commands that build and install.
    pub commands: Vec<Vec<Template>>,
    /// Named values for the build system, such as those of CMake's `-D`.
    pub defines: BTreeMap<String, Template>,
    /// Environment variables.
    pub env: BTreeMap<String, Template>,
    /// Cargo features.
    pub features: Vec<Template>,
    /// Commands to run in the private copy of the source first.
    pub generate: Vec<Vec<Template>>,
}

impl Build {
    pub(crate) fn read(item: Item<'_>, name: &str) -> Result<Self> {
        let own = SYSTEMS.iter().flat_map(|(_, keys)| *keys);
        let table = item.table(&own.chain(&COMMON_KEYS).copied().collect::<Vec<_>>())?;
        let names: Vec<_> = SYSTEMS.iter().map(|(name, _)| (*name, *name)).collect();
        let chosen = table.require("system")?.choice(&names)?;
        let mut cases = vec![(table.when()?, Settings::read(&table, chosen)?)];
        cases.extend(table.list("case", |case| {
            let case = case.table(&[&["when"][..], &SETTINGS_KEYS].concat())?;
            Ok((case.require("when")?.spec()?, Settings::read(&case, chosen)?))
        })?);
        let system = match chosen {
            "cmake" => System::Cmake(Cmake::read(&table)?),
            "cargo" => System::Cargo(Cargo::read(&table, name)?),
            "commands" if cases.iter().all(|(_, case)| case.commands.is_empty()) => {
                let error = table.require("system")?.error("this system needs `commands`");
                return Err(
                    error.hint(r#"add commands = [["make", "install", "PREFIX={prefix}"]]"#)
                );
            }
            other => System::Plain(other),
        };
        Ok(Self { system, memory: table.optional("memory", Item::size)?, cases })
    }

    /// The settings of one build: those of each case whose condition `holds`, later ones winning.
    pub(crate) fn settings(&self, mut holds: impl FnMut(&Spec) -> bool) -> Settings {
        let mut all = Settings::default();
        for (_, case) in self.cases.iter().filter(|(when, _)| holds(when)) {
            let Settings { args, commands, defines, env, features, generate } = case.clone();
            all.args.extend(args);
            all.commands.extend(commands);
            all.defines.extend(defines);
            all.env.extend(env);
            all.features.extend(features);
            all.generate.extend(generate);
        }
        all
    }
}

impl Cmake {
    fn read(table: &Table<'_>) -> Result<Self> {
        let languages = [("cxx", Language::Cxx), ("hip", Language::Hip)];
        Ok(Self {
            language: table
                .optional("language", |l| l.choice(&languages))?
                .unwrap_or(Language::Cxx),
            toolchain_file: table.optional("toolchain_file", Item::inner_path)?,
            target_variable: table.optional("target_variable", Item::string)?,
        })
    }
}

impl Cargo {
    fn read(table: &Table<'_>, name: &str) -> Result<Self> {
        let mut targets =
            table.list("targets", |item| match item.text()?.strip_prefix("bin:") {
                Some(program) => Ok(CargoTarget::Bin(program.to_owned())),
                None if item.text()? == "lib" => Ok(CargoTarget::Lib),
                None if item.text()? == "bins" => Ok(CargoTarget::Bins),
                None => Err(item.error("a Cargo target is `lib`, `bins` or `bin:NAME`")),
            })?;
        if targets.is_empty() {
            targets = vec![CargoTarget::Lib, CargoTarget::Bins];
        }
        Ok(Self {
            package: table.optional("package", Item::string)?.unwrap_or_else(|| name.to_owned()),
            targets,
            default_features: table.optional("default_features", Item::boolean)?.unwrap_or(true),
        })
    }
}

impl Settings {
    fn read(table: &Table<'_>, system: &str) -> Result<Self> {
        for key in table.items().into_iter().map(Item::key) {
            let owners = SYSTEMS.iter().filter(|(_, keys)| keys.contains(&key));
            let owners: Vec<&str> = owners.map(|(name, _)| *name).collect();
            if !owners.is_empty() && !owners.contains(&system) {
                table.forbid(&[key], &format!("`system = \"{}\"`", owners.join("\"` or `\"")))?;
            }
        }
        Ok(Self {
            args: table.list("args", Template::read)?,
            commands: table.list("commands", Template::read_command)?,
            defines: table.map("defines", Template::read)?,
            env: table.map("env", |item| Template::read(item.environment_key()?))?,
            features: table.list("features", Template::read)?,
            generate: table.list("generate", Template::read_command)?,
        })
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let commands = self.generate.iter().chain(&self.commands).flatten();
        let lists = self.features.iter().chain(&self.args).chain(commands);
        self.defines.values().chain(self.env.values()).chain(lists)
    }
}
