//! What a package is held to. Recipes and command lines both become a list of these.

use std::path::PathBuf;

use gfxforge_target::Target;

use crate::SymbolSource;

/// One package's files, and all that must be true of them.
#[derive(Debug, Clone, Default)]
pub struct Promise {
    /// What to call it in findings.
    pub name: String,
    /// Its folders, files and archives.
    pub files: Vec<PathBuf>,
    /// Where they came from, which decides how many of them it answers for.
    pub origin: Origin,
    /// What it must hold. With none, what is absent may be in another package.
    pub contains: Option<Contains>,
    /// The devices that it must serve. It must also serve those of whatever uses it.
    pub targets: Vec<Target>,
    /// Whether its build was left to find its GPUs by itself, as with Spack's `auto`.
    pub chose_own_targets: bool,
    /// Whether its build was told of its GPUs, though nothing says that it has kernels.
    pub was_given_targets: bool,
    /// Symbols that it must export, and really implement. A glob must match at least one.
    pub exports: Vec<SymbolSource>,
    /// Symbols that it must take from one provider, and from nowhere else.
    pub consumes: Vec<Consumption>,
    /// Libraries that it opens at run time.
    pub opens: Vec<RuntimeLibrary>,
    /// The promises of what it links to or runs, by their place in the list.
    pub dependencies: Vec<usize>,
    /// Settings that its build was given, and never read.
    pub unused_defines: Vec<UnusedDefine>,
}

/// Where a package's files came from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Origin {
    /// A user named them. They may not be in their final place, so they fill each other's gaps.
    #[default]
    Given,
    /// A build put them where they will be used, so only the loader's own rules find libraries.
    Built,
    /// Somebody else put them in this prefix. Only those that others load, or that its exports
    /// lead to, are judged.
    External(PathBuf),
}

/// What a package must install, the strictest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contains {
    /// Code of its own for each of its GPUs.
    DeviceCode,
    /// A library or a program.
    HostCode,
    /// Any file.
    Files,
    /// Whatever it has. It may only stand for its dependencies.
    Anything,
}

/// Symbols that a package must take from one provider.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Consumption {
    /// The provider's promise, by its place in the list.
    pub provider: usize,
    /// Globs for the symbols. Using none of them is an error.
    pub symbols: Vec<String>,
    /// Programs outside the package that link it, for a library whose own imports do not show.
    pub probes: Vec<PathBuf>,
    /// The name that it gives to `dlopen`, if it looks the symbols up and does not import them.
    pub opens: Option<String>,
}

/// A library that another opens with `dlopen`, so that no `DT_NEEDED` entry shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RuntimeLibrary {
    /// A glob for the file name or SONAME of the one that opens it.
    pub opener: String,
    /// The name that is opened, such as `librocsolver.so.0`.
    pub library: String,
    /// The symbols that are looked up in it.
    pub symbols: Option<SymbolSource>,
}

/// A setting that a build never read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnusedDefine {
    /// Its name.
    pub name: String,
    /// The variants that had no other effect.
    pub variants: Vec<String>,
}

impl Promise {
    /// A promise of nothing more than that these files are sound.
    pub fn of(files: Vec<PathBuf>) -> Self {
        let names: Vec<_> = files.iter().map(|path| path.display().to_string()).collect();
        Self { name: names.join(", "), files, ..Self::default() }
    }

    pub(crate) fn is_external(&self) -> bool {
        matches!(self.origin, Origin::External(_))
    }

    pub(crate) fn gpus(&self) -> impl Iterator<Item = Target> {
        self.targets.iter().copied().filter(|&target| target != Target::Cpu)
    }
}
