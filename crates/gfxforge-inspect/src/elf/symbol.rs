//! Symbol tables of either ELF class.

use object::LittleEndian as LE;
use object::elf::{self, Sym32, Sym64};
use object::read::elf::Sym;

use crate::bytes::Fields;

/// A table of symbols, read in place.
#[derive(Clone, Copy, Default)]
pub struct SymbolTable<'a> {
    pub(super) entries: &'a [u8],
    pub(super) strings: &'a [u8],
    pub(super) is_64: bool,
}

impl<'a> SymbolTable<'a> {
    pub(super) fn entry_size(is_64: bool) -> usize {
        if is_64 { size_of::<Sym64<LE>>() } else { size_of::<Sym32<LE>>() }
    }

    pub(crate) fn get(self, index: u32) -> Option<Symbol<'a>> {
        let entry = self.entries.get(index as usize * Self::entry_size(self.is_64)..)?;
        if self.is_64 {
            self.read::<Sym64<LE>>(entry, index)
        } else {
            self.read::<Sym32<LE>>(entry, index)
        }
    }

    fn read<S: Sym<Endian = LE>>(self, entry: &[u8], index: u32) -> Option<Symbol<'a>> {
        let (symbol, _) = object::pod::from_bytes::<S>(entry).ok()?;
        Some(Symbol {
            index,
            name: self.strings.tail(symbol.st_name(LE).into()).unwrap_or_default(),
            address: symbol.st_value(LE).into(),
            size: symbol.st_size(LE).into(),
            section: symbol.st_shndx(LE),
            info: symbol.st_info(),
            other: symbol.st_other(),
        })
    }

    /// The names of the kernels that it defines, which are those of their descriptors less `.kd`.
    pub(crate) fn kernel_names(self) -> Vec<&'a [u8]> {
        let data = self.iter().filter(|symbol| symbol.is_defined() && !symbol.is_function());
        data.filter_map(|symbol| symbol.name().strip_suffix(b".kd")).collect()
    }

    /// Every symbol after the null one.
    pub fn iter(self) -> impl Iterator<Item = Symbol<'a>> {
        (1..=u32::MAX).map_while(move |index| self.get(index))
    }
}

/// One entry of a symbol table.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub(super) index: u32,
    /// The string table from the name on: finding its end would touch a page that may not be needed.
    name: &'a [u8],
    pub(crate) address: u64,
    pub(crate) size: u64,
    pub(super) section: elf::SymbolSection,
    info: elf::SymbolInfo,
    pub(crate) other: elf::SymbolOther,
}

impl<'a> Symbol<'a> {
    /// The mangled name.
    pub fn name(&self) -> &'a [u8] {
        self.name.c_string(0).unwrap_or_default()
    }

    /// Whether this file defines it.
    pub fn is_defined(&self) -> bool {
        self.section != elf::SHN_UNDEF
    }

    /// Whether it names code.
    pub fn is_function(&self) -> bool {
        self.info.st_type() == elf::STT_FUNC
    }

    /// Whether it may stay undefined, or give way to another definition.
    pub fn is_weak(&self) -> bool {
        self.info.st_bind() == elf::STB_WEAK
    }

    /// Whether only its own file can refer to it.
    pub fn is_local(&self) -> bool {
        self.info.st_bind() == elf::STB_LOCAL
    }

    /// Whether it is meant to be the only one of its name, unlike a weak or a unique one.
    pub fn is_strong(&self) -> bool {
        self.info.st_bind() == elf::STB_GLOBAL && !self.is_absolute()
    }

    pub(super) fn is_absolute(&self) -> bool {
        self.section == elf::SHN_ABS
    }

    /// Whether the loader lets another file bind to it.
    pub(super) fn is_exported(&self) -> bool {
        let (kind, visibility) = (self.info.st_type(), self.other.visibility());
        self.is_defined()
            && !self.is_local()
            && (visibility == elf::STV_DEFAULT || visibility == elf::STV_PROTECTED)
            && (kind != elf::STT_SECTION && kind != elf::STT_FILE)
            && (self.address != 0 || self.is_absolute() || kind == elf::STT_TLS)
    }
}
