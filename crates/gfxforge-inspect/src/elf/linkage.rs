//! What a file asks of the loader.

use std::collections::BTreeMap;
use std::ops::Range;

use super::file::Architecture;
use super::symbol::SymbolTable;

/// A symbol version that a file needs from one of its libraries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VersionNeed {
    /// The library, as `DT_NEEDED` names it.
    pub library: String,
    /// The version, such as `hip_4.2`.
    pub version: String,
    /// Whether the file loads without it.
    pub weak: bool,
}

pub(crate) struct Relocation {
    pub(crate) address: u64,
    pub(crate) kind: u32,
    pub(crate) symbol: u32,
    pub(crate) addend: u64,
}

#[derive(Debug, Default)]
pub(super) enum HashTable {
    Gnu(Range<usize>),
    SysV(Range<usize>),
    #[default]
    None,
}

/// What a file asks of the loader, and where its symbol tables are. Borrows nothing, so it can be
/// kept beside the file's bytes.
#[derive(Debug, Default)]
pub struct Linkage {
    /// `DT_SONAME`.
    pub soname: Option<String>,
    /// `DT_NEEDED`, in order.
    pub needed: Vec<String>,
    /// The folders of `DT_RPATH`. Empty when there is a `DT_RUNPATH`, which cancels it.
    pub rpath: Vec<String>,
    /// The folders of `DT_RUNPATH`.
    pub runpath: Option<Vec<String>>,
    /// The program interpreter.
    pub interpreter: Option<String>,
    /// Whether it is a program, which nothing else can load.
    pub is_program: bool,
    /// Whether it asks for an executable stack. From glibc 2.41, `dlopen` refuses such a library.
    pub needs_executable_stack: bool,
    /// Whether it was linked with `-z nodefaultlib`.
    pub skips_system_folders: bool,
    /// The versions that it needs, by version index.
    pub version_needs: BTreeMap<u16, VersionNeed>,
    /// The versions that it defines, by version index. Index 1 is the file's own name.
    pub versions: BTreeMap<u16, String>,
    pub(crate) init_array: Range<u64>,
    pub(super) architecture: Option<Architecture>,
    pub(super) hash: HashTable,
    pub(super) version_indexes: Range<usize>,
    pub(super) symbols: Range<usize>,
    pub(super) strings: Range<usize>,
    /// Each table with the number of words in an entry.
    pub(super) relocations: Vec<(Range<usize>, usize)>,
}

impl Linkage {
    pub(crate) fn table<'a>(&self, data: &'a [u8]) -> SymbolTable<'a> {
        SymbolTable {
            entries: &data[self.symbols.clone()],
            strings: &data[self.strings.clone()],
            is_64: self.architecture.is_some_and(|architecture| architecture.is_64),
        }
    }

    pub(crate) fn relocations(&self, data: &[u8]) -> impl Iterator<Item = Relocation> {
        let tables = self.relocations.iter().zip(self.architecture.into_iter().cycle());
        tables.flat_map(move |((table, words), architecture)| {
            let entries = data[table.clone()].chunks_exact(words * architecture.word_size());
            entries.map(move |entry| {
                let word = |index| architecture.word(entry, index).unwrap_or(0);
                let (info, shift) = (word(1), if architecture.is_64 { 32 } else { 8 });
                let (symbol, kind) = ((info >> shift) as u32, (info & ((1 << shift) - 1)) as u32);
                Relocation { address: word(0), kind, symbol, addend: word(2) }
            })
        })
    }
}
