//! What a package installs, how it is tested, and the symbols that it gives and takes.

use std::path::PathBuf;

use gfxforge_spec::Spec;

use crate::reader::{Conditional, Item, conditional};
use crate::{Located, Place, Result, Template};

/// The key `contains`: what a package must install.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contains {
    /// Libraries or programs with code for each of its GPU targets.
    DeviceCode,
    /// Libraries or programs, which need no device code of their own.
    HostCode,
    /// Any files, such as headers or data.
    Files,
}

/// The `[install]` table: what is added to the build system's own install.
#[derive(Debug, Default)]
pub struct Install {
    /// Files or folders copied from the source.
    pub files: Vec<Conditional<InstallFile>>,
    /// Symbolic links.
    pub links: Vec<Conditional<InstallLink>>,
}

/// A file or folder copied from the source.
#[derive(Clone, Debug)]
pub struct InstallFile {
    /// Its path inside the source.
    pub from: PathBuf,
    /// Its path inside the prefix.
    pub to: PathBuf,
}

/// A link in the prefix.
#[derive(Clone, Debug)]
pub struct InstallLink {
    /// Its path inside the prefix.
    pub path: PathBuf,
    /// What it leads to.
    pub to: Template,
}

/// The `[test]` table.
#[derive(Clone, Debug)]
pub struct Test {
    /// The program and its arguments.
    pub command: Vec<Template>,
    /// The builds whose test needs a GPU.
    pub gpu: Option<Located<Spec>>,
    /// What to rehearse if that is an AMD GPU, and the machine lacks it.
    pub rehearsal: Option<Vec<Template>>,
}

/// A `[[contract]]`: symbols that the package must export and really implement.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The symbols.
    pub symbols: ContractSymbols,
    /// Where the symbols are named.
    pub place: Place,
}

/// Where a contract's symbols are listed.
#[derive(Clone, Debug)]
pub enum ContractSymbols {
    /// In a file, one name or glob a line.
    File(PathBuf),
    /// In a list that comes with gfxforge.
    Builtin(Located<String>),
    /// In the recipe.
    Globs(Vec<String>),
}

/// A `[[consumes]]`: symbols that must come from one dependency and from nowhere else.
#[derive(Clone, Debug)]
pub struct Consumes {
    /// The dependency, as a package or a virtual.
    pub from: Located<String>,
    /// The name that the package gives `dlopen`, if it opens the dependency at run time.
    pub opens: Option<String>,
    /// Names or globs: those that it imports, or with `opens` those that it looks up.
    pub symbols: Vec<String>,
}

impl Contains {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        item.choice(&[
            ("device-code", Self::DeviceCode),
            ("host-code", Self::HostCode),
            ("files", Self::Files),
        ])
    }
}

impl Install {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["files", "links"])?;
        let files = table.list(
            "files",
            conditional(|file| {
                let file = file.table(&["from", "to", "when"])?;
                let from = file.require("from")?.inner_path()?;
                let to = file.optional("to", Item::inner_path)?.unwrap_or_else(|| from.clone());
                Ok(InstallFile { from, to })
            }),
        )?;
        let links = table.list(
            "links",
            conditional(|link| {
                let link = link.table(&["path", "to", "when"])?;
                let path = link.require("path")?.inner_path()?;
                Ok(InstallLink { path, to: Template::read(link.require("to")?)? })
            }),
        )?;
        Ok(Self { files, links })
    }
}

impl Test {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["command", "gpu", "rehearse"])?;
        let gpu = table.optional("gpu", |gpu| match gpu.value().as_bool() {
            Some(always) => Ok(always.then(|| gpu.place().hold(Spec::default()))),
            None => gpu.spec().map(Some),
        })?;
        let command = Template::read_command(table.require("command")?)?;
        let rehearsal = table.optional("rehearse", |own| match own.value().as_bool() {
            Some(is_wanted) => Ok(is_wanted.then(|| command.clone())),
            None => Template::read_command(own).map(Some),
        })?;
        let rehearsal = rehearsal.flatten();
        // Only a test that needs a GPU is ever rehearsed.
        let implied = || rehearsal.as_ref().map(|_| item.place().hold(Spec::default()));
        Ok(Self { command, gpu: gpu.unwrap_or_else(implied), rehearsal })
    }
}

fn read_globs(list: Item<'_>) -> Result<Vec<String>> {
    if list.elements().is_empty() {
        return Err(list.error("an empty list of symbols would check nothing"));
    }
    list.elements().into_iter().map(Item::string).collect()
}

fn read_library_name(item: Item<'_>) -> Result<String> {
    let name = item.text()?.trim();
    if name.is_empty() || name.contains(['/', '*', '?']) {
        let error = item.error("`opens` takes the name of one library, with no folder");
        return Err(error.hint("for example `opens = \"librocblas.so.4\"`"));
    }
    Ok(name.to_owned())
}

impl Contract {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["file", "builtin", "symbols", "when"])?;
        let Some(list) = table.one_of(&["file", "builtin", "symbols"])? else {
            return Err(item.error("a contract needs a `file`, a `builtin` or `symbols`"));
        };
        let symbols = match list.key() {
            "file" => ContractSymbols::File(list.disk_path()?),
            "builtin" => ContractSymbols::Builtin(list.located_string()?),
            _ => ContractSymbols::Globs(read_globs(list)?),
        };
        Ok(Self { symbols, place: list.place() })
    }
}

impl Consumes {
    pub(crate) fn read(item: Item<'_>) -> Result<Self> {
        let table = item.table(&["from", "opens", "symbols", "when"])?;
        Ok(Self {
            from: table.require("from")?.located_string()?,
            opens: table.optional("opens", read_library_name)?,
            symbols: read_globs(table.require("symbols")?)?,
        })
    }
}
