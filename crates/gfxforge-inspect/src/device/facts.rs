//! What is learned of device code, and the query that says how much.

use std::fmt;

use gfxforge_target::{CudaArch, Processor, TargetId};

use super::contents::Contents;
use crate::bytes::text;
use crate::problem::Problem;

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
    /// The positions of the wanted kernels that end or trap at once, in order.
    pub hollow: Vec<u32>,
    /// Whether it lacks `.strtab`, without which HIP refuses it.
    pub is_stripped: bool,
    /// The undefined symbols that it is relocated against, for which the HSA loader refuses it.
    pub undefined: Vec<String>,
    /// Its kernels' names, if they were asked for.
    pub names: Vec<String>,
    /// What a launch needs to know of it, if that was asked for.
    pub contents: Option<Box<Contents>>,
    /// Why its content could not be read.
    pub problem: Option<Problem>,
}

impl CodeObject {
    /// An object of which only the target and size are known.
    pub fn unreadable(target: CodeTarget, bytes: usize, problem: Problem) -> Self {
        Self { problem: Some(problem), ..Self::new(target, bytes) }
    }

    pub(super) fn new(target: CodeTarget, bytes: usize) -> Self {
        let (labels, lacks, hollow, undefined, names) = Default::default();
        Self {
            target,
            labels,
            version: 0,
            bytes: bytes as u64,
            kernels: 0,
            lacks,
            hollow,
            is_stripped: false,
            undefined,
            names,
            contents: None,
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

    /// The positions of the wanted kernels that do nothing in `object`, and do work in another of
    /// its objects. A kernel that is empty for every GPU is meant to be.
    pub fn hollow_only_in(&self, object: &CodeObject) -> Vec<u32> {
        let does_work = |other: &CodeObject, at: &u32| {
            other.problem.is_none()
                && other.hollow.binary_search(at).is_err()
                && other.lacks.binary_search(at).is_err()
        };
        let hollow = object.hollow.iter().copied();
        hollow.filter(|at| self.objects.iter().any(|other| does_work(other, at))).collect()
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
    pub(super) contents_for: Option<Processor>,
    pub(super) checks_metadata: bool,
}

impl<'a> Query<'a> {
    /// Asks which of `wanted`, which has no repeats, each object lacks.
    pub fn new(wanted: &[&'a [u8]], keep_names: bool) -> Self {
        Self { wanted: wanted.iter().copied().zip(0..).collect(), keep_names, ..Self::default() }
    }

    /// Also reads each object's metadata, to see that it is whole.
    pub fn checking_metadata(self) -> Self {
        Self { checks_metadata: true, ..self }
    }

    /// Asks for the [`Contents`] of each object that runs on `gpu`.
    pub fn contents_for(gpu: Processor) -> Self {
        Self { contents_for: Some(gpu), ..Self::default() }
    }

    /// The position of a kernel among those that are wanted.
    pub(super) fn position(&self, name: &[u8]) -> Option<u32> {
        self.wanted.get(name).copied()
    }

    pub(super) fn answer<'k>(
        &self,
        object: &mut CodeObject,
        kernels: impl Iterator<Item = &'k [u8]>,
    ) {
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
