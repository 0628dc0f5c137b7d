//! The headers of an ELF file: its sections and segments.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};

use super::symbol::SymbolTable;
use crate::bytes::{Fields, text};
use crate::problem::{Result, damaged, unsupported};

pub(crate) const MAGIC: &[u8] = b"\x7fELF";
const SMALLEST_PAGE: u64 = 4096;

/// A processor and word size. The loader passes over libraries of another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Architecture {
    pub(super) machine: elf::Machine,
    pub(super) is_64: bool,
}

impl Architecture {
    /// The first part of its multiarch tuple, such as `x86_64`.
    pub fn name(self) -> &'static str {
        match self.machine {
            elf::EM_X86_64 => "x86_64",
            elf::EM_386 => "i386",
            elf::EM_AARCH64 => "aarch64",
            elf::EM_PPC64 => "powerpc64le",
            elf::EM_RISCV => "riscv64",
            elf::EM_LOONGARCH => "loongarch64",
            _ => "unknown",
        }
    }

    pub(super) fn word_size(self) -> usize {
        if self.is_64 { 8 } else { 4 }
    }

    pub(super) fn word(self, data: &[u8], index: u64) -> Option<u64> {
        if self.is_64 { data.u64_at(index * 8) } else { data.u32_at(index * 4).map(u64::from) }
    }
}

pub(crate) struct Segment<'a> {
    pub(super) kind: elf::ProgramType,
    pub(crate) address: u64,
    offset: u64,
    pub(crate) data: &'a [u8],
    pub(crate) writable: bool,
}

pub(crate) struct Section<'a> {
    pub(super) name: &'a [u8],
    pub(super) kind: elf::SectionType,
    link: u32,
    /// Whether it is loaded, and is not code.
    is_data: bool,
    pub(crate) address: u64,
    /// Empty for a section that takes no room in the file.
    pub(crate) data: &'a [u8],
}

/// An ELF file whose segments and sections all lie within its bytes.
pub struct Elf<'a> {
    pub(crate) data: &'a [u8],
    pub(crate) flags: u32,
    pub(super) architecture: Architecture,
    pub(super) kind: elf::FileType,
    pub(super) segments: Vec<Segment<'a>>,
    pub(super) sections: Vec<Section<'a>>,
    /// What `PT_GNU_STACK` says, if there is one.
    stack_is_executable: Option<bool>,
}

impl<'a> Elf<'a> {
    /// Reads the headers, and checks them against the size of the data.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        match data.get(4..6) {
            _ if !data.starts_with(MAGIC) => Err(damaged("it is not an ELF file")),
            Some([2, 1]) => Self::parse_as::<FileHeader64<LE>>(data),
            Some([1, 1]) => Self::parse_as::<FileHeader32<LE>>(data),
            Some([1 | 2, 2]) => Err(unsupported("big-endian ELF is not read")),
            _ => Err(damaged("its ELF header is invalid")),
        }
    }

    fn parse_as<H: FileHeader<Endian = LE>>(data: &'a [u8]) -> Result<Self> {
        let size = data.len();
        let beyond = |what: &str| damaged(format!("{what} does not fit in its {size} bytes"));
        let header = H::parse(data).map_err(|_| beyond("the ELF header"))?;
        let mut file = Self {
            data,
            flags: header.e_flags(LE).0,
            architecture: Architecture {
                machine: header.e_machine(LE),
                is_64: header.is_type_64(),
            },
            kind: header.e_type(LE),
            segments: Vec::new(),
            sections: Vec::new(),
            stack_is_executable: None,
        };
        let sections = header.sections(LE, data).map_err(|_| beyond("the section table"))?;
        for section in sections.iter() {
            let name = sections.section_name(LE, section).unwrap_or_default();
            let content = section.data(LE, data);
            file.sections.push(Section {
                name,
                kind: section.sh_type(LE),
                link: section.sh_link(LE),
                is_data: section.sh_type(LE) == elf::SHT_PROGBITS
                    && section.sh_flags(LE).0 & (elf::SHF_ALLOC.0 | elf::SHF_EXECINSTR.0)
                        == elf::SHF_ALLOC.0,
                address: section.sh_addr(LE).into(),
                data: content.map_err(|_| beyond(&format!("section {}", text(name))))?,
            });
        }
        let names = header.shstrndx(LE, data).ok().and_then(|at| file.sections.get(at as usize));
        if names.is_some_and(|names| names.kind != elf::SHT_STRTAB) {
            return Err(damaged("its section table is blank or overwritten"));
        }
        // A debug file keeps the segment table of the file that it came from.
        if file.is_debug_file() {
            return Ok(file);
        }
        for segment in header.program_headers(LE, data).map_err(|_| beyond("the segment table"))? {
            let (kind, flags) = (segment.p_type(LE), segment.p_flags(LE).0);
            if kind == elf::PT_GNU_STACK {
                file.stack_is_executable = Some(flags & elf::PF_X.0 != 0);
            }
            if ![elf::PT_LOAD, elf::PT_DYNAMIC, elf::PT_INTERP].contains(&kind) {
                continue;
            }
            let (address, (offset, size)) = (segment.p_vaddr(LE).into(), segment.file_range(LE));
            let content = if size == 0 { Some(&[][..]) } else { data.part(offset, size) };
            file.segments.push(Segment {
                kind,
                address,
                offset,
                data: content.ok_or_else(|| beyond(&format!("the segment at {offset:#x}")))?,
                writable: flags & elf::PF_W.0 != 0,
            });
        }
        Ok(file)
    }

    /// The processor that it is for.
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// Whether it is a library or a program, not an object file or a core dump.
    pub fn is_loadable(&self) -> bool {
        self.kind == elf::ET_DYN || self.kind == elf::ET_EXEC
    }

    /// Whether it holds only the debug information of another file.
    pub fn is_debug_file(&self) -> bool {
        let emptied = |name| self.section(name).map(|section| section.kind == elf::SHT_NOBITS);
        emptied(".text").or_else(|| emptied(".dynamic")).unwrap_or_else(|| {
            self.section(".debug_info").or_else(|| self.section(".debug_str")).is_some()
                && self.section(".data").is_none()
        })
    }

    /// On x86, a file that says nothing of its stack gets an executable one.
    pub(super) fn needs_executable_stack(&self) -> bool {
        let is_x86 = [elf::EM_X86_64, elf::EM_386].contains(&self.architecture.machine);
        self.stack_is_executable.unwrap_or(is_x86)
    }

    /// The offset after the last byte of any section or segment.
    pub(crate) fn content_end(&self) -> usize {
        let parts =
            self.sections.iter().map(|s| s.data).chain(self.segments.iter().map(|s| s.data));
        let end = |part: &[u8]| part.as_ptr_range().end.addr() - self.data.as_ptr().addr();
        parts.filter(|part| !part.is_empty()).map(end).max().unwrap_or(0)
    }

    /// The address and bytes of each section of data but those named. With no section table, it is
    /// each segment.
    pub(crate) fn data_areas(&self, except: &[&str]) -> Vec<(u64, &'a [u8])> {
        if self.sections.is_empty() {
            return self.loads().map(|segment| (segment.address, segment.data)).collect();
        }
        let is_wanted =
            |s: &&Section<'_>| s.is_data && !except.iter().any(|n| n.as_bytes() == s.name);
        self.sections.iter().filter(is_wanted).map(|s| (s.address, s.data)).collect()
    }

    pub(crate) fn is_x86_64(&self) -> bool {
        self.architecture == Architecture { machine: elf::EM_X86_64, is_64: true }
    }

    /// What follows `start` in the name of each section that has it, with the section's size.
    pub(crate) fn section_names_after(&self, start: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
        self.sections.iter().filter_map(move |s| Some((s.name.strip_prefix(start)?, s.data.len())))
    }

    pub(crate) fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name.as_bytes())
    }

    /// The bytes of each section of notes.
    pub(crate) fn notes(&self) -> impl Iterator<Item = &'a [u8]> {
        self.sections.iter().filter(|s| s.kind == elf::SHT_NOTE).map(|section| section.data)
    }

    pub(crate) fn loads(&self) -> impl Iterator<Item = &Segment<'a>> {
        self.segments.iter().filter(|segment| segment.kind == elf::PT_LOAD)
    }

    /// What the loader would put at `address`, up to the end of that segment's file data.
    pub(crate) fn memory(&self, address: u64) -> Option<&'a [u8]> {
        self.loads().find_map(|segment| {
            let rest = segment.data.tail(address.checked_sub(segment.address)?)?;
            (!rest.is_empty()).then_some(rest)
        })
    }

    /// The loader refuses such a file. `strip` after `patchelf` is known to make one.
    pub(super) fn check_alignment(&self) -> Result<()> {
        match self.loads().find(|s| s.address.wrapping_sub(s.offset) % SMALLEST_PAGE != 0) {
            Some(Segment { address, offset, .. }) => Err(damaged(format!(
                "a segment's address {address:#x} and offset {offset:#x} are not aligned alike, \
                 which stripping a patched file can cause"
            ))),
            None => Ok(()),
        }
    }

    /// The link-time symbols. Empty in a stripped file.
    pub fn static_symbols(&self) -> SymbolTable<'a> {
        self.symbols_in(elf::SHT_SYMTAB).unwrap_or_default()
    }

    pub(super) fn symbols_in(&self, kind: elf::SectionType) -> Option<SymbolTable<'a>> {
        let section = self.sections.iter().find(|section| section.kind == kind)?;
        let strings = self.sections.get(section.link as usize)?.data;
        Some(SymbolTable { entries: section.data, strings, is_64: self.architecture.is_64 })
    }

    /// Each C string of the read-only data that holds `needle`, from there to its end.
    pub fn strings_from(&self, needle: &'a str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.read_only_data().into_iter().flat_map(move |area| {
            memchr::memmem::find_iter(area, needle).filter_map(|at| area.c_string(at as u64))
        })
    }

    /// Each whole C string of the read-only data that holds `needle`.
    pub fn strings_with(&self, needle: &'a str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.read_only_data().into_iter().flat_map(move |mut rest| {
            let finder = memchr::memmem::Finder::new(needle);
            std::iter::from_fn(move || {
                let start = memchr::memrchr(0, &rest[..finder.find(rest)?]).map_or(0, |at| at + 1);
                let string = rest.c_string(start as u64)?;
                rest = &rest[start + string.len() + 1..];
                Some(string)
            })
        })
    }

    fn read_only_data(&self) -> Vec<&'a [u8]> {
        if let Some(section) = self.section(".rodata") {
            return vec![section.data];
        }
        self.loads().filter(|segment| !segment.writable).map(|segment| segment.data).collect()
    }
}

/// The ELF members of a static archive or rlib. An object file is its own only member.
pub fn members(data: &[u8]) -> Result<Vec<Elf<'_>>> {
    if data.starts_with(MAGIC) {
        return Ok(vec![Elf::parse(data)?]);
    }
    let invalid = |error| damaged(format!("it is not a whole static archive ({error})"));
    let mut members = Vec::new();
    for member in ArchiveFile::parse(data).map_err(invalid)?.members() {
        let member = member.map_err(invalid)?;
        let (name, content) = (text(member.name()), member.data(data).map_err(invalid)?);
        if content.starts_with(MAGIC) {
            members.push(Elf::parse(content).map_err(|problem| problem.within(&name))?);
        }
    }
    Ok(members)
}
