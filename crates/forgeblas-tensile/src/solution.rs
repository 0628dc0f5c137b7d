//! A solution: the named parameters of one way to multiply.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Error, Result, bail};

use crate::instruction::Instruction;
use crate::problem::{Kind, Size, extents};
use crate::target::Family;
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

/// The parameters of a kernel.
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
    /// The blocks that share their reads: 1, a pair, or a square of 4.
    pub(crate) cluster: u32,
    /// The blocks that a compute unit must be able to hold at once.
    pub(crate) resident: u32,
}

/// What is compiled into a wgmma kernel. The rest of it is arguments.
pub(crate) struct Body {
    /// The rows that a block's tile can be given.
    pub(crate) rows: RangeInclusive<u32>,
    /// The threads that a compute unit has registers for.
    pub(crate) threads: u32,
}

impl Kernel {
    /// Its symbol, which spells out all that is compiled in.
    pub(crate) fn symbol(&self) -> String {
        let Self { kind, instruction, block, wave, depth, vector, stages, transfer, .. } = self;
        if let Some(Body { rows, threads }) = self.body() {
            let (least, most) = rows.into_inner();
            return format!("gemm_{}_wgmma_rows{least}to{most}_threads{threads}", kind.input);
        }
        let mut name = format!("gemm_{}_{}_{instruction}", kind.input, kind.transposes);
        name += &format!("_block{block}_wave{wave}");
        name.extend(self.thread.map(|thread| format!("_thread{thread}")));
        name += &format!("_depth{depth}_vector{vector}_{transfer}{stages}");
        name.extend((self.resident > 1).then(|| format!("_resident{}", self.resident)));
        name
    }

    /// With wgmma, the code that it shares with all kernels that have room for as many registers.
    pub(crate) fn body(&self) -> Option<Body> {
        let threads = ((2 * self.block.n + 32) * self.resident).next_multiple_of(128);
        (self.transfer == Transfer::Bulk).then(|| match (self.block.m, threads) {
            (..=192, ..=512) => Body { rows: 32..=192, threads: 512 },
            (_, ..=384) => Body { rows: 192..=256, threads: 384 },
            (rows, _) => Body { rows: rows..=rows, threads: threads.min(1024) },
        })
    }

    /// Whether its loop tests no edge, as `SteadyStager` in `staging.h` describes.
    pub(crate) fn is_steady(&self, family: Family) -> bool {
        self.thread.is_none() && !family.is_nvidia()
    }

    /// Whether it can read matrices of this size that have no padding, without a copy.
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
