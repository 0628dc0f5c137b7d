//! Reads device code of any kind, by its first bytes.

use object::elf::{EM_AMDGPU, EM_CUDA};
use rayon::prelude::*;

use super::facts::{Bundle, CodeObject, CodeTarget, Query};
use super::{amd, bundle, compressed, cuda, magic};
use crate::bytes::Fields;
use crate::elf::{self, Elf};
use crate::problem::{Result, damaged};

pub(crate) fn is_device_code(start: &[u8]) -> bool {
    let is_gpu = |machine| machine == EM_AMDGPU.0 || machine == EM_CUDA.0;
    [magic::BUNDLE, magic::COMPRESSED, cuda::MAGIC].iter().any(|magic| start.starts_with(magic))
        || (start.starts_with(elf::MAGIC) && start.u16_at(18).is_some_and(is_gpu))
}

/// Reads a file of device code, whatever its name: a bare object, or one or more bundles.
pub fn read_file(data: &[u8], query: &Query<'_>) -> Vec<Bundle> {
    if data.starts_with(elf::MAGIC) {
        let object = read_bare_object(data, query);
        return vec![object.map_or_else(Bundle::unreadable, |object| Bundle {
            objects: vec![object],
            ..Bundle::default()
        })];
    }
    if !is_device_code(data) {
        return vec![Bundle::unreadable(damaged("it is neither a code object nor a bundle"))];
    }
    split(data).into_par_iter().map(|(at, bundle)| read_bundle(at, bundle, query)).collect()
}

pub(super) fn read_bare_object(data: &[u8], query: &Query<'_>) -> Result<CodeObject> {
    let file = Elf::parse(data)?;
    match data.u16_at(18) {
        Some(machine) if machine == EM_AMDGPU.0 => amd::read(&file, query),
        Some(machine) if machine == EM_CUDA.0 => Ok(cuda::read_cubin(&file, query)),
        _ => {
            let mut object = CodeObject::new(CodeTarget::Cpu, data.len());
            let symbols = file.visible_symbols()?.iter();
            let functions = symbols.filter(|symbol| symbol.is_defined() && symbol.is_function());
            query.answer(&mut object, functions.map(|symbol| symbol.name()));
            Ok(object)
        }
    }
}

/// Walks the bundles of a section or file: parses one, steps over it, and skips zeros.
/// Searching for magic strings would also find them in ordinary data.
pub(crate) fn split(data: &[u8]) -> Vec<(u64, Result<&[u8]>)> {
    let mut bundles = Vec::new();
    let mut at = 0;
    while let Some(gap) = data[at..].iter().position(|&byte| byte != 0) {
        at += gap;
        let bundle = first_bundle(&data[at..]);
        let size = bundle.as_ref().map_or(data.len() - at, |bundle| bundle.len());
        bundles.push((at as u64, bundle));
        at += size;
    }
    bundles
}

/// The bytes of the bundle that `data` starts with.
pub(crate) fn first_bundle(data: &[u8]) -> Result<&[u8]> {
    let size = if data.starts_with(magic::BUNDLE) {
        bundle::size(data)?
    } else if data.starts_with(magic::COMPRESSED) {
        compressed::Header::read(data)?.total
    } else if data.starts_with(cuda::MAGIC) {
        cuda::size(data)?
    } else {
        return Err(damaged("no bundle starts there"));
    };
    Ok(&data[..size])
}

/// Reads what [`first_bundle`] gave at offset `at`.
pub(crate) fn read_bundle(at: u64, data: Result<&[u8]>, query: &Query<'_>) -> Bundle {
    let read = |data: &[u8]| {
        let (objects, compression) = if data.starts_with(magic::COMPRESSED) {
            let header = compressed::Header::read(data)?;
            (bundle::read(&header.expand()?, query)?, Some(header.version))
        } else if data.starts_with(cuda::MAGIC) {
            (cuda::read_fatbin(data, query)?, None)
        } else {
            (bundle::read(data, query)?, None)
        };
        Ok(Bundle { objects, compression, problem: None })
    };
    data.and_then(read).unwrap_or_else(|problem| {
        Bundle::unreadable(problem.within(format_args!("the bundle at {at:#x}")))
    })
}
