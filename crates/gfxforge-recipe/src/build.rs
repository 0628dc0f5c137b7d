//! The `[build]` table.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gfxforge_spec::Spec;

use crate::reader::{Item, Table};
use crate::{Located, Result, Template};

const SETTINGS_KEYS: [&str; 4] = ["defines", "env", "features", "generate"];
const CMAKE_KEYS: [&str; 3] = ["language", "toolchain_file", "target_variable"];
const CARGO_KEYS: [&str; 3] = ["package", "targets", "default_features"];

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
    /// CMake's `-D` values.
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
        let own = ["system", "memory", "case"];
        let table = item.table(&[&own[..], &SETTINGS_KEYS, &CMAKE_KEYS, &CARGO_KEYS].concat())?;
        let system = if table.require("system")?.choice(&[("cmake", true), ("cargo", false)])? {
            System::Cmake(Cmake::read(&table)?)
        } else {
            System::Cargo(Cargo::read(&table, name)?)
        };
        let mut cases = vec![(table.when()?, Settings::read(&table, &system)?)];
        cases.extend(table.list("case", |case| {
            let case = case.table(&[&["when"][..], &SETTINGS_KEYS].concat())?;
            Ok((case.require("when")?.spec()?, Settings::read(&case, &system)?))
        })?);
        Ok(Self { system, memory: table.optional("memory", Item::size)?, cases })
    }

    /// The settings of one build: those of each case whose condition `holds`, later ones winning.
    pub(crate) fn settings(&self, mut holds: impl FnMut(&Spec) -> bool) -> Settings {
        let mut all = Settings::default();
        for (_, case) in self.cases.iter().filter(|(when, _)| holds(when)) {
            let Settings { defines, env, features, generate } = case.clone();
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
        table.forbid(&CARGO_KEYS, "`system = \"cargo\"`")?;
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
        table.forbid(&CMAKE_KEYS, "`system = \"cmake\"`")?;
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
    fn read(table: &Table<'_>, system: &System) -> Result<Self> {
        match system {
            System::Cmake(_) => table.forbid(&["features"], "`system = \"cargo\"`")?,
            System::Cargo(_) => table.forbid(&["defines"], "`system = \"cmake\"`")?,
        }
        Ok(Self {
            defines: table.map("defines", Template::read)?,
            env: table.map("env", |item| Template::read(item.environment_key()?))?,
            features: table.list("features", Template::read)?,
            generate: table.list("generate", Template::read_command)?,
        })
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let lists = self.features.iter().chain(self.generate.iter().flatten());
        self.defines.values().chain(self.env.values()).chain(lists)
    }
}
