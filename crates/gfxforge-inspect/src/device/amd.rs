//! AMD code objects, versions 3 to 6.

use gfxforge_target::{Processor, TargetId};
use object::elf::EM_AMDGPU;

use super::{CodeObject, CodeTarget, Query, bundle, compress};
use crate::bytes::Fields;
use crate::elf::Elf;
use crate::{Result, damaged, unsupported};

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
        let symbols = file.visible_symbols()?.iter();
        let data = symbols.filter(|symbol| symbol.is_defined() && !symbol.is_function());
        query.answer(&mut object, data.filter_map(|symbol| symbol.name().strip_suffix(b".kd")));
    }
    Ok(object)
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
        (bundle::MAGIC, "a bundle within a bundle"),
        (compress::MAGIC, "a bundle within a bundle"),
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
