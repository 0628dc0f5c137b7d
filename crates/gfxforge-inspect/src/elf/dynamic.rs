//! The dynamic segment, read as the loader reads it: by address, with no help from sections.

use std::ops::Range;

use object::elf;

use super::file::Elf;
use super::linkage::{HashTable, Linkage, VersionNeed};
use super::symbol::SymbolTable;
use crate::bytes::{Fields, text};
use crate::problem::{Problem, Result, damaged};

impl<'a> Elf<'a> {
    /// The run-time symbols, or the link-time ones of an object file.
    pub(crate) fn visible_symbols(&self) -> Result<SymbolTable<'a>> {
        match self.symbols_in(elf::SHT_DYNSYM).or_else(|| self.symbols_in(elf::SHT_SYMTAB)) {
            Some(table) => Ok(table),
            None => Ok(Linkage::read(self)?.table(self.data)),
        }
    }
}

impl Linkage {
    /// Reads a library or program. A static program has an empty linkage.
    pub fn read(file: &Elf<'_>) -> Result<Self> {
        file.check_alignment()?;
        let segment = |kind| file.segments.iter().find(|segment| segment.kind == kind);
        let mut linkage = Self {
            interpreter: segment(elf::PT_INTERP).and_then(|s| s.data.c_string(0)).map(text),
            is_program: file.kind == elf::ET_EXEC,
            needs_executable_stack: file.needs_executable_stack(),
            architecture: Some(file.architecture),
            ..Self::default()
        };
        match segment(elf::PT_DYNAMIC) {
            Some(segment) => linkage.read_dynamic(&Dynamic::read(file, segment.address)?)?,
            None if linkage.is_program => {}
            None => return Err(damaged("it has no dynamic segment")),
        }
        Ok(linkage)
    }

    fn read_dynamic(&mut self, dynamic: &Dynamic<'_, '_>) -> Result<()> {
        let strings = dynamic.table(elf::DT_STRTAB, dynamic.get(elf::DT_STRSZ), "string table")?;
        self.strings = strings.ok_or_else(|| damaged("its dynamic segment has no string table"))?;
        let strings = &dynamic.file.data[self.strings.clone()];
        let string = |at: u64| strings.c_string(at).map(text).ok_or_else(|| outside("name"));
        let folders = |tag| {
            let list = dynamic.get(tag).map(string).transpose()?;
            Ok(list.map(|list| list.split(':').map(str::to_owned).collect::<Vec<_>>()))
        };
        self.soname = dynamic.get(elf::DT_SONAME).map(string).transpose()?;
        self.needed = dynamic.all(elf::DT_NEEDED).map(string).collect::<Result<_>>()?;
        self.runpath = folders(elf::DT_RUNPATH)?;
        if self.runpath.is_none() {
            self.rpath = folders(elf::DT_RPATH)?.unwrap_or_default();
        }
        let flags = dynamic.get(elf::DT_FLAGS_1).unwrap_or(0);
        self.is_program |= flags & elf::DF_1_PIE.0 != 0;
        self.skips_system_folders = flags & elf::DF_1_NODEFLIB.0 != 0;
        let constructors = dynamic.get(elf::DT_INIT_ARRAY).unwrap_or(0);
        let size = dynamic.get(elf::DT_INIT_ARRAYSZ).unwrap_or(0);
        self.init_array = constructors..constructors.saturating_add(size);

        let plt_words =
            if dynamic.get(elf::DT_PLTREL) == Some(elf::DT_REL.0 as u64) { 2 } else { 3 };
        for (tag, size, words) in [
            (elf::DT_RELA, elf::DT_RELASZ, 3),
            (elf::DT_REL, elf::DT_RELSZ, 2),
            (elf::DT_JMPREL, elf::DT_PLTRELSZ, plt_words),
        ] {
            if let Some(size) = dynamic.get(size).filter(|&size| size > 0) {
                let table = dynamic.table(tag, Some(size), "relocation table")?;
                self.relocations.extend(table.map(|table| (table, words)));
            }
        }
        self.read_symbol_tables(dynamic)?;
        self.read_versions(dynamic, strings)?;
        self.symbols(dynamic.file.data).check_tables()
    }

    fn read_symbol_tables(&mut self, dynamic: &Dynamic<'_, '_>) -> Result<()> {
        let file = dynamic.file;
        let gnu = dynamic.table(elf::DT_GNU_HASH, None, "hash table")?.map(HashTable::Gnu);
        let sysv = dynamic.table(elf::DT_HASH, None, "hash table")?.map(HashTable::SysV);
        self.hash = gnu.or(sysv).unwrap_or_default();
        let entry_size = SymbolTable::entry_size(file.architecture.is_64) as u64;
        let count = match file.sections.iter().find(|section| section.kind == elf::SHT_DYNSYM) {
            Some(section) => section.data.len() as u64 / entry_size,
            // A GNU hash table leaves imports out, so the relocations may know of more.
            None => (self.relocations(file.data).map(|relocation| relocation.symbol))
                .chain(self.symbols(file.data).last_hashed())
                .max()
                .map_or(0, |last| u64::from(last) + 1),
        };
        let table = |tag, size, name| Ok(dynamic.table(tag, Some(size), name)?.unwrap_or_default());
        self.symbols = table(elf::DT_SYMTAB, count * entry_size, "symbol table")?;
        self.version_indexes = table(elf::DT_VERSYM, count * 2, "version table")?;
        Ok(())
    }

    fn read_versions(&mut self, dynamic: &Dynamic<'_, '_>, strings: &[u8]) -> Result<()> {
        let name = |record: &[u8], at| strings.c_string(record.u32_at(at)?.into()).map(text);
        let table = |tag| {
            let range = dynamic.table(tag, None, "version table")?;
            Ok(range.map(|range| &dynamic.file.data[range]))
        };
        let invalid = || damaged("its symbol version tables are inconsistent");
        for definition in linked_records(table(elf::DT_VERDEF)?, 16) {
            let read = || {
                let name = name(definition.tail(definition.u32_at(12)?.into())?, 0)?;
                (definition.u16_at(0)? == 1).then_some((definition.u16_at(4)?, name))
            };
            let (index, name) = read().ok_or_else(invalid)?;
            self.versions.insert(index, name);
        }
        for file in linked_records(table(elf::DT_VERNEED)?, 12) {
            let library =
                name(file, 4).filter(|_| file.u16_at(0) == Some(1)).ok_or_else(invalid)?;
            for need in linked_records(file.u32_at(8).and_then(|at| file.tail(at.into())), 12) {
                let read = || {
                    let weak = need.u16_at(4)? & elf::VER_FLG_WEAK.0 != 0;
                    let version = name(need, 8)?;
                    Some((need.u16_at(6)?, VersionNeed { library: library.clone(), version, weak }))
                };
                let (index, need) = read().ok_or_else(invalid)?;
                if self.version_needs.insert(index & 0x7fff, need).is_some() {
                    return Err(invalid());
                }
            }
        }
        Ok(())
    }
}

/// The records of a list in which each holds, at `link`, the distance to the next.
fn linked_records(first: Option<&[u8]>, link: u64) -> impl Iterator<Item = &[u8]> {
    std::iter::successors(first, move |record| match record.u32_at(link)? {
        0 => None,
        distance => Some(record.tail(distance.into()).unwrap_or_default()),
    })
}

fn outside(what: &str) -> Problem {
    damaged(format!("a dynamic {what} lies outside the data that the loader maps"))
}

/// The entries of a dynamic segment.
struct Dynamic<'f, 'a> {
    file: &'f Elf<'a>,
    entries: Vec<(u64, u64)>,
}

impl<'f, 'a> Dynamic<'f, 'a> {
    fn read(file: &'f Elf<'a>, address: u64) -> Result<Self> {
        let data = file.memory(address).ok_or_else(|| outside("segment"))?;
        let word = |index| file.architecture.word(data, index);
        let entries = (0..).map_while(|n| word(2 * n).filter(|&tag| tag != 0).zip(word(2 * n + 1)));
        Ok(Self { file, entries: entries.collect() })
    }

    fn all(&self, tag: elf::DynamicTag) -> impl Iterator<Item = u64> {
        self.entries.iter().filter(move |entry| entry.0 == tag.0 as u64).map(|entry| entry.1)
    }

    fn get(&self, tag: elf::DynamicTag) -> Option<u64> {
        self.all(tag).last()
    }

    /// Where in the file the table that `tag` points to is. With no size, it ends with its segment.
    fn table(
        &self,
        tag: elf::DynamicTag,
        size: Option<u64>,
        name: &str,
    ) -> Result<Option<Range<usize>>> {
        let Some(address) = self.get(tag) else { return Ok(None) };
        let table =
            self.file.memory(address).and_then(|rest| size.map_or(Some(rest), |n| rest.part(0, n)));
        let table = table.ok_or_else(|| outside(name))?;
        let start = table.as_ptr().addr() - self.file.data.as_ptr().addr();
        Ok(Some(start..start + table.len()))
    }
}
