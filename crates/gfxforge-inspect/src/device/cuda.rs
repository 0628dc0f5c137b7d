//! NVIDIA fat binaries, cubins and PTX. The layouts are those that nvcc 13 was seen to write.

use gfxforge_target::{CudaArch, CudaScope};

use super::facts::{CodeObject, CodeTarget, Query};
use crate::bytes::Fields;
use crate::compress::{Method, expand};
use crate::elf::Elf;
use crate::problem::{Result, damaged};

pub(super) const MAGIC: &[u8] = b"\x50\xed\x55\xba";

const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_EXACT: u64 = 0x10_0000;
const FLAG_FAMILY: u64 = 0x20_0000;
/// The bit of `st_other` that marks a kernel.
const ENTRY_POINT: u8 = 0x10;

/// The entries of a fat binary, and its whole length.
fn body(data: &[u8]) -> Result<(&[u8], usize)> {
    let read = || {
        let start = data.u16_at(6).filter(|&size| size >= 16)?;
        let body = data.part(start.into(), data.u64_at(8)?)?;
        Some((body, usize::from(start) + body.len()))
    };
    read().ok_or_else(|| damaged("it declares more bytes than are there"))
}

pub(super) fn size(data: &[u8]) -> Result<usize> {
    Ok(body(data)?.1)
}

struct Entry<'a> {
    kind: u16,
    arch: CudaArch,
    payload: &'a [u8],
    compression: Option<(Method, u64)>,
}

impl<'a> Entry<'a> {
    fn take(rest: &mut &'a [u8]) -> Option<Self> {
        let header = rest.split_off(..rest.u32_at(4)? as usize)?;
        let mut payload = rest.split_off(..usize::try_from(header.u64_at(8)?).ok()?)?;
        let flags = header.u64_at(40)?;
        let scope = match flags {
            _ if flags & FLAG_EXACT != 0 => CudaScope::Exact,
            _ if flags & FLAG_FAMILY != 0 => CudaScope::Family,
            _ => CudaScope::Portable,
        };
        let mut compression = None;
        if flags & (FLAG_LZ4 | FLAG_ZSTD) != 0 {
            payload = payload.get(..header.u32_at(16)? as usize)?;
            let method = if flags & FLAG_LZ4 != 0 { Method::Lz4 } else { Method::Zstd };
            compression = Some((method, header.u64_at(56)?));
        }
        let arch = CudaArch { number: header.u32_at(28)?, scope };
        Some(Self { kind: header.u16_at(0)?, arch, payload, compression })
    }

    fn read(&self, query: &Query<'_>) -> Result<CodeObject> {
        let expand = |(method, size)| expand(method, self.payload, size);
        let expanded = self.compression.map(expand).transpose()?;
        let data = expanded.as_deref().unwrap_or(self.payload);
        if self.kind == KIND_PTX {
            let mut object = CodeObject::new(CodeTarget::Ptx(self.arch), data.len());
            query.answer(&mut object, ptx_kernels(data));
            return Ok(object);
        }
        let object = read_cubin(&Elf::parse(data)?, query);
        match object.target {
            CodeTarget::Cubin(arch) if arch.number == self.arch.number => {
                Ok(CodeObject { target: CodeTarget::Cubin(self.arch), ..object })
            }
            code => Err(damaged(format!("it is really code for {code}"))),
        }
    }
}

pub(super) fn read_fatbin(data: &[u8], query: &Query<'_>) -> Result<Vec<CodeObject>> {
    let mut rest = body(data)?.0;
    let mut objects = Vec::new();
    while !rest.is_empty() {
        let entry = Entry::take(&mut rest).ok_or_else(|| damaged("an entry is cut short"))?;
        // The other kinds are input for a later link, which no driver loads.
        if matches!(entry.kind, KIND_PTX | KIND_CUBIN) {
            let place = format_args!("the code for {}", entry.arch);
            objects.push(entry.read(query).map_err(|problem| problem.within(place))?);
        }
    }
    Ok(objects)
}

pub(super) fn read_cubin(file: &Elf<'_>, query: &Query<'_>) -> CodeObject {
    let abi_version = file.data[8];
    let (number, is_exact) = if abi_version >= 8 {
        // The first attribute of `.nv.compat` is number 9, "accelerator target", set to 1.
        let attributes = file.section(".nv.compat").map(|section| section.data).unwrap_or_default();
        (file.flags >> 8 & 0xff, file.flags & 8 != 0 || attributes.starts_with(&[2, 9, 1]))
    } else {
        (file.flags & 0xff, file.flags & 0x800 != 0)
    };
    let scope = if is_exact { CudaScope::Exact } else { CudaScope::Portable };
    let mut object =
        CodeObject::new(CodeTarget::Cubin(CudaArch { number, scope }), file.data.len());
    let kernels = file.static_symbols().iter().filter(|symbol| {
        symbol.is_defined() && symbol.is_function() && symbol.other.0 & ENTRY_POINT != 0
    });
    query.answer(&mut object, kernels.map(|symbol| symbol.name()));
    object
}

fn ptx_kernels(ptx: &[u8]) -> impl Iterator<Item = &[u8]> {
    const DIRECTIVE: &str = ".entry ";
    memchr::memmem::find_iter(ptx, DIRECTIVE).filter_map(|at| {
        ptx[at + DIRECTIVE.len()..].split(|&byte| byte == b'(' || byte.is_ascii_whitespace()).next()
    })
}
