//! Puts a bundle of code objects into a host object.
//!
//! The host pass is compiled around a small placeholder, which makes it the same for every list
//! of targets. Swapping the bundle in afterwards gives the very bytes that the compiler would
//! have written, with the private registration handle that each source needs.

use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, pod};

/// Like a real bundle it has NULs inside, so that it is not taken for a string that can be merged.
pub(crate) const PLACEHOLDER: &[u8] =
    b"__CLANG_OFFLOAD_BUNDLE__\0\0\0\0\0\0\0\0gfxforge placeholder";

/// Gives `None` for an object that is not laid out as expected.
pub(crate) fn replace_placeholder(host: &[u8], bundle: &[u8]) -> Option<Vec<u8>> {
    let header = FileHeader64::<LE>::parse(host).ok()?;
    let table = header.sections(LE, host).ok()?;
    let copies = memchr::memmem::find_iter(host, PLACEHOLDER).count();
    let Some((fatbin, section)) = table.section_by_name(LE, b".hip_fatbin") else {
        // A source with no kernels and no device variables registers nothing.
        return (copies == 0).then(|| host.to_vec());
    };
    // Older clangs end the bundle with a NUL.
    let ending = section.data(LE, host).ok()?.strip_prefix(PLACEHOLDER)?;
    let symbols = table.symbols(LE, host, elf::SHT_SYMTAB).ok()?;
    let is_measured = symbols.enumerate().any(|(index, symbol)| {
        symbol.st_size(LE) != 0 && symbols.symbol_section(LE, symbol, index) == Ok(Some(fatbin))
    });
    if copies != 1 || !matches!(ending, [] | [0]) || is_measured {
        return None;
    }

    let mut sections: Vec<SectionHeader64<LE>> = table.iter().copied().collect();
    let mut order: Vec<usize> = (1..sections.len()).collect();
    order.sort_by_key(|&index| {
        let (_, stored_size) = sections[index].file_range(LE).unwrap_or_default();
        (sections[index].sh_offset(LE), stored_size != 0)
    });
    let moved_from = order.iter().position(|&index| index == fatbin.0)?;
    let mut object = host.get(..usize::try_from(section.sh_offset(LE)).ok()?)?.to_vec();
    for &index in &order[moved_from..] {
        let section = &mut sections[index];
        let data = section.data(LE, host).ok()?;
        // LLVM places a compressed section without regard to the alignment that it declares.
        if !matches!(section.compression(LE, host), Ok(Some(_))) {
            align(&mut object, section.sh_addralign(LE))?;
        }
        section.sh_offset.set(LE, object.len() as u64);
        if index == fatbin.0 {
            section.sh_size.set(LE, (bundle.len() + ending.len()) as u64);
            object.extend_from_slice(bundle);
            object.extend_from_slice(ending);
        } else {
            object.extend_from_slice(data);
        }
    }
    align(&mut object, 8)?;
    let table_offset = object.len() as u64;
    object.extend_from_slice(pod::bytes_of_slice(&sections));
    pod::from_bytes_mut::<FileHeader64<LE>>(&mut object).ok()?.0.e_shoff.set(LE, table_offset);
    Some(object)
}

fn align(object: &mut Vec<u8>, alignment: u64) -> Option<()> {
    let alignment = usize::try_from(alignment.max(1)).ok()?;
    object.resize(object.len().checked_next_multiple_of(alignment)?, 0);
    Some(())
}

/// Makes the `__hip_cuid_*` symbol weak, so that objects with the same ID link together.
///
/// Without relocatable device code nothing refers to it, and no other name holds the ID.
pub(crate) fn weaken_cuid(host: &mut [u8]) -> Option<()> {
    let table = FileHeader64::<LE>::parse(&*host).ok()?.sections(LE, &*host).ok()?;
    let symbols = table.symbols(LE, &*host, elf::SHT_SYMTAB).ok()?;
    let found = symbols.iter().position(|symbol| {
        symbol.st_bind() == elf::STB_GLOBAL
            && symbols.symbol_name(LE, symbol).is_ok_and(|name| name.starts_with(b"__hip_cuid_"))
    });
    let Some(index) = found else { return Some(()) };
    let start = usize::try_from(table.section(symbols.section()).ok()?.sh_offset(LE)).ok()?;
    let bytes = host.get_mut(start + index * size_of::<Sym64<LE>>()..)?;
    let (symbol, _) = pod::from_bytes_mut::<Sym64<LE>>(bytes).ok()?;
    symbol.set_st_info(elf::STB_WEAK, symbol.st_type());
    Some(())
}
