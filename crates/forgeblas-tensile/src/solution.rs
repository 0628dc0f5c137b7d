//! A solution: the named parameters of one way to multiply.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, bail};

use crate::instruction::Instruction;
use crate::problem::{Kind, Size, extents};
use crate::words::{Words, one_of};

/// Rows and columns of D.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Tile {
    pub(crate) m: u32,
    pub(crate) n: u32,
}

impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.m, self.n)
    }
}

impl FromStr for Tile {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match extents(text, 512).as_deref() {
            Some(&[m, n]) => Ok(Self { m, n }),
            _ => bail!("a tile is written ROWSxCOLUMNS, each from 1 to 512"),
        }
    }
}

/// How tiles get from global to shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Transfer {
    Registers,
    /// NVIDIA's `cp.async`.
    Async,
    /// Hopper's bulk copy engine.
    Bulk,
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Transfer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        one_of(text, &[Self::Registers, Self::Async, Self::Bulk])
    }
}

/// The parameters that are compiled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kernel {
    pub(crate) kind: Kind,
    pub(crate) instruction: Instruction,
    pub(crate) block: Tile,
    /// With wgmma, a warpgroup's tile.
    pub(crate) wave: Tile,
    /// Only with fma: a matrix instruction decides this itself.
    pub(crate) thread: Option<Tile>,
    /// The values of k in one stage.
    pub(crate) depth: u32,
    /// The elements in one access to global memory.
    pub(crate) vector: u32,
    pub(crate) stages: u32,
    pub(crate) transfer: Transfer,
    /// The blocks that share their reads of A.
    pub(crate) cluster: u32,
    /// The blocks that a compute unit must be able to hold at once.
    pub(crate) resident: u32,
}

impl Kernel {
    /// Its symbol, which spells out every parameter.
    pub(crate) fn name(&self) -> String {
        let Self { kind, instruction, block, wave, depth, vector, stages, transfer, .. } = self;
        let mut name = format!(
            "gemm_{}_{}_{instruction}_block{block}_wave{wave}",
            kind.input, kind.transposes
        );
        name.extend(self.thread.map(|thread| format!("_thread{thread}")));
        name += &format!("_depth{depth}_vector{vector}_{transfer}{stages}");
        for (key, value) in [("cluster", self.cluster), ("resident", self.resident)] {
            name.extend((value > 1).then(|| format!("_{key}{value}")));
        }
        name
    }

    /// The tiles of D in a problem.
    pub(crate) fn tiles(&self, size: Size) -> u64 {
        let across =
            u64::from(size.m.div_ceil(self.block.m)) * u64::from(size.n.div_ceil(self.block.n));
        across.saturating_mul(size.batch.into())
    }

    /// Whether it can run matrices of this size that have no padding.
    pub(crate) fn serves(&self, size: Size) -> bool {
        size.is_multiple_of(self.vector, self.kind.transposes)
    }
}

/// A kernel, and into how many parts the sums are split when there is a workspace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Solution {
    pub(crate) kernel: Kernel,
    pub(crate) split: u32,
}

impl Solution {
    pub(crate) fn take(kind: Kind, words: &mut Words<'_>) -> Result<Self> {
        let kernel = Kernel {
            kind,
            instruction: words.required("instruction")?,
            block: words.required("block")?,
            wave: words.required("wave")?,
            thread: words.optional("thread")?,
            depth: words.required("depth")?,
            vector: words.required("vector")?,
            stages: words.required("stages")?,
            transfer: words.optional("transfer")?.unwrap_or(Transfer::Registers),
            cluster: words.optional("cluster")?.unwrap_or(1),
            resident: words.optional("resident")?.unwrap_or(1),
        };
        Ok(Self { kernel, split: words.optional("split")?.unwrap_or(1) })
    }
}

/// Prints the words that `take` reads.
impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Kernel { instruction, block, wave, thread, depth, vector, stages, transfer, .. } =
            self.kernel;
        write!(f, "instruction={instruction} block={block} wave={wave}")?;
        if let Some(thread) = thread {
            write!(f, " thread={thread}")?;
        }
        write!(f, " depth={depth} vector={vector} stages={stages} transfer={transfer}")?;
        let counts = [
            ("cluster", self.kernel.cluster),
            ("resident", self.kernel.resident),
            ("split", self.split),
        ];
        counts
            .iter()
            .filter(|(_, count)| *count > 1)
            .try_for_each(|(key, count)| write!(f, " {key}={count}"))
    }
}
