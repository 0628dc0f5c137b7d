//! AMD code objects, versions 3 to 6.

use std::collections::BTreeSet;

use gfxforge_target::{Architecture, Processor, TargetId};
use object::elf::EM_AMDGPU;

use super::contents::{Contents, read_metadata};
use super::facts::{CodeObject, CodeTarget, Query};
use super::magic;
use crate::bytes::{Fields, text};
use crate::elf::{Elf, Symbol, SymbolTable};
use crate::problem::{Result, damaged, unsupported};

const OS_ABI_HSA: u8 = 64;

pub(super) fn read(file: &Elf<'_>, query: &Query<'_>) -> Result<CodeObject> {
    let (os_abi, version) = (file.data[7], file.data[8].saturating_add(2));
    let mut object = CodeObject::new(target(file.flags, version), file.data.len());
    object.version = version;
    if os_abi != OS_ABI_HSA {
        object.problem = Some(unsupported(format!("code for OS ABI {os_abi} is not understood")));
    } else if !(3..=6).contains(&version) {
        object.problem =
            Some(unsupported(format!("code object version {version} is not understood")));
    } else if matches!(object.target, CodeTarget::Amd(id) if id.processor.is_generic())
        && (version < 6 || file.flags >> 24 == 0)
    {
        return Err(damaged("it is generic code without a generic version"));
    } else {
        // The metadata notes list the kernels too, in six times the bytes.
        let symbols = file.visible_symbols()?;
        let kernels = symbols.kernel_names();
        query.answer(&mut object, kernels.iter().copied());
        let hollow = symbols.iter().filter(|symbol| is_hollow(file, symbol, &object.target));
        let mut hollow: Vec<_> =
            hollow.filter_map(|kernel| query.position(kernel.name())).collect();
        hollow.sort_unstable();
        object.hollow = hollow;
        if let (CodeTarget::Amd(id), Some(gpu)) = (&object.target, query.contents_for)
            && id.processor.runs_on(gpu)
        {
            let is_hollow = |symbol: &Symbol<'_>| is_hollow(file, symbol, &object.target);
            object.contents = Some(Box::new(Contents::read(file, symbols, &is_hollow)?));
        } else if query.checks_metadata {
            read_metadata(file, &kernels)?;
        }
        if file.is_loadable() {
            object.is_stripped = file.section(".strtab").is_none();
            object.undefined = undefined(file, symbols);
        }
    }
    Ok(object)
}

/// Old objects list thousands of undefined names that nothing uses, so only relocations count.
fn undefined(file: &Elf<'_>, symbols: SymbolTable<'_>) -> Vec<String> {
    const MOST_NAMED: usize = 100;
    let relocations = file.section(".rela.dyn").map_or(&[][..], |section| section.data);
    let used = relocations.chunks_exact(24).filter_map(|entry| entry.u32_at(12));
    let used: BTreeSet<u32> = used.filter(|&index| index != 0).collect();
    let lacking = used.into_iter().filter_map(|at| symbols.get(at)).filter(|s| !s.is_defined());
    lacking.take(MOST_NAMED).map(|symbol| text(symbol.name())).collect()
}

/// Whether a function ends or traps before it does anything.
fn is_hollow(file: &Elf<'_>, symbol: &Symbol<'_>, target: &CodeTarget) -> bool {
    /// A trap, with the code that halts the wave when no handler does.
    const MOST_BYTES: u64 = 96;
    /// The high bits of `s_nop`, `s_endpgm`, `s_trap` and the other program-control instructions.
    const CONTROL: u32 = 0x17f;
    /// The high bits of `s_mov_b32`, with which `-O0` sets up a frame.
    const SCALAR_MOVE: u32 = 0x17d;
    /// The high bits of `s_setreg_imm32_b32`, with which every gfx1250 kernel starts.
    const SET_MODE: u32 = 0x173;
    let CodeTarget::Amd(id) = target else { return false };
    if !symbol.is_function() || !(4..=MOST_BYTES).contains(&symbol.size) {
        return false;
    }
    let (ends, waits, moves) = match id.processor.architecture() {
        Architecture::Rdna => ([0x01, 0x12], [0x00, 0x0c], 3),
        older if older < Architecture::Rdna3 => ([0x01, 0x12], [0x00, 0x0c], 0),
        _ => ([0x30, 0x10], [0x00, 0x09], 0),
    };
    let code = file.memory(symbol.address).and_then(|code| code.part(0, symbol.size));
    let mut words = code.unwrap_or_default().chunks_exact(4).filter_map(|word| word.u32_at(0));
    while let Some(word) = words.next() {
        match word >> 23 {
            CONTROL if waits.contains(&(word >> 16 & 0x7f)) => {}
            CONTROL => return ends.contains(&(word >> 16 & 0x7f)),
            SCALAR_MOVE if word >> 8 & 0xff == moves && word & 0xff != 0xff => {}
            SET_MODE => _ = words.next(),
            _ => break,
        }
    }
    false
}

fn target(flags: u32, version: u8) -> CodeTarget {
    let Some(processor) = Processor::from_machine(flags as u8) else {
        return CodeTarget::Other(format!("amdgpu-machine-{:#x}", flags as u8));
    };
    let (xnack, sramecc) = if version <= 3 {
        // These versions cannot say "any".
        let state = |exists: bool, bit: u32| exists.then_some(flags & bit != 0);
        (state(processor.has_xnack(), 0x100), state(processor.has_sramecc(), 0x200))
    } else {
        let state = |shift: u32| (flags >> shift & 2 != 0).then_some(flags >> shift & 1 != 0);
        (state(8), state(10))
    };
    CodeTarget::Amd(TargetId { processor, sramecc, xnack })
}

/// Reads an object that a bundle or archive files under `label`, and checks that it belongs there.
pub(super) fn read_labelled(data: &[u8], label: &str, query: &Query<'_>) -> CodeObject {
    // Up to version 3 a label reads `gfx906+xnack`, and the flags say the same.
    let id = label.parse::<TargetId>().ok().or_else(|| label.split('+').next()?.parse().ok());
    let labelled = id.map_or_else(|| CodeTarget::Other(label.to_owned()), CodeTarget::Amd);
    let mut object = read_payload(data, query)
        .unwrap_or_else(|problem| CodeObject::unreadable(labelled.clone(), data.len(), problem));
    match (&object.target, id) {
        (CodeTarget::Other(_), None) => object.target = labelled,
        (CodeTarget::Other(_), Some(_)) if object.problem.is_some() => object.target = labelled,
        (CodeTarget::Amd(code), Some(id))
            if code.runs_on(id) || (object.version <= 3 && code.processor == id.processor) => {}
        (CodeTarget::Amd(_), None) if label.is_empty() => {}
        (code, _) => object.problem = Some(damaged(format!("it is really code for {code}"))),
    }
    object.problem =
        object.problem.map(|problem| problem.within(format_args!("the code for {label}")));
    object.labels.extend(id);
    object
}

fn read_payload(data: &[u8], query: &Query<'_>) -> Result<CodeObject> {
    for (magic, what) in [
        (&b"BC\xc0\xde"[..], "LLVM bitcode"),
        (b"\x03\x02\x23\x07", "SPIR-V"),
        (magic::BUNDLE, "a bundle within a bundle"),
        (magic::COMPRESSED, "a bundle within a bundle"),
    ] {
        if data.starts_with(magic) {
            return Err(unsupported(format!("{what} is not read")));
        }
    }
    let file = Elf::parse(data)?;
    if data.u16_at(18) != Some(EM_AMDGPU.0) {
        return Err(damaged("it is not for an AMD GPU"));
    }
    read(&file, query)
}
