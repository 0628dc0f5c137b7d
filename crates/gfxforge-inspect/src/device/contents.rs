//! The kernels and variables of an AMD code object, with what the runtime checks a launch against.

use std::collections::{BTreeMap, BTreeSet};

use crate::bytes::{Fields, text};
use crate::elf::{Elf, Symbol, SymbolTable};
use crate::msgpack::Reader;
use crate::problem::{Result, damaged};

const METADATA_NOTE: u32 = 32;

/// What a code object's metadata says of one kernel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct KernelNeeds {
    /// Its launch bounds.
    pub most_threads: Option<u64>,
    /// Its static shared memory.
    pub shared_bytes: u64,
    /// The scratch memory of each thread.
    pub private_bytes: u64,
    /// Its vector registers.
    pub registers: u64,
    /// Whether the grid must be a multiple of the block.
    pub needs_whole_blocks: bool,
    /// Whether it has arguments that the caller gives.
    pub takes_arguments: bool,
}

/// What a program can ask a loaded code object for.
#[derive(Debug, Clone, Default)]
pub struct Contents {
    /// Its kernels, by name.
    pub kernels: BTreeMap<String, KernelNeeds>,
    /// The size of each of its variables.
    pub variables: BTreeMap<String, u64>,
    /// The kernels that end or trap at once.
    pub hollow: Vec<String>,
}

impl Contents {
    pub(super) fn read(
        file: &Elf<'_>,
        symbols: SymbolTable<'_>,
        is_hollow: &dyn Fn(&Symbol<'_>) -> bool,
    ) -> Result<Self> {
        let mut contents = Self::default();
        let mut hollow = BTreeSet::new();
        for symbol in symbols.iter().filter(Symbol::is_defined) {
            if symbol.is_function() {
                hollow.extend(is_hollow(&symbol).then(|| text(symbol.name())));
            } else if let Some(kernel) = symbol.name().strip_suffix(b".kd") {
                contents.kernels.insert(text(kernel), KernelNeeds::default());
            } else {
                contents.variables.insert(text(symbol.name()), symbol.size);
            }
        }
        contents.hollow = hollow.into_iter().collect();
        for (kernel, needs) in read_metadata(file, &symbols.kernel_names())? {
            contents.kernels.entry(text(kernel)).and_modify(|known| *known = needs);
        }
        Ok(contents)
    }
}

/// The needs of each kernel. The runtime finds kernels through the metadata, so if there is any, it
/// must be whole.
pub(super) fn read_metadata<'a>(
    file: &Elf<'a>,
    names: &[&[u8]],
) -> Result<foldhash::HashMap<&'a [u8], KernelNeeds>> {
    let (mut kernels, mut last_arguments) = (foldhash::HashMap::default(), (&[][..], false));
    kernels.reserve(names.len());
    // An object that was linked from many has a note for each.
    for mut notes in file.notes() {
        while !notes.is_empty() {
            let (kind, body) =
                next_note(&mut notes).ok_or_else(|| damaged("a note is cut short"))?;
            if kind != METADATA_NOTE {
                continue;
            }
            let read = Reader::new(body).map(|reader, key| match key {
                b"amdhsa.kernels" => reader.array(|reader| {
                    let (descriptor, needs) = read_kernel(reader, &mut last_arguments)?;
                    kernels.insert(descriptor.strip_suffix(b".kd").unwrap_or(descriptor), needs);
                    Ok(())
                }),
                _ => reader.skip(),
            });
            read.map_err(|problem| problem.within("its metadata"))?;
        }
    }
    match names.iter().find(|&name| !kernels.is_empty() && !kernels.contains_key(name)) {
        Some(name) => Err(damaged(format!("its metadata lacks kernel {}", text(name)))),
        None => Ok(kernels),
    }
}

fn next_note<'a>(notes: &mut &'a [u8]) -> Option<(u32, &'a [u8])> {
    let all = *notes;
    let (owner_size, size) = (u64::from(all.u32_at(0)?), u64::from(all.u32_at(4)?));
    let start = 12 + owner_size.next_multiple_of(4);
    *notes = all.tail(start + size.next_multiple_of(4)).unwrap_or_default();
    Some((all.u32_at(8)?, all.part(start, size)?))
}

/// The name of a kernel's descriptor, and its needs. Its arguments are most of its bytes, and are
/// often those of the kernel before.
fn read_kernel<'a>(
    reader: &mut Reader<'a>,
    (last_arguments, takes_any): &mut (&'a [u8], bool),
) -> Result<(&'a [u8], KernelNeeds)> {
    let (mut descriptor, mut needs) = (&b""[..], KernelNeeds::default());
    reader.map(|reader, key| {
        match key {
            b".symbol" => descriptor = reader.string()?,
            b".max_flat_workgroup_size" => {
                needs.most_threads = Some(reader.integer()?).filter(|&most| most != 0);
            }
            b".group_segment_fixed_size" => needs.shared_bytes = reader.integer()?,
            b".private_segment_fixed_size" => needs.private_bytes = reader.integer()?,
            b".vgpr_count" => needs.registers = reader.integer()?,
            b".uniform_work_group_size" => {
                let mut value = reader.defer()?;
                needs.needs_whole_blocks = value.integer() == Ok(1);
            }
            b".args" => {
                reader.unless_repeated(last_arguments, |reader| {
                    has_own_arguments(reader).map(|has| *takes_any = has)
                })?;
                needs.takes_arguments = *takes_any;
            }
            _ => reader.skip()?,
        }
        Ok(())
    })?;
    Ok((descriptor, needs))
}

fn has_own_arguments(reader: &mut Reader<'_>) -> Result<bool> {
    let mut has = false;
    reader.array(|reader| {
        reader.map(|reader, key| match key {
            b".value_kind" => reader.string().map(|kind| has |= !kind.starts_with(b"hidden_")),
            _ => reader.skip(),
        })
    })?;
    Ok(has)
}
