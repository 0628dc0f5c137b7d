//! Device code: bundles, compressed or not, and the code objects inside them.
//!
//! A reader is told which kernels are wanted and reports those that each object lacks, so that
//! the hundreds of megabytes of kernel names in an install are never copied.

mod amd;
mod bundle;
mod compress;
mod cuda;
pub mod kpack;
pub(crate) mod offload;

use std::fmt;

use gfxforge_target::{CudaArch, TargetId};
use object::elf::{EM_AMDGPU, EM_CUDA};
use rayon::prelude::*;

pub use compress::MAX_EXPANDED_BYTES;

use crate::bytes::{Fields, text};
use crate::elf::{self, Elf};
use crate::{Problem, Result, damaged};

/// What a code object was compiled for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodeTarget {
    /// An AMD GPU or family.
    Amd(TargetId),
    /// NVIDIA machine code.
    Cubin(CudaArch),
    /// NVIDIA code that the driver compiles.
    Ptx(CudaArch),
    /// The host: a shared object that stands in for a code object.
    Cpu,
    /// A processor that is not known here, by the name that it was given.
    Other(String),
}

impl fmt::Display for CodeTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amd(id) => id.fmt(f),
            Self::Cubin(arch) => arch.fmt(f),
            Self::Ptx(arch) => write!(f, "compute_{}", arch.value()),
            Self::Cpu => f.write_str("cpu"),
            Self::Other(name) => f.write_str(name),
        }
    }
}

/// The code of one translation unit for one target.
#[derive(Debug, Clone)]
pub struct CodeObject {
    /// What the code itself says, or else its label.
    pub target: CodeTarget,
    /// The IDs under which the runtime would look for it. A device must fit each.
    pub labels: Vec<TargetId>,
    /// The AMD code object version, or 0.
    pub version: u8,
    /// Its size, after decompression.
    pub bytes: u64,
    /// How many kernels it holds.
    pub kernels: usize,
    /// The positions of the wanted kernels that it lacks, in order.
    pub lacks: Vec<u32>,
    /// Its kernels' names, if they were asked for.
    pub names: Vec<String>,
    /// Why its content could not be read.
    pub problem: Option<Problem>,
}

impl CodeObject {
    /// An object of which only the target and size are known.
    pub fn unreadable(target: CodeTarget, bytes: usize, problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::new(target, bytes) }
    }

    fn new(target: CodeTarget, bytes: usize) -> Self {
        let (labels, lacks, names) = Default::default();
        Self {
            target,
            labels,
            version: 0,
            bytes: bytes as u64,
            kernels: 0,
            lacks,
            names,
            problem: None,
        }
    }
}

/// The code of one translation unit for all its targets. The runtime picks one object.
#[derive(Debug, Clone, Default)]
pub struct Bundle {
    /// Its code objects.
    pub objects: Vec<CodeObject>,
    /// The version of its compression header.
    pub compression: Option<u16>,
    /// Why its list of objects could not be read.
    pub problem: Option<Problem>,
}

impl Bundle {
    /// A bundle that could not be read.
    pub fn unreadable(problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }

    /// Its own problem and those of its objects.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.problem.iter().chain(self.objects.iter().flat_map(|object| &object.problem))
    }
}

/// What to learn of the kernels in each code object, beyond their number.
#[derive(Default)]
pub struct Query<'a> {
    wanted: foldhash::HashMap<&'a [u8], u32>,
    keep_names: bool,
}

impl<'a> Query<'a> {
    /// Asks which of `wanted`, which has no repeats, each object lacks.
    pub fn new(wanted: &[&'a [u8]], keep_names: bool) -> Self {
        Self { wanted: wanted.iter().copied().zip(0..).collect(), keep_names }
    }

    fn answer<'k>(&self, object: &mut CodeObject, kernels: impl Iterator<Item = &'k [u8]>) {
        let mut found = vec![false; self.wanted.len()];
        for name in kernels {
            object.kernels += 1;
            if let Some(slot) = self.wanted.get(name).and_then(|&at| found.get_mut(at as usize)) {
                *slot = true;
            }
            if self.keep_names {
                object.names.push(text(name));
            }
        }
        object.lacks = (0..).zip(found).filter(|entry| !entry.1).map(|entry| entry.0).collect();
    }
}

pub(crate) fn is_device_code(start: &[u8]) -> bool {
    let is_gpu = |machine| machine == EM_AMDGPU.0 || machine == EM_CUDA.0;
    [bundle::MAGIC, compress::MAGIC, cuda::MAGIC].iter().any(|magic| start.starts_with(magic))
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

fn read_bare_object(data: &[u8], query: &Query<'_>) -> Result<CodeObject> {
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
    let size = if data.starts_with(bundle::MAGIC) {
        bundle::size(data)?
    } else if data.starts_with(compress::MAGIC) {
        compress::Header::read(data)?.total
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
        let (objects, compression) = if data.starts_with(compress::MAGIC) {
            let header = compress::Header::read(data)?;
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
