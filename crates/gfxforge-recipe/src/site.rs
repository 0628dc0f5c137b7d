//! `site.toml`: what is particular to one machine or cluster.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gfxforge_spec::{Spec, Version};

use crate::reader::{Item, Table, read_name};
use crate::source::read_version;
use crate::{Located, Place, Result, TestWrapper};

/// The toolchains that are found without being declared.
const DETECTED_TOOLCHAINS: [&str; 5] = ["hipcc", "amdclang", "clang", "nvcc", "gcc"];

/// The site files of all recipe folders, earlier ones first.
#[derive(Debug, Default)]
pub struct Site {
    /// Existing installs that stand for packages.
    pub externals: Vec<External>,
    /// Declared toolchains.
    pub toolchains: Vec<Toolchain>,
    /// Environment variables that builds may see.
    pub pass_env: Vec<String>,
    /// For each virtual, the providers to try first.
    pub providers: BTreeMap<String, Vec<Located<String>>>,
    /// What runs the tests that need a GPU which the machine lacks.
    pub test_wrapper: Option<TestWrapper>,
    /// The binary caches to use if the command names none.
    pub caches: Vec<SiteCache>,
    /// The files of the keys whose signatures are accepted.
    pub trust_keys: Vec<PathBuf>,
}

/// A `[[cache]]`.
#[derive(Debug)]
pub struct SiteCache {
    /// A URL, or a folder.
    pub address: PathBuf,
    /// Whether builds are added to it.
    pub push: bool,
}

/// An `[[external]]`.
#[derive(Debug)]
pub struct External {
    /// The package.
    pub name: String,
    /// The version installed.
    pub version: Version,
    /// What is known of the install.
    pub spec: Located<Spec>,
    /// Where it is.
    pub prefix: PathBuf,
    /// Whether the package may be built when no external fits.
    pub buildable: bool,
}

/// A `[[toolchain]]`.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// Its name after `%`.
    pub name: String,
    /// The compiler: an absolute path, or a bare name to look for on `PATH`.
    pub compiler: PathBuf,
    /// Its version, when the compiler is not to be asked.
    pub version: Option<Version>,
    /// Flags for every compile.
    pub flags: Vec<String>,
    /// Environment variables for every build.
    pub env: BTreeMap<String, String>,
    /// Where its name is written.
    pub place: Place,
}

/// The toolchain that `%name` asks for: Spack's spellings give ours.
pub fn canonical_toolchain(name: &str) -> &str {
    match name {
        "rocmcc" | "llvm-amdgpu" => "amdclang",
        "llvm" => "clang",
        _ => name,
    }
}

impl Site {
    /// Adds one file, which yields to those added before it.
    pub(crate) fn add(&mut self, table: Table<'_>) -> Result<()> {
        let table = table.only(&[
            "format",
            "external",
            "toolchain",
            "pass_env",
            "providers",
            "test_wrapper",
            "cache",
            "trust_keys",
        ])?;
        self.caches.extend(table.list("cache", SiteCache::read)?);
        self.trust_keys.extend(table.list("trust_keys", Item::disk_path)?);
        self.externals.extend(table.list("external", External::read)?);
        self.toolchains.extend(table.list("toolchain", Toolchain::read)?);
        self.pass_env.extend(table.list("pass_env", Item::string)?);
        self.pass_env.sort();
        self.pass_env.dedup();
        let wrapper = table.optional("test_wrapper", TestWrapper::read)?;
        self.test_wrapper = self.test_wrapper.take().or(wrapper);
        let read_list = |list: Item<'_>| {
            let names = list.elements().into_iter().map(Item::located_string);
            names.collect::<Result<Vec<_>>>()
        };
        for (name, providers) in table.map("providers", read_list)? {
            self.providers.entry(name).or_default().extend(providers);
        }
        Ok(())
    }

    pub(crate) fn toolchain_names(&self) -> impl Iterator<Item = &str> {
        self.toolchains.iter().map(|toolchain| toolchain.name.as_str()).chain(DETECTED_TOOLCHAINS)
    }

    /// The externals of one package, in the order in which they are tried.
    pub fn externals_of(&self, name: &str) -> impl Iterator<Item = &External> {
        self.externals.iter().filter(move |external| external.name == name)
    }
}

impl SiteCache {
    fn read(item: Item<'_>) -> Result<Self> {
        let (url, push) = match item.text() {
            Ok(_) => (item, None),
            Err(_) => {
                let table = item.table(&["url", "push"])?;
                (table.require("url")?, table.optional("push", Item::boolean)?)
            }
        };
        let address =
            if url.text()?.contains(":/") { url.text()?.into() } else { url.disk_path()? };
        Ok(Self { address, push: push.unwrap_or(true) })
    }
}

impl External {
    fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["spec", "prefix", "buildable"])?;
        let spec = table.require("spec")?.spec()?;
        let (Some(name), Some(version)) = (&spec.name, spec.versions.single()) else {
            return Err(spec
                .place
                .error("an external names a package and one version, as in `rocblas@6.4.1`"));
        };
        if spec.nodes().len() > 1 {
            return Err(spec.place.error("an external has no dependencies and no toolchain"));
        }
        Ok(Self {
            name: name.clone(),
            version: version.clone(),
            prefix: table.require("prefix")?.disk_path()?,
            buildable: table.optional("buildable", Item::boolean)?.unwrap_or(true),
            spec,
        })
    }
}

impl Toolchain {
    fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["name", "compiler", "version", "flags", "env"])?;
        let (name, compiler) = (table.require("name")?, table.require("compiler")?);
        let is_path = compiler.text()?.contains('/');
        Ok(Self {
            name: canonical_toolchain(&read_name(name)?).to_owned(),
            compiler: if is_path { compiler.disk_path()? } else { compiler.text()?.into() },
            version: table.optional("version", read_version)?,
            flags: table.list("flags", Item::string)?,
            env: table.map("env", |item| Ok(item.environment_key()?.word()?.to_owned()))?,
            place: name.place(),
        })
    }
}
