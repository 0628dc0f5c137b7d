//! Imports, exports, and symbol lookup by glibc's rules through the file's own hash table.

use std::collections::BTreeSet;

use object::elf;

use super::file::Elf;
use super::linkage::{HashTable, Linkage, VersionNeed};
use super::symbol::{Symbol, SymbolTable};
use crate::bytes::Fields;
use crate::problem::{Result, damaged};

/// Marks a version that is kept for old binaries only: `name@V` as against `name@@V`.
const HIDDEN: u16 = 0x8000;
/// The index of a file's oldest version. Lower ones mean "no version".
const FIRST_VERSION: u16 = 2;

/// A symbol that a file takes from another.
#[derive(Clone, Copy)]
pub struct Import<'a> {
    /// The mangled, unversioned name.
    pub name: &'a [u8],
    /// The version that it was linked against.
    pub version: Option<&'a VersionNeed>,
    /// Whether it may stay unresolved.
    pub weak: bool,
    /// Whether it is data that a program copies, and so also defines.
    pub copied: bool,
    index: u32,
    /// Computed once, since a lookup tries every library.
    gnu_hash: u32,
}

/// What a defined symbol names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// Code.
    Function,
    /// Data that nothing changes once it is loaded.
    Constant,
    /// A variable whose first value is in the file.
    Preset,
    /// A variable that starts as zeros, as one with a constructor does.
    Zeroed,
}

impl Storage {
    fn of(symbol: &Symbol<'_>, file: &Elf<'_>) -> Self {
        let is_constant =
            |name: &[u8]| name.starts_with(b".rodata") || name.starts_with(b".data.rel.ro");
        match file.sections.get(usize::from(symbol.section.0)) {
            _ if symbol.is_function() => Self::Function,
            Some(section) if is_constant(section.name) => Self::Constant,
            Some(section) if section.kind != elf::SHT_NOBITS => Self::Preset,
            _ => Self::Zeroed,
        }
    }
}

/// A strong symbol that a library defines, and yet leaves to the loader to look up.
#[derive(Clone, Copy)]
pub struct Interposable<'a> {
    /// The mangled, unversioned name.
    pub name: &'a [u8],
    /// What it names.
    pub storage: Storage,
    version: Option<&'a String>,
    gnu_hash: u32,
}

/// The dynamic symbols of a file.
#[derive(Clone, Copy)]
pub struct Symbols<'a> {
    linkage: &'a Linkage,
    data: &'a [u8],
    table: SymbolTable<'a>,
}

impl Linkage {
    /// The symbols in `data`, which must be the bytes that this was read from.
    pub fn symbols<'a>(&'a self, data: &'a [u8]) -> Symbols<'a> {
        Symbols { linkage: self, data, table: self.table(data) }
    }
}

impl<'a> Symbols<'a> {
    /// What the file takes from others.
    pub fn imports(self) -> impl Iterator<Item = Import<'a>> {
        let undefined = self.table.iter().filter(|s| !s.is_defined() && !s.is_local());
        let symbols = undefined.chain(self.copied_data());
        let imports = symbols.map(move |symbol| Import {
            name: symbol.name(),
            version: self.linkage.version_needs.get(&(self.version_index(symbol) & !HIDDEN)),
            weak: symbol.is_weak(),
            copied: symbol.is_defined(),
            index: symbol.index,
            gnu_hash: elf::gnu_hash(symbol.name()),
        });
        imports.filter(|import| !import.name.is_empty())
    }

    fn copied_data(self) -> impl Iterator<Item = Symbol<'a>> {
        let copy = match self.linkage.architecture.map(|architecture| architecture.machine) {
            _ if !self.linkage.is_program => None,
            Some(elf::EM_X86_64 | elf::EM_386) => Some(elf::R_X86_64_COPY),
            Some(elf::EM_AARCH64) => Some(elf::R_AARCH64_COPY),
            Some(elf::EM_PPC64) => Some(elf::R_PPC64_COPY),
            Some(elf::EM_RISCV | elf::EM_LOONGARCH) => Some(elf::R_RISCV_COPY),
            _ => None,
        };
        copy.into_iter().flat_map(move |copy| {
            let copies = self.linkage.relocations(self.data).filter(move |r| r.kind == copy.0);
            copies.filter_map(move |relocation| self.table.get(relocation.symbol))
        })
    }

    /// Keeps the imports that a relocation uses. The loader never looks the others up.
    pub fn retain_used(self, imports: &mut Vec<Import<'a>>) {
        if !imports.is_empty() {
            let used: foldhash::HashSet<u32> =
                self.linkage.relocations(self.data).map(|relocation| relocation.symbol).collect();
            imports.retain(|import| used.contains(&import.index));
        }
    }

    /// Its own symbols that a library loaded before it can take over.
    pub fn interposable(self, file: &Elf<'_>) -> Vec<Interposable<'a>> {
        let used = self.linkage.relocations(self.data).map(|relocation| relocation.symbol);
        let used: BTreeSet<u32> = used.filter(|&index| index != 0).collect();
        let symbols = used.into_iter().filter_map(|index| self.table.get(index));
        let is_open = |symbol: &Symbol<'_>| {
            symbol.is_exported()
                && symbol.is_strong()
                && symbol.other.visibility() == elf::STV_DEFAULT
        };
        let describe = |symbol: Symbol<'a>| Interposable {
            name: symbol.name(),
            storage: Storage::of(&symbol, file),
            version: self.own_version(symbol),
            gnu_hash: elf::gnu_hash(symbol.name()),
        };
        symbols.filter(is_open).map(describe).collect()
    }

    /// Whether a strong definition here takes over a later library's.
    pub fn overrides(self, later: &Interposable<'_>) -> bool {
        self.definitions(later.name, later.gnu_hash).any(|symbol| {
            symbol.is_strong()
                && self
                    .own_version(symbol)
                    .zip(later.version)
                    .is_none_or(|(own, later)| own == later)
        })
    }

    fn own_version(self, symbol: Symbol<'_>) -> Option<&'a String> {
        let index = self.version_index(symbol) & !HIDDEN;
        self.linkage.versions.get(&index).filter(|_| index >= FIRST_VERSION)
    }

    /// What a newly linked file could take from this one.
    pub fn exports(self) -> impl Iterator<Item = Symbol<'a>> {
        self.table.iter().filter(move |&symbol| {
            let version = self.version_index(symbol);
            let names_a_version = || {
                symbol.is_absolute()
                    && self
                        .linkage
                        .versions
                        .get(&version)
                        .is_some_and(|v| v.as_bytes() == symbol.name())
            };
            symbol.is_exported() && version & HIDDEN == 0 && !names_a_version()
        })
    }

    /// The definition that `dlsym` or a new link would get.
    pub fn export(self, name: &[u8]) -> Option<Symbol<'a>> {
        self.definitions(name, elf::gnu_hash(name))
            .find(|&symbol| self.version_index(symbol) & HIDDEN == 0)
    }

    /// Each definition that has a version, with it, those kept for old binaries included.
    pub fn versioned(self) -> impl Iterator<Item = (Symbol<'a>, &'a str)> {
        let symbols = self.table.iter().filter(|s| s.is_exported() && !s.is_absolute());
        symbols.filter_map(move |symbol| {
            let index = Some(self.version_index(symbol) & !HIDDEN).filter(|&i| i >= FIRST_VERSION);
            Some((symbol, self.linkage.versions.get(&index?)?.as_str()))
        })
    }

    /// Removing a section leaves zeros where the loader still looks for its table.
    pub(super) fn check_tables(self) -> Result<()> {
        let is_blank = |symbol: Symbol<'_>| !symbol.is_defined() && symbol.name().is_empty();
        if self.table.iter().next().is_some() && self.table.iter().all(is_blank) {
            return Err(damaged("its dynamic symbol table is blank"));
        }
        let mut exports = self.exports().peekable();
        if exports.peek().is_some() && !exports.any(|symbol| self.export(symbol.name()).is_some()) {
            return Err(damaged("its hash table leads to none of its symbols"));
        }
        Ok(())
    }

    /// Whether the file says anything of versions, needed or defined.
    pub fn is_versioned(self) -> bool {
        !self.linkage.versions.is_empty() || !self.linkage.version_needs.is_empty()
    }

    /// The definition in this file that the loader would bind `import` to.
    pub fn resolve(self, import: &Import<'_>) -> Option<Symbol<'a>> {
        let definitions = || self.definitions(import.name, import.gnu_hash);
        let Some(need) = import.version else {
            // A file linked before there were versions gets the oldest, or else the default.
            let oldest = definitions().find(|&s| self.version_index(s) & !HIDDEN <= FIRST_VERSION);
            return oldest.or_else(|| definitions().find(|&s| self.version_index(s) & HIDDEN == 0));
        };
        definitions().find(|&symbol| {
            let index = self.version_index(symbol);
            let copied = self.linkage.version_needs.get(&(index & !HIDDEN)).map(|n| &n.version);
            index < FIRST_VERSION
                || self.linkage.versions.get(&(index & !HIDDEN)).or(copied) == Some(&need.version)
        })
    }

    fn version_index(self, symbol: Symbol<'_>) -> u16 {
        let indexes = &self.data[self.linkage.version_indexes.clone()];
        indexes.u16_at(u64::from(symbol.index) * 2).unwrap_or(1)
    }

    fn definitions(self, name: &[u8], gnu_hash: u32) -> impl Iterator<Item = Symbol<'a>> {
        let (gnu, sysv) = match &self.linkage.hash {
            HashTable::Gnu(range) => {
                (self.gnu_table(range).map(|table| table.chain(gnu_hash)), None)
            }
            HashTable::SysV(range) => (None, Some(sysv_chain(&self.data[range.clone()], name))),
            HashTable::None => (None, None),
        };
        let indexes = gnu.into_iter().flatten().chain(sysv.into_iter().flatten());
        let symbols = indexes.map_while(move |index| self.table.get(index));
        symbols.filter(move |symbol| symbol.is_exported() && symbol.name() == name)
    }

    fn gnu_table(self, range: &std::ops::Range<usize>) -> Option<GnuTable<'a>> {
        let table = &self.data[range.clone()];
        let bloom = u64::from(table.u32_at(8)?) * self.linkage.architecture?.word_size() as u64;
        let size = table.u32_at(0).filter(|&buckets| buckets > 0)? as usize * 4;
        let (buckets, hashes) = table.tail(16 + bloom)?.split_at_checked(size)?;
        Some(GnuTable { first: table.u32_at(4)?, buckets, hashes })
    }

    /// The highest symbol index that the hash table covers.
    pub(super) fn last_hashed(self) -> Option<u32> {
        match &self.linkage.hash {
            HashTable::Gnu(range) => {
                let table = self.gnu_table(range)?;
                let starts = table.buckets.chunks(4).filter_map(|bucket| bucket.u32_at(0));
                table.run(starts.max()?).last().map(|(index, _)| index)
            }
            HashTable::SysV(range) => self.data[range.clone()].u32_at(4)?.checked_sub(1),
            HashTable::None => None,
        }
    }
}

#[derive(Clone, Copy)]
struct GnuTable<'a> {
    first: u32,
    buckets: &'a [u8],
    hashes: &'a [u8],
}

impl<'a> GnuTable<'a> {
    /// The indexes and hashes of one bucket. A set low bit marks its last.
    fn run(self, start: u32) -> impl Iterator<Item = (u32, u32)> {
        let entry = move |index: u32| {
            Some((index, self.hashes.u32_at(u64::from(index.checked_sub(self.first)?) * 4)?))
        };
        std::iter::successors(entry(start).filter(|_| start != 0), move |&(index, hash)| {
            entry(index.checked_add(1).filter(|_| hash & 1 == 0)?)
        })
    }

    fn chain(self, hash: u32) -> impl Iterator<Item = u32> + use<'a> {
        let start = self.buckets.u32_at(u64::from(hash) * 4 % self.buckets.len() as u64);
        let run = self.run(start.unwrap_or(0));
        run.filter(move |entry| entry.1 | 1 == hash | 1).map(|entry| entry.0)
    }
}

fn sysv_chain<'a>(table: &'a [u8], name: &[u8]) -> impl Iterator<Item = u32> + use<'a> {
    let buckets = table.u32_at(0).unwrap_or(0);
    let entry = move |slot: u64| table.u32_at(8 + slot * 4).filter(|&index| index != 0);
    let first = elf::hash(name).checked_rem(buckets).and_then(|bucket| entry(bucket.into()));
    let chain = std::iter::successors(first, move |&i| entry(u64::from(buckets) + u64::from(i)));
    // A damaged chain may loop.
    chain.take((table.u32_at(4).unwrap_or(0) as usize).min(table.len() / 4))
}
